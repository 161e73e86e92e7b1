import asyncio
import sys

from benchmarks.speed.alerts import first_look
from benchmarks.speed.database import acknowledgement_on_postgres, workspaces
from benchmarks.speed.load import acknowledgement, idle, memory
from benchmarks.speed.starts import commands, start
from benchmarks.speed.takeover import takeover
from benchmarks.speed.turns import overhead, prompt, scale, syncs

MEASURES = {
    measure.__name__: measure
    for measures in (
        (overhead, syncs, prompt, scale),
        (start, commands, first_look),
        (acknowledgement, memory, idle),
        (acknowledgement_on_postgres, workspaces, takeover),
    )
    for measure in measures
}

UNTIMED = {"prompt", "memory", "idle"}
"""A busy machine does not change these, so they run together."""


async def report(name: str) -> None:
    print(f"{name}: {await MEASURES[name]()}", flush=True)


async def main(names: list[str]) -> None:
    for name in names:
        if name not in UNTIMED:
            await report(name)
    await asyncio.gather(*map(report, UNTIMED.intersection(names)))


if unknown := set(sys.argv[1:]) - MEASURES.keys():
    sys.exit(f"There is no measure called {', '.join(unknown)}. Choose from {', '.join(MEASURES)}.")
asyncio.run(main(sys.argv[1:] or list(MEASURES)))
