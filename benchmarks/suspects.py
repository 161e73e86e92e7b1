"""How often suspects finds the commit behind a real regression, and locate the file that its fix changed.

RELAY_TEST_DATA=DATA python -m benchmarks.suspects --clones FOLDER [--cache FOLDER]
"""

import argparse
import asyncio
import json
import math
import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from operator import mul
from pathlib import Path
from typing import NamedTuple

from benchmarks.locate import clone_of, opened, table
from relay.code import Scope, Snapshot
from relay.code.locate import rank as locate
from relay.code.locate.corpus import Corpus
from relay.code.locate.index import Index
from relay.code.locate.report import Report
from relay.code.ranker import Ranker, weigh
from relay.code.suspects.clues import Clue
from relay.code.suspects.edits import Edits
from relay.code.suspects.rank import CIRCUMSTANTIAL, TOPICAL, WEIGHTS
from relay.code.suspects.window import Windows

# One-line reports have too few frames, names, services and times to learn those weights from.
# The topical clues share one factor: fitted each on its own, they learn the habits of two repositories.
FITTED = ["topic", *(name for name in CIRCUMSTANTIAL if name not in ("service", "just before"))]
STEPS, RATE, RESTRAINT = 80, 0.4, 1.0
UNLISTED = 10_000


class Case(NamedTuple):
    id: str
    repo: str
    culprit: str
    commit: str
    since: str
    files: list[str]
    report: str


class Row(NamedTuple):
    """One commit's edit of one file."""

    commit: str
    path: str
    clues: dict[str, float]


class Result(NamedTuple):
    case: Case
    commits: list[str]
    files: list[str]
    files_without_since: list[str]
    explained: bool
    explains_a_stranger: bool  # Whether a change seems to explain another repository's report.
    seconds: float
    rows: list[Row]


def strengths(clues: Mapping[str, Clue]) -> dict[str, float]:
    topic = sum(TOPICAL[name] * clue.strength for name, clue in clues.items() if name in TOPICAL)
    return {name: clue.strength for name, clue in clues.items() if name not in TOPICAL} | {"topic": topic}


async def play(code: Snapshot, index: Index, case: Case, stranger: Case) -> Result:
    scope = Scope(since=case.since)
    unrelated = await code.suspects(stranger.report, scope)
    without = await code.locate(case.report)
    start = time.perf_counter()
    found = await code.suspects(case.report, scope)
    seconds = time.perf_counter() - start
    window = Edits().in_window(Windows().landings(code.trees, scope))
    _, _, lineup = weigh(Corpus(code.trees, index), Report.parse(case.report), window, scope, locate.WEIGHTS)
    rows = [
        Row(each.commit.sha, edit.path, strengths(lineup.commit_clues[each] | own))
        for each, edits in lineup.edit_clues.items()
        for edit, own in edits.items()
    ]
    commits = [suspect.commit.sha for suspect in found.suspects]
    files, files_without = ([file.path for file in each] for each in (found.files, without))
    return Result(case, commits, files, files_without, bool(found.strength), bool(unrelated.strength), seconds, rows)


async def play_all(cases: list[Case], clones: Path, cache: Path) -> list[Result]:
    results = []
    for repo in sorted({case.repo for case in cases}):
        source = clone_of(clones, repo)
        library, ranker, index = await opened([source]), Ranker(cache), Index(cache)
        strangers = [case for case in cases if case.repo != repo]
        for number, case in enumerate(case for case in cases if case.repo == repo):
            code = Snapshot(library.at({source.name: case.commit}).trees, ranker)
            results.append(await play(code, index, case, strangers[number * 2 % len(strangers)]))
        for each in (index, ranker, library):
            each.close()
    return results


def fit(results: list[Result]) -> dict[str, float]:
    """The weights under which the culprits, and their edits of the fixed files, are likeliest. By gradient ascent."""
    spread = [statistics.pstdev(row.clues.get(name, 0) for each in results for row in each.rows) for name in FITTED]
    lessons = []
    for result in results:
        values = [
            [row.clues.get(name, 0) / unit for name, unit in zip(FITTED, spread, strict=True)] for row in result.rows
        ]
        guilty = [row.commit == result.case.culprit for row in result.rows]
        fixed = [row.commit == result.case.culprit and row.path in result.case.files for row in result.rows]
        lessons.append((values, list(zip(*values, strict=True)), guilty, fixed if any(fixed) else guilty))
    weights = [0.0] * len(FITTED)
    for _ in range(STEPS):
        slope = [-2 * RESTRAINT * weight for weight in weights]
        for values, columns, guilty, fixed in lessons:
            odds = [math.exp(sum(map(mul, weights, row))) for row in values]
            shares = zip(_shares(odds), _shares(map(mul, odds, guilty)), _shares(map(mul, odds, fixed)), strict=True)
            errors = [(commit + edit) / 2 - given for given, commit, edit in shares]
            slope = [so_far + sum(map(mul, errors, column)) for so_far, column in zip(slope, columns, strict=True)]
        weights = [weight + RATE * step / len(lessons) for weight, step in zip(weights, slope, strict=True)]
    return WEIGHTS | {name: weight / unit for name, weight, unit in zip(FITTED, weights, spread, strict=True)}


def _shares(odds: Iterable[float]) -> list[float]:
    total = sum(listed := list(odds))
    return [each / total for each in listed]


def places(result: Result, weights: Mapping[str, float]) -> tuple[int, int]:
    """Of the culprit and of a fixed file, by the edits' odds alone."""
    commits: dict[str, float] = defaultdict(float)
    files: dict[str, float] = defaultdict(float)
    for row in result.rows:
        odds = math.exp(sum(weights[name] * strength for name, strength in row.clues.items()))
        commits[row.commit] += odds
        files[row.path] += odds
    by_commit, by_file = (sorted(each, key=each.__getitem__, reverse=True) for each in (commits, files))
    return place(by_commit, [result.case.culprit]), place(by_file, result.case.files)


def place(ranked: list[str], wanted: list[str]) -> int:
    return next((number for number, each in enumerate(ranked) if each in wanted), UNLISTED)


def tops(found: Iterable[int]) -> str:
    listed = list(found)
    return " / ".join(f"{sum(each < top for each in listed) / len(listed):.0%}" for top in (1, 5))


def row(title: str, found: Iterable[tuple[int, int]]) -> list[str]:
    return [title, *map(tops, zip(*found, strict=True))]


def report(results: list[Result]) -> None:
    repos = sorted({result.case.repo for result in results})
    held_out = {repo: fit([result for result in results if result.case.repo != repo]) for repo in repos}

    def unseen(changed: Mapping[str, float], only: str = "") -> list[tuple[int, int]]:
        return [places(each, held_out[each.case.repo] | changed) for each in results if only in ("", each.case.repo)]

    shipped = ((place(each.commits, [each.case.culprit]), place(each.files, each.case.files)) for each in results)
    age = {"age": WEIGHTS["age"]}
    table(
        [f"{len(results)} cases, first / top 5", "Commit", "File"],
        row("Held out, with age weighted as shipped", unseen(age)),
        *(row(f"…{repo}", unseen(age, repo)) for repo in repos),
        row("Held out, with age fitted too", unseen({})),
        row("Held out, ignoring age", unseen({"age": 0})),
        row("As shipped (tuned on these cases)", shipped),
        ["…`locate` without `--since`", "", tops(place(each.files_without_since, each.case.files) for each in results)],
    )
    table(["Weights", *FITTED], *([f"Without {repo}", *(f"{held_out[repo][n]:.1f}" for n in FITTED)] for repo in repos))
    seconds = sorted(result.seconds for result in results)
    table(
        ["Measure", "Result"],
        ["Some change seems to explain the report", sum(each.explained for each in results)],
        ["…or another repository's report", sum(each.explains_a_stranger for each in results)],
        ["Warm answer: median, slowest", f"{statistics.median(seconds) * 1000:.0f} ms, {seconds[-1] * 1000:.0f} ms"],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clones", type=Path, required=True, help="a folder with a full clone of each repository")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the index between runs")
    options = parser.parse_args()
    data = Path(os.environ.get("RELAY_TEST_DATA", "")) / "regressions.jsonl"
    if not data.is_file():
        sys.exit("Set RELAY_TEST_DATA to the folder that holds regressions.jsonl.")
    cases = [Case(**json.loads(line)) for line in data.read_text(encoding="utf-8").split("\n") if line.strip()]
    with tempfile.TemporaryDirectory() as scratch:
        report(asyncio.run(play_all(cases, options.clones, options.cache or Path(scratch))))


if __name__ == "__main__":
    main()
