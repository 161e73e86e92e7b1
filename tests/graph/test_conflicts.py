"""What git leaves half done in the workspace is named, and never committed over."""

import asyncio
import subprocess
from contextlib import suppress

import pytest

from relay.core.errors import RelayError, Transient
from relay.graph import Append, check
from tests.graph.workspace import TASK, TASK_PATH, Workspace, by
from tests.scripts import until

LINE = [Append("Timeline", "- By Relay")]
CONFLICT = "<<<<<<< HEAD\n- Ours\n=======\n- Theirs\n>>>>>>> other\n"
MENDED = TASK + "- Mended\n"


def conflict(workspace, command, path=TASK_PATH, text=TASK + "- {}\n"):
    def commit(side):
        workspace.save(path, text.format(side))
        workspace.git("commit", "-am", side)

    commit("Base")
    if command == "stash":
        workspace.save(path, text.format("Theirs"))
        workspace.git("stash")
    else:
        workspace.git("checkout", "-b", "other")
        commit("Theirs")
        workspace.git("checkout", "main")
    commit("Ours")
    arguments = {"stash": "stash pop", "squash": "merge --squash other"}.get(command, f"{command} other")
    identity = ["-c", "user.name=Li", "-c", "user.email=li@example.com"]
    subprocess.run(["git", *identity, *arguments.split()], cwd=workspace.root, capture_output=True)
    assert "<<<<<<<" in workspace.text(path)


def state(workspace):
    return workspace.git("rev-parse", "HEAD"), workspace.git("ls-files", "--stage"), workspace.text()


async def assert_refused(workspace, graph, cause):
    before = state(workspace)
    await graph.refresh()
    with pytest.raises((Transient, RelayError), match=cause):
        await graph.write("webhooks", LINE, by())
    with pytest.raises(Transient, match=cause):
        await graph.sync(str(workspace.root.parent / "remote.git"))
    assert cause in str(check(workspace.root))
    assert await graph.problems() == check(workspace.root)
    assert state(workspace) == before


async def assert_carries_on(workspace, graph):
    await graph.refresh()
    workspace.assert_clean()
    await graph.write("webhooks", LINE, by())
    assert workspace.git("show", f"main:{TASK_PATH}").replace("\r", "") == MENDED + "- By Relay\n"
    assert "<<<<<<<" not in workspace.git("log", "--patch", "main")
    assert check(workspace.root) == []


@pytest.mark.parametrize("running", [True, False])
async def test_nothing_is_committed_on_a_detached_head(workspace, graph, running):
    workspace.git("checkout", "--detach")
    workspace.save(TASK_PATH, MENDED)
    graph = graph if running else await workspace.open()
    await assert_refused(workspace, graph, "detached")
    workspace.git("checkout", "main")
    await assert_carries_on(workspace, graph)


async def test_a_write_during_which_head_is_detached_lands_once_on_the_branch(workspace, graph):
    with pytest.raises(Transient, match="detached"):
        await graph.write("webhooks", LINE, by(step="s"), lambda change: workspace.git("checkout", "--detach"))
    assert len(workspace.subjects()) == 1
    workspace.git("checkout", "main")
    await graph.write("webhooks", LINE, by(step="s", repeat=True))
    assert workspace.git("show", f"main:{TASK_PATH}") == TASK + "- By Relay\n"


@pytest.mark.parametrize("command", ["stash", "squash", "merge", "rebase", "cherry-pick", "revert"])
async def test_an_unmerged_page_is_left_to_the_person(workspace, graph, command):
    conflict(workspace, command)
    for opened in (graph, await workspace.open()):
        await assert_refused(workspace, opened, "unmerged")
    workspace.save(TASK_PATH, MENDED)
    workspace.git("add", TASK_PATH)
    if command not in ("stash", "squash"):
        await assert_refused(workspace, graph, f"A {command} is under way")
        workspace.git("-c", "core.editor=true", command, "--continue")
    await assert_carries_on(workspace, graph)


async def test_an_unmerged_file_that_is_no_page_also_holds_writes(workspace, graph):
    conflict(workspace, "stash", "relay.toml", "# {}\n")
    await assert_refused(workspace, graph, "relay.toml")


@pytest.mark.parametrize(
    "text",
    [
        TASK + CONFLICT,
        (TASK + CONFLICT).replace("\n", "\r\n"),
        TASK + CONFLICT.replace("=======", "||||||| base\n- Base\n======="),
        TASK + "- Theirs\n>>>>>>> Stashed changes\n",
        TASK.replace("status: active\n", CONFLICT.replace("-", "status:")),
    ],
    ids=["whole", "crlf", "diff3", "half mended", "front matter"],
)
async def test_markers_in_a_saved_page_hold_only_that_page(workspace, graph, text):
    workspace.save(TASK_PATH, text)
    await assert_refused(workspace, graph, "conflict markers")
    assert len(check(workspace.root)) == 1
    assert graph.index.task_for("linear:issue:BG-42").status == "active"
    await graph.write("marcus", LINE, by())
    workspace.save(TASK_PATH, MENDED)
    await assert_carries_on(workspace, graph)


@pytest.mark.parametrize("saved", [TASK, MENDED])
async def test_markers_that_are_only_staged_are_not_committed(workspace, graph, saved):
    workspace.save(TASK_PATH, TASK + CONFLICT)
    workspace.git("add", TASK_PATH)
    workspace.save(TASK_PATH, saved)
    await assert_refused(workspace, graph, "staged version")
    workspace.save(TASK_PATH, MENDED)
    workspace.git("add", TASK_PATH)
    await assert_carries_on(workspace, graph)


async def test_a_real_conflict_in_a_code_block_is_not_taken_for_an_example(workspace, graph):
    conflict(workspace, "stash", text=TASK + "```\n{}\n```\n")
    workspace.git("add", TASK_PATH)
    await assert_refused(workspace, graph, "conflict markers")


async def test_markers_that_a_person_committed_are_not_written_over(workspace, graph):
    workspace.save(TASK_PATH, TASK + CONFLICT)
    workspace.git("commit", "-am", "Too soon")
    with pytest.raises(RelayError, match=r"webhooks\.md:14: .* conflict markers"):
        await graph.write("webhooks", LINE, by())
    assert [problem.line for problem in check(workspace.root)] == [14]
    workspace.save(TASK_PATH, TASK + CONFLICT + "- By hand\n")
    await assert_refused(workspace, graph, "conflict markers")
    workspace.save(TASK_PATH, MENDED)
    await graph.refresh()
    workspace.assert_clean()


async def test_examples_and_quotations_of_markers_are_text(workspace, graph):
    workspace.save(TASK_PATH, f"{TASK}Heading\n=======\n```\n{CONFLICT}```\n")
    for quoted in (CONFLICT, f"```\n{CONFLICT}```"):
        await graph.write("webhooks", [Append("Now", quoted)], by())
    workspace.save(TASK_PATH, workspace.text() + "- By hand\n")
    await graph.refresh()
    workspace.assert_clean()
    assert check(workspace.root) == []


async def test_a_first_commit_leaves_out_a_conflict(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.save(TASK_PATH, TASK + CONFLICT)
    workspace.save("graph/notes/example.md", f"```\n{CONFLICT}```\n")
    await workspace.open()
    assert workspace.git("ls-tree", "-r", "--name-only", "HEAD") == "graph/notes/example.md\n"


async def test_the_watcher_reports_once_and_commits_after_the_mending(workspace):
    workspace.git("checkout", "--detach")
    workspace.save(TASK_PATH, MENDED)
    graph = await workspace.open()
    graph.on_problem.append((problems := []).append)
    watcher = asyncio.create_task(graph.watch())
    await until(lambda: problems)
    workspace.git("checkout", "main")
    await until(lambda: len(workspace.subjects()) == 2)
    watcher.cancel()
    with suppress(asyncio.CancelledError):
        await watcher
    assert [problem.path for problem in problems] == [".git/HEAD"]
