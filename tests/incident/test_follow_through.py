"""After the first answer: chasing, corrections, departures, merges and looking back."""

import pytest

from tests.people import approval_requests, click, posted_to, results, say, set_fields, wait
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

ASK_LI = act("send_message", to="li", task="outage", text="Who owns the callback?", asks=["Who owns the callback"])
RESOLVE = act("edit_page", name="outage", edits=[{"field": "status", "text": "resolved"}], reason="The fix held")


async def page(world, name="outage"):
    return await world.relay.graph.read(name)


async def test_a_question_is_owed_nudged_once_and_then_escalated(world):
    def nag(asked):
        thread = world.slack.posts[0].thread
        again = [act("send_message", to=to, text=f"Still waiting, {to}") for to in ("li", thread)]
        escalate = act("send_message", to="nora", text="Li is silent. Who else?", by="1h")
        return [*again, escalate] if "escalate" in asked.events[0]["text"] else again

    world.model.script = by_event(blank=[[open_task(), ASK_LI], SILENT], follow_up=[nag, SILENT])
    await say(world, DANA, "The page is blank")
    assert (await page(world)).section(
        "Commitments"
    ) == "- [ ] C1 [[li]], by 2026-03-03 09:00 UTC: Who owns the callback"
    for _ in range(5):
        await wait(world, days=1)

    assert len(posted_to(world, LI)) == 2
    assert len(posted_to(world, NORA)) == 1
    assert all("nudged [[li]] once already" in result for result in results(world)[:2])
    assert "escalate" in world.model.asked[-1].events[0]["text"]
    assert [each.state for each in world.relay.graph.index.commitments()] == ["escalated"] * 2
    assert [line["intent"] for line in world.log("route")].count("follow_up") == 2


async def test_what_is_not_urgent_waits_for_working_hours(world):
    await set_fields(world, "li", "timezone: America/Los_Angeles")
    await set_fields(world, "marcus", "timezone: Asia/Tokyo\nhours: 8am-4pm")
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
    tell = act("send_message", to="sam", task="outage", text="It is DNS.")
    ruled_out = act("record_theory", task="outage", number=1, status="ruled out", evidence="It resolves")
    world.model.script = by_event(
        down=[[open_task(), theory, tell], "A private word on DNS."], resolves=[ruled_out, SILENT]
    )
    await say(world, DANA, "All is down")
    await say(world, MARCUS, "DNS resolves fine")
    assert results(world)[0].splitlines()[1:] == [
        f"- 2026-03-02 09:00 [[sam]] in {world.slack.posts[0].thread}: It is DNS.",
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
    for expected in ("Li Zhou was deactivated", "owns the fix", "Who owns the callback", "Integration set-up"):
        assert expected in notice
    assert len(world.model.calls) == calls

    world.model.script = moves(act("send_message", to="li", text="Hello"), SILENT)
    await say(world, DANA, "Ask again")
    assert "Li Zhou (gone)" in world.model.asked[-1].desk
    assert "has left" in results(world)[0]

    await world.slack.change_user(LI, extra={})
    await say(world, LI, "I am back")
    assert not world.relay.graph.index.require("li").status


async def test_a_merged_task_hands_on_its_threads_and_commitments(world):
    merge = act("edit_page", name="outage", edits=[{"field": "merged_into", "text": "bigger"}])
    ask_sam = act("send_message", to="sam", task="outage", text="How many?", asks=["How many"])
    world.model.script = by_event(blank=[[open_task(), open_task("bigger"), ASK_LI, ask_sam, merge], SILENT])
    await say(world, DANA, "The page is blank")
    await say(world, SAM, "Forty", thread_ts=world.slack.posts[1].ts)
    await wait(world, days=1)
    assert [(line["intent"], line["task"]) for line in world.log("route")[1:]] == [
        ("dm", "bigger"),
        ("follow_up", "bigger"),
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
    assert sorted(parts := ["In flight", "signup", "Resolved", "outage"], key=summary.readable.index) == parts


async def test_app_home_shows_a_person_what_is_theirs(world):
    close = act("write_issue", key="BG-41", state="Canceled")
    world.model.script = moves([open_task(title="Blank page"), ASK_LI, close], SILENT)
    await say(world, DANA, "The page is blank")
    for user in (LI, NORA):
        await world.slack.open_home(user)
    await until(lambda: world.slack.home(LI) and world.slack.home(NORA))
    assert "on Blank page: Who owns the callback" in world.slack.home(LI)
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


async def test_held_messages_share_one_turn_in_the_morning_but_for_one_that_went_as_urgent(world):
    await set_fields(world, "li", "timezone: America/Los_Angeles")
    texts = ["Rotate the key.", "Acme wants a call.", "The pool is full."]

    def tell(text, **more):
        return act("send_message", to="li", task="outage", text=text, **more)

    world.model.script = by_event(
        blank=[[open_task(), *map(tell, texts), tell(texts[2], urgent=True, by="2d")], SILENT],
        follow_up=[tell("The key, and Acme."), SILENT],
    )
    await say(world, DANA, "The page is blank")
    await wait(world, hours=8)
    woken = str(world.model.asked[-1].events)
    assert [text in woken for text in texts] == [True, True, False]
    assert posted_to(world, LI)[1:] == ["The key, and Acme."]
    assert [(each.owner, each.what) for each in world.relay.graph.index.commitments()] == [("li", texts[2])]


@pytest.mark.settings('[approvals.rules]\nsend_message = "ask"\n')
async def test_leave_to_write_to_someone_holds_once_their_thread_is_open_and_chased(world):
    again = act("send_message", to="li", task="outage", text="And who deploys it?", asks=["Who deploys it"])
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
