"""Follow-ups as a source of timers. They live on task pages."""

from datetime import datetime

from relay.core.details import FollowUpDue
from relay.core.events import Event, Intent
from relay.graph import FollowUp, Graph

NUDGED = "Nudged once. "
"""Begins the note of the wait that follows a nudge."""
_NUDGE = (
    "If it still matters, nudge them once, and nobody else. It goes in their private thread, and is recorded for you."
)
_ESCALATE = (
    "You have nudged them, so do not write to them again. If work is blocked on it, escalate to the one person who "
    "can unblock it; if not, let it go. Either way, this chase ends here."
)


class FollowUps:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def due(self, now: datetime) -> list[Event]:
        return [_event(follow_up) for follow_up in self._graph.index.follow_ups() if follow_up.due <= now]

    def next_due(self, now: datetime) -> datetime | None:
        return min((follow_up.due for follow_up in self._graph.index.follow_ups() if follow_up.due > now), default=None)

    def pending(self, event: Event) -> FollowUp | None:
        """The follow-up behind the event, unless it has lapsed or was cancelled meanwhile."""
        return next(
            (item for item in self._graph.index.follow_ups() if item.id == event.detail_as(FollowUpDue).follow_up), None
        )

    def awaiting(self, person: str) -> list[FollowUp]:
        index = self._graph.index
        waiting = (item for item in index.follow_ups() if item.waiting_for)
        return [item for item in waiting if (awaited := index.get(item.waiting_for)) and awaited.name == person]

    def wait_for(self, person: str, task: str) -> FollowUp | None:
        return next((owed for owed in self.awaiting(person) if owed.task == task), None)


def _event(follow_up: FollowUp) -> Event:
    person, nudged, text = follow_up.waiting_for, follow_up.note.startswith(NUDGED), follow_up.note
    if person:
        text = f"[[{person}]] has not replied to: {text.removeprefix(NUDGED)}\n{_ESCALATE if nudged else _NUDGE}"
    return Event(
        key=f"follow-up:{follow_up.id}",
        surface=f"timer:task:{follow_up.task}",
        intent=Intent.FOLLOW_UP,
        text=text,
        at=follow_up.due,
        sender=follow_up.sender,
        audience=follow_up.audience,
        detail=FollowUpDue(task=follow_up.task, follow_up=follow_up.id, waiting_for=person, nudged=nudged),
    )
