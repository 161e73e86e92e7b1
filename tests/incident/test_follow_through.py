"""After the first answer: chasing, corrections, departures, merges and looking back."""

import pytest

from tests.people import approval_requests, click, posted_to, results, say, wait
from tests.scripts import (
    DANA,
    LI,
    MARCUS,
    NORA,
    SAM,
    SILENT,
    act,
    by_event,
    moves,
    open_task,
    until,
    use,
)

ASK_LI = act(
    "send_message", to="li", task="outage", text="Who owns the callback?", reason="Asked who owns the callback"
)
RESOLVE = act("edit_page", name="outage", edits=[{"field": "status", "text": "resolved"}], reason="The fix held")


async def page(world, name="outage"):
    return await world.relay.graph.read(name)


async def set_hours(world, person, lines):
    path = world.workspace.root / f"graph/team/{person}.md"
    path.write_text(path.read_text().replace("role:", f"{lines}\nrole:"))
    await world.relay.graph.refresh()


async def test_a_question_is_owed_nudged_once_and_then_escalated(world):
    def nag(asked):
        thread = world.slack.posts[0].thread
        again = [act("send_message", to=to, text=f"Still waiting, {to}") for to in ("li", thread)]
        escalate = act("send_message", to="nora", text="Li is silent. Who else?", reply_by="1h")
        return [*again, escalate] if "escalate" in asked.events[0]["text"] else again

    world.model.script = by_event(blank=[[open_task(), ASK_LI], SILENT], follow_up=[nag, SILENT])
    await say(world, DANA, "The page is blank")
    assert (await page(world)).section(
        "Follow-ups"
    ) == "- [ ] 2026-03-03 09:00 UTC, waiting for [[li]]: Asked who owns the callback"
    for _ in range(5):
        await wait(world, days=1)

    assert len(posted_to(world, LI)) == 2
    assert len(posted_to(world, NORA)) == 1
    assert "escalate" in world.model.asked[-1].events[0]["text"]
    assert not world.relay.graph.index.follow_ups()


async def test_what_is_not_urgent_waits_for_working_hours(world):
    await set_hours(world, "li", "timezone: America/Los_Angeles")
    await set_hours(world, "marcus", "timezone: Asia/Tokyo\nhours: 8am-4pm")
    urgent = act("send_message", to="marcus", task="outage", text="It is down.", urgent=True)
    world.model.script = by_event(blank=[[open_task(), ASK_LI, urgent], SILENT], follow_up=[ASK_LI, SILENT])
    await say(world, DANA, "The page is blank")
    assert len(posted_to(world, MARCUS)) == 1
    await wait(world, hours=7, minutes=59)
    assert not posted_to(world, LI)
    await wait(world, minutes=1)
    assert "Who owns the callback?" in world.model.asked[-1].events[0]["text"]
    assert len(posted_to(world, LI)) == 1


async def test_a_theory_that_falls_lists_who_holds_it_and_where(world):
    theory = act(
        "record_theory", task="outage", status="suspected", claim="DNS", disproof="It resolves", evidence="Timeouts"
    )
    tell = act("send_message", to="sam", task="outage", text="It is DNS.", reason="It is probably DNS")
    ruled_out = act("record_theory", task="outage", number=1, status="ruled out", evidence="It resolves")
    world.model.script = by_event(
        down=[[open_task(), theory, tell], "A private word on DNS."], resolves=[ruled_out, SILENT]
    )
    await say(world, DANA, "All is down")
    await say(world, MARCUS, "DNS resolves fine")
    assert results(world)[0].splitlines()[1:] == [
        f"- 2026-03-02 09:00 [[sam]] in {world.slack.posts[0].thread}: It is probably DNS",
        f"- 2026-03-02 09:00 [[dana]] in slack:dm:{DANA}: answered, from the task as it stood",
    ]


@pytest.mark.parametrize("change", ["edit", "delete"])
async def test_a_change_to_a_message_that_was_relied_on_comes_with_those_who_were_told(world, change):
    tell = act("send_message", to="sam", task="outage", text="Acme is down.", reason="Acme is down")
    world.model.script = moves([open_task(), tell], SILENT)
    message = await say(world, DANA, "Acme is down")
    world.model.script = moves(SILENT)
    await (world.slack.edit(message, "TechFlow is down") if change == "edit" else world.slack.delete(message))
    await world.settled()
    assert world.log("route")[-1]["task"] == "outage"
    assert "[[sam]] in slack:thread:" in world.model.asked[-1].events[0]["notes"][0]


async def test_someone_deactivated_is_marked_gone_and_their_work_is_listed(world):
    world.model.script = moves([open_task(body="## People\n- [[li]](owns the fix)"), ASK_LI], SILENT)
    await say(world, DANA, "The page is blank")
    calls = len(world.model.calls)
    await world.slack.deactivate(LI)
    await world.settled()
    [notice] = posted_to(world, NORA)
    for expected in ("Li Zhou was deactivated", "owns the fix", "Asked who owns the callback", "Integration set-up"):
        assert expected in notice
    assert len(world.model.calls) == calls

    world.model.script = moves(act("send_message", to="li", text="Hello"), SILENT)
    await say(world, DANA, "Ask again")
    assert "Li Zhou (gone)" in world.model.asked[-1].desk
    assert "has left" in results(world)[0]

    await world.slack.change_user(LI, extra={})
    await say(world, LI, "I am back")
    assert not world.relay.graph.index.require("li").status


async def test_a_merged_task_hands_on_its_threads_and_follow_ups(world):
    merge = act("edit_page", name="outage", edits=[{"field": "merged_into", "text": "bigger"}])
    ask_sam = act("send_message", to="sam", task="outage", text="How many?")
    world.model.script = by_event(blank=[[open_task(), open_task("bigger"), ASK_LI, ask_sam, merge], SILENT])
    await say(world, DANA, "The page is blank")
    await say(world, SAM, "Forty", thread_ts=world.slack.posts[1].ts)
    await wait(world, days=1)
    assert [(line["intent"], line["task"]) for line in world.log("route")[1:]] == [
        ("dm", "bigger"),
        ("follow_up", "bigger"),
    ]


@pytest.mark.settings('[overview]\nchannel = "#general"\nday = "Friday"\ntime = "16:00"\ntimezone = "Europe/Paris"\n')
async def test_the_week_comes_from_one_call_and_on_a_schedule(world):
    world.model.script = by_event(
        blank=[[open_task(), open_task("signup"), ASK_LI, RESOLVE], SILENT],
        schedule=[use("overview"), lambda asked: asked.results[0]["content"]],
    )
    await say(world, DANA, "The page is blank")
    await wait(world, days=4, hours=5, minutes=59)
    assert len(world.slack.posts) == 1
    for _ in range(2):
        await wait(world, minutes=1)
    [summary] = world.slack.posts[1:]
    assert summary.channel == "C0GENERAL"
    assert summary.readable.index("outage") < summary.readable.index("signup")


async def test_app_home_shows_a_person_what_is_theirs(world):
    close = act("write_issue", key="BG-41", state="Canceled")
    world.model.script = moves([open_task(title="Blank page"), ASK_LI, close], SILENT)
    await say(world, DANA, "The page is blank")
    for user in (LI, NORA):
        await world.slack.open_home(user)
    await until(lambda: world.slack.home(LI) and world.slack.home(NORA))
    assert "on Blank page: Asked who owns the callback" in world.slack.home(LI)
    assert "closes or reopens an issue" in world.slack.home(NORA)
    assert "issue" not in world.slack.home(LI)


async def test_four_hundred_closed_tasks_add_three_rows_to_the_desk(unstarted):
    world = unstarted
    for number in range(400):
        text = f"---\ntitle: Webhook queue stalled {number}\nstatus: resolved\n---\n## Fix\n{'Restarted it. ' * 100}\n"
        (world.workspace.root / f"graph/tasks/old-{number}.md").write_text(text)
    async with world.serving():
        await say(world, DANA, "The webhook queue stalled")
        await say(world, LI, "Good morning")
    similar, unrelated = (asked.desk for asked in world.model.asked)
    assert similar.count("[[old-") == 3
    assert len(similar.partition("<similar_past_incidents>")[2].partition("</similar_past_incidents>")[0]) in range(
        1, 1500
    )
    assert "[[old-" not in unrelated


async def test_each_held_message_is_sent_unless_it_went_as_urgent(world):
    await set_hours(world, "li", "timezone: America/Los_Angeles")
    texts = ["Rotate the key.", "Acme wants a call.", "The pool is full."]

    def tell(text, **more):
        return act("send_message", to="li", task="outage", text=text, reason=text[:8], **more)

    world.model.script = by_event(
        blank=[[open_task(), *map(tell, texts), tell("The pool is full now!", urgent=True)], SILENT],
        follow_up=[lambda asked: tell(asked.events[0]["text"].partition("The draft: ")[2]), SILENT],
    )
    await say(world, DANA, "The page is blank")
    await wait(world, hours=8)
    assert sorted(posted_to(world, LI)[1:]) == sorted(texts[:2])


@pytest.mark.settings('[approvals.rules]\nsend_message = "ask"\n')
async def test_leave_to_write_to_someone_holds_once_their_thread_is_open_and_chased(world):
    again = act("send_message", to="li", task="outage", text="And who deploys it?")
    world.model.script = by_event(blank=[[open_task(), ASK_LI, again], SILENT])
    await say(world, DANA, "The page is blank")
    for request in approval_requests(world):
        await click(world, NORA, request)
    assert len(posted_to(world, LI)) == 2
    assert not world.relay.approvals.pending()


async def test_a_post_mortem_is_never_written_into_a_runbook_of_that_name(world):
    runbook = world.workspace.root / "graph/runbooks/postmortem-outage.md"
    runbook.parent.mkdir(exist_ok=True)
    runbook.write_text(text := "---\ntitle: After an outage\n---\n## Timeline\nUse UTC.\n")
    await world.relay.graph.refresh()
    world.model.script = moves([open_task(), RESOLVE], SILENT)
    await say(world, DANA, "It is over")
    assert runbook.read_text() == text
    assert "No post-mortem" in results(world)[1]


async def test_two_questions_to_one_person_are_both_owed_and_share_one_nudge(world):
    second = act("send_message", to="li", task="outage", text="And since when?", reason="Asked since when")
    world.model.script = moves([open_task(), ASK_LI, second], SILENT)
    await say(world, DANA, "The page is blank")
    [owed] = world.relay.graph.index.follow_ups()
    assert owed.note == "Asked who owns the callback; Asked since when"
