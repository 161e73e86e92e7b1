"""The process dies before each effect of a write in turn; the step is then replayed."""

import os
from itertools import count

import pytest

from relay.core.errors import Transient
from relay.core.git import GitError
from relay.graph import Append, Create, Kind, repository
from tests.graph.workspace import PERSON, PERSON_PATH, TASK, TASK_PATH, Workspace, by

LINE = [Append("Timeline", "- Once")]


class Died(BaseException):
    pass


async def dies(effect, work):
    """Whether the work got as far as that effect. Once dead, no clean-up has any effect either."""
    effects = count()

    def mortal(real):
        def call(*arguments, **options):
            if next(effects) >= effect:
                raise Died
            return real(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for owner, name in ((os, "replace"), (os, "fsync"), (os, "unlink"), (repository, "git")):
            patch.setattr(owner, name, mortal(getattr(owner, name)))
        try:
            await work
        except Died:
            return True
    return False


@pytest.mark.parametrize("edit", ["", "- By hand\n"])
async def test_a_write_lands_once_wherever_it_dies(tmp_path, edit):
    for effect in count():
        workspace = Workspace.sample(tmp_path / str(effect))
        if not await dies(effect, (await workspace.open()).write("webhooks", LINE, by(step="s"))):
            break
        workspace.save(TASK_PATH, workspace.text() + edit)
        written = await (await workspace.open()).write("webhooks", LINE, by(step="s", repeat=True))
        assert sorted(workspace.text().splitlines()) == sorted(f"{TASK}- Once\n{edit}".splitlines())
        assert sorted(workspace.subjects()) == ["Edit webhooks by hand"] * bool(edit) + [
            "Record it",
            "Start the workspace",
        ]
        assert workspace.git("show", "--format=", "--numstat", written.commit) == f"1\t0\t{TASK_PATH}\n"
        workspace.assert_clean()
    assert effect >= 8


async def test_an_undo_is_all_or_nothing_wherever_it_dies(tmp_path):
    for effect in count(10):  # Before that it only reads.
        workspace = Workspace.sample(tmp_path / str(effect))
        graph = await workspace.open()
        await graph.write("marcus", LINE, by("e1"))
        await graph.write("new", [Create(Kind.NOTE, {})], by("e1"))
        died = await dies(effect, graph.undo("e1", by("e2", reason="Undo")))
        index = (await workspace.open()).index
        undone = workspace.subjects()[0] == "Undo"
        assert (workspace.text(PERSON_PATH) == PERSON) == (index.get("new") is None) == undone
        assert len(workspace.subjects()) == 3 + undone
        workspace.assert_clean()
        if not died:
            break
    assert undone
    assert effect > 15


async def test_stale_locks_do_not_wedge_the_graph(workspace, monkeypatch):
    monkeypatch.setattr(repository, "_LOCK_SECONDS", 0.05)
    for name in ("index", "HEAD", "refs/heads/main"):
        workspace.save(f".git/{name}.lock", "")
    await (await workspace.open()).write("webhooks", LINE, by())
    workspace.assert_clean()


async def test_a_commit_that_failed_is_finished_later(workspace, graph, monkeypatch):
    def fail(*arguments):
        raise GitError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(repository.Repository, "import_commit", fail)
        with pytest.raises(Transient, match="No space"):
            await graph.write("webhooks", LINE, by())
    await graph.refresh(())
    assert workspace.subjects() == ["Record it", "Start the workspace"]
    workspace.assert_clean()
