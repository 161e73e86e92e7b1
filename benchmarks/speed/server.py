"""The sample company, and the real server in a process of its own."""

import asyncio
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import aiohttp

from benchmarks.pages import write_pages
from relay.core.clock import Clock
from relay.sandbox.company import load_company
from relay.sandbox.model import Asked, Move, Use
from relay.sandbox.standin import Call
from relay.sandbox.world import World, open_world
from relay.workspace import bundled

RELAY = (sys.executable, "-m", "relay")
SETTINGS = "[turns]\nworkers = 64\n[budget]\nperson = 1e9\nday = 1e9\n"
READS = ("marcus", "dana", "li", "nora", "sam")
ASKER = "U0DANA"
QUESTION = "Webhook deliveries fail at peak with a queue timeout. Who owns that?"


def reading_turn(asked: Asked) -> Move:
    return Use("read_pages", {"names": [READS[asked.step]]}) if asked.step < len(READS) else "Marcus owns it."


@dataclass
class Server:
    world: World
    url: str
    pid: int
    seconds_to_healthy: float

    def megabytes(self) -> float:
        return int(Path(f"/proc/{self.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20

    def cpu_seconds(self) -> float:
        return sum(map(int, Path(f"/proc/{self.pid}/stat").read_text().split()[13:17])) / os.sysconf("SC_CLK_TCK")

    def next_post(self) -> asyncio.Future[float]:
        """When it arrives at Slack."""
        posted = asyncio.get_running_loop().create_future()

        def observe(moment: str, call: Call) -> None:
            if moment == "after" and call.operation == "chat.postMessage" and not posted.done():
                posted.set_result(time.perf_counter())

        self.world.slack.observer = observe
        return posted

    async def has_posted(self, count: int) -> None:
        while len(self.world.slack.posts) < count:
            await self.next_post()

    async def turn(self) -> float:
        """Seconds from the webhook's sending to the reply's arrival at Slack."""
        posted, started = self.next_post(), time.perf_counter()
        await self.world.slack.say(ASKER, QUESTION)
        ended = await posted
        await asyncio.sleep(0.05)  # The echo of the reply belongs to neither turn.
        return ended - started


def clean_environment(world: World) -> dict[str, str]:
    return {"PATH": os.environ["PATH"], "HOME": str(world.workspace.root.parent)} | world.environment()


@asynccontextmanager
async def company(pages: int = 0, settings: str = "") -> AsyncIterator[World]:
    sample = load_company(bundled("simulations") / "companies" / "bellgrove")
    with tempfile.TemporaryDirectory() as folder:
        async with open_world(Path(folder), sample, Clock(), settings + SETTINGS) as world:
            await asyncio.to_thread(write_pages, world.workspace.root, pages)
            world.model.script = reading_turn
            yield world


@asynccontextmanager
async def serving(
    world: World, relay: Sequence[str] = RELAY, variables: Mapping[str, str] | None = None
) -> AsyncIterator[Server]:
    command = (*relay, "serve", "--port", "0", "--workspace", str(world.workspace.root))
    environment, started = clean_environment(world) | dict(variables or {}), time.perf_counter()
    process = await asyncio.create_subprocess_exec(*command, env=environment, stdout=subprocess.PIPE)
    try:
        assert process.stdout
        url = (await process.stdout.readline()).split()[-1].decode()
        async with aiohttp.request("GET", f"{url}/healthz") as response:
            response.raise_for_status()
        world.deliver_to(url)
        yield Server(world, url, process.pid, time.perf_counter() - started)
    finally:
        if process.returncode is None:
            process.send_signal(signal.SIGTERM)
        await process.wait()


@asynccontextmanager
async def server(pages: int = 0, relay: Sequence[str] = RELAY) -> AsyncIterator[Server]:
    async with company(pages) as world, serving(world, relay) as running:
        yield running
