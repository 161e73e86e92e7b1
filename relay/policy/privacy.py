"""Who is inside a private incident: its channel, its own timers, and Relay's threads with that channel's members."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from relay.core.details import Declaration
from relay.core.events import Event
from relay.core.surfaces import SurfaceKind
from relay.engine.journal import Journal
from relay.engine.timers import TimerSource
from relay.graph.private import EVERY, Incidents, inside

PRIVATE_PAGE = "private page"


@dataclass(frozen=True)
class JournalShelf:
    journal: Journal

    def load(self) -> Mapping[str, Any]:
        return self.journal.records(PRIVATE_PAGE)

    async def save(self, values: Mapping[str, Any]) -> None:
        batch = self.journal.batch()
        for key, value in values.items():
            batch.delete(PRIVATE_PAGE, key) if value is None else batch.put(PRIVATE_PAGE, key, value)
        await self.journal.commit(batch)


@dataclass(frozen=True)
class SeeingAll:
    """A source of timers that sees every private incident. Each event then runs inside its own."""

    source: TimerSource

    def due(self, now: datetime) -> list[Event]:
        with inside(EVERY):
            return self.source.due(now)

    def next_due(self, now: datetime) -> datetime | None:
        with inside(EVERY):
            return self.source.next_due(now)


@dataclass(frozen=True)
class Privacy:
    incidents: Incidents

    def incident_of(self, event: Event) -> str:
        """The private incident that the event happens in, if any. Naming one from elsewhere does not get it in."""
        if event.where is SurfaceKind.TIMER:
            return event.detail.task if event.detail.task in self.incidents.all else ""
        bound = (self.incidents.bound_to(surface) for surface in (event.room, event.surface) if surface)
        return next((task.name for task in bound if task), "")

    def viewpoint_of(self, event: Event) -> str:
        """The turn that declares one cannot be inside it yet. No model sees that turn."""
        return EVERY if isinstance(event.detail, Declaration) and event.detail.private else self.incident_of(event)
