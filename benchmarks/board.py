"""Times the board on 20,000 pages and a 100 MB log: `python -m benchmarks.board`."""

import asyncio
import itertools
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import aiohttp
import orjson

from benchmarks.year import turn, turn_id
from relay.app.creating import create_workspace
from relay.app.serving import serving
from relay.core.messages import ActKey
from relay.graph import Append, Provenance
from relay.sandbox.clock import SimulatedClock
from relay.web.warming import warm
from relay.workspace.environment import Environment

NOW = datetime(2026, 3, 2, 9, tzinfo=UTC)
PATHS = ["/", "/timeline", "/timeline?who=p3", "/pages", "/pages?q=slow", "/pages/p0", "/graph", "/graph?around=p0"]
PATHS += ["/incidents/t0", "/people/p1", "/owed", "/reports", "/spend"]
PATHS += ["/turns/000006000000", "/v1/tasks", "/v1/pages/p0", "/v1/decisions?before=500", "/metrics"]


def write_pages(folder):
    for kind in ("team", "tasks"):
        (folder / kind).mkdir(parents=True)
    for n in range(200):
        (folder / f"team/p{n}.md").write_text(f"---\nname: Person {n}\nslack_user_id: U{n}\n---\n")
    for n in range(19_800):
        owed = "## Commitments\n- [ ] C1 [[p1]], by 2027-01-01 10:00 UTC: logs\n" * (n % 20 == 0)
        (folder / f"tasks/t{n}.md").write_text(
            f"---\nstatus: {'resolved' if n % 4 else 'active'}\n---\n## Now\nSomething is slow.\n"
            f"## People\n- [[p{n % 200}]](owns it), [[p0]](approves), [[t{n // 2}]](related)\n{owed}"
        )


def write_log(folder):
    folder.mkdir(exist_ok=True)
    numbers = itertools.count(1)
    for days_ago in reversed(range(7)):
        with (folder / f"{NOW - timedelta(days=days_ago):%F}.jsonl").open("wb") as file:
            for number in range(1_300):
                stamp = {
                    "at": NOW - timedelta(days=days_ago, seconds=1_300 - number),
                    "event": turn_id(days_ago, number),
                }
                for line in turn(days_ago, number):
                    about = {"task": f"t{number % 50}"} if "task" in line else {}
                    file.write(orjson.dumps({"seq": next(numbers)} | stamp | line | about) + b"\n")


async def timed(client, path):
    """Seconds until the answer, and the longest that the event loop was late meanwhile."""
    started, late = time.perf_counter(), 0
    fetching = asyncio.ensure_future(client.get(path))
    while not fetching.done():
        before = time.perf_counter()
        await asyncio.sleep(0.001)
        late = max(late, time.perf_counter() - before)
    await fetching.result().read()
    return time.perf_counter() - started, late


async def measure(folder):
    clock, token = SimulatedClock(NOW), "a-token-for-measuring"
    write_pages(folder / "pages")
    workspace = create_workspace(folder / "workspace", [], clock, pages=folder / "pages")
    write_log(workspace.log)
    async with (
        serving(workspace, Environment({"RELAY_API_TOKEN": token}), clock, "127.0.0.1", 0) as relay,
        aiohttp.ClientSession(relay.url, headers={"Authorization": f"Bearer {token}"}, raise_for_status=True) as client,
    ):
        for n in range(200):
            await relay.graph.write(f"t{n}", [Append("Timeline", "News")], Provenance("Note", "", ActKey(str(n))))
        started = time.perf_counter()
        await warm(relay.sources)
        print(f"Prepared in {time.perf_counter() - started:.1f} s, as Relay does in the background after a start")
        for path in PATHS:
            times, lates = zip(*[await timed(client, path) for _ in range(5)], strict=True)
            print(f"{path:26} first {times[0]:.2f} s, median {sorted(times)[2]:.2f} s, loop late {max(lates):.3f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        asyncio.run(measure(Path(name)))
