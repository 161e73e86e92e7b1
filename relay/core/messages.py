"""What Relay reads from a platform and writes to it."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from relay.core.events import Audience, File, Sender
from relay.core.surfaces import Surface


@dataclass(frozen=True)
class ActKey:
    """Names one outward act, so that doing it again has no second effect."""

    key: str
    repeat: bool = False
    """An earlier try may have got through."""
    since: datetime | None = field(default=None, compare=False)
    """When the first try was sent, by Relay's clock, if that is known."""
    writing: Callable[[str], AbstractAsyncContextManager[object]] = field(default=nullcontext, compare=False)
    """Where the service enforces no key, this spans the request that writes the named part, after the look-up.

    It raises `Transient` while an unanswered try of that part may still land.
    """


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
    deactivated: bool = False


@dataclass(frozen=True, kw_only=True)
class Place:
    """What a platform says about a surface."""

    surface: Surface
    audience: Audience
    private: bool = False
    """A DM or a private channel: its history is for its members."""
    direct: bool = False
    """A DM, or a thread in one."""
    group: bool = field(default=False, compare=False)
    """A DM between several people."""
    members: tuple[str, ...] = field(default=(), compare=False)
    """The ids of those who can read it, if it is private."""
    room: Surface = ""
    shown_in: Surface = ""
    """Where its messages really are, if that is another surface: an alert's Slack thread."""
    name: str = field(default="", compare=False)
    """Of its channel, such as `#incidents`."""
    url: str = field(default="", compare=False)
    """Of its channel."""

    @property
    def is_open(self) -> bool:
        """Whether the whole team may know what is said there, unless it is marked."""
        return not self.direct and not self.group and (not self.private or self.audience is Audience.TEAM)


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
    files: tuple[File, ...] = ()


class Links(StrEnum):
    """What the `[[links]]` of a message become."""

    MENTIONS = "mentions"  # A page's title, or a ping for a person.
    TITLES = "titles"  # Nobody is pinged.
    PEOPLE = "people"  # Pings only: outsiders must not learn a page's title from a link to it.
    AS_TYPED = "as typed"


@dataclass(frozen=True)
class Mention:
    """What a `[[link]]` stands for: a label, and a person's id on each platform."""

    label: str
    ids: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class ApprovalRequest:
    """An approval to decide. It is shown verbatim, never rendered as Markdown."""

    id: str
    act: str
    draft: str = ""
    """The part of the act that an approver may rewrite, if any."""


@dataclass(frozen=True)
class Outgoing:
    markdown: str
    mention: Callable[[str], Mention | None] = lambda target: None
    approval: ApprovalRequest | None = None


@dataclass(frozen=True, kw_only=True)
class Posted:
    """A message that the platform confirmed."""

    id: str
    """What `Platform.edit` needs to find it."""
    surface: Surface
    """Where replies to it will arrive: a top-level Slack message roots a thread."""
    thread: str = ""
    url: str = ""
