"""No endless loop: how many turns in a row something other than a teammate may cause."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from relay.core.details import FollowUpDue
from relay.core.events import Event, Intent, Sender
from relay.core.surfaces import SurfaceKind
from relay.engine.journal import Batch, Journal
from relay.engine.timers import TimerSource

_RECORD = "chain"


@dataclass(frozen=True)
class _Streak:
    key: str
    most: int
    rest: timedelta
    """After this long without a turn, the count starts again."""


def _streaks(event: Event, task: str) -> list[_Streak]:
    if isinstance(event.detail, FollowUpDue):  # An action item's rests grow to a week, and it is never given up.
        return [] if event.detail.action else [_Streak(task, 12, timedelta(days=6))]
    if event.intent is Intent.UPDATE:
        return [_Streak(f"{task}:updates", 12, timedelta(days=6))]
    # The API never calls back, so its events cannot form a loop with Relay's replies.
    if event.internal or event.sender is Sender.MEMBER or event.where is SurfaceKind.API:
        return []
    return [
        _Streak(event.surface, 5, timedelta(hours=1)),
        # A bot can also answer each time on a new surface.
        _Streak(f"{event.platform}:{event.actor}", 20, timedelta(minutes=10)),
    ]


def over_loop_limit(journal: Journal, event: Event, task: str) -> str | None:
    """Why the event must not get a turn, if it must not."""
    for streak in _streaks(event, task):
        if (journal.get(_RECORD, streak.key) or 0) >= streak.most:
            return f"{streak.most} turns in a row for {streak.key}, with no word from a teammate"
    return None


def count_turn(journal: Journal, event: Event, task: str, batch: Batch) -> None:
    for streak in _streaks(event, task):
        batch.put(_RECORD, streak.key, (journal.get(_RECORD, streak.key) or 0) + 1, keep=streak.rest)
    if event.sender is Sender.MEMBER and not event.internal:
        for key in filter(None, (event.surface, task, task and f"{task}:updates")):
            batch.delete(_RECORD, key)


@dataclass(frozen=True)
class WithinLimit:
    """A timer fires only once, so one that would be over its limit waits, and is not used up."""

    source: TimerSource
    journal: Journal

    def due(self, now: datetime) -> list[Event]:
        return [event for event in self.source.due(now) if not over_loop_limit(self.journal, event, event.detail.task)]

    def next_due(self, now: datetime) -> datetime | None:
        return self.source.next_due(now)
