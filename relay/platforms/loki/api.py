"""Loki's query API, directly or through Grafana's datasource proxy."""

from datetime import UTC, datetime, timedelta

from pydantic import AliasPath, BaseModel, Field

from relay.core import limits
from relay.core.errors import RelayError
from relay.core.telemetry import LogLine, Matrix, Window, selects_lines
from relay.platforms.prometheus.wire import Names, RangeAnswer, values_path
from relay.platforms.reader import Reader

_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)


class _Stream(BaseModel):
    stream: dict[str, str]
    values: list[tuple[int, str]]


class _Streams(BaseModel):
    result: list[_Stream] = Field(validation_alias=AliasPath("data", "result"))


class Loki(Reader):
    def __init__(self, url: str, token: str | None = None, tenant: str | None = None) -> None:
        headers = {"X-Scope-OrgID": tenant} if tenant else {}
        super().__init__(
            "Loki", f"{url.rstrip('/')}/loki/api/v1", token, "LOKI_URL, LOKI_TOKEN and LOKI_TENANT", headers
        )

    async def lines(self, query: str, window: Window, limit: int) -> list[LogLine]:
        if not selects_lines(query):
            raise RelayError('A query for lines starts with a selector, such as {service="api"} |= "timeout".')
        limit = min(limit, limits.TELEMETRY_LINES)
        asked = _during(window) | {"query": query, "limit": limit, "direction": "backward"}
        lines = [
            LogLine(_EPOCH + nanoseconds // 1000 * _MICROSECOND, stream.stream, text)
            for stream in (await self._get("query_range", asked, _Streams)).result
            # Each stream comes newest first. Reversed, lines of the same microsecond keep their order.
            for nanoseconds, text in reversed(stream.values)
        ]
        return sorted(lines, key=lambda line: line.at)[-limit:]

    async def series(self, query: str, window: Window, step: int) -> Matrix:
        if selects_lines(query):
            raise RelayError('A query for series counts lines, such as count_over_time({service="api"}[1m]).')
        return (await self._get("query_range", _during(window) | {"query": query, "step": step}, RangeAnswer)).matrix()

    async def check(self, now: datetime) -> None:
        await self.labels(Window(now - timedelta(minutes=5), now))

    async def labels(self, window: Window, selector: str = "") -> list[str]:
        return (await self._get("labels", _during(window) | {"query": selector}, Names)).data or []

    async def values(self, label: str, window: Window, selector: str = "") -> list[str]:
        return (await self._get(values_path(label), _during(window) | {"query": selector}, Names)).data or []


def _during(window: Window) -> dict[str, int]:
    return {
        "start": (window.start - _EPOCH) // _MICROSECOND * 1000,
        "end": (window.end - _EPOCH) // _MICROSECOND * 1000,
    }
