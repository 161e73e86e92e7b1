"""What an act is, why it happens, and the ways in which it can be held back."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Self, TypeAlias, TypeVar

from relay.core.codec import from_json, to_json
from relay.core.errors import RelayError
from relay.core.events import Event
from relay.core.messages import ActKey, Links, Outgoing
from relay.core.surfaces import Surface
from relay.engine.journal import Batch
from relay.policy.availability import Attention
from relay.policy.permits import Proposal
from relay.workspace.config import ActKind

Via = TypeVar("Via")
Receipt = TypeVar("Receipt")

Render: TypeAlias = Callable[[str, Links], Outgoing]


@dataclass(frozen=True, kw_only=True)
class Act(ABC, Generic[Via, Receipt]):
    """One effect on the world, as a value: its exact destination and its content. Only `Outbox.do` performs one."""

    kind: ClassVar[ActKind]
    """The rule in relay.toml that it falls under."""
    content: ClassVar[tuple[str, ...]] = ()
    """The fields that hold what people will read."""
    repeatable: ClassVar[bool] = True
    """Its service can tell a second try by the act's key. If not, the act is tried at most once."""
    needs_plan: ClassVar[bool] = True

    surface: Surface = ""
    """Where it lands, if that is a conversation."""

    @abstractmethod
    async def perform(self, via: Via, key: ActKey, render: Render) -> Receipt:
        """One try."""

    def log(self, receipt: Receipt, batch: Batch) -> None:
        """What to remember of it, once it is done."""

    @property
    def words(self) -> str:
        return "\n\n".join(value for name in self.content if isinstance(value := getattr(self, name), str))

    def redacted(self, redact: Callable[[Any], Any]) -> Self:
        stored = to_json(self)
        return from_json(type(self), stored | {name: redact(stored[name]) for name in self.content})


async def never() -> bool:
    return False


@dataclass(frozen=True)
class Cause:
    """Why an act happens. With only its event, the act completes one that was already permitted."""

    event: Event
    reply: bool = False
    """It is the answer to the event, which takes no permit."""
    proposal: Proposal | None = None
    reason: str = ""
    """Why, for people to read in the log and on the board."""
    would: str = ""
    """What shadow mode says that it would do, for an act with no proposal: `set the topic`."""
    overtaken: Callable[[], Awaitable[bool]] = never
    """Whether something has arrived since the model decided on it."""
    attention: Attention | None = None


class Quiet(RelayError):
    def __init__(self, surface: Surface) -> None:
        super().__init__(f"You were told to keep quiet on {surface}. Do not write there.")


class Overheard(RelayError):
    def __init__(self, surface: Surface) -> None:
        super().__init__(f"People outside the team can now read {surface}, so nothing was sent there.")


class Escaping(RelayError):
    def __init__(self) -> None:
        super().__init__("This incident is private, and that would reach people who are not in its channel.")


class Overtaken(RelayError):
    WHY = "Not run, because of what has just arrived. Read that, then call again if it is still right."


class Rehearsed(Exception):
    """The act was shown instead of done."""
