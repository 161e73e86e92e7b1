import asyncio
import sys

from benchmarks.speed.alerts import first_look
from benchmarks.speed.load import acknowledgement, idle, memory
from benchmarks.speed.starts import commands, start
from benchmarks.speed.turns import overhead, prompt, scale, syncs

MEASURES = {
    measure.__name__: measure
    for measure in (overhead, syncs, prompt, scale, start, commands, first_look, acknowledgement, memory, idle)
}

if unknown := set(sys.argv[1:]) - MEASURES.keys():
    sys.exit(f"There is no measure called {', '.join(unknown)}. Choose from {', '.join(MEASURES)}.")
for name in sys.argv[1:] or MEASURES:
    print(f"{name}: {asyncio.run(MEASURES[name]())}", flush=True)
