"""What one turn costs."""

import asyncio
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Awaitable, Callable, Sequence

import orjson

from benchmarks.speed.server import RELAY, clean_environment, server
from benchmarks.tools import built_in_tools
from relay.engine.log import read_log
from relay.sandbox.model import Asked, Move, Use
from relay.workspace import bundled

ROUNDS, WARM_UP, TRACED_TURNS = 60, 10, 11
_FORGETFUL = "from relay import cli; from relay.code import answers; answers.MOST_ANSWERS = 0; cli.main()"
CASES = {"a repeated report": RELAY, "none of git's answers remembered": (sys.executable, "-c", _FORGETFUL)}
"""Every round sends the same report, which flatters Relay: a new one asks git about other files and commits."""


async def alternating(*measures: Callable[[], Awaitable[float]]) -> list[float]:
    """The median of each, in milliseconds. Taking turns gives them the same machine."""
    rounds = [[await measure() for measure in measures] for _ in range(WARM_UP + ROUNDS)]
    return [statistics.median(samples) * 1000 for samples in zip(*rounds[WARM_UP:], strict=True)]


async def overhead() -> str:
    return "; ".join([f"with {case}, {await _overhead(command)}" for case, command in CASES.items()])


async def _overhead(launch: Sequence[str]) -> str:
    async with server(relay=launch) as relay:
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


async def syncs() -> str:
    if not shutil.which("strace"):
        return "not measured: install strace"
    return "; ".join([f"with {case}, {await _syncs(command)}" for case, command in CASES.items()])


async def _syncs(launch: Sequence[str]) -> str:
    """Counted by the kernel's calls, so those of SQLite and of git are among them."""
    with tempfile.NamedTemporaryFile("r") as trace:
        strace = ("strace", "-Dfz", "--seccomp-bpf", "--trace=fsync,fdatasync,execve", "-o", trace.name)
        async with server(relay=(*strace, *launch)) as relay:
            turns = []
            for _ in range(WARM_UP + TRACED_TURNS):
                await relay.turn()
                turns.append(trace.read())
    synced, started = (statistics.median(turn.count(call) for turn in turns[WARM_UP:]) for call in ("sync(", "execve("))
    return f"{synced} disk syncs and {started} child processes"


async def prompt() -> str:
    kernel, tools = bundled("kernel.md").read_text(), built_in_tools()
    schemas = orjson.dumps([tool.definition() for tool in tools]).decode()
    return f"kernel {len(kernel):,} + {len(tools)} tools {len(schemas):,} = {len(kernel) + len(schemas):,} characters"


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
            f"{large.megabytes():.0f} MB"
        )
