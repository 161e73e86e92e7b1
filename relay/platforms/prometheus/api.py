"""Prometheus's query API, directly or through Grafana's datasource proxy."""

from datetime import datetime, timedelta

from relay.core import limits
from relay.core.telemetry import Matrix, Window
from relay.platforms.prometheus.wire import Names, RangeAnswer, values_path
from relay.platforms.reader import Reader


class Prometheus(Reader):
    def __init__(self, url: str, token: str | None = None) -> None:
        super().__init__("Prometheus", f"{url.rstrip('/')}/api/v1", token, "PROMETHEUS_URL and PROMETHEUS_TOKEN")

    async def series(self, query: str, window: Window, step: int) -> Matrix:
        # One more than is kept, to learn whether there are more.
        bounds = {"limit": limits.TELEMETRY_SERIES + 1, "timeout": f"{self.seconds:g}"}
        answer = await self._get("query_range", {"query": query, "step": step} | _during(window) | bounds, RangeAnswer)
        return answer.matrix()

    async def check(self, now: datetime) -> None:
        await self.labels(Window(now - timedelta(minutes=5), now))

    async def labels(self, window: Window, selector: str = "") -> list[str]:
        return (await self._get("labels", {"match[]": selector} | _during(window), Names)).data or []

    async def values(self, label: str, window: Window, selector: str = "") -> list[str]:
        return (await self._get(values_path(label), {"match[]": selector} | _during(window), Names)).data or []


def _during(window: Window) -> dict[str, str]:
    return {"start": f"{window.start.timestamp():.3f}", "end": f"{window.end.timestamp():.3f}"}
