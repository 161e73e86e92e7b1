"""How much time and memory the engine adds, with an instant model: `python -m benchmarks.speed [MEASURE]...`.

Relay runs as the real `relay serve`, in a process of its own. The stand-ins run in this one.
"""

import asyncio
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import aiohttp
import orjson

from benchmarks.pages import write_pages
from benchmarks.tools import built_in_tools
from relay.core.clock import Clock
from relay.engine.log import read_log
from relay.sandbox.company import load_company
from relay.sandbox.model import Asked, Move, Use
from relay.sandbox.standin import Call
from relay.sandbox.world import World, open_world
from relay.workspace import bundled

SETTINGS = "[turns]\nworkers = 64\n[budget]\nperson = 1e9\nday = 1e9\n"
READS = ("marcus", "dana", "li", "nora", "sam")
ASKER = "U0DANA"
QUESTION = "Webhook deliveries fail at peak with a queue timeout. Who owns that?"
ROUNDS, WARM_UP = 60, 10


def reading_turn(asked: Asked) -> Move:
    return Use("read_pages", {"names": [READS[asked.step]]}) if asked.step < len(READS) else "Marcus owns it."


@dataclass
class Server:
    world: World
    pid: int
    seconds_to_healthy: float

    def megabytes(self) -> float:
        return int(Path(f"/proc/{self.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20

    def cpu_seconds(self) -> float:
        return sum(map(int, Path(f"/proc/{self.pid}/stat").read_text().split()[13:17])) / os.sysconf("SC_CLK_TCK")

    async def turn(self) -> float:
        """Seconds from the webhook's sending to the reply's arrival at Slack."""
        posted = asyncio.get_running_loop().create_future()

        def observe(moment: str, call: Call) -> None:
            if moment == "after" and call.operation == "chat.postMessage":
                posted.set_result(time.perf_counter())

        self.world.slack.observer = observe
        started = time.perf_counter()
        await self.world.slack.say(ASKER, QUESTION)
        ended = await posted
        await asyncio.sleep(0.05)  # The echo of the reply belongs to neither turn.
        return float(ended - started)


def clean_environment(world: World) -> dict[str, str]:
    return {"PATH": os.environ["PATH"], "HOME": str(world.workspace.root.parent)} | world.environment()


@asynccontextmanager
async def server(pages: int = 0) -> AsyncIterator[Server]:
    company = load_company(bundled("simulations") / "companies" / "bellgrove")
    with tempfile.TemporaryDirectory() as folder:
        async with open_world(Path(folder), company, Clock(), SETTINGS) as world:
            await asyncio.to_thread(write_pages, world.workspace.root, pages)
            world.model.script = reading_turn
            command = (sys.executable, "-m", "relay", "serve", "--port", "0", "--workspace", str(world.workspace.root))
            started = time.perf_counter()
            process = await asyncio.create_subprocess_exec(
                *command, env=clean_environment(world), stdout=subprocess.PIPE
            )
            try:
                assert process.stdout
                url = (await process.stdout.readline()).split()[-1].decode()
                async with aiohttp.ClientSession() as session, session.get(f"{url}/healthz") as response:
                    response.raise_for_status()
                world.deliver_to(url)
                yield Server(world, process.pid, time.perf_counter() - started)
            finally:
                process.send_signal(signal.SIGTERM)
                await process.wait()


async def alternating(*measures: Callable[[], Awaitable[float]]) -> list[float]:
    """The median of each, in milliseconds. Taking turns gives them the same machine."""
    rounds = [[await measure() for measure in measures] for _ in range(WARM_UP + ROUNDS)]
    return [statistics.median(samples) * 1000 for samples in zip(*rounds[WARM_UP:], strict=True)]


async def overhead() -> str:
    async with server() as relay:
        await relay.turn()
        command = (sys.executable, "-m", "benchmarks.bare_loop", str(relay.world.workspace.root))
        bare = await asyncio.create_subprocess_exec(
            *command, env=clean_environment(relay.world), stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

        async def bare_turn() -> float:
            assert bare.stdin and bare.stdout
            first = next(asked for asked in reversed(relay.world.model.asked[-12:]) if asked.step == 0)
            bare.stdin.write(orjson.dumps(first.body, option=orjson.OPT_APPEND_NEWLINE))
            return float(await bare.stdout.readline())

        ours, theirs = await alternating(relay.turn, bare_turn)
        await bare.communicate(b"")
    return f"webhook to reply {ours:.0f} ms, bare SDK loop {theirs:.0f} ms: {ours / theirs:.2f}x"


async def prompt() -> str:
    kernel, tools = bundled("kernel.md").read_text(), built_in_tools()
    schemas = orjson.dumps([tool.definition() for tool in tools]).decode()
    return f"kernel {len(kernel):,} + {len(tools)} tools {len(schemas):,} = {len(kernel) + len(schemas):,} characters"


async def acknowledgement() -> str:
    """50 turns of four model calls that take 3.25 s each, under 20 s of chatter in their channel."""

    async def slow(asked: Asked) -> Move:
        await asyncio.sleep(3.25)
        return Use("read_pages", {"names": [READS[asked.step]]}) if asked.step < 3 else "Done."

    async with server() as relay:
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


async def scale() -> str:
    async with server(200) as small, server(20_000) as large:
        await asyncio.sleep(5)  # Let the start's background work end.
        times = await alternating(small.turn, large.turn)
        desks = [len(relay.world.model.asked[-1].desk) for relay in (small, large)]

        def writing_turn(asked: Asked) -> Move:
            edits = [{"append_to": "Timeline", "text": f"- Line {len(large.world.model.calls)}"}]
            return "Noted." if asked.step else Use("edit_page", {"name": "task-7", "edits": edits, "reason": "Note it"})

        large.world.model.script = writing_turn
        for _ in range(30):
            await large.turn()
        writes = [line for line in read_log(large.world.workspace.log) if line.get("tool") == "edit_page"]
        assert all(line["ok"] for line in writes)
        return (
            f"reading turn {times[1]:.0f} ms at 20,000 pages, {times[0]:.0f} ms at 200: {times[1] / times[0]:.2f}x; "
            f"desk {desks[1]:,} and {desks[0]:,} characters: {desks[1] / desks[0]:.2f}x; "
            f"committed write {statistics.median(line['seconds'] for line in writes) * 1000:.0f} ms; "
            f"start to healthy {large.seconds_to_healthy:.1f} s; {large.megabytes():.0f} MB"
        )


async def memory() -> str:
    """10,000 mentions, each a turn with a page read and a reply in a thread of its own."""
    async with server() as relay:
        world, sizes = relay.world, []
        world.model.script = lambda asked: "Marcus." if asked.step else Use("read_pages", {"names": ["marcus"]})
        for sent in range(20, 10_001, 20):
            await asyncio.gather(*(world.slack.say(ASKER, f"@Relay {QUESTION}", "C0SUPPORT") for _ in range(20)))
            while len(world.slack.posts) < sent:  # noqa: ASYNC110
                await asyncio.sleep(0.01)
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


async def commands() -> str:
    async with server() as relay:
        await relay.turn()
        here, results = ("--workspace", str(relay.world.workspace.root)), []
        for arguments in (("--help",), ("log", *here), ("check", *here)):
            seconds = []
            for _ in range(11):
                started = time.perf_counter()
                process = await asyncio.create_subprocess_exec(
                    sys.executable,
                    "-m",
                    "relay",
                    *arguments,
                    env=clean_environment(relay.world),
                    stdout=subprocess.DEVNULL,
                )
                assert await process.wait() == 0
                seconds.append(time.perf_counter() - started)
            results.append(f"{arguments[0]} {statistics.median(seconds):.2f} s")
    return ", ".join(results)


MEASURES = {measure.__name__: measure for measure in (overhead, prompt, acknowledgement, scale, memory, idle, commands)}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - MEASURES.keys():
        sys.exit(f"There is no measure called {', '.join(unknown)}. Choose from {', '.join(MEASURES)}.")
    for name in sys.argv[1:] or MEASURES:
        print(f"{name}: {asyncio.run(MEASURES[name]())}", flush=True)
