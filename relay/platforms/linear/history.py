"""An issue and its comments, as the messages of a surface."""

from contextlib import aclosing
from datetime import datetime

from relay.core.messages import Message
from relay.platforms.linear import queries
from relay.platforms.linear.api import Api, Node
from relay.platforms.linear.identity import Identity
from relay.platforms.linear.incoming import comment_key, creation_key
from relay.platforms.linear.tracker import issue_of

_PAGE = 100


async def messages_of(api: Api, me: Identity, issue: Node, limit: int) -> list[Message]:
    comments: list[Message] = []
    pages = api.pages(queries.ISSUE_COMMENTS, "comments", id=issue["id"], first=min(limit + 1, _PAGE))
    async with aclosing(pages) as newest_first:
        while len(comments) < limit and (comment := await anext(newest_first, None)):
            if not comment["isArtificialAgentSessionRoot"]:
                author = comment["externalUser"] or comment["user"] or comment["botActor"]
                comments.append(_message(me, comment, author, comment["body"], comment_key(comment["id"])))
    opening = _message(me, issue, issue["creator"], _described(issue), creation_key(issue["id"]))
    return [opening, *sorted(comments, key=lambda message: message.at)]


def _described(node: Node) -> str:
    issue = issue_of(node)
    facts = (
        f"State: {issue.state}. Priority: {issue.priority}. Assignee: {issue.assignee or 'nobody'}. "
        f"Labels: {', '.join(issue.labels) or 'none'}."
    )
    return f"{issue.key}: {issue.title}\n{facts}\n\n{node['description'] or ''}".strip()


def _message(me: Identity, node: Node, author: Node | None, text: str, event_key: str) -> Message:
    actor, name = (author or {}).get("id", ""), (author or {}).get("name") or "Linear"
    at = datetime.fromisoformat(node["createdAt"])
    return Message(actor=actor, name=name, text=text, at=at, own=actor == me.id, event_key=event_key)
