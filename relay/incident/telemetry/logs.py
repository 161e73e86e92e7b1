"""What the lines of a query say: their patterns, and which of those are new, growing or gone since the onset."""

import asyncio
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise
from typing import Literal, TypeAlias

from relay.core import limits
from relay.core.telemetry import LogLine, Logs, Window
from relay.incident.telemetry.entries import LEVELS, Entry, entries
from relay.incident.telemetry.shifts import find_shift
from relay.incident.telemetry.wording import clock_time, number, span

SLICES = 8
MOST_SHOWN = 15
MOST_OF_THE_REST = 4
"""Of each kind of pattern after the most telling."""
MOST_CHARS = 6_000
UNLIKELY = 4
"""A silence means something when this many lines were to be expected in it."""

Trend: TypeAlias = Literal["new", "growing", "rare", "stopped", "steady"]
_ORDER = {"new": 0, "growing": 0, "rare": 1, "stopped": 2, "steady": 3}
_Weighted: TypeAlias = tuple[Entry, float]


@dataclass(frozen=True)
class Sample:
    lines: Sequence[LogLine]
    weight: float = 1
    """How many lines each stands for."""


@dataclass(frozen=True, kw_only=True)
class Pattern:
    example: Entry
    """The first that was seen."""
    last_seen: datetime
    before: int
    after: int
    """With no onset, all count as after."""
    trend: Trend
    varies: bool

    @property
    def severity(self) -> int:
        return LEVELS.index(self.example.level or "info")

    @property
    def troubling(self) -> bool:
        return self.severity >= LEVELS.index("warn")

    @property
    def rank(self) -> float:
        """An error that was there all along still comes before a one-off notice."""
        return min(_ORDER[self.trend], 0.5 if self.troubling else math.inf)


@dataclass(frozen=True, kw_only=True)
class LogReading:
    query: str
    window: Window
    onset: datetime | None
    patterns: Sequence[Pattern]
    """Those that the text shows."""
    sampled: bool
    """There were more lines than the limit, so the counts are estimates."""
    text: str

    @property
    def empty(self) -> bool:
        return not self.patterns


async def read_logs(
    logs: Logs, query: str, window: Window, onset: datetime | None = None, *, redact: Callable[[str], str]
) -> LogReading:
    """Without an onset inside the window, it is taken from the warnings and errors."""
    onset = onset if onset and window.start < onset < window.end else None
    samples = [Sample(await logs.lines(query, window, limits.TELEMETRY_LINES))]
    if sampled := len(samples[0].lines) >= limits.TELEMETRY_LINES:
        # The newest lines alone would make every pattern look new.
        samples = await asyncio.gather(*(_sample(logs, query, part) for part in _slices(window, onset)))
    return await asyncio.to_thread(reduce_lines, query, samples, window, onset, sampled=sampled, redact=redact)


def _slices(window: Window, onset: datetime | None) -> list[Window]:
    sides = list(pairwise([window.start, *filter(None, [onset]), window.end]))
    each = SLICES // len(sides)
    edges = {start + (end - start) * part / each for start, end in sides for part in range(each + 1)}
    return [Window(start, end) for start, end in pairwise(sorted(edges))]


async def _sample(logs: Logs, query: str, window: Window) -> Sample:
    limit = limits.TELEMETRY_LINES // SLICES
    lines = await logs.lines(query, window, limit)
    if len(lines) < limit:
        return Sample(lines)
    return Sample(lines, window.seconds / max((window.end - lines[0].at).total_seconds(), 0.001))


def reduce_lines(
    query: str,
    samples: Sequence[Sample],
    window: Window,
    onset: datetime | None,
    *,
    redact: Callable[[str], str],
    sampled: bool = False,
) -> LogReading:
    groups = _grouped([(entry, sample.weight) for sample in samples for entry in entries(sample.lines)])
    onset = onset or _onset(groups, window)
    patterns = sorted(
        (_pattern(group, window, onset) for group in groups),
        key=lambda each: (each.rank, -each.severity, -each.after - each.before),
    )
    read = sum(len(sample.lines) for sample in samples)
    lines = [f"{read:,} lines in {len(patterns):,} patterns, {span(window)}." if read else f"No lines, {span(window)}."]
    if sampled:
        lines.append(
            f"There are more: this is a sample, the last lines of {len(samples)} parts of the range. Counts are "
            "estimates, a pattern may have begun earlier, and a rare one may be missing. Filter to see all."
        )
    if onset and patterns:
        lines.append(f"Counts are before → after {clock_time(onset, window)}.")
    shown = {
        place: replace(patterns[place], example=patterns[place].example.redacted(redact)) for place in _chosen(patterns)
    }
    rows = [_pattern_text(pattern, window, onset, sampled) for pattern in shown.values()]
    while sum(map(len, rows)) > MOST_CHARS:
        rows.pop()
        shown.popitem()
    lines += rows
    if left_out := [each for place, each in enumerate(patterns) if place not in shown]:
        changed = sum(_ORDER[each.trend] == 0 for each in left_out)
        lines.append(f"Left out: {len(left_out):,} more patterns, of which {changed:,} new or growing.")
    kept = list(shown.values())
    return LogReading(query=query, window=window, onset=onset, patterns=kept, sampled=sampled, text="\n".join(lines))


def _grouped(weighted: Sequence[_Weighted]) -> list[list[_Weighted]]:
    """Entries are alike when they read the same without their numbers and ids, or but for one word of many values."""
    exact: dict[tuple[tuple[str, ...], tuple[str, ...]], list[_Weighted]] = defaultdict(list)
    for entry, weight in weighted:
        exact[entry.kind, tuple(entry.words)].append((entry, weight))
    alike = defaultdict(list)
    for kind, words in exact:
        for place in range(1, len(words) if len(words) >= 3 else 0):
            alike[kind, place, hash(words[:place]), hash(words[place + 1 :])].append((kind, words))
    groups = []
    for keys in sorted(alike.values(), key=len, reverse=True):
        # Two or three values, such as the names of hosts, are worth telling apart.
        if len(free := [key for key in keys if key in exact]) >= 4:
            groups.append(sorted((each for key in free for each in exact.pop(key)), key=lambda each: each[0].at))
    return groups + list(exact.values())


def _began(group: Sequence[_Weighted], window: Window) -> bool:
    """Whether it was silent for too long at the start to have been there all along."""
    first, last = group[0][0].at, group[-1][0].at
    silent = (first - window.start).total_seconds()
    # A burst counts as lasting a while, or any two lines close together would have begun.
    active = max((last - first).total_seconds(), window.seconds / 4)
    return silent > window.seconds / 6 and (len(group) - 1) * silent / active >= UNLIKELY


def _onset(groups: Sequence[Sequence[_Weighted]], window: Window) -> datetime | None:
    troubling = [group for group in groups if group[0][0].level in LEVELS[2:]]
    if began := [group[0][0].at for group in troubling if _began(group, window)]:
        return min(began)
    counts = [0.0] * (SLICES if any(weight > 1 for group in groups for _, weight in group) else 30)
    width = (window.end - window.start) / len(counts)
    for entry, weight in (each for group in troubling for each in group):
        counts[min(len(counts) - 1, (entry.at - window.start) // width)] += weight
    shift = find_shift(counts)
    return window.start + shift.onset * width if shift and shift.level > 2 * shift.baseline + UNLIKELY else None


def _pattern(group: Sequence[_Weighted], window: Window, onset: datetime | None) -> Pattern:
    split = onset or window.start
    earlier = [weight for entry, weight in group if entry.at < split]
    later = [weight for entry, weight in group if entry.at >= split]
    share = (split - window.start).total_seconds() / window.seconds
    first, last = group[0][0], group[-1][0]
    active = max((last.at - first.at).total_seconds(), window.seconds / 4)
    silent = (window.end - last.at).total_seconds()
    trend: Trend = "steady"
    # A routine line that starts before the onset more likely shows where the logs begin.
    began = _began(group, window) and (first.level in LEVELS[2:] or not earlier)
    if began or (onset and not earlier and (first.level in LEVELS[2:] or len(later) * share >= 1)):
        trend = "new"
    elif onset and earlier and _grew(earlier, later, share):
        trend = "growing"
    elif silent > window.seconds / 20 and (len(group) - 1) * silent / active >= 2 * UNLIKELY:
        trend = "stopped"
    elif len(group) <= 2:
        # A restart or a switched flag is logged once.
        trend = "rare"
    return Pattern(
        example=first,
        last_seen=last.at,
        before=round(sum(earlier)),
        after=round(sum(later)),
        trend=trend,
        varies=any(entry.message != first.message for entry, _ in group),
    )


def _grew(earlier: Sequence[float], later: Sequence[float], share: float) -> bool:
    """At least twice as frequent, and by more than chance would give so few lines."""
    if not later:
        return False
    ratio = (sum(later) / (1 - share)) / (sum(earlier) / share)
    return ratio >= 2 and math.log(ratio) > 2 * math.sqrt(1 / len(earlier) + 1 / len(later))


def _chosen(patterns: Sequence[Pattern]) -> list[int]:
    chosen = []
    ranks: Counter[float] = Counter()
    for place, pattern in enumerate(patterns):
        ranks[pattern.rank] += 1
        if pattern.rank == patterns[0].rank or ranks[pattern.rank] <= MOST_OF_THE_REST:
            chosen.append(place)
    return chosen[:MOST_SHOWN]


def _pattern_text(pattern: Pattern, window: Window, onset: datetime | None, sampled: bool) -> str:
    def count(lines: int) -> str:
        return f"~{number(float(f'{lines:.2g}'))}" if sampled and lines else f"{lines:,}"

    entry = pattern.example
    counts = f"{count(pattern.before)} → {count(pattern.after)}" if onset else f"{count(pattern.after)}x"
    seen = f"first {clock_time(entry.at, window)}"
    if pattern.last_seen > entry.at and pattern.trend != "steady":
        seen += f", last {clock_time(pattern.last_seen, window)}"
    head = " ".join(filter(None, [pattern.trend.replace("steady", ""), entry.level.upper(), entry.service]))
    example = ("e.g. " if pattern.varies else "") + entry.message + (f" [{entry.fields}]" if entry.fields else "")
    return "\n    ".join([f"- {', '.join(filter(None, [head, counts, seen]))}: {example}", *entry.frames])
