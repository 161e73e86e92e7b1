import json
from datetime import UTC, datetime, timedelta

import pytest

from relay.core.errors import RelayError
from relay.core.telemetry import Window
from relay.incident.telemetry import discover
from relay.platforms.loki import Loki
from relay.sandbox.telemetry import LokiStandIn
from relay.sandbox.telemetry.queries import GRAFANA_PROXY

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
WINDOW = Window(START, START + timedelta(minutes=10))
LINES = [
    ("api", json.dumps({"level": "info", "msg": "served", "http": {"status": 200}})),
    ("web", 'level=warn msg="slow [page]" ms=900'),
    ("api", json.dumps({"level": "error", "msg": "Timeout", "http": {"status": 504}})),
    ("web", "plain timeout"),
]


@pytest.fixture
async def server():
    async with LokiStandIn("token", "shop") as server:
        for minute, (service, text) in enumerate(LINES):
            server.add(START + timedelta(minutes=minute), {"service": service}, text)
        server.add(WINDOW.end, {"service": "late"}, "the end is exclusive")
        yield server


@pytest.fixture
async def loki(server):
    yield (loki := Loki(server.url + GRAFANA_PROXY, "token", "shop"))
    await loki.close()


@pytest.mark.parametrize(
    ("query", "minutes"),
    [
        ('{service=~".+"}', [0, 1, 2, 3]),
        ('{service=~"api|web", service!="api"}', [1, 3]),
        ('{service=~".+"} |= "timeout"', [3]),
        ('{service=~".+"} |~ `(?i)timeout` != "plain"', [2]),
        ('{service=~".+"} |= "served" or "[page]" !~ "z+"', [0, 1]),
        ('{service="api"} | json | level="error"', [2]),
        ('{service="api"} | json | http_status >= 500 or msg=~"ser.*"', [0, 2]),
        ('{service="api"} | json | level!="info", http_status < 500', []),
        ('{service=~".+"} | json | __error__=""', [0, 2]),
        ('{service="web"} | logfmt | ms > 500', [1]),
        ('{service="api"} | json | line_format "{{.msg}}!" |= "Timeout!"', [2]),
    ],
)
async def test_lines_come_oldest_first_across_streams(loki, query, minutes):
    assert [line.at.minute for line in await loki.lines(query, WINDOW, 100)] == minutes


async def test_the_limit_keeps_the_newest(loki):
    assert [line.text for line in await loki.lines('{service=~".+"}', WINDOW, 2)] == [text for _, text in LINES[2:]]


async def test_lines_can_be_counted(loki):
    query = (
        'sum by (level) (count_over_time({service="api"} | json [5m])) / on() group_left sum(rate({service="web"}[5m]))'
    )
    matrix = await loki.series(query, WINDOW, 240)
    assert {series.labels["level"]: series.points[0][1] for series in matrix.series} == {"info": 150, "error": 150}


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ('{service=~".*"}', r'app=~"\.\+" is not'),
        ('{service="api"} | pattern "<a>"', "this server takes line filters"),
        ('{service="api"} |~ "\\d"', "invalid char escape"),
        ('{service="api"} |~ "("', "error parsing regexp"),
        ("timeout", "starts with a selector"),
    ],
)
async def test_a_wrong_query_is_refused_with_the_cause(loki, query, cause):
    with pytest.raises(RelayError, match=cause):
        await loki.lines(query, WINDOW, 10)


async def test_labels_can_be_discovered(loki):
    assert await discover(loki, WINDOW) == "service: api, web"
    assert await discover(loki, WINDOW, '{service="api"}') == "service: api"


async def test_a_missing_tenant_names_its_variable(server):
    loki = Loki(server.url, "token")
    with pytest.raises(RelayError, match=r"401 \(no org id\).*LOKI_TENANT"):
        await loki.labels(WINDOW)
    await loki.close()
