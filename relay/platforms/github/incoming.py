"""From GitHub's objects to events. Keys come from the objects, so a webhook and a catch-up agree on them."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from markdown_it.tree import SyntaxTreeNode

from relay.core.changes import Change
from relay.core.details import PullChange
from relay.core.events import Event, Ignored, Intent
from relay.core.text import clipped, literal
from relay.platforms import bodies
from relay.platforms.bodies import MalformedBody, parse_body, validated
from relay.platforms.github import payloads
from relay.platforms.github.addresses import Address, Repositories
from relay.platforms.github.deploys import shipped
from relay.platforms.markdown import parse

MOST_ISSUES = 50
DESCRIPTION_CHARS = 4000

_ISSUE_KEY = re.compile(r"(?<![A-Za-z0-9])[A-Za-z][A-Za-z0-9]{0,9}-[0-9]{1,7}(?![A-Za-z0-9])")
_MARKER = re.compile(r"<!-- relay:\w+ -->\s*\Z")
_ACTIONS = {"synchronize": "pushed", "ready_for_review": "ready"}
_WORDS = {
    "opened": "Opened {}",
    "reopened": "Reopened {}",
    "edited": "Edited {}",
    "pushed": "Pushed to {}",
    "ready": "Marked {} ready for review",
    "closed": "Closed {} without merging",
    "merged": "Merged {}",
}
_VERDICTS = {"approved": "Approved the pull request.", "changes_requested": "Requested changes."}


def is_signed(raw: bytes, signature: str, secret: str) -> bool:
    return bodies.is_signed(raw, signature, secret, "sha256=")


def delivered(
    kind: str, raw: bytes, repositories: Repositories, deploy_workflows: Sequence[str]
) -> Event | Change | Ignored:
    if raw.startswith(b"payload="):
        raise MalformedBody("The body is a form: set the webhook's content type to application/json.")
    body = parse_body(raw)
    model: type[payloads.Delivery]
    match kind, body.get("action"):
        case "pull_request", str(action) if _ACTIONS.get(action, action) in _WORDS:
            model = payloads.PullDelivery
        case "pull_request_review", "submitted":
            model = payloads.ReviewDelivery
        case "pull_request_review_comment", "created":
            model = payloads.ReviewCommentDelivery
        case "issue_comment", "created":
            model = payloads.CommentDelivery
        case "deployment_status", "created":
            model = payloads.DeploymentDelivery
        case "release", "published" | "released":
            model = payloads.ReleaseDelivery
        case "workflow_run", "completed":
            model = payloads.RunDelivery
        case _:
            return Ignored("a kind of event that Relay does not use")
    delivery = validated(model, body)
    if repository := repositories.find(delivery.repository.full_name):
        return shipped(delivery, repository, deploy_workflows) or _event(delivery, repository)
    return Ignored("a repository that relay.toml does not name")


def _event(delivery: payloads.Delivery, repository: str) -> Event | Ignored:
    if isinstance(delivery, payloads.CommentDelivery):
        if delivery.issue.pull_request is None:
            return Ignored("a comment on an issue, not a pull request")
        return commented(Address(repository, delivery.issue.number), delivery.comment)
    assert isinstance(delivery, payloads.PullDelivery)
    pull = delivery.pull_request
    address = Address(repository, pull.number)
    if isinstance(delivery, payloads.ReviewCommentDelivery):
        return commented(address, delivery.comment)
    if isinstance(delivery, payloads.ReviewDelivery):
        return reviewed(address, delivery.review) or Ignored("a review that says nothing beyond its comments")
    return changed(address, pull, _ACTIONS.get(delivery.action, delivery.action), delivery.sender)


def changed(address: Address, pull: payloads.Pull, action: str, by: payloads.User | None) -> Event:
    at, version = pull.updated_at, repr((pull.head.sha, pull.base.ref, pull.title, pull.body))
    if action == "closed":
        # What is edited afterwards must not make a second event of it.
        action, at, version = "merged" if pull.merged_at else "closed", pull.closed_at or at, ""
    name = f'{"draft " if pull.draft else ""}pull request #{pull.number} "{literal(pull.title)}"'
    text = f"{_WORDS[action].format(name)} ({literal(pull.head.ref)} into {literal(pull.base.ref)}"
    text += f", at {pull.head.sha[:10]})."
    if action in ("opened", "edited") and pull.body:
        text += f"\n\n{clipped(text_of(pull.body), DESCRIPTION_CHARS)}"
    keys = dict.fromkeys(key.upper() for key in _ISSUE_KEY.findall(f"{pull.title} {pull.head.ref} {pull.body}"))
    merge = pull.merge_commit_sha if action == "merged" else None
    issues = tuple(keys)[:MOST_ISSUES]
    return Event(
        key=f"{address.surface}:{action}:{at.timestamp():.0f}:{hashlib.sha256(version.encode()).hexdigest()[:12]}",
        surface=address.surface,
        intent=Intent.CHANGE,
        text=text,
        at=at,
        actor=by.login if by else "",
        url=pull.html_url,
        detail=PullChange(action=action, head=pull.head.sha, draft=pull.draft, issues=issues, merge_commit=merge),
    )


def commented(address: Address, comment: payloads.Comment) -> Event:
    kind, text = "pulls" if comment.path else "issues", text_of(comment.body)
    first = comment.in_reply_to_id or comment.id
    if comment.path and not comment.in_reply_to_id:
        text += f"\n\n(On {literal(comment.path)}{f', line {comment.line}' if comment.line else ''}.)"
    return Event(
        key=f"github:{kind}:comment:{comment.id}",
        surface=address.surface,
        intent=Intent.MESSAGE,
        text=text,
        at=comment.created_at,
        actor=comment.user.login,
        thread=address.thread(first) if comment.path else "",
        url=comment.html_url,
        handle={"comment": f"{kind}/comments/{comment.id}"} | ({"reply_to": first} if comment.path else {}),
    )


def reviewed(address: Address, review: payloads.Review) -> Event | None:
    text = f"{text_of(review.body)}\n\n{_VERDICTS.get(review.state.lower(), '')}".strip()
    if not (text and review.submitted_at):
        return None
    return Event(
        key=f"github:review:{review.id}",
        surface=address.surface,
        intent=Intent.MESSAGE,
        text=text,
        at=review.submitted_at,
        actor=review.user.login,
        url=review.html_url,
    )


def text_of(body: str) -> str:
    return _MARKER.sub("", body.replace("\r\n", "\n")).strip()


def addressed_to(login: str, event: Event) -> Event:
    """A mention in code or in a quotation asks nothing."""
    mention = re.compile(rf"(?<![\w/`])@{re.escape(login)}(?![\w/-])[,:]? ?", re.IGNORECASE)
    if event.intent is Intent.MESSAGE and mention.search(event.text):
        said = _own_words(parse(event.text))
        if any(map(mention.search, said)):
            return replace(event, intent=Intent.MENTION, text=mention.sub("", event.text).strip())
    return event


def _own_words(node: SyntaxTreeNode) -> Iterator[str]:
    if node.type == "text":
        yield node.content
    elif node.type != "blockquote":
        for child in node.children:
            yield from _own_words(child)
