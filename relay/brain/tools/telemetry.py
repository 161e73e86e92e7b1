"""Reading production: metrics, logs, and a tracked error's stack trace."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from pydantic import Field

from relay.brain.calls.call import Call
from relay.brain.calls.tool import Tool
from relay.core import limits, telemetry
from relay.core.clock import Clock
from relay.core.codec import from_json, to_json
from relay.core.errors import RelayError
from relay.core.telemetry import ErrorEvent, Telemetry, Window, selects_lines
from relay.graph.dates import read_moment
from relay.incident.telemetry import chart_of, discover, read_logs, read_metrics, stack_trace
from relay.policy.redaction import Redactor

_SUBJECT = re.compile(r'(?<![\w:])[a-zA-Z_][\w:]*(?=[{\[])|\{(?:"(?:[^"\\]|\\.)*"|[^{}"])*\}')
"""A query's first metric, or else its first selector."""


@dataclass(frozen=True)
class TelemetryTools:
    sources: Telemetry
    clock: Clock
    redactor: Redactor

    def tools(self) -> Sequence[type[Tool]]:
        offered: dict[type[Tool], object] = {
            Metrics: self.sources.metrics,
            Logs: self.sources.logs,
            StackTrace: self.sources.errors,
        }
        return [tool for tool, source in offered.items() if source]


class _Query(Tool):
    query: str = ""
    hours: float = Field(3, gt=0)
    until: str = ""

    def window(self, clock: Clock) -> Window:
        end = min(_moment(self.until), clock.now()) if self.until else clock.now()
        # Just past the limit is enough to be refused, and cannot overflow.
        return Window(end - timedelta(hours=min(self.hours, 24 * limits.TELEMETRY_DAYS + 1)), end)

    async def graph(self, call: Call, source: telemetry.Metrics, window: Window) -> str:
        reading = await read_metrics(source, self.query, window)
        call.effects.charts += filter(None, [chart_of(reading)])
        return await self.nothing(source, window, reading.text) if reading.empty else reading.text

    async def nothing(self, source: telemetry.Metrics, window: Window, text: str) -> str:
        """What exists comes with an empty result, which saves a call."""
        subject = found[0] if (found := _SUBJECT.search(self.query)) else self.query
        try:
            return f"{text}\nWhat exists:\n{await discover(source, window, subject)}"
        except RelayError:
            return text


class Metrics(_Query):
    """PromQL: what left its baseline, when, how far. An empty query lists metrics and labels. Covers 3 hours until
    now, by default."""

    async def run(self, call: Call, uses: TelemetryTools) -> str:
        source, window = uses.sources.metrics, self.window(uses.clock)
        assert source
        # A word that cannot be a metric's name, such as `cart-api`, would be read as arithmetic.
        if re.fullmatch(r"([\w.]+-[\w.-]+|\d+[a-z]\w*)?", self.query.strip()):
            return await discover(source, window, self.query)
        return await self.graph(call, source, window)


class Logs(_Query):
    """LogQL: patterns, counted before and after the onset (found if not given). An empty query lists labels."""

    onset: str = ""

    async def run(self, call: Call, uses: TelemetryTools) -> str:
        source, window = uses.sources.logs, self.window(uses.clock)
        assert source
        if "{" not in self.query:
            return await discover(source, window, self.query)
        if not selects_lines(self.query):
            return await self.graph(call, source, window)
        onset = _moment(self.onset) if self.onset else None
        reading = await read_logs(source, self.query, window, onset, redact=uses.redactor.text)
        return await self.nothing(source, window, reading.text) if reading.empty else reading.text


class StackTrace(Tool):
    """The latest of a Sentry issue, by id or URL."""

    issue: str

    async def run(self, call: Call, uses: TelemetryTools) -> str:
        assert uses.sources.errors
        event = await uses.sources.errors.latest(self.issue)
        return stack_trace(from_json(ErrorEvent, uses.redactor.value(to_json(event))))


def _moment(text: str) -> datetime:
    try:
        return read_moment(text)
    except ValueError as error:
        raise RelayError(f"{error}. Write a time as 2026-03-02T09:00Z, or leave it out.") from None
