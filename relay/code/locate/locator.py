"""Locate as the server uses it: off the event loop, with the index kept warm."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from relay.code.locate.corpus import Corpus
from relay.code.locate.index import Index
from relay.code.locate.rank import Candidate, rank
from relay.code.tree import Tree
from relay.core.errors import RelayError

REPORT_CHARS = 200_000

T = TypeVar("T")


class Locator:
    """All work runs on one thread of its own: the index needs no lock, and waiting holds none of the server's."""

    def __init__(self, cache: Path | None) -> None:
        self._cache = cache
        self._thread = ThreadPoolExecutor(1, "locate")
        self._index = Index(cache)
        self._corpus: Corpus | None = None

    async def locate(self, trees: list[Tree], report: str, limit: int) -> list[Candidate]:
        if not report.strip():
            raise RelayError("The report is empty: give the error, stack trace or description to locate.")
        if len(report) > REPORT_CHARS:
            raise RelayError(f"The report is over {REPORT_CHARS:,} characters: give only the part about the failure.")
        return await self._run(lambda: rank(self._corpus_of(trees), report, max(limit, 1)))

    async def warm(self, trees: list[Tree]) -> None:
        await self._run(lambda: self._index.prune({file.blob.id for file in self._corpus_of(trees).files}))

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

    def _corpus_of(self, trees: list[Tree]) -> Corpus:
        if self._corpus is None or self._corpus.trees != trees:
            self._corpus = Corpus(trees, self._index)
        return self._corpus
