"""What the graph of a query shows: which series moved, when, how far and in what order."""

import asyncio
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from statistics import fmean, median, pstdev

from relay.core import limits
from relay.core.telemetry import METRIC_NAME, Matrix, Metrics, Series, Window
from relay.core.text import cut
from relay.incident.telemetry.shifts import FEWEST_POINTS, SLIGHT, Shift, find_shift
from relay.incident.telemetry.wording import clock_time, duration, listed, moment, number, span

STEPS = (60, 120, 300, 600, 900, 1800, 3600)
"""None is under a minute, as a step shorter than the scrape interval only repeats points."""
MOST_SHOWN = 12


@dataclass(frozen=True, kw_only=True)
class SeriesReading:
    name: str
    """With only the labels that tell it from the others."""
    labels: Mapping[str, str]
    points: Sequence[tuple[float, float]]
    """Only the finite ones."""
    shift: Shift | None
    onset: datetime | None
    """When it left its baseline, or else when it appeared or vanished."""
    flat: bool
    text: str

    @property
    def marked(self) -> bool:
        """Whether it changed enough, and at a known time, to date an incident by."""
        return bool(self.onset) and not (self.shift and self.shift.slight)


@dataclass(frozen=True, kw_only=True)
class MetricReading:
    query: str
    window: Window
    step: int
    moved: Sequence[SeriesReading]
    """The marked ones first, in the order in which they moved."""
    flat: Sequence[SeriesReading]
    text: str

    @property
    def onset(self) -> datetime | None:
        """A blip dates the trouble only when nothing lasted."""
        marked = [series for series in self.moved if series.marked]
        lasting = [series for series in marked if not (series.shift and series.shift.shape == "spike")]
        return next((series.onset for series in lasting or marked), None)

    @property
    def empty(self) -> bool:
        return not (self.moved or self.flat)


async def read_metrics(metrics: Metrics, query: str, window: Window) -> MetricReading:
    """The window should begin well before the trouble, since its opening is the baseline."""
    step = next(step for step in STEPS if window.seconds / step <= limits.TELEMETRY_POINTS)
    # On whole minutes, and counted back from the end, so that a long step does not leave out the latest hour.
    end = window.end.timestamp() // 60 * 60
    start = end - max(1, window.seconds // step) * step
    aligned = Window(moment(start), moment(end))
    matrix = await metrics.series(query, aligned, step)
    return await asyncio.to_thread(reduce_series, query, matrix, aligned, step)


def reduce_series(query: str, matrix: Matrix, window: Window, step: int) -> MetricReading:
    shared = _shared_labels(matrix.series)
    covered = _covered(matrix.series, window)
    readings = [_read(series, shared, window, covered, step) for series in matrix.series]
    flat = [series for series in readings if series.flat]
    moved = sorted(
        (series for series in readings if not series.flat),
        key=lambda series: (not series.marked, series.onset or window.end, -_size(series)),
    )
    about = f", all {cut(_name(shared), 200)}" if shared else ""
    lines = [
        f"{len(readings) or 'No'} series{about}, {span(window)}, a point every {duration(step)}.",
        *matrix.warnings,
    ]
    if covered[0] > window.start.timestamp() + 2 * step:
        lines.append(f"None has data before {clock_time(moment(covered[0]), window)}.")
    if covered[1] < window.end.timestamp() - 2 * step:
        lines.append(f"None has data after {clock_time(moment(covered[1]), window)}.")
    lines += _moved_lines(moved, window)
    if flat:
        lines.append(f"Flat: {listed([f'{series.name} {series.text}'.strip() for series in flat], MOST_SHOWN, '; ')}.")
    return MetricReading(query=query, window=window, step=step, moved=moved, flat=flat, text="\n".join(lines))


def _size(series: SeriesReading) -> float:
    return series.shift.size if series.shift else 1


def _moved_lines(moved: Sequence[SeriesReading], window: Window) -> list[str]:
    lines = []
    onsets = [series.onset for series in moved if series.marked and series.onset]
    if len(onsets) > 1:
        first = [series.name for series in moved[: onsets.count(onsets[0])]]
        if later := onsets[len(first) :]:
            lead = duration((later[0] - onsets[0]).total_seconds())
            lines.append(f"First to move: {listed(first, 3)}, {lead} before the next.")
        else:
            lines.append(f"{len(first)} moved together at {clock_time(onsets[0], window)}.")
    # Of too many, the earliest and the largest say most.
    largest = sorted(range(3, len(moved)), key=lambda place: -_size(moved[place]))
    hidden = sorted(largest[MOST_SHOWN - 3 :])
    lines += [
        f"- {series.name}{': ' if series.name else ''}{series.text}"
        for place, series in enumerate(moved)
        if place not in hidden
    ]
    if hidden:
        lines.append(f"Also moved, by less: {listed([moved[place].name for place in hidden], 6, '; ')}.")
    return lines


def _shared_labels(series: Sequence[Series]) -> dict[str, str]:
    first = series[0].labels if series else {}
    return {label: value for label, value in first.items() if all(each.labels.get(label) == value for each in series)}


def _name(labels: Mapping[str, str]) -> str:
    pairs = ",".join(f'{label}="{value}"' for label, value in sorted(labels.items()) if label != METRIC_NAME)
    return labels.get(METRIC_NAME, "") + (f"{{{pairs}}}" if pairs else "")


def _covered(series: Sequence[Series], window: Window) -> tuple[float, float]:
    """When there is data at all. Where several series share a silence, it is not news about any one of them."""
    if len(series) < 2:
        return window.start.timestamp(), window.end.timestamp()
    return min(each.points[0][0] for each in series), max(each.points[-1][0] for each in series)


def _read(
    series: Series, shared: Mapping[str, str], window: Window, covered: tuple[float, float], step: int
) -> SeriesReading:
    points = [(at, value) for at, value in series.points if math.isfinite(value)]
    values = [value for _, value in points]
    shift = find_shift(values)
    silences = _silences(series, points, window, covered, step)
    onset = next((at for at, _ in silences if at), None)
    steady = False
    if shift:
        words = _shift_text(shift, points, window)
        onset = None if shift.shape == "trend" else moment(points[shift.onset][0])
        if series.labels.get(METRIC_NAME, "").endswith(("_total", "_count", "_sum")) and values == sorted(values):
            words += " (if it is a counter, ask for its rate())"
    elif not points:
        words = "no finite value (NaN or infinite, as from a division by zero)"
    elif len(points) < FEWEST_POINTS and max(values) - min(values) > SLIGHT * abs(values[0]):
        words = "too few points for a baseline: " + ", ".join(
            f"{number(value)} at {clock_time(moment(at), window)}" for at, value in points
        )
    elif _is_one_way(values):
        (began, first), (ended, last) = points[0], points[-1]
        words = (
            f"only {'rose' if last > first else 'fell'}, from {number(first)} at {clock_time(moment(began), window)} "
            f"to {number(last)} at {clock_time(moment(ended), window)}"
        )
    elif levels := _ratchet(values):
        way = "up" if levels[-1] > levels[0] else "down"
        words = f"swings, but creeps {way}: about {', then '.join(map(number, levels))}"
    elif (opening := find_shift(values[::-1])) and not opening.slight:
        # What happened at the very start shows only against what came after.
        peak, settled = points[-1 - opening.peak], points[-opening.onset]
        words = (
            f"was {number(peak[1])} at {clock_time(moment(peak[0]), window)}, too early in the range for a baseline; "
            f"about {number(opening.baseline)} since {clock_time(moment(settled[0]), window)}"
        )
    else:
        words, steady = _level_text(values), True
    return SeriesReading(
        name=cut(_name({label: value for label, value in series.labels.items() if label not in shared}), 160),
        labels=series.labels,
        points=points,
        shift=shift,
        onset=onset,
        flat=steady and not silences,
        text="; ".join([words, *(text for _, text in silences)]),
    )


def _is_one_way(values: list[float]) -> bool:
    """A slow burn has no baseline to leave."""
    steps = len(set(values)) - 1
    return (
        steps >= 3
        and values in (sorted(values), sorted(values, reverse=True))
        and abs(values[-1] - values[0]) > abs(values[0]) / 20
    )


def _ratchet(values: list[float]) -> list[float]:
    """The level of each quarter, if each is clearly past the one before. A saw's teeth hide that from `find_shift`."""
    if (quarter := len(values) // 4) < 3:
        return []
    levels = [fmean(values[-quarter * back :][:quarter]) for back in (4, 3, 2, 1)]
    moves = [(after - before) * math.copysign(1, levels[-1] - levels[0]) for before, after in pairwise(levels)]
    return levels if min(moves) > abs(levels[0]) / 50 and sum(moves) > pstdev(values) else []


def _level_text(values: Sequence[float]) -> str:
    level, low, high = median(values), min(values), max(values)
    spread = f" ({number(low)} to {number(high)})" if high - low > abs(level) else ""
    return f"{'at' if low == high else 'about'} {number(level)}{spread}"


def _silences(
    series: Series, points: Sequence[tuple[float, float]], window: Window, covered: tuple[float, float], step: int
) -> list[tuple[datetime | None, str]]:
    """Where values are missing, each with its time if that could be the onset."""
    if not points:
        return []

    def words(start: float, end: float) -> str:
        odd = [value for at, value in series.points if start < at < end]
        return "no data" if not odd else "NaN" if math.isnan(odd[0]) else "infinite"

    def time(at: float) -> str:
        return clock_time(moment(at), window)

    first, last = points[0][0], points[-1][0]
    late, early = first > covered[0] + 2 * step, last < covered[1] - 2 * step
    gaps = [(a, b) for (a, _), (b, _) in pairwise(points) if b - a > 3 * step]
    if len(gaps) + late + early > 2 or len(gaps) > 1:
        # A series that often has no value did not begin or end with one of its silences.
        return [(None, f"patchy data, {time(first)} to {time(last)}")]
    found: list[tuple[datetime | None, str]] = []
    if late:
        found.append((moment(first), f"{words(0, first)} before {time(first)}"))
    found += [(moment(a + step), f"{words(a, b)} from {time(a + step)} until {time(b)}") for a, b in gaps]
    if early:
        found.append((moment(last + step), f"{words(last, math.inf)} since {time(last + step)}"))
    return found


def _shift_text(shift: Shift, points: Sequence[tuple[float, float]], window: Window) -> str:
    def time(place: int) -> str:
        return clock_time(moment(points[place][0]), window)

    # Enough to tell the two apart, and to show that 0.9999 is not 1.
    digits = 3 if abs(shift.level - shift.baseline) > abs(shift.baseline) / 20 else 5
    peak, last = points[shift.peak][1], points[-1][1]
    rose = shift.level > shift.baseline
    change = f"from {number(shift.baseline, digits)} to {number(shift.level, digits)}{_ratio(shift)}"
    verb = "rose" if rose else "fell"
    gradually = f"{verb} gradually {change} between {time(shift.onset)} and {time(shift.reached)}"
    parts = [
        {
            "step": f"{verb} at {time(shift.onset)} {change}",
            "spike": f"{'spiked' if rose else 'dipped'} at {time(shift.onset)} {change}",
            "ramp": gradually,
            "trend": f"{gradually}, with no flat start: look further back for the onset",
        }[shift.shape]
    ]
    height = abs(shift.level - shift.baseline)
    if abs(peak - shift.level) > height / 2:
        parts.append(f"{'peak' if rose else 'low'} {number(peak, digits)} at {time(shift.peak)}")
    if shift.times > 1:
        parts.append(f"left its baseline {shift.times} times")
    if shift.back:
        parts.append(f"back since {time(shift.back)}")
    elif (last > shift.baseline) != rose:
        parts.append(f"now {'below' if rose else 'above'} its baseline, at {number(last, digits)}")
    else:
        parts.append("not back" + (f", last {number(last, digits)}" if abs(last - shift.level) > height / 3 else ""))
    return "; ".join(parts)


def _ratio(shift: Shift) -> str:
    if shift.baseline <= 0 or shift.level <= 0:
        return ""
    ratio = shift.level / shift.baseline
    if ratio >= 2:
        return f" ({number(ratio, 2)}x)"
    return f" ({ratio - 1:+.0%})" if 0.01 <= abs(ratio - 1) < 0.995 else ""
