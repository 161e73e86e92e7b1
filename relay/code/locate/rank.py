"""Adding up the evidence. The index finds the likely files, and reading those settles their order."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from relay.code.locate.corpus import File
from relay.code.locate.passages import Text
from relay.code.locate.signals import Evidence, Signals
from relay.code.locate.terms import unpack
from relay.code.objects import lines_of
from relay.code.tree import Tree

WEIGHTS = {
    "frames": 3,
    "messages": 2,
    "definitions": 2,
    "paths": 2,
    "passage": 2,
    "words": 1,
    "file names": 1,
    "strings": 0.5,
    "imports": 0.5,
    "suspects": 2,
}
FILES_READ = 20
LEADERS = 5
PASSAGE_WORDS = 20
WORTH_SAYING = 0.05  # Of a file's score.


@dataclass(frozen=True)
class Candidate:
    tree: Tree
    path: str
    score: float
    ranges: list[tuple[int, int]]  # The most telling first.
    why: list[str]  # Likewise.


class Tally:
    def __init__(self, weights: Mapping[str, float]) -> None:
        self._weights = weights
        self._evidence: dict[File, dict[str, tuple[float, Evidence]]] = defaultdict(dict)
        self._scores: dict[File, float] = defaultdict(float)

    def add(self, signal: str, found: Iterable[Evidence]) -> None:
        """A file keeps its strongest evidence of each kind."""
        for evidence in found:
            points, own = evidence.strength * self._weights[signal] * evidence.file.prior, self._evidence[evidence.file]
            if (gain := points - (own[signal][0] if signal in own else 0)) > 0:
                own[signal] = points, evidence
                self._scores[evidence.file] += gain

    def of(self, file: File) -> dict[str, Evidence]:
        return {signal: evidence for signal, (_, evidence) in self._evidence.get(file, {}).items()}

    def best(self, limit: int) -> dict[File, float]:
        order = heapq.nsmallest(limit, self._scores, key=lambda file: (-self._scores[file], file.path, file.tree.name))
        return {file: self._scores[file] for file in order}

    def reasons(self, file: File) -> list[Evidence]:
        strongest_first = sorted(self._evidence[file].values(), key=lambda pair: -pair[0])
        return [evidence for points, evidence in strongest_first if points >= WORTH_SAYING * self._scores[file]]


def gather(signals: Signals, weights: Mapping[str, float]) -> Tally:
    """All that the index knows."""
    tally = Tally(weights)
    tally.add("frames", signals.frames())
    tally.add("messages", signals.messages())
    tally.add("definitions", signals.definitions())
    tally.add("words", signals.words())
    tally.add("file names", signals.file_names())
    tally.add("paths", signals.paths())
    tally.add("strings", signals.strings())
    tally.add("imports", signals.imports(tally.best(LEADERS)))
    return tally


def candidates(signals: Signals, tally: Tally, limit: int) -> list[Candidate]:
    finalists = list(tally.best(max(FILES_READ, limit)))
    texts = {file: Text(lines, signals.telling_words(file, PASSAGE_WORDS)) for file, lines in read(finalists).items()}
    densest = max((text.density * file.prior for file, text in texts.items()), default=0) or 1
    tally.add("passage", (Evidence(file, text.density / densest, "") for file, text in texts.items()))

    found = []
    for file, score in tally.best(limit).items():
        reasons = tally.reasons(file)
        ranges = texts[file].ranges([each.anchor for each in reasons if each.anchor])
        why = [each.why for each in reasons if each.why]
        found.append(Candidate(file.tree, file.path, round(score, 3), ranges, why))
    return found


def read(files: list[File]) -> dict[File, list[str]]:
    lines: dict[File, list[str]] = {}
    for tree in {file.tree for file in files}:
        own = [file for file in files if file.tree is tree]
        contents = unpack(tree.objects.batch(tree.readable[file.path].blob for file in own))
        lines |= {file: lines_of(content) for file, (_, content) in zip(own, contents, strict=True)}
    return lines
