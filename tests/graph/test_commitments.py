from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from relay.core.events import Audience, Sender
from relay.graph import AddCommitment, ChangeCommitment, Commitment, State, check
from relay.graph.pages import commitments_of
from tests.graph.workspace import NOW, TASK_PATH, edited, page

PIECES = [
    *("\n", "\r", "\u2028", "\x85", "\0", " ", "\\", ")", ": ", " - ", "10:30", "é😀", "```", "## Now", "- [ ] "),
    *("(kept", " (dropped: ", "(Fired)", " (dropped)", "fired", "Nudged once. ", "[[li]] C999999 ", "[[nora]] owes "),
    *(", sender member", ", audience team", ", urgent", ", escalated", ", after C1", ", by 2020-01-01", ", issue BG-1"),
    "[[li]] is at work now, so send them what waited: ",
]
hostile = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
people = st.sampled_from(["", "[[Li]]", "news", "by", "c1", "josé-ñú"])
moments = st.just(NOW.astimezone(timezone(timedelta(hours=2))) + timedelta(seconds=1.5))
commitments = st.builds(
    Commitment,
    what=hostile,
    owner=people,
    to=people,
    due=moments,
    next=st.none() | moments,
    state=st.sampled_from([State.OPEN, State.NUDGED, State.ESCALATED]),
    after=st.sampled_from(["", "C7", "mitigated"]),
    issue=st.sampled_from(["", "BG-7"]),
    action=st.booleans(),
    news=st.booleans(),
    urgent=st.booleans(),
    sender=st.sampled_from(Sender),
    audience=st.sampled_from(Audience),
)
OTHER = Commitment(what="another", due=NOW, number=2, task="webhooks", page="webhooks")
MARCH_6 = datetime(2026, 3, 6, 23, 59, tzinfo=UTC)


def read(text):
    return commitments_of(page(text))


def section(*lines):
    return "\n".join(["## Commitments", *lines, ""])


@settings(max_examples=200)
@given(commitments, st.sampled_from([State.KEPT, State.DROPPED]), hostile)
@example(Commitment(what="Nudged once. [[li]] C999999 (dropped: no)", owner="li", due=NOW), State.KEPT, "(dropped: x")
@example(Commitment(what="a \\(kept)", due=NOW), State.DROPPED, "fired")
def test_a_commitment_reads_back_as_written_and_its_words_forge_nothing(wanted, state, outcome):
    added = edited("## Now\n", AddCommitment(wanted), AddCommitment(wanted), AddCommitment(OTHER))
    wanted = replace(wanted, number=1, task="webhooks", page="webhooks")
    assert read(added) == [wanted, OTHER]
    assert (len(added.splitlines()), page(added).entry.problems) == (4, ())

    by_hand = read(added.replace("- [ ] C1", "- [x] C1", 1))
    assert by_hand == [replace(wanted, state=State.KEPT), OTHER]

    late = [ChangeCommitment.closing("C1", state, "twice"), ChangeCommitment("C1", {"state": State.NUDGED})]
    closed = edited(added, ChangeCommitment.closing("C1", state, outcome), *late)
    assert read(closed) == [replace(wanted, state=state, outcome=outcome), OTHER]

    reopened = edited(closed, ChangeCommitment("C1", {"state": State.OPEN}))
    assert read(reopened) == [replace(wanted, state=State.OPEN), OTHER]


@pytest.mark.parametrize(
    "line",
    [
        "- [ ] [[li]] owes [[nora]], by 2026-03-06 23:59 UTC: rotate the keys",
        "- [ ] li owes nora by March 6 2026: rotate the keys",
        "* [] @Li OWES @Nora, Due By 6 Mar 2026 \u2013 rotate  the keys ",
        "1. [ ] [[Li|Li Zhou]] owes [[team/nora]], due 2026-03-06: rotate the keys",
        "  -\t[ ]\u00a0Li owes Nora by Friday, March 6th, 2026: rotate the keys",
        "- li owes nora, by 2026/3/6: rotate the keys",
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_line_is_read_as_people_type_it_and_ticked_in_their_words(line, end):
    text = section(line).lower().replace("\n", end)
    [found] = page(text).entry.commitments
    assert found == Commitment(
        what="rotate the keys", owner="li", to="nora", due=MARCH_6, task="webhooks", page="webhooks"
    )
    assert read(section(line)) == [found]
    closed = edited(text, ChangeCommitment.closing(found.id, State.DROPPED, "no need"))
    assert closed.endswith(f"keys (dropped: no need){end}")
    assert read(closed) == [replace(found, state=State.DROPPED, outcome="no need")]


@pytest.mark.parametrize(
    ("line", "terms"),
    [
        ("- [ ] @Relay owes li, once Mitigated: tell", "Relay owes [[li]], after mitigated"),
        ("- [ ] li owes after c2: tell", "[[li]], after C2"),
        ("- [ ] li owes Relay, Action, Issue bg-7: tell", "[[li]], action item, issue BG-7"),
    ],
)
def test_a_condition_or_an_issue_stands_in_for_a_date(line, terms):
    assert [each.terms for each in read(section(line))] == [terms]


@pytest.mark.parametrize(("box", "state"), [("x", State.KEPT), ("X", State.KEPT), ("-", State.DROPPED)])
def test_a_marked_box_closes_it(box, state):
    text = section(f"- [{box}] C1 [[li]], by 2026-03-06, nudged: logs")
    assert ([each.state for each in read(text)], page(text).entry.commitments) == ([state], ())


def test_a_remark_after_its_ending_does_not_change_how_it_ended():
    [found] = read(section("- [x] C1 [[li]], by 2026-03-06: logs (dropped: no need) Nora agrees"))
    assert (found.state, found.what, found.outcome) == (State.DROPPED, "logs", "no need")


def test_a_typed_remark_in_brackets_is_not_how_it_ended():
    text = section("- [ ] C1 [[li]], by 2026-03-06: count packets (dropped: all)")
    [found] = read(edited(text, ChangeCommitment.closing("C1", State.KEPT)))
    assert (found.state, found.what) == (State.KEPT, "count packets (dropped: all)")


def test_a_copied_number_names_only_the_first_line_and_no_number_is_given_twice():
    line = "- [ ] C1 [[li]] owes [[{}]], by 2026-03-06: logs"
    text = section(*map(line.format, ("nora", "sam", "dana")), "- C4 [[li]], by soon: mistyped")
    first, second, third = (each.id for each in read(text))
    assert (first, len({first, second, third})) == ("C1", 3)
    text = edited(text, ChangeCommitment.closing(first, State.KEPT), ChangeCommitment(second, {"state": State.NUDGED}))
    assert [(each.id, each.state) for each in read(text)] == [("C1", "kept"), ("C5", "nudged"), (third, "open")]


def test_a_change_to_a_follow_up_leaves_its_ticked_twin_alone():
    line = "2026-03-04 10:00 UTC, waiting for [[li]]: logs"
    text = f"## Follow-ups\n- [x] {line} (fired)\n- [ ] {line}\n"
    [owed] = page(text).entry.commitments
    assert [each.state for each in read(edited(text, ChangeCommitment(owed.id, {"state": State.NUDGED})))] == [
        "kept",
        "nudged",
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("- [ ] li owes nora: the logs", "it has no date"),
        ("- li owes nora: the logs", "it has no date"),
        ("- [ ] li owes nora by Friday: the logs", "'Friday' is not a date with a year"),
        ("- [ ] li owes nora by 03/06/2026: the logs", "day first or month first"),
    ],
)
def test_a_line_without_a_clear_date_gets_a_warning(line, cause):
    entry = page(section(line) + "## Follow-ups\n- [ ] soon: ask\n").entry
    assert entry.commitments == ()
    assert [(each.line, each.warning) for each in entry.problems] == [(4, False), (2, True)]
    assert cause in entry.problems[1].message


def test_a_teams_own_section_of_that_name_passes_and_wakes_nobody(workspace):
    text = section("We promised:", "- 2026-01-05: 99.9% uptime", "- [[marcus]]: a report", "- [ ] Send the credit note")
    workspace.save(TASK_PATH, text)
    assert page(text).entry.commitments == ()
    assert [(each.line, each.warning) for each in check(workspace.root)] == [(5, True)]
    assert edited(text, AddCommitment(OTHER)) == f"{text}- [ ] C1 Relay, by 2026-03-02 09:00 UTC: another\n"
