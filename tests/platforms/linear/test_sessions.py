import asyncio
from datetime import timedelta

import pytest

from relay.core.errors import Transient
from relay.core.events import Intent, Sender
from relay.core.messages import ActKey, Outgoing
from relay.platforms.linear import LinearPlatform
from relay.platforms.linear.sessions import FAREWELL
from relay.sandbox.standin import Fault
from tests.scripts import until


async def mention(agent):
    await agent.linear.comment(agent.nora, "BG-42", "@relay why?")
    return Intent.MENTION, "why?"


async def mention_in_a_reply(agent):
    root = await agent.linear.comment(agent.marcus, "BG-42", "Odd.")
    agent.linear.deliveries.clear()
    await agent.linear.comment(agent.nora, "BG-42", "@relay why?", parent=root)
    return Intent.MENTION, "why?"


async def delegation(agent):
    await agent.linear.delegate(agent.nora, "BG-42")
    return Intent.ASSIGNMENT, "Webhooks fail\n\nAbout 3% at peak."


async def delegation_at_creation(agent):
    await agent.linear.create_issue(agent.nora, "BG", "Slow", "Very.", delegate=agent.linear.relay)
    return Intent.ASSIGNMENT, "Slow\n\nVery."


async def mention_in_a_description(agent):
    await agent.linear.create_issue(agent.nora, "BG", "Slow", "@relay why?")
    return Intent.MENTION, "Slow\n\nwhy?"


OPENINGS = [mention, mention_in_a_reply, delegation, delegation_at_creation, mention_in_a_description]


def said(agent):
    return [activity.type for activity in agent.linear.activities if activity.user is agent.linear.relay]


def assert_one_answer_in_the_session(agent, turns, expected):
    assert [(turn.intent, turn.text) for turn in turns] == [expected]
    assert (turns[0].actor, turns[0].sender) == (agent.nora.id, Sender.MEMBER)
    assert [post.body for post in agent.linear.posts] == ["On it."]
    assert said(agent) == ["thought", "response"]
    assert [session.status for session in agent.linear.sessions] == ["complete"]


@pytest.mark.parametrize("opening", [delegation, mention_in_a_reply])
@pytest.mark.parametrize("order", [list, reversed])
async def test_linears_placeholder_is_known_by_its_mark_whatever_its_words(agent, opening, order):
    agent.linear.placeholder, agent.linear.webhooks.held, since = "A session with @relay.", True, agent.clock.now()
    expected, turns = await opening(agent), []
    for delivery in order(list(agent.linear.deliveries)):
        await agent.linear.redeliver(delivery)
        turns += await agent.run_turns()
    await agent.catch_up(since)
    assert_one_answer_in_the_session(agent, turns + await agent.run_turns(), expected)
    assert not any("A session" in message.text for message in await agent.platform.read("linear:issue:BG-42", 10))


async def test_a_person_may_use_the_placeholders_words(agent):
    await agent.linear.comment(agent.nora, "BG-42", "This thread is for an agent session, @relay right?")
    expected = Intent.MENTION, "This thread is for an agent session, right?"
    assert_one_answer_in_the_session(agent, await agent.run_turns(), expected)


@pytest.mark.parametrize("opening", OPENINGS)
@pytest.mark.parametrize("order", [list, reversed])
@pytest.mark.parametrize("between", ["nothing", "a turn", "a restart", "a turn and a restart"])
async def test_two_deliveries_give_one_turn_and_a_closed_session(agent, opening, order, between):
    agent.linear.webhooks.held = True
    expected = await opening(agent)
    turns = []
    for delivery in order(list(agent.linear.deliveries)):
        await agent.linear.redeliver(delivery)
        if "turn" in between:
            turns += await agent.run_turns()
        if "restart" in between:
            await agent.restart()
    turns += await agent.run_turns()
    await agent.linear.redeliver()
    turns += await agent.run_turns()
    assert_one_answer_in_the_session(agent, turns, expected)


@pytest.mark.parametrize("opening", OPENINGS)
@pytest.mark.parametrize("categories", [{"AgentSessionEvent"}, {"Issue", "Comment"}])
async def test_either_category_alone_is_enough(agent, opening, categories):
    agent.linear.webhooks.categories = categories
    expected = await opening(agent)
    turns = [turn for turn in await agent.events() if turn.addressed]
    await agent.answer(turns[0])
    assert_one_answer_in_the_session(agent, turns, expected)


@pytest.mark.parametrize("opening", OPENINGS)
async def test_catching_up_and_a_late_retry_give_one_turn(agent, opening):
    agent.linear.webhooks.held = True
    expected = await opening(agent)
    await agent.catch_up(agent.clock.now())
    turns = await agent.run_turns()
    await agent.restart()
    await agent.linear.redeliver()
    assert await agent.events() == []
    assert_one_answer_in_the_session(agent, turns, expected)


@pytest.mark.parametrize("opening", [mention, delegation, mention_in_a_description])
async def test_an_app_without_sessions_answers_with_a_comment(agent, opening):
    agent.linear.relay.supports_agent_sessions = False
    expected = await opening(agent)
    assert [(turn.intent, turn.text) for turn in await agent.run_turns()] == [expected]
    assert [(post.body, post.session) for post in agent.linear.posts] == [("On it.", None)]
    assert await agent.events() == []


async def test_a_delegation_waits_for_a_session_that_linear_creates_late(agent):
    agent.linear.relay.supports_agent_sessions = False
    expected = await delegation(agent)
    agent.linear.relay.supports_agent_sessions = True
    looked = asyncio.Event()
    agent.linear.observer = lambda moment, call: (moment, call.operation) == ("after", "agentSessions") and looked.set()
    turns = asyncio.create_task(agent.run_turns())
    await looked.wait()
    agent.linear.workspace.open_session(agent.nora, agent.issue, None)
    assert_one_answer_in_the_session(agent, await turns + await agent.run_turns(), expected)


@pytest.mark.parametrize("restart", [False, True])
async def test_a_session_created_after_the_answer_is_closed_without_a_second_one(agent, restart):
    agent.linear.relay.supports_agent_sessions = False
    comment = await agent.linear.comment(agent.nora, "BG-42", "@relay why?")
    await agent.run_turns()
    if restart:
        await agent.restart()
    agent.linear.relay.supports_agent_sessions = True
    agent.linear.workspace.open_session(agent.nora, agent.issue, comment)
    assert await agent.run_turns() == []
    assert [post.body for post in agent.linear.posts] == ["On it.", FAREWELL]
    assert agent.linear.sessions[0].status == "complete"


async def test_the_first_activity_does_not_wait_for_the_turn(agent):
    await mention(agent)
    await agent.events()
    assert said(agent) == ["thought"]


@pytest.mark.parametrize("categories", [{"AgentSessionEvent"}, {"Comment"}, {"AgentSessionEvent", "Comment"}])
async def test_a_prompt_is_a_mention_in_the_same_thread(agent, categories):
    await delegation(agent)
    posted = await agent.answer(await agent.event())
    agent.linear.webhooks.categories = categories
    await agent.linear.prompt(agent.marcus, "BG-42", "approve 3f2a")
    [turn] = await agent.run_turns()
    assert (turn.intent, turn.text, turn.thread) == (Intent.MENTION, "approve 3f2a", posted.thread)
    assert said(agent) == ["thought", "response"] * 2


async def test_stop_is_a_command_and_gets_one_response(agent):
    await mention(agent)
    stopped = await agent.event()
    await agent.linear.stop(agent.nora, "BG-42")
    stop = await agent.event()
    assert (stop.intent, stop.text, stop.queue) == (Intent.COMMAND, "stop", stopped.queue)
    await agent.answer(stop, "Stopped.")
    await agent.platform.dismiss(stopped, ActKey("dismiss"))
    assert said(agent) == ["thought", "response"]


async def test_dismissing_closes_a_session_once(agent):
    await mention(agent)
    event = await agent.event()
    await agent.platform.dismiss(event, ActKey("dismiss"))
    await agent.restart()
    await agent.platform.dismiss(event, ActKey("dismiss", repeat=True))
    assert said(agent) == ["thought", "response"]


async def test_dismissing_chatter_costs_no_request(agent):
    await agent.linear.comment(agent.nora, "BG-42", "Lunch?")
    event = await agent.event()
    agent.linear.calls.clear()
    await agent.platform.dismiss(event, ActKey("dismiss"))
    assert agent.linear.calls == []


async def test_a_response_whose_answer_was_lost_is_not_doubled(agent):
    await mention(agent)
    event = await agent.event()
    agent.linear.faults.append(Fault("drop_answer", "agentActivityCreate"))
    with pytest.raises(Transient):
        await agent.answer(event)
    await agent.restart()
    await agent.answer(event, repeat=True)
    assert said(agent) == ["thought", "response"]


async def test_a_mention_added_by_an_edit_is_answered(agent):
    comment = await agent.linear.comment(agent.nora, "BG-42", "why?")
    await agent.events()
    await agent.linear.edit_comment(comment, "@relay why?")
    [turn] = [event for event in await agent.events() if event.addressed]
    await agent.answer(turn)
    assert_one_answer_in_the_session(agent, [turn], (Intent.MENTION, "why?"))


async def test_delegating_again_is_a_new_turn(agent):
    await delegation(agent)
    await agent.run_turns()
    await agent.linear.update(agent.nora, "BG-42", delegate=None)
    assert (await agent.event()).text == "Delegate changed from Relay to nobody."
    agent.clock.move_to(agent.clock.now() + timedelta(seconds=5))
    await delegation(agent)
    assert [turn.intent for turn in await agent.run_turns()] == [Intent.ASSIGNMENT]
    assert [session.status for session in agent.linear.sessions] == ["complete", "complete"]


async def test_editing_a_response_adds_the_new_text_once(agent):
    await mention(agent)
    posted = await agent.answer(await agent.event(), "Approve?")
    for _ in range(2):
        await agent.platform.edit(posted.id, Outgoing("Approved."), ActKey("edit"))
    assert [post.body for post in agent.linear.posts] == ["Approve?", "Approved."]


async def test_a_mention_under_a_new_name_is_known_by_its_session(agent):
    await agent.platform.start()
    agent.linear.relay.display_name = "oncall"
    agent.linear.webhooks.held = True
    await agent.linear.comment(agent.nora, "BG-42", "@oncall why?")
    turns = []
    for delivery in list(agent.linear.deliveries):
        await agent.linear.redeliver(delivery)
        turns += await agent.run_turns()
    assert_one_answer_in_the_session(agent, turns, (Intent.MENTION, "@oncall why?"))


async def test_a_sign_of_progress_that_lands_after_the_next_process_has_answered_reopens_nothing(agent):
    await agent.linear.comment(agent.nora, "BG-42", "@relay look")
    await agent.platform.acknowledge(event := await agent.event())
    agent.linear.faults = [slow := Fault("slow", "agentActivityCreate", until=asyncio.Event())]
    earlier = agent.platform
    late = asyncio.create_task(earlier.show_progress(event, ActKey("progress")))
    await until(lambda: slow.times == 0)
    agent.platform = LinearPlatform(agent, **agent.settings)
    await agent.answer(event)
    slow.until.set()
    await late
    await earlier.close()
    assert [session.status for session in agent.linear.sessions] == ["complete"]
