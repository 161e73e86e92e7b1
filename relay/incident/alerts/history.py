"""What Relay has seen of one alert: when it fired, and how soon it cleared."""

from datetime import datetime, timedelta
from statistics import median

from pydantic import BaseModel, Field

KEPT = timedelta(days=30)
MOST_FIRINGS = 100
SOON = timedelta(minutes=5)
LONGEST_PATIENCE = timedelta(minutes=25)


class History(BaseModel):
    firings: list[tuple[datetime, datetime | None]] = Field(default_factory=list)
    """The start and end of each, oldest first. The last is the present or latest one."""

    def fired(self, at: datetime) -> None:
        self.firings = [*(firing for firing in self.firings if at - firing[0] < KEPT), (at, None)][-MOST_FIRINGS:]

    def cleared(self, at: datetime) -> None:
        if self.firings:
            self.firings[-1] = (self.firings[-1][0], at)

    @property
    def patience(self) -> timedelta | None:
        """How long it must fire to be clearly unlike its earlier firings. None if none has cleared."""
        return min(max(SOON, 2 * max(spans)), LONGEST_PATIENCE) if (spans := self._spans) else None

    @property
    def always_brief(self) -> bool:
        spans = self._spans
        return len(spans) == len(self.firings) - 1 >= 2 and max(spans) <= SOON

    def told(self, now: datetime) -> str:
        earlier, spans = [start for start, _ in self.firings[:-1]], self._spans
        if not earlier:
            return "no earlier firing seen" if self.firings else ""
        day, hour = (sum(now - start <= timedelta(hours=hours) for start in earlier) for hours in (24, 1))
        count = f"{len(earlier)}{'+' * (len(self.firings) == MOST_FIRINGS)}"
        often = f"{count} earlier firing(s) in {KEPT.days} days, {day} in the last day, {hour} in the last hour"
        if not spans:
            return f"{often}; none was seen to clear"
        typical = timedelta(seconds=median(span.total_seconds() for span in spans))
        return f"{often}; {len(spans)} cleared, typically after {lasting(typical)}, at most {lasting(max(spans))}"

    @property
    def _spans(self) -> list[timedelta]:
        return [end - start for start, end in self.firings[:-1] if end]


def lasting(span: timedelta) -> str:
    seconds = max(0, span.total_seconds())
    size, unit = next(
        (each for each in ((86400, "days"), (3600, "h"), (60, "min")) if seconds >= 2 * each[0]), (1, "s")
    )
    return f"{seconds / size:.0f} {unit}"
