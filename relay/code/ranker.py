"""Locate and suspects as the server uses them: off the event loop, with what they have read kept warm."""

import asyncio
import sqlite3
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from relay.code.locate.corpus import Corpus
from relay.code.locate.index import Index
from relay.code.locate.rank import Candidate, Tally, candidates, gather, read, weights_for
from relay.code.locate.report import Report
from relay.code.locate.signals import Signals
from relay.code.locate.terms import symbol
from relay.code.suspects.clues import Clues
from relay.code.suspects.edits import Edit, Edits
from relay.code.suspects.rank import Lineup, Strength, Suspect
from relay.code.suspects.scope import Scope
from relay.code.suspects.window import Landing, Windows
from relay.code.symbols import Definition, find, names_in
from relay.code.tree import Tree
from relay.core.errors import RelayError

REPORT_CHARS = 200_000
BRIEF = 0.3
CORPORA = 3
DEFINING_FILES = 200

T = TypeVar("T")


@dataclass(frozen=True)
class Findings:
    suspects: list[Suspect]
    files: list[Candidate]

    @property
    def strength(self) -> Strength:
        """Of the best evidence against any commit. With NONE, no change explains the report."""
        return max((suspect.strength for suspect in self.suspects), default=Strength.NONE)


def weigh(
    corpus: Corpus, report: Report, window: Mapping[Landing, list[Edit]], scope: Scope, weights: Mapping[str, float]
) -> tuple[Signals, Tally, Lineup]:
    """Files are evidence for the commits that changed them, and then those commits for their files."""
    signals = Signals(corpus, report)
    tally = gather(signals, weights)
    lineup = Lineup(window, Clues(corpus, report, signals, tally, scope))
    tally.add("suspects", lineup.files())
    return signals, tally, lineup


class Ranker:
    """All work runs on one thread of its own: the index needs no lock, and waiting holds none of the server's."""

    def __init__(self, cache: Path | None) -> None:
        self._cache = cache
        self._thread = ThreadPoolExecutor(1, "locate")
        self._index = Index(cache)
        self._windows = Windows()
        self._edits = Edits()
        self._corpora: dict[tuple[Tree, ...], Corpus] = {}

    async def rank(self, trees: list[Tree], report: str, scope: Scope, files: int) -> Findings:
        if not report.strip():
            raise RelayError("The report is empty: give the error, stack trace or description.")
        if len(report) > REPORT_CHARS:
            raise RelayError(f"The report is over {REPORT_CHARS:,} characters: give only the part about the failure.")
        return await self._run(lambda: self._rank(trees, Report.parse(report), scope, max(files, 1)))

    async def definitions(self, trees: list[Tree], name: str, limit: int) -> list[tuple[Tree, Definition]]:
        return await self._run(lambda: self._definitions(trees, name)[:limit])

    async def warm(self, trees: list[Tree]) -> None:
        await self._run(partial(self._renew, trees))
        for tree in trees:  # One at a time, so that a question can come between.
            await self._run(partial(self._read_history, tree))

    def close(self) -> None:
        self._index.stop()
        self._thread.shutdown(cancel_futures=True)
        self._index.close()

    async def _run(self, work: Callable[[], T]) -> T:
        try:
            return await asyncio.wrap_future(self._thread.submit(work))
        except sqlite3.Error as error:
            advice = f"free some disk space, or delete locate-*.sqlite in {self._cache} and restart"
            raise RelayError(f"The locate index failed ({error}): {advice}.") from None

    def _rank(self, trees: list[Tree], report: Report, scope: Scope, files: int) -> Findings:
        window = self._edits.in_window(self._windows.landings(trees, scope))
        weights = weights_for(report, in_window=bool(scope.since))
        signals, tally, lineup = weigh(self._corpus_of(trees), report, window, scope, weights)
        just_changed = lineup.just_changed() if report.brevity >= BRIEF and not scope.since else None
        return Findings(lineup.suspects(), candidates(signals, tally, files, just_changed))

    def _renew(self, trees: list[Tree]) -> None:
        corpus = self._corpus_of(trees)
        if self._index.prune({file.blob.id for file in corpus.files}):
            self._corpora = {tuple(trees): corpus}

    def _read_history(self, tree: Tree) -> None:
        self._edits.in_window(self._windows.landings([tree], Scope()))
        _ = tree.past

    def _definitions(self, trees: list[Tree], name: str) -> list[tuple[Tree, Definition]]:
        corpus, term = self._corpus_of(trees), symbol(names_in(name)[-1])
        files = corpus.files_of(corpus.holders([term]).get(term, ()))
        files = sorted(files, key=lambda file: (-file.prior, file.path))[:DEFINING_FILES]
        lines = read(files)
        return [(file.tree, definition) for file in files for definition in find(file.path, lines[file], name)]

    def _corpus_of(self, trees: list[Tree]) -> Corpus:
        """The default branches and what is deployed are asked about in turn, so a few are kept."""
        corpus = self._corpora.pop(tuple(trees), None) or Corpus(trees, self._index)
        self._corpora = dict([*self._corpora.items(), (tuple(trees), corpus)][-CORPORA:])
        return corpus
