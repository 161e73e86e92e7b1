"""The words that every package shares: events, surfaces, messages, and what a platform can do."""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, TypeAlias

Surface: TypeAlias = str
"""Where a conversation happens, as `platform:kind:id`: `slack:dm:U1`, `slack:thread:C1:17.2`, `linear:issue:BG-42`."""


def platform_of(surface: Surface) -> str:
    return surface.partition(":")[0]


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
    DECISION = "decision"  # The outcome of an approval.
    DEFERRED = "deferred"  # A tool call that had to wait for its service.
    FIX = "fix"  # The job that makes a fix or a revert. No model sees it.
    REPORT = "report"  # How such a job ended, or what happened on a task's public pull request.
    COMMAND = "command"  # `stop`, `approve 3f2a` and the like. They skip the queue, and no model sees them.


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
    thread: str = ""
    """The thread that the message sits in. Equal to `Posted.thread` of Relay's own messages there."""
    url: str = ""
    files: tuple[File, ...] = ()
    detail: dict[str, Any] = field(default_factory=dict)
    """The source's own notes, as JSON values, such as which message to react to. Never users' text."""

    @property
    def id(self) -> str:
        return hashlib.sha256(self.key.encode()).hexdigest()[:12]

    @property
    def platform(self) -> str:
        return platform_of(self.surface)

    @property
    def internal(self) -> bool:
        """Relay made it, as it does the digest of a storm of alerts. No platform waits for its answer."""
        waited = (Intent.FOLLOW_UP, Intent.DECISION, Intent.DEFERRED, Intent.FIX, Intent.REPORT)
        return self.intent in (Intent.ALERT, Intent.SCHEDULE, *waited)

    @property
    def addressed(self) -> bool:
        return self.intent in (Intent.DM, Intent.MENTION, Intent.ASSIGNMENT)


@dataclass(frozen=True)
class Ignored:
    why: str
