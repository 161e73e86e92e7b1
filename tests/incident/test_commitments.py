"""Who owes what: each promise is held until it is closed, and chased at its own pace."""

import pytest

from relay.acts.pages import Pages
from relay.core.errors import Transient
from tests.people import approval_requests, click, posted_to, results, say, set_fields, turn, wait
from tests.scripts import LI, NORA, SILENT, act, by_event, moves, open_task, until, use

SURFACE = "surfaces: linear:issue:BG-41\n"


def tell(to, text="Any news", **more):
    return act("send_message", to=to, task="outage", text=text, **more)


def commit(**terms):
    return act("commitment", task="outage", **terms)


def held(world, *fields):
    return [tuple(getattr(each, name) for name in fields) for each in world.relay.graph.index.commitments()]


def wakings(world):
    """The time and the event of each turn that a commitment began."""
    first = (asked.events[0] for asked in world.model.asked if not asked.step)
    return [(event["time"][-9:-1], event) for event in first if event["intent"] == "follow_up"]


async def write_task(world, body, fields=""):
    text = f"---\ntitle: Outage\nstatus: active\n{fields}---\n{body}\n"
    (world.workspace.root / "graph/tasks/outage.md").write_text(text)
    await world.relay.graph.refresh()


@pytest.fixture(autouse=True)
def silent(unstarted):
    unstarted.model.script = moves(SILENT)


async def test_two_questions_to_one_person_stay_two_and_no_word_of_theirs_closes_either(world):
    await turn(world, open_task(), tell("li", "Two things", asks=["Who owns it", "Since when"]), tell("li", "OK?"))
    await say(world, LI, "Looking", thread_ts=world.slack.posts[0].ts)
    assert held(world, "id", "what") == [("C1", "Who owns it"), ("C2", "Since when")]
    assert "Since when" in world.model.asked[-1].events[0]["notes"][0]

    world.model.script = by_event(follow_up=[tell("li", "Both, please"), SILENT])
    await wait(world, days=1)
    assert len(wakings(world)) == 1
    assert held(world, "state") == [("nudged",)] * 2
    assert await turn(world, commit(id="c1", state="kept", what="Marcus does")) == ["C1 is kept."]
    assert held(world, "id") == [("C2",)]
    assert "Who owns it (kept: Marcus does)" in (await world.relay.graph.read("outage")).text


async def test_a_deadline_is_exact_can_be_brought_forward_and_holds_for_a_nudge_too(world):
    world.model.script = by_event(follow_up=[tell("li", by="3m"), SILENT])
    _, sent, moved = await turn(world, open_task(), tell("li", asks=["Logs"], by="2h"), commit(id="C1", by="2m"))
    assert "C1 wakes you at 2026-03-02T11:00Z" in sent
    assert "C1 wakes you at 2026-03-02T09:02Z" in moved
    for _ in range(6):
        await wait(world, minutes=1)
    assert [at for at, _ in wakings(world)] == ["02T09:02", "02T09:05"]
    assert "nudged [[li]] once already" in results(world)[0]
    assert len(posted_to(world, LI)) == 2


async def test_the_pace_comes_from_the_severity_and_only_what_needs_an_answer_is_chased(world):
    await write_task(world, "## Now\nLooking.")
    plain, summons = await turn(world, tell("sam", "Odd, is it not?"), tell("marcus", "Join the call.", urgent=True))
    assert "No answer is chased" in plain
    assert "wakes you at 2026-03-02T09:30Z" in summons
    [no_task] = await turn(world, act("send_message", to="priya", text="Join the call.", urgent=True))
    assert "No answer is chased" in no_task
    await turn(world, act("incident", task="outage", severity="sev1"))
    [asked] = await turn(world, tell("li", asks=["Roll back"]))
    assert "wakes you at 2026-03-02T09:10Z" in asked
    await wait(world, minutes=10)
    await wait(world, minutes=20)
    assert [event["text"].split()[2] for _, event in wakings(world)][:1] == ["[[li]],"]
    assert any("Join the call." in event["text"] for _, event in wakings(world))


async def test_an_escalation_in_a_channel_ends_the_chase_and_says_that_nothing_will_wake(world):
    def chase(asked):
        return tell("#engineering" if "escalate" in asked.events[0]["text"] else "li", asks=["Logs"])

    world.model.script = by_event(follow_up=[chase, "Chased."])
    await turn(world, open_task(), tell("li", asks=["Logs"]))
    for _ in range(4):
        await wait(world, days=2)
    assert len(wakings(world)) == 2
    assert "will not wake you. C1 is now escalated." in results(world)[0]

    await turn(world, commit(id="C1", by="1h"))
    assert ("C1", "open") in held(world, "id", "state")


async def test_an_urgent_escalation_does_not_go_round_the_team(world):
    def chase(asked):
        return tell("nora" if "escalate" in asked.events[0]["text"] else "li", "Join the call.", urgent=True)

    world.model.script = by_event(follow_up=[chase, SILENT])
    await turn(world, open_task(), tell("li", "Join the call.", urgent=True))
    for _ in range(4):
        await wait(world, hours=1)
    assert (len(wakings(world)), len(posted_to(world, NORA))) == (2, 1)


async def test_someone_who_cannot_be_nudged_is_escalated_once(world):
    world.model.script = by_event(follow_up=[[tell("li"), tell("nora", "Who can give the logs")], "Chased."])
    mute = act("edit_page", name="outage", edits=[{"field": "muted", "text": "li"}])
    await turn(world, open_task(), tell("li", asks=["Logs"]), mute)
    for _ in range(3):
        await wait(world, days=2)
    assert (len(posted_to(world, LI)), len(posted_to(world, NORA))) == (1, 1)


async def test_a_nudge_that_goes_at_night_after_all_is_escalated_at_the_urgent_pace(world):
    await set_fields(world, "li", "timezone: America/Los_Angeles")
    world.model.script = by_event(follow_up=[tell("li"), tell("li", urgent=True), SILENT])
    await turn(world, open_task(), tell("li", "Join the call.", urgent=True))
    for _ in range(2):
        await wait(world, minutes=30)
    assert [at for at, _ in wakings(world)] == ["02T09:30", "02T10:00"]


async def test_a_condition_wakes_relay_when_it_is_met_and_only_then_does_a_persons_time_begin(world):
    def tell_whoever(asked):
        return tell("sam" if "[[sam]]" in asked.events[0]["text"] else "marcus", "It is rolled back.")

    world.model.script = by_event(follow_up=[tell_whoever, SILENT])
    *_, ring = await turn(
        world,
        open_task(),
        commit(what="Roll back", owner="li", by="5d"),
        commit(what="Tell support", to="sam", after="C1"),
        commit(what="Replay the queue", owner="marcus", after="c1"),
        commit(what="Check the graphs", after="mitigated"),
        commit(id="C1", after="C3"),
    )
    assert "wait for itself" in ring
    await wait(world, days=1)
    assert not wakings(world)

    await turn(world, commit(id="C1", state="kept"))
    assert len(wakings(world)) == 2
    assert held(world, "id", "state") == [("C3", "open"), ("C4", "open")]
    assert f"{held(world, 'due')[0][0]:%d %H:%M}" == "04 09:00"
    await turn(world, act("incident", task="outage", mitigated="now"))
    assert wakings(world)[-1][1]["text"] == "Check the graphs"
    assert held(world, "id") == [("C3",)]


async def test_only_an_action_item_wakes_a_silent_brain_for_ever(world):
    lines = ["C1 [[li]], by 2026-03-03: the logs", "C2 [[sam]], by 2026-03-03, action item, issue BG-41: an alert"]
    await write_task(world, "## Commitments\n" + "".join(f"- [ ] {line}\n" for line in lines))
    for _ in range(5):
        await wait(world, days=7)
    of_li = [event for _, event in wakings(world) if "[[li]]" in event["text"]]
    assert (len(of_li), len(wakings(world))) == (2, 7)
    assert "never wakes you again" in str(of_li[-1]["notes"])
    assert "next never: the logs" in (await world.relay.graph.read("outage")).text
    [moved] = await turn(world, commit(id="C1", by="1h"))
    assert "C1 wakes you at" in moved


@pytest.mark.parametrize("state", ["nudged", "escalated"])
async def test_a_date_that_is_put_off_by_hand_starts_the_chase_anew_on_that_day(world, state):
    await write_task(world, f"## Commitments\n- [ ] C1 [[li]], by 2026-03-05 09:00, {state}, next 2026-03-03: the logs")
    for _ in range(3):
        await wait(world, days=1)
    [(at, event)] = wakings(world)
    assert at == "05T09:00" and "nudge them once" in event["text"]


async def test_what_a_nudge_asks_besides_is_never_lost_in_silence(world):
    more = tell("li", asks=["Logs", "Traces"])
    world.model.script = by_event(follow_up=[more, "Chased."])
    await turn(world, open_task(), commit(what="Logs", owner="li", by="1h"))
    await wait(world, hours=1)
    assert "If “Traces” is new, open it" in results(world)[0]
    assert posted_to(world, LI)[0].endswith("reply in this thread._")

    world.model.script = by_event(follow_up=[commit(id="C1", state="kept"), tell("li", asks=["Traces"]), SILENT])
    await wait(world, days=1)
    assert held(world, "id", "what") == [("C2", "Traces")]


async def test_a_message_that_waits_keeps_what_it_asks(world):
    await set_fields(world, "li", "timezone: America/Los_Angeles")
    await turn(world, open_task(), tell("li", "It is down.", asks=["Logs", "Traces"], by="2d"))
    await wait(world, hours=8)
    [(_, event)] = wakings(world)
    assert "It is down. (send it with asks “Logs”, asks “Traces”, by 2026-03-04T09:00Z)" in event["text"]
    await turn(world, tell("li", "It is down.", asks=["Logs"]))
    assert held(world, "what") == [("Logs",)]


async def test_a_trimmed_page_keeps_what_is_open_or_decided(world):
    done = "".join(f"- [x] C{number} [[li]], by 2026-03-01: chore {number} (kept)\n" for number in range(2, 200))
    wrong = "".join(f"- T{number} **ruled out**: guess {number}\n  - {'Why. ' * 40}\n" for number in range(2, 40))
    await write_task(
        world,
        f"## Now\nLooking.\n## Decisions\n- Nora: no rollback\n{'- Nora: carry on' * 30}\n"
        f"## Theories\n- T1 **confirmed**: the pool\n{wrong}"
        f"## Commitments\n- [ ] C1 [[li]], by 2026-04-01: rotate the keys\n{done}## Timeline\n" + "- Looked\n" * 2000,
        SURFACE,
    )
    await world.linear.comment(world.linear_users["nora"], "BG-41", "Where are we?")
    await world.settled()
    desk = world.model.asked[-1].desk
    assert len(desk) < 10_000
    for kept in ("Nora: no rollback", "T1 **confirmed**: the pool", "rotate the keys", "198 closed ones left out"):
        assert kept in desk
    assert "chore 199" not in desk and "Why." not in desk


@pytest.mark.parametrize(
    "terms", ["2026-03-02 10:00 UTC, waiting for LI@example.com", "li@example.com owes Nora, by 2026-03-02 10:00 UTC"]
)
async def test_a_line_that_names_someone_by_address_is_theirs_and_is_nudged_once(world, terms):
    world.model.script = by_event(follow_up=[tell("li"), SILENT])
    await write_task(world, f"## Follow-ups\n- [ ] {terms}: the logs")
    assert len(world.relay.graph.index.owed_by("li")) == 1
    for _ in range(3):
        await wait(world, days=1)
    assert len(posted_to(world, LI)) == 1
    assert held(world, "owner", "state") == [("li", "nudged")]


async def test_a_follow_up_of_format_1_fires_once_under_its_old_key(world):
    await write_task(world, "## Follow-ups\n- [ ] 2026-03-02 10:00 UTC: Look at the queue")
    [(key,)] = held(world, "id")
    assert key == "a515a8e2"
    for _ in range(2):
        await wait(world, days=1)
    assert [event["text"] for _, event in wakings(world)] == ["Look at the queue"]
    assert "- [x] 2026-03-02 10:00 UTC: Look at the queue (fired)" in (await world.relay.graph.read("outage")).text


async def test_what_an_alerts_turn_opened_can_be_reworded_in_a_teammates(world):
    await write_task(world, "## Commitments\n- [ ] C1 [[li]], by 2026-03-09, sender machine: look")
    await turn(world, commit(id="C1", what="look at the pool"))
    assert held(world, "what", "sender") == [("look at the pool", "member")]


async def test_a_nudge_that_is_cut_short_after_its_record_is_reported_as_sent_and_not_repeated(world, monkeypatch):
    write, failures = Pages.write, [Transient("Cut short.", retry_after=0)]

    async def write_then_fail(self, step, *arguments):
        written = await write(self, step, *arguments)
        if "nudged" in written.diff and failures:
            raise failures.pop()
        return written

    monkeypatch.setattr(Pages, "write", write_then_fail)
    world.model.script = by_event(follow_up=[tell("li"), "Chased."])
    await turn(world, open_task(), tell("li", asks=["Logs"]))
    await wait(world, days=1)
    assert not failures
    assert results(world)[0].startswith("Sent and noted")
    assert len(posted_to(world, LI)) == 2
    assert len((await world.relay.graph.read("outage")).section("Told").split("[[li]]")) == 3


async def test_the_calls_that_format_1_stored_still_run(world):
    answers = await turn(
        world,
        open_task(),
        act("set_follow_up", task="outage", when="2h", note="The logs", waiting_for="LI@example.com"),
        act("send_message", to="sam", task="outage", text="How many?", reply_by="3h"),
        act("create_issue", title="Pool", description="Too small"),
        act("update_issue", key="BG-42", priority="high"),
        use("search_pages", query="outage", kind="task"),
        use("search_issues", query="Pool"),
        use("lookup_user", query="Priya"),
    )
    assert held(world, "owner", "what") == [("li", "The logs"), ("sam", "How many?")]
    starts = ["Created BG-42", "Now: BG-42 Pool (Backlog, high)", "- [[outage]]", "BG-42 Pool", "- [[priya]]"]
    assert [answer[: len(start)] for answer, start in zip(answers[3:], starts, strict=True)] == starts
    status = act("set_status", task="outage", impact="All", theory="", doing="Li looks")
    await turn(world, status, status)
    assert (await world.relay.graph.read("outage")).section("Now") == "Impact: All\nDoing: Li looks\n\nLooking."


async def test_reminders_cannot_keep_each_other_going_and_what_they_held_up_is_not_lost(world):
    world.model.script = by_event(again=[[commit(what="Look again", by="1m"), SILENT]])
    await write_task(world, "## Commitments\n- [ ] Relay, by 2026-03-02 09:01 UTC: Look again", SURFACE)
    for _ in range(14):
        await wait(world, minutes=1)
    assert len(wakings(world)) == 12
    await world.linear.comment(world.linear_users["nora"], "BG-41", "Carry on")
    await world.settled()
    assert len(wakings(world)) == 13


async def test_all_that_shares_a_turn_is_still_shown_when_its_desk_is_laid_again(world, monkeypatch):
    write, failures = Pages.write, [Transient("Cut short.", retry_after=0)]

    async def write_then_fail(self, step, *arguments):
        written = await write(self, step, *arguments)
        if step.act.key.endswith("C2") and failures:
            raise failures.pop()
        return written

    monkeypatch.setattr(Pages, "write", write_then_fail)
    await turn(world, open_task(), *(commit(what=what, to="sam", by="1h") for what in ("The cause", "The numbers")))
    await wait(world, hours=1)
    [(_, event)] = await until(lambda: wakings(world))
    assert not failures
    assert "The numbers" in str(event["notes"])


@pytest.mark.settings('[approvals.rules]\nsend_message = "ask"\n')
async def test_a_nudge_that_waited_for_approval_is_asked_for_once_and_counts_as_the_nudge(world):
    world.model.script = by_event(follow_up=[tell("li", asks=["The logs"]), SILENT])
    await turn(world, open_task(), commit(what="Logs", owner="li", by="1m", to="sam"))
    await turn(world, act("edit_page", name="outage", edits=[{"replace": ": Logs", "text": ", urgent: Logs"}]))
    for _ in range(2):
        await wait(world, minutes=30)
    assert len(wakings(world)) == 2
    [request] = approval_requests(world)
    await click(world, NORA, request)
    assert len(posted_to(world, LI)) == 1
    assert held(world, "id", "state") == [("C1", "nudged")]
