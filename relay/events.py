"""The words that every package shares: events, surfaces, messages, and what a platform can do."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, Protocol, TypeAlias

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


@dataclass(frozen=True)
class Act:
    """Names one outward act, so that doing it again has no second effect."""

    key: str
    repeat: bool = False
    """An earlier try may have got through."""


@dataclass(frozen=True, kw_only=True)
class Profile:
    """A user as a platform describes them."""

    platform: str
    id: str
    name: str
    email: str = ""
    role: str = ""
    sender: Sender = Sender.MEMBER
    timezone: str = ""


@dataclass(frozen=True, kw_only=True)
class Place:
    """What a platform says about a surface."""

    surface: Surface
    audience: Audience
    private: bool = False
    """A DM or a private channel: its history is for its members."""
    direct: bool = False
    """A DM, or a thread in one."""
    room: Surface = ""
    shown_in: Surface = ""
    """Where its messages really are, if that is another surface: an alert's Slack thread."""


@dataclass(frozen=True, kw_only=True)
class Message:
    """One message of a surface's history."""

    actor: str
    name: str
    text: str
    at: datetime
    own: bool = False
    event_key: str = ""
    """The key of the event that delivered it."""
    thread: Surface = ""
    """In a channel's history, the thread that it roots or sits in."""


@dataclass(frozen=True)
class Mention:
    """What a `[[link]]` stands for: a label, and a person's id on each platform."""

    label: str
    ids: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Ballot:
    """An approval to decide. It is shown verbatim, never rendered as Markdown."""

    id: str
    act: str
    draft: str = ""
    """The part of the act that an approver may rewrite, if any."""


@dataclass(frozen=True)
class Outgoing:
    markdown: str
    mention: Callable[[str], Mention | None] = lambda target: None
    ballot: Ballot | None = None


@dataclass(frozen=True, kw_only=True)
class Posted:
    """A message that the platform confirmed."""

    id: str
    """What `Platform.edit` needs to find it."""
    surface: Surface
    """Where replies to it will arrive: a top-level Slack message roots a thread."""
    thread: str = ""
    url: str = ""


class Inbox(Protocol):
    """Where adapters put what arrives. When a call raises, the sender must not be told that it arrived."""

    async def accept(self, event: Event) -> object: ...

    async def ignore(self, platform: str, why: str) -> None: ...


class Platform(Protocol):
    """One try per call: a failure is `Transient` or a `RelayError`, and the caller decides about retrying."""

    name: str

    async def start(self) -> None:
        """Check the credentials and begin listening. It may be called again after `Transient`."""

    async def close(self) -> None: ...

    async def inspect(self, event: Event) -> Event | Ignored:
        """Do what was too slow before the 200: drop echoes, mark sender and audience, name the mentioned."""

    async def acknowledge(self, event: Event) -> None:
        """Show that Relay is on it."""

    async def dismiss(self, event: Event, act: Act) -> None:
        """The event will get no reply of its own: release whatever is waiting for one."""

    async def place(self, address: str) -> Place:
        """Look up a surface key, or `#channel`."""

    async def post(self, surface: Surface, message: Outgoing, act: Act, answering: Event | None = None) -> Posted: ...

    async def edit(self, posted_id: str, message: Outgoing) -> None: ...

    async def read(self, surface: Surface, limit: int) -> list[Message]:
        """The opening message of a thread or issue, then the latest `limit`, oldest first."""

    async def profile(self, user_id: str) -> Profile | None: ...

    async def find_users(self, query: str) -> list[Profile]:
        """By id, e-mail address or part of a name."""

    async def missed(self, since: datetime, surfaces: Sequence[Surface]) -> list[Event]:
        """What was said to Relay, or on these surfaces, since then; oldest first, with the keys that webhooks give."""


@dataclass(frozen=True, kw_only=True)
class Issue:
    key: str
    title: str
    url: str
    state: str
    closed: bool
    priority: str
    assignee: str = ""
    labels: tuple[str, ...] = ()

    @property
    def surface(self) -> Surface:
        return f"linear:issue:{self.key}"


@dataclass(frozen=True, kw_only=True)
class IssueChange:
    """`None` leaves a value as it is."""

    state: str | None = None
    """A state's name, or its type, such as `started`."""
    priority: str | None = None
    """`urgent`, `high`, `medium`, `low` or `none`."""
    assignee: str | None = None
    """A user's id; empty to unassign."""
    add_labels: Sequence[str] = ()
    remove_labels: Sequence[str] = ()


class Tracker(Protocol):
    """An issue tracker. It fails as a `Platform` does."""

    async def issue(self, key: str) -> Issue | None: ...

    async def team_keys(self) -> list[str]: ...

    async def search_issues(self, query: str, limit: int) -> list[Issue]: ...

    async def create_issue(
        self, team: str | None, title: str, description: Outgoing, change: IssueChange, act: Act
    ) -> Issue: ...

    async def update_issue(self, key: str, change: IssueChange) -> Issue: ...

    async def team_audience(self, team: str | None) -> Audience:
        """Who could read a new issue of that team."""

    async def closes(self, team: str | None, state: str) -> bool:
        """Whether that state of that team is a completed, cancelled or duplicate one."""

    async def changed_by_people(self, key: str) -> dict[str, str]:
        """The fields (`state`, `priority`, `assignee`, `label:<name>`) where a person overrode Relay, and who."""
