import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from relay.code import Source
from relay.core.git import git
from relay.core.messages import ActKey
from relay.fixer import Fixer, Job, Settings
from relay.fixer.repository import PLAIN_GIT
from relay.workspace import Workspace

TEST = "cat pool; grep -qx 20 pool"


async def push(remote, commit, branch):
    await remote.push(commit, branch)


@dataclass
class Shop:
    """A repository whose second commit shrank the pool. Its agents are shell scripts."""

    folder: Path
    origin: Path
    workspace: Workspace

    def git(self, *arguments):
        return git(self.origin, *arguments, env=PLAIN_GIT).decode().strip()

    def branches(self):
        return self.git("for-each-ref", "--format=%(refname:short)", "refs/heads/relay").split()

    def leftovers(self):
        return list((self.folder / "tmp").iterdir())

    def job(self, test=TEST):
        base = self.git("rev-parse", "main")
        return Job(source=Source("shop", str(self.origin)), base=base, title="Widen the pool, fixes #3", test=test)

    def fixer(self, agent="", **settings):
        return Fixer(self.workspace, Settings(agent=agent, **settings), secrets=["relays-own-value"])

    async def fix(self, agent, test=TEST, key="key", **settings):
        return await self.fixer(agent, **settings).fix(self.job(test), "The pool is too small.", ActKey(key), push)


@pytest.fixture(scope="session")
def history(tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    git(folder, "init", "-q", "--template=", "-b", "main", env=PLAIN_GIT)
    start = {"pool": "20\n", "notes": "one\n", ".env": "A=b\n", ".gitignore": "*.local\n", "deploy.yaml": "a\n"}
    for files in (start, {"pool": "5\n"}, {"notes": "two\n"}, {"notes": "three\n"}):
        for name, text in files.items():
            (folder / name).write_text(text)
        git(folder, "add", ".", env=PLAIN_GIT)
        git(folder, "commit", "-qm", "Change", env=PLAIN_GIT)
    return folder


@pytest.fixture
def shop(history, tmp_path, monkeypatch):
    for name in ("tmp", "workspace"):
        (tmp_path / name).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    git(tmp_path, "clone", "-q", "--bare", "--template=", str(history), "origin.git")
    return Shop(tmp_path, tmp_path / "origin.git", Workspace(tmp_path / "workspace"))


@pytest.fixture
def confined():
    probe = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    if not shutil.which("bwrap") or subprocess.run(probe).returncode:
        pytest.skip("bubblewrap is missing, or does not work here")


@pytest.fixture
def unconfined(tmp_path, monkeypatch):
    """A machine where bubblewrap is installed, but not allowed to work."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/bwrap").write_text("#!/bin/sh\necho 'No permission to make a namespace' >&2; exit 1\n")
    (tmp_path / "bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
