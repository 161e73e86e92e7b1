"""The real Pi fixes a fault in the sample company's code: `python -m benchmarks.real_agent`.

The server, Pi, its tools, the confinement, git and the tests are real. Both models are scripts, so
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

from relay.core.clock import Clock
from relay.sandbox.company import load_company
from relay.sandbox.github import GitHubStandIn
from relay.sandbox.model import Asked, ModelStandIn, Move, Use
from relay.sandbox.model_rules import Refusal
from relay.sandbox.standin import Json
from relay.sandbox.world import open_world
from relay.workspace import bundled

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


def relays_script(asked: Asked) -> Move:
    task = {"kind": "task", "name": "pool", "title": "Webhooks fail at peak", "body": "## Now\nThe pool is too small."}
    fix = {"task": "pool", "title": TITLE, "brief": BRIEF}
    if asked.events[0]["intent"] != "dm":
        return Use("stay_silent", {"reason": "The event says it all"})
    uses = [Use("create_page", task | {"reason": "A new fault"}), Use("write_fix", fix | {"reason": "Marcus asked"})]
    return "I have asked for approval." if asked.step else uses


class AgentEndpoint(ModelStandIn):
    """The stand-in's rules describe the requests that Relay makes. Pi's use more of the API."""

    def _check(self, request: web.Request, body: Json) -> None:
        if failed := [result for result in Asked(body).results if result.get("is_error")]:
            raise Refusal(f"One of Pi's tools failed: {failed[0]['content']}")


async def demonstrate(folder: Path, programs: list[Path]) -> bool:
    company = load_company(bundled("simulations") / "companies/bellgrove")
    name, nora, marcus = company.repository.name, company.person("nora").slack, company.person("marcus").slack
    async with (
        GitHubStandIn(Clock()) as github,
        AgentEndpoint(script) as endpoint,
        open_world(folder, company, Clock(), model=ModelStandIn(relays_script)) as world,
    ):
        repository = await github.add_repository(name, world.repository, folder / "origin.git")
        models = folder / "agent-home/.pi/agent/models.json"
        models.parent.mkdir(parents=True)
        models.write_bytes(orjson.dumps({"providers": {"anthropic": {"baseUrl": endpoint.url}}}))
        world.workspace.config.write_text(f"""\
admins = ["nora"]
github.repositories = ["{name}"]

[fix]
agent = "{AGENT}"
environment = ["ANTHROPIC_API_KEY", "PI_OFFLINE"]
home = "../agent-home"
readable = {orjson.dumps(list(map(str, programs))).decode()}
minutes = 5

[[repos]]
location = "{github.location(repository)}"
test = "cd backend && {sys.executable} -m pytest -q"
""")
        async with world.serving(world.environment() | github.environment() | {"PI_OFFLINE": "1"}) as relay:
            github.webhook_url = f"{relay.url}/github/webhook"
            await world.slack.say(marcus, "Webhooks fail at peak. Please write the fix.")
            await world.settled()
            [approval], started = relay.approvals.pending(), time.monotonic()
            await world.slack.say(nora, f"approve {approval.id}")
            await world.settled()
            print(f"{time.monotonic() - started:.0f} s from the approval, {len(endpoint.calls)} model requests by Pi")
            print(world.slack.posts[-1].readable, end="\n\n")
            if len(repository.pulls) != 1:
                return False
            [pull] = repository.pulls
            files = await repository.storage.files(pull.base_commit, pull.head)
            print(*(f"{file.path}\n{file.patch}" for file in files), sep="\n\n")
            bound = relay.graph.index.task_for(pull.surface)
            return bool(bound) and pull.draft and len(files) == 2 and "**Tests passed** after 1 repair" in pull.body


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
