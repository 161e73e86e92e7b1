"""The graph on real replicas: a PostgreSQL server, a leader that is killed, and a scripted model."""

from datetime import UTC, datetime

import aiohttp

from relay.core.git import git
from relay.graph.replicas import graph
from tests.engine.fleet import BEARER, PATIENCE, becomes
from tests.people import posted_to
from tests.scripts import DANA, Gate, moves, note, open_task, until
from tests.web.support import get


async def test_a_page_that_the_remote_never_got_outlives_its_leader_and_is_pushed_once(fleet, monkeypatch):
    monkeypatch.setattr(graph, "RETRY_SECONDS", 0.2)
    world, leader = fleet.world, await fleet.spawn("leader")
    world.clock.move_to(datetime.now(UTC))
    standby = await fleet.start("standby")
    away = fleet.remote.rename(fleet.remote.with_name("away"))
    world.deliver_to(standby.url)
    gate = Gate("Noted.")
    world.model.script = moves([open_task()], [note("outage", "- The queue is full")], gate)
    await world.slack.say(DANA, "Webhooks are down")
    await gate.reached.wait()

    leader.kill()
    await fleet.led_by(standby)
    gate.opened.set()
    await until(lambda: posted_to(world, DANA), PATIENCE)
    assert (await standby.app.graph.read("outage")).text.count("The queue is full") == 1
    await becomes(standby, code=200, graph="ok", remote="failing")
    async with aiohttp.ClientSession(standby.url, headers=BEARER) as api:
        assert "relay_unpushed_writes 0.0" not in await get(api, "/metrics")
        away.rename(fleet.remote)
        await until(lambda: not standby.app.graph.waiting, PATIENCE)
        assert "relay_unpushed_writes 0.0" in await get(api, "/metrics")

    [commit] = git(fleet.remote, "log", "--format=%H", "-SThe queue is full").decode().split()
    logged = [line["commit"] for line in fleet.log("standby", "commit")]
    assert commit in logged
    assert (
        git(fleet.remote, "log", "--reverse", "--format=%H", "--", "graph/tasks/outage.md").decode().split() == logged
    )
