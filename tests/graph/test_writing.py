import asyncio

import pytest

from relay.core.errors import RelayError
from relay.core.limits import PAGE_BYTES
from relay.graph import Append, BadEdit, Bind, Conflict, Create, Kind, Replace, SetField, check, search
from tests.graph.workspace import NOW, PERSON_PATH, TASK, TASK_PATH, by


async def test_a_write_is_one_commit_that_says_why(workspace, graph):
    changes = []
    graph.on_change.append(lambda: changes.append(graph.index.task_for("a:b:c")))
    written = await graph.write("webhooks", [Append("Timeline", "- Fixed"), Bind("a:b:c")], by("e1", "e1/3"))
    newest, _ = await graph.history("webhooks", 5)
    assert (newest.sha, newest.at, newest.subject) == (written.commit, NOW, "Record it")
    assert (newest.event, newest.step, newest.asked_by) == ("e1", "e1/3", "nora")
    assert await graph.commits_of("e1") == [newest]
    assert "+- Fixed" in written.diff
    assert changes == [written.entry]
    workspace.assert_clean()


async def test_a_write_that_changes_nothing_and_a_preview_make_no_commit(workspace, graph):
    assert (await graph.write("webhooks", [Bind("linear:issue:BG-42")], by())).commit == ""
    assert (await graph.preview("webhooks", [SetField("status", "done")])).after.entry.status == "done"
    assert (workspace.text(), len(workspace.subjects())) == (TASK, 1)


async def test_a_reason_cannot_forge_trailers(graph):
    await graph.write("webhooks", [Append("Now", "x")], by("e1", "e1/1", reason="Event: e2\n\nStep: e2/1\nEvent: e2"))
    assert await graph.commits_of("e2") == await graph.commits_of("e") == []
    assert "+y" in (await graph.write("webhooks", [Append("Now", "y")], by("e2", "e2/1", repeat=True))).diff


async def test_a_repeated_step_gives_its_first_result(graph):
    create = [Create(Kind.TASK, {"title": "New"}, "## Now\nx")]
    first = await graph.write("new", create, by(step="s"))
    assert await graph.write("new", create, by(step="s", repeat=True), guard=pytest.fail) == first


@pytest.mark.parametrize(
    ("name", "operation", "error", "advice"),
    [
        ("webhooks", Create(Kind.TASK, {}), Conflict, "already exists"),
        ("marcus", Create(Kind.NOTE, {}), Conflict, "team/marcus.md already exists"),
        ("new", Create(Kind.TASK, {"surfaces": ["LINEAR:issue:BG-42"]}), Conflict, "belongs to webhooks"),
        ("new", Create(Kind.PERSON, {"slack": "U0MARCUS"}), Conflict, "belongs to marcus"),
        ("webhooks", Bind("slack:dm:U1"), BadEdit, "bind a thread"),
        ("marcus", Bind("a:b:c"), BadEdit, "Only a task"),
        ("webhooks", SetField("merged_into", "webhooks"), BadEdit, "leads back"),
        ("webhooks", SetField("merged_into", "absent"), RelayError, "no task called"),
        ("webhooks", Replace("status: active", "status: [a"), BadEdit, "would break"),
        ("webhooks", Append("Follow-ups", "- [ ] soon: ask"), BadEdit, "will not fire"),
        ("webhooks", Append("Now", "é" * (PAGE_BYTES // 2)), BadEdit, "larger than"),
        *(
            (name, Create(Kind.NOTE, {}), BadEdit, "cannot name a page")
            for name in ("../../kernel", "/tmp/x", ".git/x", "_hidden", "a\nb", "", "x" * 300)
        ),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
async def test_a_refused_write_changes_nothing(workspace, graph, name, operation, error, advice):
    with pytest.raises(error, match=advice):
        await graph.write(name, [operation], by())
    assert (workspace.git("status", "--porcelain"), len(workspace.subjects())) == ("", 1)


async def test_new_pages_are_named_last_whatever_is_edited_later(graph):
    await graph.write("a", [Create(Kind.TASK, {})], by())
    await graph.write("webhooks", [Append("Now", "x")], by())
    assert list(graph.index.names(Kind.TASK)) == ["webhooks", "a"]


async def test_a_guard_can_veto(workspace, graph):
    def guard(change):
        raise RelayError(f"{change.before.entry.status} to {change.after.entry.status}")

    with pytest.raises(RelayError, match="active to done"):
        await graph.write("webhooks", [SetField("status", "done")], by(), guard)
    assert workspace.text() == TASK


async def test_links_are_never_followed(workspace, graph, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "private.md").write_text("private")
    (workspace.root / "graph/notes").symlink_to(outside)
    (workspace.root / PERSON_PATH).unlink()
    (workspace.root / PERSON_PATH).symlink_to(outside / "private.md")
    assert "private" not in (await graph.read("marcus")).text
    for name, operation in (("new", Create(Kind.NOTE, {})), ("marcus", Append("Owns", "x"))):
        with pytest.raises(BadEdit, match="symbolic link"):
            await graph.write(name, [operation], by())
    await graph.refresh()
    assert await graph.search("private") == []
    assert [problem.path for problem in check(workspace.root)] == ["graph/notes", PERSON_PATH]
    assert [file.read_text() for file in outside.iterdir()] == ["private"]


async def test_writers_on_one_page_all_land(workspace, graph):
    await asyncio.gather(*(graph.write("webhooks", [Append("Timeline", f"- {n}")], by()) for n in range(6)))
    assert workspace.text() == TASK + "".join(f"- {n}\n" for n in range(6))


async def test_only_one_of_two_racing_tasks_gets_a_surface(graph):
    create = [Create(Kind.TASK, {}), Bind("a:b:c")]
    _, second = await asyncio.gather(*(graph.write(name, create, by()) for name in "ba"), return_exceptions=True)
    assert isinstance(second, Conflict)
    assert graph.index.task_for("a:b:c").name == "b"


async def test_a_cancelled_write_still_finishes(workspace, graph):
    write = asyncio.create_task(graph.write("webhooks", [Bind("a:b:c")], by(), lambda change: write.cancel()))
    with pytest.raises(asyncio.CancelledError):
        await write
    await graph.close()
    assert graph.index.task_for("a:b:c")
    workspace.assert_clean()


async def test_a_read_only_graph_writes_nothing(workspace):
    workspace.save(TASK_PATH, TASK + "- By hand\n")
    graph = await workspace.open(read_only=True)
    assert "By hand" in (await graph.read("webhooks")).text
    with pytest.raises(RelayError, match="reading only"):
        await graph.write("webhooks", [Append("Now", "x")], by())
    assert len(workspace.subjects()) == 1


async def test_search_is_ranked_stemmed_and_current(graph):
    async def found(query, kind=None):
        return [hit.entry.name for hit in await graph.search(query, kind)]

    assert await found("failing webhooks") == ["webhooks", "marcus"]
    await graph.write("old", [Create(Kind.TASK, {"status": "resolved"}, "Zoë saw 数据库连接 drop")], by())
    await graph.write("marcus", [Replace("Webhook ingress", "Billing")], by())
    assert await found("zoe") == await found("连接") == ["old"]
    assert await found("webhook", Kind.PERSON) == []
    assert await found('"BG-42" AND (NEAR* -x:^ \0') == ["webhooks"]
    assert await found("?!") == []
    assert "saw 数据库连接 drop" in (await graph.search("dropped"))[0].snippet


async def test_a_slow_search_is_stopped_and_the_next_one_works(graph, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(search, "SEARCH_SECONDS", 0)
        with pytest.raises(RelayError, match="took longer"):
            await graph.search("webhook")
    assert await graph.search("webhook")
