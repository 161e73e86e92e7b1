"""`relay why` and the log's pages with a year's log, over a week's: `python -m benchmarks.year [TURNS_A_DAY]`.

The two workspaces have the same last week, and are asked in turn. Times are of the CPU, with the index built.
"""

import asyncio
import itertools
import logging
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import aiohttp
import orjson

from relay.app.creating import create_workspace
from relay.app.serving import serving
from relay.engine.log_index import SETTLED_SECONDS
from relay.sandbox.clock import SimulatedClock
from relay.workspace.environment import Environment

NOW = datetime(2026, 3, 2, 18, tzinfo=UTC)
TOKEN = "a-token-for-measuring"
PEOPLE, TASKS_A_DAY, ROUNDS = 20, 5, 11


def turn_id(days_ago, number):
    return f"{days_ago:06x}{number:06x}"


def turn(days_ago, number):
    event, who, task = turn_id(days_ago, number), number % PEOPLE, f"t{days_ago}-{number % TASKS_A_DAY}"
    dm = {"surface": f"slack:dm:U{who}", "room": f"slack:channel:D{who}", "between": [f"slack:dm:U{who}"], "url": ""}
    asked = {"turn": event, "why": "dm", "intent": "dm", "who": f"p{who}", "task": task, "text": "hello " * 20}
    return [
        {"kind": "accepted", "surface": dm["surface"], "key": f"slack:message:{event}"},
        {"kind": "route"} | asked | dm,
        {"kind": "desk", "text": "desk " * 1_400},
        *[{"kind": "tool", "tool": "read_code", "ok": True, "arguments": {}, "result": "r" * 300}] * 8,
        {"kind": "post", "text": "ok " * 100, "to": [f"p{who}"], "reply": True} | dm,
        {"kind": "outcome", "turn": event, "outcome": "replied"},
    ]


def lay_out(folder, days, turns):
    for kind in ("team", "tasks"):
        (folder / "pages" / kind).mkdir(parents=True)
    for n in range(PEOPLE):
        (folder / f"pages/team/p{n}.md").write_text(f"---\nname: Person {n}\nslack_user_id: U{n}\n---\n")
    (folder / "pages/tasks/t1-0.md").write_text("---\nstatus: active\n---\n## Now\nSomething is slow.\n")
    workspace = create_workspace(folder / "workspace", [], SimulatedClock(NOW), pages=folder / "pages")
    workspace.log.mkdir(exist_ok=True)
    numbers = itertools.count(1)
    for days_ago in reversed(range(days)):
        day = NOW - timedelta(days=days_ago, hours=9)
        with (workspace.log / f"{day:%F}.jsonl").open("wb") as file:
            for number in range(turns):
                stamp = {"at": day + timedelta(hours=9 * number / turns), "event": turn_id(days_ago, number)}
                for line in turn(days_ago, number):
                    file.write(orjson.dumps({"seq": next(numbers)} | stamp | line) + b"\n")
    return workspace


async def page(client, path):
    started = time.process_time()
    async with client.get(path) as answer:
        await answer.read()
    return time.process_time() - started


async def why(workspace, subject):
    command = [sys.executable, "-m", "relay", "why", subject, "--workspace", workspace.root]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    await asyncio.to_thread(subprocess.run, command, stdout=subprocess.DEVNULL, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


async def measure(folder, turns):
    measures = []
    async with AsyncExitStack() as stack:
        for days in (7, 365):
            workspace, oldest = lay_out(folder / str(days), days, turns), turn_id(days - 1, 0)
            environment = Environment({"RELAY_API_TOKEN": TOKEN})
            relay = await stack.enter_async_context(
                serving(workspace, environment, SimulatedClock(NOW), "127.0.0.1", 0)
            )
            client = aiohttp.ClientSession(
                relay.url, headers={"Authorization": f"Bearer {TOKEN}"}, raise_for_status=True
            )
            await stack.enter_async_context(client)
            await asyncio.sleep(SETTLED_SECONDS)
            built, size = await why(workspace, oldest), sum(path.stat().st_size for path in workspace.log.iterdir())
            index = workspace.log_index.stat().st_size
            print(
                f"{days} days: {size / 1e6:,.0f} MB of log, and {index / 1e6:,.0f} MB of index built in {built:.1f} s"
            )
            paths = ("/", "/timeline", "/timeline?who=p3", "/timeline?task=t1-0", "/people/p3", "/incidents/t1-0")
            measures.append(
                {path: partial(page, client, path) for path in paths}
                | {"the oldest turn's page": partial(page, client, f"/turns/{oldest}")}
                | {
                    "relay why EVENT": partial(why, workspace, oldest),
                    "relay why TASK": partial(why, workspace, "t1-0"),
                }
            )
        for name in measures[0]:
            rounds = [[await each[name]() for each in measures] for _ in range(ROUNDS)]
            week, year = map(statistics.median, zip(*rounds, strict=True))
            print(f"{name:24} week {week * 1000:4.0f} ms, year {year * 1000:4.0f} ms: {year / week:.2f} times")


if __name__ == "__main__":
    logging.disable()  # A log with no journal behind it is reported as a loss.
    with tempfile.TemporaryDirectory() as name:
        asyncio.run(measure(Path(name), int(sys.argv[1]) if sys.argv[1:] else 100))
