"""`relay serve` as a process. `python -m benchmarks.crashes` makes many more kills than this sample."""

import asyncio
import resource
import signal
import sys

import aiohttp
import pytest

from benchmarks.crashes.server import THIS_CHECKOUT, Forker, company_server
from benchmarks.crashes.surviving import survive
from benchmarks.crashes.traps import EFFECTS, plan
from relay.sandbox.standin import Fault
from tests.crossing import to_marcus, two_turns_write_to_marcus
from tests.scripts import LI, MARCUS, NORA, Gate, act, by_event, open_task, until


def test_fourteen_kills_cover_both_moments_of_every_effect():
    assert len({(kill.effect, kill.moment) for kill in plan(14, seed=5)}) == 2 * len(EFFECTS)


async def test_kills_amid_parallel_turns_and_failing_services_lose_nothing_and_double_nothing(tmp_path):
    after_acting = [kill for kill in plan(14, seed=0) if kill.moment == "after"]
    sample = [kill for kill in after_acting if kill.effect in ("model-call", "commit", "slack-post", "linear-write")]
    async with Forker.of(THIS_CHECKOUT) as forker:
        report = await survive(tmp_path, forker, sample, seed="sample")
    assert report.faults == []
    assert len(report.in_flight) == 4
    assert min(report.in_flight) >= 8


async def test_a_kill_doubles_no_post_that_slack_still_holds_and_delays_no_other(tmp_path):
    async with company_server(tmp_path) as server:
        world, slack = server.world, server.world.slack
        slack.faults = [Fault("slow_answer", "chat.postMessage", until=asyncio.Event())]
        assert await server.start()
        await two_turns_write_to_marcus(world)
        await until(lambda: world.log("outcome"), 60)
        world.model.script = by_event(first=["Sent."], status=["All is well."], other=["At once."])
        slack.faults = [unstored := Fault("slow", "chat.postMessage", until=asyncio.Event())]
        await slack.say(NORA, "status?")
        await until(lambda: unstored.times == 0, 60)
        await server.kill()

        assert await server.start()
        await until(lambda: any("may still arrive" in line["why"] for line in world.log("waiting")), 60)
        await slack.say(LI, "other")
        await until(lambda: len(world.log("outcome")) == 3, 30)
        assert "All is well." not in [post.readable for post in slack.posts]
        unstored.until.set()
        await until(lambda: len(world.log("outcome")) == 4, 60)
        assert [post.readable for post in slack.posts].count("All is well.") == 1
        assert to_marcus(world) == ["From A", "From B"]


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can limit a running process.")
async def test_a_full_disk_refuses_webhooks_and_sigterm_lets_a_turn_finish(tmp_path):
    async with company_server(tmp_path) as server:
        world, slow, last = server.world, Gate("Slow answer."), Gate(act("send_message", to="li", text="Look."))
        world.model.script = by_event(slow=[slow], refused=["Second try."], last=[last, open_task(), "Finished."])
        world.slack.transport.retry_delays = ()
        assert await server.start()
        await world.slack.say(NORA, "slow")
        await until(slow.reached.is_set, 60)

        usual = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, usual[1]))
        slow.opened.set()
        refused = await world.slack.say(MARCUS, "refused")
        assert [delivery.outcomes for delivery in world.slack.deliveries(refused)] == [["http_error"]]
        await world.linear.create_issue(world.linear_users["nora"], "BG", "Not for Relay")
        assert world.linear.deliveries[-1].statuses == [503] * 4
        async with aiohttp.request("GET", f"{server.url}/healthz") as health:
            assert health.status == 503

        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, usual)
        await world.slack.redeliver(refused)
        await until(lambda: len(world.log("outcome")) == 2, 60)
        assert sorted(post.readable for post in world.slack.posts) == ["Second try.", "Slow answer."]
        assert len(world.model.calls) == 2

        (world.workspace.root / ".git" / "index.lock").touch()
        await world.slack.say(NORA, "last")
        await until(last.reached.is_set, 60)
        server.signal(signal.SIGTERM)
        await server.process.stdout.readuntil(b"Finishing")
        last.opened.set()
        assert await server.process.wait() == 0
        assert world.slack.posts[-1].readable.startswith("Finished.")
        assert "Looking." in world.git("show", "HEAD:graph/tasks/outage.md")
        assert [line["seq"] for line in world.log()] == list(range(1, len(world.log()) + 1))
