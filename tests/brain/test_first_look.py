"""While the model is away, the asker hears search results once. While it works, they see a sign of progress."""

import asyncio
import time

import pytest

from relay.brain import progress, thinking
from relay.model import watch
from relay.model.provider import connect
from relay.platforms.linear.sessions import PROGRESS
from relay.sandbox.model import Say, Tampered
from relay.sandbox.standin import Fault
from tests.model.wire import hanging, lingering
from tests.people import say
from tests.scripts import DANA, ENGINEERING, INGRESS, Gate, moves, until, use

READ = use("read_pages", names=["marcus"])
REPORT = "About 3% of webhooks fail at ingress at peak"
PAST_TASK = "---\ntitle: Webhooks failed at peak in January\nstatus: resolved\n---\n## Now\nThe queue was full.\n"
RUNBOOK = "---\ntitle: When webhooks fail\n---\nCheck the ingress pool.\n"


async def test_an_outage_gives_one_first_look_and_the_answer_follows(unstarted):
    world = unstarted
    (world.workspace.root / "graph/tasks/january.md").write_text(PAST_TASK)
    (world.workspace.root / "graph/runbooks/webhooks.md").write_text(RUNBOOK)
    world.model.script = moves("It is the pool.")
    world.model.faults.append(Fault("down", times=None))
    async with world.serving():
        await world.slack.say(DANA, REPORT)
        await until(lambda: len(world.log("waiting")) >= 2, 20)
    async with world.serving():
        await world.settled()
        [look] = world.slack.posts
        world.model.faults.clear()
        await until(lambda: world.log("outcome"), 20)

    for expected in (
        "not a diagnosis",
        INGRESS,
        "commit times stand in",
        "Marcus Webb",
        "in January",
        "When webhooks fail",
    ):
        assert expected in look.readable
    assert not world.slack.pinged(look)
    assert [post.readable for post in world.slack.posts[1:]] == ["It is the pool."]


async def test_an_endpoint_that_says_nothing_gives_a_first_look_without_ending_the_call(world, monkeypatch):
    monkeypatch.setattr(thinking, "SILENCE_SECONDS", 0.05)
    world.model.script = gate = Gate("Late.")
    await world.slack.say(DANA, REPORT)
    await until(lambda: world.slack.posts, 60)
    gate.opened.set()
    await world.settled()
    assert ["First look" in post.readable for post in world.slack.posts] == [True, False]
    assert len(world.model.calls) == 1


async def test_a_blip_gives_no_first_look(world):
    world.model.faults.append(Fault("down"))
    await world.slack.say(DANA, REPORT)
    await world.settled()
    assert [post.readable for post in world.slack.posts] == ["OK."]


async def test_without_a_key_each_asker_hears_and_all_is_answered_once_there_is_one(unstarted):
    world = unstarted
    async with world.serving({name: value for name, value in world.environment().items() if "ANTHROPIC" not in name}):
        for text, channel in ((REPORT, None), ("And the OAuth callback is blank", None), ("chatter", ENGINEERING)):
            await world.slack.say(DANA, text, channel)
            await world.settled()
    first, second = (post.readable for post in world.slack.posts)
    assert "ANTHROPIC_API_KEY" in first
    assert "OAuthCallback.tsx" in second

    async with world.serving():
        await world.settled()
    assert [post.readable for post in world.slack.posts[2:]] == ["OK."]
    assert [event["text"] for event in world.model.asked[0].events] == [REPORT, "And the OAuth callback is blank"]


async def test_a_reply_in_relays_thread_gets_a_first_look_too(world):
    question = await say(world, DANA, "@Relay hello", ENGINEERING)
    world.model.faults.append(Fault("rate_limit", seconds=600))
    await say(world, DANA, REPORT, ENGINEERING, question.ts)
    assert INGRESS in world.slack.posts[1].readable


def looks(world):
    return ["First look" in post.readable for post in world.slack.posts]


@pytest.mark.parametrize("after", [1, 5])
async def test_a_stall_in_any_call_gives_one_first_look_and_another_try(world, monkeypatch, after):
    monkeypatch.setattr(thinking, "SILENCE_SECONDS", 0.4)
    monkeypatch.setattr(watch, "STALL_SECONDS", 0.8)
    answers = [READ, *[Tampered("Never.", hanging(after))] * 2, "It is the pool."]
    world.model.script = lambda asked: answers.pop(0)
    await world.slack.say(DANA, "checkout is down")
    await until(lambda: world.log("outcome"), 60)
    assert looks(world) == [True, False]
    assert world.slack.posts[1].readable == "It is the pool."
    assert world.log("first_look", "waiting")[0]["kind"] == "first_look"


async def test_a_model_at_work_gives_one_sign_of_progress_and_no_first_look(world, monkeypatch):
    monkeypatch.setattr(thinking, "SILENCE_SECONDS", 0.6)
    monkeypatch.setattr(progress, "LONG_SECONDS", 0.2)
    world.model.script = moves(Tampered(READ, lingering(1)), Tampered("Done.", lingering(1, after=5)))
    question = await say(world, DANA, REPORT)
    assert looks(world) == [False]
    assert sorted(question.reactions) == ["eyes", "mag"]
    assert len(world.log("progress")) == 1


async def test_a_busy_machine_is_not_taken_for_a_silent_model(world, monkeypatch):
    def slow_import(*arguments):
        time.sleep(1.2)
        return connect(*arguments)

    async def starve(asked):
        time.sleep(1.2)
        await asyncio.sleep(0.15)
        return "Done."

    monkeypatch.setattr("relay.model.model.connect", slow_import)
    monkeypatch.setattr(thinking, "SILENCE_SECONDS", 1)
    monkeypatch.setattr(progress, "LONG_SECONDS", 0.2)
    world.model.script = starve
    question = await say(world, DANA, REPORT)
    assert looks(world) == [False]
    assert "mag" in question.reactions


@pytest.mark.settings('[slack]\nwatch = "#engineering"')
async def test_progress_shows_only_where_an_answer_is_awaited(unstarted, monkeypatch):
    world = unstarted
    monkeypatch.setattr(progress, "LONG_SECONDS", 0.05)
    world.model.script = moves(Say("Done.", stall=0.5))
    async with world.serving(world.environment(linear_app=True)) as relay:
        issue = world.linear.add_issue("BG", "Webhooks fail", creator=world.linear_users["nora"])
        await world.linear.assign_to_relay(world.linear_users["nora"], issue.identifier)
        await world.settled()
        inputs = [call.arguments["input"] for call in world.linear.calls_to("agentActivityCreate")]
        sent = list({one["id"]: one["content"] for one in inputs}.values())  # Linear takes an id once.
        assert [(one["type"], one["body"]) for one in sent[1:]] == [("thought", PROGRESS), ("response", "Done.")]
        assert "progress" in [line["kind"] async for line in relay.converse("Why?", "", False)]

        await say(world, DANA, "A note for the team.", ENGINEERING)
    assert (len(world.model.calls), len(world.log("progress"))) == (3, 2)
