"""While the model is away, the asker hears search results once, and the event waits."""

from relay.brain import thinking
from relay.sandbox.standin import Fault
from tests.people import say
from tests.scripts import DANA, ENGINEERING, INGRESS, moves, until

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

    for expected in ("not a diagnosis", INGRESS, "Recent commits", "Marcus Webb", "in January", "When webhooks fail"):
        assert expected in look.readable
    assert not world.slack.pinged(look)
    assert [post.readable for post in world.slack.posts[1:]] == ["It is the pool."]


async def test_an_endpoint_that_says_nothing_gives_a_first_look_without_ending_the_call(world, monkeypatch):
    monkeypatch.setattr(thinking, "SILENCE_SECONDS", 0.05)
    world.model.faults.append(Fault("slow", seconds=0.5))
    await world.slack.say(DANA, REPORT)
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
