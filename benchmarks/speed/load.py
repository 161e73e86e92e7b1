"""Many events, and none."""

import asyncio
import statistics
import time

from benchmarks.speed.server import ASKER, QUESTION, READS, Server, server
from relay.sandbox.model import Asked, Move, Use


async def acknowledgement() -> str:
    async with server() as relay:
        return await acknowledging(relay)


async def acknowledging(relay: Server) -> str:
    """50 turns of four model calls that take 3.25 s each, under 20 s of chatter in their channel."""

    async def slow(asked: Asked) -> Move:
        await asyncio.sleep(3.25)
        return Use("read_pages", {"names": [READS[asked.step]]}) if asked.step < 3 else "Done."

    slack, seconds = relay.world.slack, list[float]()
    await relay.turn()
    slack.observer, relay.world.model.script = lambda moment, call: None, slow

    async def say(number: int) -> None:
        started = time.perf_counter()
        # Each turn lasts 13 s, and a new one starts four times a second.
        await slack.say(ASKER, "@Relay look" if number % 25 == 0 else f"Chatter {number}", "C0SUPPORT")
        seconds.append(time.perf_counter() - started)

    started = time.perf_counter()
    async with asyncio.TaskGroup() as group:
        for number in range(3300):
            await asyncio.sleep(max(started + number / 100 - time.perf_counter(), 0))
            group.create_task(say(number))
    del seconds[:1300]  # Until 50 turns were in flight.
    cuts = statistics.quantiles(seconds, n=100)
    relay.world.model.script = lambda asked: "Done."
    return f"p50 {cuts[49] * 1000:.0f} ms, p99 {cuts[98] * 1000:.0f} ms over {len(seconds):,} events at 100/s"


async def memory() -> str:
    """10,000 mentions, each a turn with a page read and a reply in a thread of its own."""
    async with server() as relay:
        world, sizes = relay.world, []
        world.model.script = lambda asked: "Marcus." if asked.step else Use("read_pages", {"names": ["marcus"]})
        for sent in range(20, 10_001, 20):
            await asyncio.gather(*(world.slack.say(ASKER, f"@Relay {QUESTION}", "C0SUPPORT") for _ in range(20)))
            await relay.has_posted(sent)
            world.model.calls.clear()
            if sent % 2000 == 0:
                sizes.append(f"{relay.megabytes():.0f}")
        journal = sum(path.stat().st_size for path in world.workspace.state.glob("journal.db*")) / 2**20
    return f"{', '.join(sizes)} MB after each 2,000 events; the journal ends at {journal:.0f} MB"


async def idle() -> str:
    async with server(200) as relay:
        await relay.turn()
        await asyncio.sleep(5)
        calls, used = len(relay.world.model.calls), relay.cpu_seconds()
        await asyncio.sleep(65)
        share = (relay.cpu_seconds() - used) / 65
        return f"{share:.2%} CPU and {len(relay.world.model.calls) - calls} model calls in 65 s"
