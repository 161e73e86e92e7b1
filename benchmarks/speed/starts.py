"""How long the server and the commands take to start."""

import asyncio
import statistics
import subprocess
import time

from benchmarks.speed.server import RELAY, clean_environment, company, server, serving
from relay.sandbox.world import World

PAGES, RESTARTS, EDITED = 20_000, 3, 100


async def start() -> str:
    async with company(PAGES) as world:
        first, *restarts = [await _start(world) for _ in range(1 + RESTARTS)]
        for number in range(EDITED):
            with (world.workspace.root / f"graph/tasks/task-{number}.md").open("a") as page:
                page.write("- One more line\n")
        world.git("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "commit", "-qam", "Edit pages")
        edited = await _start(world)
        reading = [f"{name} {await _command(world, name, times=3):.2f} s" for name in ("check", "board", "report")]
    return (
        f"to healthy at {PAGES:,} pages: first {first:.2f} s, restart {statistics.median(restarts):.2f} s, "
        f"restart after {EDITED} edits {edited:.2f} s; {', '.join(reading)}"
    )


async def commands() -> str:
    async with server() as relay:
        await relay.turn()
        return ", ".join([f"{name} {await _command(relay.world, name):.2f} s" for name in ("--help", "log", "check")])


async def _start(world: World) -> float:
    async with serving(world) as relay:
        return relay.seconds_to_healthy


async def _command(world: World, name: str, times: int = 11) -> float:
    command, seconds = (*RELAY, name, *(() if name == "--help" else ("--workspace", str(world.workspace.root)))), []
    for _ in range(times):
        started = time.perf_counter()
        process = await asyncio.create_subprocess_exec(
            *command, env=clean_environment(world), stdout=subprocess.DEVNULL
        )
        assert await process.wait() == 0
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)
