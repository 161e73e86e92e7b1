import pytest

from relay.core.errors import Transient
from relay.graph import Append, SetField
from relay.graph.remote import examine_remote
from tests.graph.workspace import PERSON_PATH, TASK, TASK_PATH, Workspace, by


class Colleague(Workspace):
    def push(self, path, text):
        self.save(path, text)
        self.git("add", "--all")
        self.git("commit", "-m", "Theirs")
        self.git("push")


@pytest.fixture
async def remote(workspace, graph, tmp_path):
    workspace.git("init", "--bare", "--initial-branch=main", tmp_path / "remote.git")
    await graph.sync(str(tmp_path / "remote.git"))
    return str(tmp_path / "remote.git")


@pytest.fixture
def colleague(workspace, remote, tmp_path):
    workspace.git("clone", remote, tmp_path / "clone")
    return Colleague(tmp_path / "clone")


@pytest.fixture
def problems(graph):
    graph.on_problem.append((seen := []).append)
    return seen


async def test_edits_travel_both_ways(workspace, graph, remote, colleague, problems):
    colleague.push("graph/notes/acme.md", "A customer")
    await graph.sync(remote)
    assert workspace.subjects() == ["Theirs", "Start the workspace"]

    (colleague.root / "graph/notes/acme.md").rename(colleague.root / "graph/notes/acme-inc.md")
    colleague.push(TASK_PATH, TASK.replace("BG-42", "BG-43"))
    await graph.write("webhooks", [Append("Timeline", "- Ours")], by())
    await graph.sync(remote)
    colleague.git("pull")
    assert colleague.text() == workspace.text() == TASK.replace("BG-42", "BG-43") + "- Ours\n"
    assert graph.index.task_for("linear:issue:BG-43")
    assert graph.index == (await workspace.open(read_only=True)).index
    assert (graph.index.get("acme"), problems) == (None, [])
    workspace.assert_clean()


async def test_a_conflict_keeps_both_sides_lines(workspace, graph, remote, colleague, problems):
    colleague.push(TASK_PATH, TASK + "- Theirs\n")
    await graph.write("webhooks", [Append("Timeline", "- Ours")], by())
    await graph.sync(remote)
    await graph.sync(remote)
    assert workspace.text() == TASK + "- Ours\n- Theirs\n"
    assert [(problem.path, problem.line) for problem in problems] == [(TASK_PATH, 14)]


async def test_a_conflict_in_a_field_keeps_ours_and_says_where_theirs_is(workspace, graph, remote, colleague, problems):
    (colleague.root / PERSON_PATH).unlink()
    colleague.push(TASK_PATH, TASK.replace("active", "blocked"))
    await graph.write("webhooks", [SetField("status", "done")], by())
    await graph.write("marcus", [Append("Owns", "- Email")], by())
    await graph.sync(remote)
    assert workspace.text() == TASK.replace("active", "done")
    assert "- Email" in workspace.text(PERSON_PATH)
    assert [problem.path for problem in problems] == [TASK_PATH, PERSON_PATH]
    assert "+status: blocked" in workspace.git(*problems[0].message.split("`")[1].split()[1:])


async def test_uncommitted_work_outside_the_graph_is_not_overwritten(workspace, graph, remote, colleague):
    colleague.push("relay.toml", "# theirs\n")
    workspace.save("relay.toml", "# ours\n")
    with pytest.raises(Transient, match=r"relay\.toml"):
        await graph.sync(remote)
    assert workspace.text("relay.toml") == "# ours\n"


@pytest.mark.parametrize("address", ["absent.git", "--version"])
async def test_an_unreachable_remote_is_transient(graph, address):
    with pytest.raises(Transient, match="could not be reached"):
        await graph.sync(address)


async def test_the_remote_is_examined_without_a_write(workspace, graph, remote, colleague):
    colleague.push("graph/notes/acme.md", "So that the workspace is behind")
    refs = workspace.git("ls-remote", remote)
    assert examine_remote(graph.repository, remote, 60) == ""
    assert workspace.git("ls-remote", remote) == refs
    workspace.git("branch", "-m", "trunk")
    assert "on trunk, but a clone of the remote starts on main" in examine_remote(graph.repository, remote, 60)
    workspace.git("config", f"url.{remote}.absent.pushInsteadOf", remote)
    with pytest.raises(Transient):
        examine_remote(graph.repository, remote, 60)
