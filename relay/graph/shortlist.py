"""Picking a few pages that suit a text, at a cost that does not grow with the graph."""

import heapq
import re
from bisect import bisect_left, insort
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from math import log

from relay.graph.names import Kind, kind_of, stem_of
from relay.graph.text import FILLER

_WORD = re.compile(r"[^\W\d_]{2,}|\d+")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|e|s)$")
_HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_")
_TEXT_CHARS = 1_000
_RAREST_WORDS = 12
_PAGES_PER_WORD = 40


@dataclass
class Shortlist:
    """Every list is sorted, so the answer does not depend on the order in which pages arrived."""

    paths: list[str] = field(default_factory=list)
    _by_word: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def add(self, path: str, words: str) -> None:
        comes_last = not self.paths or self.paths[-1] < path
        for paths in (self.paths, *map(self._by_word.__getitem__, words.split())):
            if comes_last:
                paths.append(path)
            else:
                insort(paths, path)

    def remove(self, path: str, words: str) -> None:
        del self.paths[bisect_left(self.paths, path)]
        for word in words.split():
            paths = self._by_word[word]
            del paths[bisect_left(paths, path)]
            if not paths:
                del self._by_word[word]

    def pick(self, text: str, limit: int) -> list[str]:
        if len(self.paths) <= limit:
            return list(self.paths)
        best = self.matching(text, limit)
        return [*best, *islice((path for path in self.paths if path not in best), limit - len(best))]

    def matching(self, text: str, limit: int, fewest_words: int = 1) -> list[str]:
        known = ((len(self._by_word[word]), word) for word in stems(text[:_TEXT_CHARS]) if word in self._by_word)
        rarities: defaultdict[str, list[float]] = defaultdict(list)
        for count, word in heapq.nsmallest(_RAREST_WORDS, known):
            rarity = log(1 + len(self.paths) / count)
            for path in self._by_word[word][:_PAGES_PER_WORD]:
                rarities[path].append(rarity)
        scores = {path: sum(shared) for path, shared in rarities.items() if len(shared) >= fewest_words}
        return sorted(scores, key=scores.__getitem__, reverse=True)[:limit]


def words_of(path: str, title: str, summary: str) -> str:
    """A runbook is often named after an alert, in a folder named after a service, so its place counts too."""
    place = unhumped(path[:-3].split("/", 2)[2]) if kind_of(path) is Kind.RUNBOOK else ""
    return " ".join(sorted(stems(f"{stem_of(path)} {title[:200]} {summary} {place}")))


def unhumped(text: str) -> str:
    return _HUMP.sub(" ", text)


def stems(text: str) -> set[str]:
    return set().union(*map(_stems, text.replace("-", " ").split()))


@lru_cache(maxsize=30_000)
def _stems(token: str) -> tuple[str, ...]:
    words = (word for word in _WORD.findall(token.casefold()) if not FILLER.fullmatch(word))
    return tuple(word if word.isdigit() else _ENDING.sub("", word)[:6] for word in words)
