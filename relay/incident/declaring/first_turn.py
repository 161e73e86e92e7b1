"""The brain's turn on an incident that was declared without it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from relay.core.codec import from_json, to_json
from relay.core.details import ChoreDue
from relay.core.events import Event, Intent
from relay.engine.journal import Journal
from relay.incident.intake import Arrival
from relay.incident.live.status import StatusMessages

PATIENCE = timedelta(seconds=30)
KEPT = timedelta(days=3)
_OWED = "first turn"
_NOTE = (
    "This incident has just been declared. Code has set it up, asked people in and announced it: repeat none of that. "
    "Look for the cause, keep Now current, and reply here with what you found."
)


@dataclass(frozen=True)
class FirstTurns:
    """A turn holds its task's lock, and may take minutes. So it waits until the status message is out."""

    journal: Journal
    statuses: StatusMessages

    async def owe(self, event: Event) -> None:
        batch = self.journal.batch()
        batch.put(_OWED, event.id, to_json(event), keep=KEPT)
        await self.journal.commit(batch)
        self.statuses.changed()

    def due(self, now: datetime) -> list[Event]:
        return [event for event in self._owed() if now >= event.at + PATIENCE or self._is_shown(event.detail.task, now)]

    def next_due(self, now: datetime) -> datetime | None:
        return min((event.at + PATIENCE for event in self._owed() if event.at + PATIENCE > now), default=None)

    async def receive(self, arrival: Arrival) -> list[str]:
        if arrival.event.intent is not Intent.INCIDENT:
            return []
        arrival.step.batch.delete(_OWED, arrival.event.id)
        return [_NOTE]

    def _owed(self) -> list[Event]:
        events = (from_json(Event, stored) for stored in self.journal.records(_OWED).values())
        return [event for event in events if not self.journal.knows(event)]

    def _is_shown(self, task: str, now: datetime) -> bool:
        """Or refused, which also leaves nothing to draw."""
        drawing = (one.detail_as(ChoreDue).subject for one in self.statuses.due(now))
        return bool(self.statuses.responses.of(task)) and task not in drawing
