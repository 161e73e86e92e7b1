"""One job's throwaway folder, and the commands that run in it."""

import asyncio
import os
import shutil
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path

from relay.core.waiting import to_the_end
from relay.fixer.confinement import Confinement
from relay.fixer.process import Ran, run
from relay.fixer.repository import PLAIN_GIT, Repository
from relay.fixer.terms import Failure, Settings

_CACHES = ("__pycache__/", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", "node_modules/")
_READ_PATCH = "git add --all && git diff-index --cached --patch --binary HEAD"


async def remove(folder: Path) -> None:
    """These two follow no link, and cope with any depth and with folders that were made unreadable."""
    command = ["/bin/sh", "-c", 'chmod -R u+rwx "$0"; rm -rf "$0"', str(folder)]
    await to_the_end(asyncio.to_thread(subprocess.run, command, capture_output=True, env={"PATH": os.defpath}))


class Checkout:
    def __init__(self, folder: Path, repository: Repository, settings: Settings, confinement: Confinement | None):
        self._folder = folder
        self._repository = repository
        self._settings = settings
        self._confinement = confinement
        self._deadline = time.monotonic() + settings.seconds
        self._checkout, self._home, self._ledger = folder / "checkout", folder / "home", folder / "ledger"

    async def prepare_agent(self) -> None:
        await self._repository.check_out(await self._repository.starting_point(), self._checkout)
        await to_the_end(asyncio.to_thread(self._lay_out))

    async def ask_agent(self, prompt: str) -> str:
        settings = self._settings
        ran = await self._shell(settings.agent, self._checkout, self._home, settings.agent_environment, True, prompt)
        self._require_finished("The agent", ran)
        if ran.status == 127:
            raise Failure("The agent was not found: install it, and list its folder in `fix.readable`.", ran.output)
        if ran.status != 0:
            raise Failure(f"The agent exited with status {ran.status}.", ran.output)
        return ran.stdout.decode(errors="replace").strip()

    async def read_patch(self) -> bytes:
        """Git looks at the agent's files only inside the confinement, and through a copy of .git made beforehand."""
        variables = PLAIN_GIT | {"GIT_DIR": str(self._ledger / "git"), "GIT_WORK_TREE": str(self._checkout)}
        most = self._settings.diff_bytes
        ran = await self._shell(_READ_PATCH, self._checkout, self._ledger, variables, False, most_bytes=most)
        if ran.status == "output":
            raise Failure(f"The diff is over {most:,} bytes: ask for a smaller change.")
        self._require_finished("Reading the change", ran)
        if ran.status != 0:
            raise Failure("Git could not read the agent's change.", ran.stderr.decode(errors="replace"))
        return ran.stdout

    async def test(self, command: str, commit: str) -> Ran:
        """On a new checkout of that commit, so that nothing the agent left lying about can make it pass."""
        folder = self._folder / f"test-{os.urandom(4).hex()}"
        (folder / "home").mkdir(parents=True)
        await self._repository.check_out(commit, folder / "checkout")
        network = self._settings.test_network
        ran = await self._shell(f"exec 2>&1\n{command}", folder / "checkout", folder / "home", {}, network)
        self._require_finished("The test command", ran)
        if ran.status == 127:
            raise Failure(
                "The test command was not found: install it, and list its folder in `fix.readable`.", ran.output
            )
        return ran

    def _lay_out(self) -> None:
        (self._checkout / ".git/info").mkdir(exist_ok=True)
        (self._checkout / ".git/info/exclude").write_text("\n".join(_CACHES))
        shutil.copytree(self._checkout / ".git", self._ledger / "git")
        self._home.mkdir()
        if self._settings.agent_home:
            shutil.copytree(self._settings.agent_home, self._home, symlinks=True, dirs_exist_ok=True)

    async def _shell(
        self,
        script: str,
        checkout: Path,
        home: Path,
        variables: Mapping[str, str],
        network: bool,
        stdin: str = "",
        most_bytes: int | None = None,
    ) -> Ran:
        command = ["/bin/sh", "-c", script]
        environment = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8", "CI": "true", **variables}
        if self._confinement:
            command = self._confinement.around(command, [checkout, home], network=network)
        seconds, most_bytes = self._deadline - time.monotonic(), most_bytes or self._settings.output_bytes
        return await run(command, checkout, environment, seconds=seconds, most_bytes=most_bytes, stdin=stdin)

    def _require_finished(self, who: str, ran: Ran) -> None:
        if ran.status == "time":
            minutes = self._settings.seconds / 60
            raise Failure(f"{who} was stopped at the job's limit of {minutes:.3g} minutes (`fix.minutes`).", ran.output)
        if ran.status == "output":
            raise Failure(f"{who} was stopped after printing {self._settings.output_bytes:,} bytes.", ran.output)
