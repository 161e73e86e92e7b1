"""When a run of values left its baseline, by how much, and whether it came back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import fmean, median
from typing import Literal

FEWEST_POINTS = 6
CLEAR = 6
"""In deviations of the baseline: one point this far out is no noise."""
LASTING = 3
"""In deviations too: nor is a quarter of the window this far out."""
VISIBLE = 0.05
"""As a share of the baseline: less than this looks flat, however steady the series."""
SLIGHT = 0.25


@dataclass(frozen=True, kw_only=True)
class Shift:
    """Places are indexes into the values."""

    shape: Literal["step", "ramp", "spike", "trend"]
    """A trend was under way when the window began, so its onset is unknown."""
    onset: int
    baseline: float
    level: float
    """Where a step settled; otherwise the extreme."""
    reached: int
    """Where a climb ended."""
    peak: int
    back: int | None
    """From where it stayed at its baseline again."""
    times: int
    """How often it left."""
    size: float
    """The change as a share of the baseline; infinite from zero."""

    @property
    def slight(self) -> bool:
        return self.size < SLIGHT


@dataclass(frozen=True)
class _Baseline:
    level: float
    noise: float
    band: float


def find_shift(values: Sequence[float]) -> Shift | None:
    """The values are finite and about evenly spaced. None means flat."""
    count = len(values)
    if count < FEWEST_POINTS or min(values) == max(values):
        return None
    # The longest opening stretch that something later stands out from is the best baseline.
    for length in sorted({max(3, count // part) for part in (2, 4, 8, 24)}, reverse=True):
        baseline = _baseline(values, length)
        runs = _excursions(values, baseline)
        if runs and not _habitual(values, runs, baseline):
            return _shift(values, baseline, runs)
    quarter = count // 4
    if quarter >= FEWEST_POINTS:
        baseline = _baseline(values, quarter)
        if abs(median(values[-quarter:]) - baseline.level) > max(
            LASTING * baseline.noise, _visible(values, baseline.level)
        ):
            return _shift(values, baseline, [range(count - 1, count)], faint=True)
    if list(values) in (sorted(values), sorted(values, reverse=True)) and len(set(values)) > count / 2:
        # Too few points to tell a slope from jitter by its size, but they all go one way.
        band = SLIGHT * _scale(values, values[0])
        if runs := _excursions(values, baseline := _Baseline(values[0], 0, band)):
            return _shift(values, baseline, runs)
    return None


def _baseline(values: Sequence[float], length: int) -> _Baseline:
    head = values[:length]
    level = median(head)
    deviations = [abs(value - level) for value in head]
    noise = 1.48 * median(deviations)
    if length < 20 or length < len(values) // 4:
        # So few points may agree by chance, so the jitter of the whole series counts too.
        moves = [abs(b - a) for a, b in pairwise(values) if a != b]
        # Neighbours of a rate share most of their range, so points further apart are compared as well.
        lag = min(5, 1 + len(values) // 10)
        drift = median(abs(b - a) for a, b in zip(values, values[lag:], strict=False))
        noise = max(noise, drift, median(moves) if len(moves) >= FEWEST_POINTS else 0)
    return _Baseline(level, noise, max(CLEAR * noise, 2 * max(deviations), _visible(values, level)))


def _scale(values: Sequence[float], level: float) -> float:
    """What a change is measured against. For a success rate, that is what it lacks of 1 or of 100."""
    full = next((full for full in (1, 100) if 0.95 * full < level < full and max(values) <= full), None)
    return full - level if full else abs(level)


def _visible(values: Sequence[float], level: float) -> float:
    return VISIBLE * (level / 50 if level in (1, 100) and max(values) == level else _scale(values, level))


def _excursions(values: Sequence[float], baseline: _Baseline) -> list[range]:
    """Each starts outside the band, and lasts until the series is well inside it again."""
    away = [abs(value - baseline.level) for value in values]
    runs = []
    for outside, group in groupby(range(len(values)), key=lambda place: away[place] > baseline.band / 2):
        places = list(group)
        if outside and (clear := [place for place in places if away[place] > baseline.band]):
            runs.append(range(clear[0], places[-1] + 1))
    return runs


def _habitual(values: Sequence[float], runs: Sequence[range], baseline: _Baseline) -> bool:
    """Bursts or swings from early on, and no worse later, are how this series always looks."""
    half = len(values) // 2
    early, late = (fmean(abs(value - baseline.level) for value in part) for part in (values[:half], values[half:]))
    return len(runs) >= 4 and runs[0].start < len(values) // 4 and early / 3 < late < 3 * early


def _shift(values: Sequence[float], baseline: _Baseline, runs: Sequence[range], *, faint: bool = False) -> Shift:
    areas = [sum(abs(values[place] - baseline.level) for place in run) for run in runs]
    # A blip before the real thing is not its onset.
    first = next(run for run, area in zip(runs, areas, strict=True) if area >= max(areas) / 8)
    sign = math.copysign(1, (median(values[-FEWEST_POINTS:]) if faint else values[first.start]) - baseline.level)
    onset = _knee(values) if faint else _onset(values, first.start, baseline, sign)
    before = values[: max(onset, 1)]
    level = median(before)
    peak = max(range(onset, len(values)), key=lambda place: sign * values[place])
    height = abs(values[peak] - level)
    near = max(min(baseline.band / 2, height / 4), height / 20)
    last = max((place for place in range(onset, len(values)) if abs(values[place] - level) > near), default=onset)
    back = None if faint or last + 1 == len(values) else last + 1
    during = values[onset:back]
    typical = median(during)
    opening = median(during[: max(1, len(during) // 5)])
    close = next(place for place in range(onset, peak + 1) if abs(values[place] - level) >= 0.9 * height)
    shape: Literal["step", "ramp", "spike", "trend"] = "step"
    if back and len(during) <= 3:
        shape = "spike"
    elif close - onset >= 3 and abs(opening - level) < 0.6 * abs(typical - level):
        shape = "trend" if onset <= max(2, len(values) // 20) else "ramp"
    reached = typical if shape == "step" and abs(typical - level) > near else values[peak]
    scale = _scale(values, level)
    return Shift(
        shape=shape,
        onset=onset,
        baseline=level,
        level=reached,
        reached=peak if peak - close < (close - onset) / 3 else close,
        peak=peak,
        back=back,
        times=sum(run.stop > onset for run in runs),
        size=abs(reached - level) / scale if scale else math.inf,
    )


def _onset(values: Sequence[float], clear: int, baseline: _Baseline, sign: float) -> int:
    """Looks back from the first point that is clearly out."""
    onset = clear
    while onset > 1 and sign * (values[onset - 1] - baseline.level) > 2.5 * baseline.noise:
        onset -= 1
    lead_up = values[max(0, clear - 5) : clear]
    creeping = sign * (median(lead_up) - baseline.level) > 2 * baseline.noise
    return _knee(values[:clear]) if creeping else onset


def _knee(values: Sequence[float]) -> int:
    """The first point after the flat part, by least squares: flat and then a slope, or flat and then a step."""
    count, mean = len(values), fmean(values)
    best, knee = -1.0, count - 1
    step = slope = 0.0
    for place in range(count - 1, 0, -1):
        length = count - place
        step += values[place] - mean
        slope += step
        total, squares = length * (length + 1) / 2, length * (length + 1) * (2 * length + 1) / 6
        explained = max(step**2 / (length - length**2 / count), slope**2 / (squares - total**2 / count))
        if explained > best:
            best, knee = explained, place
    return knee
