"""When someone works. Their page gives `timezone` and, unless it is 9 to 18 on weekdays, `hours` and `days`."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, tzinfo

from relay.graph.dates import read_zone

_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_TIME = r"(\d\d?)(?:[:.h]?(\d\d))? ?(?:([ap])\.?m\.?)?"
_TO = r" ?(?:-|\u2013|\u2014|to) ?"


@dataclass(frozen=True)
class Hours:
    zone: tzinfo
    start: time
    end: time
    days: frozenset[int]

    @classmethod
    def read(cls, timezone: str = "", hours: str = "", days: str = "") -> "Hours":
        """Raises ValueError, with the cause."""
        span = re.fullmatch(f"{_TIME}{_TO}{_TIME}", hours.lower() or "9-18")
        if not span:
            raise ValueError(f"{hours!r} is not a span such as 09:00-18:00")
        start, end = _time(*span.groups()[:3]), _time(*span.groups()[3:])
        if end < start < time(13) and not (span[6] or span[4].startswith("0")):
            raise ValueError(f"{hours!r} could end in the afternoon or the next morning: use the 24-hour clock")
        return cls(read_zone(timezone), start, end, _days(days.lower() or "mon-fri"))

    def next_start(self, now: datetime) -> datetime | None:
        """None while they are at work."""
        today = now.astimezone(self.zone).date()
        for day in (today + timedelta(days=ahead) for ahead in range(-1, 8)):
            start = datetime.combine(day, self.start, self.zone)
            end = datetime.combine(day + timedelta(days=self.end <= self.start), self.end, self.zone)
            if day.weekday() in self.days and now < end:
                return start.astimezone(UTC) if now < start else None
        return None


def _time(hour: str, minute: str | None, half: str | None) -> time:
    if int(hour) > 24 or int(minute or 0) > 59:
        raise ValueError(f"{hour}:{minute or '00'} is not a time of day")
    return time(int(hour) % 12 + 12 * (half == "p") if half else int(hour) % 24, int(minute or 0))


def _days(text: str) -> frozenset[int]:
    days: set[int] = set()
    for part in re.split(r"[,; ]+", re.sub(_TO, "-", text).strip()):
        names = [name[:3] for name in part.split("-")]
        if len(names) > 2 or not set(names) <= set(_DAYS):
            raise ValueError(f"{text!r} is not days such as Mon-Fri")
        first, last = _DAYS.index(names[0]), _DAYS.index(names[-1])
        days |= {(first + ahead) % 7 for ahead in range((last - first) % 7 + 1)}
    return frozenset(days)
