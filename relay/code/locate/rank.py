"""Adding up the evidence. The index finds the likely files, and reading those settles their order."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from relay.code.locate.corpus import File
from relay.code.locate.passages import Text
from relay.code.locate.report import Report
from relay.code.locate.signals import Evidence, Signals, relative
from relay.code.locate.terms import definitions, unpack
from relay.code.objects import lines_of
from relay.code.tree import Tree

WEIGHTS = {
    "frames": 3,
    "messages": 3,
    "paths": 3,
    "passage": 2,
    "words": 2,
    "definitions": 1.5,
    "file names": 1,
    "imports": 1,
    "functions": 0.7,
    "history": 1,
    "strings": 0.5,
    "suspects": 0.5,
}
_BY_WORDS = ("passage", "words", "definitions", "imports", "functions", "history")
_SPELT_OUT = ("frames", "messages", "paths", "definitions", "strings")
FILES_READ = 20
LEADERS = 5
PASSAGE_WORDS = 20
SPARE_FROM = 3
REASONS = 3
WORTH_SAYING = 0.025  # Of a file's score.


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
        self.scores: dict[File, float] = defaultdict(float)

    def add(self, signal: str, found: Iterable[Evidence]) -> None:
        """A file keeps its strongest evidence of each kind."""
        for evidence in found:
            points, own = evidence.strength * self._weights[signal] * evidence.file.prior, self._evidence[evidence.file]
            if (gain := points - (own[signal][0] if signal in own else 0)) > 0:
                own[signal] = points, evidence
                self.scores[evidence.file] += gain

    def of(self, file: File) -> dict[str, Evidence]:
        return {signal: evidence for signal, (_, evidence) in self._evidence.get(file, {}).items()}

    def best(self, limit: int) -> dict[File, float]:
        order = heapq.nsmallest(limit, self.scores, key=lambda file: (-self.scores[file], file.path, file.tree.name))
        return {file: self.scores[file] for file in order}

    def reasons(self, file: File) -> list[Evidence]:
        """What the report spells out comes before what is only alike."""
        own, least = self._evidence[file], WORTH_SAYING * self.scores[file]
        order = sorted(own, key=lambda signal: (signal not in _SPELT_OUT, -own[signal][0]))
        return [own[signal][1] for signal in order if own[signal][0] >= least]


def weights_for(report: Report, *, in_window: bool) -> dict[str, float]:
    """The less that a report says, the more that recent commits count."""
    if in_window:  # The cause is likely among these commits, whose odds already count each file's words.
        return WEIGHTS | {signal: WEIGHTS[signal] / 3 for signal in _BY_WORDS} | {"file names": 2, "suspects": 8}
    return WEIGHTS | {"suspects": WEIGHTS["suspects"] + 2.5 * report.brevity**2}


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


def candidates(signals: Signals, tally: Tally, limit: int, wanted: File | None = None) -> list[Candidate]:
    """The wanted file takes the last place, if it has earned no better and there are places to spare."""
    finalists = list(dict.fromkeys([*tally.best(max(FILES_READ, limit)), *filter(None, [wanted])]))
    contents = read(finalists)
    texts = {file: Text(lines, signals.telling_words(file, PASSAGE_WORDS)) for file, lines in contents.items()}
    tally.add("passage", relative([Evidence(file, text.density, "") for file, text in texts.items()]))
    tally.add("functions", signals.functions({file: _defined(lines) for file, lines in contents.items()}))
    tally.add("history", signals.history(finalists))

    best = list(tally.best(limit))
    if wanted and wanted not in best and limit >= SPARE_FROM:
        best[-1] = wanted
    found = []
    for file in best:
        reasons = tally.reasons(file)
        ranges = texts[file].ranges([each.anchor for each in reasons if each.anchor])
        why = list(dict.fromkeys(signals.reason(each) for each in reasons if each.why))[:REASONS]
        found.append(Candidate(file.tree, file.path, round(tally.scores[file], 3), ranges, why))
    return found


def _defined(lines: list[str]) -> dict[str, int]:
    return {name: line for line, name in definitions("\n".join(lines))}


def read(files: list[File]) -> dict[File, list[str]]:
    lines: dict[File, list[str]] = {}
    for tree in {file.tree for file in files}:
        own = [file for file in files if file.tree is tree]
        contents = unpack(tree.objects.batch(tree.readable[file.path].blob for file in own))
        lines |= {file: lines_of(content) for file, (_, content) in zip(own, contents, strict=True)}
    return lines
