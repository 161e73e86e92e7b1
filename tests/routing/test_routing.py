"""Which event runs when, for which task, and what Linear's agent sessions see of that."""

from datetime import timedelta

import pytest

from relay.sandbox.model import Fail
from tests.people import say
from tests.scripts import ENGINEERING, LI, MARCUS, NORA, SILENT, Gate, act, by_event, moves, open_task, until


@pytest.fixture
async def agent(unstarted):
    async with unstarted.serving(unstarted.environment(linear_app=True)):
        yield unstarted


def activities(world):
    """Relay's, for each session."""
    own = [activity for activity in world.linear.activities if activity.user is world.linear.relay]
    return [[activity.type for activity in own if activity.session is session] for session in world.linear.sessions]


def started(world):
    return [asked.events[0]["text"] for asked in world.model.asked if not asked.step]


@pytest.mark.settings("[turns]\nworkers = 1")
async def test_people_go_before_machines(world):
    world.slack.add_user("U0BOT", "Monitor", bot=True)
    gate = Gate("OK.")
    world.model.script = moves(gate)
    await world.slack.say(NORA, "busy")
    await until(gate.reached.is_set)
    await world.slack.say("U0BOT", "@Relay machine", ENGINEERING)
    await world.slack.say(MARCUS, "person")
    await until(lambda: len(world.relay.dispatcher._workers._waiting) == 2)
    gate.opened.set()
    await world.settled()
    assert started(world) == ["busy", "person", "machine"]


@pytest.mark.settings("[turns]\nworkers = 2")
async def test_turns_of_one_task_take_turns_and_waiting_holds_no_worker(world):
    gate = Gate("Slow.")
    outreach = act("send_message", to="marcus", task="outage", text="Look.")
    world.model.script = by_event(
        open=[[open_task(), outreach], "Open."], slow=[gate], same=["Same."], other=["Other."]
    )
    report = await world.slack.say(NORA, "@Relay open", ENGINEERING)
    await world.settled()
    await world.slack.say(NORA, "slow", ENGINEERING, report.ts)
    await until(gate.reached.is_set)
    await world.slack.say(MARCUS, "same", thread_ts=world.slack.posts[0].ts)
    await world.slack.say(LI, "other")
    await until(lambda: world.slack.posts[-1].readable == "Other.")
    assert "same" not in started(world)
    gate.opened.set()
    await world.settled()
    assert [post.readable for post in world.slack.posts[-2:]] == ["Slow.", "Same."]


async def test_a_moved_issue_keeps_its_task_and_a_follow_up_fires_once(world):
    nora = world.linear_users["nora"]
    world.linear.add_team("OPS", "Operations")
    remind = act("commitment", task="outage", by="1h", what="Check")
    world.model.script = by_event(assignment=[[open_task(), remind], "Mine."], news=["Noted."])
    issue = await world.linear.create_issue(nora, "BG", "Slow", assignee=world.linear.relay)
    await world.settled()
    await world.linear.move(nora, issue.identifier, "OPS")
    await world.linear.comment(nora, "OPS-1", "news")
    await world.settled()
    assert (world.log("route")[-1]["surface"], world.log("route")[-1]["task"]) == ("linear:issue:OPS-1", "outage")
    assert "linear:issue:OPS-1" in world.git("show", "HEAD:graph/tasks/outage.md")

    await world.slack.say(NORA, "Chatter costs nothing", ENGINEERING)
    await world.settled()
    calls = len(world.model.calls)
    for days in (1, 10):
        world.clock.move_to(world.clock.now() + timedelta(days=days))
        await world.relay.journal.prune()
        await world.settled()
    assert [asked.events[0]["intent"] for asked in world.model.asked[calls:]] == ["follow_up"]
    assert not any("Chatter" in asked.text for asked in world.model.asked)


@pytest.mark.settings("[turns]\nworkers = 1")
async def test_sessions_are_greeted_while_they_wait_and_stop_closes_each_once(agent):
    world, gate, nora, issue = agent, Gate("Too late."), agent.linear_users["nora"], next(iter(agent.linear.issues))
    world.model.script = moves(gate)
    for text in ("@relay one", "@relay two", "@relay three"):
        await world.linear.comment(nora, issue, text)
        await until(gate.reached.is_set)
    await until(lambda: activities(world) == [["thought"]] * 3)
    await world.linear.stop(nora, issue)
    await world.settled()
    assert activities(world) == [["thought", "response"]] * 3
    assert [post.body for post in world.linear.posts if post.session is world.linear.sessions[-1]] == ["Stopped."]
    assert len(world.model.calls) == 1


async def test_no_ending_leaves_a_session_open(agent):
    world, nora, issue = agent, agent.linear_users["nora"], next(iter(agent.linear.issues))
    guest = world.linear.add_user("Gus Guest", guest=True)
    gate = Gate("Both.")
    world.model.script = by_event(silent=[SILENT], parked=[Fail(400, "invalid_request_error")], slow=[gate])
    await world.linear.comment(nora, issue, "@relay slow")
    await until(gate.reached.is_set)
    await world.linear.comment(nora, issue, "@relay joining")
    gate.opened.set()
    for user, text in [
        (nora, "silent"),
        (nora, "parked"),
        (guest, "hello"),
        (guest, "pause"),
        (nora, "quiet"),
        (nora, "ignored"),
    ]:
        await world.settled()
        await world.linear.comment(user, issue, f"@relay {text}")
    await world.settled()
    assert activities(world) == [["thought", "response"]] * 8
    assert {session.status for session in world.linear.sessions} == {"complete"}


async def test_slack_s_own_notices_get_no_turn_no_reply_and_no_page(world):
    pages = sorted(world.workspace.root.glob("graph/team/*"))
    for user in ("USLACKBOT", "USLACK"):
        world.slack.add_user(user, "Slack")
        await say(world, user, "You were added to #ops.")
    assert (world.model.calls, world.slack.posts) == ([], [])
    assert sorted(world.workspace.root.glob("graph/team/*")) == pages


@pytest.mark.settings('[slack]\nwatch = ["#later"]\n')
async def test_a_watched_channel_that_is_made_later_is_watched(world, caplog):
    for _ in range(2):
        await say(world, MARCUS, "chatter", ENGINEERING)
    assert caplog.text.count("slack.watch") == 1
    world.slack.add_channel("C0LATER", "later")
    await say(world, MARCUS, "the disk is full", "C0LATER")
    assert started(world) == ["the disk is full"]
