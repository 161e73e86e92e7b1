from datetime import timedelta

from tests.scripts import INGRESS, MARCUS, SILENT, act, by_event, open_task, use


async def test_an_issue_becomes_a_diagnosis_a_task_and_a_thread_with_its_owner(world):
    world.model.script = by_event(
        assignment=[
            [use("locate", report="webhooks fail at peak"), use("read_code", path=INGRESS)],
            [
                open_task("webhooks", body=f"## Now\nLookups before the enqueue, {INGRESS}:23-28."),
                act("write_issue", key="BG-42", state="started", priority="urgent"),
                act("send_message", to="marcus", task="webhooks", text="Can you raise the pool?", by="4h"),
            ],
            f"The lookups in `{INGRESS}:23-28` block. [[marcus]] is on it.",
        ],
        raised=[act("commitment", id="C1", state="kept", what="It is raised"), SILENT],
    )
    await world.linear.create_issue(world.linear_users["nora"], "BG", "Webhooks fail", assignee=world.linear.relay)
    await world.settled()

    [answer], [outreach] = world.linear.posts, world.slack.posts
    assert f"/{INGRESS}#L23-L28" in answer.body
    assert [user.name for user in answer.pinged] == ["Marcus Webb"]
    assert "Wrote to Marcus Webb" in answer.readable
    assert world.linear.issues["BG-42"].state.name == "In Progress"
    assert outreach.channel == world.slack.dm_channel(MARCUS)
    assert "reply in this thread" in outreach.readable
    history = world.git("log", "--format=%s|%(trailers:key=Asked-by,valueonly,separator=%x2C)")
    assert history.splitlines()[1:3] == ["Because of send_message|nora", "Because of create_page|nora"]

    await world.slack.say(MARCUS, "Pool raised", thread_ts=outreach.ts)
    await world.settled()
    assert world.log("route")[-1]["task"] == "webhooks"
    assert f"{INGRESS}:23-28@" in world.model.asked[-1].desk

    calls = len(world.model.calls)
    world.clock.move_to(world.clock.now() + timedelta(hours=5))
    await world.settled()
    assert len(world.model.calls) == calls
    assert "(kept: It is raised)" in world.git("show", "HEAD:graph/tasks/webhooks.md")
    assert not world.model.refusals
