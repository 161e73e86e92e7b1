import asyncio
import sys

from benchmarks.speed.alerts import first_look
from benchmarks.speed.database import acknowledgement_on_postgres, workspaces
from benchmarks.speed.load import acknowledgement, idle, memory
from benchmarks.speed.starts import commands, start
from benchmarks.speed.turns import overhead, prompt, scale, syncs

MEASURES = {
    measure.__name__: measure
    for measures in (
        (overhead, syncs, prompt, scale),
        (start, commands, first_look),
        (acknowledgement, memory, idle),
        (acknowledgement_on_postgres, workspaces),
    )
    for measure in measures
}

if unknown := set(sys.argv[1:]) - MEASURES.keys():
    sys.exit(f"There is no measure called {', '.join(unknown)}. Choose from {', '.join(MEASURES)}.")
for name in sys.argv[1:] or MEASURES:
    print(f"{name}: {asyncio.run(MEASURES[name]())}", flush=True)
