"""What the stand-ins for Prometheus and Loki share: their routes, their token and the form of their answers."""

import asyncio
import math
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeAlias

import promql_parser
from aiohttp import web

from relay.sandbox.standin import Call, StandIn
from relay.sandbox.telemetry.functions import Points
from relay.sandbox.telemetry.promql import BadQuery, Labels

Arguments: TypeAlias = Mapping[str, str]

GRAFANA_PROXY = "/api/datasources/proxy/uid/sandbox"
MOST_POINTS = 11_000


class QueryStandIn(StandIn):
    """Its operations are `query_range`, `labels` and `values`. It also answers under `GRAFANA_PROXY`."""

    def __init__(self, prefix: str, token: str, known: set[str]) -> None:
        super().__init__()
        self.token = token
        self._known = known
        for base in (prefix, GRAFANA_PROXY + prefix):
            self._app.router.add_get(base + "/{operation:query_range|labels}", self._handle)
            self._app.router.add_get(base + "/label/{label}/{operation:values}", self._handle)

    @abstractmethod
    def _query(self, arguments: Arguments) -> dict[str, Any]: ...

    @abstractmethod
    def _label_sets(self, arguments: Arguments) -> Iterable[Mapping[str, str]]: ...

    @abstractmethod
    def _refusal(self, reason: str) -> web.Response: ...

    def _rate_limited(self, seconds: float) -> web.Response:
        return web.Response(status=429, text="too many outstanding requests")

    def _turned_away(self, request: web.Request) -> str:
        return "Unauthorized" if self.token and request.headers.get("Authorization") != f"Bearer {self.token}" else ""

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        operation, label, arguments = (
            request.match_info["operation"],
            request.match_info.get("label"),
            dict(request.query),
        )

        def answer() -> Any:
            if unknown := arguments.keys() - self._known:
                raise BadQuery(f"unknown parameters: {', '.join(unknown)}")
            if operation == "query_range":
                return self._query(arguments)
            pairs = {pair for labels in self._label_sets(arguments) for pair in labels.items()}
            return sorted({value if label else name for name, value in pairs if label in (None, name)})

        async def operate() -> web.Response:
            if reason := self._turned_away(request):
                return web.Response(status=401, text=reason)
            try:
                return web.json_response({"status": "success", "data": await asyncio.to_thread(answer)})
            except (BadQuery, KeyError, ValueError) as error:
                return self._refusal(str(error) if isinstance(error, BadQuery) else f"invalid parameter: {error}")

        return await self._perform(request, Call(operation, arguments), operate)


def times(start: float, end: float, step: str) -> list[float]:
    seconds = None
    with suppress(ValueError):
        seconds = float(step)
    if seconds is None:
        seconds = promql_parser.parse_duration(step).total_seconds()
    if end < start or seconds <= 0:
        raise BadQuery("end must not be before start, and step must be positive")
    if (end - start) / seconds > MOST_POINTS:
        raise BadQuery(f"exceeded maximum resolution of {MOST_POINTS:,} points per timeseries")
    return [start + place * seconds for place in range(int((end - start) // seconds) + 1)]


def matrix(series: Mapping[Labels, Points], limit: int | None = None) -> dict[str, Any]:
    result = [
        {"metric": dict(sorted(labels)), "values": [[at, _written(value)] for at, value in series[labels]]}
        for labels in sorted(series, key=sorted)[:limit]
    ]
    return {"resultType": "matrix", "result": result}


def _written(value: float) -> str:
    return (
        repr(value).removesuffix(".0")
        if math.isfinite(value)
        else {"inf": "+Inf", "-inf": "-Inf"}.get(repr(value), "NaN")
    )
