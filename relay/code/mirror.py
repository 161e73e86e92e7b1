"""Keeping a bare copy of a repository up to date."""

import fcntl
import hashlib
import os
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from relay.code.access import Access
from relay.code.objects import decode
from relay.code.sources import Source
from relay.core.git import GitError, git, git_environment

FETCH_SECONDS = 1800

_SETTINGS = {
    "gc.pruneExpire": "never",  # A turn may be pinned to a commit that a force-push has since dropped.
    "gc.autoDetach": "false",
    "maintenance.autoDetach": "false",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "60",
    "protocol.ext.allow": "never",
}
# HEAD is asked for as a pattern, so that a remote whose default branch is missing still yields its other branches.
_REFS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*", "+HEAD*:refs/default/HEAD*")


class Mirror:
    def __init__(self, source: Source, parent: Path, github_token: str | None, github_host: str) -> None:
        self._access = Access(source.location, github_token, github_host)
        self._url = self._access.url
        self._fetching: subprocess.Popen[bytes] | None = None
        self._stopped = False
        self.folder = parent / f"{source.name}-{hashlib.sha256(self._url.encode()).hexdigest()[:8]}.git"

    def fetch(self) -> None:
        """Cloning is a first fetch. Git moves refs last, so whatever a kill leaves behind, the next fetch finishes."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / "relay-fetch").open("w") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            for pattern in ("**/*.lock", "gc.pid", "objects/pack/tmp_*"):
                for leftover in self.folder.glob(pattern):
                    leftover.unlink(missing_ok=True)
            git(self.folder, "init", "--quiet", "--bare", "--template=")
            git(self.folder, "--git-dir=.", "symbolic-ref", "HEAD", "refs/default/HEAD")
            if complaint := self._download():
                raise GitError(f"Could not fetch {self._url} ({complaint}): check the address and the access to it.")

    def stop(self) -> None:
        """Any thread may call this, so that a silent remote cannot hold up a shutdown."""
        self._stopped = True
        self._interrupt()

    def _download(self) -> str | None:
        options = ("--quiet", "--prune", "--update-shallow", "--no-write-fetch-head")
        with tempfile.TemporaryFile() as output:
            self._fetching = subprocess.Popen(
                ["git", "--git-dir=.", "fetch", *options, "--", self._url, *_REFS],
                cwd=self.folder,
                env=git_environment() | self._access.environment(_SETTINGS),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,  # Its helpers can be ended with it, and ssh has no terminal to prompt on.
            )
            try:
                if self._fetching.wait(0 if self._stopped else FETCH_SECONDS) == 0:
                    return None
            except subprocess.TimeoutExpired:
                self._interrupt()
                self._fetching.wait()
                return f"it took over {FETCH_SECONDS} s"
            output.seek(0)
            return self._complaint(decode(output.read()))

    def _interrupt(self) -> None:
        if self._fetching and self._fetching.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self._fetching.pid, signal.SIGKILL)

    def _complaint(self, output: str) -> str:
        text = output.strip().partition("\n")[0].removeprefix("fatal: ").rstrip(".\r") or "git was stopped"
        return self._access.without_secret(text)
