"""A page that is acknowledged in the pager acknowledges its incident. Relay asks, so no webhook has to be set up."""

import logging
from dataclasses import dataclass
from datetime import datetime, timedelta

from relay.core.details import ChoreDue
from relay.core.errors import RelayError, Transient
from relay.core.events import Event
from relay.core.platforms import Pager
from relay.engine.turn import Turn
from relay.graph import Entry
from relay.incident.chores import task_chore
from relay.incident.live.response import Responses

logger = logging.getLogger(__name__)

EVERY, RINGING = timedelta(minutes=1), timedelta(hours=1)
"""How often the pager is asked, and for how long after an incident's last page."""


@dataclass(frozen=True)
class PageAnswers:
    pager: Pager | None
    responses: Responses

    name = "pages"

    def due(self, now: datetime) -> list[Event]:
        return [
            task_chore(self.name, task, f"{last.isoformat()}+{(now - last) // EVERY}", now, waits=False)
            for task, last in self._ringing(now)
            if now - last >= EVERY
        ]

    def next_due(self, now: datetime) -> datetime | None:
        return min((now + EVERY - (now - last) % EVERY for _, last in self._ringing(now)), default=None)

    def _ringing(self, now: datetime) -> list[tuple[Entry, datetime]]:
        waiting = (task for task, _ in self.responses.live() if not self.responses.is_acknowledged(task))
        latest = ((task, max(self.responses.pages_for(task.name).values(), default=None)) for task in waiting)
        return [(task, last) for task, last in latest if last and now - last <= RINGING]

    async def run(self, turn: Turn) -> str:
        return "acknowledged" if await self.ask(turn.events[0].detail_as(ChoreDue).subject) else "unanswered"

    async def ask(self, task: str) -> bool:
        """Whether one of its pages has been answered. A pager that is down holds nothing up."""
        try:
            for key in self.responses.pages_for(task):
                if self.pager and (at := await self.pager.answered(key)):
                    await self.responses.answered(task, at.replace(microsecond=0))
                    return True
        except (RelayError, Transient) as error:
            logger.warning("The pager did not say whether a page was answered: %s", error)
        return False
