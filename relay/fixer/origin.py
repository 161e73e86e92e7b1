"""The repository that a job starts from and pushes to."""

from pathlib import Path

from relay.code import Source
from relay.code.sources import Remote
from relay.engine.retry import retrying
from relay.errors import Transient
from relay.fixer.process import run
from relay.fixer.terms import Failure
from relay.git import git_environment

_SECONDS = 900
_RETRY_SECONDS = 60
_HELPER = '!f() { printf "username=%s\\npassword=%s\\n" "$RELAY_GIT_USER" "$RELAY_GIT_PASSWORD"; }; f'


class Origin:
    def __init__(self, source: Source, repository: Path, github_token: str | None, github_host: str) -> None:
        self._repository = repository
        remote = Remote.parse(source.location)
        self._url = remote.url if remote else str(Path(source.location).expanduser().resolve())
        self._settings = ["protocol.ext.allow=never", "gc.auto=0", "maintenance.auto=false"]
        self._environment = git_environment()
        login = remote.login if remote else None
        if remote and github_token and not login and (remote.scheme, remote.host) == ("https", github_host):
            login = ("x-access-token", github_token)
        self._secret = login and (login[1] or login[0])
        if remote and login:
            # As for a mirror: the login goes to this host only, and no helper of the user's saves it.
            helper = f"credential.{remote.scheme}://{remote.host}.helper"
            self._settings += [f"{helper}=", f"{helper}={_HELPER}"]
            self._environment |= {"RELAY_GIT_USER": login[0], "RELAY_GIT_PASSWORD": login[1]}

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
        settings = (word for setting in self._settings for word in ("-c", setting))
        command = ["git", "--git-dir=.", *settings, *arguments]

        async def attempt(repeat: bool) -> bytes:
            ran = await run(command, self._repository, self._environment, seconds=_SECONDS, most_bytes=2**20)
            if ran.status != 0:
                raise Transient(ran.output or f"git was stopped at its limit of {ran.status}")
            return ran.stdout

        try:
            return await retrying(attempt, within=_RETRY_SECONDS, tries=3)
        except Transient as error:
            complaint = str(error).replace(self._secret, "[secret]") if self._secret else str(error)
            raise Failure(f"Could not {doing} {self._url}: check the access to it.", complaint) from None
