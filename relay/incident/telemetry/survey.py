"""What an engineer would open first: the alerts' own graphs, the service's graphs and logs, and the stack trace."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from relay.core.codec import from_json, to_json
from relay.core.details import AlertFacts
from relay.core.errors import RelayError
from relay.core.telemetry import ErrorEvent, Logs, Metrics, Telemetry, Window
from relay.core.waiting import first_of
from relay.incident.telemetry.catalog import service_selector
from relay.incident.telemetry.logs import LogReading, Pattern, read_logs
from relay.incident.telemetry.metrics import MetricReading, read_metrics
from relay.incident.telemetry.stack import stack_trace
from relay.policy.redaction import Redactor

LOOK_BACK = timedelta(hours=3)
LONGEST = timedelta(hours=21)
ONSET_SECONDS = 1
"""How long the logs wait for the graphs' onset. After that they find their own."""
MOST_QUERIES = 3
TROUBLE = '|~ "(?i)error|warn|fatal|panic|exception"'
THRESHOLD = re.compile(
    r"\s*(?P<comparison>[<>]=?|[=!]=)\s*(?:bool\s+)?(?P<threshold>[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*$",
    re.IGNORECASE,
)


@dataclass
class Survey:
    """It is filled as the answers come, so what was quick is there even if the time runs out."""

    alerted: dict[str, MetricReading] = field(default_factory=dict)
    """By query, worst alert first."""
    metrics: MetricReading | None = None
    logs: LogReading | None = None
    logs_elsewhere: LogReading | None = None
    trace: str = ""
    failures: list[str] = field(default_factory=list)

    @property
    def dated_by(self) -> MetricReading | None:
        """The graph that shows when the trouble began."""
        readings = self.alerted.values() or filter(None, [self.metrics])
        return next((reading for reading in readings if reading.onset), None)

    @property
    def new_trouble(self) -> list[Pattern]:
        """The warnings and errors that began or grew, the service's own first."""
        patterns = (one for reading in (self.logs, self.logs_elsewhere) if reading for one in reading.patterns)
        return [one for one in patterns if one.troubling and one.trend in ("new", "growing")]


@dataclass(frozen=True)
class Surveyor:
    sources: Telemetry
    redactor: Redactor
    patience: float = 1

    async def fill(self, survey: Survey, alerts: Sequence[AlertFacts], service: str, now: datetime) -> None:
        began = min(filter(None, (alert.started for alert in alerts)), default=now)
        window = Window(min(max(began, now - LONGEST), now) - LOOK_BACK, now)
        dated = asyncio.Event()

        async def attempt(part: Callable[[], Awaitable[None]]) -> None:
            try:
                await part()
            except RelayError as error:
                survey.failures.append(str(error))

        async def graphs() -> None:
            if metrics := self.sources.metrics:
                await asyncio.gather(
                    attempt(lambda: _alerted(survey, metrics, alerts, window)),
                    attempt(lambda: _service_metrics(survey, metrics, service, window)),
                )
            dated.set()

        async def logs() -> None:
            if (source := self.sources.logs) and service:
                await first_of(dated.wait(), timeout=ONSET_SECONDS * self.patience)
                await attempt(lambda: self._logs(survey, source, service, window))

        await asyncio.gather(graphs(), logs(), attempt(lambda: self._trace(survey, alerts)))

    async def _logs(self, survey: Survey, logs: Logs, service: str, window: Window) -> None:
        if not (selector := await service_selector(logs, service, window)):
            return
        onset = survey.dated_by.onset if survey.dated_by else None
        survey.logs = await read_logs(logs, selector, window, onset, redact=self.redactor.text)
        # The cause is often in a service that this one calls.
        label, _, value = selector.strip("{}").partition("=")
        others = f'{{{label}=~".+", {label}!={value}}} {TROUBLE}'
        survey.logs_elsewhere = await read_logs(logs, others, window, onset, redact=self.redactor.text)

    async def _trace(self, survey: Survey, alerts: Sequence[AlertFacts]) -> None:
        if self.sources.errors and (issue := next((alert.error_id for alert in alerts if alert.error_id), "")):
            event = await self.sources.errors.latest(issue)
            survey.trace = stack_trace(from_json(ErrorEvent, self.redactor.value(to_json(event))))


async def _alerted(survey: Survey, metrics: Metrics, alerts: Sequence[AlertFacts], window: Window) -> None:
    # With its threshold, a query has no points until it fires, and so no baseline.
    queries = dict.fromkeys(THRESHOLD.sub("", alert.query) for alert in alerts if alert.query)
    for query in list(queries)[:MOST_QUERIES]:
        survey.alerted[query] = await read_metrics(metrics, query, window)


async def _service_metrics(survey: Survey, metrics: Metrics, service: str, window: Window) -> None:
    if service and (selector := await service_selector(metrics, service, window)):
        survey.metrics = await read_metrics(metrics, selector, window)
