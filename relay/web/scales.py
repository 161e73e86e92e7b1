"""The scales of the board's plots. Places are percentages, so a plot fits any width and its text keeps its size."""

import itertools
import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Generic, TypeVar

T = TypeVar("T")

MOST_SPANS = 36
_DURATIONS = {
    1: "1 min",
    10: "10 min",
    60: "1 h",
    360: "6 h",
    1440: "1 d",
    7 * 1440: "7 d",
    30 * 1440: "30 d",
    365 * 1440: "365 d",
}


@dataclass(frozen=True)
class Span(Generic[T]):
    label: str
    name: str
    """Unlike the label, it needs no neighbours to be understood."""
    items: list[T]


def over_time(first: date, last: date, dated: Iterable[tuple[date, T]]) -> tuple[str, list[Span[T]]]:
    """The period in days, weeks, months or years, whichever is the finest that fits. Returns that word too."""
    days = (last - first).days + 1
    months = range(first.year * 12 + first.month - 1, last.year * 12 + last.month)
    if days <= MOST_SPANS:
        unit, label, starts = "day", "%-d %b", [first + timedelta(days=day) for day in range(days)]
    elif days <= 26 * 7:
        later = (first + timedelta(days=day) for day in range(7 - first.weekday(), days, 7))
        unit, label, starts = "week", "%-d %b", [first, *later]
    elif len(months) <= MOST_SPANS:
        unit, label, starts = "month", "%b %Y", [first, *(date(at // 12, at % 12 + 1, 1) for at in months[1:])]
    else:
        step = math.ceil((last.year - first.year + 1) / MOST_SPANS)
        unit, label = "year" if step == 1 else f"{step} years", "%Y"
        starts = [first, *(date(year, 1, 1) for year in range(first.year + step, last.year + 1, step))]
    items = defaultdict(list)
    for day, item in dated:
        items[bisect_right(starts, day) - 1].append(item)
    ends = [*(start - timedelta(days=1) for start in starts[1:]), last]
    return unit, [
        Span(f"{start:{label}}", days_between(start, end), items[place])
        for place, (start, end) in enumerate(zip(starts, ends, strict=True))
    ]


def days_between(first: date, last: date) -> str:
    if first == last:
        return f"{first:%a %-d %b %Y}"
    return f"{first:{'%-d %b' if first.year == last.year else '%-d %b %Y'}} to {last:%-d %b %Y}"


@dataclass(frozen=True)
class Scale:
    ticks: dict[float, str]
    """Ascending. The first is the plot's floor, and the last its ceiling."""
    warp: Callable[[float], float] = float

    def height(self, value: float) -> float:
        floor, *_, ceiling = self.ticks
        low = self.warp(floor)
        return round(100 * (self.warp(max(value, floor)) - low) / (self.warp(ceiling) - low), 2)


def linear(most: float, smallest_step: float, word: Callable[[float], str]) -> Scale:
    steps = (smallest_step * factor * 10**power for power in itertools.count() for factor in (1, 2, 5))
    step = next(step for step in steps if most <= 4 * step)
    return Scale({step * count: word(step * count) for count in range(max(math.ceil(most / step), 1) + 1)})


def durations(minutes: Iterable[int]) -> Scale:
    """Logarithmic, so that an incident of weeks does not flatten those of minutes."""
    known, marks = list(minutes), list(_DURATIONS)
    floor = max((mark for mark in marks if mark < min(known, default=0)), default=1)
    most = max([*known, floor + 1])
    ceiling = min((mark for mark in marks if mark >= most), default=most)
    return Scale({mark: _DURATIONS.get(mark, "") for mark in (*marks, ceiling) if floor <= mark <= ceiling}, math.log)
