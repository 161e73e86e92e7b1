"""Several replicas on a real PostgreSQL server, with a scripted model."""

import asyncio
import signal
import time
from datetime import UTC, datetime, timedelta

import aiohttp

from relay.web.access import COOKIE
from tests.engine.fleet import BEARER, PATIENCE, becomes, health, post
from tests.people import command, posted_to
from tests.scripts import DANA, ENGINEERING, MARCUS, Gate, act, by_event, moves, note, open_task, until
from tests.web.support import get, streamed, submit

ALERT = {"id": "disk", "title": "The disk is full", "status": "resolved"}
DEPLOY = {"kind": "deploy", "service": "api", "summary": "Release 7", "id": "7"}


async def test_a_standby_takes_everything_in_shows_the_leaders_work_and_takes_over_in_mid_turn(fleet):
    world, first, second = fleet.world, await fleet.start("first"), await fleet.start("second")
    await fleet.led_by(first)
    await becomes(second, code=200, role="standby", database="ok")
    assert (await health(first))["role"] == "leader"
    world.deliver_to(second.url)
    gate = Gate([note("outage", "- Told Marcus")])
    tell = act("send_message", to="marcus", task="outage", text="It is down.")
    world.model.script = by_event(down=[[open_task(), tell], gate, "I told Marcus."], ping=["Pong."])

    async with aiohttp.ClientSession(second.url, headers=BEARER) as api, aiohttp.ClientSession(first.url) as other:
        status, receipt = await submit(api, text="ping")
        assert status == 202
        lines = streamed(await get(api, f"/v1/turns/{receipt['id']}"))
        assert [line["text"] for line in lines if line["kind"] == "post"] == ["Pong."]
        other.headers.update(BEARER)
        assert [(await submit(other, text=text))[0] for text in ("ping", "another")] == [200, 409]

    assert [await post(second, "/changes/generic", DEPLOY) for _ in range(2)] == [200, 200]
    assert await post(second, "/alerts/generic", ALERT) == 200
    await until(lambda: len(fleet.log("second", "ignored")) == 2, PATIENCE)
    now = world.clock.now()
    assert [change.summary for change in second.app.changes.between(now - timedelta(hours=1), now)] == ["Release 7"]

    # A session of one replica is good on the other, until it is ended on either.
    cookies = {COOKIE: first.app.access.session_for(None)}
    async with aiohttp.ClientSession(cookies=cookies) as browser:
        await command(world, "pause")
        await becomes(second, turns="paused")
        await command(world, "resume")
        await world.slack.say(DANA, "Webhooks are down")
        await gate.reached.wait()
        await until(lambda: second.app.graph.index.get("outage"), PATIENCE)
        assert "Looking." in await get(browser, f"{second.url}/pages/outage")
        await get(browser, f"{first.url}/")
        await browser.post(f"{second.url}/sign-out", allow_redirects=False)
    async with aiohttp.ClientSession(cookies=cookies) as browser:
        await get(browser, f"{first.url}/", 401)

    first.app.journal.end_term("Stopped by the test.")
    await fleet.stop(first)
    gate.opened.set()
    await fleet.led_by(second)
    await world.settled()
    assert posted_to(world, MARCUS) == ["It is down."]
    assert [text.splitlines()[0] for text in posted_to(world, DANA)] == ["I told Marcus."]
    assert (await second.app.graph.read("outage")).text.count("Told Marcus") == 1

    await fleet.start("third")
    assert fleet.log("third") == fleet.log("second")
    assert [line["seq"] for line in fleet.log("third")] == list(range(1, len(fleet.log("third")) + 1))


async def test_a_standby_opens_forms_over_socket_mode_and_passes_on_linears_sessions(fleet):
    world, slack, linear = fleet.world, fleet.world.slack, fleet.world.linear
    world.model.script = by_event(assignment=["On it."])
    await fleet.led_by(await fleet.start("leader", linear_app=True))
    standby = await fleet.start("standby", socket_mode=True, linear_app=True)
    world.deliver_to(standby.url)
    await until(lambda: slack.transport._sockets, PATIENCE)

    await slack.submit(await slack.modal_of(await slack.command(DANA, ENGINEERING, "declare sev3")), title="Logins")
    assert (await until(lambda: standby.app.graph.index.get("logins"), PATIENCE)).record.severity == "sev3"

    await linear.delegate(world.linear_users["nora"], "BG-41")
    await until(lambda: [session.status for session in linear.sessions] == ["complete"], PATIENCE)
    await world.settled()
    assert [post.body.splitlines()[0] for post in linear.posts if "On it" in post.body] == ["On it."]


async def test_a_frozen_leader_is_replaced_and_then_stands_by_and_a_dead_one_is_replaced_at_once(fleet):
    world, frozen = fleet.world, await fleet.spawn("frozen")
    world.clock.move_to(datetime.now(UTC))
    other = await fleet.spawn("other")
    world.deliver_to(other.url)
    gate = Gate([act("send_message", to="marcus", text="It is down.")])
    world.model.script = moves(gate, "I told Marcus.")
    await world.slack.say(DANA, "Webhooks are down")
    await gate.reached.wait()

    frozen.send_signal(signal.SIGSTOP)
    gate.opened.set()  # The frozen one finds the model's answer when it wakes.
    since = time.monotonic()
    await becomes(other, code=200, role="leader")
    assert time.monotonic() - since < 30
    await until(lambda: posted_to(world, DANA), PATIENCE)
    frozen.send_signal(signal.SIGCONT)
    await becomes(frozen, code=200, role="standby")
    assert (posted_to(world, MARCUS), posted_to(world, DANA)) == (["It is down."], ["I told Marcus."])

    other.kill()
    since = time.monotonic()
    await becomes(frozen, code=200, role="leader")
    assert time.monotonic() - since < 10  # Well before a freeze would be noticed, however busy the machine.
    assert len(fleet.log("frozen", "outcome")) == 1


async def test_a_replica_whose_take_over_hangs_lets_another_lead(fleet, monkeypatch):
    first, stuck = await fleet.start("first"), await fleet.start("stuck")
    monkeypatch.setattr("relay.app.replica.TAKE_OVER_SECONDS", 0.5)
    reached = asyncio.Event()

    async def hang():
        reached.set()
        await asyncio.Event().wait()

    monkeypatch.setattr(stuck.app.graph, "lead", hang)
    await fleet.stop(first)
    await reached.wait()
    await until(lambda: not stuck.app, PATIENCE)
    monkeypatch.setattr("relay.app.replica.TAKE_OVER_SECONDS", PATIENCE)
    monkeypatch.setattr(stuck, "_yields_until", float("inf"))
    await fleet.led_by(await fleet.start("third"))


async def test_a_stop_is_heard_in_a_change_of_term_and_waits_for_no_turn_that_can_store_nothing(fleet, monkeypatch):
    monkeypatch.setattr("relay.app.wiring.DRAIN_SECONDS", 3600)
    world, gate, clearing_up = fleet.world, Gate("Noted."), asyncio.Event()

    async def slow_to_end(app):
        try:
            await asyncio.Event().wait()
        finally:
            clearing_up.set()
            await asyncio.sleep(0.3)

    monkeypatch.setattr("relay.app.running.App.tell_standbys", slow_to_end)
    world.model.script = moves(gate)
    async with asyncio.timeout(PATIENCE) as deadline:
        (replica := await fleet.start("only")).app.journal.end_term("Ended by the test.")
        await clearing_up.wait()
        await fleet.stop(replica)
        assert not replica.app and not deadline.expired()

        await fleet.led_by(replica := await fleet.start("only"))
        world.deliver_to(replica.url)
        await world.slack.say(DANA, "Webhooks are down")
        await gate.reached.wait()
        clearing_up.clear()
        stopping = asyncio.create_task(fleet.stop(replica))
        await clearing_up.wait()
        world.relay.journal.end_term("The database has gone.")
        await stopping
    assert not deadline.expired()  # Its cancellation would end a stop that hangs.
    gate.opened.set()


async def test_relay_says_when_the_database_is_down_or_silent_and_recovers_by_itself(fleet, postgres, wire):
    postgres.stop()
    replica = await fleet.start("only", wire.url)

    async def is_out():
        await becomes(replica, code=503, database="failing")
        assert await post(replica, "/alerts/generic", ALERT) == 503

    async def is_back():
        await becomes(replica, code=200, role="leader")
        assert await post(replica, "/alerts/generic", ALERT) == 200

    await is_out()
    postgres.start()
    await is_back()
    await asyncio.to_thread(postgres.stop, crash=True)
    await is_out()
    await asyncio.to_thread(postgres.start)
    await is_back()
    wire.flowing.clear()
    await is_out()
    wire.flowing.set()
    await is_back()
    assert [line["kind"] for line in fleet.log("only", "accepted", "duplicate")] == ["accepted", *["duplicate"] * 2]
    assert (await health(replica))["turns"] == "ok"
