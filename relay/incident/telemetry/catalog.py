"""What there is to ask about: the names of metrics, and labels with their values."""

import asyncio
import json

from relay.core.errors import RelayError
from relay.core.telemetry import METRIC_NAME, SERVICE_LABELS, Metrics, Window
from relay.core.text import cut
from relay.incident.telemetry.wording import listed

MOST_LABELS = 12
MOST_VALUES = 20
MOST_NAMES = 80


async def discover(source: Metrics, window: Window, about: str = "") -> str:
    """`about` is a selector, the name of a metric or a label, or a part of a name or value."""
    about = about.strip()
    selector = about if "{" in about else ""
    labels = await source.labels(window, selector)
    if about in labels:
        return _row(about, await source.values(about, window), MOST_NAMES)
    if about and not selector and METRIC_NAME in labels and about in await source.values(METRIC_NAME, window):
        selector, labels = about, await source.labels(window, about)
    word = "" if selector else about.lower()
    likely = [label for label in (METRIC_NAME, *SERVICE_LABELS, "namespace", "level") if label in labels]
    labels = likely + [label for label in labels if label not in likely and not label.startswith("__")]
    opened = labels[:MOST_LABELS]
    rows = []
    for label, values in zip(
        opened, await asyncio.gather(*(_values(source, label, window, selector) for label in opened)), strict=True
    ):
        if values is None:
            rows.append(f"{label}: could not be listed")
        elif matching := [value for value in values if word in value.lower()]:
            rows.append(_row(label, matching, MOST_NAMES if label == METRIC_NAME else MOST_VALUES))
    if not rows and about:
        return f"Nothing matches {cut(about, 200)}. There is:\n{await discover(source, window)}"
    if others := [cut(label, 60) for label in labels[MOST_LABELS:]]:
        rows.append(f"Other labels: {listed(others, 40)}")
    return "\n".join(rows) or "There is no data in that time range."


async def service_selector(source: Metrics, service: str, window: Window) -> str | None:
    """The selector for a service, by whichever label names it here."""
    labels = await source.labels(window)
    for label in (label for label in SERVICE_LABELS if label in labels):
        for value in await source.values(label, window):
            if value.lower() == service.lower():
                return f"{{{label}={json.dumps(value, ensure_ascii=False)}}}"
    return None


async def _values(source: Metrics, label: str, window: Window, selector: str) -> list[str] | None:
    """One label with a million values must not hide the others."""
    try:
        return await source.values(label, window, selector)
    except RelayError:
        return None


def _row(label: str, values: list[str], most: int) -> str:
    shown = listed([cut(value, 80) for value in sorted(values)], most)
    return f"{'Metrics' if label == METRIC_NAME else cut(label, 60)}: {shown}"
