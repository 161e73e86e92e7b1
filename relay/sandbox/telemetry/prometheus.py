"""A strict stand-in for the part of Prometheus's query API that Relay uses."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from aiohttp import web

from relay.core.telemetry import METRIC_NAME
from relay.sandbox.telemetry import promql
from relay.sandbox.telemetry.queries import Arguments, QueryStandIn, matrix, times


class PrometheusStandIn(QueryStandIn):
    def __init__(self, token: str = "") -> None:
        super().__init__("/api/v1", token, {"query", "start", "end", "step", "limit", "timeout", "match[]"})
        self._series: dict[promql.Labels, list[tuple[float, float]]] = {}

    def environment(self) -> dict[str, str]:
        return {"PROMETHEUS_URL": self.url, "PROMETHEUS_TOKEN": self.token}

    def add(self, name: str, labels: Mapping[str, str], points: Iterable[tuple[datetime, float]]) -> None:
        """Points join those that the series has, in any order."""
        key = frozenset({**labels, METRIC_NAME: name}.items())
        merged = dict(self._series.get(key, ())) | {at.timestamp(): float(value) for at, value in points}
        self._series = self._series | {key: sorted(merged.items())}

    def _query(self, arguments: Arguments) -> dict[str, Any]:
        steps = times(float(arguments["start"]), float(arguments["end"]), arguments["step"])
        series = promql.Evaluator(self._series).over(promql.parse(arguments["query"]), steps)
        return matrix(series, int(arguments.get("limit", 0)) or None)

    def _label_sets(self, arguments: Arguments) -> Iterable[Mapping[str, str]]:
        start, end = float(arguments.get("start", "-inf")), float(arguments.get("end", "inf"))
        live = [dict(labels) for labels, points in self._series.items() if any(start <= at <= end for at, _ in points)]
        return filter(promql.matcher(promql.parse(arguments["match[]"])), live) if "match[]" in arguments else live

    def _refusal(self, reason: str) -> web.Response:
        return web.json_response({"status": "error", "errorType": "bad_data", "error": reason}, status=400)
