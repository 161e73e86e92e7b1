"""A chart as data, so that it can be stored and redacted before it is drawn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TypeAlias

from relay.core.telemetry import Window

MOST_MARKS = 5

Mark: TypeAlias = tuple[datetime, str]
"""A change, and its label."""
Marks: TypeAlias = Callable[[Window], Sequence[Mark]]


@dataclass(frozen=True, kw_only=True)
class Curve:
    name: str
    summary: str
    values: list[float | None]
    """Evenly spaced from the chart's start to its end. None is a gap."""


@dataclass(frozen=True, kw_only=True)
class Chart:
    title: str
    start: datetime
    end: datetime
    onset: datetime
    curves: list[Curve]
    marks: list[Mark] = field(default_factory=list)

    def marked(self, marks: Marks) -> "Chart":
        """With the changes nearest to its onset."""
        nearest = sorted(marks(Window(self.start, self.end)), key=lambda mark: abs(mark[0] - self.onset))
        return replace(self, marks=sorted(nearest[:MOST_MARKS]))


@dataclass(frozen=True, kw_only=True)
class Picture:
    title: str
    description: str
    png: bytes
