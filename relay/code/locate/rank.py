import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from relay.code.locate.corpus import Corpus, File
from relay.code.locate.index import Index
from relay.code.locate.terms import words
from relay.code.tree import Tree


@dataclass(frozen=True)
class Candidate:
    tree: Tree
    path: str
    score: float
    ranges: list[tuple[int, int]]
    why: list[str]


def rank(corpus: Corpus, report: str, limit: int) -> list[Candidate]:
    scores: dict[File, float] = {}
    matched: dict[File, list[str]] = {}
    for term, files in corpus.holders(words(report)).items():
        for file, count in files.items():
            norm = 1.2 * (0.25 + 0.75 * file.blob.length / corpus.average_length)
            gain = corpus.rarity(len(files)) * count / (count + norm) * (0.5 if file.supporting else 1)
            scores[file] = scores.get(file, 0) + gain
            matched.setdefault(file, []).append(term)
    best = sorted(scores, key=lambda file: -scores[file])[:limit]
    return [Candidate(f.tree, f.path, scores[f], [], [f"has the words {', '.join(matched[f][:5])}"]) for f in best]


class Locator:
    """All work runs on one thread of its own: the index needs no lock, and waiting holds none of the server's."""

    def __init__(self, cache: Path | None) -> None:
        self._cache = cache
        self._thread = ThreadPoolExecutor(1, "locate")
        self._index: Index | None = None
        self._corpus: Corpus | None = None

    async def locate(self, trees: Sequence[Tree], report: str, limit: int) -> list[Candidate]:
        return await asyncio.wrap_future(self._thread.submit(lambda: rank(self._corpus_of(trees), report, limit)))

    async def warm(self, trees: Sequence[Tree]) -> None:
        await asyncio.wrap_future(self._thread.submit(self._corpus_of, trees))

    def close(self) -> None:
        if self._index:
            self._index.stopping = True
        self._thread.shutdown(cancel_futures=True)
        if self._index:
            self._index.close()

    def _corpus_of(self, trees: Sequence[Tree]) -> Corpus:
        self._index = self._index or Index(self._cache)
        if self._corpus is None or self._corpus.trees != trees:
            self._corpus = Corpus(trees, self._index)
        return self._corpus
