"""A strict stand-in for the part of Loki's query API that Relay uses, with Loki's default limits."""

from bisect import insort
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from aiohttp import web

from relay.core.telemetry import LogLine, selects_lines
from relay.sandbox.telemetry import logql
from relay.sandbox.telemetry.promql import BadQuery
from relay.sandbox.telemetry.queries import Arguments, QueryStandIn, matrix, times

MOST_LINES = 5_000
MOST_SERIES = 500
MOST_HOURS = 721


class LokiStandIn(QueryStandIn):
    def __init__(self, token: str = "", tenant: str = "") -> None:
        super().__init__("/loki/api/v1", token, {"query", "start", "end", "step", "limit", "direction"})
        self.tenant = tenant
        self._lines: list[LogLine] = []

    def environment(self) -> dict[str, str]:
        return {"LOKI_URL": self.url, "LOKI_TOKEN": self.token, "LOKI_TENANT": self.tenant}

    def add(self, at: datetime, labels: Mapping[str, str], text: str) -> None:
        insort(self._lines, LogLine(at, labels, text), key=lambda line: line.at)

    def _turned_away(self, request: web.Request) -> str:
        if self.tenant and request.headers.get("X-Scope-OrgID") != self.tenant:
            return "no org id"
        return super()._turned_away(request)

    def _query(self, arguments: Arguments) -> dict[str, Any]:
        query = arguments["query"]
        if not selects_lines(query):
            start, end = (_nanoseconds(arguments[name]) / 1e9 for name in ("start", "end"))
            series = logql.count(query, list(self._lines), times(start, end, arguments["step"]))
            if len(series) > MOST_SERIES:
                raise BadQuery(f"maximum of series ({MOST_SERIES}) reached for a single query")
            return matrix(series)
        if (limit := int(arguments.get("limit", 100))) > MOST_LINES:
            raise BadQuery(f"max entries limit per query exceeded, limit > max_entries_limit ({limit} > {MOST_LINES})")
        lines = logql.select(query, self._during(arguments))
        streams = defaultdict(list)
        for line in (lines if arguments.get("direction", "").lower() == "forward" else lines[::-1])[:limit]:
            streams[frozenset(line.labels.items())].append([str(_stamp(line)), line.text])
        result = [{"stream": dict(labels), "values": values} for labels, values in streams.items()]
        return {"resultType": "streams", "result": result}

    def _label_sets(self, arguments: Arguments) -> Iterable[Mapping[str, str]]:
        lines = self._during(arguments)
        return [line.labels for line in (logql.select(arguments["query"], lines) if "query" in arguments else lines)]

    def _during(self, arguments: Arguments) -> list[LogLine]:
        start, end = _nanoseconds(arguments["start"]), _nanoseconds(arguments["end"])
        if not 0 <= end - start <= MOST_HOURS * 3600 * 10**9:
            raise BadQuery(f"the query time range is backwards, or exceeds the limit of {MOST_HOURS}h")
        return [line for line in self._lines if start <= _stamp(line) < end]

    def _refusal(self, reason: str) -> web.Response:
        return web.Response(status=400, text=reason)


def _nanoseconds(written: str) -> int:
    return int(written) * (10**9 if len(written) <= 10 else 1)


def _stamp(line: LogLine) -> int:
    return round(line.at.timestamp() * 1e6) * 1000
