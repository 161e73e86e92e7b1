"""Times, numbers and lists, as short as they can be said."""

from collections.abc import Sequence
from datetime import UTC, datetime

from relay.core.telemetry import Window


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def clock_time(at: datetime, window: Window) -> str:
    """With the day only where the window needs it, and seconds only where there are any."""
    at = at.astimezone(UTC)
    return at.strftime(("%m-%d " if window.seconds >= 86_400 else "") + ("%H:%M:%S" if at.second else "%H:%M"))


def span(window: Window) -> str:
    return f"{window.start.astimezone(UTC):%Y-%m-%d %H:%M} to {clock_time(window.end.replace(second=0), window)} UTC"


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{round(seconds / 3600, 1):g} h"


def number(value: float, digits: int = 3) -> str:
    for size, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M")):
        if abs(value) >= size:
            return f"{value / size:.{digits}g}{suffix}"
    return f"{value:,.0f}" if abs(value) >= 10**digits - 0.5 else f"{value:.{digits}g}"


def listed(items: Sequence[str], most: int, separator: str = ", ") -> str:
    return separator.join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")
