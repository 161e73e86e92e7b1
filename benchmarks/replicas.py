"""Replicas on a real PostgreSQL server: `python -m benchmarks.replicas [MEASURE]...`."""

import asyncio
import os
import signal
import statistics
import sys
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import replace

import aiohttp

from benchmarks.postgres import Postgres, postgres
from benchmarks.speed.server import ASKER, Server, company, serving
from relay.core.git import git
from relay.sandbox.model import Use
from relay.sandbox.world import World
from relay.workspace import Workspace

WORKSPACES, SECONDS, EVENTS_A_SECOND = 10, 30, 8.3
"""The rate is the most that Slack sends one workspace."""


@asynccontextmanager
async def shared_company(pages: int = 0) -> AsyncIterator[World]:
    async with company(pages, f'workspace = "w{uuid.uuid4().hex[:8]}"\n[graph]\nremote = "../remote.git"\n') as world:
        world.git("add", "--all")
        world.git("-c", "user.name=N", "-c", "user.email=n@example.com", "commit", "-qm", "Pages", "--allow-empty")
        world.git("clone", "-q", "--bare", ".", "../remote.git")
        yield world


def replica(world: World, database: Postgres, name: str) -> AbstractAsyncContextManager[Server]:
    if not (root := world.workspace.root.with_name(name)).exists():
        git(root.parent, "clone", "-q", "remote.git", name)
    return serving(replace(world, workspace=Workspace(root)), variables={"RELAY_DATABASE_URL": database.url})


async def seconds_until(server: Server, role: str) -> float:
    started = time.perf_counter()
    while True:
        async with aiohttp.request("GET", f"{server.url}/healthz") as answer:
            if (await answer.json())["role"] == role:
                return time.perf_counter() - started
        await asyncio.sleep(0.02)


async def takeover(database: Postgres) -> str:
    """At 2,000 pages, until /healthz names the new leader."""
    seconds: dict[signal.Signals, list[float]] = {signal.SIGKILL: [], signal.SIGSTOP: []}
    async with shared_company(2000) as world, AsyncExitStack() as stack:
        leader = await stack.enter_async_context(replica(world, database, "first"))
        for number, fault in enumerate([signal.SIGKILL] * 5 + [signal.SIGSTOP] * 2):
            standby = await stack.enter_async_context(replica(world, database, f"next-{number}"))
            await asyncio.sleep(3)
            os.kill(leader.pid, fault)
            seconds[fault].append(await seconds_until(standby, "leader"))
            if fault is signal.SIGSTOP:
                os.kill(leader.pid, signal.SIGKILL)
            leader = standby
    return "; ".join(f"after {fault.name}, {min(took):.1f} to {max(took):.1f} s" for fault, took in seconds.items())


async def workspaces(database: Postgres) -> str:
    """One message in ten is a mention, whose turn reads a page and replies with the name of its workspace."""
    seconds: list[float] = []
    messages = int(SECONDS * EVENTS_A_SECOND)
    mentions = len(range(0, messages, 10))

    async def say(world: World, number: int) -> None:
        started = time.perf_counter()
        await world.slack.say(ASKER, f"Chatter {number}" if number % 10 else "@Relay look", "C0SUPPORT")
        seconds.append(time.perf_counter() - started)

    async def talk(place: int, world: World) -> None:
        read = Use("read_pages", {"names": ["marcus"]})
        world.model.script = lambda asked: f"This is workspace {place}." if asked.step else read
        started = time.perf_counter() + place / WORKSPACES * 10 / EVENTS_A_SECOND
        async with asyncio.TaskGroup() as group:
            for number in range(messages):
                await asyncio.sleep(max(started + number / EVENTS_A_SECOND - time.perf_counter(), 0))
                group.create_task(say(world, number))
        async with asyncio.timeout(300):
            while len(world.slack.posts) < mentions:  # noqa: ASYNC110
                await asyncio.sleep(0.05)

    async with AsyncExitStack() as stack:
        worlds = [await stack.enter_async_context(shared_company()) for _ in range(WORKSPACES)]
        servers = [await stack.enter_async_context(replica(world, database, "only")) for world in worlds]
        await asyncio.sleep(10)  # Each is still importing the model's SDK.
        used, started = sum(server.cpu_seconds() for server in servers), time.perf_counter()
        await asyncio.gather(*(talk(*each) for each in enumerate(worlds)))
        took = time.perf_counter() - started
        cores = (sum(server.cpu_seconds() for server in servers) - used) / took
        [(connections,)] = database.run("SELECT count(*) FROM pg_stat_activity WHERE application_name LIKE 'relay %'")
    right = sum(
        [post.readable for post in world.slack.posts] == [f"This is workspace {place}."] * mentions
        for place, world in enumerate(worlds)
    )
    cuts = statistics.quantiles(seconds, n=100)
    return (
        f"{len(seconds):,} messages in {took:.0f} s, acknowledged at p50 {cuts[49] * 1000:.0f} ms and p99 "
        f"{cuts[98] * 1000:.0f} ms; {right} of {WORKSPACES} workspaces got exactly their own {mentions} replies; "
        f"{cores:.2f} cores for all Relays, and {connections} connections"
    )


MEASURES = {measure.__name__: measure for measure in (takeover, workspaces)}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - MEASURES.keys():
        sys.exit(f"There is no measure called {', '.join(unknown)}. Choose from {', '.join(MEASURES)}.")
    with postgres() as running:
        for chosen in sys.argv[1:] or MEASURES:
            print(f"{chosen}: {asyncio.run(MEASURES[chosen](running))}", flush=True)
