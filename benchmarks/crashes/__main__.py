import argparse
import multiprocessing
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import partial
from pathlib import Path

from benchmarks import crashes
from benchmarks.crashes.ordeal import Report
from benchmarks.crashes.server import THIS_CHECKOUT
from benchmarks.crashes.surviving import survive_apart
from benchmarks.crashes.traps import plan, plan_for_replicas

KILLS_PER_WORKSPACE = 25


def run(options: argparse.Namespace) -> Report:
    planned = (plan_for_replicas if options.replicas else plan)(options.kills, options.seed)
    firsts = range(0, options.kills, KILLS_PER_WORKSPACE)
    shares = {f"{options.seed}-{first}": planned[first : first + KILLS_PER_WORKSPACE] for first in firsts}
    survive = partial(survive_apart, checkout=options.relay.resolve(), replicas=options.replicas, keep=options.keep)
    started, total = time.monotonic(), Report()
    with ProcessPoolExecutor(options.at_once, multiprocessing.get_context("fork")) as pool:
        for done in as_completed([pool.submit(survive, share, name) for name, share in shares.items()]):
            total.add(report := done.result())
            progress = f"{len(total.in_flight)} blows, {len(total.faults)} findings, {time.monotonic() - started:.0f} s"
            print(*report.faults, progress, sep="\n", flush=True)
    return total


def spread(values: list[float] | list[int]) -> str:
    return f"least {min(values):.3g}, median {statistics.median(values):.3g}, most {max(values):.3g}"


def main() -> int:
    parser = argparse.ArgumentParser(description=crashes.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", "--faults", type=int, default=200)
    parser.add_argument("--replicas", type=int, choices=range(3, 10), help="on PostgreSQL, with more kinds of fault")
    parser.add_argument("--at-once", type=int, default=1, help="how many workspaces run side by side")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--relay", type=Path, default=THIS_CHECKOUT, help="the checkout whose Relay is killed")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the workspaces")
    total = run(parser.parse_args())
    print(f"Turns in flight at a blow: {spread(total.in_flight or [0])}")
    for cause in sorted({cause for cause, _ in total.take_overs}):
        times = [seconds for each, seconds in total.take_overs if each == cause]
        print(f"Seconds to take over after a {cause}, {len(times)} times: {spread(times)}")
    print(*(f"{count:6} {what}" for what, count in sorted(total.counts.items())), sep="\n")
    return 1 if total.faults else 0


sys.exit(main())
