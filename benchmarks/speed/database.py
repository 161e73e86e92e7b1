"""Workspaces in PostgreSQL, which runs on this machine and syncs its disk."""

import asyncio
import re
import statistics
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from benchmarks.postgres import Postgres, postgres
from benchmarks.speed.load import acknowledging
from benchmarks.speed.server import ASKER, Server, company, serving
from relay.sandbox.model import Use

WORKSPACES, MENTIONS, AT_ONCE = 10, 50, 2
_NAME = re.compile(r"tenant_\d+")
_CONNECTIONS = "SELECT count(*) FROM pg_stat_activity WHERE application_name LIKE 'relay %'"


@asynccontextmanager
async def _leader(database: Postgres, name: str) -> AsyncIterator[Server]:
    async with company(settings=f'workspace = "{name}"\n[graph]\nremote = "../remote.git"\n') as world:
        world.git("clone", "--quiet", "--bare", ".", "../remote.git")
        async with serving(world, variables={"RELAY_DATABASE_URL": database.url}) as relay:
            yield relay


async def acknowledgement_on_postgres() -> str:
    with postgres() as database:
        async with _leader(database, "relay") as relay:
            return await acknowledging(relay)


async def workspaces() -> str:
    """Each is sent mentions that hold its own name, as fast as it answers them."""
    with postgres() as database:
        async with AsyncExitStack() as stack:
            names = [f"tenant_{number}" for number in range(WORKSPACES)]
            relays = {name: await stack.enter_async_context(_leader(database, name)) for name in names}
            await asyncio.gather(*(_converse(relay, name, AT_ONCE) for name, relay in relays.items()))
            started, connections = time.perf_counter(), 0
            load = asyncio.gather(*(_converse(relay, name, MENTIONS) for name, relay in relays.items()))
            while not (await asyncio.wait([load], timeout=1))[0]:
                connections = max(connections, (await asyncio.to_thread(database.run, _CONNECTIONS))[0][0])
            rate = WORKSPACES * MENTIONS / (time.perf_counter() - started)
            cuts = statistics.quantiles((seconds for each in load.result() for seconds in each), n=100)
            for name, relay in relays.items():
                assert len(relay.world.slack.posts) == AT_ONCE + MENTIONS
                for place, text in _all_that_it_saw(relay, database, name).items():
                    assert (found := set(_NAME.findall(text))) == {name}, f"{name} has {found} in its {place}"
    return (
        f"{WORKSPACES} in one database: {rate:.0f} turns a second in all; "
        f"acknowledgement p50 {cuts[49] * 1000:.0f} ms, p99 {cuts[98] * 1000:.0f} ms; "
        f"at most {connections} connections; none saw another's messages"
    )


async def _converse(relay: Server, name: str, mentions: int) -> list[float]:
    """Gives how long each acknowledgement took."""
    slack, seconds = relay.world.slack, list[float]()
    relay.world.model.script = lambda asked: f"Yes, {name}." if asked.step else Use("read_pages", {"names": ["li"]})

    async def mention() -> None:
        started = time.perf_counter()
        await slack.say(ASKER, f"@Relay is {name} down?", "C0SUPPORT")
        seconds.append(time.perf_counter() - started)

    while len(seconds) < mentions:
        posts = len(slack.posts) + AT_ONCE
        await asyncio.gather(*(mention() for _ in range(AT_ONCE)))
        await relay.has_posted(posts)
    return seconds


def _all_that_it_saw(relay: Server, database: Postgres, schema: str) -> dict[str, str]:
    tables = database.run(f"SELECT tablename FROM pg_tables WHERE schemaname = '{schema}'")
    return {
        "tables": str([database.run(f"SELECT * FROM {schema}.{table}") for (table,) in tables]),
        "log": str(relay.world.log()),
        "requests to the model": str(relay.world.model.calls),
        "posts": str([post.text for post in relay.world.slack.posts]),
    }
