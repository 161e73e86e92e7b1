"""Which row and which post-mortem are certainly of one incident."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import TypeAlias

from relay.graph.names import letters
from relay.setup.importing.facts import Past
from relay.setup.importing.postmortems import plain_title

Pair: TypeAlias = tuple[Past, Past]
_REFERENCE = re.compile(r"[^\W\d_]+[-_ #]?\d+(?:-\d+)?")
_WRITTEN_WITHIN = timedelta(days=31)


def joined(rows: Sequence[Past], postmortems: Sequence[Past]) -> list[Pair]:
    """By reference, or else by title and day. Whatever fits two joins neither."""
    pairs: list[Pair] = []
    for row_keys, keys in ((_own_reference, _references), (_title_and_day, _title_and_day)):
        taken, by_key = {past for pair in pairs for past in pair}, defaultdict(list)
        for row in rows:
            for key in row_keys(row):
                by_key[key].append(row)
        fits = {
            (row, postmortem): None
            for postmortem in postmortems
            for key in keys(postmortem)
            for row in by_key[key]
            if taken.isdisjoint((row, postmortem)) and _may_be_one(row, postmortem)
        }
        counts = Counter(past for pair in fits for past in pair)
        pairs += [pair for pair in fits if counts[pair[0]] == counts[pair[1]] == 1]
    return pairs


def _own_reference(past: Past) -> Iterator[str]:
    yield from filter(None, [letters(past.reference)])


def _references(postmortem: Past) -> Iterator[str]:
    yield from _own_reference(postmortem)
    for written in _REFERENCE.findall(postmortem.names):
        yield from {letters(written), letters(re.sub(r"(?<=\d)-\d+$", "", written))}


def _title_and_day(past: Past) -> Iterator[str]:
    title = letters(plain_title(past.title))
    yield from {
        f"{title} {day}" for day in (past.first.day, (past.first.at and past.first.at.date()) or past.first.day)
    }


def _may_be_one(row: Past, postmortem: Past) -> bool:
    numbers = {re.sub(r"\D", "", past.reference).lstrip("0") for past in (row, postmortem) if past.reference}
    return len(numbers) < 2 and abs(row.first.day - postmortem.first.day) <= _WRITTEN_WITHIN
