"""Services that are down, slow, rate limiting or forgetful, and a Relay that was away."""

import asyncio
import time
from datetime import timedelta
from random import Random

import pytest

from relay.brain import thinking
from relay.brain.calls.execution import Tools
from relay.brain.tools import issues
from relay.core import retry
from relay.core.errors import Transient
from relay.core.git import git
from relay.sandbox.clock import SimulatedClock
from relay.sandbox.model import Fail, Tampered
from relay.sandbox.standin import Fault
from tests.model.wire import joined, mutated
from tests.people import say
from tests.scripts import ENGINEERING, LI, MARCUS, NORA, Gate, act, by_event, moves, note, open_task, until, use


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(retry, "FIRST_DELAY", 0.01)
    monkeypatch.setattr(retry, "LONGEST_DELAY", 0.1)


def said(world, user=None):
    return [post.readable for post in world.slack.posts if not user or post.channel == world.slack.dm_channel(user)]


async def outcomes(world, count):
    await until(lambda: len(world.log("outcome")) >= count, 60)
    await world.settled()


async def test_every_write_happens_once_whatever_its_service_does(world):
    for number, kind in enumerate(["down", "slow", "rate_limit", "drop_answer"], 1):
        world.model.script = moves(
            [act("send_message", to="li", text=kind), act("write_issue", title=kind, description="Soon.")], "Done."
        )
        world.slack.faults = [Fault(kind, "chat.postMessage", seconds=0.1)]
        world.linear.faults = [Fault(kind, name, seconds=0.1) for name in ("issueCreate", "commentCreate")]
        world.model.faults = [Fault(kind, seconds=0.1)]
        await world.linear.comment(world.linear_users["nora"], next(iter(world.linear.issues)), "@relay go")
        await outcomes(world, number)
        assert [fault.times for fault in world.slack.faults + world.linear.faults + world.model.faults] == [0] * 4
        assert said(world).count(kind) == 1
        assert [issue.title for issue in world.linear.issues.values()].count(kind) == 1
        assert len(world.linear.posts) == number


async def test_a_rate_limit_is_waited_out(world):
    world.slack.faults = [Fault("rate_limit", "chat.postMessage", seconds=1)]
    started = time.monotonic()
    await world.slack.say(NORA, "Hello")
    await outcomes(world, 1)
    assert time.monotonic() - started >= 1
    assert len(world.slack.calls_to("chat.postMessage")) == 2


@pytest.mark.settings("[turns]\nworkers = 1")
async def test_a_write_that_outlasts_an_outage_is_deferred_and_happens_once(unstarted):
    world = unstarted
    world.model.script = by_event(file=[act("write_issue", title="Later", description="Soon."), "Pending."], hi=["Hi."])
    async with world.serving():
        world.linear.faults = [Fault("drop_answer", "issueCreate"), Fault("down", "issueCreate", times=None)]
        world.linear.observer = lambda moment, call: (
            call.operation == "issueCreate" and world.linear.faults.append(Fault("down", times=None))
        )
        await world.slack.say(NORA, "file it")
        await until(lambda: world.log("waiting"))
        await world.slack.say(MARCUS, "hi")
        await outcomes(world, 2)
        assert sorted(said(world)) == ["Hi.", "Pending."]
        assert any("It is queued" in asked.text for asked in world.model.asked)
    world.linear.faults, world.linear.observer = [], lambda moment, call: None
    async with world.serving():
        await outcomes(world, 3)
    assert [issue.title for issue in world.linear.issues.values()].count("Later") == 1
    assert len(world.model.calls) == 3


async def test_a_deferred_write_is_not_also_made_by_a_replay_of_its_turn(world, monkeypatch):
    defer = Tools._defer

    async def fail_after_deferring(*arguments):
        monkeypatch.setattr(Tools, "_defer", defer)
        await defer(*arguments)
        world.slack.faults = [Fault("slow", "chat.postMessage", times=2, seconds=0.5)]
        raise Transient("As if Relay had died here.")

    monkeypatch.setattr(Tools, "_defer", fail_after_deferring)
    world.model.script = moves(act("send_message", to="li", text="Once."), "Pending.")
    world.slack.faults = [Fault("down", "chat.postMessage", times=None)]
    await world.slack.say(NORA, "Tell Li")
    await outcomes(world, 2)
    assert said(world, LI) == ["Once."]


async def test_a_model_outage_uses_no_attempts_and_gives_one_first_look(world, monkeypatch):
    monkeypatch.setattr(thinking, "SILENCE_SECONDS", 0.05)
    world.model.faults = [Fault("slow", seconds=3), Fault("down", times=None)]
    world.model.script = moves(Fail(529, "overloaded_error"))
    world.slack.faults = [Fault("drop_answer", "chat.postMessage")]
    await world.slack.say(NORA, "Webhooks fail")
    await until(lambda: len(world.model.calls) > 15, 60)
    world.model.faults, world.model.script = [], moves("Back.")
    await outcomes(world, 1)
    first_look, answer = said(world)
    assert "First look" in first_look
    assert answer == "Back."
    assert not world.log("failed", "parked")


async def test_an_account_out_of_credit_holds_events_and_is_not_asked_again(world):
    world.model.script = moves(Fail(400, "invalid_request_error", message="Your credit balance is too low."))
    for user in (NORA, MARCUS):
        await world.slack.say(user, "Hello")
        await until(lambda user=user: said(world, user), 60)
    await world.settled()
    assert all("out of credit" in text for text in said(world))
    assert len(world.model.calls) == 1
    assert not world.log("parked")


async def test_an_endpoint_that_rejects_every_request_holds_events_until_it_is_mended(world):
    world.model.script = moves(Fail(400, "invalid_request_error", message="Data retention is off"))
    await say(world, NORA, "Hello")
    world.model.script = moves("Back.")
    await say(world, NORA, "Try now")
    first_look, answer = said(world)
    assert "rejects every request (Data retention is off)" in first_look
    assert answer == "Back."
    assert not world.log("failed", "parked")


@pytest.mark.settings("[budget]\nperson = 0.1")
async def test_answers_that_keep_breaking_off_run_into_the_budget(world):
    world.model.script = moves(Tampered("Word. " * 1000, lambda events: joined(events[:-2])))
    await world.slack.say(MARCUS, "Hello")
    await until(lambda: "budget of $0.10 is used up" in str(said(world, NORA)), 60)
    assert [line["stop"] for line in world.log("model")] == ["broke_off"] * len(world.model.calls)


async def test_no_mutation_of_an_answer_fails_a_turn(world):
    for seed in range(25):
        send = mutated(Random(seed))
        answers = [Tampered([use("read_pages", names=["li"]), use("search", query="x")], send)]
        answers.append(Tampered("Done.", send))
        world.model.script = lambda asked, answers=answers: answers.pop(0) if answers else "Done."
        await world.slack.say(NORA, "@Relay why?", ENGINEERING)
        await until(lambda seed=seed: len(world.log("outcome", "parked")) > seed, 60)
    assert [line["outcome"] for line in world.log("outcome")] == ["replied"] * 25
    assert not world.log("failed")
    assert all("signature" in refusal for refusal in world.model.refusals)


async def test_an_event_that_fails_three_times_is_parked_and_can_be_run_again(world, monkeypatch):
    world.model.script = by_event(first=[act("send_message", to="li", text="Once."), "First."], second=["Second."])
    with monkeypatch.context() as broken:
        broken.setattr("relay.brain.loop.Loop._conclude", None)
        await world.slack.say(MARCUS, "first")
        [parked] = await until(lambda: world.log("parked"))
    assert len(world.log("failed")) == 2
    assert "I could not finish this" in said(world, MARCUS)[0]
    assert f"retry {parked['event']}" in said(world, NORA)[0]

    await world.slack.say(MARCUS, "second")
    await outcomes(world, 1)
    assert [line async for line in world.relay.converse(f"retry {parked['event']}", "", True)][-1][
        "outcome"
    ] == "obeyed"
    await outcomes(world, 3)
    assert [text.partition("\n")[0] for text in said(world, MARCUS)[1:]] == ["Second.", "First."]
    assert said(world, LI) == ["Once."]
    assert len(world.model.calls) == 3


async def test_a_permanent_refusal_is_not_tried_again(world):
    gate = Gate("Nobody will read this.")
    world.model.script = moves(gate)
    await world.slack.say(MARCUS, "@Relay why?", ENGINEERING)
    await until(gate.reached.is_set)
    del world.slack.workspace.channels[ENGINEERING]
    gate.opened.set()
    await until(lambda: world.log("parked"))
    assert sum("Nobody will" in str(call.arguments) for call in world.slack.calls_to("chat.postMessage")) == 1
    assert "is parked" in said(world, NORA)[0]


async def test_a_turn_resumes_after_the_kernel_and_the_tools_changed(unstarted, monkeypatch):
    world, gate = unstarted, Gate("Resumed.")
    monkeypatch.setattr("relay.app.wiring.DRAIN_SECONDS", 0)
    world.model.script = moves(act("send_message", to="li", text="Once."), gate)
    async with world.serving():
        await world.slack.say(NORA, "Go")
        await until(gate.reached.is_set)
    (world.workspace.root / "kernel.md").write_text("You are someone new.")
    monkeypatch.setattr(issues.IssueTools, "tools", lambda self: [])
    gate.opened.set()
    async with world.serving():
        await outcomes(world, 1)
        await world.slack.say(MARCUS, "Again")
        await outcomes(world, 2)
    _, interrupted, resumed, fresh, _ = world.model.asked
    assert resumed.body == interrupted.body
    assert "write_issue" in resumed.tools
    assert "write_issue" not in fresh.tools
    assert fresh.body["system"][0]["text"] == "You are someone new."
    assert said(world, LI) == ["Once.", "Once."]
    assert not world.model.refusals


async def test_what_was_said_during_downtime_or_a_reconnect_is_answered_once(unstarted):
    world = unstarted
    environment = world.environment(socket_mode=True)
    world.model.script = lambda asked: f"Re {asked.events[0]['text']}"
    async with world.serving(environment):
        await world.slack.say(NORA, "before")
        await outcomes(world, 1)
    world.linear.webhook_url = None
    world.clock.move_to(world.clock.now() + timedelta(hours=5))
    await world.slack.say(MARCUS, "@Relay meanwhile", ENGINEERING)
    await world.linear.comment(world.linear_users["nora"], next(iter(world.linear.issues)), "@relay here too")
    async with world.serving(environment):
        await outcomes(world, 3)
        await world.slack.disconnect(warn=False)
        lost = await world.slack.say(LI, "in the gap")
        await outcomes(world, 4)
    assert not any(delivery.acknowledged for delivery in world.slack.deliveries(lost))
    assert said(world) == ["Re before", "Re meanwhile", "Re in the gap"]
    assert [post.readable for post in world.linear.posts] == ["Re here too"]


@pytest.mark.settings('[graph]\nremote = "../remote.git"\nsync_seconds = 0.3')
async def test_the_remote_gets_the_graph_and_a_conflict_loses_nothing(unstarted, tmp_path):
    world, clone, page = unstarted, tmp_path / "clone", "graph/tasks/outage.md"
    remote, away = tmp_path / "remote.git", tmp_path / "away.git"
    git(tmp_path, "init", "--bare", "--initial-branch=main", str(remote))
    world.model.script = by_event(
        open=[open_task(), note("outage", "- Start"), "Open."], more=[note("outage", "- Ours"), "OK."]
    )

    async def pushed(text):
        async with asyncio.timeout(30):
            while text.encode() not in git(remote, "show", f"main:{page}", ok=(0, 128)):
                await asyncio.sleep(0.2)

    async with world.serving():
        await world.slack.say(MARCUS, "open")
        await pushed("- Start")
        remote.rename(away)
        git(tmp_path, "clone", str(away), str(clone))
        (clone / page).write_text((clone / page).read_text() + "- Theirs\n")
        git(clone, "-c", "user.name=Li", "-c", "user.email=li@example.com", "commit", "-am", "Add a line")
        git(clone, "push")
        await world.slack.say(MARCUS, "more")
        await outcomes(world, 2)
        away.rename(remote)
        await pushed("- Ours\n- Theirs")
        assert "changed both here and on the remote" in (await until(lambda: said(world, NORA)))[0]

        hook = remote / "hooks" / "pre-receive"
        hook.write_text("#!/bin/sh\nexit 1\n")
        hook.chmod(0o755)
        (world.workspace.root / page).write_text("---\ntitle: Rewritten\n---\n")
        await until(lambda: "remote refused Relay" in said(world, NORA)[-1], 30)


async def test_an_assignment_that_linear_counts_as_part_of_creation_is_answered_once(unstarted):
    world, nora = unstarted, unstarted.linear_users["nora"]
    async with world.serving():
        issue = world.linear.add_issue("BG", "Webhooks fail", creator=nora)
        await world.linear.assign_to_relay(nora, issue.identifier)
        await world.settled()
    issue.history.clear()
    listings = len(world.linear.calls_to("issues"))
    async with world.serving():
        await until(lambda: len(world.linear.calls_to("issues")) > listings)
        await world.settled()
    assert len(world.linear.posts) == 1


@pytest.mark.parametrize("ahead", [timedelta(minutes=4), timedelta(days=1)])
async def test_catching_up_finds_what_was_said_after_a_clock_that_was_ahead_marked_its_place(unstarted, ahead):
    world, right = unstarted, unstarted.clock

    async def caught_up(relay):
        await until(lambda: relay.journal.get("caught up", "slack") == world.clock.now().isoformat(), 60)

    async with world.serving() as relay:
        await caught_up(relay)
    world.clock = SimulatedClock(right.now() + ahead)
    async with world.serving() as relay:
        await caught_up(relay)
    world.clock, world.slack.events_url = right, None
    right.move_to(right.now() + timedelta(seconds=10))
    await world.slack.say(NORA, "Missed")
    right.move_to(right.now() + timedelta(minutes=10))
    async with world.serving():
        await outcomes(world, 1)
    assert said(world) == ["OK."]
