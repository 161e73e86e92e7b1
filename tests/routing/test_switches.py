"""Stopping Relay, and taking back what it did, with no model involved."""

import pytest

from relay.sandbox.standin import Fault
from tests.people import approval_requests, click, command, posted_to, say
from tests.scripts import ENGINEERING, LI, MARCUS, NORA, PLANNING, Gate, act, by_event, moves, note, open_task, until

TELL_LI = act("send_message", to="li", text="Roll back")
SHADOW = '[slack]\nshadow = "#support"\nwatch = ["#engineering", "#planning"]\n'
REVIEW = "C0SUPPORT"


async def test_quiet_ends_the_running_turn_and_keeps_relay_out_until_unquiet(world):
    world.model.script = gate = Gate([TELL_LI])
    thread = await world.slack.say(MARCUS, "@Relay help", ENGINEERING)
    await gate.reached.wait()
    await say(world, LI, "@Relay Quiet!", ENGINEERING, thread.ts)
    gate.opened.set()
    await say(world, MARCUS, "@Relay are you there?", ENGINEERING, thread.ts)
    assert (len(world.model.calls), len(world.slack.posts)) == (1, 1)

    world.model.script = by_event(dm=[act("send_message", to=thread.thread, text="Psst"), "No."], mention=["Here."])
    await say(world, NORA, "write there anyway")
    await say(world, LI, "@Relay unquiet", ENGINEERING, thread.ts)
    await say(world, MARCUS, "@Relay are you there?", ENGINEERING, thread.ts)
    assert [post.readable for post in world.slack.posts if post.channel == ENGINEERING][1:] == [
        "I am listening again.",
        "Here.",
    ]


@pytest.mark.parametrize("word", ["stop", "quiet"])
async def test_a_send_that_waits_for_its_service_is_stopped_too(world, word):
    world.linear.faults.append(Fault("rate_limit", None, times=None, seconds=600))
    world.model.script = by_event(tell=[act("send_message", to="linear:issue:BG-41", text="Hello"), "It is pending."])
    await say(world, MARCUS, "tell them")
    assert world.relay.dispatcher.jobs()
    await say(world, MARCUS, word)
    assert not world.relay.journal.jobs("pending")


async def test_quiet_from_the_command_line_reaches_a_channels_threads_and_an_issue(unstarted):
    world = unstarted
    async with world.serving(world.environment(linear_app=True)):
        world.model.script = gate = Gate([TELL_LI])
        await world.slack.say(MARCUS, "@Relay help", ENGINEERING)
        await world.linear.delegate(world.linear_users["li"], "BG-41")
        await until(lambda: len(world.model.calls) == 2)
        async for _ in world.relay.converse("quiet #engineering", "", command=True):
            pass
        await command(world, "quiet linear:issue:BG-41")
        gate.opened.set()
        assert [session.status for session in world.linear.sessions] == ["complete"]
        assert [line["outcome"] for line in world.log("outcome")].count("stopped") == 2

        world.model.script = moves(act("write_issue", key="BG-41", priority="urgent"), "No.")
        await say(world, NORA, "change it anyway")
        assert not world.log("issue")
        assert not posted_to(world, LI)


async def test_pause_holds_turns_and_approved_calls_across_a_restart_and_loses_nothing(unstarted):
    world = unstarted
    async with world.serving():
        gate = Gate([TELL_LI])
        world.model.script = by_event(
            close=[act("write_issue", key="BG-41", state="Done"), "Asked."], tell=[gate, "Told."]
        )
        await say(world, MARCUS, "close it")
        await say(world, MARCUS, "pause")
        assert "Only an admin" in posted_to(world, MARCUS)[-1]
        await world.slack.say(MARCUS, "tell Li")
        await gate.reached.wait()
        await world.slack.say(NORA, "pause")
        await until(lambda: "Paused" in posted_to(world, NORA)[-1])
        gate.opened.set()
        await click(world, NORA, approval_requests(world)[0])
    async with world.serving():
        await world.settled()
        assert "Relay is paused" in await command(world, "backlog")
        assert not posted_to(world, LI)
        assert not world.log("issue")
        await command(world, "resume")
        assert posted_to(world, LI) == ["Roll back"]
        assert len(world.log("issue")) == 1


@pytest.mark.settings(SHADOW)
async def test_in_shadow_mode_only_askers_and_the_review_channel_hear_from_relay(world):
    acts = [open_task(), TELL_LI, act("write_issue", key="BG-41", priority="urgent")]
    acts.append(act("write_issue", title="Fix it", description=""))
    runbook = act("create_page", kind="runbook", name="restart", title="Restart", body="Turn it off and on.")
    world.model.script = by_event(dm=[acts, "On it."], message=[runbook, "I noticed."], decision=["It is written."])
    await say(world, MARCUS, "webhooks fail")
    await say(world, MARCUS, "restarting helps", ENGINEERING)
    await say(world, NORA, "restarting helps here too", PLANNING)
    [request] = approval_requests(world)
    await click(world, NORA, request)

    assert {post.channel for post in world.slack.posts} == {world.slack.dm_channel(MARCUS), REVIEW}
    review = "\n".join(post.readable for post in world.slack.posts if post.channel == REVIEW)
    for shown in ("Would send to Li Zhou", "Would set BG-41", "Would create", "Recorded in", "It is written."):
        assert shown in review
    assert not world.log("issue")


async def test_undo_reverts_a_turns_pages_keeps_later_work_and_lists_what_was_sent(world):
    first = [note("li", "- Billing", "Owns"), TELL_LI, act("write_issue", key="BG-41", priority="urgent")]
    world.model.script = by_event(first=[first, "Done."], second=[open_task(), "Done."])
    await say(world, MARCUS, "first")
    await say(world, MARCUS, "second")
    event, calls = world.log("route")[0]["event"], len(world.model.calls)
    await say(world, MARCUS, f"undo {event}")
    assert "Only an admin" in posted_to(world, MARCUS)[-1]

    answer = await command(world, f"undo {event}")
    assert all(part in answer for part in ("Because of edit_page", f"slack:dm:{LI}", "linear:issue:BG-41"))
    assert "Billing" not in world.git("show", "HEAD:graph/team/li.md")
    assert "Looking" in world.git("show", "HEAD:graph/tasks/outage.md")
    assert "already reverted" in await command(world, f"undo {event}")
    assert len(world.model.calls) == calls
