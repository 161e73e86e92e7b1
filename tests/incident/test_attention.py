"""People's attention: who may be disturbed and when, and how little they are sent."""

import pytest

from tests.people import approval_requests, click, posted_to, say, set_fields, turn, wait
from tests.scripts import DANA, ENGINEERING, LI, MARCUS, NORA, SAM, SILENT, act, by_event, moves, open_task, use

ASLEEP = "timezone: America/Los_Angeles"


def tell(to, text="It is down.", task="outage", **more):
    return act("send_message", to=to, task=task, text=text, **more)


def set_field(page, **fields):
    return act("edit_page", name=page, edits=[{"field": key, "text": text} for key, text in fields.items()])


async def told(world, task="outage"):
    return (await world.relay.graph.read(task)).section("Told")


@pytest.fixture(autouse=True)
def silent(unstarted):
    unstarted.model.script = moves(SILENT)


@pytest.mark.parametrize("cover", ["[[Marcus]]", "Marcus@Example.com", "Marcus Webb"])
async def test_an_absence_holds_for_dms_mentions_and_assignments_and_ends_by_itself(world, cover):
    *_, direct, urgent, mention, assigned = await turn(
        world,
        open_task(),
        set_field("li", away_until="2026-03-04", cover=cover),
        tell("li"),
        tell("li", urgent=True),
        tell("#engineering", "[[li]] and [[sam]]: it is down."),
        act("write_issue", key="BG-41", assignee="li"),
    )
    for result in (direct, urgent, mention, assigned):
        assert "[[li]] is away until 2026-03-04T00:00Z; [[marcus]] covers" in result
    assert not posted_to(world, LI)
    assert "Li Zhou" in world.slack.posts[0].readable
    assert world.slack.pinged(world.slack.posts[0]) == {SAM}
    await wait(world, days=2)
    await turn(world, tell("li"))
    assert posted_to(world, LI) == ["It is down."]


async def test_with_no_cover_a_message_waits_for_their_return_unless_it_is_urgent(world):
    await set_fields(world, "li", "away_until: 2026-03-04")
    world.model.script = by_event(follow_up=[tell("li", "Welcome back."), SILENT])
    await turn(world, open_task(), tell("li"), tell("li", "Wake up.", urgent=True, by="9d"))
    await wait(world, days=2)
    assert [text.split("\n")[0] for text in posted_to(world, LI)] == ["Wake up.", "Welcome back."]


async def test_a_wish_to_hear_no_more_is_for_one_person_and_one_task(world):
    *_, direct, later, _, _, _ = await turn(
        world,
        open_task("other"),
        open_task(),
        tell("li", "Old news.", can_wait=True),
        set_field("outage", muted="LI@example.com"),
        tell("li"),
        tell("li", can_wait=True),
        tell("#engineering", "[[li]] and [[sam]]"),
        tell("li", "Another matter.", "other"),
        tell("li", "Wake up.", urgent=True),
    )
    assert "asked to hear no more" in direct and "asked to hear no more" in later
    assert world.slack.pinged(world.slack.posts[0]) == {SAM}
    assert posted_to(world, LI) == ["Another matter.", "Wake up.\n\n_Please reply in this thread._"]


async def test_a_wish_to_hear_no_more_holds_where_the_task_is_only_implied(world):
    page = "---\nmuted: li\nsurfaces: linear:issue:BG-41\n---\n"
    (world.workspace.root / "graph/tasks/outage.md").write_text(page)
    await world.relay.graph.refresh()
    old = world.linear.issues["BG-41"].description
    for call in (
        tell("linear:issue:BG-41", "[[li]], look.", ""),
        act("write_issue", key="BG-41", description=f"{old} [[li]], look."),
        act("write_issue", title="Pool", description="[[li]], look.", task="outage"),
    ):
        [result] = await turn(world, call)
        assert "[[li]] asked to hear no more of this task, so was not pinged" in result


@pytest.mark.settings('admins = ["nora", "marcus"]\n[approvals.rules]\nedit_issue = "ask"\n')
async def test_an_absent_approver_is_asked_only_if_nobody_else_can_be(world):
    await set_fields(world, "nora", "away_until: 2026-03-09")
    await set_fields(world, "li", "hours: 09:00-10:00")
    [result] = await turn(world, act("write_issue", key="BG-41", assignee="li"))
    assert "approval of Marcus Webb, who" in result and not posted_to(world, NORA)
    await wait(world, hours=2)
    await click(world, MARCUS, approval_requests(world)[0])
    assert "Its result: Now: BG-41" in world.model.asked[-1].desk

    await set_fields(world, "marcus", "away_until: 2026-03-09")
    await turn(world, act("write_issue", key="BG-41", priority="low"))
    assert len(posted_to(world, NORA)) == 1


async def test_a_wish_to_hear_no_more_survives_a_merge_and_a_mistyped_name_is_reported(world):
    merge = set_field("twin", muted="li, markus", merged_into="outage")
    *_, result = await turn(world, open_task(), open_task("twin"), merge, tell("li"))
    assert "asked to hear no more" in result
    await set_fields(world, "sam", "cover: nroa")
    muted, cover = map(str, await world.relay.graph.problems())
    assert "Warning: muted has no effect for 'markus'" in muted and "Warning: cover has no effect for 'nroa'" in cover


async def test_working_hours_hold_however_a_dm_is_addressed_but_not_for_someone_who_speaks(world):
    await set_fields(world, "li", ASLEEP)
    world.model.script = moves("Hello, [[li]].")
    message = await say(world, LI, "I am up")
    assert world.slack.pinged(world.slack.posts[0]) == {LI}
    await say(world, DANA, "@Relay greet her", ENGINEERING)
    assert not world.slack.pinged(world.slack.posts[1])
    addresses = ["LI@example.com", f"slack:dm:{LI}", f"slack:thread:{message.channel}:{message.ts}"]
    for result in await turn(world, *(tell(to, "Ask [[sam]].", "") for to in addresses)):
        assert "[[li]] is outside working hours until 2026-03-02T17:00Z" in result
    assert len(posted_to(world, LI)) == 1


async def test_the_desk_shows_each_persons_hour_availability_and_last_news(world):
    await set_fields(world, "li", ASLEEP)
    await set_fields(world, "priya", "away_until: 2026-03-09\ncover: sam")
    await turn(world, open_task(), tell("marcus", "The pool is full."))
    await wait(world, minutes=5)
    await say(world, MARCUS, "Thanks", thread_ts=world.slack.posts[0].ts)
    people = world.model.asked[-1].desk.partition("<people>")[2]
    assert "It is Mon 01:05 for them; is outside working hours until 2026-03-02T17:00Z" in people
    assert "is away until 2026-03-09T00:00Z; [[sam]] covers" in people
    assert "last told 2026-03-02 09:00: The pool is full." in people


async def test_news_joins_that_persons_next_message_once_and_is_recorded_as_told(world):
    world.model.script = by_event(follow_up=[tell("marcus", "It is still fixed."), SILENT])
    news = [tell(to, "It is fixed.", can_wait=True) for to in ("sam", "marcus")]
    *_, long = await turn(world, open_task(), open_task("other"), *news, tell("sam", "word " * 300, can_wait=True))
    assert "at most 1,000 characters" in long
    assert not posted_to(world, SAM)

    own = await say(world, LI, "Hello")
    await turn(world, tell(f"slack:thread:{own.channel}:{own.ts}", "Ask [[sam]]."))
    assert posted_to(world, LI) == ["Ask @Sam Rivera."]
    await turn(world, tell("sam", "Call Acme.", "other", asks=["Call Acme"], by="5d"), tell("sam", "Soon.", "other"))
    assert posted_to(world, SAM) == [
        "Call Acme.\n\nFrom earlier: It is fixed.\n\n_Please reply in this thread._",
        "Soon.",
    ]
    assert (await told(world)).endswith(": It is fixed.")
    for _ in range(2):
        await wait(world, days=1)
    assert posted_to(world, MARCUS) == ["It is still fixed."]


@pytest.mark.settings('[approvals.rules]\nsend_message = "ask"\n')
async def test_news_is_not_added_to_what_an_approver_was_shown(world):
    await turn(world, open_task(), tell("sam", "Unseen.", can_wait=True), tell("sam"))
    await click(world, NORA, approval_requests(world)[0])
    assert posted_to(world, SAM) == ["It is down."]


@pytest.mark.settings('[slack]\nteam_channels = ["#war-room"]\n')
async def test_the_task_keeps_no_words_of_a_private_channel(world):
    world.slack.add_channel("C0WAR", "war-room", private=True, members=[DANA, LI])
    await turn(world, open_task(), tell("#war-room", "[[li]], it was the quokka.", urgent=True))
    assert "quokka" in world.slack.posts[0].readable
    assert (await told(world)).count("[[li]] in slack:thread:C0WAR") == 1
    assert "quokka" not in (await world.relay.graph.read("outage")).text


async def test_a_private_incidents_news_and_told_lines_stay_in_it(world):
    await turn(world, open_task())
    await world.slack.command(LI, ENGINEERING, "declare private sev3 Keys were stolen")
    await world.settled()
    [(name, incident)] = world.relay.graph.private.all.items()
    channel = incident.home.split(":")[2]
    await world.slack.join(MARCUS, channel)
    inside = {"user": LI, "channel": channel}
    await turn(world, tell("marcus", "Quokka one.", name, can_wait=True), tell("marcus", "Quokka two."), **inside)
    await turn(world, tell("marcus", "Public news.", can_wait=True), tell("marcus", "Hello."))
    assert posted_to(world, MARCUS)[-1] == "Hello.\n\nFrom earlier: Public news."
    await turn(world, tell("marcus", "Quokka three.", name), **inside)
    assert "From earlier: Quokka one." in posted_to(world, MARCUS)[-1]
    assert "Quokka" not in world.git("log", "-p") + str(world.log())


async def test_relay_reads_the_threads_that_it_opened_on_the_task_and_no_other_dm(world):
    await turn(world, open_task("other"), tell("sam", task="other"))
    await turn(world, open_task(), tell("li", asks=["Why"]), channel=ENGINEERING)
    sams, _, lis, reply = world.slack.posts
    await say(world, LI, "It was the pool", thread_ts=lis.ts)
    reads = [use("read_surface", surface=each) for each in (lis.thread, sams.thread, f"slack:dm:{LI}")]
    own, *others = await turn(world, *reads, channel=ENGINEERING, thread_ts=reply.thread_ts)
    assert "It was the pool" in own
    assert all("is private" in result for result in [*others, *await turn(world, *reads)])
