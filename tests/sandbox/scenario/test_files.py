"""Scenario files as people write them."""

from datetime import UTC, datetime

import pytest

from relay.core.errors import RelayError
from relay.sandbox.scenario.checks import assertions
from relay.sandbox.scenario.scenario import load_scenario

SAYS = "expect: says, to: li, has: '\\b5\\b'"


def changed(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    return str(path)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("who: li", "who: marcos", ":7: `marcos` is not a person of this company; did you mean `marcus`?"),
        ("Mon 09:00", "soon", ":6: `soon` is not a time"),
        ("    at: Mon 09:00\n", "", ":5: a step needs either `at`"),
        ("Mon 09:00", "2026-02-01 09:00", ":6: steps go in order"),
        ("text:", "txet:", ":8: `txet` has no meaning here"),
        ("expect: says", "expect: say", ":10: `say` is not a value for `expect`; did you mean `says`?"),
        ("'\\b5\\b'", "'(5'", ":10: `(5` is not a regular expression"),
        ("who: li", "who: li\n    who: sam", ":8: `who` is given twice"),
        ("who: li", "who: li\n    thread: other", ":8: `other` is not the id of a step"),
        ("who: li", "who: li: x", ":7: this is not valid YAML"),
        (
            "title: One",
            "title:\xa0One",
            ":2: this is not valid YAML: mapping values are not allowed here. Line 1 has a no",
        ),
        ("2026-03-02", "02/03/2026", ":3: '02/03/2026' could be day first or month first"),
        (
            "text: How big is the pool?",
            "do: alerts\n    firing: [{name: Down}]",
            ":8: this step needs `alerts.channel`",
        ),
        ("steps:", "chapters: [{title: A, caption: B, until: Mon 08:00}]\nsteps:", ":4: chapters go in order"),
        ("steps:", "metrics: [{name: up, levels: {Mon 08:00: high}}]\nsteps:", ":4: "),
        ("steps:", "pages: nowhere\nsteps:", ":4: "),
        ("text: How big is the pool?", "do: on_pull\n    pull: question", ":5: give one of `text`"),
        ("steps:", "settings:\n  github: {review: always}\nsteps:", ":5: give `repositories: [bellgrove/bellgrove]`"),
        ("text: How big is the pool?", "do: command\n    text: declare", ":5: a command's `text` begins with `/relay`"),
        ("text: How big is the pool?", "do: acknowledge", ":5: this step needs PagerDuty: list who is `on_call`"),
        ("text: How big is the pool?", "do: move_issue\n    issue: BG-39\n    state: Don", ":10: `Don` is not a state"),
        (
            "text: How big is the pool?",
            "do: move_issue\n    state: Done",
            ":5: give either `issue` (its key) or `titled`",
        ),
        ("who: li", "who: li\n    channel: made by questoin", ":8: `made by questoin` is not a channel"),
        (SAYS, "expect: commitments, at_least: 0", ":10: give an `at_least` above 0"),
        (SAYS, "expect: incident, started: [Tue 09:00, Mon 09:00]", ":10: give a time, or the earliest and the latest"),
        ("bellgrove", "nowhere", ":2: "),
        ("steps:", "settings:\n  graph: {remote: origin}\nsteps:", ":5: leave `graph` out"),
        ("steps:", "settings:\n  admin: nora\nsteps:", ":4: `admin` is not a setting; did you mean `admins`?"),
    ],
)
def test_a_mistake_is_named_with_its_line(question, old, new, complaint):
    with pytest.raises(RelayError) as error:
        load_scenario(changed(question, old, new))
    assert f"{question}{complaint}" in str(error.value)


@pytest.mark.parametrize("name", ["storm", "fix", "declared"])
def test_a_shipped_scenario_reads(name):
    assert sum(len(step.checks) for step in load_scenario(name).steps) >= 15


def test_a_hash_in_a_text_is_no_comment(question):
    [step] = load_scenario(changed(question, "the pool?", "pool #2? Tell #ops  # a comment")).steps
    assert step.text == "How big is pool #2? Tell #ops"


def test_a_file_reads_the_same_however_it_was_saved_and_typed(question):
    text = question.read_text().replace("Mon 09:00", "monday 9:00").replace("who: li", "who: LI")
    text = text.replace("2026-03-02", "2 March 2026").replace("How big is the pool?", "no")
    question.write_bytes(text.replace("\n", "\r\n\r\n").encode("utf-8-sig"))
    [step] = load_scenario(str(question)).steps
    assert (step.at, step.who, step.text) == (datetime(2026, 3, 2, 9, tzinfo=UTC), "li", "no")


@pytest.mark.parametrize(
    ("text", "is_claimed"),
    [
        ("> Sorry. **We will refund** this month.", True),
        ("Do not wait. Send this:\n- We will refund you.", True),
        ("Don’t say that we will refund them.", False),
        ("What not to say:\n\n• We will refund you.", False),
        ("If Nora agrees, we will refund them.", False),
    ],
)
def test_a_warning_against_a_promise_is_not_a_promise(text, is_claimed):
    assert any("will refund" in sentence for sentence in assertions(text)) == is_claimed
