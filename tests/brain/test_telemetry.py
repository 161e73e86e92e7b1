"""The tools that read production, and the chart that follows a reply. The model is scripted."""

import re
import sys
from datetime import timedelta
from types import SimpleNamespace

import pytest

from relay.core.changes import Change, ChangeKind
from relay.core.telemetry import Frame, Raised
from relay.sandbox.alerts import AlertSender, SampleAlert
from relay.sandbox.standin import Fault
from relay.sandbox.telemetry import LokiStandIn, PrometheusStandIn, SentryStandIn
from tests.people import wait
from tests.scripts import DANA, ENGINEERING, SILENT, Gate, moves, open_task, until, use

TOKEN = "metrics-token-for-tests"
ERRORS = use("metrics", query="error_ratio")
COMPLETE = "files.completeUploadExternal"


@pytest.fixture
async def production(unstarted):
    async with PrometheusStandIn(TOKEN) as prometheus, LokiStandIn() as loki, SentryStandIn() as sentry:
        times = [unstarted.clock.now() - timedelta(minutes=ago) for ago in range(180, -1, -1)]
        prometheus.add("error_ratio", {"service": "cart-api"}, zip(times, [0.01] * 160 + [0.4] * 21, strict=True))
        prometheus.add("error_ratio", {"service": "web"}, [(at, 0.01) for at in times])
        for at in times[160:]:
            loki.add(at, {"service": "cart-api"}, f"ERROR no pool, with {TOKEN}")
        frame = Frame(path="cart.py", line=7, function="add", code="pool.get()", in_app=True)
        sentry.add("77", times[-1], [Raised("PoolError", "x" * 385 + f" {TOKEN}", [frame])])
        variables = unstarted.environment() | prometheus.environment() | loki.environment() | sentry.environment()
        yield SimpleNamespace(prometheus=prometheus, variables=variables)


@pytest.fixture
async def world(unstarted, production):
    async with unstarted.serving(production.variables):
        yield unstarted


@pytest.fixture
def no_matplotlib(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)


async def ask(world, *steps, channel=ENGINEERING, thread=None):
    world.model.script = moves(*steps)
    asked = await world.slack.say(DANA, "@Relay what broke?", channel, thread)
    await world.settled()
    return asked


def results(world):
    return [result["content"] for result in world.model.asked[-1].results]


def pictures(world):
    return [post for post in world.slack.posts if "files" in post.extra]


async def test_only_what_is_set_up_is_offered(unstarted, production):
    async with unstarted.serving(unstarted.environment() | production.prometheus.environment()):
        await ask(unstarted, SILENT)
    assert {"metrics", "logs", "stack_trace"} & set(unstarted.model.asked[-1].tools) == {"metrics"}


async def test_each_tool_answers_or_says_how_to_go_on(world):
    expected = {
        '- {service="cart-api"}: rose at 08:40 from 0.01 to 0.4 (40x); not back': ERRORS,
        "Metrics: error_ratio\nservice: cart-api, web": use("metrics"),
        "service: cart-api": use("metrics", query="cart-api"),
        "What exists:\nMetrics: error_ratio\nservice: c": use("metrics", query='max(error_ratio{service="cart"})'),
        "What exists:\nMetrics: error_ratio": use("metrics", query="error"),
        "07:00 to 08:00 UTC": use("metrics", query="error_ratio", hours=1, until="2026-03-02T08:00Z"),
        "unclosed left parenthesis": use("metrics", query="sum(error_ratio"),
        "at most 7 days": use("metrics", query="error_ratio", hours=1e30),
        "Write a time as": use("logs", query='{service="web"}', until="yesterday"),
        "- new ERROR cart-api, 0 → 20, first 08:40": use("logs", query='{service=~".+"}'),
        "10 → 10": use("logs", query='{service=~".+"}', onset="2026-03-02 08:50"),
        "There is:\nservice: cart-api": use("logs", query='{app="cart"} |= "pool"'),
        "no data before 08:40": use("logs", query='sum(count_over_time({service=~".+"}[1m]))'),
        "at cart.py:7 in add: pool.get()": use("stack_trace", issue=77),
    }
    await ask(world, list(expected.values()), SILENT)
    for words, result in zip(expected, results(world), strict=True):
        assert words in result
    assert TOKEN[:10] not in world.model.asked[-1].text
    assert world.slack.posts == []


async def test_an_outage_is_an_error_for_the_model_and_shows_in_the_health(world, production):
    production.prometheus.faults.append(Fault("down"))
    await ask(world, ERRORS, "I could not check.")
    assert "Prometheus answered 502" in results(world)[0]
    health = world.relay.health()
    assert (health["loki"], health["sentry"]) == ("ok", "ok")
    assert "502" in health["prometheus"]


async def test_one_chart_follows_the_reply_and_the_next_waits(world):
    pytest.importorskip("matplotlib", reason="needs the `charts` extra")
    asked = await ask(world, [ERRORS, use("metrics", query="max(error_ratio)")], "Errors rose.")
    reply, picture = world.slack.posts
    assert (reply.readable, picture.thread_ts) == ("Errors rose.", asked.ts)
    (file,) = picture.extra["files"]
    assert file["title"] == "error_ratio"
    assert world.slack.workspace.files[file["id"]].content.startswith(b"\x89PNG")
    await ask(world, ERRORS, "Still up.", thread=asked.ts)
    assert len(world.slack.posts) == 3
    assert len(world.model.asked) == 4


async def test_the_changes_nearest_to_the_onset_are_marked(world, no_matplotlib):
    for ago in (400, 170, 25, 24, 23, 22, 5):
        at = world.clock.now() - timedelta(minutes=ago)
        await world.relay.changes.add(Change(kind=ChangeKind.DEPLOY, service="cart", at=at, summary=f"v{ago} @here"))
    await ask(world, ERRORS, "Errors rose.")
    chart = world.slack.posts[-1]
    assert re.findall(r"deploy cart: v(\d+)", chart.readable) == ["25", "24", "23", "22", "5"]
    assert "Change at 08:35" in chart.readable
    assert not world.slack.pinged(chart)


async def test_a_chart_that_was_asked_for_in_a_dm_is_not_kept_for_the_team(world, no_matplotlib):
    for task, channel, kept in (("alone", None, []), ("together", ENGINEERING, ["error_ratio"])):
        await ask(world, [open_task(task), ERRORS], "Errors rose.", channel=channel)
        assert [chart.title for chart in world.relay.sources.evidence.under([task]).charts] == kept


async def test_a_flat_metric_gets_no_chart(world):
    await ask(world, use("metrics", query='error_ratio{service="web"}'), "All is well.")
    assert len(world.slack.posts) == 1


@pytest.mark.parametrize("lack", ["extra", "scope", "upload"])
async def test_a_chart_that_cannot_be_a_picture_is_text(world, request, lack):
    if lack == "extra":
        request.getfixturevalue("no_matplotlib")
    world.slack.scopes -= {"files:write"} if lack == "scope" else set()
    world.slack.faults += [Fault("down", "upload")] * (lack == "upload")
    await ask(world, ERRORS, "Errors rose.", channel=None)
    _, chart = world.slack.posts
    assert "▁▁▁███" in chart.readable
    assert "rose at 08:40" in chart.readable


async def test_an_upload_whose_answer_is_lost_is_not_repeated(world):
    pytest.importorskip("matplotlib", reason="needs the `charts` extra")
    world.slack.faults.append(Fault("drop_answer", COMPLETE))
    await ask(world, ERRORS, "Errors rose.")
    assert (len(world.slack.posts), len(pictures(world))) == (2, 1)


async def test_a_restart_after_the_upload_does_not_repeat_it(unstarted, production, monkeypatch):
    pytest.importorskip("matplotlib", reason="needs the `charts` extra")
    world = unstarted
    monkeypatch.setattr("relay.app.wiring.DRAIN_SECONDS", 0)
    world.model.script = moves(ERRORS, "Errors rose.")
    world.slack.faults.append(Fault("slow", COMPLETE, seconds=0.5))
    async with world.serving(production.variables):
        await world.slack.say(DANA, "@Relay what broke?", ENGINEERING)
        await until(lambda: world.slack.calls_to(COMPLETE), 60)
    assert not world.log("outcome")
    async with world.serving(production.variables):
        await world.settled()
    assert world.log("outcome")
    assert len(world.slack.calls_to("files.getUploadURLExternal")) == 1
    assert [post.readable for post in world.slack.posts if post.readable] == ["Errors rose."]


async def test_no_chart_goes_where_outsiders_have_come_to_read(world, no_matplotlib):
    world.model.script = moves(ERRORS, gate := Gate("Errors rose."))
    await world.slack.say(DANA, "@Relay what broke?", ENGINEERING)
    await until(gate.reached.is_set)
    await world.slack.share(ENGINEERING)
    gate.opened.set()
    await world.settled()
    (kept_back,) = world.slack.posts
    assert "kept my answer back" in kept_back.readable


@pytest.mark.settings('[slack]\nshadow = "C0PLANNING"\n')
async def test_shadow_mode_shows_the_chart_for_review(world):
    await ask(world, ERRORS, "Errors rose.")
    reply, review = world.slack.posts
    assert (reply.channel, review.channel) == (ENGINEERING, "C0PLANNING")
    assert "Would post a chart" in review.readable
    assert "▁█" in review.readable


async def test_a_pause_holds_the_chart_and_doubles_nothing(world, no_matplotlib):
    world.model.script = moves(ERRORS, "Errors rose.")
    world.slack.faults.append(Fault("slow", "chat.postMessage", seconds=1))
    await world.slack.say(DANA, "@Relay what broke?", ENGINEERING)
    await until(lambda: world.slack.calls_to("chat.postMessage"))
    await world.relay.dispatcher.set_paused(True)
    await world.settled()
    assert [post.readable for post in world.slack.posts] == ["Errors rose."]
    await world.relay.dispatcher.set_paused(False)
    await world.settled()
    assert ["▁█" in post.readable for post in world.slack.posts] == [False, True]


@pytest.mark.settings('[alerts]\nchannel = "#engineering"\n')
async def test_an_alerts_chart_goes_in_its_thread(unstarted, production, no_matplotlib):
    world = unstarted
    world.model.script = moves(ERRORS, "Errors rose.")
    async with world.serving(production.variables | {"RELAY_ALERT_TOKEN": TOKEN}) as relay:
        await AlertSender(relay.url, TOKEN).send("alertmanager", SampleAlert("Errors", world.clock.now()))
        await wait(world, minutes=2)
    reply, chart = world.slack.posts
    assert chart.thread_ts == reply.ts
