"""A job from start to finish: once per key, and leaving nothing behind."""

import asyncio
import hashlib
import os
import re
import tempfile
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import TypeAlias

from pydantic import TypeAdapter

from relay.code import Source
from relay.code.sources import Remote
from relay.core.errors import RelayError
from relay.core.git import GitError
from relay.core.messages import ActKey
from relay.core.pulls import GitRemote
from relay.fixer.attempt import Attempt, excerpt
from relay.fixer.checkout import Checkout, remove
from relay.fixer.confinement import Confinement
from relay.fixer.origin import Origin
from relay.fixer.records import FileRecords, Records
from relay.fixer.repository import Repository
from relay.fixer.terms import Failed, Failure, Job, Outcome, Pushed, Settings
from relay.policy.redaction import Redactor
from relay.workspace import Workspace

_OUTCOME: TypeAdapter[Outcome] = TypeAdapter(Outcome)
_RELAYS_OWN = ("SLACK_", "LINEAR_", "GITHUB_", "RELAY_")
_NAMES_A_SECRET = re.compile("KEY|TOKEN|SECRET|PASSWORD")


Pusher: TypeAlias = Callable[[GitRemote, str, str], Awaitable[None]]
"""Given a commit and its new branch, while the checkout is still there."""


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:12]


class Fixer:
    def __init__(
        self,
        workspace: Workspace,
        settings: Settings,
        *,
        records: Records | None = None,
        secrets: Iterable[str] = (),
        github_token: str | None = None,
        github_host: str = "github.com",
    ) -> None:
        variables = settings.agent_environment
        if own := [name for name in variables if name.upper().startswith(_RELAYS_OWN)]:
            raise RelayError(f"The agent may not have Relay's own {own[0]}: remove it from `fix.environment`.")
        for folder in filter(None, (*settings.readable, settings.agent_home)):
            if not (folder.is_absolute() and folder.exists()):
                raise RelayError(f"{folder} does not exist: correct it under [fix] in relay.toml.")
        self._settings = settings
        self._records = records or FileRecords(workspace.fixes)
        self._prefix = f"relay-fix-{_digest(str(workspace.root))}-"
        self._confinement = Confinement(settings.readable, hidden=[workspace.root, Path.home()])
        self._login = (github_token, github_host.lower())
        keys = (value for name, value in variables.items() if _NAMES_A_SECRET.search(name.upper()))
        self._redact = Redactor([*secrets, *keys]).text

    async def why_unconfined(self) -> str | None:
        return await self._confinement.obstacle()

    def hosted_name(self, source: Source) -> str:
        """Its `owner/name`. Empty for a folder or another host, from where a branch would not reach the code host."""
        remote = Remote.parse(source.location)
        if not remote or remote.host.partition(":")[0] != self._login[1]:
            return ""
        return remote.path.strip("/").removesuffix(".git")

    async def sweep(self) -> None:
        """Remove what a crash left. Only while holding the workspace, and before any job starts."""
        temporary = Path(tempfile.gettempdir())
        for folder in await asyncio.to_thread(lambda: list(temporary.glob(f"{self._prefix}*"))):
            if not folder.is_symlink() and folder.stat().st_uid == os.getuid():
                await remove(folder)
        self._records.sweep()

    async def fix(self, job: Job, brief: str, act: ActKey, push: Pusher) -> Outcome:
        if not self._settings.agent:
            raise RelayError("No coding agent is set up: set `fix.agent` in relay.toml.")
        return await self._run(job, "fix", act, push, lambda attempt: attempt.fix(brief))

    async def revert(self, job: Job, commit: str, act: ActKey, push: Pusher) -> Outcome:
        if not re.fullmatch(r"[0-9a-fA-F]{7,40}", commit):
            raise RelayError(f"{commit!r} is not a commit: give at least 7 characters of its hash.")
        return await self._run(job, "revert", act, push, lambda attempt: attempt.revert(commit))

    async def _run(
        self, job: Job, kind: str, act: ActKey, push: Pusher, make: Callable[[Attempt], Awaitable[Pushed]]
    ) -> Outcome:
        if not re.fullmatch(r"[0-9a-f]{40}", job.base):
            raise RelayError(f"{job.base!r} is not a base commit: give its full hash.")
        name = f"{kind}-{_digest(act.key)}"
        branch, ended, pushing = f"relay/{name}", f"{name}.json", f"{name}.pushing"
        if stored := self._records.read(ended):
            return _OUTCOME.validate_json(stored)
        confinement = None if await self.why_unconfined() else self._confinement
        # Outside the workspace, so that not even an unconfined agent comes upon it in a parent folder.
        folder = Path(tempfile.mkdtemp(prefix=self._prefix)).resolve()  # noqa: ASYNC240
        repository = Repository(folder / "relay.git", job.base)
        origin = Origin(job.source, repository.folder, *self._login)
        outcome: Outcome
        try:
            await repository.create()
            if (stored := self._records.read(pushing)) and await origin.has(branch):
                outcome = _OUTCOME.validate_json(stored)
            else:
                await origin.fetch(job.base, history=kind == "revert")
                checkout = Checkout(folder, repository, self._settings, confinement)
                outcome = await make(
                    Attempt(job, branch, folder, repository, checkout, self._settings, self._redact, bool(confinement))
                )
                await self._records.write(pushing, _OUTCOME.dump_json(outcome))
                await push(origin, outcome.commit, branch)
        except Failure as failure:
            outcome = self._failed(str(failure), failure.evidence, bool(confinement))
        except (GitError, OSError) as error:
            outcome = self._failed("Relay could not work in the checkout.", str(error), bool(confinement))
        finally:
            await remove(folder)
        await self._records.write(ended, _OUTCOME.dump_json(outcome), replacing=pushing)
        return outcome

    def _failed(self, reason: str, evidence: str, confined: bool) -> Failed:
        return Failed(reason=self._redact(reason), evidence=excerpt(evidence, self._redact), confined=confined)
