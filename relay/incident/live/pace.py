"""A status message's next update: when it falls due, the next is set and the brain is woken once."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial

from relay.acts.pages import OnBehalf, Pages
from relay.core.details import Detail
from relay.core.events import Event, Intent
from relay.engine.dispatcher import Dispatcher
from relay.engine.turn import Step, Turn
from relay.graph import Entry, Index, SetRecord
from relay.incident.chores import task_chore
from relay.incident.live.response import Responses
from relay.incident.live.status import StatusMessages, is_over

_REFRESH = (
    "The status update is due. The status message shows the record and Now, and its next update is already set. "
    "If there is news that Now lacks, put it there. If there is none, stay silent: nobody is told that nothing changed."
)


@dataclass(frozen=True)
class Pace:
    index: Index
    statuses: StatusMessages
    responses: Responses
    pages: Pages
    dispatcher: Dispatcher

    name = "pace"

    def _updates(self) -> list[tuple[Entry, datetime]]:
        return [(task, at) for task in self.statuses.tasks() if (at := task.record.next_update) and not is_over(task)]

    def due(self, now: datetime) -> list[Event]:
        return [task_chore(self.name, task, at.isoformat(), at) for task, at in self._updates() if at <= now]

    def next_due(self, now: datetime) -> datetime | None:
        return min((at for _, at in self._updates() if at > now), default=None)

    async def run(self, turn: Turn) -> str:
        await turn.once("update", partial(self._update, turn.events[0]))
        return "done"

    async def _update(self, event: Event, step: Step) -> None:
        task, now = self.index.get(event.detail.task), step.batch.now
        if not task or is_over(task) or not task.record.next_update or task.record.next_update > now:
            return
        surface = f"timer:update:{event.surface.rpartition(':')[2]}"
        if not self.dispatcher.jobs(surface):  # While the model is away, one waiting update is enough.
            await self.dispatcher.accept(
                Event(
                    key=f"update:{event.key}",
                    surface=surface,
                    intent=Intent.UPDATE,
                    text=_REFRESH,
                    at=now,
                    sender=event.sender,
                    audience=event.audience,
                    detail=Detail(task=task.name),
                )
            )
        following = now.replace(microsecond=0) + pace if (pace := self.responses.pace(task)) else None
        reason = f"Set the next update of {task.name}"
        await self.pages.note(step, task.name, [SetRecord({"next_update": following})], reason, OnBehalf(event.id))
