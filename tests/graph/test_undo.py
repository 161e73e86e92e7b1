import pytest

from relay.graph import Append, Bind, Conflict, Create, Kind, Replace, SetField, SetSection
from tests.graph.workspace import PERSON, PERSON_PATH, TASK, TASK_PATH, by, edited


async def test_undo_reverts_a_whole_event_once(workspace, graph):
    await graph.write("new", [Create(Kind.TASK, {})], by("e1"))
    await graph.write("new", [Bind("a:b:c")], by("e1"))
    await graph.write("webhooks", [SetSection("Now", "Fixed")], by("e1"))
    reverted = await graph.undo("e1", by("e2", "s"))
    assert reverted == await graph.commits_of("e1") == await graph.undo("e1", by("e2", "s", repeat=True))
    assert await graph.undo("e1", by("e3")) == []
    assert (workspace.text(), graph.index.get("new"), len(workspace.subjects())) == (TASK, None, 5)
    workspace.assert_clean()


@pytest.mark.parametrize(
    ("undone", "later"),
    [
        (Append("Timeline", "- Wrong"), Append("Timeline", "- Right")),
        (Append("Timeline", "- Same"), Append("Timeline", "- Same")),
        (Append("Told", "- Wrong"), Append("Told", "- Right")),
        (Append("Told", "- Wrong"), Append("Theories", "- Right")),
        (SetField("status", "done"), SetField("title", "Better")),
        (Replace("Suspected: lookups before the enqueue.\n", ""), Append("Now", "More")),
        (Bind("a:b:1"), Bind("a:b:2")),
    ],
)
async def test_undo_keeps_later_edits_on_neighbouring_lines(workspace, graph, undone, later):
    start = edited(TASK, SetField("surfaces", None)).replace("\n", "\r\n")
    workspace.save(TASK_PATH, start)
    await graph.write("webhooks", [undone], by("e1"))
    await graph.write("webhooks", [later], by("e2"))
    await graph.undo("e1", by("e3"))
    assert workspace.text() == edited(start, later)


async def test_undo_changes_nothing_if_the_same_lines_changed_since(workspace, graph):
    await graph.write("webhooks", [SetField("status", "blocked")], by("e1"))
    await graph.write("marcus", [Append("Owns", "- Email")], by("e1"))
    workspace.save(TASK_PATH, TASK.replace("active", "done"))
    with pytest.raises(Conflict, match=r"Nothing was undone.*webhooks"):
        await graph.undo("e1", by("e2"))
    assert workspace.text(PERSON_PATH) != PERSON


async def test_undo_can_move_a_surface_back_but_not_take_it_from_a_third_task(graph):
    await graph.write("webhooks", [SetField("surfaces", None)], by("e1"))
    await graph.write("new", [Create(Kind.TASK, {}), Bind("linear:issue:BG-42")], by("e1"))
    await graph.undo("e1", by("u1"))
    assert graph.index.task_for("linear:issue:BG-42").name == "webhooks"

    await graph.write("webhooks", [SetField("surfaces", None)], by("e2"))
    await graph.write("new", [Create(Kind.TASK, {}), Bind("linear:issue:BG-42")], by("e3"))
    with pytest.raises(Conflict, match="belongs to new"):
        await graph.undo("e2", by("u2"))
