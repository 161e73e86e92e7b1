import pytest

from relay.core.limits import PAGE_BYTES
from relay.graph import (
    AddCommitment,
    Append,
    BadEdit,
    Bind,
    ChangeCommitment,
    Commitment,
    Replace,
    SetField,
    State,
    check,
)
from relay.graph.pages import FILE_BYTES
from tests.graph.workspace import NOW, TASK, TASK_PATH, by, edited, page, task


def full(text, end="\n"):
    text = text.replace("\n", end)
    room = PAGE_BYTES - len(text) - len(end)
    return text + "é" * (room // 2) + "x" * (room % 2) + end


@pytest.mark.parametrize("end", ["\n", "\r\n"])
async def test_a_full_task_is_run_and_resolved_but_takes_no_more_text(workspace, end):
    workspace.save(TASK_PATH, full(TASK, end))
    workspace.save("graph/tasks/other.md", task(title="Other"))
    graph = await workspace.open()
    for operation in (
        ChangeCommitment.closing(graph.index.require("webhooks").commitments[0].id, State.KEPT, "fired"),
        AddCommitment(Commitment(what="look again", due=NOW)),
        Bind("linear:issue:BG-43"),
        Replace("status: active", "status: waiting"),
        SetField("status", "resolved"),
        SetField("merged_into", "other"),
        Replace("Suspected: ", ""),
    ):
        assert (await graph.write("webhooks", [operation], by())).commit
    with pytest.raises(BadEdit, match="status and commitments can still be changed"):
        await graph.write("webhooks", [Append("Timeline", "- More")], by())
    entry = (await (await workspace.open()).read("webhooks")).entry
    assert (entry.status, entry.merged_into) == ("resolved", "other")
    assert [one.what for one in entry.commitments] == ["look again"]
    assert check(workspace.root) == []


def test_a_full_page_without_front_matter_gets_a_status():
    assert not page(edited(full("## Timeline\n"), SetField("status", "resolved"))).entry.open


def test_nothing_else_can_use_up_the_room_for_resolving():
    text = full(TASK)
    with pytest.raises(BadEdit, match="larger than"):
        edited(text, SetField("notes", "x" * 50_000))
    text = edited(text, SetField("notes", "x" * (50_000 - len("notes: \n"))))
    owed = page(text).entry.commitments[0].id
    with pytest.raises(BadEdit, match="larger than"):
        edited(text, ChangeCommitment.closing(owed, State.KEPT, "x" * 49_500))
    text = edited(text, ChangeCommitment.closing(owed, State.KEPT, "x" * 48_990), SetField("status", "resolved"))
    assert page(text).entry.status == "resolved"
    assert len(text.encode()) <= FILE_BYTES
    with pytest.raises(BadEdit, match="larger than"):
        edited(text, SetField("status", "x" * 2_000))
