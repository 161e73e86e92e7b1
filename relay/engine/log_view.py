"""Looking things up in the decision log, through the tables that `log_index.py` keeps."""

import os
import sqlite3
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any

import orjson

from relay.core.surfaces import Surface
from relay.engine.log import Line
from relay.engine.log_facts import (
    Room,
    room_of,
    room_told,
)

OFFSET_BITS = 36
"""A line's id is its file's day, as a number, above its offset there."""
_LAST = 2**63 - 1
_ANY = "IN (SELECT value FROM json_each(?))"


class Moved(Exception):
    """A file changed while it was being read."""


@dataclass(frozen=True, kw_only=True)
class Wanted:
    """Which messages."""

    parties: Collection[str] | None = None
    tasks: Collection[str] | None = None
    turn: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    triggers: bool = False
    hidden: Collection[str] = ()
    """Private incidents."""


@dataclass(frozen=True)
class Found:
    line: Line
    to: list[str]


class LogView:
    """The log at one moment. Its lines are as they were written: see `policy.secrecy` before showing one."""

    def __init__(self, db: sqlite3.Connection, folder: Path) -> None:
        self._db = db
        self._folder = folder

    def latest(self, limit: int, before: int | None = None, kind: str | None = None) -> list[Line]:
        """Newest first."""
        where, values = ("AND kind = ?", [kind]) if kind is not None else ("", [])
        before = min(before or _LAST, _LAST)
        return self._lines(f"seq < ? {where} ORDER BY seq DESC LIMIT ?", before, *values, limit)

    def marks(self) -> list[Line]:
        return self._lines("kind IN ('marked', 'unmarked') ORDER BY line")

    def turns(self, events: Iterable[str]) -> dict[str, list[Line]]:
        """The turns that these events began or joined, each with its lines. All are oldest first."""
        turn_of = {event: event for event in events}
        turn_of |= self._rows(f"SELECT event, turn FROM joins WHERE event {_ANY}", turn_of)
        turn_of = {turn: turn for turn in turn_of.values()}
        turn_of |= self._rows(f"SELECT event, turn FROM joins WHERE turn {_ANY}", turn_of)
        turns: dict[str, list[Line]] = {}
        for line in self._lines(f"event {_ANY} ORDER BY line", turn_of):
            turns.setdefault(turn_of[line["event"]], []).append(line)
        return turns

    def events_beginning(self, prefix: str) -> list[str]:
        return self._column("SELECT DISTINCT event FROM lines WHERE event >= ? AND event < ?", prefix, f"{prefix}~")

    def events_about(self, task: str, surface_or_key: str) -> list[str]:
        subjects = [f"task {task}", f"at {surface_or_key}"]
        return self._column(f"SELECT DISTINCT event FROM subjects WHERE subject {_ANY}", subjects)

    def rooms(self, rooms: Iterable[Surface]) -> dict[Surface, Room]:
        """What the log last said of each, if anything."""
        latest = "SELECT (SELECT line FROM rooms WHERE room = value ORDER BY sure DESC, line DESC) FROM json_each(?)"
        return {room_of(line): room_told(line) or Room() for line in self._lines(f"line IN ({latest})", set(rooms))}

    def rooms_of(self, dms: Iterable[Surface]) -> list[Surface]:
        return self._column(f"SELECT DISTINCT room FROM rooms WHERE dm {_ANY}", list(dms))

    def incidents(self) -> list[str]:
        """Those that were private when a message was written."""
        return self._column("SELECT DISTINCT incident FROM messages WHERE incident != ''")

    def messages(self, wanted: Wanted, skip: int, limit: int) -> list[Found]:
        """Newest first."""
        where, values = _conditions(wanted)
        query = f"SELECT line FROM messages WHERE {where} ORDER BY at DESC, line DESC LIMIT ? OFFSET ?"
        return self._found(self._column(query, *values, limit, skip))

    def sent_to(self, wanted: Wanted, limit: int) -> list[Found]:
        """The latest to its parties, newest first. It reads no further back than it must."""
        query = f"SELECT at, line FROM parties WHERE party = ? AND NOT spoke AND incident NOT {_ANY} ORDER BY at DESC"
        each = (
            self._rows(f"{query}, line DESC LIMIT ?", party, wanted.hidden, limit) for party in wanted.parties or ()
        )
        return self._found([line for _, line in sorted(set().union(*each), reverse=True)[:limit]])

    def _found(self, messages: Iterable[int]) -> list[Found]:
        to: dict[int, list[str]] = {line: [] for line in messages}
        for line, party in self._rows(f"SELECT line, party FROM parties WHERE line {_ANY} AND NOT spoke", list(to)):
            to[line].append(party)
        lines = self._read(self._rows(f"SELECT line, size, seq FROM lines WHERE line {_ANY}", list(to)))
        return [Found(lines[line], parties) for line, parties in to.items()]

    def count(self, wanted: Wanted) -> int:
        where, values = _conditions(wanted)
        return int(self._column(f"SELECT count(*) FROM messages WHERE {where}", *values)[0])

    def count_by_party(self, wanted: Wanted) -> list[tuple[str, int, int]]:
        """How many each said, and was sent."""
        where, values = _conditions(wanted)
        return self._rows(
            f"SELECT party, sum(spoke), sum(NOT spoke) FROM parties WHERE {where} GROUP BY +party", *values
        )

    def _rows(self, query: str, *values: object) -> list[Any]:
        bound = [orjson.dumps([*map(_storable, v)]).decode() if isinstance(v, _MANY) else _storable(v) for v in values]
        return self._db.execute(query, bound).fetchall()

    def _column(self, query: str, *values: object) -> list[Any]:
        return [row[0] for row in self._rows(query, *values)]

    def _lines(self, where: str, *values: object) -> list[Line]:
        rows = self._rows(f"SELECT line, size, seq FROM lines WHERE {where}", *values)
        lines = self._read(rows)
        return [lines[row[0]] for row in rows]

    def _read(self, rows: Sequence[tuple[int, int, int]]) -> dict[int, Line]:
        lines = {}
        for day, of_day in groupby(sorted(rows), key=lambda row: row[0] >> OFFSET_BITS):
            with file_of(self._folder, day).open("rb", buffering=0) as file:
                for line, size, seq in of_day:
                    found = parsed(os.pread(file.fileno(), size, line - (day << OFFSET_BITS)))
                    if not found or found["seq"] != seq:
                        raise Moved
                    lines[line] = found
        return lines


_MANY = (list, set, frozenset, dict, tuple)


def _storable(value: object) -> object:
    """An address or an argument can hold what is not Unicode."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def _conditions(wanted: Wanted) -> tuple[str, list[object]]:
    period = [wanted.since.timestamp() if wanted.since else 0, wanted.until.timestamp() if wanted.until else _LAST]
    where, values = ["at >= ? AND at < ?"], list[object](period)
    if not wanted.triggers:
        where.append("NOT is_trigger")
    if wanted.turn is not None:
        where.append("turn = ?")
        values.append(wanted.turn)
    if wanted.hidden:
        where.append(f"incident NOT {_ANY}")
        values.append(wanted.hidden)
    if wanted.parties is not None:
        where.append(f"line IN (SELECT line FROM parties WHERE party {_ANY} AND at >= ? AND at < ?)")
        values += [wanted.parties, *period]
    if wanted.tasks is not None:
        # One that names no task of its own is about each that its turn came to.
        where.append(
            f"line IN (SELECT line FROM messages WHERE task {_ANY} UNION ALL SELECT line FROM messages "
            f"WHERE +task = '' AND turn IN (SELECT coalesce(turn, event) FROM subjects LEFT JOIN joins USING (event) "
            f"WHERE subject {_ANY}))"
        )
        values += [wanted.tasks, [f"task {task}" for task in wanted.tasks]]
    return " AND ".join(where), values


def file_of(folder: Path, day: int) -> Path:
    return folder / f"{day // 10_000:04}-{day // 100 % 100:02}-{day % 100:02}.jsonl"


def parsed(row: bytes) -> Line | None:
    try:
        line = orjson.loads(row)
    except orjson.JSONDecodeError:
        return None
    return line if isinstance(line, dict) and isinstance(line.get("seq"), int) else None
