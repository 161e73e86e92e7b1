import asyncio
import random
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from relay.core.errors import RelayError, Transient
from relay.graph import AddCommitment, Append, BadEdit, Bind, Commitment, Create, Kind, SetField, repository
from tests.graph.workspace import NOW, PERSON, PERSON_PATH, TASK, TASK_PATH, by, task
from tests.scripts import until

LINE = [Append("Timeline", "- By Relay")]


@pytest.fixture
async def watching(graph):
    watcher = asyncio.create_task(graph.watch())
    yield
    assert not watcher.done(), watcher.exception()
    watcher.cancel()
    with suppress(asyncio.CancelledError):
        await watcher


async def test_the_watcher_follows_edits_moves_and_checkouts(workspace, graph, watching):
    async def committed_and(condition):
        await until(lambda: condition() and not workspace.git("--no-optional-locks", "status", "--porcelain"))

    workspace.save(TASK_PATH, TASK.replace("BG-42", "BG-43"))
    await committed_and(lambda: graph.index.task_for("linear:issue:BG-43"))
    assert workspace.subjects()[0] == "Edit webhooks by hand"

    (workspace.root / "graph/team").rename(workspace.root / "graph/notes")
    await committed_and(lambda: graph.index.names(Kind.NOTE) and not graph.index.names(Kind.PERSON))

    workspace.git("checkout", "-b", "earlier", "HEAD~2")
    await committed_and(lambda: graph.index.task_for("linear:issue:BG-42") and graph.index.names(Kind.PERSON))
    assert len(workspace.subjects()) == 1

    shutil.rmtree(workspace.root / "graph")
    await committed_and(lambda: not graph.index.get("webhooks") and not graph.index.get("marcus"))
    workspace.save(PERSON_PATH, PERSON)
    await committed_and(lambda: graph.index.get("marcus"))


async def test_edits_made_while_down_are_committed_unless_ignored(workspace):
    workspace.save(".git/info/exclude", "private.md\n")
    workspace.save("graph/notes/private.md", "Mine")
    workspace.save('graph/notes/Café "new".md', "New")
    (workspace.root / PERSON_PATH).unlink()
    await workspace.open()
    assert workspace.subjects()[0] == 'Edit café "new", marcus by hand'
    workspace.assert_clean()


async def test_a_hand_edit_gets_its_own_commit_first(workspace, graph):
    workspace.save(TASK_PATH, TASK + "- By hand\n")
    await graph.write("webhooks", LINE, by())
    assert workspace.subjects()[:2] == ["Record it", "Edit webhooks by hand"]
    assert workspace.git("show", f"HEAD^:{TASK_PATH}") == TASK + "- By hand\n"


async def test_a_hand_edit_during_a_write_is_kept(workspace, graph):
    await graph.write("webhooks", LINE, by(), lambda change: workspace.save(TASK_PATH, TASK + "- By hand\n"))
    assert workspace.text() == TASK + "- By hand\n- By Relay\n"
    assert workspace.subjects()[:2] == ["Record it", "Edit webhooks by hand"]


async def test_staged_work_is_neither_swept_in_nor_lost(workspace, graph):
    workspace.save("relay.toml", "# staged\n")
    workspace.save(TASK_PATH, TASK + "- Only staged\n")
    workspace.git("add", ".")
    workspace.save(TASK_PATH, TASK)
    await graph.write("webhooks", LINE, by())
    assert workspace.git("status", "--porcelain") == "M  relay.toml\n"
    assert "Only staged" in workspace.git("show", f"HEAD~2:{TASK_PATH}")
    workspace.git("commit", "-m", "Mine")
    assert workspace.git("show", f"HEAD:{TASK_PATH}") == TASK + "- By Relay\n"


async def test_a_broken_page_is_reported_once_and_routes_by_its_last_good_commit(workspace, graph):
    problems = []
    graph.on_problem.append(problems.append)
    for ending in ("", "More\n"):
        workspace.save(TASK_PATH, TASK.replace("active", "a: b") + ending)
        await graph.refresh()
    assert [(problem.path, problem.line) for problem in problems] == [(TASK_PATH, 3)]
    for opened in (graph, await workspace.open()):
        assert opened.index.task_for("linear:issue:BG-42").status == "active"
        assert (await opened.read("webhooks")).text == TASK
    with pytest.raises(BadEdit, match=r"webhooks\.md:3"):
        await graph.write("webhooks", LINE, by())


async def test_a_double_claim_is_reported_and_blocks_no_other_edit(workspace, graph):
    problems = []
    graph.on_problem.append(problems.append)
    workspace.save("graph/tasks/a.md", task(surfaces="linear:issue:BG-42"))
    await graph.refresh()
    await graph.write("webhooks", LINE, by())
    assert [(problem.path, problem.line) for problem in problems] == [(TASK_PATH, 4)]


async def test_nothing_is_committed_in_the_middle_of_a_persons_merge(workspace, graph):
    workspace.git(
        "merge", "--no-commit", "--no-ff", workspace.git("commit-tree", "-pHEAD", "-mx", "HEAD^{tree}").strip()
    )
    workspace.save(TASK_PATH, TASK.replace("active", "done"))
    await graph.refresh()
    assert not graph.index.require("webhooks").open
    with pytest.raises(Transient, match="finish or abort"):
        await graph.write("webhooks", LINE, by())
    workspace.git("merge", "--quit")
    await graph.refresh(())
    workspace.assert_clean()


@pytest.mark.skipif(not Path("/proc/self").exists(), reason="needs /proc")
async def test_a_lock_that_a_person_holds_is_left_alone(workspace, graph, monkeypatch):
    monkeypatch.setattr(repository, "_LOCK_SECONDS", 0.05)
    with subprocess.Popen(["git", "update-index", "--stdin"], cwd=workspace.root, stdin=subprocess.PIPE):
        await until((workspace.root / ".git/index.lock").exists)
        with pytest.raises(Transient, match=r"index\.lock"):
            await graph.write("webhooks", LINE, by())
    await graph.write("webhooks", LINE, by())
    assert workspace.text() == TASK + "- By Relay\n"


@pytest.mark.parametrize("seed", range(4))
async def test_any_order_of_writes_and_hand_edits_leaves_the_index_of_a_rebuild(workspace, graph, seed):
    dice = random.Random(seed)
    pick = dice.choice
    names, surfaces = ["a", "b", "c", "webhooks", "marcus"], ["x:y:1", "x:y:2", "linear:issue:BG-42"]

    def somewhere():
        return f"graph/{pick(['tasks', 'tasks', 'team', 'tasks/old'])}/{pick([str.lower, str.title])(pick(names))}.md"

    for step in range(30):
        existing = sorted((workspace.root / "graph").rglob("*.md"))
        move = pick(["write", "write", "write", "save", "save", "break", "delete", "move"]) if existing else "save"
        if move == "write":
            operations = [
                Create(pick(list(Kind)), {"title": f"Title {step}"}),
                Append("Now", f"word{step} [[{pick(names)}]](why)"),
                Bind(pick(surfaces)),
                SetField("status", pick(["active", "done"])),
                SetField("merged_into", pick([*names, None])),
                AddCommitment(Commitment(what=f"note {step}", due=NOW)),
            ]
            with suppress(RelayError):
                await graph.write(pick(names), [pick(operations)], by())
        elif move == "save":
            fields = task(surfaces=pick(surfaces), slack=pick(["U1", "U2"]), merged_into=pick(["", "", *names]))
            workspace.save(somewhere(), f"{fields}[[{pick(names)}]]\n")
        elif move == "break":
            pick(existing).write_text(f"---\n{step}: [\n---\n")
        elif move == "delete":
            pick(existing).unlink()
        else:
            target = workspace.root / somewhere()
            target.parent.mkdir(parents=True, exist_ok=True)
            pick(existing).replace(target)
        if dice.random() < 0.5 or step == 29:
            await graph.refresh()
            assert graph.index == (await workspace.open(read_only=True)).index
    workspace.assert_clean()
