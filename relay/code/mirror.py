"""Keeping a bare copy of a repository up to date."""

import fcntl
import hashlib
import os
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from relay.code.objects import decode
from relay.code.sources import Remote, Source
from relay.git import GitError, git, git_environment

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
_HELPER = '!f() { printf "username=%s\\npassword=%s\\n" "$RELAY_GIT_USER" "$RELAY_GIT_PASSWORD"; }; f'


class Mirror:
    def __init__(self, source: Source, parent: Path, github_token: str | None, github_host: str) -> None:
        self._remote = remote = Remote.parse(source.location)
        self._url = remote.url if remote else str(Path(source.location).expanduser().resolve())
        self._login = remote.login if remote else None
        if remote and github_token and not remote.login and (remote.scheme, remote.host) == ("https", github_host):
            self._login = ("x-access-token", github_token)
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
                env=git_environment() | self._environment(),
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

    def _environment(self) -> dict[str, str]:
        settings = list(_SETTINGS.items())
        environment = {}
        if self._remote and self._login:
            # A helper is asked per host, where an extra header would follow a redirect anywhere.
            # The empty entry drops the user's own helpers, which would save the secret to disk.
            helper = f"credential.{self._remote.scheme}://{self._remote.host}.helper"
            settings += [(helper, ""), (helper, _HELPER)]
            environment = {"RELAY_GIT_USER": self._login[0], "RELAY_GIT_PASSWORD": self._login[1]}
        for number, (key, value) in enumerate(settings):
            environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return environment | {"GIT_CONFIG_COUNT": str(len(settings))}

    def _complaint(self, output: str) -> str:
        """Git repeats what the server says, and a server may repeat what it was sent."""
        text = output.strip().partition("\n")[0].removeprefix("fatal: ").rstrip(".\r") or "git was stopped"
        return text.replace(self._login[1] or self._login[0], "[secret]") if self._login else text
