"""Where in a file a report's clues are."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import accumulate

from relay.code.locate.terms import marked_terms

WINDOW = 20
HITS_PER_WORD = 200
BEFORE, AFTER = 5, 10
RANGES = 3


class Text:
    """A file, scored in windows that overlap by half. A word counts for less each time that a window repeats it."""

    def __init__(self, lines: list[str], weights: Mapping[str, float]) -> None:
        self._lines = lines
        self._flat = _flatten("\n".join(lines))
        self._starts = [0, *accumulate(len(line) + 1 for line in self._flat.split("\n"))]
        self._hits: set[int] = set()
        self._scores: dict[int, float] = defaultdict(float)
        for word, weight in weights.items():
            hits = self._lines_with(word)
            self._hits.update(hits)
            halves = [line * 2 // WINDOW for line in hits]
            for window, count in Counter([*halves, *(half - 1 for half in halves)]).items():
                self._scores[window] += weight * count / (count + 1)
        self.density = max(self._scores.values(), default=0)

    def ranges(self, anchors: list[int | str]) -> list[tuple[int, int]]:
        """The lines around each anchor, then the densest windows, with no line twice."""
        length = len(self._lines)
        lines = (anchor if isinstance(anchor, int) else self._line_of(anchor) for anchor in anchors)
        wanted = [(max(line - BEFORE, 1), min(line + AFTER, length)) for line in lines if 0 < line <= length]
        wanted = wanted[: RANGES - 1]
        for window in sorted(self._scores, key=lambda window: (-self._scores[window], window))[: RANGES * 3]:
            if self._scores[window] >= 0.75 * self.density:
                hits = self._hits.intersection(range(window * WINDOW // 2, window * WINDOW // 2 + WINDOW))
                wanted.append((min(hits), max(hits)))
        ranges: list[tuple[int, int]] = []
        for start, end in wanted:
            if all(end < other_start or other_end < start for other_start, other_end in ranges):
                ranges.append((start, end))
        return ranges[:RANGES] or [(1, min(WINDOW, length))]

    def _line_of(self, term: str) -> int:
        lines = self._lines_with(_flatten(max(term[1:].split(), key=len, default="")))
        return next((line for line in lines if term in marked_terms(self._lines[line - 1])), 0)

    def _lines_with(self, word: str) -> list[int]:
        lines: list[int] = []
        position = 0
        while len(lines) < HITS_PER_WORD and (position := self._flat.find(word, position)) >= 0:
            lines.append(bisect_right(self._starts, position))
            position = self._starts[lines[-1]]
        return lines


def _flatten(text: str) -> str:
    """Without separators and case, retry_count and retryCount both hold the term retrycount."""
    return text.lower().replace("_", "").replace("-", "")
