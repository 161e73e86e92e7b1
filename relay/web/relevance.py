"""Which pages matter most, by themselves and to another."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from relay.core.events import Audience
from relay.core.severity import Severity
from relay.graph import Entry, Kind

_LEADS, _OWES, _WITH_REASON, _BARE = 30, 25, 12, 2
_BOTH_WAYS = 15
_LIVE, _OPEN, _JUST_NOW = 100, 20, 12
_SEVERE = {severity: 4 - place for place, severity in enumerate(Severity)}
_WEEK_SECONDS = 7 * 86_400


class Tie(NamedTuple):
    target: str
    reason: str
    weight: int


def ties(entry: Entry) -> Iterator[Tie]:
    """Its links, and the people and services that its record and commitments name. The strongest come first."""
    record = entry.record
    if record.commander:
        yield Tie(record.commander, "commander", _LEADS)
    for role, person in record.roles.items():
        yield Tie(person, role, _OWES)
    for owed in entry.commitments:
        what = "in confidence" if owed.audience is Audience.CONFIDENTIAL else owed.what
        yield Tie(owed.owner, f"owes: {what}", _OWES)
        yield Tie(owed.to, f"is owed: {what}", _WITH_REASON)
    for service in record.services:
        yield Tie(service.casefold(), "affected service", _WITH_REASON)
    for link in sorted(entry.links, key=lambda link: not link.reason):
        yield Tie(link.target, link.reason, _WITH_REASON if link.reason else _BARE)


def closeness(pages: Mapping[str, Entry], centre: Entry) -> dict[str, int]:
    """How strongly each neighbour is tied to it."""
    name, outward, inward = centre.name, dict[str, int](), dict[str, int]()
    for tie in ties(centre):
        outward[tie.target] = max(outward.get(tie.target, 0), tie.weight)
    for entry in pages.values():
        for tie in ties(entry):
            if tie.target == name and tie.weight > inward.get(entry.name, 0):
                inward[entry.name] = tie.weight
    both = {other: max(outward[other], inward[other]) + _BOTH_WAYS for other in outward.keys() & inward.keys()}
    return {other: weight for other, weight in (inward | outward | both).items() if other in pages and other != name}


class Relevance:
    """A thread can use it."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._touched: dict[str, tuple[Entry, float]] = {}

    def ranked(self, pages: Mapping[str, Entry], weights: Mapping[str, float], now: datetime) -> list[Entry]:
        """The pages that `weights` names, first those that matter most once their own standing is added."""
        today = now.timestamp()

        def rank(entry: Entry) -> tuple[float, float]:
            touched, score = self._last_touched(entry), weights[entry.name]
            if severity := entry.record.severity:
                # No tie lifts an incident over one that is worse and still going on.
                score += _LIVE * _SEVERE[severity] if entry.is_live else _SEVERE[severity]
            if entry.kind is Kind.TASK and entry.open:
                score += _OPEN
            return score + _JUST_NOW / (1 + max(today - touched, 0) / _WEEK_SECONDS), touched

        return sorted(map(pages.__getitem__, weights), key=rank, reverse=True)

    def _last_touched(self, entry: Entry) -> float:
        """An incident goes by its record, since an old one may have been imported today."""
        known = self._touched.get(entry.name)
        if known and known[0] is entry:
            return known[1]
        record, touched = entry.record, 0.0
        if at := record.resolved or record.mitigated or record.began:
            touched = at.timestamp()
        elif not entry.private:
            with suppress(OSError):
                touched = os.stat(f"{self._root}/{entry.path}").st_mtime  # noqa: PTH116 (a Path costs more)
        self._touched[entry.name] = entry, touched
        return touched
