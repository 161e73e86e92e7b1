"""When something is due: as the model gives it, or by the pace of its task."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from relay.core.errors import RelayError
from relay.core.severity import Severity
from relay.graph import Entry
from relay.graph.dates import read_moment
from relay.policy.availability import next_at_work
from relay.workspace.config import SeveritySettings

USUAL_WAIT, URGENT_WAIT = timedelta(days=1), timedelta(minutes=30)

_DELAY = re.compile(r"(?:in )?(\d{1,4}(?:\.\d+)?) ?(m|h|d)(?:in|inute|our|ay)?s?")
_UNITS = {"m": timedelta(minutes=1), "h": timedelta(hours=1), "d": timedelta(days=1)}


def due_time(when: str, start: datetime, *, may_be_past: bool) -> datetime:
    try:
        delay = _DELAY.fullmatch(when.strip().lower())
        due = start + float(delay[1]) * _UNITS[delay[2]] if delay else read_moment(when, end_of_day=True)
    except ValueError as why:
        examples = f"a delay such as 30m, 4h or 2d, or a time such as {start:%Y-%m-%dT%H:%MZ}"
        raise RelayError(f"{why}. Give {examples}.") from None
    if due < start + timedelta(minutes=1) and not may_be_past:
        raise RelayError(f"It is now {start:%Y-%m-%dT%H:%MZ}. Give a time at least a minute later.")
    return due


@dataclass(frozen=True)
class Deadlines:
    severities: Mapping[Severity, SeveritySettings]

    def _of(self, task: Entry) -> SeveritySettings | None:
        return self.severities[task.record.severity] if task.record.severity and task.is_live else None

    def is_urgent(self, task: Entry) -> bool:
        return bool((settings := self._of(task)) and settings.urgent)

    def wait(self, task: Entry, *, urgent: bool) -> timedelta:
        usual = timedelta(minutes=settings.answer_minutes) if (settings := self._of(task)) else USUAL_WAIT
        return min(usual, URGENT_WAIT) if urgent else usual

    def answer_due(self, task: Entry, person: Entry | None, now: datetime, *, urgent: bool) -> datetime:
        due = now + self.wait(task, urgent=urgent)
        return due if urgent or not person or self.is_urgent(task) else next_at_work(person, due)
