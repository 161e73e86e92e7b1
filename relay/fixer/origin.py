"""The repository that a job starts from and pushes to."""

from pathlib import Path

from relay.code import Source
from relay.code.access import Access
from relay.core.errors import Transient
from relay.core.git import git_environment
from relay.core.retry import retrying
from relay.fixer.process import run
from relay.fixer.terms import Failure

_SECONDS = 900
_RETRY_SECONDS = 60
_SETTINGS = {"protocol.ext.allow": "never", "gc.auto": "0", "maintenance.auto": "false"}


class Origin:
    def __init__(self, source: Source, repository: Path, github_token: str | None, github_host: str) -> None:
        self._repository = repository
        self._access = Access(source.location, github_token, github_host)
        self._url = self._access.url
        self._environment = git_environment() | self._access.environment(_SETTINGS)

    async def fetch(self, commit: str, *, history: bool) -> None:
        options = ["--quiet", "--no-tags", *([] if history else ["--depth=1"])]
        await self._git(f"fetch {commit[:10]} from", "fetch", *options, "--", self._url, f"{commit}:refs/heads/base")

    async def has(self, branch: str) -> bool:
        return bool(await self._git("reach", "ls-remote", "--", self._url, f"refs/heads/{branch}"))

    async def push(self, commit: str, branch: str) -> None:
        """It creates the branch, and never moves one."""
        ref = f"refs/heads/{branch}"
        options = ("--quiet", "--no-verify", f"--force-with-lease={ref}:")
        await self._git("push to", "push", *options, "--", self._url, f"{commit}:{ref}")

    async def _git(self, doing: str, *arguments: str) -> bytes:
        command = ["git", "--git-dir=.", *arguments]

        async def attempt(repeat: bool) -> bytes:
            ran = await run(command, self._repository, self._environment, seconds=_SECONDS, most_bytes=2**20)
            if ran.status != 0:
                raise Transient(ran.output or f"git was stopped at its limit of {ran.status}")
            return ran.stdout

        try:
            return await retrying(attempt, within=_RETRY_SECONDS, tries=3)
        except Transient as error:
            complaint = self._access.without_secret(str(error))
            raise Failure(f"Could not {doing} {self._url}: check the access to it.", complaint) from None
