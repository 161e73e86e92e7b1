"""Alert bots' messages in their own shapes, from Slack's wire to the storm's count."""

import hashlib
from dataclasses import replace
from datetime import timedelta

import pytest

from relay.core.codec import from_json, to_json
from relay.core.events import Audience, Event, Sender
from relay.engine.journal import Journal
from relay.graph.index import Index
from relay.incident.alerts.records import StormRecords
from relay.incident.alerts.storms import Storms, is_bot_alert
from relay.platforms.alerts import pagerduty
from relay.platforms.slack.inbound import event_of
from relay.platforms.slack.wire import MessageEvent
from tests.people import say, wait
from tests.scripts import ENGINEERING


class Channel:
    def __init__(self, journal, clock):
        self.journal, self.clock, self.storms = journal, clock, Storms(journal, Index(), lambda: None)

    async def post(self, attachment, bot="B1", **fields):
        message = {"ts": self._tick(), "bot_id": bot, "attachments": [attachment]} | fields
        await self._deliver(message)
        return message

    async def edit(self, message, attachment):
        before, message["attachments"] = dict(message), [attachment]
        await self._deliver(
            {"ts": self._tick(), "subtype": "message_changed", "message": message, "previous_message": before}
        )

    @property
    def firing(self):
        records = StormRecords(self.journal)
        storms = [records.storm(storm_id) for storm_id in self.journal.records("storm")]
        members = [member for storm in storms for member in records.members(storm) if member.firing]
        assert sum(sum(storm.critical.values()) for storm in storms) == sum(member.critical for member in members)
        return [member.facts.title for member in members]

    def _tick(self):
        self.clock.move_to(self.clock.now() + timedelta(seconds=1))
        return f"{self.clock.now().timestamp():.6f}"

    async def _deliver(self, fields):
        event = event_of(MessageEvent.model_validate(fields | {"type": "message", "channel": "C1"}))
        event = replace(event, sender=Sender.MACHINE, audience=Audience.TEAM)
        if is_bot_alert(event) or self.storms.ends_an_alert(event):
            await self.storms.absorb(event)


@pytest.fixture
async def channel(tmp_path, clock):
    (tmp_path / "log").mkdir()
    journal = Journal(tmp_path / "journal.db", tmp_path / "log", clock, lambda value: value)
    yield Channel(journal, clock)
    await journal.close()


def datadog(title, text=""):
    return {"title": title, "title_link": "https://datadog.example.com/monitors/7?to_ts=1", "text": text}


def grafana(firing="", resolved=""):
    """The default template, for a group with an alert on each host named."""

    def listed(state, hosts, value):
        rows = (f"Value: {value}\nLabels:\n - alertname = Slow\n - host = {h}\n - severity = critical\n" for h in hosts)
        return f"**{state}**\n\n{''.join(rows)}" if hosts else ""

    firing, resolved = firing.split(), resolved.split()
    common = " ".join([*(firing + resolved) * (len(firing + resolved) == 1), "critical"])
    return {
        "title": f"[{f'FIRING:{len(firing)}' if firing else 'RESOLVED'}] Slow Shop ({common})",
        "title_link": "https://grafana.example.com/alerting/list",
        "text": listed("Firing", firing, "A=9, B=1") + listed("Resolved", resolved, "[no value]"),
        "footer": "Grafana v11.2.0",
    }


def card(*context, title="DB slow", incident="Q1", light=":red_circle:"):
    link = f"<https://pagerduty.example.com/incidents/{incident}?utm_source=slack|{title}>"
    lines = [f"{light} *{link}*", "*Service:* orders\n*Urgency:* Low", *context]
    return {"blocks": [{"type": "section", "text": {"type": "mrkdwn", "text": line}} for line in lines]}


def titled(title, text="", pretext=""):
    return {"title": title, "text": text, "pretext": pretext}


@pytest.mark.parametrize(
    "messages",
    [
        [titled("[P2] [Triggered] Checkout latency"), titled("[P2] [Recovered] Checkout latency")],
        [datadog("[P1] [Triggered on {host:db}] CPU", "Page"), datadog("[P2] [Recovered on {host:db}] CPU", "Fine")],
        [
            datadog("Warn: CPU on host:db", "Keep an eye on it."),
            datadog("Triggered: CPU on host:db", "Restart it. <!here>"),
            datadog("Re-Triggered: CPU on host:db", "Still."),
            datadog("No data: CPU on host:db"),
            datadog("Recovered: CPU on host:db", "Restart it. <!here>"),
        ],
        [
            titled("[FIRING:1] HighLatency", "**Firing**\nValue: A=9"),
            titled("[RESOLVED] HighLatency", "**Resolved**\nValue: [no value]"),
        ],
        *(
            [
                titled("[FIRING:1] HighLatency", "**Firing**\nValue: A=9", pretext),
                titled("[RESOLVED] HighLatency", "**Resolved**\nValue: A=1", pretext),
            ]
            for pretext in ("<!here>", "<!subteam^S1|@on-call> <@U1>", "From production")
        ),
        [titled("[FIRING:1] Slow", pretext="<!channel>"), titled("[RESOLVED] Slow")],
        [titled("Slow [FIRING:1]", "A=9"), titled("Slow [RESOLVED]", "No value")],
        [titled("Slow - FIRING", "A=9"), titled("Slow - RESOLVED", "No value")],
        [titled(":fire: [CRITICAL] Slow", "A=9"), titled("[RESOLVED] Slow", "No value")],
        [titled("Warning: Slow", "A=9"), titled("Recovered: Slow", "No value")],
        [titled("Critical: Slow", "Status: firing"), titled("Critical: Slow", "Status: resolved")],
        [titled("[Alerting] Slow", "Look at the pool"), titled("[OK] Slow")],
        [titled("[FIRING:1]  (Slow shop)", "A=9"), titled("[RESOLVED]  (Slow shop)")],
        [grafana("web"), grafana("web db"), grafana("db", "web"), grafana(resolved="db")],
        [grafana("web"), grafana("web db"), grafana(resolved="web db")],
        [card(), card("Acknowledged by Ana"), card(":white_check_mark: Resolved by Ana", title="Replica lag")],
        [
            titled("Triggered #7: Slow", "For Li"),
            titled("Acknowledged #7: Slow", "By Ana"),
            titled("Resolved #7: Slow", "By Ana"),
        ],
        [
            titled("[FIRING:1] Slow (web)", "Worst: cart"),
            titled("[FIRING:1] Slow (web)", "Worst: login"),
            titled("[RESOLVED] Slow (web)", "Worst: login"),
        ],
        [titled("Slow", "Status: firing"), titled("Slow", "Status: resolved")],
    ],
)
async def test_a_recovery_resolves_its_alert(channel, messages):
    for message in messages[:-1]:
        await channel.post(message)
        assert channel.firing
    await channel.post(messages[-1], bot="B2")
    assert channel.firing
    await channel.post(messages[-1])
    assert channel.firing == []


@pytest.mark.parametrize(
    ("one", "other", "end"),
    [
        (datadog("Triggered: CPU on host:db"), datadog("Triggered: CPU on host:web"), "Recovered: CPU on host:db"),
        (datadog("Triggered: CPU (db)"), datadog("Triggered: CPU"), "Recovered: CPU (db)"),
        (titled("[prod] [Triggered] CPU"), titled("[test] [Triggered] CPU"), "[prod] [Recovered] CPU"),
        (grafana("db"), grafana("web"), grafana(resolved="db")),
        (titled("[CRITICAL] Slow", "db"), titled("[CRITICAL] Slow", "web"), titled("[RESOLVED] Slow", "db")),
        (titled("[FIRING:1] Slow", "db"), titled("[FIRING:1] Slow", "web"), titled("[RESOLVED] Slow", "db is fine")),
        (titled("[FIRING:1] Slow", "db"), titled("[FIRING:1] Slow", "db replica"), titled("[RESOLVED] Slow", "db")),
        (
            titled("[FIRING:1] Slow", "db replica"),
            titled("[FIRING:1] Slow", "db"),
            titled("[RESOLVED] Slow", "db replica"),
        ),
        (grafana("db"), grafana("db-replica"), grafana(resolved="db")),
        (titled("New alert", "Disk"), titled("New alert", "Queue"), titled("Resolved: New alert", "Disk")),
        (card(), card(title="API down", incident="Q2"), card("Resolved by Ana", title="API down")),
    ],
)
async def test_a_recovery_leaves_other_alerts_firing(channel, one, other, end):
    await channel.post(other)
    others = channel.firing
    await channel.post(one)
    await channel.post(titled(end) if isinstance(end, str) else end)
    assert channel.firing == others


@pytest.mark.parametrize(
    "text",
    [
        "[prod] OK button does nothing",
        "Health check failed\n[OK] db\n[FAIL] web",
        "Restore failed\nRecovered: 3 of 10 files",
        "Disk full\nResolved by a clean-up, usually",
        "Backup failed\nStatus: OK for db, failed for web",
        "Two alerts\nStatus: resolved\nStatus: firing",
        "[FIRING:1, RESOLVED:1] Slow\n**Resolved**",
    ],
)
async def test_an_alert_that_only_speaks_of_an_end_fires(channel, text):
    await channel.post({"text": text})
    assert channel.firing


@pytest.mark.parametrize(
    ("first", "between", "last"),
    [
        (card(), card(":white_check_mark: Acknowledged by Ana"), card("Resolved by <@U1> | Today", title="Lag")),
        (card(), card(title="Lag"), card(light=":large_green_circle:")),
        (card("*Status:*\nTriggered"), card("*Status:*\nAcknowledged"), card("*Status:*\nResolved")),
        (titled("Triggered #7: Slow"), titled("Acknowledged #7: Slow"), titled("Triggered #7: Slow", "Resolved by Li")),
        (datadog("Triggered: CPU"), datadog("Triggered: CPU", "Muted"), datadog("Recovered: CPU")),
        (grafana("web db"), grafana("db", "web"), grafana(resolved="web db")),
    ],
)
async def test_a_bot_resolves_its_alert_by_an_edit_and_can_bring_it_back(channel, first, between, last):
    message = await channel.post(first)
    for version, firing in ((between, 1), (last, 0), (first, 1), (last, 0)):
        await channel.edit(message, version)
        assert len(channel.firing) == firing


async def test_a_recovery_that_is_posted_twice_resolves_no_namesake(channel):
    for state, host in (("FIRING:1", "db"), ("FIRING:1", "web"), ("RESOLVED", "db"), ("RESOLVED", "db")):
        await channel.post(titled(f"[{state}] Slow", host))
    assert len(channel.firing) == 1


async def test_an_edit_fires_anew_only_if_it_makes_the_alert_critical(channel):
    message = await channel.post(card())
    for priority, critical in (("P3", 0), ("P1", 1), ("P1", 1)):
        await channel.edit(message, card(f"Priority: {priority}", str(channel.clock.now())))
        storms = channel.journal.records("storm").values()
        assert (len(channel.firing), sum(sum(storm["critical"].values()) for storm in storms)) == (1, critical)


async def test_an_edit_of_an_earlier_episode_resolves_nothing_and_a_reply_to_this_one_does(channel):
    old = await channel.post(datadog("Triggered: CPU"))
    await channel.post(datadog("Recovered: CPU"))
    new = await channel.post(datadog("Triggered: CPU"))
    await channel.edit(old, datadog("Recovered: CPU"))
    await channel.post({"text": "Resolved by Ana"}, thread_ts=old["ts"])
    await channel.post({"text": "Acknowledged by Ana"}, thread_ts=new["ts"])
    await channel.post({"text": "Resolved by Ana"}, thread_ts=new["ts"], bot="B2")
    assert channel.firing
    await channel.post({"text": "Resolved by Ana"}, thread_ts=new["ts"])
    assert channel.firing == []


async def test_an_alert_that_the_first_release_stored_resolves_by_a_message_or_an_edit(channel):
    """It kept only the identity, which must stay this hash."""
    await channel.post(titled("[P2] [Triggered] Checkout latency"))
    message = await channel.post(card())
    assert hashlib.sha256(b"slack:channel:C1 B1 p checkout latency").hexdigest()[:16] in channel.journal.records(
        "storm-of"
    )
    batch = channel.journal.batch()
    for key in channel.journal.records("alert-known-as"):
        batch.delete("alert-known-as", key)
    await channel.journal.commit(batch)
    await channel.post(titled("[P2] [Recovered] Checkout latency"))
    await channel.edit(message, card("Resolved by Ana"))
    assert channel.firing == []


async def test_a_pagerduty_incident_resolves_under_a_new_title_and_service(channel, clock):
    async def send(kind, incident, title, service="P1"):
        data = {"id": incident, "title": title, "service": {"id": service}}
        change = {
            "id": f"{kind} {incident}",
            "event_type": f"incident.{kind}",
            "occurred_at": clock.now(),
            "data": data,
        }
        [alert] = pagerduty.read({"event": change})
        await channel.storms.absorb(from_json(Event, to_json(alert.event("pagerduty"))))
        return sorted(channel.firing)

    await send("triggered", "Q1", "DB slow")
    await send("triggered", "Q2", "Replica lag")
    assert await send("resolved", "Q1", "Replica lag") == ["Replica lag"]
    assert await send("reopened", "Q1", "DB slow again", "P2") == ["DB slow", "Replica lag"]
    assert await send("resolved", "Q2", "Lag", "P2") == ["DB slow"]


@pytest.mark.settings('[slack]\nwatch = ["#engineering"]\n')
async def test_a_card_s_edits_cost_no_turn_and_lead_to_the_all_clear(world):
    world.slack.add_user("UPAGER", "Pager", bot=True)
    message = await say(world, "UPAGER", "", ENGINEERING, attachments=[card()])
    await wait(world, seconds=10)
    for context in ("Acknowledged by Ana", "Resolved by Ana"):
        await world.slack.edit(message, "", attachments=[card(context)])
    await say(world, "UPAGER", "Resolved by Ana", ENGINEERING, message.ts)
    assert len(world.model.asked) == 1
    await wait(world, minutes=31)
    assert len(world.model.asked) == 2
    assert "1 alert(s), 0 still firing" in world.model.asked[-1].text
