"""How long a workspace in PostgreSQL is without a leader."""

import asyncio
import os
import signal
import time
from contextlib import AsyncExitStack
from dataclasses import replace

import aiohttp

from benchmarks.postgres import postgres
from benchmarks.speed.server import Server, company, serving
from relay.core.git import git
from relay.workspace import Workspace

FAULTS = (signal.SIGKILL, signal.SIGKILL, signal.SIGKILL, signal.SIGSTOP)


async def takeover() -> str:
    """At 2,000 pages, from the signal until the standby's /healthz calls it the leader."""
    seconds: dict[str, list[str]] = {}
    with postgres() as database:
        async with company(2000, '[graph]\nremote = "origin"\n') as world, AsyncExitStack() as stack:
            world.git("clone", "--quiet", "--bare", ".", "../remote.git")

            async def replica(name: str) -> Server:
                git(world.workspace.root.parent, "clone", "--quiet", "remote.git", name)
                there = replace(world, workspace=Workspace(world.workspace.root.with_name(name)))
                return await stack.enter_async_context(serving(there, variables={"RELAY_DATABASE_URL": database.url}))

            leader = await replica("first")
            for number, fault in enumerate(FAULTS):
                standby = await replica(f"next-{number}")
                await asyncio.sleep(3)
                os.kill(leader.pid, fault)
                try:
                    seconds.setdefault(fault.name, []).append(f"{await _seconds_to_lead(standby):.1f}")
                finally:
                    if fault is signal.SIGSTOP:
                        os.kill(leader.pid, signal.SIGKILL)
                leader = standby
    return "; ".join(f"{', '.join(took)} s after {fault}" for fault, took in seconds.items())


async def _seconds_to_lead(server: Server) -> float:
    started = time.perf_counter()
    async with asyncio.timeout(60):
        while True:
            async with aiohttp.request("GET", f"{server.url}/healthz") as answer:
                if (await answer.json())["role"] == "leader":
                    return time.perf_counter() - started
            await asyncio.sleep(0.02)
