"""Whether an alert's graph recovered with it. A leak that each restart relieves a little also clears its alert."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

from relay.core.details import AlertFacts
from relay.core.errors import RelayError
from relay.core.telemetry import Metrics, Window
from relay.incident.alerts.storm import Member
from relay.incident.telemetry.metrics import MetricReading, SeriesReading, read_metrics
from relay.incident.telemetry.survey import LOOK_BACK, THRESHOLD
from relay.incident.telemetry.wording import number

MOST_QUERIES = 20
SECONDS = 3
"""A storm's digest may be waiting behind this."""
LATELY = timedelta(minutes=3)


@dataclass(frozen=True)
class Recovery:
    metrics: Metrics
    patience: float = 1

    async def lingering(self, cleared: Sequence[Member], now: datetime) -> dict[str, str]:
        """What the graph shows, for each alert whose graph is not back. No answer counts as back."""
        rules = [(member, rule) for member in cleared if (rule := THRESHOLD.search(member.facts.query))]
        readings: dict[str, MetricReading] = {}

        async def read(query: str) -> None:
            with suppress(RelayError, TimeoutError):
                async with asyncio.timeout(SECONDS * self.patience):
                    readings[query] = await read_metrics(self.metrics, query, Window(now - LOOK_BACK, now))

        await asyncio.gather(*map(read, list(dict.fromkeys(_query(rule) for _, rule in rules))[:MOST_QUERIES]))
        return {
            member.identity: f"{number(series.points[-1][1])} at {now:%H:%M} UTC. Over three hours: {series.text}"
            for member, rule in rules
            if (reading := readings.get(_query(rule)))
            for series in (*reading.moved, *reading.flat)
            if _belongs_to(series, member.facts) and _is_live(series, member.heard) and _is_off(series, rule, now)
        }


def _query(rule: re.Match[str]) -> str:
    return rule.string[: rule.start()]


def _is_live(series: SeriesReading, since: datetime) -> bool:
    """Prometheus repeats the last sample for five minutes, which says nothing of what came after it."""
    return any(at > since.timestamp() and value != before for (_, before), (at, value) in pairwise(series.points))


def _belongs_to(series: SeriesReading, alert: AlertFacts) -> bool:
    """One rule's query has a series for each of its alerts."""
    return all(alert.labels.get(label, value) == value for label, value in series.labels.items())


def _is_off(series: SeriesReading, rule: re.Match[str], now: datetime) -> bool:
    """In the last minutes it was past the threshold, or had left its baseline and stayed over halfway to that."""
    sign = {">": 1, "<": -1}.get(rule["comparison"][0], 0)
    latest = [value for at, value in series.points if now.timestamp() - at <= LATELY.total_seconds()]
    if len(latest) < 2:
        return False
    limit = float(rule["threshold"])
    if (shift := series.shift) and not (shift.slight or shift.back) and sign * shift.baseline < sign * limit:
        limit = (limit + shift.baseline) / 2
    return all(sign * value > sign * limit for value in latest)
