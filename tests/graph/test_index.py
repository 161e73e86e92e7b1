import pytest

from relay.graph import Kind, NoSuchPage, check
from tests.graph.workspace import PERSON, TASK, index_of, task


@pytest.fixture
def index():
    return index_of({"tasks/webhooks": TASK, "team/Marcus": PERSON})


@pytest.mark.parametrize("name", ["marcus", "Marcus", "[[marcus|him]]", "team/marcus", "graph/team/marcus.md"])
def test_a_page_is_found_however_it_is_named(index, name):
    assert index.get(name).title == "Marcus Webb"


def test_surfaces_and_ids_route_in_any_case(index):
    assert index.task_for("linear:issue:bg-42").name == "webhooks"
    assert index.person_for("email", "Marcus@Example.com").name == "marcus"
    assert index.person_for("linear", "U0MARCUS") is None


@pytest.mark.parametrize(
    ("name", "kind", "advice"),
    [("markus", None, "nearest are marcus"), ("webb", Kind.PERSON, "marcus"), ("marcus", Kind.TASK, "is a person")],
)
def test_a_wrong_name_gets_advice(index, name, kind, advice):
    with pytest.raises(NoSuchPage, match=advice):
        index.require(name, kind)


def test_backlinks_carry_their_reason(index):
    assert [(e.name, why) for e, why in index.backlinks("Marcus")] == [
        ("webhooks", "owns the fix (and the queue); ask him")
    ]


def test_a_merged_task_hands_over_its_surfaces_and_follow_ups():
    merged = TASK.replace("status: active", "merged_into: [[B]]")
    pages = {"tasks/a": merged, "tasks/b": task(merged_into="c"), "tasks/c": task(surfaces="linear:issue:BG-42")}
    index = index_of(pages | {"team/marcus": PERSON})
    assert index.task("a").name == index.task_for("slack:thread:D0M:1700000000.000100").name == "c"
    assert [(one.task, one.page) for one in index.commitments()] == [("c", "a")]
    assert index.problems() == []


def test_tasks_merged_in_a_circle_end_at_one_and_are_reported():
    index = index_of(
        {"tasks/a": task(merged_into="c"), "tasks/b": task(merged_into="c"), "tasks/c": task(merged_into="b")}
    )
    assert {index.task(name).name for name in "abc"} == {"b"}
    assert "circle" in index.problems()[0].message


@pytest.mark.parametrize("order", ["abc", "cba", "cab"])
def test_a_double_claim_goes_to_the_first_open_task(order):
    index = index_of({f"tasks/{n}": task(status="Done" if n == "a" else "active", surfaces="x:y:z") for n in order})
    assert index.task_for("x:y:z").name == "b"


def test_a_shortlist_holds_everything_or_the_most_relevant():
    pages = {f"tasks/t{n:03}": task(title="Webhook is slow") for n in range(300)}
    pages["tasks/zz"] = task(title="Duplicated invoices")
    pages["tasks/closed"] = task(title="Duplicated invoices", status="resolved")
    index = index_of(pages)
    picked, total = index.shortlist(Kind.TASK, "another duplicate invoice", 3)
    assert ([entry.name for entry in picked], total) == (["zz", "t000", "t001"], 301)
    assert len(index.shortlist(Kind.TASK, "", 400)[0]) == 301


def test_check_names_each_problem_with_its_line(workspace):
    workspace.save("graph/tasks/x.md", "---\nsurfaces:\n- slack:dm:U1\n- linear:issue:BG-42\n- BG-1\n---\n[[nobody]]\n")
    workspace.save("graph/team/twin.md", task(name="Twin", slack="u0marcus"))
    workspace.save("graph/team/old/Marcus.md", "")
    workspace.save("graph/notes/bad.md", task(a="1", b="c: d"))
    workspace.save("graph/notes/_draft.md", "[[ignored]]")
    expected = [
        ("graph/notes/bad.md:3", "not valid YAML"),
        ("graph/tasks/x.md:3", "cannot be bound"),
        ("graph/tasks/x.md:4", "also claimed by webhooks"),
        ("graph/tasks/x.md:5", "not a surface"),
        ("graph/tasks/x.md:7", "[[nobody]]"),
        ("graph/team/old/Marcus.md:1", "same name"),
        ("graph/team/twin.md:3", "also claimed by marcus"),
    ]
    for problem, (place, words) in zip(check(workspace.root), expected, strict=True):
        assert str(problem).startswith(place)
        assert words in problem.message
    assert workspace.subjects() == ["Start the workspace"]
