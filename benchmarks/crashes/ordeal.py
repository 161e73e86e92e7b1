"""One workspace's run: keep it busy, kill it again and again, and then let it finish in peace."""

import asyncio
import random
import signal
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import orjson

from benchmarks.crashes.server import PATIENCE_SECONDS, Forker, Server, company_server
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
SETTINGS = "[budget]\nperson = 10000\nday = 10000\n"


@dataclass
class Report:
    faults: list[str] = field(default_factory=list)
    in_flight: list[int] = field(default_factory=list)
    """At each kill that counts."""
    counts: Counter[str] = field(default_factory=Counter)

    def add(self, other: "Report") -> None:
        self.faults += other.faults
        self.in_flight += other.in_flight
        self.counts += other.counts


class Progress:
    """The decision log, followed as it grows."""

    def __init__(self, folder: Path) -> None:
        self.lines = 0
        self.unfinished: set[str] = set()
        self.in_flight: set[str] = set()
        """The model's turns that have begun and not ended, whether they run or wait for a service."""
        self._folder = folder
        self._read = Counter[Path]()

    def follow(self) -> None:
        for path in log_files(self._folder):
            with path.open("rb") as file:
                file.seek(self._read[path])
                rows = file.read().split(b"\n")[:-1]
            self._read[path] += sum(len(row) + 1 for row in rows)
            self.lines += len(rows)
            for line in map(orjson.loads, rows):
                if line["kind"] == "accepted":
                    self.unfinished.add(line["event"])
                elif line["kind"] == "route" and line["intent"] not in ("deferred", "notice"):
                    self.in_flight.add(line["turn"])
                elif line["kind"] in ("outcome", "ignored", "parked"):
                    self.unfinished.discard(line.get("event"))
                    self.in_flight.discard(line.get("event"))


class Ordeal:
    def __init__(self, server: Server, weather: Weather, chance: random.Random, follow_ups: int) -> None:
        self._server, self._world, self._weather, self._chance = server, server.world, weather, chance
        self._follow_ups = follow_ups
        self._traps = Traps(server)
        self._progress = Progress(server.world.workspace.log)
        self._people = Background()
        self.team = Team(server.world, chance, follow_ups)
        self.report = Report()
        world = server.world
        world.model.script = self.team.script
        world.linear.webhooks.retry_delays = ()
        world.model.observer = world.slack.observer = world.linear.observer = self._traps.observe
        world.slack.choose_fault = world.linear.choose_fault = weather.fault
        world.model.choose_fault = self._model_fault

    async def run(self, kills: list[Kill]) -> None:
        try:
            for kill in kills:
                while not await self._live_until(kill):
                    self.report.counts[f"further kills, with under {LEAST_IN_FLIGHT} turns in flight"] += 1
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
            self._traps.arm(kill)
            latest = time.monotonic() + (0 if kill.effect == "start" else LONGEST_LIFE_SECONDS)
            await self._until(
                lambda: server.process.returncode is not None or time.monotonic() > latest, TRAP_SECONDS, kill.effect
            )
        await server.kill()
        assert server.process.returncode == -signal.SIGKILL, server.errors
        where = "some other moment" if self._traps.disarm() else kill.effect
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
        weather, server, team = self._weather, self._server, self.team
        weather.calm = True
        await weather.skip(60 + 120 * self._follow_ups)
        assert await server.start(), server.errors

        def done() -> bool:
            began = {case for case, _ in team.answers}
            return not (self._progress.unfinished or team.unanswered()) and began.issuperset(team.cases)

        # If it never is, the verdict says what is missing.
        if not await self._until(done, PATIENCE_SECONDS / 3) and self._progress.unfinished:
            self.report.faults.append(f"Events that never ended: {sorted(self._progress.unfinished)}")
        server.signal(signal.SIGTERM)
        await server.process.wait()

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
        self._traps.reach("accept", "before")
        await self.team.ask()
        self._traps.reach("accept", "after")

    def _model_fault(self, call: Call) -> Fault | None:
        fault = self._weather.fault(call)
        self.team.dropping = bool(fault)
        return fault


async def survive(folder: Path, forker: Forker, kills: list[Kill], seed: str) -> Report:
    chance = random.Random(seed)
    weather = Weather(folder, chance)
    async with company_server(folder, SETTINGS, weather, forker) as server:
        server.linear_app = chance.random() < 0.5
        if chance.random() < 0.8:  # Mirroring and searching code is most of the cost of a start and of a turn.
            config = server.world.workspace.config
            config.write_text(config.read_text().partition("[[repos]]")[0])
            server.world.git("-c", "user.name=Nora", "-c", "user.email=nora@example.com", "commit", "-am", "No code")
        ordeal = Ordeal(server, weather, chance, follow_ups=1 + len(kills) // 6)
        await ordeal.run(kills)
        report, team = ordeal.report, ordeal.team
        report.faults += faults(server.world, team) + [server.errors] * ("Traceback" in server.errors)
        report.faults = [f"Workspace {seed}: {fault}" for fault in report.faults]
        report.counts += weather.counts + Counter(f"events: {case.kind}" for case in team.cases)
        report.counts["model calls needed"] = len(team.answers)
        report.counts["model calls made again"] = sum(len(answers) - 1 for answers in team.answers.values())
        return report
