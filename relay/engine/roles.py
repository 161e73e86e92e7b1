"""The two parts that the application gives the dispatcher."""

from dataclasses import dataclass
from typing import Protocol

from relay.core.events import Event, Ignored
from relay.engine.journal import Batch
from relay.engine.turn import Turn


@dataclass(frozen=True)
class Route:
    why: str
    alone: bool = False
    """The event shares its turn with no other."""


class Router(Protocol):
    def queue_of(self, event: Event) -> str:
        """What orders the event. Empty for its own surface."""

    async def screen(self, event: Event) -> Event | Ignored:
        """Runs as soon as the event is stored, however long its queue is. A command is carried out right after."""

    async def settle(self, event: Event) -> None:
        """Wait for whatever might still change the event's route. A long wait is a `Transient`."""

    def task_of(self, event: Event) -> str: ...

    def incident_of(self, event: Event) -> str:
        """The private incident that it is inside, if any. The log then names no task."""

    def speaker_of(self, event: Event) -> str: ...

    def route(self, event: Event, *, joining: bool) -> Route | Ignored:
        """Whether the event wakes the handler, or, with `joining`, belongs in a turn that is under way there."""

    def begin(self, event: Event, batch: Batch) -> None:
        """The event enters a turn, when `batch` is committed."""

    async def release(self, event: Event) -> None:
        """The event is being ignored, stopped or parked, so nothing may go on waiting for its answer. Never raises."""


class Handler(Protocol):
    async def run(self, turn: Turn) -> str:
        """Returns the outcome, in a word. It is called again after a failure or a crash."""

    async def park(self, turn: Turn, error: Exception, occasion: int) -> None:
        """The turn is being parked: tell whoever needs to know. `occasion` differs each time that happens to it."""
