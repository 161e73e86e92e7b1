import asyncio
import base64
import hmac
import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import orjson
import pytest

from relay.core.details import AlertFacts
from relay.core.errors import Transient
from relay.core.events import Audience, Intent, Sender
from relay.platforms.markdown import parse
from relay.policy.redaction import Redactor
from relay.sandbox.alerts import SOURCES, AlertSender, SampleAlert, payload

START = datetime(2026, 3, 2, 3, tzinfo=UTC)
ALERT = SampleAlert("HighLatency", START, "p99 is over 2 s", {"service": "checkout"})
every_source = pytest.mark.parametrize("source", SOURCES)


@pytest.fixture
def sender(url):
    return AlertSender(url, "alert-token")


def body(source, alert=ALERT):
    return orjson.dumps(payload(source, alert))


@every_source
async def test_an_alert_becomes_a_readable_event(sender, inbox, source):
    await sender.send(source, ALERT)
    (event,) = inbox.events
    assert (event.intent, event.sender, event.audience) == (Intent.ALERT, Sender.MACHINE, Audience.TEAM)
    assert event.surface.startswith(f"alert:{source}:")
    assert event.text.startswith("HighLatency: p99 is over 2 s")
    assert "checkout" in event.text
    assert f"<https://{source}.example.com/" in event.text


@every_source
async def test_keys_tell_changes_apart_and_the_identity_outlives_an_episode(sender, inbox, source):
    ended, later = replace(ALERT, ended=START + timedelta(hours=1)), replace(ALERT, started=START + timedelta(days=3))
    await sender.send(source, ALERT, ALERT, ended, later, replace(ALERT, name="DiskFull"))
    first, repeat, resolved, again, other = inbox.events
    assert first.key == repeat.key
    assert len({event.key for event in inbox.events}) == 4
    assert [event.detail.status for event in (first, resolved, again)] == ["firing", "resolved", "firing"]
    assert first.detail.identity == resolved.detail.identity == again.detail.identity
    assert other.detail.identity != first.detail.identity
    assert first.surface != again.surface


@every_source
async def test_a_wrong_secret_is_refused(url, inbox, source):
    assert (await AlertSender(url, "wrong").post(source, body(source)))[0] == 401
    assert not inbox.events


@every_source
@pytest.mark.parametrize("secrets", [{"token": None}])
async def test_a_source_with_no_secret_takes_nothing(url, source):
    assert (await AlertSender(url, "").post(source, body(source)))[0] == 401


@pytest.mark.parametrize("secrets", [{"token": "shared", "pagerduty_secret": "pagerduty", "sentry_secret": "sentry"}])
@pytest.mark.parametrize("source", ["pagerduty", "sentry"])
async def test_a_source_s_own_secret_replaces_the_token(url, source):
    assert (await AlertSender(url, source).post(source, body(source)))[0] == 200
    assert (await AlertSender(url, "shared").post(source, body(source)))[0] == 401


async def test_each_other_way_to_authenticate(url):
    def signature(signed):
        return hmac.new(b"alert-token", signed, "sha256").hexdigest()

    basic = {"Authorization": "Basic " + base64.b64encode(b"anyone:alert-token").decode()}
    stamped = {
        "X-Grafana-Alerting-Timestamp": "17",
        "X-Grafana-Alerting-Signature": signature(b"17:" + body("grafana")),
    }
    for source, headers, status in [
        ("alertmanager", basic, 200),
        ("grafana", basic, 200),
        ("grafana", {"Authorization": "bearer alert-token"}, 200),
        ("grafana", stamped, 200),
        ("grafana", stamped | {"X-Grafana-Alerting-Timestamp": "18"}, 401),
        ("pagerduty", {"X-PagerDuty-Signature": f"v1=old, v1={signature(body('pagerduty'))}"}, 200),
        ("alertmanager", {"Authorization": "Basic é"}, 401),
        ("sentry", {"Sentry-Hook-Signature": "é"}, 401),
    ]:
        assert (await AlertSender(url, "wrong").post(source, body(source), headers))[0] == status, (source, headers)


@every_source
@pytest.mark.parametrize("raw", [b"", b"[]", b"{}", b'{"alerts": [1], "event": 1, "action": "created", "data": []}'])
async def test_a_malformed_body_gets_a_400(sender, source, raw):
    status, text = await sender.post(source, raw)
    assert status == 400
    assert "JSON" in text or f"not a payload of {source}" in text


async def test_an_unknown_source_gets_the_known_ones(sender):
    status, text = await sender.post("nagios", b"{}")
    assert status == 404
    assert all(source in text for source in SOURCES)


async def test_unknown_states_fields_and_kinds_are_tolerated(sender, inbox):
    group = payload("grafana", ALERT, ALERT) | {"novel": {}, "truncatedAlerts": 7}
    group["alerts"][0] |= {"status": "pending"}
    group["alerts"][1] |= {"annotations": None, "values": {"B": 2.5}, "novel": 1}
    answers = [
        await sender.post("grafana", orjson.dumps(group)),
        await sender.post("pagerduty", b'{"event": {"event_type": "pagey.ping", "data": {"message": "Hello"}}}'),
        await sender.post("sentry", b'{"action": "archived"}'),
        await sender.post("sentry", b"{}", {"Sentry-Hook-Resource": "installation"}),
    ]
    assert {status for status, _ in answers} == {200}
    assert ["B=2.5" in event.text for event in inbox.events] == [True]
    for word, why in zip(
        ("pending", "left out 7", "pagey.ping", "archived", "installation"), inbox.ignored, strict=True
    ):
        assert word in why


async def test_sentry_s_rules_and_metric_alerts(sender, inbox):
    async def post(resource, action, data):
        raw = orjson.dumps({"action": action, "data": data})
        assert (await sender.post("sentry", raw, {"Sentry-Hook-Resource": resource}))[0] == 200

    await post("event_alert", "triggered", {"event": {"issue_id": 7, "title": "KeyError"}, "triggered_rule": "Many"})
    await post("issue", "resolved", {"issue": {"id": "7", "title": "KeyError", "project": {"slug": None}}})
    for action in ("warning", "critical", "resolved"):
        await post("metric_alert", action, {"metric_alert": {"id": "4", "title": "Errors", "alert_rule": {"id": "7"}}})
    matched, fixed, *metric = inbox.events
    assert "rule: Many" in matched.text
    assert matched.detail.identity == fixed.detail.identity != metric[0].detail.identity
    assert [event.detail.status for event in metric] == ["firing", "firing", "resolved"]
    assert len({event.key for event in metric}) == 3


async def test_relay_s_own_page_is_not_an_alert(sender, inbox):
    delivery = payload("pagerduty", ALERT)
    delivery["event"]["data"]["incident_key"] = "relay-page-0123"
    await sender.post("pagerduty", orjson.dumps(delivery))
    assert (inbox.events, inbox.ignored) == ([], ["pagerduty: Relay's own page"])


async def test_an_alert_s_words_stay_text_and_are_bounded(sender, inbox):
    group = payload("grafana", SampleAlert("[[nora]]", START, "[click](https://example.com)\n# Heading"))
    group["alerts"][0]["annotations"] |= {f"note{n}": "x" * 5000 for n in range(100)}
    group["alerts"][0] |= {"generatorURL": "javascript:alert(1)", "panelURL": "https://example.com/a b>c"}
    await sender.post("grafana", orjson.dumps(group))
    text = inbox.events[0].text
    nodes = list(parse(text).walk())
    assert len(text) < 4000
    assert not {"page_link", "heading"} & {node.type for node in nodes}
    assert [node.attrs["href"] for node in nodes if node.type == "link"] == ["https://example.com/a%20b%3Ec"]


async def test_a_group_is_stored_concurrently_before_the_answer(sender, inbox):
    everyone = asyncio.Barrier(40)

    async def accept(event):
        await asyncio.wait_for(everyone.wait(), 10)
        inbox.events.append(event)

    inbox.accept = accept
    await sender.send("alertmanager", *(replace(ALERT, name=f"Alert{n}") for n in range(40)))
    assert len(inbox.events) == 40


async def test_a_failing_journal_asks_for_a_redelivery(sender, inbox):
    async def accept(event):
        raise Transient("The disk is full.")

    inbox.accept = accept
    assert (await sender.post("alertmanager", body("alertmanager")))[0] == 503


@every_source
async def test_every_source_gives_typed_facts(sender, inbox, source):
    await sender.send(source, replace(ALERT, labels={"service": "checkout", "severity": "critical"}))
    facts = inbox.events[0].detail.facts
    assert (facts.title, facts.service, facts.started) == ("HighLatency: p99 is over 2 s", "checkout", START)
    assert facts.severity == ("warning" if source == "sentry" else "critical")
    assert bool(facts.error_id) is (source == "sentry")


async def test_prometheus_s_expression_and_runbook_are_facts(sender, inbox):
    query, runbook = 'rate(errors{job="a&b"}[5m]) > 1e+3', "https://wiki.example.com/errors"
    labels = {"job": "node", "App": "cart", "severity": "SEV-1"}
    await sender.send("alertmanager", SampleAlert("Errors", START, "", labels, None, {"runbook_url": runbook}, query))
    assert inbox.events[0].detail.facts == AlertFacts(
        name="Errors", title="Errors", severity="critical", service="cart", labels=labels, query=query,
        runbook_url=runbook, started=START,
    )  # fmt: skip


async def test_facts_are_redacted_like_the_text(sender, inbox):
    await sender.send("grafana", SampleAlert("Login", START, "password=hunter2-not-real", {"api_key": "hunter2-fake"}))
    detail = inbox.events[0].detail.redacted(Redactor([]).text)
    assert "hunter2" not in repr(detail)
    assert (detail.facts.name, list(detail.facts.labels)) == ("Login", ["api_key"])


async def test_a_generic_alert_needs_only_an_id_a_title_and_a_status(sender, inbox):
    least = {"id": 7, "title": "Backup failed", "status": "Firing"}
    for more in ({}, {"at": "2026-03-02 02:00", "severity": None}):
        assert (await sender.post("generic", orjson.dumps(least | more)))[0] == 200
    assert [event.at for event in inbox.events] == [START, START - timedelta(hours=1)]
    for name, wrong in (("id", " "), ("status", "open"), ("severity", "bad"), ("at", "soon"), ("title", None)):
        status, text = await sender.post("generic", orjson.dumps(least | {name: wrong}))
        assert (status, f" {name}: " in text) == (400, True)


@pytest.mark.parametrize(
    ("transition", "priority", "status", "severity"),
    [
        ("Triggered", "", "firing", "critical"),
        ("Re-Triggered", "P3", "firing", "warning"),
        ("Warn", "P1", "firing", "warning"),
        ("No Data", "", "firing", ""),
        ("Recovered", "P1", "resolved", "critical"),
    ],
)
async def test_the_documented_datadog_template(sender, inbox, transition, priority, status, severity):
    template = re.search(r"```json\n(.*?)```", (Path(__file__).parents[3] / "docs/alerts.md").read_text(), re.S)[1]
    values = {
        "ALERT_ID": "12",
        "ALERT_TRANSITION": transition,
        "ALERT_PRIORITY": priority,
        "EVENT_TITLE": f"[P1] [{transition} on {{host:a}}] [EU] Disk is full",
        "TAGS": "monitor,service:files,host:a",
        "DATE": "1772416800000",
    }
    await sender.post("datadog", re.sub(r"\$(\w+)", lambda name: values.get(name[1], ""), template).encode())
    (event,) = inbox.events
    facts = event.detail.facts
    assert (event.detail.status, facts.severity, event.at) == (status, severity, START - timedelta(hours=1))
    assert (facts.name, facts.service, facts.labels["host"]) == ("[EU] Disk is full", "files", "a")
