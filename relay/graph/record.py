"""An incident's record: keys of its task's front matter.

A page may already use one of them in its own way, as in `severity: high`. That line is left alone, and the record keeps
its value under `incident_severity`.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import MAXYEAR, MINYEAR, datetime
from typing import Any, TypeAlias

from relay.core.severity import Severity
from relay.graph.dates import is_only_a_day, read_moment, written
from relay.graph.frontmatter import texts
from relay.graph.names import name_of
from relay.graph.text import one_line

PREFIX = "incident_"
TIMES = ("started", "detected", "acknowledged", "mitigated", "resolved", "next_update")

Value: TypeAlias = str | datetime | tuple[str, ...] | Mapping[str, str] | None


@dataclass(frozen=True, slots=True)
class Record:
    severity: Severity | None = None
    commander: str = ""
    roles: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Each other role, such as `scribe`, with the page name of who holds it."""
    services: tuple[str, ...] = ()
    customers: str = ""
    cause: str = ""
    """A few words, the same for incidents that share it."""
    started: datetime | None = None
    detected: datetime | None = None
    acknowledged: datetime | None = None
    mitigated: datetime | None = None
    resolved: datetime | None = None
    next_update: datetime | None = None
    days_only: frozenset[str] = field(default=frozenset(), compare=False)
    """The times that were written as a day, with no hour."""
    unread: frozenset[str] = field(default=frozenset(), compare=False)
    """The names whose value could not be read."""

    @property
    def began(self) -> datetime | None:
        """What durations are counted from."""
        return self.started or self.detected

    @property
    def began_by_day(self) -> bool:
        """Its hour is not known."""
        return ("started" if self.started else "detected") in self.days_only

    @property
    def labels(self) -> list[str]:
        """For a task's line in a list."""
        commander = f"commander [[{self.commander}]]" if self.commander else "no commander" * bool(self.severity)
        return list(filter(None, ((self.severity or "").upper(), commander)))


def _text(values: list[str]) -> str:
    return one_line(", ".join(values))


def _person(text: str) -> str:
    return name_of(one_line(text)).removeprefix("@")


def _time(values: list[str]) -> datetime:
    at = read_moment(text := _text(values)[:100])
    if at.year in (MINYEAR, MAXYEAR) or not at.timestamp():
        raise ValueError(f"{text!r} is what an export writes for no time")
    return at


def _roles(values: list[str]) -> dict[str, str]:
    pairs = [re.split(r"\s*[:=]\s*", part.strip(), maxsplit=1) for value in values for part in value.split(",")]
    if any(len(pair) != 2 for pair in pairs):
        raise ValueError("it is not pairs such as `scribe: li`")
    return {role.casefold(): _person(person) for role, person in pairs if person}


_READERS: dict[str, Callable[[list[str]], Any]] = {
    "severity": lambda values: Severity.read(_text(values)),
    "commander": lambda values: _person(_text(values)),
    "roles": _roles,
    "services": lambda values: tuple(filter(None, map(str.strip, _text(values).split(",")))),
    "customers": _text,
    "cause": _text,
    **dict.fromkeys(TIMES, _time),
}
NO_RECORD = Record()


def _values(fields: Mapping[str, Any]) -> Iterator[tuple[str, str, Any]]:
    """Each name that is set, the key under which it stands, and its value or why that cannot be read."""
    for name, read in _READERS.items():
        key = PREFIX + name if PREFIX + name in fields else name
        if values := texts(fields.get(key)):
            try:
                yield name, key, read(values)
            except ValueError as why:
                yield name, key, why


def read_record(fields: Mapping[str, Any]) -> tuple[Record, dict[str, ValueError]]:
    """With the keys that it had to pass over."""
    found = list(_values(fields))
    known = {name: value for name, _, value in found if not isinstance(value, ValueError)}
    passed_over = {key: value for _, key, value in found if isinstance(value, ValueError)}
    days = frozenset(name for name, key, _ in found if name in TIMES and is_only_a_day(_text(texts(fields[key]))[:100]))
    unread = frozenset(name for name, *_ in found if name not in known)
    return Record(**known, days_only=days - unread, unread=unread) if found else NO_RECORD, passed_over


def key_for(name: str, fields: Mapping[str, Any]) -> str:
    if name not in _READERS:
        raise ValueError(f"A record has no {name}.")
    return PREFIX + name if PREFIX + name in fields or name in read_record(fields)[1] else name


def as_field(value: Value) -> str | list[str] | None:
    if isinstance(value, datetime):
        return written(value)
    if isinstance(value, Mapping):
        return [f"{role}: {person}" for role, person in value.items()] or None
    return (list(value) if isinstance(value, tuple) else value and one_line(str(value))) or None
