"""The clues in a report: its words, the names it drops, the places it points at."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from relay.code.locate.places import Place, places_in
from relay.code.locate.terms import IDENTIFIER, parts_of, phrases, quoted, symbol, words, words_of

TITLE_STRESS = 3
TITLE_CHARS = 200
MOST_WORDS = 300
MOST_PLACES = 200

# These are rare in code, so they would pass for telling words and favour whichever file has the most comments.
_SMALL_TALK = words("""
    a about after again all also am an and any are as at be because been before being bug but by can cannot could did
    do does doing for from get got had has have he hello here hi how however if in into is issue it its just like may
    me might more much must my need no not now of on once one only or other our out please problem really same see
    seems she should since so some still such than thanks that the their them then there these they thing think this
    those though to too try us use very want was way we well were what when where whether which while who why will
    with without work would yet you your actual behavior behaviour describe expected reproduce steps
""")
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
    phrases: list[str]
    frames: list[Place]
    mentions: list[Place]

    @classmethod
    def parse(cls, text: str) -> "Report":
        text = _TEMPLATE_OR_VERSION.sub("", "\n".join(text.splitlines())).strip()
        title = text.partition("\n")[0][:TITLE_CHARS]
        in_title = words(title)
        stress = {
            word: 1 + math.log(count) + TITLE_STRESS * (word in in_title)
            for word, count in words(text).items()
            if word not in _SMALL_TALK
        }
        identifiers = sorted(Counter(IDENTIFIER.findall(text)), key=len, reverse=True)
        frames, mentions = places_in(text)
        return cls(
            words={word: stress[word] for word in sorted(stress, key=lambda word: -stress[word])[:MOST_WORDS]},
            symbols=_symbols(text, 1) | _symbols(title, TITLE_STRESS),
            strings=_strings(text, 1) | _strings(title, TITLE_STRESS),
            spellings={
                words_of(name)[-1]: name
                for whole in identifiers
                for name in (*parts_of(whole), whole)
                if words_of(name)
            },
            phrases=[phrase for line in dict.fromkeys(text.split("\n")) for phrase in phrases(line)],
            frames=frames[:MOST_PLACES],
            mentions=mentions[:MOST_PLACES],
        )

    def topics(self, words: Iterable[str]) -> str:
        """The first few of these words, as the report spells them."""
        spelt: list[str] = []
        for spelling in (self.spellings.get(word, word) for word in words):
            if len(spelt) < 3 and not any(spelling.lower() in other.lower() for other in spelt):
                spelt = [*(other for other in spelt if other.lower() not in spelling.lower()), spelling]
        return listing([f'"{spelling}"' for spelling in spelt])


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
