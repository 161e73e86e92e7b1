import argparse
import asyncio
import logging
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import crashes
from benchmarks.crashes.ordeal import Report, survive
from benchmarks.crashes.server import THIS_CHECKOUT, Forker
from benchmarks.crashes.traps import plan

KILLS_PER_WORKSPACE = 25


async def run(kills: int, seed: int, checkout: Path, keep: Path | None) -> Report:
    planned, started, total = plan(kills, seed), time.monotonic(), Report()
    async with Forker.of(checkout) as forker:
        for first in range(0, kills, KILLS_PER_WORKSPACE):
            share, name = planned[first : first + KILLS_PER_WORKSPACE], f"{seed}-{first}"
            with tempfile.TemporaryDirectory(prefix="relay-crashes-") as folder:
                place = (keep or Path(folder)) / name
                place.mkdir(parents=True)
                report = await survive(place, forker, share, name)
            total.add(report)
            progress = f"{first + len(share)} kills, {len(total.faults)} faults, {time.monotonic() - started:.0f} s"
            print(*report.faults, progress, sep="\n", flush=True)
    return total


def main() -> int:
    parser = argparse.ArgumentParser(description=crashes.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--relay", type=Path, default=THIS_CHECKOUT, help="the checkout whose Relay is killed")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the workspaces")
    options = parser.parse_args()
    # A stand-in logs each request that a kill cuts off in the middle.
    logging.getLogger("aiohttp.server").addFilter(
        lambda record: not (record.exc_info and isinstance(record.exc_info[1], ConnectionResetError))
    )
    total = asyncio.run(run(options.kills, options.seed, options.relay.resolve(), options.keep))
    turns = total.in_flight
    print(f"Turns in flight at a kill: least {min(turns)}, median {statistics.median(turns):g}, most {max(turns)}")
    print(*(f"{count:6} {what}" for what, count in sorted(total.counts.items())), sep="\n")
    return 1 if total.faults else 0


sys.exit(main())
