"""Feeds root-cause cases through the real server, and scores what Relay says.

python -m benchmarks.root_cause FOLDER (--no-model | --desk | --live | --played-by METHOD | --list | --table)
"""

import argparse
import asyncio
import os
import statistics
import sys
from pathlib import Path

from benchmarks.root_cause.case import NO_COMMIT, culprit, find_cases, load_case
from benchmarks.root_cause.play import Outcome, play
from relay.core.errors import RelayError
from relay.sandbox.model import Asked, Move, Use
from relay.sandbox.scenario.aliases import Aliases
from relay.sandbox.scenario.event_folder import write
from relay.sandbox.scenario.manual import Manual
from relay.sandbox.scenario.sources import Live, Source
from relay.sandbox.scenario.transcript import Turn


class _DeskPrinter(Source):
    made = method = "scripted"

    async def move(self, turn: Turn, asked: Asked, aliases: Aliases) -> Move:
        if not asked.step:
            print(f"{asked.text}\n\nThe desk is {len(asked.text):,} characters.")
        return Use("stay_silent", {"reason": "Only the desk is wanted"})


def table(cases: dict[str, Path], outcomes: dict[str, Outcome]) -> str:
    rows = ["| Case | Code | Culprit | Answer | Right | Calls | Input tokens |", "|---|---|---|---|---|---|---|"]
    right: dict[bool, list[bool]] = {True: [], False: []}
    for code, folder in sorted(cases.items(), key=lambda case: case[1]):
        truth, outcome = culprit(folder), outcomes.get(code)
        right[truth != NO_COMMIT].append(passed := bool(outcome and outcome.answer == truth))
        cells = ["not played", "no", "", ""]
        if outcome:
            answer = outcome.answer[:8] or "no answer"
            cells = [answer, "yes" if passed else "no", str(outcome.calls), f"{outcome.input_tokens:,}"]
        rows.append(f"| {' | '.join([folder.resolve().name, code, truth[:8], *cells])} |")
    rows.append(
        f"\nRight: {sum(right[True] + right[False])} of {len(cases)}. "
        f"With a culprit: {sum(right[True])} of {len(right[True])}. "
        f"With none: {sum(right[False])} of {len(right[False])}."
    )
    played = outcomes.values()
    if any(calls := [outcome.calls for outcome in played]):
        tokens = [outcome.input_tokens for outcome in played]
        estimate = ", estimated at 4 characters each" if any(outcome.estimated for outcome in played) else ""
        rows.append(f"Model calls: {sum(calls)}, median {statistics.median(calls):g}.")
        rows.append(f"Input tokens{estimate}: {sum(tokens):,}, median {statistics.median(tokens):,.0f}.")
    return "\n".join(rows + sorted({f"Method: {outcome.method}" for outcome in played}))


async def _play_blind(code: str, folder: Path, out: Path, method: str) -> None:
    source = Manual(out / code, method, lambda news: print(news, flush=True))
    try:
        outcome = await play(load_case(folder), source)
    except RelayError as error:  # The other cases' players go on.
        await source.play_failed(str(error))
        print(f"stopped {code}: {error}", file=sys.stderr)
        return
    write(_saved_at(out, code), outcome.model_dump_json(indent=1))
    write(out / code / "status", "finished\n")
    print(f"finished {code}", flush=True)


def _saved_at(out: Path, code: str) -> Path:
    return out / f"{code}.json"


def _saved(out: Path, cases: dict[str, Path]) -> dict[str, Outcome]:
    paths = {code: _saved_at(out, code) for code in cases}
    return {code: Outcome.model_validate_json(path.read_bytes()) for code, path in paths.items() if path.exists()}


def _chosen(cases: dict[str, Path], codes: list[str]) -> dict[str, Path]:
    if unknown := set(codes) - cases.keys():
        raise RelayError(f"No case has the code {min(unknown)}: --list prints them.")
    return {code: cases[code] for code in codes or cases}


async def run(options: argparse.Namespace) -> None:
    cases, out = _chosen(find_cases(options.folder), options.case), options.out
    if options.list:
        print("\n".join(cases))
        return
    outcomes = _saved(out, cases) if out else {}
    waiting = {code: folder for code, folder in cases.items() if code not in outcomes and not options.table}
    if options.played_by:
        await asyncio.gather(*(_play_blind(code, folder, out, options.played_by) for code, folder in waiting.items()))
        if unfinished := cases.keys() - _saved(out, cases):
            raise RelayError(f"Not finished: {', '.join(sorted(unfinished))}.")
        return
    source = _DeskPrinter() if options.desk else Live(os.environ, float("inf")) if options.live else None
    for code, folder in waiting.items():
        if options.show or options.desk:
            print(f"\n=== {folder.resolve().name} ===")
        outcome = outcomes[code] = await play(load_case(folder), source)
        if options.desk:
            print(f"The request, with the kernel and the tools, is about {outcome.input_tokens:,} tokens.")
        elif options.show:
            print(f"{outcome.said}\n\nThe culprit here: {outcome.hashes.get(culprit(folder), NO_COMMIT)}\n")
        if out:
            out.mkdir(parents=True, exist_ok=True)
            write(_saved_at(out, code), outcome.model_dump_json(indent=1))
    if not options.desk:
        print(table(cases, outcomes))


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.root_cause", description=__doc__)
    parser.add_argument("folder", type=Path, help="a case, or a folder of cases")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--no-model", action="store_true", help="score the first look (the default)")
    mode.add_argument("--live", action="store_true", help="score the model that ANTHROPIC_API_KEY pays for")
    mode.add_argument("--played-by", metavar="METHOD", help="write the requests under --out, and wait for answers")
    mode.add_argument("--list", action="store_true", help="print the cases' codes")
    mode.add_argument("--table", action="store_true", help="score what is saved in --out")
    parser.add_argument(
        "--desk", action="store_true", help="print the first request's desk and size, and score nothing"
    )
    parser.add_argument("--show", action="store_true", help="print what Relay posted")
    parser.add_argument("--case", action="append", default=[], metavar="CODE", help="only this case; repeatable")
    parser.add_argument("--out", type=Path, help="save each result here, and skip the cases that have one")
    options = parser.parse_args(arguments)
    if (options.played_by or options.table) and not options.out:
        parser.error("--played-by and --table need --out")
    if options.desk and (options.out or options.live):
        parser.error("--desk plays no model and saves nothing: leave out --live and --out")
    return options


if __name__ == "__main__":
    try:
        asyncio.run(run(parse(sys.argv[1:])))
    except RelayError as error:
        sys.exit(str(error))
