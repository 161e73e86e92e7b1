"""What the model may cost, which model is asked, and how that is reported."""

import asyncio
from datetime import timedelta

import orjson
import pytest
from typer.testing import CliRunner

from relay.cli import app
from relay.sandbox.model import Fail
from tests.people import command, posted_to, say
from tests.scripts import LI, MARCUS, NORA, act, by_event, moves, open_task, use

# Each call then costs several dollars.
DEAR = '[prices."claude-sonnet-5-6"]\ninput = 2000\noutput = 2000\ncache_read = 2000\ncache_write = 2000\n'
READ = use("read_pages", names=["li"])


async def usage(world, *options):
    arguments = ["usage", "--workspace", world.workspace.root, "--days", "100000", *options]
    return (await asyncio.to_thread(CliRunner().invoke, app, arguments)).output


@pytest.mark.settings(f"{DEAR}[budget]\nturn = 1\nperson = 1000\nday = 1000\n")
async def test_a_turn_over_its_budget_is_parked_until_an_admin_lifts_it(world):
    world.model.script = moves(READ, "Found it.")
    await say(world, MARCUS, "webhooks fail")
    event = world.log("parked")[0]["event"]
    assert "First look" in posted_to(world, MARCUS)[0]
    assert f"lift {event}" in posted_to(world, NORA)[0]
    await say(world, MARCUS, f"lift {event}")
    await command(world, f"retry {event}")
    assert len(world.model.calls) == 1

    await say(world, NORA, f"lift {event}")
    assert posted_to(world, MARCUS)[-1] == "Found it."
    assert len(world.model.calls) == 2


@pytest.mark.settings(f"{DEAR}[budget]\nperson = 1\nday = 1000\n")
async def test_a_persons_budget_holds_only_their_events_and_survives_a_restart(unstarted):
    world = unstarted
    async with world.serving():
        await say(world, MARCUS, "one")
    async with world.serving():
        for user in (MARCUS, MARCUS, LI):
            await say(world, user, "webhooks fail")
        assert len(world.model.calls) == 2
        assert "First look" in posted_to(world, MARCUS)[1]
        [notice] = posted_to(world, NORA)
        assert "marcus's daily budget" in notice

        await command(world, "lift")
        assert posted_to(world, MARCUS)[-1] == "OK."


@pytest.mark.settings('[model]\nname = "house-model"\n[budget]\nday = 0.001\n')
async def test_an_unknown_price_is_reported_and_still_uses_up_the_day(world):
    await say(world, MARCUS, "one")
    await say(world, LI, "two")
    assert len(world.model.calls) == 1
    assert "Today's budget" in posted_to(world, NORA)[0]
    assert world.log("model")[0]["cost"] is None
    report = await usage(world)
    assert "unknown" in report
    assert "$0.00" not in report

    world.clock.move_to(world.clock.now() + timedelta(days=1))
    await say(world, LI, "three")
    assert posted_to(world, LI)[-1] == "OK."


async def test_usage_adds_up_by_day_task_and_person(world):
    world.model.script = moves(open_task(), "Opened.")
    await say(world, MARCUS, "webhooks fail")
    calls, report = world.log("model"), orjson.loads(await usage(world, "--json"))
    totals = {key: sum(call[key] for call in calls) for key in ("input", "output", "cache_read", "cache_write")}
    cost = (
        totals["input"] * 2 + totals["output"] * 10 + totals["cache_read"] * 0.1 + totals["cache_write"] * 2.5
    ) / 1e6
    assert totals["cache_read"] > 0
    for group, name in (("day", "2026-03-02"), ("task", "outage"), ("person", "marcus")):
        [row] = report[group]
        assert row == row | totals | {group: name, "calls": 2, "cost": pytest.approx(cost, abs=1e-6)}


@pytest.mark.settings(
    '[model]\neffort = "high"\nfallback = "claude-opus-5-6"\n'
    '[model.intents.follow_up]\nname = "small"\neffort = "low"\n[prices.small]\ninput = 1\noutput = 1\n'
)
async def test_the_intent_chooses_the_model_and_the_fallback_is_billed_as_itself(world):
    script = by_event(dm=[[open_task(), act("commitment", task="outage", by="1h", what="Look")], "Set."])
    world.model.script = lambda asked: Fail(404, "not_found") if "sonnet" in asked.body["model"] else script(asked)
    await say(world, MARCUS, "remind me")
    world.clock.move_to(world.clock.now() + timedelta(hours=2))
    await world.settled()
    assert [(asked.body["model"], asked.body["output_config"]["effort"]) for asked in world.model.asked] == [
        ("claude-sonnet-5-6", "high"),
        *[("claude-opus-5-6", "high")] * 2,
        ("small", "low"),
    ]
    assert [line["model"] for line in world.log("model")] == ["claude-opus-5-6", "claude-opus-5-6", "small"]
