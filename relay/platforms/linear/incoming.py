"""Payloads into events, with no API call and without knowing who Relay is. `Inspector` finishes them.

A comment that opens or prompts an agent session is delivered twice. Both deliveries get the comment's key, so the
journal keeps one, whichever comes first. The session also gets an event of its own, its shadow, which only sees to it
that the session hears from Relay.
"""

import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any, TypedDict, cast

from relay.core.details import Edited
from relay.core.events import Event, Ignored, Intent, Sender
from relay.core.surfaces import Surface
from relay.platforms.linear.changes import Changes
from relay.platforms.linear.payloads import (
    ActivityData,
    Actor,
    CommentData,
    CommentEvent,
    Envelope,
    IssueData,
    IssueEvent,
    IssueFields,
    IssueRef,
    SessionData,
    SessionEvent,
)

# Linear may count an issue's first changes as part of its creation, and leave them out of its history.
CREATING = timedelta(minutes=3)
PLACEHOLDER = Ignored("Linear wrote this comment to start an agent session's thread")


class Handle(TypedDict, total=False):
    issue: str
    comment: str
    created: bool
    """The issue is new."""
    handed_to: list[str]
    """Who just became the assignee or the delegate."""
    young: bool
    """Catching up could take this change for the issue's creation."""
    unnamed: dict[str, str]
    author: Sender
    """Set if the author is no user of the workspace."""
    bot: str
    """The name of the app that acted."""
    synced: bool
    parent: str
    """The top-level comment to reply under."""
    session: str
    session_thread: str
    opens_session: bool
    may_open_session: bool
    shadow_of: str
    only_shadows: bool
    stop: bool


def handle_of(event: Event) -> Handle:
    return cast(Handle, event.handle)


def noted(event: Event, handle: Handle) -> Event:
    return replace(event, handle=event.handle | dict(handle))


def surface_of(key: str) -> Surface:
    return f"linear:issue:{key}"


def surface_at(url: str) -> Surface:
    """Empty for a URL that is not an issue's."""
    link = re.match(r"https://linear\.app/[^/]+/issue/(\w+-\d+)", url)
    return surface_of(link[1].upper()) if link else ""


def comment_key(comment_id: str) -> str:
    return f"linear:comment:{comment_id}"


def creation_key(issue_id: str) -> str:
    return f"linear:created:{issue_id}"


def issue_text(title: str | None, description: str | None) -> str:
    return f"{title or ''}\n\n{description or ''}".strip()


def events_of(payload: Envelope) -> list[Event] | Ignored:
    sent = payload.created_at or datetime.fromtimestamp(payload.webhook_timestamp / 1000, UTC)
    match payload:
        case IssueEvent(action="create"):
            return [issue_created(payload.data, payload.actor, sent)]
        case IssueEvent(action="update"):
            return issue_updated(payload.data, payload.updated_from or IssueFields(), payload.actor, sent)
        case CommentEvent():
            return _comment_events(payload, sent)
        case SessionEvent(action="created"):
            return session_events(payload.agent_session, None, sent)
        case SessionEvent(action="prompted", agent_activity=ActivityData() as prompt):
            return session_events(payload.agent_session, prompt, sent)
    return Ignored(f"Relay has no use for {payload.type[:50]} {payload.action[:50]} events")


def issue_created(issue: IssueData, actor: Actor | None, sent: datetime) -> Event:
    text = issue_text(issue.title, issue.description)
    event = _event(issue, creation_key(issue.id), Intent.MESSAGE, text, issue.created_at or sent)
    event = _by(event, actor, issue.creator_id, issue.external_user_creator_id)
    return noted(event, {"created": True, "handed_to": list(filter(None, (issue.delegate_id, issue.assignee_id)))})


def issue_updated(issue: IssueData, old: IssueFields, actor: Actor | None, sent: datetime) -> list[Event] | Ignored:
    changes = Changes(old, issue)
    if not changes.lines:
        return Ignored(f"nothing that matters changed on {issue.identifier}")
    at = (issue.updated_at or sent).astimezone(UTC)
    handed_to = [
        user
        for field in ("delegate_id", "assignee_id")
        if field in old.model_fields_set and (user := getattr(issue, field)) and user != getattr(old, field)
    ]
    # Catching up knows a handover's time only from the issue's history, which need not agree to the millisecond.
    key = f"handed:{issue.id}:{handed_to[0]}:{at:%FT%T}" if handed_to else f"changed:{issue.id}:{at.isoformat()}"
    event = _by(_event(issue, f"linear:{key}", Intent.CHANGE, "\n".join(changes.lines), at), actor)
    young = at - (issue.created_at or at) <= CREATING
    return [noted(event, {"handed_to": handed_to, "unnamed": changes.unnamed, "young": young})]


def comment_created(comment: CommentData, issue: IssueRef, actor: Actor | None, url: str, sent: datetime) -> Event:
    event = _event(issue, comment_key(comment.id), Intent.MESSAGE, comment.body, comment.created_at or sent)
    event = replace(event, thread=comment.parent_id or comment.id, url=url or issue.url)
    event = _by(event, actor, comment.user_id, comment.external_user_id)
    if comment.bot_actor and not comment.external_user_id:
        event = noted(event, {"author": Sender.MACHINE})
    return noted(event, {"comment": comment.id, "synced": bool(comment.synced_with)})


def _comment_events(payload: CommentEvent, sent: datetime) -> list[Event] | Ignored:
    comment, old = payload.data, payload.updated_from
    if not (issue := _issue_of(comment)):
        return Ignored("the comment is not on an issue")
    if comment.placeholder:
        return PLACEHOLDER
    event = comment_created(comment, issue, payload.actor, payload.url or "", sent)
    if payload.action == "create":
        return [event]
    if payload.action == "remove":
        return [replace(event, key=f"{event.key}:removed", intent=Intent.DELETION, at=sent)]
    if not (comment.edited_at if old is None else old.keys() & {"body", "bodyData", "editedAt"}):
        return Ignored("the comment's text did not change")
    at = comment.edited_at or comment.updated_at or sent
    return [
        replace(
            event,
            key=f"{event.key}:edited:{at.isoformat()}",
            intent=Intent.EDIT,
            at=at,
            detail=Edited(written=event.at),
        )
    ]


def session_events(session: SessionData, prompt: ActivityData | None, sent: datetime) -> list[Event] | Ignored:
    if not (issue := _issue_of(session)):
        return Ignored("the agent session is not on an issue")
    if prompt:
        key, comment, actor = f"linear:activity:{prompt.id}", prompt.source_comment_id, prompt.user_id
        event = _event(issue, key, Intent.MENTION, prompt.content.body, prompt.created_at or sent)
    else:
        key, comment = f"linear:session:{session.id}", session.opener
        actor = session.creator_id or (session.creator.id if session.creator else None)
        text = session.comment.body if session.comment and session.comment.id == comment else ""
        event = _event(issue, key, Intent.MENTION if comment else Intent.ASSIGNMENT, text, session.created_at or sent)
    event = replace(_by(event, None, actor), thread=session.root or session.id)
    event = noted(event, {"session": session.id, "session_thread": event.thread, "opens_session": not prompt})
    if prompt and prompt.signal == "stop":
        return [noted(replace(event, intent=Intent.COMMAND, text="stop"), {"stop": True})]
    if not comment:
        return [event]
    event = noted(event, {"comment": comment})
    shadow = noted(replace(event, intent=Intent.MESSAGE, text=""), {"shadow_of": comment_key(comment)})
    return [replace(event, key=comment_key(comment)), shadow]


def _issue_of(holder: CommentData | SessionData) -> IssueRef | None:
    return holder.issue or (IssueRef(id=holder.issue_id) if holder.issue_id else None)


def _event(issue: IssueRef | IssueData, key: str, intent: Intent, text: str, at: datetime) -> Event:
    handle: dict[str, Any] = {"issue": issue.id}
    return Event(
        key=key,
        surface=surface_of(issue.identifier or issue.id),  # Inspection finds a missing key.
        queue=surface_of(issue.id),
        former=tuple(map(surface_of, issue.previous_identifiers)),
        intent=intent,
        text=text,
        at=at,
        url=issue.url,
        handle=handle,
    )


def _by(event: Event, actor: Actor | None, user: str | None = None, external_user: str | None = None) -> Event:
    if external_user:
        return noted(replace(event, actor=external_user), {"author": Sender.GUEST})
    if user:
        return replace(event, actor=user)
    if not actor:
        return noted(event, {"author": Sender.MACHINE})
    event, kind = replace(event, actor=actor.id), actor.type.lower()
    if kind == "user":
        return event
    if "oauth" in kind or "integration" in kind:
        return noted(event, {"author": Sender.MACHINE, "bot": actor.name})
    return noted(event, {"author": Sender.GUEST})
