"""A curve's place in a box of 100 by 100, so that a browser can stretch it to any width while its labels stay text."""

import math
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

from relay.core.charts import Chart, Curve

_PREFIXES = ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"))


@dataclass(frozen=True)
class Plot:
    path: str
    low: str
    high: str


def plot(curve: Curve) -> Plot:
    values = [value if value is not None and math.isfinite(value) else None for value in curve.values]
    known = [value for value in values if value is not None] or [0]
    low, high, last = min(0, *known), max(0, *known), max(len(values) - 1, 1)
    points = [
        None if value is None else f"{100 * place / last:.2f} {100 - 100 * (value - low) / (high - low or 1):.2f}"
        for place, value in enumerate(values)
    ]
    runs = (filter(None, run) for drawn, run in groupby(points, key=bool) if drawn)
    # `h0` makes a dot of a point that has a gap on both sides.
    return Plot("".join(f"M{'L'.join(run)}h0" for run in runs), _short(low), _short(high))


def across(at: datetime, chart: Chart) -> str:
    return f"{100 * (at - chart.start) / (chart.end - chart.start):.2f}%"


def _short(value: float) -> str:
    size, prefix = next((one for one in _PREFIXES if abs(value) >= one[0]), (1, ""))
    return f"{float(f'{value / size:.3g}'):g}{prefix}"
