"""Feeds alert-noise cases through the real server, and scores whom Relay woke for what.

python -m benchmarks.noise FOLDER (--live | --played-by METHOD | --silent | --table) [--out DIR] [--case case-N]
"""

import argparse
import asyncio
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.noise.case import find_cases, load_case, read
from benchmarks.noise.play import SILENT, Outcome, play
from benchmarks.noise.scoring import score
from relay.core.errors import RelayError
from relay.sandbox.model import Asked, Move
from relay.sandbox.scenario.aliases import Aliases
from relay.sandbox.scenario.event_folder import write
from relay.sandbox.scenario.manual import Manual
from relay.sandbox.scenario.sources import Live, Source
from relay.sandbox.scenario.transcript import Turn

_COLUMNS = (
    *("Case", "Passed", "F1", "Right", "Needless", "Missed", "Must-page missed", "Slowest must-page"),
    *("Turns", "Calls", "Input tokens"),
)


class Silent(Source):
    made, method = "scripted", "A scripted model that always stays silent: it shows only how many turns code asks for."

    async def move(self, turn: Turn, asked: Asked, aliases: Aliases) -> Move:
        return SILENT


def table(cases: dict[str, Path], out: Path) -> str:
    rows, outcomes, passed, must_missed = [_COLUMNS, ["---"] * len(_COLUMNS)], [], 0, 0
    for code, folder in cases.items():
        if not (out / f"{code}.json").exists():
            rows.append([f"{code} {folder.name}", "not played", *[""] * (len(_COLUMNS) - 2)])
            continue
        outcomes.append(outcome := read(out / f"{code}.json", Outcome))
        result = score(folder, load_case(folder).pages, outcome.wake_ups)
        passed, must_missed = passed + result.passed, must_missed + len(result.must_missed)
        pages = map(" ".join, (result.right, result.needless, result.missed, result.must_missed))
        costs = (f"{result.slowest.total_seconds():.0f} s", outcome.turns, outcome.calls, f"{outcome.input_tokens:,}")
        verdict = ["yes" if result.passed else "no", f"{result.f1:.2f}"]
        rows.append([f"{code} {folder.name}", *verdict, *pages, *map(str, costs)])
    estimate = " (estimated)" if any(outcome.estimated for outcome in outcomes) else ""
    totals = [
        f"\nPassed: {passed} of {len(cases)}. Must-page alerts missed in the {len(outcomes)} played: {must_missed}.",
        f"Turns: {sum(each.turns for each in outcomes)}. Model calls: {sum(each.calls for each in outcomes)}. "
        f"Input tokens{estimate}: {sum(each.input_tokens for each in outcomes):,}.",
        *sorted({f"Method: {outcome.method}" for outcome in outcomes}),
    ]
    return "\n".join([*(f"| {' | '.join(row)} |" for row in rows), *totals])


async def run(options: argparse.Namespace) -> None:
    cases, out = find_cases(options.folder), options.out or Path(tempfile.mkdtemp(prefix="relay-noise-"))
    if unknown := set(options.case) - cases.keys():
        raise RelayError(f"There is no {min(unknown)}: use one of {', '.join(cases)}.")
    cases = {code: folder for code, folder in cases.items() if code in (options.case or cases)}
    out.mkdir(parents=True, exist_ok=True)
    waiting = [code for code in cases if not (options.table or (out / f"{code}.json").exists())]

    async def play_one(code: str, source: Source) -> None:
        write(out / f"{code}.json", (await play(load_case(cases[code]), source)).model_dump_json(indent=1))

    failures: list[BaseException | None] = []
    if options.played_by:  # All at once, and one that stops leaves the others' players at work.
        plays = (play_one(code, Manual(out / code, options.played_by, _announce)) for code in waiting)
        failures = await asyncio.gather(*plays, return_exceptions=True)
    else:
        source = Live(os.environ, options.cap) if options.live else Silent()
        for code in waiting:
            await play_one(code, source)
    print(table(cases, out))
    for failure in filter(None, failures):
        raise failure


def _announce(status: str) -> None:
    print(status, file=sys.stderr, flush=True)


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.noise", description=__doc__)
    parser.add_argument("folder", type=Path, help="a case, or a folder of cases")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--live", action="store_true", help="score the model that ANTHROPIC_API_KEY pays for")
    mode.add_argument("--played-by", metavar="METHOD", help="write the requests under --out, and wait for answers")
    mode.add_argument("--silent", action="store_true", help="count the turns, with no model (the default)")
    mode.add_argument("--table", action="store_true", help="only score what is saved in --out")
    parser.add_argument("--case", action="append", default=[], metavar="case-N", help="only this case; repeatable")
    parser.add_argument("--out", type=Path, help="save each result here, and skip the cases that have one")
    parser.add_argument("--cap", type=float, default=20, help="with --live: stop at this many US dollars in all")
    options = parser.parse_args(arguments)
    if (options.played_by or options.table) and not options.out:
        parser.error("--played-by and --table need --out")
    return options


if __name__ == "__main__":
    try:
        asyncio.run(run(parse(sys.argv[1:])))
    except RelayError as error:
        sys.exit(str(error))
