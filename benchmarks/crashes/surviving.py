"""One workspace, from its making to its verdict."""

import asyncio
import logging
import random
import tempfile
from collections import Counter
from contextlib import AsyncExitStack
from pathlib import Path

from benchmarks.crashes.ordeal import Ordeal, Report
from benchmarks.crashes.server import Forker, company_server
from benchmarks.crashes.team import Team
from benchmarks.crashes.traps import Kill
from benchmarks.crashes.weather import Weather

SETTINGS = "[budget]\nperson = 10000\nday = 10000\n"


async def survive(folder: Path, forker: Forker, kills: list[Kill], seed: str, replicas: int | None = None) -> Report:
    chance = random.Random(seed)
    weather = Weather(folder, chance)
    async with company_server(folder, SETTINGS, weather, forker) as server, AsyncExitStack() as stack:
        server.linear_app = chance.random() < 0.5
        if chance.random() < 0.8:  # Mirroring and searching code is most of the cost of a start and of a turn.
            config = server.world.workspace.config
            config.write_text(config.read_text().partition("[[repos]]")[0])
            server.world.git("-c", "user.name=Nora", "-c", "user.email=nora@example.com", "commit", "-am", "No code")
        # They fall due two minutes apart, and among replicas no time is skipped.
        team = Team(server.world, chance, follow_ups=1 + len(kills) // (20 if replicas else 6))
        if replicas:
            from benchmarks.crashes.fleet import fleet_of  # Only this needs PostgreSQL's driver.
            from benchmarks.crashes.fleet_ordeal import FleetOrdeal

            fleet = await stack.enter_async_context(fleet_of(server, replicas, forker, chance))
            ordeal: Ordeal = FleetOrdeal(fleet, team, weather, chance)
        else:
            ordeal = Ordeal([server], team, weather, chance)
        report = ordeal.report
        try:
            await ordeal.run(kills)
            report.faults += ordeal.verdict()
        except AssertionError as error:  # The other workspaces go on.
            report.faults.append(f"It could not go on: {error}")
        report.faults = [f"Workspace {seed}: {fault}" for fault in report.faults]
        report.counts += weather.counts + Counter(f"events: {case.kind}" for case in team.cases)
        report.counts["model calls needed"] = len(team.answers)
        report.counts["model calls made again"] = sum(len(answers) - 1 for answers in team.answers.values())
        return report


def survive_apart(kills: list[Kill], seed: str, checkout: Path, replicas: int | None, keep: Path | None) -> Report:
    """For a process of its own."""

    async def run(folder: Path) -> Report:
        async with Forker.of(checkout) as forker:
            return await survive(folder, forker, kills, seed, replicas)

    # A stand-in logs each request that a kill cuts off in the middle.
    logging.getLogger("aiohttp.server").addFilter(
        lambda record: not (record.exc_info and isinstance(record.exc_info[1], ConnectionResetError))
    )
    with tempfile.TemporaryDirectory(prefix="relay-crashes-") as scratch:
        (folder := (keep or Path(scratch)).resolve() / seed).mkdir(parents=True)
        return asyncio.run(run(folder))
