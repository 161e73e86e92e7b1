"""Rebuilding from the API the events whose webhooks never arrived."""

from collections.abc import AsyncIterator, Sequence
from datetime import datetime

from relay.events import Event, Ignored, Surface
from relay.platforms.linear import queries
from relay.platforms.linear.api import Api, Node, id_of
from relay.platforms.linear.identity import Identity
from relay.platforms.linear.incoming import comment_created, issue_created, issue_updated, surface_of
from relay.platforms.linear.payloads import Actor, CommentData, IssueData, IssueFields, is_placeholder


async def missed_comments(api: Api, me: Identity, since: datetime, surfaces: Sequence[Surface]) -> AsyncIterator[Event]:
    followed = {surface.lower() for surface in surfaces}
    async for node in api.pages(queries.COMMENTS_SINCE, since=since.isoformat()):
        authors = {"userId": id_of(node["user"]), "externalUserId": id_of(node["externalUser"])}
        comment = CommentData.model_validate(node | authors)
        if not (issue := comment.issue) or comment.user_id == me.id or is_placeholder(comment.body):
            continue
        keys = {surface_of(key).lower() for key in (issue.id, issue.identifier, *issue.previous_identifiers)}
        if keys & followed or me.mentioned_in(comment.body) or _in_own_thread(node, me):
            yield comment_created(comment, issue, None, node["url"], since)


async def missed_issues(api: Api, me: Identity, since: datetime) -> AsyncIterator[Event]:
    """New issues that name Relay, and issues handed to it."""
    mine = [{role: {"id": {"eq": me.id}}} for role in ("assignee", "delegate")]
    naming = [{"description": {"containsIgnoreCase": name}} for name in (f"@{me.handle}", f"@{me.name}", me.url)]
    async for node in api.pages(queries.ISSUES, filter={"updatedAt": {"gte": since.isoformat()}, "or": mine + naming}):
        roles = ("assignee", "delegate", "creator", "externalUserCreator")
        issue = IssueData.model_validate(node | {f"{role}Id": id_of(node[role]) for role in roles})
        if me.id in (issue.assignee_id, issue.delegate_id) and (entry := await _last_handover(api, me, issue.id)):
            if (at := datetime.fromisoformat(entry["createdAt"])) >= since:
                for event in _handover(issue, entry, at):
                    yield event
        elif issue.created_at and issue.created_at >= since:
            yield issue_created(issue, None, since)


def _in_own_thread(comment: Node, me: Identity) -> bool:
    root = comment["parent"]
    return bool(root) and me.id in (id_of(root["user"]), id_of((root["agentSession"] or {}).get("appUser")))


async def _last_handover(api: Api, me: Identity, issue_id: str) -> Node | None:
    history = api.pages(queries.HISTORY, "history", id=issue_id)
    handovers = [entry async for entry in history if me.id in (entry["toAssigneeId"], id_of(entry["toDelegate"]))]
    return max(handovers, key=lambda entry: entry["createdAt"], default=None)


def _handover(issue: IssueData, entry: Node, at: datetime) -> list[Event]:
    given = {"assignee_id": entry["toAssigneeId"], "delegate_id": id_of(entry["toDelegate"])}
    given = {field: user for field, user in given.items() if user}
    actor = Actor(id=id_of(entry["actor"])) if entry["actor"] else None
    events = issue_updated(issue.model_copy(update=given), IssueFields.model_validate(dict.fromkeys(given)), actor, at)
    return [] if isinstance(events, Ignored) else events
