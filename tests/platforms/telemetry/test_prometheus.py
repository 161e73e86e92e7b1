"""The adapter against the real Prometheus, where it is installed, and the stand-in against both."""

import math
import re
import shutil
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from relay.core import limits
from relay.core.errors import RelayError
from relay.core.telemetry import Window
from relay.incident.telemetry import discover, read_metrics, service_selector
from relay.platforms.prometheus import Prometheus
from relay.sandbox.standin import Fault
from relay.sandbox.telemetry import PrometheusStandIn
from relay.sandbox.telemetry.queries import GRAFANA_PROXY

START = datetime(2026, 3, 2, 8, tzinfo=UTC)
WINDOW = Window(START + timedelta(minutes=10), START + timedelta(minutes=70))


def scraped(value):
    """Off the minute, since Prometheus 2 and 3 differ on a point at the very edge of a range."""
    return [(START + timedelta(minutes=minute, seconds=-7), value(minute)) for minute in range(1, 75)]


SERIES = [
    ("requests_total", {"service": "api", "code": "200"}, scraped(lambda minute: 600 * minute)),
    ("requests_total", {"service": "api", "code": "500"}, scraped(lambda m: 6 * m + 300 * max(0, m - 49))),
    ("requests_total", {"service": "web", "code": "200"}, scraped(lambda minute: 120 * (minute % 30))),
    ("memory_bytes", {"service": "api"}, scraped(lambda minute: 1e8 + 1e6 * minute)),
    ("memory_bytes", {"service": "web"}, scraped(lambda minute: 5e7)[:40]),
    *(
        ("seconds_bucket", {"service": "api", "le": bound}, scraped(lambda minute, rate=rate: rate * minute))
        for bound, rate in (("0.1", 50), ("1", 95), ("+Inf", 100))
    ),
    *(("sessions", {"shard": str(shard)}, scraped(lambda minute: 1)[20:22]) for shard in range(210)),
]


@pytest.fixture(scope="module")
def real_url(tmp_path_factory):
    if not (shutil.which("prometheus") and shutil.which("promtool")):
        pytest.skip("prometheus is not installed")
    folder = tmp_path_factory.mktemp("prometheus")
    rows = [
        name + "{" + ",".join(f'{key}="{text}"' for key, text in labels.items()) + f"}} {value} {at.timestamp()}"
        for name, labels, points in SERIES
        for at, value in points
    ]
    (folder / "history").write_text("\n".join([*rows, "# EOF\n"]))
    (folder / "empty.yml").touch()
    backfill = ["promtool", "tsdb", "create-blocks-from", "openmetrics", "history", "data"]
    subprocess.run(backfill, cwd=folder, check=True, capture_output=True)
    flags = ["--config.file=empty.yml", "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:0"]
    with subprocess.Popen(["prometheus", *flags], cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        try:
            log = ""
            while not ((found := re.search(r'"Listening on" .*address=(\S+)', log)) and "ready to receive" in log):
                log += (row := server.stderr.readline())
                assert row, log
            yield f"http://{found[1]}"
        finally:
            server.kill()


@pytest.fixture
async def standin():
    async with PrometheusStandIn() as server:
        for series in SERIES:
            server.add(*series)
        yield server


@pytest.fixture
async def connect():
    made = []
    yield lambda *arguments: made.append(Prometheus(*arguments)) or made[-1]
    for adapter in made:
        await adapter.close()


@pytest.fixture(params=["real", "stand-in"])
def prometheus(request, standin, connect):
    return connect(request.getfixturevalue("real_url") if request.param == "real" else standin.url)


async def test_an_error_rate_is_reduced_to_its_onset(prometheus):
    reading = await read_metrics(prometheus, 'sum by (code) (rate(requests_total{service="api"}[2m]))', WINDOW)
    assert reading.text.splitlines()[1:] == [
        '- {code="500"}: rose at 08:50 from 0.1 to 5.1 (51x); not back',
        'Flat: {code="200"} at 10.',
    ]


async def test_what_exists_can_be_discovered(prometheus):
    everything = await discover(prometheus, WINDOW)
    assert "Metrics: memory_bytes, requests_total, seconds_bucket, sessions\nservice: api, web\n" in everything
    assert "and 190 more" in everything
    assert await discover(prometheus, WINDOW, "memory_bytes") == "Metrics: memory_bytes\nservice: api, web"
    assert "Metrics: memory_bytes, requests_total\n" in await discover(prometheus, WINDOW, '{service="web"}')
    assert await discover(prometheus, WINDOW, "REQ") == "Metrics: requests_total"
    assert await discover(prometheus, WINDOW, "disk") == f"Nothing matches disk. There is:\n{everything}"
    assert await discover(prometheus, WINDOW, "code") == "code: 200, 500"
    assert await service_selector(prometheus, "API", WINDOW) == '{service="api"}'
    assert await service_selector(prometheus, "mail", WINDOW) is None


async def test_too_many_series_are_cut_and_the_text_says_so(prometheus):
    reading = await read_metrics(prometheus, "sessions", WINDOW)
    assert len(reading.flat) == limits.TELEMETRY_SERIES
    assert "Only the first 200 series were read" in reading.text


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("sum(requests_total", "unclosed left parenthesis"),
        ("rate(requests_total)", "expected type"),
        ("requests_total[5m]", "range vector"),
        ('{service=~".*"}', "at least one non-empty matcher"),
        ("memory_bytes / on(service) requests_total", "duplicate series"),
        ("x" * 4001, "at most 4,000 characters"),
    ],
)
async def test_a_wrong_query_is_refused_with_the_cause(prometheus, query, cause):
    with pytest.raises(RelayError, match=cause):
        await prometheus.series(query, WINDOW, 60)
    assert not prometheus.fault


async def test_the_stand_in_answers_as_prometheus_does(real_url, standin, connect):
    real, imitation = connect(real_url), connect(standin.url)
    for query in [
        '{__name__=~"mem.*|req.*", service!="web", code!~"2.."}',
        'memory_bytes or requests_total{code="500"}',
        'memory_bytes{service="web"} or on() vector(0)',
        "requests_total and on(service) memory_bytes > 1e8",
        "requests_total unless ignoring(code) memory_bytes",
        "rate(requests_total[5m])",
        'increase(requests_total{service="api"}[5m] offset 3m)',
        "irate(requests_total[5m])",
        "delta(memory_bytes[5m]) + deriv(memory_bytes[5m])",
        'sum by (service) (rate(requests_total{code=~"5.."}[5m])) / sum by (service) (rate(requests_total[5m])) * 100',
        "requests_total / on(service) group_left memory_bytes",
        "avg without (code) (requests_total) - min(requests_total) by (service)",
        "max(requests_total) + count(memory_bytes) + stddev(requests_total) + quantile(0.9, requests_total)",
        "topk(1, memory_bytes)",
        "max_over_time(memory_bytes[10m]) - avg_over_time(memory_bytes[10m]) + count_over_time(memory_bytes[3m])",
        "quantile_over_time(0.9, memory_bytes[10m])",
        "last_over_time(memory_bytes[10m])",
        "changes(requests_total[5m]) + resets(requests_total[5m])",
        "histogram_quantile(0.9, sum by (le) (rate(seconds_bucket[5m])))",
        "clamp_max(round(-memory_bytes / 1e6, 5), -60)",
        "memory_bytes > 1.2e8",
        "1.2e8 < bool memory_bytes",
        "(memory_bytes - 5e7) / 0",
        "1 + 2 ^ 3",
    ]:
        expected, answered = [
            {
                (frozenset(series.labels.items()), at): value
                for series in (await source.series(query, WINDOW, 60)).series
                for at, value in series.points
            }
            for source in (real, imitation)
        ]
        assert expected, query
        assert answered == pytest.approx(expected, nan_ok=True, abs=1e-6), query


@pytest.mark.parametrize("query", ["predict_linear(memory_bytes[5m], 60)", "max_over_time(memory_bytes[5m:])"])
async def test_the_stand_in_refuses_what_it_cannot_answer(standin, connect, query):
    with pytest.raises(RelayError, match="not supported by this server"):
        await connect(standin.url).series(query, WINDOW, 60)


async def test_through_grafana_with_a_token(standin, connect):
    standin.token = "right"
    matrix = await connect(f"{standin.url}{GRAFANA_PROXY}/", "right").series("0/0", WINDOW, 60)
    assert math.isnan(matrix.series[0].points[0][1])
    for url, token, status in ((standin.url, "wrong", 401), (f"{standin.url}/graph", "right", 404)):
        with pytest.raises(RelayError, match=f"{status}.*check PROMETHEUS_URL and PROMETHEUS_TOKEN"):
            await (refused := connect(url, token)).labels(WINDOW)
        assert refused.fault


async def test_time_size_and_range_are_bounded(standin, connect, monkeypatch):
    prometheus = connect(standin.url)
    week = await read_metrics(prometheus, "memory_bytes", Window(WINDOW.end - timedelta(days=7), WINDOW.end))
    assert week.window.end == WINDOW.end
    assert standin.calls[-1].arguments["step"] == "3600"
    with pytest.raises(RelayError, match="at most 7 days"):
        Window(START - timedelta(days=8), START)
    monkeypatch.setattr(limits, "TELEMETRY_ANSWER_BYTES", 1000)
    with pytest.raises(RelayError, match=r"answer is over .* Narrow"):
        await prometheus.series("memory_bytes", WINDOW, 60)
    prometheus.seconds = 0.05
    standin.faults.append(Fault("slow", seconds=5))
    with pytest.raises(RelayError, match=r"no answer in 0\.05 s\. Narrow"):
        await prometheus.series("memory_bytes", WINDOW, 60)


async def test_an_outage_is_a_fault_until_the_next_answer(standin, connect):
    prometheus = connect(standin.url)
    standin.faults.append(Fault("down"))
    with pytest.raises(RelayError, match="answered 502: it is down"):
        await prometheus.labels(WINDOW)
    assert prometheus.fault
    await prometheus.labels(WINDOW)
    assert not prometheus.fault
