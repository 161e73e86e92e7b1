"""One workspace's run: keep it busy, kill it again and again, and then let it finish in peace."""

import asyncio
import random
import signal
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import orjson

from benchmarks.crashes.server import PATIENCE_SECONDS, Server
from benchmarks.crashes.team import Team
from benchmarks.crashes.traps import Kill, Traps
from benchmarks.crashes.verdict import faults
from benchmarks.crashes.weather import Weather
from relay.core.background import Background
from relay.engine.log import log_files
from relay.sandbox.standin import Call, Fault

LEAST_IN_FLIGHT = 8
"""A kill with fewer turns in flight is checked like any other, but does not count."""
UNANSWERED = 13
TRAP_SECONDS = 2
"""A server that has gone that long without a call or a log line will not reach its trap, and is killed as it is."""
LONGEST_LIFE_SECONDS = 15


@dataclass
class Report:
    faults: list[str] = field(default_factory=list)
    in_flight: list[int] = field(default_factory=list)
    """At each kill that counts."""
    counts: Counter[str] = field(default_factory=Counter)
    take_overs: list[tuple[str, float]] = field(default_factory=list)
    """What befell a leader, and the seconds until another replica led."""

    def add(self, other: "Report") -> None:
        self.faults += other.faults
        self.in_flight += other.in_flight
        self.counts += other.counts
        self.take_overs += other.take_overs


class Progress:
    """The decision log, followed as it grows, in whichever folder is furthest."""

    def __init__(self, folders: list[Path]) -> None:
        self.lines = self.commits = 0
        self.unfinished: set[str] = set()
        self.in_flight: set[str] = set()
        """The model's turns that have begun and not ended, whether they run or wait for a service."""
        self._folders = folders
        self._read = Counter[Path]()

    def follow(self) -> None:
        for path in (path for folder in self._folders for path in log_files(folder)):
            with path.open("rb") as file:
                file.seek(self._read[path])
                rows = file.read().split(b"\n")[:-1]
            self._read[path] += sum(len(row) + 1 for row in rows)
            for line in map(orjson.loads, rows):
                if line["seq"] <= self.lines:
                    continue
                self.lines = line["seq"]
                self.commits += line["kind"] == "commit"
                if line["kind"] == "accepted":
                    self.unfinished.add(line["event"])
                elif line["kind"] == "route" and line["intent"] not in ("deferred", "notice"):
                    self.in_flight.add(line["turn"])
                elif line["kind"] in ("outcome", "ignored", "parked"):
                    self.unfinished.discard(line.get("event"))
                    self.in_flight.discard(line.get("event"))


class Ordeal:
    def __init__(self, servers: Sequence[Server], team: Team, weather: Weather, chance: random.Random) -> None:
        self._servers, self._weather, self._chance = servers, weather, chance
        self._server = servers[0]
        """The one that is to be struck next."""
        self._traps = {server: Traps(server) for server in servers}
        self._progress = Progress([server.world.workspace.log for server in servers])
        self._people = Background()
        self.team = team
        self.report = Report()
        self._world = world = self._server.world
        world.model.script = self.team.script
        world.linear.webhooks.retry_delays = ()
        world.model.observer = world.slack.observer = world.linear.observer = self._observe
        world.slack.choose_fault = world.linear.choose_fault = weather.fault
        world.model.choose_fault = self._model_fault

    async def run(self, kills: list[Kill]) -> None:
        try:
            for kill in kills:
                while not await self._live_until(kill):
                    self.report.counts[f"further blows, with under {LEAST_IN_FLIGHT} turns in flight"] += 1
            await self._finish()
        finally:
            await self._people.close()

    async def _live_until(self, kill: Kill) -> bool:
        """One life of the server. True if its end counts."""
        server, progress = self._server, self._progress
        if self._chance.random() < 0.4:
            await self._weather.skip(60)
        if self.team.life:  # The very first start notes from when on Relay is to answer, and needs a right clock.
            self._weather.maybe_jump()
        if kill.effect == "start" and len(progress.in_flight) >= LEAST_IN_FLIGHT:
            await (server.launch() if kill.moment == "before" else server.start())
            await asyncio.sleep(self._chance.uniform(0, 0.4))
        else:
            assert await server.start(), server.errors
            await self._fill()
            self._weather.maybe_jump()
            self._traps[server].arm(kill)
            latest = time.monotonic() + (0 if kill.effect == "start" else LONGEST_LIFE_SECONDS)
            await self._until(
                lambda: server.process.returncode is not None or time.monotonic() > latest, TRAP_SECONDS, kill.effect
            )
        await server.kill()
        assert server.process.returncode == -signal.SIGKILL, server.errors
        where = "some other moment" if self._traps[server].disarm() else kill.effect
        await asyncio.sleep(0.02)  # For the requests that it had just sent.
        self.team.life += 1
        progress.follow()
        if counts := len(progress.in_flight) >= LEAST_IN_FLIGHT:
            self.report.in_flight.append(len(progress.in_flight))
            self.report.counts[f"kills at {where}"] += 1
        return counts

    async def _fill(self) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not await self._until(lambda: len(self._progress.in_flight) > LEAST_IN_FLIGHT, 1, asking="more"):
            assert time.monotonic() < deadline, f"Turns do not start.\n{self._server.errors}"
            self._weather.set_clock(0)  # Or Relay refuses every signature.
            self._people.start(self._ask())

    async def _finish(self) -> None:
        weather, server = self._weather, self._server
        weather.calm = True
        await weather.skip(60 + 120 * self.team.follow_ups)
        assert await server.start(), server.errors
        await self._until_done(PATIENCE_SECONDS / 3)
        server.signal(signal.SIGTERM)
        await server.process.wait()

    async def _until_done(self, idle_seconds: float) -> None:
        team = self.team

        def done() -> bool:
            began = {case for case, _ in team.answers}
            return not (self._progress.unfinished or team.unanswered()) and began.issuperset(team.cases)

        # If it never is, the verdict says what is missing.
        if not await self._until(done, idle_seconds) and self._progress.unfinished:
            self.report.faults.append(f"Events that never ended: {sorted(self._progress.unfinished)}")

    def verdict(self) -> list[str]:
        crashes = [server.errors for server in self._servers if "Traceback" in server.errors]
        return faults(self._world, self.team) + crashes

    async def _until(self, condition: Callable[[], bool], idle_seconds: float, asking: str = "") -> bool:
        """False once the server has done nothing for that long. Meanwhile people reply, and ask if `asking`."""
        world, activity, deadline = self._world, -1, 0.0
        while True:
            self._progress.follow()
            if replying := self.team.questions():
                for post in replying:
                    self._people.start(self.team.reply(post))
            elif condition():
                return True
            elif asking == "accept" or (asking and len(self.team.unanswered()) < UNANSWERED):
                asking = "more"
                self._people.start(self._ask())
            latest = self._progress.lines + len(world.slack.calls) + len(world.linear.calls) + len(world.model.calls)
            if latest != activity:
                activity, deadline = latest, time.monotonic() + idle_seconds
            elif time.monotonic() > deadline:
                return False
            await asyncio.sleep(0.02)

    async def _ask(self) -> None:
        """An event that meets a dead server is not delivered again, so only catching up can find it."""
        self._traps[self._server].reach("accept", "before")
        await self.team.ask()
        self._traps[self._server].reach("accept", "after")

    def _observe(self, moment: str, call: Call) -> None:
        self._traps[self._server].observe(moment, call)

    def _model_fault(self, call: Call) -> Fault | None:
        fault = self._weather.fault(call)
        self.team.dropping = bool(fault)
        return fault
