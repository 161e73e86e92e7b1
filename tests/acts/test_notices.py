"""Relay's own notices outlive an outage and a crash."""

import asyncio

import pytest

from relay.sandbox.standin import Fault
from tests.scripts import MARCUS, NORA, Gate, moves, until


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr("relay.core.retry.FIRST_DELAY", 0.01)
    monkeypatch.setattr("relay.core.retry.LONGEST_DELAY", 0.1)
    monkeypatch.setattr("relay.core.limits.WRITE_SECONDS", 5)  # A shutdown may cut a try off.
    monkeypatch.setattr("relay.app.wiring.DRAIN_SECONDS", 0)


def said(world, user):
    return [post.readable for post in world.slack.posts if post.channel == world.slack.dm_channel(user)]


async def test_an_apology_a_warning_and_confirmations_arrive_once_and_in_order_after_an_outage(unstarted, monkeypatch):
    world = unstarted
    monkeypatch.setattr("relay.brain.loop.Loop._conclude", None)
    world.slack.faults = [Fault("down", "chat.postMessage", times=None)]
    async with world.serving():
        await world.slack.say(MARCUS, "Hello")
        await until(lambda: world.log("parked"), 60)
        for command in ("resume", "pause"):
            await world.slack.say(NORA, command)
        await until(lambda: len(world.log("outcome")) == 2, 60)
    assert not world.slack.posts
    world.slack.faults = [Fault("drop_answer", "chat.postMessage", times=2)]
    async with world.serving():
        await until(lambda: not world.relay.dispatcher.jobs(), 60)
    [apology] = said(world, MARCUS)
    assert apology.startswith("I could not finish this.")
    assert sum("is parked" in text for text in said(world, NORA)) == 1
    assert [text.partition(".")[0] for text in said(world, NORA) if "parked" not in text] == ["Resumed", "Paused"]


@pytest.mark.parametrize("trouble", ["a crash", "an outage"])
@pytest.mark.parametrize("ending", ["ignored", "stopped"])
async def test_a_linear_session_is_closed_though_relay_is_interrupted_as_it_drops_the_event(unstarted, ending, trouble):
    world, nora, gate = unstarted, unstarted.linear_users["nora"], Gate("Too late.")
    environment, issue = world.environment(linear_app=True), next(iter(world.linear.issues))
    world.model.script = moves(gate)
    closings = []

    def fail_to_close(call):
        if call.operation == "agentActivityCreate" and "Nothing more" in str(call.arguments):
            closings.append(call)
            return Fault("slow", until=asyncio.Event()) if trouble == "a crash" else Fault("down")
        return None

    async with world.serving(environment):
        world.linear.choose_fault = fail_to_close
        if ending == "ignored":
            await world.slack.say(NORA, f"quiet linear:issue:{issue}")
            await world.settled()
        await world.linear.comment(nora, issue, "@relay look")
        if ending == "stopped":
            await until(gate.reached.is_set, 60)
            await world.relay.dispatcher.stop(world.relay.dispatcher.jobs()[0].events[0].queue)
        await until(lambda: closings if trouble == "a crash" else world.log("waiting"), 60)
    [session] = world.linear.sessions
    assert session.status != "complete"
    world.linear.choose_fault = lambda call: None
    async with world.serving(environment):
        await until(lambda: session.status == "complete", 60)
        await world.settled()
    assert [post.readable for post in world.linear.posts] == ["Nothing more to add here."]
