"""Kill the real `relay serve` before and after every kind of effect, and check that nothing is lost or doubled.

    python -m benchmarks.crashes --kills 200 [--seed 0]

The model is scripted and the services are the loopback stand-ins. Events come one at a time, so that each model call
that is made twice can be laid to the kill that interrupted it.
"""

import argparse
import asyncio
import os
import random
import re
import shlex
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web

from relay.core.clock import Clock
from relay.sandbox.company import load_company
from relay.sandbox.model import Asked, Move, Use
from relay.sandbox.standin import Call
from relay.sandbox.world import World, open_world
from relay.workspace import bundled

EFFECTS = ("accept", "model-call", "page-write", "commit", "slack-post", "linear-write", "follow-up")
OPERATIONS = {"messages": "model-call", "chat.postMessage": "slack-post"} | dict.fromkeys(
    ("commentCreate", "issueCreate", "issueUpdate"), "linear-write"
)
KILLS_PER_WORKSPACE = 28
PATIENCE_SECONDS = 90

# A page moves into place between git's `cat-file` and its `update-index`; `fast-import` makes the commit.
GIT_WRAPPER = """#!/bin/sh
traps={traps}
reach() {{
    [ -f "$traps/$1" ] || return 0
    read -r spared < "$traps/$1"
    [ "$spared" -gt 0 ] && {{ echo $((spared - 1)) > "$traps/$1"; return 0; }}
    rm "$traps/$1"; kill -9 $PPID; exit 1
}}
[ "$2" = {root} ] && case " $* " in
    *" cat-file "*) reach page-write.before ;;
    *" update-index "*) reach page-write.after ;;
    *" fast-import "*)
        effect=commit
        grep -qs '"message": "Follow up on' "$2/.git/relay/plan.json" && effect=follow-up
        reach $effect.before; {git} "$@" || exit; reach $effect.after; exit 0 ;;
esac
exec {git} "$@"
"""


@dataclass(frozen=True)
class Kill:
    effect: str
    moment: str
    spared: int = 0
    """How many such moments pass first."""


def plan(kills: int, seed: int) -> list[Kill]:
    """Each seven kills cover every effect, and each fourteen both moments of each."""
    chance, planned = random.Random(seed), list[Kill]()
    while len(planned) < kills:
        moments = {effect: chance.sample(("before", "after"), 2) for effect in EFFECTS}
        for half in (0, 1):
            for effect in chance.sample(EFFECTS, len(EFFECTS)):
                planned.append(Kill(effect, moments[effect][half], 0 if effect == "follow-up" else chance.randrange(3)))
    return planned[:kills]


class Server:
    """`relay serve` as a child process, with a clean environment."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.folder = world.workspace.root.parent / "server"
        self.folder.mkdir()
        self.process: asyncio.subprocess.Process
        self.url = ""

    async def start(self) -> bool:
        """False if it died before it listened."""
        variables = {"PATH": f"{self.folder}:{os.environ['PATH']}", "HOME": str(self.folder)}
        with (self.folder / "errors").open("ab") as errors:
            self.process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-m", "relay", "serve", "--port", "0", "--workspace", self.world.workspace.root),
                env=variables | self.world.environment(),
                stdout=asyncio.subprocess.PIPE,
                stderr=errors,
            )
        assert self.process.stdout
        if greeting := await asyncio.wait_for(self.process.stdout.readline(), PATIENCE_SECONDS):
            self.url = greeting.decode().split()[-1]
            self.world.deliver_to(self.url)
        return bool(greeting)

    def signal(self, number: int = signal.SIGKILL) -> None:
        self.world.slack.events_url = self.world.linear.webhook_url = None
        if self.process.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self.process.pid, number)

    async def kill(self) -> None:
        self.signal()
        await self.process.wait()

    @property
    def errors(self) -> str:
        return (self.folder / "errors").read_text()


@asynccontextmanager
async def company_server(folder: Path) -> AsyncIterator[Server]:
    """For the sample company. The caller starts it."""
    company = load_company(bundled("simulations") / "companies" / "bellgrove")
    async with open_world(folder, company, Clock(), 'admins = ["nora"]') as world:
        server = Server(world)
        try:
            yield server
        finally:
            if hasattr(server, "process"):
                await server.kill()


def _act(tool: str, /, **arguments: object) -> Use:
    return Use(tool, {"reason": f"Scripted {tool}"} | arguments)


def _moves(intent: str, case: str) -> list[Move]:
    note = _act("edit_page", name=case, edits=[{"append_to": "Timeline", "text": f"- Noted the {intent}"}])
    if intent == "assignment":
        return [
            _act("create_page", kind="task", name=case, title=case, body="## Now\nLooking."),
            [
                _act("update_issue", key="BG-42", priority="urgent"),
                _act("send_message", to="marcus", task=case, text=f"Please look at {case}."),
                _act("create_issue", title=f"Fix {case}", description="Soon.", task=case),
                note,
            ],
            f"Diagnosed {case}.",
        ]
    if intent == "dm":
        return [note, f"Answered {case}."]
    return [[note, _act("send_message", to="li", text=f"Chasing {case}.")], Use("stay_silent", {"reason": "Chased"})]


def _script(asked: Asked) -> Move:
    event = asked.events[0]
    return _moves(event["intent"], re.findall(r"case-\d+", event["text"])[0])[asked.step]


class Ordeal:
    """Incident after incident in one workspace, until every planned kill has happened."""

    def __init__(self, server: Server, kills: list[Kill]) -> None:
        self._server, self._world, self._kills = server, server.world, kills
        self._traps = server.folder / "traps"
        self._done = 0
        self._turns = 0
        self.cases: list[str] = []

    async def run(self) -> None:
        world, wrapper = self._world, self._server.folder / "git"
        places = {"traps": self._traps, "root": world.workspace.root.resolve(), "git": shutil.which("git")}
        wrapper.write_text(GIT_WRAPPER.format(**{name: shlex.quote(str(path)) for name, path in places.items()}))
        wrapper.chmod(0o755)
        self._traps.mkdir()
        world.model.script = _script
        world.model.observer = world.slack.observer = world.linear.observer = self._observe
        world.linear.webhooks.retry_delays = ()
        assert await self._server.start(), self._server.errors
        self._arm()
        while self._done < len(self._kills):
            assert len(self.cases) <= 3 * len(self._kills), f"{self._kills[self._done]} is never reached"
            await self._incident(f"case-{len(self.cases)}")

    async def _incident(self, case: str) -> None:
        world, nora = self._world, self._world.company.person("nora")
        self.cases.append(case)
        await self._deliver(
            lambda: world.linear.create_issue(world.linear_users["nora"], "BG", case, assignee=world.linear.relay)
        )
        await self._deliver(lambda: world.slack.say(nora.slack, f"Any news of {case}?"))
        with (world.workspace.root / "graph" / "tasks" / f"{case}.md").open("a") as page:
            page.write(f"\n## Follow-ups\n- [ ] 2020-01-01T00:00Z: Chase {case}\n")
        await self._turn_ends()

    async def _deliver(self, send: Callable[[], Awaitable[object]]) -> None:
        """An event that meets a dead server is never sent again, so only catching up can find it."""
        if self._reach("accept", "before"):
            await self._server.process.wait()
        await send()
        self._reach("accept", "after")
        await self._turn_ends()

    async def _turn_ends(self) -> None:
        self._turns += 1
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            if self._done < len(self._kills) and not any(self._traps.iterdir()):
                assert await self._server.process.wait() == -signal.SIGKILL, self._server.errors
                self._server.signal()
                self._done += 1
                self._arm()
                await self._server.start()
                deadline = time.monotonic() + PATIENCE_SECONDS
            elif len(self._world.log("outcome", "parked")) >= self._turns:
                return
            assert time.monotonic() < deadline, f"Stuck at {self._world.log()[-5:]}\n{self._server.errors}"
            await asyncio.sleep(0.05)

    def _arm(self) -> None:
        for kill in self._kills[self._done : self._done + 1]:
            (self._traps / f"{kill.effect}.{kill.moment}").write_text(f"{kill.spared}\n")

    def _reach(self, effect: str, moment: str) -> bool:
        """What the git wrapper's `reach` does. True if it killed."""
        if not (trap := self._traps / f"{effect}.{moment}").exists():
            return False
        if spared := int(trap.read_text()):
            trap.write_text(f"{spared - 1}\n")
            return False
        trap.unlink()
        self._server.signal()
        return True

    def _observe(self, moment: str, call: Call) -> None:
        if self._reach(OPERATIONS.get(call.operation, ""), moment):
            raise web.HTTPServiceUnavailable  # Or the stand-in would still act on the dead server's request.


def faults(world: World, cases: list[str], kills: list[Kill]) -> list[str]:
    found = []

    def expect(what: str, actual: object, expected: object) -> None:
        if actual != expected:
            found.append(f"{what}: {actual}, expected {expected}")

    said = [post.readable for post in world.slack.posts] + [post.readable for post in world.linear.posts]
    expect("posts", len(said), 4 * len(cases))
    for case in cases:
        for words in ("Please look at", "Diagnosed", "Answered", "Chasing"):
            expect(f"posts of “{words} {case}”", sum(f"{words} {case}." in text for text in said), 1)
        expect(f"issues for {case}", sum(issue.title == f"Fix {case}" for issue in world.linear.issues.values()), 1)
        page = world.git("show", f"HEAD:graph/tasks/{case}.md")
        for line, times in {
            "the assignment": 1,
            "the dm": 1,
            "the follow_up": 1,
            "(fired)": 1,
            "send_message": 2,
        }.items():
            expect(f"“{line}” on {case}", page.count(line), times)
    outcomes = Counter(line.get("outcome") for line in world.log("outcome", "parked", "failed"))
    expect("outcomes", outcomes, Counter(replied=2 * len(cases), silent=len(cases)))
    needed = len(cases) * sum(len(_moves(intent, "")) for intent in ("assignment", "dm", "follow_up"))
    interrupted = sum(
        kill.effect == "model-call" or (kill.effect, kill.moment) == ("accept", "after") for kill in kills
    )
    expect("model calls in the log", len(world.log("model")), needed)
    expect("finished model calls made again", max(len(world.model.calls) - needed - interrupted, 0), 0)
    expect("rejected histories", world.model.refusals, [])
    numbers = [line["seq"] for line in world.log()]
    expect("the log is in sequence", numbers == list(range(1, len(numbers) + 1)), True)
    expect("git fsck", world.git("fsck", "--strict", "--no-dangling"), "")
    expect("git status", world.git("status", "--porcelain"), "")
    return found


async def survive(folder: Path, kills: list[Kill]) -> list[str]:
    """Returns what was lost or doubled."""
    async with company_server(folder) as server:
        ordeal = Ordeal(server, kills)
        await ordeal.run()
        server.signal(signal.SIGTERM)
        await server.process.wait()
        return faults(server.world, ordeal.cases, kills) + [server.errors] * ("Traceback" in server.errors)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    kills, started, found = plan(options.kills, options.seed), time.monotonic(), list[str]()
    for first in range(0, len(kills), KILLS_PER_WORKSPACE):
        share = kills[first : first + KILLS_PER_WORKSPACE]
        with tempfile.TemporaryDirectory(prefix="relay-crashes-") as folder:
            found += asyncio.run(survive(Path(folder), share))
        print(f"{first + len(share)} kills, {len(found)} faults, {time.monotonic() - started:.0f} s", flush=True)
    print(*found, sep="\n", end="\n" * bool(found))
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
