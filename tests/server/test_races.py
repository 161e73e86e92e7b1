"""Things that happen at the same time."""

import asyncio
import random

import pytest

from relay.core.errors import Transient
from relay.sandbox.standin import Fault
from tests.crossing import notified, to_marcus, two_turns_write_to_marcus
from tests.scripts import (
    ENGINEERING,
    LI,
    MARCUS,
    NORA,
    PLANNING,
    SAM,
    Gate,
    act,
    by_event,
    moves,
    note,
    open_task,
    until,
)


def said(world):
    return [post.readable.partition("\n")[0] for post in world.slack.posts]


def heard(asked):
    return "Heard " + ", ".join(event["text"] for event in asked.events)


async def test_turns_and_a_hand_edit_on_one_page_all_land(world):
    world.model.script = lambda asked: "OK." if asked.step else note("li", f"- {asked.events[0]['text']}", "Notes")
    page = world.workspace.root / "graph" / "team" / "li.md"
    await asyncio.gather(*(world.slack.say(user, f"From {user}") for user in (NORA, MARCUS, SAM)))
    await until(lambda: world.log("commit"))
    with page.open("a") as file:
        file.write("- By hand\n")
    await world.settled()
    await until(lambda: "By hand" in world.git("show", "HEAD:graph/team/li.md"))
    committed = world.git("show", "HEAD:graph/team/li.md")
    assert [committed.count(line) for line in ("By hand", f"From {NORA}", f"From {MARCUS}", f"From {SAM}")] == [1] * 4


async def test_two_reports_at_once_open_one_task(world):
    def join_the_other(asked):
        result = asked.results[0]
        other = "first" if "[[first]]" in result["content"] else "second"
        return act("bind_surface", task=other) if result["is_error"] else "Opened."

    gates = {name: Gate(open_task(name)) for name in ("first", "second")}
    world.model.script = by_event(**{name: [gate, join_the_other, "Joined."] for name, gate in gates.items()})
    await world.slack.say(NORA, "@Relay first", ENGINEERING)
    await world.slack.say(MARCUS, "@Relay second", ENGINEERING)
    await until(lambda: all(gate.reached.is_set() for gate in gates.values()))
    for gate in gates.values():
        gate.opened.set()
    await world.settled()
    assert sorted(said(world)) == ["Joined.", "Opened."]
    [task] = filter(None, map(world.relay.graph.index.get, gates))
    assert len(task.surfaces) == 2


@pytest.mark.parametrize(("task", "fault"), [("outage", "slow"), ("", "slow"), ("outage", "drop_answer")])
async def test_a_reply_that_beats_the_binding_of_its_thread_is_not_lost(world, monkeypatch, task, fault):
    platform = world.relay.connections.platforms.all["slack"]
    post = platform.post

    async def post_and_hear_back_late(surface, *arguments):
        posted = await post(surface, *arguments)
        monkeypatch.undo()
        await world.slack.say(LI, "mine", ENGINEERING, world.slack.posts[-1].ts)
        await asyncio.sleep(0.2)
        if fault == "drop_answer":
            raise Transient("Slack's answer was lost.")
        return posted

    monkeypatch.setattr(platform, "post", post_and_hear_back_late)
    ask = act("send_message", to="#engineering", text="Anyone?", task=task)
    world.model.script = by_event(dm=[[open_task(), ask], "Asked."], mine=["Thanks."])
    await world.slack.say(NORA, "Ask")
    await world.settled()
    assert sorted(said(world)) == ["Anyone?", "Asked.", "Thanks."]
    assert world.log("route")[-1]["task"] == task


async def test_a_retry_stays_where_its_first_try_went_though_another_turn_opened_a_thread(world):
    world.slack.faults = [Fault("drop_answer", "chat.postMessage")]
    look_up = Fault("rate_limit", "conversations.history", times=None, seconds=1)

    def refuse_look_ups(moment, call):
        if call.operation == "chat.postMessage" and look_up not in world.slack.faults:
            world.slack.faults.append(look_up)

    world.slack.observer = refuse_look_ups
    await two_turns_write_to_marcus(world)
    world.slack.observer, world.slack.faults = lambda moment, call: None, []
    await until(lambda: notified(world) == 2, 60)
    assert to_marcus(world) == ["From A", "From B"]


@pytest.mark.parametrize("ending", ["Slack is back", "Relay restarts", "stop"])
async def test_a_reply_waits_for_as_long_as_slack_hides_whose_thread_it_is(unstarted, monkeypatch, ending):
    world, ask = unstarted, act("send_message", to="#engineering", text="Anyone?", task="outage")
    monkeypatch.setattr("relay.routing.router.BINDING_SECONDS", 0.05)
    monkeypatch.setattr("relay.core.retry.LONGEST_DELAY", 0.1)
    world.model.script = by_event(dm=[[open_task(), ask], "Asked."], mine=["Thanks."])
    world.slack.faults = [Fault("drop_answer", "chat.postMessage"), Fault("down", "conversations.history", times=0)]
    world.slack.observer = lambda moment, call: setattr(
        world.slack.faults[1], "times", None if world.slack.posts else 0
    )
    async with world.serving():
        await world.slack.say(NORA, "Ask")
        await until(lambda: world.log("outcome"), 60)
        await world.slack.say(LI, "mine", ENGINEERING, world.slack.posts[0].ts)
        await until(lambda: any("may answer a post" in line["why"] for line in world.log("waiting")), 60)
        if ending == "stop":
            await world.slack.say(NORA, "stop")
            await until(lambda: any("does not follow" in line["why"] for line in world.log("ignored")), 60)
            return
        world.slack.observer = lambda moment, call: None
        if ending == "Slack is back":
            world.slack.faults = []
            await until(lambda: "Thanks." in said(world), 60)
    world.slack.faults = []
    async with world.serving():
        await until(lambda: len(world.log("outcome")) == 3, 60)
    assert said(world) == ["Anyone?", "Asked.", "Thanks."]
    assert world.log("route")[-1]["task"] == "outage"


async def test_a_burst_joins_one_turn_and_news_holds_back_what_it_would_post(world):
    page, reply = Gate(act("send_message", to="marcus", text="Wake up!")), Gate("Stale.")
    world.model.script = moves(page, reply, heard)
    await world.slack.say(NORA, "a")
    await until(page.reached.is_set)
    for text in ("b", "c", "never mind"):
        await world.slack.say(NORA, text)
    page.opened.set()
    await until(reply.reached.is_set)
    await world.slack.say(NORA, "fixed")
    reply.opened.set()
    await world.settled()
    assert said(world) == ["Heard a, b, c, never mind, fixed"]
    assert "Not run" in world.model.asked[-1].results[0]["content"]
    assert len(world.log("outcome")) == 5
    assert len({line["turn"] for line in world.log("outcome")}) == 1
    assert not world.model.refusals


async def test_news_does_not_disown_an_act_that_may_have_got_through(unstarted, monkeypatch):
    world = unstarted
    monkeypatch.setattr("relay.app.wiring.DRAIN_SECONDS", 0)
    world.model.script = moves(act("send_message", to="marcus", text="Wake up!"), heard)
    async with world.serving():
        world.slack.faults = [Fault("drop_answer", "chat.postMessage"), Fault("slow", "conversations.history", 0, 30)]
        world.slack.observer = lambda moment, call: setattr(world.slack.faults[1], "times", len(world.slack.posts))
        await world.slack.say(NORA, "a")
        await until(lambda: world.slack.posts)
        await world.slack.say(NORA, "b")
    world.slack.faults, world.slack.observer = [], lambda moment, call: None
    async with world.serving():
        await world.settled()
    assert said(world) == ["Wake up!", "Heard a, b"]
    assert world.model.asked[-1].results[0]["content"].startswith("Sent.")


async def test_stop_ends_the_turn_and_what_waits_behind_it(world):
    gate = Gate(act("send_message", to="marcus", text="Wake up!"))
    world.model.script = by_event(go=[gate], again=["Listening."])
    await world.slack.say(NORA, "go")
    await until(gate.reached.is_set)
    await world.slack.say(NORA, "go on")
    await world.slack.say(NORA, "Stop!")
    await until(lambda: world.slack.posts)
    gate.opened.set()
    await world.slack.say(NORA, "again")
    await world.settled()
    assert said(world) == ["Stopped.", "Listening."]
    assert [line["outcome"] for line in world.log("outcome")].count("stopped") == 2


@pytest.mark.settings("[turns]\nworkers = 1")
async def test_a_stop_outlives_a_restart(unstarted, monkeypatch):
    world, gate = unstarted, Gate("Slow.")
    monkeypatch.setattr("relay.app.wiring.DRAIN_SECONDS", 0)
    world.model.script = by_event(slow=[gate], unwanted=["Unwanted."])
    async with world.serving():
        await world.slack.say(MARCUS, "slow")
        await until(gate.reached.is_set)
        await world.slack.say(NORA, "unwanted")
        await world.slack.say(NORA, "stop")
        await until(lambda: world.log("outcome"))
    gate.opened.set()
    async with world.serving():
        await world.settled()
    assert said(world) == ["Stopped.", "Slow."]


async def test_two_bots_cannot_answer_each_other_for_ever(world):
    world.slack.add_user("U0BOT", "Other bot", bot=True)
    root = await world.slack.say("U0BOT", "@Relay ping", ENGINEERING)
    for _ in range(7):
        await world.settled()
        await world.slack.say("U0BOT", "@Relay ping", ENGINEERING, root.ts)
    await world.settled()
    assert len(world.model.calls) == 5
    assert any("5 turns in a row" in line["why"] for line in world.log("ignored"))
    await world.slack.say(NORA, "carry on", ENGINEERING, root.ts)
    await world.settled()
    await world.slack.say("U0BOT", "@Relay ping", ENGINEERING, root.ts)
    await world.settled()
    assert len(world.model.calls) == 7


@pytest.mark.parametrize("seed", range(2))
async def test_any_redelivery_leaves_the_same_posts(unstarted, seed):
    world, chance, messages = unstarted, random.Random(seed), []
    environment, nora, issue = (
        world.environment(linear_app=bool(seed)),
        world.linear_users["nora"],
        next(iter(world.linear.issues)),
    )
    world.model.script = heard

    async def redeliver_some():
        again = [world.slack.redeliver(message) for message in chance.choices(messages, k=2 * bool(messages))]
        deliveries = world.linear.deliveries
        await asyncio.gather(*again, *map(world.linear.redeliver, chance.sample(deliveries, len(deliveries) // 2)))

    for half in (range(4), range(4, 8)):
        async with world.serving(environment):
            for number in half:
                if number % 2:
                    await world.linear.comment(nora, issue, f"@relay {number}")
                else:
                    messages.append(await world.slack.say(NORA, f"@Relay {number}", chance.choice([None, PLANNING])))
                await redeliver_some()
                await world.settled()
                await redeliver_some()
            await world.settled()
    assert said(world) == [f"Heard {number}" for number in (0, 2, 4, 6)]
    assert [post.readable for post in world.linear.posts] == [f"Heard {number}" for number in (1, 3, 5, 7)]
    assert len(world.log("duplicate")) > 16
