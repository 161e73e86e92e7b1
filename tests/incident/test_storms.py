import asyncio
import random
import uuid
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from relay.core.details import StormDigest
from relay.core.events import Audience, Event, Ignored, Intent, Sender
from relay.engine.dispatcher import Dispatcher
from relay.engine.journal import Journal
from relay.engine.log import read_log
from relay.engine.roles import Route
from relay.engine.timers import Timers
from relay.incident.alerts.bots import identity_of, says_resolved
from relay.incident.alerts.storms import Storms, is_bot_alert
from relay.platforms.alerts.alert import Alert
from relay.sandbox.alerts import SOURCES
from relay.sandbox.clock import SimulatedClock

START = datetime(2026, 3, 2, 3, tzinfo=UTC)


class Rig:
    """The real engine, with itself as a router that only groups and a handler that only takes note."""

    def __init__(self, folder):
        self.folder, self.clock, self.turns = folder, SimulatedClock(START), []

    def start(self):
        (self.folder / "log").mkdir(parents=True, exist_ok=True)
        self.journal = Journal(self.folder / "journal.db", self.folder / "log", self.clock, lambda value: value)
        self.dispatcher = Dispatcher(self.journal, str)
        self.storms = Storms(self.journal, lambda: None)
        self.timers = Timers(self.journal, self.dispatcher, [self.storms])
        self.dispatcher.start(self, self, workers=2)

    async def stop(self):
        await self.dispatcher.drain(5)
        await self.journal.close()

    async def screen(self, event):
        return await self.storms.absorb(event)

    async def settle(self, event):
        pass

    def task_of(self, event):
        return ""

    speaker_of = queue_of = task_of

    def route(self, event, *, joining):
        return Route("alert", alone=True)

    def begin(self, event, batch):
        pass

    async def run(self, turn):
        self.turns.append(turn.events[0])
        return "noted"

    def alert(self, name, *, firing=True, source="alertmanager", episode=None):
        now = self.clock.now()
        alert = Alert(identity=name, episode=episode or str(now), firing=firing, at=now, title=name, notes={}, links={})
        return alert.event(source)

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


@pytest.mark.parametrize("seed", range(8))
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
    await rig.wait(days=1)
    assert rig.kinds in (["opening", "all-clear"], ["opening", "update", "all-clear"])
    assert len({digest.surface for digest in rig.turns}) == 1
    told = "".join(digest.text for digest in rig.turns[:-1])
    assert all(told.count(name) == 1 for _, name, _, _ in script)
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
    assert "Stuck" not in rig.turns[1].text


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
    await rig.send(rig.alert("Flapper"), late)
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
    (digest,) = rig.storms.due(START + timedelta(seconds=2))
    first = await rig.storms.absorb(digest)
    assert "DiskFull" in first.text
    assert await rig.storms.absorb(digest) == first


async def test_a_huge_storm_is_bounded_and_counted(rig):
    await rig.send(*(replace(rig.alert(f"Alert{n}"), text="x" * 9000) for n in range(120)))
    await rig.wait(seconds=2)
    assert len(rig.turns[0].text) < 25_000
    assert rig.turns[0].text.endswith("70 more alert(s) are not shown.")


async def test_between_digests_a_turn_can_see_how_the_alerts_stand(rig):
    await rig.send(first := rig.alert("First"))
    await rig.wait(minutes=1)
    await rig.send(rig.alert("Second"), rig.alert("First", firing=False))
    assert "- Firing: Second" in rig.storms.standing(first.surface)
    assert "- Resolved: First" in rig.storms.standing(first.surface)
    assert rig.storms.standing("slack:dm:U1") == ""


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
    storms = Storms(rig.journal, lambda: seen.append(storms.next_due(START)))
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
