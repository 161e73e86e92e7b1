"""How often locate finds the file that a real bug report's fix changed, and how fast it is.

RELAY_TEST_DATA=DATA python -m benchmarks.locate --clones FOLDER
"""

import argparse
import asyncio
import json
import math
import os
import re
import statistics
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Iterable
from pathlib import Path
from typing import NamedTuple

from relay.code import Library, Scope, Source, Tree
from relay.code.locate.corpus import Corpus
from relay.code.locate.index import Index
from relay.code.locate.rank import WEIGHTS, candidates, weights_for
from relay.code.locate.report import Report
from relay.code.locate.terms import unpack
from relay.code.ranker import weigh
from relay.code.suspects.edits import Edits
from relay.code.suspects.window import Windows
from relay.core.git import git

TOPS = (1, 3, 5, 10)
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


class Case(NamedTuple):
    id: str
    repo: str
    commit: str
    report: str
    fixed_file: str


class PlainBM25:
    """Textbook BM25 over split identifiers. It shares no code with locate."""

    def __init__(self) -> None:
        self._counts: dict[str, Counter[str]] = {}

    def rank(self, tree: Tree, paths: list[str], report: str) -> list[str]:
        blobs = {path: tree.readable[path].blob for path in paths}
        for blob, content in unpack(tree.objects.batch(set(blobs.values()) - self._counts.keys())):
            self._counts[blob] = self._words(content.decode(errors="replace"))
        files = {path: self._counts[blob] for path, blob in blobs.items()}
        lengths = {path: counts.total() for path, counts in files.items()}
        average = statistics.mean(lengths.values())
        scores: dict[str, float] = defaultdict(float)
        for word, repeats in self._words(report).items():
            holders = {path: counts[word] for path, counts in files.items() if word in counts}
            rarity = math.log(1 + (len(files) - len(holders) + 0.5) / (len(holders) + 0.5))
            for path, count in holders.items():
                scores[path] += repeats * rarity * count / (count + 1.2 * (0.25 + 0.75 * lengths[path] / average))
        return sorted(scores, key=lambda path: -scores[path])

    @staticmethod
    def _words(text: str) -> Counter[str]:
        return Counter(map(str.lower, WORD.findall(text)))


def clone_of(clones: Path, repo: str) -> Source:
    owner, name = repo.split("/")
    for folder in (clones / owner / name, clones / name, clones / f"{name}.git"):
        if folder.is_dir():
            return Source(name, str(folder))
    sys.exit(f"Clone it first: git clone https://github.com/{repo} {clones / name}")


async def opened(sources: Iterable[Source], cache: Path | None = None) -> Library:
    library = Library(sources, cache)
    if problems := await library.refresh():
        sys.exit("\n".join(problems.values()))
    return library


async def rankings(source: Source, cases: list[Case], *, compare: bool) -> dict[str, dict[Case, list[str]]]:
    library, index, bm25 = await opened([source]), Index(None), PlainBM25()
    found: dict[str, dict[Case, list[str]]] = defaultdict(dict)
    for case in cases:
        snapshot = library.at({source.name: case.commit})
        found["Locate"][case] = [candidate.path for candidate in await snapshot.locate(case.report, max(TOPS))]
        if not compare:
            continue
        corpus = Corpus(snapshot.trees, index)
        paths = [file.path for file in corpus.files]
        same_kind = [path for path in paths if Path(path).suffix == Path(case.fixed_file).suffix]
        found["BM25"][case] = bm25.rank(snapshot.trees[0], paths, case.report)
        found["BM25, told the language"][case] = bm25.rank(snapshot.trees[0], same_kind, case.report)
        window = Edits().in_window(Windows().landings(snapshot.trees, Scope()))
        report = Report.parse(case.report)
        for signal in WEIGHTS:
            weights = weights_for(report, in_window=False) | {signal: 0}
            signals, tally, _ = weigh(corpus, report, window, Scope(), weights)
            found[f"Locate without {signal}"][case] = [each.path for each in candidates(signals, tally, max(TOPS))]
    library.close()
    return found


def hits(ranked: dict[Case, list[str]], top: int) -> int:
    return sum(case.fixed_file in paths[:top] for case, paths in ranked.items())


def table(*rows: Iterable[object]) -> None:
    head, *body = [list(map(str, row)) for row in rows]
    print(*(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *body)), "", sep="\n", flush=True)


async def accuracy(sources: dict[str, Source], cases: list[Case], *, compare: bool) -> None:
    methods: dict[str, dict[Case, list[str]]] = defaultdict(dict)
    by_repository = []
    for repo, source in sources.items():
        own = [case for case in cases if case.repo == repo]
        found = await rankings(source, own, compare=compare)
        by_repository.append([repo, len(own), *(hits(found["Locate"], top) for top in (1, 5))])
        for method, ranked in found.items():
            methods[method] |= ranked
    shares = (
        [method, *(f"{hits(ranked, top) / len(cases):.0%}" for top in TOPS)] for method, ranked in methods.items()
    )
    table([f"{len(cases)} cases", *(f"Top {top}" for top in TOPS)], *shares)
    table(["Repository", "Cases", "Top 1", "Top 5"], *by_repository)


class Timing(NamedTuple):
    seconds: float
    cpu: float  # Of this process and those that it started. It varies less on a busy machine.
    stall: float  # The longest that the event loop was kept waiting.


async def timed(work: Awaitable[object]) -> Timing:
    task, start, cpu, stall = asyncio.ensure_future(work), time.perf_counter(), sum(os.times()[:4]), 0.0
    while not task.done():
        before = time.perf_counter()
        await asyncio.wait([task], timeout=0.005)
        stall = max(stall, time.perf_counter() - before - 0.005)
    task.result()
    return Timing(time.perf_counter() - start, sum(os.times()[:4]) - cpu, stall)


async def speed(sources: list[Source], cases: list[Case]) -> None:
    """All the repositories at once, as one team's code. The new commit is each default branch's last."""
    rows = {}
    with tempfile.TemporaryDirectory() as cache:
        library = await opened(sources, Path(cache))
        heads = library.heads()
        parents = {s.name: git(Path(s.location), "rev-parse", f"{heads[s.name]}^").decode().strip() for s in sources}
        rows["Cold index"] = await timed(library.at(parents).definitions("main"))
        rows["The first answer, which reads recent history"] = await timed(
            library.at(parents).suspects(cases[0].report)
        )
        rows["A new commit in every repository"] = await timed(library.warm())
        queries = sorted([await timed(library.at(heads).suspects(case.report)) for case in cases])
        rows["Warm answer with suspects, median"], rows["…slowest"] = queries[len(queries) // 2], queries[-1]
        files = Corpus(library.at(heads).trees, Index(Path(cache))).files
        lines = sum([len(await file.tree.read(file.path)) for file in files])
        library.close()
        library = await opened(sources, Path(cache))
        rows["Restart, with the index on disk"] = await timed(library.warm())
        library.close()
    alone = []
    for source in sources:
        library = await opened([source])
        alone.append(await timed(library.at(library.heads()).locate(cases[0].report)))
        library.close()
    rows["One repository with no cache, slowest"] = max(alone)
    table(
        [f"{len(sources)} repositories, {len(files):,} files, {lines:,} lines", "Time", "CPU time", "Longest stall"],
        *([name, f"{t.seconds:.2f} s", f"{t.cpu:.2f} s", f"{t.stall * 1000:.0f} ms"] for name, t in rows.items()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clones", type=Path, required=True, help="a folder with a full clone of each repository")
    parser.add_argument("--only", choices=["accuracy", "speed"])
    parser.add_argument("--compare", action="store_true", help="also score plain BM25, and locate without each signal")
    options = parser.parse_args()
    data = Path(os.environ.get("RELAY_TEST_DATA", "")) / "locate-cases.jsonl"
    if not data.is_file():
        sys.exit("Set RELAY_TEST_DATA to the folder that holds locate-cases.jsonl.")
    cases = [Case(**json.loads(line)) for line in data.read_text(encoding="utf-8").split("\n") if line.strip()]
    sources = {repo: clone_of(options.clones, repo) for repo in sorted({case.repo for case in cases})}
    if options.only != "speed":
        asyncio.run(accuracy(sources, cases, compare=options.compare))
    if options.only != "accuracy":
        asyncio.run(speed(list(sources.values()), cases))


if __name__ == "__main__":
    main()
