"""PromQL's operators and functions on plain numbers."""

import math
import operator
from collections.abc import Callable, Sequence
from itertools import pairwise
from statistics import fmean, linear_regression, pstdev
from typing import TypeAlias

Points: TypeAlias = Sequence[tuple[float, float]]


def _divide(a: float, b: float) -> float:
    return a / b if b else a * math.inf


ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "^": math.pow,
    "%": lambda a, b: math.fmod(a, b) if b else math.nan,
}
COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
    ">=": operator.ge,
    "<=": operator.le,
}
AGGREGATES: dict[str, Callable[[Sequence[float]], float]] = {
    "sum": sum,
    "avg": fmean,
    "min": min,
    "max": max,
    "count": len,
    "stddev": pstdev,
    "group": lambda values: 1,
}
OF_VALUES: dict[str, Callable[..., float]] = {
    "abs": abs,
    "ceil": math.ceil,
    "floor": math.floor,
    "clamp_min": max,
    "clamp_max": min,
    "round": lambda value, to=1: math.floor(value / to + 0.5) * to,
    "clamp": lambda value, low, high: max(low, min(high, value)),
}
OVER_TIME: dict[str, Callable[[Sequence[float]], float]] = {
    **{f"{name}_over_time": function for name, function in AGGREGATES.items() if name != "group"},
    "last_over_time": lambda values: values[-1],
    "present_over_time": lambda values: 1,
    "changes": lambda values: sum(a != b for a, b in pairwise(values)),
    "resets": lambda values: sum(b < a for a, b in pairwise(values)),
}


def _change(points: Points, start: float, end: float, *, counter: bool = True) -> float:
    """Stretched towards the ends of the range, as Prometheus does."""
    (first_at, first), (last_at, last) = points[0], points[-1]
    change = last - first + sum(a for (_, a), (_, b) in pairwise(points) if counter and b < a)
    covered = last_at - first_at
    interval = covered / (len(points) - 1)
    before, after = (gap if gap < 1.1 * interval else interval / 2 for gap in (first_at - start, end - last_at))
    if counter and change > 0 and first >= 0:
        before = min(before, covered * first / change)
    return change * (covered + before + after) / covered


def _last_rate(points: Points, start: float, end: float) -> float:
    (earlier, a), (later, b) = points[-2:]
    return (b if b < a else b - a) / (later - earlier)


SLOPES: dict[str, Callable[[Points, float, float], float]] = {
    "increase": _change,
    "rate": lambda points, start, end: _change(points, start, end) / (end - start),
    "delta": lambda points, start, end: _change(points, start, end, counter=False),
    "irate": _last_rate,
    "deriv": lambda points, start, end: linear_regression(*zip(*points, strict=True)).slope,
}
"""Each needs two points."""


def quantile(share: float, values: Sequence[float]) -> float:
    ordered = sorted(values)
    low, part = divmod(min(max(share, 0), 1) * (len(ordered) - 1), 1)
    return ordered[int(low)] * (1 - part) + ordered[min(int(low) + 1, len(ordered) - 1)] * part


def bucket_quantile(share: float, buckets: Points) -> float:
    """Each bucket is its upper bound and how many lie at or under that."""
    ordered = sorted(buckets)
    if len(ordered) < 2 or ordered[-1][0] != math.inf or not ordered[-1][1]:
        return math.nan
    rank = share * ordered[-1][1]
    for (low, under), (high, count) in pairwise([(0.0, 0.0), *ordered]):
        if count >= rank:
            return low if high == math.inf else low + (high - low) * _divide(rank - under, count - under)
    return math.inf
