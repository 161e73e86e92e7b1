"""From a base to a commit that has earned its push. The result counts, not the agent's word."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from relay.core.pulls import inert
from relay.fixer.checkout import Checkout
from relay.fixer.checks import ALWAYS_PROTECTED, check
from relay.fixer.process import Ran
from relay.fixer.repository import Repository
from relay.fixer.terms import ChangedFile, Failure, Job, Pushed, Settings
from relay.model.thoughts import without_thoughts

MOST_REPAIRS = 2
EXCERPT_CHARS = 4000

_RULES = """\
Edit the files in the working directory. Make the smallest change that does the job, with a test where one fits.
Do not commit or push. Leave these paths alone: {protected}. Add no secret, symbolic link or submodule.
{test}
End with a short account of the change. Start a line with "Unresolved:" for each thing that you did not do or check."""
_UNRESOLVED = re.compile(r"^[ *_-]*unresolved[*_]*:[*_ ]*(?!(?:none|nothing)\W*$)(\w.*|`.*)", re.I | re.M)


def excerpt(text: str, redact: Callable[[str], str]) -> str:
    """The end. It is redacted before the last cut, which could otherwise halve a secret."""
    text = redact(text[-10 * EXCERPT_CHARS :])
    return text if len(text) <= EXCERPT_CHARS else f"…{text[-EXCERPT_CHARS:]}"


@dataclass(frozen=True)
class _Candidate:
    tree: str
    commit: str
    files: tuple[ChangedFile, ...]
    tests: Ran | None

    @property
    def fails(self) -> bool:
        return bool(self.tests and self.tests.status != 0)

    @property
    def output(self) -> str:
        return self.tests.output if self.tests else ""


@dataclass
class Attempt:
    job: Job
    branch: str
    folder: Path
    repository: Repository
    checkout: Checkout
    settings: Settings
    redact: Callable[[str], str]
    confined: bool

    async def fix(self, brief: str) -> Pushed:
        await self.checkout.prepare_agent()
        test = f"The change must pass this command, on a clean checkout: {self.job.test}" if self.job.test else ""
        protected = ", ".join([*ALWAYS_PROTECTED, *self.settings.protected])
        prompt = task = f"{self.redact(brief)}\n\n{_RULES.format(protected=protected, test=test)}"
        for repairs in range(MOST_REPAIRS + 1):
            said = excerpt(without_thoughts(await self.checkout.ask_agent(prompt)), self.redact)
            tree = await self.repository.patched(await self.checkout.read_patch())
            candidate = await self._judge(tree, "", Failure("The agent changed nothing.", said))
            if not candidate.fails:
                return self._pushed(candidate, repairs, said)
            prompt = (
                f"{task}\n\nYour earlier change is in the working directory, and the command fails on it. "
                f"Repair it. The command's output ends:\n\n{excerpt(candidate.output, self.redact)}"
            )
        raise Failure(f"The tests still fail after {MOST_REPAIRS} repairs.", await self._evidence(candidate))

    async def revert(self, commit: str) -> Pushed:
        tree, commit = await self.repository.reverted(commit, self.folder / "revert")
        nothing = Failure(f"Reverting {commit[:10]} changes nothing: it has been undone already.")
        candidate = await self._judge(tree, f"\nThis reverts commit {commit}.\n", nothing)
        if candidate.fails:
            raise Failure(f"The tests fail with {commit[:10]} reverted.", await self._evidence(candidate))
        return self._pushed(candidate, 0, "")

    async def _judge(self, tree: str, body: str, if_empty: Failure) -> _Candidate:
        if not (changes := await self.repository.changes(tree)):
            raise if_empty
        await asyncio.to_thread(check, changes, self.settings.protected, self.redact)
        subject = inert(self.redact(" ".join(self.job.title.split())))
        commit = await self.repository.commit(tree, f"{subject}\n{body}")
        tests = await self.checkout.test(self.job.test, commit) if self.job.test else None
        return _Candidate(tree, commit, tuple(change.file for change in changes), tests)

    async def _evidence(self, candidate: _Candidate) -> str:
        """The test output comes last, since it is the end that is kept."""
        return f"{await self.repository.diff(candidate.tree)}\n\n$ {self.job.test}\n{candidate.output}"

    def _pushed(self, candidate: _Candidate, repairs: int, said: str) -> Pushed:
        untested = [] if candidate.tests else ["No test ran: the repository has no `test` command in relay.toml."]
        return Pushed(
            branch=self.branch,
            commit=candidate.commit,
            files=candidate.files,
            tests="passed" if candidate.tests else "not run",
            test_output=excerpt(candidate.output, self.redact),
            repairs=repairs,
            agent_said=said,
            unresolved=(*untested, *(line.strip() for line in _UNRESOLVED.findall(said))),
            confined=self.confined,
        )
