import asyncio
import random
import uuid
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from relay.core.codec import to_json
from relay.core.details import StormDigest
from relay.core.events import Audience, Event, Ignored, Intent, Sender
from relay.engine.dispatcher import Dispatcher
from relay.engine.journal import Journal
from relay.engine.log import read_log
from relay.engine.roles import Route
from relay.engine.timers import Timers
from relay.graph.index import Index
from relay.graph.pages import parse
from relay.incident.alerts.bots import facts_of, identity_of, says_resolved
from relay.incident.alerts.storms import Storms, is_bot_alert
from relay.platforms.alerts.alert import Alert
from relay.sandbox.alerts import SOURCES
from relay.sandbox.clock import SimulatedClock

START = datetime(2026, 3, 2, 3, tzinfo=UTC)


class Rig:
    """The real engine, with itself as a router that only groups and a handler that only takes note."""

    def __init__(self, folder):
        self.folder, self.clock, self.turns = folder, SimulatedClock(START), []
        self.index, self.answers = Index(), True

    def start(self):
        (self.folder / "log").mkdir(parents=True, exist_ok=True)
        self.journal = Journal(self.folder / "journal.db", self.folder / "log", self.clock, lambda value: value)
        self.dispatcher = Dispatcher(self.journal, str)
        self.storms = Storms(self.journal, self.index, lambda: None)
        self.timers = Timers(self.journal, self.dispatcher, [self.storms])
        self.dispatcher.start(self, self, workers=2)

    async def stop(self):
        await self.dispatcher.drain(5)
        await self.journal.close()

    async def screen(self, event):
        digest = await self.storms.absorb(event)
        reminds = isinstance(digest, Event) and digest.detail.digest == "reminder"
        return Ignored("as the real router does, once Relay has answered") if reminds and self.answers else digest

    async def settle(self, event):
        pass

    def task_of(self, event):
        return ""

    speaker_of = queue_of = incident_of = task_of

    def route(self, event, *, joining):
        return Route("alert", alone=True)

    def begin(self, event, batch):
        pass

    async def run(self, turn):
        self.turns.append(turn.events[0])
        return "noted"

    def alert(self, name, *, firing=True, source="alertmanager", episode=None, **labels):
        now = self.clock.now()
        identity = name + str({key: value for key, value in labels.items() if key != "severity"})
        facts = {"title": name, "labels": labels, "notes": labels, "links": {}}
        return Alert(identity=identity, episode=episode or str(now), firing=firing, at=now, **facts).event(source)

    def task(self, name, covers="", surface="", status="active"):
        page = f"---\nstatus: {status}\ncovers: {covers}\nsurfaces: {surface}\n---\n"
        self.index.put(f"graph/tasks/{name}.md", entry := parse(f"graph/tasks/{name}.md", page.encode()).entry)
        return entry

    async def blips(self, name, times, **labels):
        for _ in range(times):
            await self.send(self.alert(name, **labels))
            await self.wait(seconds=20)
            await self.send(self.alert(name, firing=False, **labels))
            await self.wait(minutes=10)

    def message(self, text, **changes):
        now = self.clock.now()
        surface = f"slack:thread:C1:{now.timestamp()}"
        event = Event(key=uuid.uuid4().hex, surface=surface, intent=Intent.MESSAGE, text=text, at=now, actor="B1")
        bot = {"sender": Sender.MACHINE, "audience": Audience.TEAM, "room": "slack:channel:C1", "handle": {"ts": "1"}}
        return replace(event, **bot | changes)

    async def send(self, *events):
        await asyncio.gather(*map(self.dispatcher.accept, events))
        await self.dispatcher.idle()

    async def wait(self, **time):
        end = self.clock.now() + timedelta(**time)
        while self.clock.now() < end or self.storms.due(end):
            if not self.storms.due(self.clock.now()):
                self.clock.move_to(min(self.storms.next_due(self.clock.now()) or end, end))
            await self.timers.fire_due()
            await self.dispatcher.idle()

    @property
    def kinds(self):
        return [event.detail.digest for event in self.turns]


@pytest.fixture
async def rig(tmp_path):
    rig = Rig(tmp_path)
    rig.start()
    yield rig
    await rig.stop()


async def test_a_burst_of_forty_is_one_turn_within_seconds(rig):
    alerts = [rig.alert(f"Alert{n}!") for n in range(40)]
    await rig.send(*alerts)
    await rig.wait(seconds=2)
    (digest,) = rig.turns
    assert isinstance(digest.detail, StormDigest)
    assert not isinstance(alerts[0].detail, StormDigest)
    assert (digest.surface, digest.queue) == (alerts[0].surface, "")
    assert all(f"Alert{n}!" in digest.text for n in range(40))
    ignored = {line["event"]: line["why"] for line in read_log(rig.folder / "log") if line["kind"] == "ignored"}
    assert all(digest.surface in ignored[alert.id] for alert in alerts)
    await rig.wait(days=2)
    assert len(rig.turns) == 1


async def test_a_steady_stream_does_not_hold_up_the_first_answer(rig):
    for n in range(10):
        await rig.send(rig.alert(f"Alert{n}"))
        await rig.wait(seconds=1)
    assert rig.kinds == ["opening"]


@pytest.mark.parametrize("seed", range(4))
async def test_any_storm_of_forty_takes_three_turns_at_most_and_loses_nothing(rig, seed):
    chance = random.Random(seed)
    span, script = chance.choice([5, 60, 1200, 1200]), []
    for n in range(40):
        at, source = chance.uniform(0, span), chance.choice([*SOURCES, "bot"])
        name = f"Alert-{chr(97 + n // 26)}{chr(97 + n % 26)}!"
        for firing in [True] * chance.randint(1, 2) + [False, True] * chance.randint(0, 1) + [False]:
            script.append((at, name, source, firing))
            at += chance.uniform(1, 1700)
    for at, name, source, firing in sorted(script):
        await rig.wait(seconds=(START + timedelta(seconds=at) - rig.clock.now()).total_seconds())
        assert "all-clear" not in rig.kinds
        said = rig.message(f"[{'FIRING:1' if firing else 'RESOLVED'}] {name} at {at:.1f}%")
        event = said if source == "bot" else rig.alert(name, firing=firing, source=source)
        if chance.random() < 0.03:  # A crash after the screening, before the engine hears of its end.
            await rig.journal.accept(event)
            await rig.storms.absorb(event)
            await rig.stop()
            rig.start()
        await rig.send(event)
        if rig.turns:
            rig.task("outage", surface=rig.turns[0].surface)
    await rig.wait(days=1)
    assert rig.kinds in (["opening", "all-clear"], ["opening", "update", "all-clear"])
    assert len({digest.surface for digest in rig.turns}) == 1
    told = "".join(digest.text for digest in rig.turns[:-1])
    assert all(told.count(name) <= 1 <= rig.turns[-1].text.count(name) for _, name, _, _ in script)
    firing_at_update = {name: firing for at, name, _, firing in sorted(script) if at < 1500}
    assert all(name in told for name, firing in firing_at_update.items() if firing)
    repeats = sum(firing for *_, firing in script) - 40
    assert f"40 alert(s), 0 still firing, and {repeats} repeat(s)" in rig.turns[-1].text


async def test_flaps_cost_nothing_and_put_off_the_all_clear(rig):
    for _ in range(6):
        await rig.send(rig.alert("Flapper"))
        await rig.wait(minutes=5)
        await rig.send(rig.alert("Flapper", firing=False))
        await rig.wait(minutes=29)
    assert rig.kinds == ["opening"]
    await rig.wait(minutes=1)
    assert rig.kinds == ["opening", "all-clear"]


async def test_a_storm_that_still_rages_does_not_swallow_a_later_alert(rig):
    await rig.send(rig.alert("Stuck"))
    await rig.wait(minutes=26)
    await rig.send(rig.alert("Stuck"), later := rig.alert("Unrelated"))
    await rig.wait(seconds=2)
    assert rig.kinds == ["opening", "opening"]
    assert rig.turns[1].surface == later.surface
    news, _, context = rig.turns[1].text.partition("For context")
    assert "Stuck" not in news and "Stuck (no task)" in context


@pytest.mark.parametrize("resolves", [True, False])
async def test_an_alert_that_returns_days_later_names_its_earlier_storm(rig, resolves):
    await rig.send(first := rig.alert("Neighbour"), rig.alert("DiskFull"))
    await rig.wait(minutes=5)
    if resolves:
        await rig.send(rig.alert("DiskFull", firing=False))
    await rig.wait(days=9)
    await rig.journal.prune()
    await rig.send(rig.alert("DiskFull"))
    await rig.wait(seconds=2)
    assert rig.turns[-1].surface != first.surface
    assert f"also fired on 2026-03-02, on `{first.surface}`" in rig.turns[-1].text


async def test_an_episode_that_outlasts_the_journal_s_keys_is_still_a_repeat(rig):
    await rig.send(alert := rig.alert("Stuck"))
    await rig.wait(days=8)
    await rig.journal.prune()
    await rig.send(alert)
    await rig.wait(hours=1)
    assert rig.kinds == ["opening"]


async def test_late_news_of_an_old_episode_gives_no_all_clear(rig):
    await rig.send(rig.alert("Flapper"), rig.alert("Unknown", firing=False))
    await rig.wait(minutes=1)
    late = rig.alert("Flapper", firing=False)
    await rig.wait(minutes=1)
    await rig.send(rig.alert("Flapper", firing=False))
    await rig.send(rig.alert("Flapper"), late)
    rig.task("outage", surface=rig.turns[0].surface)
    await rig.wait(hours=2)
    assert rig.kinds == ["opening"]


async def test_an_all_clear_is_withdrawn_when_an_alert_beats_it(rig):
    await rig.send(rig.alert("Flapper"))
    await rig.wait(minutes=1)
    await rig.send(rig.alert("Flapper", firing=False))
    (all_clear,) = rig.storms.due(START + timedelta(hours=1))
    await rig.wait(minutes=1)
    await rig.send(rig.alert("Flapper"))
    assert isinstance(await rig.storms.absorb(all_clear), Ignored)


async def test_a_digest_screened_twice_says_the_same(rig):
    await rig.send(rig.alert("DiskFull"))
    rig.clock.move_to(START + timedelta(seconds=2))
    (digest,) = rig.storms.due(rig.clock.now())
    first = await rig.storms.absorb(digest)
    assert "DiskFull" in first.text
    assert await rig.storms.absorb(digest) == first


async def test_what_does_not_fit_in_a_digest_comes_in_the_next(rig):
    names = [f"Alert{n}!{'x' * 180}" for n in range(240)]
    await rig.send(*(replace(rig.alert(name), text="x" * 9000) for name in names[:3]), *map(rig.alert, names[3:]))
    await rig.wait(seconds=2)
    assert rig.kinds == ["opening", "update"]
    assert max(len(digest.text) for digest in rig.turns) < 41_000
    assert all(name in rig.turns[0].text + rig.turns[1].text for name in names[3:])


async def test_between_digests_a_turn_can_see_how_the_alerts_stand(rig):
    await rig.send(first := rig.alert("First"))
    await rig.wait(minutes=1)
    await rig.send(rig.alert("Second"), rig.alert("First", firing=False))
    standing = rig.storms.standing(rig.task("outage", surface=first.surface))
    assert standing.endswith("\n- Firing for 0 s: Second\n- Resolved after 60 s: First")
    assert rig.storms.standing(rig.task("other")) == ""


def disks(rig, count, **more):
    return [
        rig.alert("DiskFilling", **{"service": "db", "severity": "warning", "host": f"db{n}"} | more)
        for n in range(count)
    ]


async def test_a_critical_alert_behind_fifty_warnings_comes_first(rig):
    await rig.send(*disks(rig, 50), rig.alert("CheckoutDown", service="checkout", severity="critical"))
    await rig.wait(seconds=2)
    (digest,) = rig.turns
    assert digest.text.index("CheckoutDown") < digest.text.index("warning, 50 alike: DiskFilling")
    assert digest.text.count("DiskFilling") == 1
    assert "and 45 more" in digest.text
    assert [(facts.name, facts.service) for facts in digest.detail.alerts] == [
        ("CheckoutDown", "checkout"),
        ("DiskFilling", "db"),
    ]


async def test_every_name_and_service_is_shown(rig):
    await rig.send(*(rig.alert(f"Rule{n % 7}!", service=f"service{n}!", severity="info") for n in range(100)))
    await rig.wait(seconds=2)
    (digest,) = rig.turns
    assert all(f"service{n}!" in digest.text for n in range(100))


@pytest.mark.parametrize("seed", range(2))
async def test_a_critical_alert_for_another_service_never_waits(rig, seed):
    chance, sent = random.Random(seed), {}
    for n in range(40):
        if critical := chance.random() < 0.3:
            sent[f"service{n}!"] = rig.clock.now()
        await rig.send(rig.alert("Errors", service=f"service{n}!", severity="critical" if critical else "warning"))
        await rig.wait(seconds=chance.choice([1, 1, 1, 5, 200]))
    await rig.wait(minutes=1)
    for service, at in sent.items():
        digest = next(turn for turn in rig.turns if service in turn.text.partition("For context")[0])
        assert digest.at - at <= timedelta(seconds=7)


@pytest.mark.parametrize(
    "labels", [{"severity": "critical", "service": "db"}, {"severity": "critical"}, {"severity": "warning"}, {}]
)
async def test_like_alerts_cost_three_turns(rig, labels):
    for firing in (True, False):
        for n in range(20):
            await rig.send(rig.alert("DiskFull", firing=firing, host=f"db{n}", **labels))
            await rig.wait(minutes=1)
        await rig.wait(minutes=40)
    assert rig.kinds == ["opening", "update", "all-clear"]


@pytest.mark.parametrize(
    ("first", "second", "minutes"),
    [
        ({"service": "db", "severity": "warning"}, {"service": "db", "severity": "critical"}, 1),
        ({"service": "db", "severity": "critical"}, {"service": "DB", "severity": "critical"}, 25),
        ({"service": "db", "severity": "critical", "env": "staging"}, {"service": "db", "severity": "critical"}, 1),
        ({"severity": "critical"}, {"severity": "critical"}, 1),
        ({"service": "db"}, {"service": "web"}, 1),
        ({"service": "db"}, {}, 25),
        ({"service": "db", "host": "a"}, {"service": "web", "host": "a", "severity": "warning"}, 25),
        ({"service": "db", "host": "a"}, {"service": "web", "host": "b", "severity": "warning"}, 15),
    ],
)
async def test_when_a_second_alert_is_heard_of(rig, first, second, minutes):
    await rig.send(rig.alert("First", **first))
    await rig.wait(minutes=1)
    await rig.send(rig.alert("Second", **second))
    await rig.wait(hours=1)
    opening, later = rig.turns
    assert (later.at - START).seconds // 60 == minutes
    assert (later.surface == opening.surface) is (minutes == 25)


async def test_a_critical_alert_that_has_cleared_holds_its_service_no_longer(rig):
    await rig.blips("Cpu", 1, service="db", severity="critical")
    await rig.send(rig.alert("Down", service="db", severity="critical"))
    await rig.wait(seconds=2)
    assert rig.kinds == ["opening", "opening"]


async def test_an_alert_that_turns_critical_is_new_once(rig):
    for severity in ("warning", "critical", "warning", "critical"):
        alert = rig.alert("Disk", service="db", severity=severity, episode="one")
        await rig.send(replace(alert, key=uuid.uuid4().hex))
        await rig.wait(minutes=1)
        rig.task("disk", surface=rig.turns[0].surface)
    assert rig.turns[0].surface != rig.turns[1].surface
    assert rig.kinds == ["opening", "opening"]
    assert f"it was warning until now, on `{rig.turns[0].surface}`" in rig.turns[1].text
    await rig.send(rig.alert("Disk", service="db", firing=False))
    await rig.wait(hours=1)
    assert (rig.kinds[2:], rig.turns[-1].surface) == (["all-clear"], rig.turns[1].surface)
    assert rig.turns[-1].detail.task == "disk"


async def test_a_new_alert_that_was_let_pass_and_does_not_clear_is_told_once_more(rig):
    rig.answers = False
    await rig.send(rig.alert("Stays"), rig.alert("Goes"))
    await rig.wait(minutes=1)
    await rig.send(rig.alert("Goes", firing=False))
    await rig.wait(days=1)
    assert rig.kinds == ["opening", "reminder"]
    assert "Firing for 5 min: Stays" in rig.turns[1].text and "Goes" not in rig.turns[1].text


async def test_closing_a_task_whose_alerts_have_cleared_costs_no_turn(rig):
    await rig.send(root := rig.alert("Down", service="db", severity="critical"))
    await rig.wait(minutes=1)
    rig.task("outage", "db, web", root.surface)
    await rig.blips("Errors", 1, service="web", severity="critical")
    await rig.send(rig.alert("Down", service="db", firing=False))
    rig.task("outage", "db, web", root.surface, "resolved")
    await rig.wait(days=1)
    assert rig.kinds == ["opening"]


async def test_a_digest_that_outsiders_read_names_no_task_and_no_other_storm(rig):
    rig.task("secret-plan", "web")
    await rig.send(rig.alert("Other", service="db", severity="critical"))
    await rig.wait(minutes=1)
    await rig.send(rig.alert("Down", service="web", severity="critical"))
    rig.clock.move_to(rig.clock.now() + timedelta(seconds=2))
    (look,) = rig.storms.due(rig.clock.now())
    text = (await rig.storms.absorb(replace(look, audience=Audience.OUTSIDERS))).text
    assert "Down" in text and "secret-plan" not in text and "Other" not in text


async def test_a_flood_of_warnings_does_not_hold_up_a_critical_alert(rig):
    flood = [asyncio.create_task(rig.storms.absorb(alert)) for alert in disks(rig, 30)]
    await asyncio.sleep(0)
    await rig.storms.absorb(rig.alert("Down", severity="critical"))
    assert sum(task.done() for task in flood) <= 2
    await asyncio.gather(*flood)


async def test_the_brain_sees_how_often_an_alert_fires_and_how_soon_it_clears(rig):
    await rig.blips("Cpu", 3, severity="critical")
    assert "history: no earlier firing seen" in rig.turns[0].text
    await rig.wait(minutes=35)
    await rig.send(rig.alert("Cpu", severity="critical"))
    await rig.wait(seconds=2)
    history = "3 earlier firing(s) in 30 days, 3 in the last day, 2 in the last hour; 3 cleared, typically after 20 s"
    assert history in rig.turns[-1].text


async def test_a_warning_that_always_clears_costs_a_turn_only_when_it_does_not(rig):
    await rig.blips("Cpu", 2, severity="warning")
    await rig.wait(hours=1)
    rig.turns.clear()
    await rig.blips("Cpu", 2, severity="warning")
    await rig.send(rig.alert("Cpu", severity="warning"))
    await rig.wait(seconds=299)
    assert not rig.turns
    await rig.wait(hours=1)
    assert rig.kinds == ["opening"]
    assert "Firing for 5 min, warning: Cpu" in rig.turns[0].text


@pytest.mark.parametrize(("status", "kinds"), [("active", ["opening"]), ("resolved", ["opening", "still-firing"])])
async def test_a_flap_that_sticks_is_told_unless_an_open_task_has_it(rig, status, kinds):
    await rig.blips("Cpu", 1, severity="critical")
    rig.task("cpu", surface=rig.turns[0].surface, status=status)
    await rig.send(rig.alert("Cpu", severity="critical"))
    await rig.wait(days=1)
    assert rig.kinds == kinds


async def test_a_covered_alert_costs_no_turn_until_its_task_is_closed(rig):
    await rig.send(root := rig.alert("Down", service="db", severity="critical"))
    await rig.wait(minutes=1)
    task = rig.task("outage", "db, Checkout", root.surface)
    await rig.send(rig.alert("Errors", service="checkout", severity="critical"))
    await rig.wait(hours=2)
    await rig.send(rig.alert("Slow", service="checkout", severity="warning"))
    await rig.wait(hours=2)
    assert rig.kinds == ["opening"]
    assert "Errors on checkout" in rig.storms.standing(task) and "Slow on checkout" in rig.storms.standing(task)
    rig.task("outage", "db, Checkout", root.surface, "resolved")
    await rig.wait(hours=1)
    assert rig.kinds == ["opening", "update"]
    assert "Errors" in rig.turns[1].text


async def test_a_cover_does_not_hide_the_first_critical_alert_of_a_task(rig):
    task = rig.task("backlog", "[billing/Queue, mail]")
    await rig.send(rig.alert("Queue", service="billing", severity="warning"))
    await rig.wait(hours=1)
    assert not rig.turns and "Queue on billing" in rig.storms.standing(task)
    for name in ("Down", "Bounces"):
        await rig.send(rig.alert(name, service="mail", severity="critical"))
        await rig.wait(minutes=30)
    (digest,) = rig.turns
    assert "covered by the open task [[backlog]]" in digest.text


async def test_each_task_of_a_split_storm_gets_its_own_all_clear(rig):
    await rig.send(*(rig.alert("Errors", service=service, severity="critical") for service in ("db", "mail", "web")))
    await rig.wait(minutes=1)
    rig.task("first", "db", rig.turns[0].surface)
    second = rig.task("second", "mail")
    assert "on db" not in rig.storms.standing(second)
    for services in (["mail"], ["db"], ["web"]):
        await rig.send(*(rig.alert("Errors", service=service, firing=False) for service in services))
        await rig.wait(hours=1)
    assert [(turn.detail.digest, turn.detail.task) for turn in rig.turns[1:]] == [
        ("all-clear", "second"),
        ("all-clear", "first"),
    ]
    assert "mail" not in rig.turns[2].text and "service: web" in rig.turns[2].text


async def test_a_storm_that_was_stored_without_facts_carries_on(rig):
    first, later = rig.alert("First"), rig.alert("Later")
    batch = rig.journal.batch()
    stored = to_json(first) | {
        "text": "",
        "queue": "",
        "detail": {"status": "firing", "identity": first.detail.identity},
    }
    times = {"began": START, "changed": START}
    batch.put(
        "storm", first.id, {"first": stored, "alerts": 2, "firing": 2, "repeats": 0, "told": 1, "over": False} | times
    )
    batch.put("storm-due", first.id, START + timedelta(minutes=25))
    for number, alert in enumerate((first, later)):
        member = {"number": number, "text": alert.text, "episode": alert.surface, "fired": START, "heard": START}
        batch.put(f"storm:{first.id}", alert.detail.identity, member | {"firing": True, "earlier": ""})
        batch.put("storm-of", alert.detail.identity, first.id)
    await rig.journal.commit(batch)
    await rig.send(rig.alert("First", severity="critical"))
    await rig.wait(minutes=26)
    await rig.send(rig.alert("First", firing=False), rig.alert("Later", firing=False))
    await rig.wait(hours=1)
    assert rig.kinds == ["update", "all-clear"]
    assert "Later" in rig.turns[0].text and "First" not in rig.turns[0].text


@pytest.mark.parametrize(
    ("text", "severity", "service"),
    [
        (r"**\[FIRING:1\] CheckoutDown**" + "\n*Severity:* `critical`\nService: checkout.", "critical", "checkout"),
        (":fire: [CRITICAL] Disk full <https://x.test/?service=other>", "critical", ""),
        ("Warning: disk at 91% (app=files)", "warning", "files"),
        (r"[\[P1\] Payments fail](https://x.test/1)", "critical", ""),
        ("High latency on the critical path", "", ""),
        ("ERROR rate is HIGH", "", ""),
    ],
)
def test_a_bot_s_severity_and_service_count_only_where_spelled_out(tmp_path, text, severity, service):
    facts = facts_of(Rig(tmp_path).message(text))
    assert (facts.severity, facts.service) == (severity, service)


async def test_a_bot_s_storm_is_answered_in_its_first_thread_and_a_private_one_stays_apart(rig):
    public = rig.message("Checkout is down")
    private = rig.message("Payroll leak", audience=Audience.CONFIDENTIAL, room="slack:channel:C2", surface="slack:x:2")
    assert is_bot_alert(public)
    assert not is_bot_alert(replace(public, thread=public.surface))
    await rig.send(public, private)
    await rig.wait(seconds=2)
    digests = {digest.audience: digest for digest in rig.turns}
    team = digests[Audience.TEAM]
    assert (team.surface, team.room, team.handle["ts"]) == (public.surface, public.room, "1")
    assert "Checkout" not in digests[Audience.CONFIDENTIAL].text
    assert "Payroll" not in team.text + str(list(read_log(rig.folder / "log")))


async def test_timers_are_woken_once_an_alert_is_stored(rig):
    seen = []
    storms = Storms(rig.journal, rig.index, lambda: seen.append(storms.next_due(START)))
    await storms.absorb(rig.alert("DiskFull"))
    assert seen == [START + timedelta(seconds=2)]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("[FIRING:3] Latency 2.5s since Mon 3:04 AM", "[RESOLVED] latency 900 ms since Tuesday 11:00 pm", True),
        (
            ":red_circle: Triggered: CPU <https://x.test/a>",
            ":white_check_mark: Recovered: CPU <https://x.test/b>",
            True,
        ),
        ("Job 3f9a1c7e failed, 2 March", "Job 77ab01de failed, 1st April", True),
        ("Disk full on db", "Disk full on web", False),
        ("New alert\nDisk full", "New alert\nQueue stuck", False),
        ("磁盘已满", "队列阻塞", False),
    ],
)
def test_a_bot_s_alert_is_known_by_its_words(tmp_path, one, other, same):
    message = Rig(tmp_path).message
    assert (identity_of(message(one)) == identity_of(message(other))) is same


def test_only_a_message_that_opens_with_its_end_is_resolved(tmp_path):
    message = Rig(tmp_path).message
    assert all(says_resolved(message(text)) for text in (r"**\[RESOLVED\]** Disk", ":tada: Recovered: CPU", "OK: db"))
    assert not any(says_resolved(message(text)) for text in ("DNS not resolved", "Okta is down", ":ok: Disk full"))
