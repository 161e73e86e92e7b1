"""An event: one thing that happened, where, and who can read the answer."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from relay.core.codec import from_json, to_json
from relay.core.details import (
    AlertState,
    ChoreDue,
    Declaration,
    DeferredCall,
    Detail,
    Edited,
    FixEnded,
    FixOrdered,
    FollowUpDue,
    OverviewDue,
    PullChange,
    SlashCommand,
    StormDigest,
    ToolCall,
)
from relay.core.surfaces import Surface, SurfaceKind, platform_of, surface_kind

D = TypeVar("D", bound=Detail)


class Sender(StrEnum):
    MEMBER = "member"
    GUEST = "guest"
    MACHINE = "machine"


class Audience(StrEnum):
    TEAM = "team"
    CONFIDENTIAL = "confidential"
    OUTSIDERS = "outsiders"


class Intent(StrEnum):
    DM = "dm"
    MENTION = "mention"
    ASSIGNMENT = "assignment"
    MESSAGE = "message"  # Not addressed to Relay.
    EDIT = "edit"
    DELETION = "deletion"
    CHANGE = "change"  # An issue's state, priority, assignee, labels, title or description changed.
    ALERT = "alert"
    DEPARTURE = "departure"  # The actor's account was deactivated.
    FOLLOW_UP = "follow_up"
    SCHEDULE = "schedule"  # The weekly overview.
    UPDATE = "update"  # A status message's next update is due.
    DECISION = "decision"  # The outcome of an approval.
    DEFERRED = "deferred"  # A tool call that had to wait for its service.
    FIX = "fix"  # The job that makes a fix or a revert. No model sees it.
    REPORT = "report"  # How such a job ended, or what happened on a task's public pull request.
    NOTICE = "notice"  # A notice that had to wait for its service. It skips the queue, as a command does.
    CHORE = "chore"  # Work that fell due, and that code does alone.
    DECLARATION = "declaration"  # An incident to set up. No model sees it.
    INCIDENT = "incident"  # One that was declared by a command, and has been set up.
    COMMAND = "command"  # `stop`, `approve 3f2a` and the like. They skip the queue, and no model sees them.


INTERNAL = frozenset(
    {Intent.ALERT, Intent.SCHEDULE, Intent.UPDATE, Intent.CHORE, Intent.DECLARATION, Intent.INCIDENT}
    | {Intent.FOLLOW_UP, Intent.DECISION, Intent.DEFERRED, Intent.FIX, Intent.REPORT, Intent.NOTICE}
)


@dataclass(frozen=True, kw_only=True)
class File:
    """Something attached to a message."""

    id: str
    name: str
    media_type: str = ""
    size: int = 0
    url: str = ""


@dataclass(frozen=True, kw_only=True)
class Event:
    key: str
    """The same for every delivery of one happening."""
    surface: Surface
    intent: Intent
    text: str
    """Markdown, without the mention of Relay."""
    at: datetime
    actor: str = ""
    """The platform's id for whoever caused it."""
    # Least trust, until the adapter has looked.
    sender: Sender = Sender.GUEST
    audience: Audience = Audience.OUTSIDERS
    queue: str = ""
    """What orders the event, if not its surface: an issue's UUID outlives its key."""
    former: tuple[Surface, ...] = ()
    """The surface's earlier keys."""
    room: Surface = ""
    """What holds the surface: `slack:channel:<id>`, for a DM too."""
    room_name: str = ""
    """Such as `#incidents`, if that is no secret from the team."""
    thread: str = ""
    """The thread that the message sits in. Equal to `Posted.thread` of Relay's own messages there."""
    url: str = ""
    files: tuple[File, ...] = ()
    detail: Detail = field(default_factory=Detail)
    handle: dict[str, Any] = field(default_factory=dict)
    """How its adapter finds it again, such as which message to react to. Only that adapter reads it. No users' text."""

    @property
    def id(self) -> str:
        return hashlib.sha256(self.key.encode()).hexdigest()[:12]

    @property
    def platform(self) -> str:
        return platform_of(self.surface)

    @property
    def where(self) -> SurfaceKind:
        return surface_kind(self.surface)

    @property
    def internal(self) -> bool:
        """Relay made it, as it does the digest of a storm of alerts. No platform waits for its answer."""
        return self.intent in INTERNAL

    @property
    def addressed(self) -> bool:
        return self.intent in (Intent.DM, Intent.MENTION, Intent.ASSIGNMENT)

    @property
    def asked(self) -> bool:
        """Someone addressed Relay: in this event, or in the one whose work it reports on."""
        return self.addressed or self.detail.asked

    @property
    def external(self) -> bool:
        """Outsiders speak or read here, so its turn sees only its own surface."""
        return self.sender is Sender.GUEST or self.audience is Audience.OUTSIDERS

    def detail_as(self, kind: type[D]) -> D:
        assert isinstance(self.detail, kind), f"A {self.intent} event has no {kind.__name__}."
        return self.detail

    # The journal holds the detail and the handle as one object.
    @model_serializer(mode="wrap")
    def _merged(self, dump: SerializerFunctionWrapHandler) -> Any:
        stored = dump(self)
        stored["detail"] = stored.pop("handle") | to_json(self.detail)
        return stored

    @model_validator(mode="before")
    @classmethod
    def _split(cls, stored: Any) -> Any:
        if not isinstance(stored, dict):
            return stored
        both = stored.get("detail", {})
        kind = next((kind for kind, key in _DETAILS.get(stored["intent"], ()) if key in both), Detail)
        own = {item.name for item in fields(kind)}
        return stored | {"detail": from_json(kind, both), "handle": {k: v for k, v in both.items() if k not in own}}


def answered_in(events: Sequence[Event]) -> Event:
    """The event that a turn answers: the latest that was addressed to Relay, or else the latest."""
    return next((event for event in reversed(events) if event.addressed), events[-1])


@dataclass(frozen=True)
class Ignored:
    why: str
    acknowledge: Event | None = None
    """Set if its platform waits for a sign of life all the same."""


@dataclass(frozen=True, kw_only=True)
class Approval:
    id: str
    call: ToolCall
    why: str
    act: str
    draft: str
    discloses: bool
    """Nobody has yet agreed that the act may leave its confidential conversation."""
    approvers: list[str]
    expires: datetime
    origin: Event
    task: str
    requests: Annotated[list[tuple[Surface, str]], Field(alias="ballots")] = field(default_factory=list)
    """Where it was asked for, and the id of each message."""


Verdict: TypeAlias = Literal["approved", "denied", "expired"]


@dataclass(frozen=True, kw_only=True)
class Decision(Detail):
    approval: Approval
    verdict: Verdict
    by: str


@dataclass(frozen=True, kw_only=True)
class Notice(Detail):
    """Relay's own word, to an admin or in answer to an event. With no words, it only dismisses that event."""

    markdown: str = ""
    admin: str = ""
    answering: Event | None = None
    titles: bool = False
    """Its `[[links]]` show as titles, since only a teammate sees it."""
    as_reply: bool = False
    """What holds back a reply holds it back too, such as being told to keep quiet."""
    act: str = ""
    """The key that it had, and keeps."""


_DETAILS: dict[str, list[tuple[type[Detail], str]]] = {
    Intent.FOLLOW_UP: [(FollowUpDue, "follow_up")],
    Intent.CHORE: [(ChoreDue, "chore")],
    Intent.DECLARATION: [(Declaration, "severity")],
    Intent.COMMAND: [(Declaration, "severity"), (SlashCommand, "origin")],
    Intent.EDIT: [(Edited, "written")],
    Intent.SCHEDULE: [(OverviewDue, "channel")],
    Intent.ALERT: [(StormDigest, "digest"), (AlertState, "status")],
    Intent.CHANGE: [(PullChange, "action")],
    Intent.DECISION: [(Decision, "verdict")],
    Intent.DEFERRED: [(DeferredCall, "call")],
    Intent.NOTICE: [(Notice, "act")],
    Intent.FIX: [(FixOrdered, "order")],
    Intent.REPORT: [(FixEnded, "ends_job")],
}
"""The details that an intent can have, each with a key by which it is known when stored."""
