"""What production shows: metrics, logs and tracked errors, in words that adapters and their readers share.

Every call only reads, and is tried once. Any failure is a `RelayError`, so that no turn waits for a monitoring system.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Protocol

from relay.core import limits
from relay.core.errors import RelayError

METRIC_NAME = "__name__"
SERVICE_LABELS = ("service", "service_name", "app", "application", "container", "job")
"""The labels that commonly name a service, the likeliest first."""


@dataclass(frozen=True)
class Window:
    start: datetime
    end: datetime

    def __post_init__(self) -> None:
        if self.start >= self.end:
            raise RelayError("The time range must start before it ends, and not in the future.")
        if self.end - self.start > timedelta(days=limits.TELEMETRY_DAYS):
            raise RelayError(f"The time range may be at most {limits.TELEMETRY_DAYS} days long. Ask for a shorter one.")

    @property
    def seconds(self) -> float:
        return (self.end - self.start).total_seconds()


@dataclass(frozen=True)
class Series:
    labels: Mapping[str, str]
    points: Sequence[tuple[float, float]]
    """Unix time and value, oldest first. A value may be NaN or infinite."""


@dataclass(frozen=True)
class Matrix:
    series: Sequence[Series]
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class LogLine:
    at: datetime
    labels: Mapping[str, str]
    text: str


class Metrics(Protocol):
    async def series(self, query: str, window: Window, step: int) -> Matrix:
        """A point every `step` seconds."""

    async def labels(self, window: Window, selector: str = "") -> list[str]: ...

    async def values(self, label: str, window: Window, selector: str = "") -> list[str]: ...


class Logs(Metrics, Protocol):
    """Its series are those of a query that counts lines."""

    async def lines(self, query: str, window: Window, limit: int) -> list[LogLine]:
        """The newest `limit` before the window's end, oldest first."""


def selects_lines(query: str) -> bool:
    """Whether a query of the logs gives lines, and not series."""
    return query.lstrip("( \t\r\n").startswith("{")


@dataclass(frozen=True, kw_only=True)
class Frame:
    path: str
    line: int | None
    function: str
    code: str
    in_app: bool


@dataclass(frozen=True)
class Raised:
    type: str
    message: str
    frames: Sequence[Frame]
    """The outermost call first."""


@dataclass(frozen=True, kw_only=True)
class ErrorEvent:
    title: str
    at: datetime | None
    tags: Mapping[str, str]
    chain: Sequence[Raised]
    """The first cause first."""


class ErrorTracker(Protocol):
    async def latest(self, issue: str) -> ErrorEvent:
        """`issue` is its id or its URL."""


@dataclass(frozen=True)
class Telemetry:
    """Whichever are set up."""

    metrics: Metrics | None = None
    logs: Logs | None = None
    errors: ErrorTracker | None = None
