"""The real Pi fixes a fault in the sample company's code: `python -m benchmarks.real_agent`.

Pi, its tools, the confinement, git and the tests are real. The model is a script behind the sandbox's endpoint, so
this shows that the parts fit, and says nothing of how well a model fixes faults. `pi` must be on the PATH.
"""

import asyncio
import shutil
import sys
import tempfile
import time
from pathlib import Path

import orjson
from aiohttp import web

from relay.clock import Clock
from relay.code import Source
from relay.events import Act, Outgoing
from relay.fixer import Failed, Fixer, Job, Settings
from relay.platforms.github.pulls import GitHubPulls
from relay.sandbox.company import build_repository, load_company
from relay.sandbox.github import GitHubStandIn
from relay.sandbox.model import API_KEY, Asked, ModelStandIn, Move, Use
from relay.sandbox.model_rules import Json, Refusal
from relay.workspace import Workspace, bundled

AGENT = "pi --print --no-session --provider anthropic --model claude-sonnet-5-6"
CONFIG = "backend/bellgrove/config.py"
TITLE = "Give the database pool room for peak traffic"
BRIEF = f"""\
Webhooks fail at peak. Each request takes connections from a pool that {CONFIG} cut from 20 to 5 on 18 December.
Decided: the pool goes back to 20. Add a test that holds it there."""
NEW_TEST = """\
from bellgrove import config


def test_the_pool_has_room_for_peak_traffic():
    assert config.DB_POOL_SIZE >= 20
"""


def script(asked: Asked) -> Move:
    """Its first try is wrong, and it says that all is well: the tests must catch that and send it back."""
    if "the command fails on it" in asked.text:
        moves: list[Move] = [
            Use("edit", {"path": CONFIG, "edits": [{"oldText": '_SIZE", "10"', "newText": '_SIZE", "20"'}]}),
            "The pool is back at 20.\nUnresolved: nobody has checked the connection limit of the Postgres plan.",
        ]
    else:
        moves = [
            Use("bash", {"command": "grep -rn DB_POOL_SIZE ."}),
            Use("read", {"path": CONFIG}),
            Use("edit", {"path": CONFIG, "edits": [{"oldText": '_SIZE", "5"', "newText": '_SIZE", "10"'}]}),
            Use("write", {"path": "backend/tests/test_pool.py", "content": NEW_TEST}),
            "Fixed, and all tests pass.",
        ]
    return moves[asked.step]


class AgentEndpoint(ModelStandIn):
    """The stand-in's rules describe the requests that Relay makes. Pi's use more of the API."""

    def _check(self, request: web.Request, body: Json) -> None:
        if failed := [result for result in Asked(body).results if result.get("is_error")]:
            raise Refusal(f"One of Pi's tools failed: {failed[0]['content']}")


async def demonstrate(folder: Path, programs: list[Path]) -> bool:
    company = load_company(bundled("simulations") / "companies/bellgrove")
    await asyncio.to_thread(build_repository, company, folder / "code")
    async with GitHubStandIn(Clock()) as github, AgentEndpoint(script) as model:
        repository = await github.add_repository(company.repository.name, folder / "code", folder / "origin.git")
        models = folder / "agent-home/.pi/agent/models.json"
        models.parent.mkdir(parents=True)
        models.write_bytes(orjson.dumps({"providers": {"anthropic": {"baseUrl": model.url}}}))
        settings = Settings(
            agent=AGENT,
            agent_environment={"ANTHROPIC_API_KEY": API_KEY, "PI_OFFLINE": "1"},
            agent_home=folder / "agent-home",
            readable=programs,
            seconds=300,
        )
        job = Job(
            source=Source("bellgrove", str(repository.storage.folder)),
            base=await repository.storage.tip(repository.default_branch),
            title=TITLE,
            test=f"cd backend && {sys.executable} -m pytest -q",
        )
        started = time.monotonic()
        outcome = await Fixer(Workspace(folder / "workspace"), settings).fix(job, BRIEF, Act("demonstration"))
        print(f"{time.monotonic() - started:.0f} s, {len(model.calls)} model requests, confined: {outcome.confined}")
        if isinstance(outcome, Failed):
            print(outcome.reason, outcome.evidence, sep="\n")
            return False
        pulls = GitHubPulls(github.environment()["GITHUB_TOKEN"], [repository.name], github.url)
        try:
            pull = await pulls.open_draft(repository.name, outcome.branch, None, TITLE, Outgoing(outcome.agent_said))
            diff = await pulls.diff(pull.surface)
        finally:
            await pulls.close()
        print(f"{pull.url} ({pull.state}), tests {outcome.tests} after {outcome.repairs} repair(s)")
        print(outcome.test_output, *outcome.unresolved, *(file.numbered() for file in diff.files), sep="\n\n")
        return (outcome.tests, outcome.repairs, len(diff.files)) == ("passed", 1, 2)


def main() -> int:
    found = [shutil.which(name) for name in ("pi", "node")]
    if not all(found):
        sys.exit("Put Pi and Node 22.19 or later on the PATH: npm install -g @earendil-works/pi-coding-agent")
    installations = [Path(program).parent.parent for program in found if program]
    with tempfile.TemporaryDirectory() as folder:
        programs = [*installations, Path(sys.prefix), Path(sys.base_prefix)]
        return 0 if asyncio.run(demonstrate(Path(folder), programs)) else 1


if __name__ == "__main__":
    sys.exit(main())
