"""What an outside service can do. Nothing above `core` knows more of one than this, except its own folder."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol, TypeAlias, runtime_checkable

from relay.core.charts import Picture
from relay.core.errors import RelayError
from relay.core.events import Event, File, Ignored
from relay.core.messages import ActKey, Message, Outgoing, Place, Posted, Profile
from relay.core.surfaces import Surface, platform_of


@dataclass(frozen=True, order=True, kw_only=True)
class OnCall:
    policy: str
    level: int
    name: str
    email: str


@dataclass(frozen=True)
class Paged:
    surface: Surface
    number: int
    url: str
    key: str = ""
    """How the pager finds it again."""


class Pager(Protocol):
    async def on_call(self) -> list[OnCall]: ...

    async def page(self, email: str, title: str, details: str, act: ActKey, *, requester: str = "") -> Paged: ...

    async def answered(self, key: str) -> datetime | None:
        """When a person acknowledged or resolved that page."""


@dataclass(frozen=True, kw_only=True)
class McpTool:
    name: str
    description: str
    input_schema: dict[str, Any]
    read_only: bool


class Toolbox(Protocol):
    def tools(self) -> list[McpTool]: ...

    async def call(self, name: str, arguments: dict[str, Any]) -> str: ...


class Inbox(Protocol):
    """Where adapters put what arrives. When a call raises, the sender must not be told that it arrived."""

    async def accept(self, event: Event) -> object: ...

    async def ignore(self, platform: str, why: str) -> None: ...

    async def remember(self, fact: str) -> None:
        """Across restarts, and for as long as an event's key."""

    def remembers(self, fact: str) -> bool: ...


Tell: TypeAlias = Callable[[Any], Awaitable[None]]
"""Passes a note in JSON to the `heed` of this adapter on every replica: a webhook reaches only one of them."""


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

    async def show_progress(self, event: Event, act: ActKey) -> None:
        """Show, without a message, that Relay is still on it."""

    async def dismiss(self, event: Event, act: ActKey) -> None:
        """The event will get no reply of its own: release whatever is waiting for one."""

    async def place(self, address: str) -> Place:
        """Look up a surface key, or `#channel`."""

    async def post(
        self, surface: Surface, message: Outgoing, act: ActKey, answering: Event | None = None
    ) -> Posted: ...

    async def edit(self, posted_id: str, message: Outgoing, act: ActKey) -> None: ...

    async def read(self, surface: Surface, limit: int) -> list[Message]:
        """The opening message of a thread or issue, then the latest `limit`, oldest first."""

    async def download(self, file: File, most_bytes: int) -> bytes:
        """A file of one of its own events or messages."""

    async def profile(self, user_id: str) -> Profile | None: ...

    async def find_users(self, query: str) -> list[Profile]:
        """By id, e-mail address or part of a name."""

    async def missed(self, since: datetime, surfaces: Sequence[Surface]) -> list[Event]:
        """What was said to Relay, or on these surfaces, since then; oldest first, with the keys that webhooks give."""


class Chat(Platform, Protocol):
    """It has DMs, channels and threads, keyed as `SurfaceKind` says. A post to a DM or channel roots a thread."""

    async def upload(self, surface: Surface, picture: Picture) -> None:
        """After a `RelayError`, nothing was shown."""


@runtime_checkable
class Channels(Protocol):
    """A chat that can make channels. Repeating any of these has no second effect."""

    async def create_channel(self, name: str, act: ActKey, *, private: bool) -> Place:
        """Under the nearest name that is allowed and free."""

    async def invite(self, channel: Surface, user_id: str) -> None: ...

    async def set_topic(self, channel: Surface, topic: str) -> None:
        """Unless a person has set one."""

    async def pin(self, posted_id: str) -> None: ...


@dataclass
class Platforms:
    """Those that are connected, by name."""

    all: dict[str, Platform] = field(default_factory=dict)
    chats: dict[str, Chat] = field(default_factory=dict)
    """The first is the one that `#channel` means."""
    tracker: str = ""
    """The one that a bare issue key means."""

    def of(self, address: str) -> Platform:
        name = platform_of(address) if ":" in address else next(iter(self.chats), "")
        if name not in self.all:
            raise RelayError(f"`{address}` is not on a connected platform.")
        return self.all[name]

    def channels(self, address: str) -> Channels:
        """By the name of a chat, or a surface there."""
        if not isinstance(chat := self.chats.get(platform_of(address)), Channels):
            raise RelayError(f"Relay cannot set channels up on {platform_of(address).capitalize()}.")
        return chat
