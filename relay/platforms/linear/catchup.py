"""Rebuilding from the API the events whose webhooks never arrived, or that no webhook is set up to bring."""

from collections.abc import AsyncIterator, Collection, Iterator, Sequence
from datetime import datetime

from pydantic.alias_generators import to_snake

from relay.core.events import Event, Ignored
from relay.core.surfaces import Surface
from relay.platforms.linear import queries
from relay.platforms.linear.api import Api, Node, id_of
from relay.platforms.linear.identity import Identity
from relay.platforms.linear.incoming import CREATING, comment_created, issue_created, issue_updated, surface_of
from relay.platforms.linear.payloads import Actor, CommentData, IssueData, IssueFields, IssueRef

_HISTORIES_AT_ONCE = 10


async def missed_comments(api: Api, me: Identity, since: datetime, surfaces: Sequence[Surface]) -> AsyncIterator[Event]:
    followed = {surface.lower() for surface in surfaces}
    async for node in api.pages(queries.COMMENTS_SINCE, since=since.isoformat()):
        authors = {"userId": id_of(node["user"]), "externalUserId": id_of(node["externalUser"])}
        comment = CommentData.model_validate(node | authors)
        if not (issue := comment.issue) or comment.user_id == me.id or comment.placeholder:
            continue
        if (comment.created_at or since) < since:
            continue
        if _is_among(issue, followed) or me.mentioned_in(comment.body) or _in_own_thread(node, me):
            yield comment_created(comment, issue, None, node["url"], since)


async def missed_issues(api: Api, me: Identity, since: datetime, surfaces: Sequence[Surface]) -> AsyncIterator[Event]:
    """New issues that name Relay, issues handed to it, and changes to the issues at `surfaces`."""
    followed = {surface.lower() for surface in surfaces}
    issues = [issue async for issue in _updated(api, me, since, only_for_me=not followed)]
    wanted = [issue.id for issue in issues if _is_mine(issue, me) or _is_among(issue, followed)]
    histories = await _histories(api, wanted, since)
    for issue in issues:
        entries = histories.get(issue.id, [])
        handovers = [entry for entry in entries if me.id in (entry["toAssigneeId"], id_of(entry["toDelegate"]))]
        events: list[Event] = []
        if _is_mine(issue, me) and handovers:
            last = max(handovers, key=lambda entry: entry["createdAt"])
            if (at := datetime.fromisoformat(last["createdAt"])) >= since:
                events += _change(issue, last, at)
        elif _is_new_for_me(issue, me, since):
            events.append(issue_created(issue, None, since))
        for entry in entries if _is_among(issue, followed) else ():
            if entry not in handovers and (at := _last_touched(entry)) >= since:
                events += _change(issue, entry, at)
        for event in events:
            yield event


def _is_among(issue: IssueRef | IssueData, followed: Collection[Surface]) -> bool:
    keys = filter(None, (issue.id, issue.identifier, *issue.previous_identifiers))
    return any(surface_of(key).lower() in followed for key in keys)


def _is_mine(issue: IssueData, me: Identity) -> bool:
    return me.id in (issue.assignee_id, issue.delegate_id)


def _is_new_for_me(issue: IssueData, me: Identity, since: datetime) -> bool:
    created = issue.created_at or since
    if _is_mine(issue, me):
        return created >= since - CREATING
    return created >= since and me.mentioned_in(issue.description or "")


def _in_own_thread(comment: Node, me: Identity) -> bool:
    root = comment["parent"]
    return bool(root) and me.id in (id_of(root["user"]), id_of((root["agentSession"] or {}).get("appUser")))


async def _updated(api: Api, me: Identity, since: datetime, *, only_for_me: bool) -> AsyncIterator[IssueData]:
    conditions: Node = {"updatedAt": {"gte": since.isoformat()}}
    if only_for_me:
        mine = [{role: {"id": {"eq": me.id}}} for role in ("assignee", "delegate")]
        naming = [{"description": {"containsIgnoreCase": name}} for name in (f"@{me.handle}", f"@{me.name}", me.url)]
        conditions["or"] = mine + naming
    async for node in api.pages(queries.ISSUES, filter=conditions):
        roles = ("assignee", "delegate", "creator", "externalUserCreator")
        yield IssueData.model_validate(node | {f"{role}Id": id_of(node[role]) for role in roles})


async def _histories(api: Api, issue_ids: list[str], since: datetime) -> dict[str, list[Node]]:
    """Each issue's history, at least as far back as `since`. Asking for several at once keeps polling cheap."""
    histories = {}
    for start in range(0, len(issue_ids), _HISTORIES_AT_ONCE):
        batch = issue_ids[start : start + _HISTORIES_AT_ONCE]
        for issue in (await api.call(queries.LATEST_HISTORIES, ids=batch, first=len(batch)))["nodes"]:
            entries = issue["history"]["nodes"]
            if issue["history"]["pageInfo"]["hasNextPage"] and all(_last_touched(entry) >= since for entry in entries):
                entries = [entry async for entry in api.pages(queries.CHANGES, "history", id=issue["id"])]
            histories[issue["id"]] = entries
    return histories


def _last_touched(entry: Node) -> datetime:
    """Linear may fold a person's next change into the same entry."""
    return datetime.fromisoformat(entry["updatedAt"])


def _change(issue: IssueData, entry: Node, at: datetime) -> list[Event]:
    """The event that the entry's webhook would give."""
    old, new = dict[str, object](), dict[str, object]()
    for field, before, after in _differences(issue, entry):
        if before != after:
            old[field], new[field] = before, after
    actor = None
    if entry["actor"]:
        actor = Actor(id=id_of(entry["actor"]))
    elif entry["botActor"]:
        actor = Actor(type="integration", name=entry["botActor"]["name"] or "")
    events = issue_updated(issue.model_copy(update=new), IssueFields.model_validate(old), actor, at)
    return [] if isinstance(events, Ignored) else events


def _differences(issue: IssueData, entry: Node) -> Iterator[tuple[str, object, object]]:
    for field in ("StateId", "AssigneeId", "TeamId", "Priority", "Title", "DueDate"):
        yield to_snake(field), entry[f"from{field}"], entry[f"to{field}"]
    yield "delegate_id", id_of(entry["fromDelegate"]), id_of(entry["toDelegate"])
    yield "label_ids", entry["removedLabelIds"] or [], entry["addedLabelIds"] or []
    if entry["updatedDescription"]:
        yield "description", "(not known)", issue.description
