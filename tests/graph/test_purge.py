import pytest

from relay.core.errors import RelayError
from relay.graph import Append, Create, Kind, Replace, SetField, check
from relay.graph.purge import find_text, purge_text
from tests.graph.workspace import PERSON, PERSON_PATH, TASK_PATH, by


async def test_purge_leaves_no_trace_and_a_working_graph(workspace, graph):
    await graph.write("webhooks", [Append("Now", "Ask zebra\ncrossing")], by("e1", reason="Note Zebra Crossing"))
    workspace.git("tag", "-a", "v1", "-m", "zebra crossing")
    workspace.git("branch", "side")
    await graph.write("webhooks", [Replace("zebra\ncrossing", "[[zebra-crossing]](why)")], by("e2"))
    await graph.write("zebra-crossing", [Create(Kind.NOTE, {"title": "Zebra Crossing rocks"})], by("e2"))
    await graph.write("marcus", [SetField("role", "zebra crossing")], by("e3"))
    workspace.git("reset", "--hard", "HEAD^")
    workspace.save("graph/notes/draft.md", "zebra crossing\r\n")

    assert find_text(workspace.root, "zebra crossing") == [
        "graph/notes/draft.md holds it",
        "graph/notes/untitled.md holds it",
        f"{TASK_PATH} holds it",
        "3 commits in the history wrote or named it",
        "1 tag in the history wrote or named it",
    ]
    purge_text(workspace.root, "zebra crossing", "[removed]")

    assert "zebra" not in workspace.git("cat-file", "--batch", "--batch-all-objects").lower()
    for file in workspace.root.rglob("*"):
        assert (
            b"zebra"
            not in (bytes(file.relative_to(workspace.root)) + (file.read_bytes() if file.is_file() else b"")).lower()
        )
    assert find_text(workspace.root, "zebra crossing") == check(workspace.root) == []
    assert workspace.git("status", "--porcelain") == "?? graph/notes/draft.md\n"
    reopened = await workspace.open()
    assert reopened.index.require("removed").title == "[removed] rocks"
    assert [commit.subject for commit in await reopened.commits_of("e1")] == ["Note [removed]"]
    assert workspace.text(PERSON_PATH) == PERSON
    workspace.assert_clean()


async def test_purge_finds_text_that_yaml_escaped(workspace, graph):
    await graph.write("webhooks", [SetField("title", 'key: a"b\\c')], by())
    purge_text(workspace.root, 'a"b\\c', "gone")
    assert 'title: "key: gone"' in workspace.git("show", f"HEAD:{TASK_PATH}")


def test_purging_an_absent_text_keeps_every_commit_id(workspace):
    before = workspace.git("rev-parse", "HEAD")
    purge_text(workspace.root, "absent", "x")
    assert workspace.git("rev-parse", "HEAD") == before


def test_purge_refuses_to_lose_staged_work(workspace):
    workspace.save("relay.toml", "# staged\n")
    workspace.git("add", ".")
    with pytest.raises(RelayError, match="commit or drop"):
        purge_text(workspace.root, "Marcus", "x")
