"""The clues in a report: its words, the names it drops, the places it points at."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from relay.code.locate.places import Place, places_in
from relay.code.locate.terms import IDENTIFIER, parts_of, phrases, quoted, symbol, words, words_of
from relay.code.locate.vocabulary import COMMONPLACE, SMALL_TALK, related

TITLE_STRESS = 3
TITLE_CHARS = 200
RELATED_STRESS = 0.8  # Of a word in the title.
ASIDE_STRESS = 0.4
BRIEF_WORDS = 18
LONG = 0.1  # In brevity: about 60 different words.
MOST_WORDS = 300
MOST_PLACES = 200

# As in "…, desktop is fine": the fault is probably elsewhere.
_WHAT_WORKS = re.compile(
    r"(?:[,;.]|\bbut\b)[^,;.]*\b(?:fine|ok|okay|unaffected|(?<!not )(?<!n't )(?<!longer )works?)\s*(?=[,;.]|$)", re.I
)
_SCHEME = re.compile(r"\bhttps?://")
_TEMPLATE_OR_VERSION = re.compile(r"<!--(?s:(?!<!--).){0,2000}?-->|\n[\w.-]+[:= ]+\d+\.\d+\.\d\S* *(?=\n)")
_LOOKS_LIKE_CODE = re.compile(r"_|.[A-Z]")
_USED_AS_CODE = re.compile(r"(?:[.`#@]|::)(\w+)|\b(\w++)(?:[(`]|\.\w|::)")
_TOKEN = re.compile(r"[\w/.:-]{4,80}")
_LOOKS_LIKE_KEY = re.compile(r"[_/.:-][^\W\d]|[A-Z]{4}")


@dataclass(frozen=True)
class Report:
    """Words, symbols and strings map each term to how much the report stresses it."""

    words: dict[str, float]
    symbols: dict[str, float]
    strings: dict[str, float]
    spellings: dict[str, str]
    implied: dict[str, str]  # The words that the report lacks, each with what it says instead.
    phrases: list[str]
    frames: list[Place]
    mentions: list[Place]
    brevity: float  # 1 for a line or two, and near 0 for a page.

    @classmethod
    def parse(cls, text: str) -> "Report":
        text = _TEMPLATE_OR_VERSION.sub("", "\n".join(text.splitlines())).strip()
        title = text.partition("\n")[0][:TITLE_CHARS]
        complaint = _WHAT_WORKS.sub(" ", title)
        stress = _stress(_SCHEME.sub(" ", text), title, complaint)
        brevity = min(1, BRIEF_WORDS / max(len(stress), 1)) ** 2
        # A long report has the code's words already.
        meant, joined = related(_SCHEME.sub(" ", complaint)) if brevity >= LONG else {}, _joined(complaint)
        borrowed = {words_of(word)[0]: word for word in meant if words_of(word)[0] not in stress | joined}
        implied = {stem: meant[word] for stem, word in borrowed.items()}
        lent = RELATED_STRESS * (1 + TITLE_STRESS)
        stress = dict.fromkeys(implied, lent * brevity) | dict.fromkeys(joined, lent) | stress
        identifiers = sorted(Counter(IDENTIFIER.findall(text)), key=len, reverse=True)
        names = (name for whole in identifiers for name in (*parts_of(whole), whole))
        spellings = {words_of(name)[-1]: name for name in names if words_of(name)}
        frames, mentions = places_in(text)
        return cls(
            words={word: stress[word] for word in sorted(stress, key=lambda word: -stress[word])[:MOST_WORDS]},
            symbols=_symbols(text, 1) | _symbols(title, TITLE_STRESS),
            strings=_strings(text, 1) | _strings(title, TITLE_STRESS),
            spellings=joined | spellings | borrowed,
            implied=implied,
            phrases=[phrase for line in dict.fromkeys(text.split("\n")) for phrase in phrases(line)],
            frames=frames[:MOST_PLACES],
            mentions=mentions[:MOST_PLACES],
            brevity=brevity,
        )

    def idea(self, word: str) -> str:
        """The report's own word behind this one."""
        return next(iter(words_of(self.implied[word])), self.implied[word]) if word in self.implied else word

    def pooled(self, points: Mapping[str, float]) -> Mapping[str, float]:
        """The points of each idea. Four ways to say one thing count as two."""
        if self.implied.keys().isdisjoint(points):
            return points
        alike = groupby(sorted(sorted(points), key=self.idea), self.idea)
        return {idea: math.hypot(*map(points.__getitem__, own)) for idea, own in alike}

    def topics(self, words: Iterable[str]) -> str:
        """The first few of these words. Only what the report says is quoted, and as it spells it."""
        told: dict[str, str] = {}
        for word in sorted(words, key=lambda word: (word in COMMONPLACE, word in self.implied)):
            spelling = self.spellings.get(word, word)
            said = self.implied.get(word, spelling)
            room = len(told) < (2 if word in self.implied else 3)
            if room and not any(said.lower() in other for other in told):
                told = {other: text for other, text in told.items() if other not in said.lower()}
                told[said.lower()] = f'{spelling} (for "{said}")' if word in self.implied else f'"{said}"'
        return listing(list(told.values()))


def _stress(text: str, title: str, complaint: str) -> dict[str, float]:
    in_title = words(title)
    asides = COMMONPLACE.keys() | (in_title.keys() - words(complaint).keys())
    return {
        word: (1 + math.log(count) + TITLE_STRESS * (word in in_title)) * (ASIDE_STRESS if word in asides else 1)
        for word, count in words(text).items()
        if word not in SMALL_TALK
    }


def _joined(text: str) -> dict[str, str]:
    """Two words in a row may be one name in the code: "room list" is roomList."""
    pairs = pairwise(re.findall(r"[a-z]+", text.lower()))
    return {
        first + ending: f"{first} {second}"
        for first, second in pairs
        if words(f"{first} {second}").keys() - SMALL_TALK.keys() and min(len(first), len(second)) > 2
        for ending in (second, second.removesuffix("s"))
    }


def listing(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _symbols(text: str, stress: float) -> dict[str, float]:
    """Any word may be a symbol's name, but one that is written like code more likely is."""
    names = re.findall(r"\w{3,80}", text)
    used = set(map("".join, _USED_AS_CODE.findall(text)))
    likely = [name for name in names if name in used or _LOOKS_LIKE_CODE.search(name)]
    return dict.fromkeys(map(symbol, names), stress / 4) | dict.fromkeys(map(symbol, likely), stress)


def _strings(text: str, stress: float) -> dict[str, float]:
    return {quoted(token): stress for token in _TOKEN.findall(text) if _LOOKS_LIKE_KEY.search(token)}
