"""Where each line stands in the decision log's files. It holds offsets and keys, no texts, and can be deleted at will.

Every look-up first compares it with the files, so it is right after a purge, a hand edit or a deleted day.
"""

import logging
import os
import re
import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import orjson

from relay.core.errors import Transient
from relay.core.events import Intent
from relay.core.surfaces import Surface
from relay.engine.log import Line
from relay.engine.log_facts import (
    Room,
    is_sent,
    is_trigger,
    recipients,
    room_of,
    room_told,
    shows_a_team_channel,
    task_of,
)

logger = logging.getLogger(__name__)

T = TypeVar("T")

VERSION = 1
"""An index of any other is built anew."""
SETTLED_SECONDS = 2
"""A file that changed more recently can change again and keep its times."""
_FILE = re.compile(r"([0-9]{4})-([0-9]{2})-([0-9]{2})\.jsonl")
_OFFSET_BITS = 36
_LAST = 2**63 - 1
# A line's id is its file's day, as a number, above its offset there.
_TABLES = {
    "lines": "(line INTEGER PRIMARY KEY, size, seq, kind, event)",
    "joins": "(line INTEGER PRIMARY KEY, event, turn)",
    "messages": "(line INTEGER PRIMARY KEY, at, turn, task, incident, is_trigger)",
    "parties": "(line, party, at, spoke, incident, is_trigger, PRIMARY KEY (line, party)) WITHOUT ROWID",
    "subjects": "(line, subject, event, PRIMARY KEY (line, subject)) WITHOUT ROWID",
    "rooms": "(line INTEGER PRIMARY KEY, room, sure, dm)",
}
_INDEXES = (
    *("lines (event)", "lines (seq)", "lines (kind, seq)", "joins (event)", "joins (turn)"),
    *("messages (at)", "messages (turn)", "messages (task)", "messages (incident) WHERE incident != ''"),
    *("parties (party, at)", "parties (at, party, spoke, incident, is_trigger)", "subjects (subject, event)"),
    *("rooms (room, sure)", "rooms (dm, room)"),
)
_ANY = "IN (SELECT value FROM json_each(?))"


class _Moved(Exception):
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


class LogIndex:
    """It blocks, so a server calls it from a thread. Any number of threads and processes may share the file."""

    def __init__(self, folder: Path, path: Path) -> None:
        self._folder = folder
        self._path = path
        self._updating = threading.Lock()

    def read(self, look: Callable[["LogView"], T]) -> T:
        def current(db: sqlite3.Connection) -> T:
            with self._updating:
                for day in _behind(db, self._folder):
                    _update(db, self._folder, day)
            db.execute("BEGIN")
            return look(LogView(db, self._folder))

        return self._using(current)

    def behind(self) -> list[int]:
        """The days whose files may have changed."""
        return self._using(lambda db: _behind(db, self._folder), or_memory=False)

    def update(self, day: int) -> None:
        with self._updating:
            self._using(lambda db: _update(db, self._folder, day), or_memory=False)

    def _using(self, use: Callable[[sqlite3.Connection], T], *, or_memory: bool = True) -> T:
        """One that is damaged is built anew. Where none can be written, it is built in memory each time."""
        location, failures = str(self._path), 0
        for _ in range(6):
            try:
                with closing(sqlite3.connect(location, timeout=600, isolation_level=None)) as db:
                    if db.execute("PRAGMA user_version").fetchone()[0] != VERSION:
                        _create(db)
                    return use(db)
            except (_Moved, FileNotFoundError):
                continue
            except sqlite3.DatabaseError as error:
                if (failures := failures + 1) > (2 if or_memory else 1):
                    raise Transient(f"{self._path} cannot be written: {error}.") from error
                with suppress(OSError):
                    delete_index(self._path)
                location = location if failures == 1 else ":memory:"
        raise Transient("The decision log keeps changing while it is read. Try again.")


def delete_index(path: Path) -> None:
    for file in (path, path.with_name(f"{path.name}-journal")):
        file.unlink(missing_ok=True)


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
        for day, of_day in groupby(sorted(rows), key=lambda row: row[0] >> _OFFSET_BITS):
            with _file_of(self._folder, day).open("rb", buffering=0) as file:
                for line, size, seq in of_day:
                    found = _parsed(os.pread(file.fileno(), size, line - (day << _OFFSET_BITS)))
                    if not found or found["seq"] != seq:
                        raise _Moved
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


def _file_of(folder: Path, day: int) -> Path:
    return folder / f"{day // 10_000:04}-{day // 100 % 100:02}-{day % 100:02}.jsonl"


def _parsed(row: bytes) -> Line | None:
    try:
        line = orjson.loads(row)
    except orjson.JSONDecodeError:
        return None
    return line if isinstance(line, dict) and isinstance(line.get("seq"), int) else None


def _behind(db: sqlite3.Connection, folder: Path) -> list[int]:
    known, present = dict(db.execute("SELECT day, stamp FROM files")), _stamps(folder)
    if known == present and all(present.values()):
        return []
    return sorted(day for day in known | present if not present.get(day) or known.get(day) != present[day])


def _update(db: sqlite3.Connection, folder: Path, day: int) -> None:
    db.execute("PRAGMA secure_delete = ON")
    db.execute("BEGIN IMMEDIATE")
    with db:
        if (path := _file_of(folder, day)).exists():
            _take_in(db, path, day)
        else:
            _forget(db, day)


def _create(db: sqlite3.Connection) -> None:
    db.execute("BEGIN IMMEDIATE")
    with db:
        if (version := db.execute("PRAGMA user_version").fetchone()[0]) == VERSION:
            return
        if version:
            raise sqlite3.DatabaseError("It is another release's.")
        db.execute("CREATE TABLE files (day INTEGER PRIMARY KEY, stamp, size, checksum)")
        for table, columns in _TABLES.items():
            db.execute(f"CREATE TABLE {table} {columns}")
        for number, index in enumerate(_INDEXES):
            db.execute(f"CREATE INDEX index{number} ON {index}")
        db.execute(f"PRAGMA user_version = {VERSION}")


def _stamps(folder: Path) -> dict[int, int]:
    """Not by `log_files`: a year of whole paths takes longer than most look-ups."""
    if not folder.is_dir():
        return {}
    opened, now = os.open(folder, os.O_RDONLY), time.time()
    try:
        files = list(os.scandir(opened))
        return {day: _stamp(file.stat(), now) for file in files if (day := _day_of(file.name)) and file.is_file()}
    finally:
        os.close(opened)


@cache
def _day_of(name: str) -> int:
    return int("".join(named.groups())) if (named := _FILE.fullmatch(name)) else 0


def _stamp(stat: os.stat_result, now: float) -> int:
    """It changes whenever the file does. Zero while that cannot be relied on."""
    settled = stat.st_ctime < now - SETTLED_SECONDS
    return hash((stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)) if settled else 0


def _forget(db: sqlite3.Connection, day: int) -> None:
    db.execute("DELETE FROM files WHERE day = ?", [day])
    for table in _TABLES:
        db.execute(f"DELETE FROM {table} WHERE line >= ? AND line < ?", [day << _OFFSET_BITS, day + 1 << _OFFSET_BITS])


def _take_in(db: sqlite3.Connection, path: Path, day: int) -> None:
    known = db.execute("SELECT stamp, size, checksum FROM files WHERE day = ?", [day]).fetchone() or (0, 0, 0)
    size, checksum = known[1:]
    rows = _Rows()
    with path.open("rb") as file:
        stamp = _stamp(os.fstat(file.fileno()), time.time())
        if _checksum(file, size) != checksum:  # It has not just grown.
            _forget(db, day)
            known, size, checksum = None, file.seek(0), 0
        for row in file:
            if not row.endswith(b"\n"):  # It is still being written.
                break
            if not rows.add((day << _OFFSET_BITS) + size, row) and row.strip():
                logger.warning("%s has a line that cannot be read, and is left out. `relay log` names it.", path)
            size, checksum = size + len(row), zlib.crc32(row, checksum)
    for table, added in rows.tables.items():
        if added:
            db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(added[0]))})", added)
    if known != (stamp, size, checksum):
        db.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", [day, stamp, size, checksum])


def _checksum(file: BinaryIO, size: int) -> int | None:
    checksum = 0
    while size and (block := file.read(min(size, 1 << 20))):
        size, checksum = size - len(block), zlib.crc32(block, checksum)
    return None if size else checksum


class _Rows:
    """What a run of lines adds to the tables."""

    def __init__(self) -> None:
        self.tables: dict[str, list[tuple[object, ...]]] = {table: [] for table in _TABLES}
        self._speakers: dict[tuple[str, Surface], str] = {}
        self._subjects: set[tuple[str, str]] = set()
        self._rooms: dict[Surface, Room | None] = {}

    def add(self, number: int, row: bytes) -> bool:
        if not (line := _parsed(row)):
            return False
        try:
            found = list(self._rows_for(line))
            self.tables["lines"].append((number, len(row), line["seq"], str(line["kind"]), str(line.get("event", ""))))
        except (KeyError, TypeError, ValueError, AttributeError):  # Edited by hand.
            return False
        for table, values in found:
            self.tables[table].append((number, *values))
        return True

    def _rows_for(self, line: Line) -> Iterator[tuple[str, tuple[object, ...]]]:
        event = str(line.get("event", ""))
        if "surface" not in line and "page" not in line:
            return
        named = {"task": (task_of(line), line.get("page")), "at": (line.get("surface"), line.get("key"))}
        for subject in {f"{sort} {name}" for sort, names in named.items() for name in names if name}:
            if event and (subject, event) not in self._subjects:
                self._subjects.add((subject, event))
                yield "subjects", (subject, event)
        # A chore looks far more often than it acts, and what it sends says why.
        if (line["kind"] == "route" and line.get("intent") != Intent.CHORE) or is_sent(line):
            yield from self._message(line, event, str(line.get("turn", event)))
        if line["kind"] in ("route", "post") and not line.get("ephemeral") and (room := room_of(line)):
            told = room_told(line)
            if (told or shows_a_team_channel(line)) and (
                room not in self._rooms or (told and told != self._rooms[room])
            ):
                self._rooms[room] = told
                yield "rooms", (room, bool(told), str(told.dm) if told else "")

    def _message(self, line: Line, event: str, turn: str) -> Iterator[tuple[str, tuple[object, ...]]]:
        at, incident = datetime.fromisoformat(line["at"]).timestamp(), str(line.get("incident", ""))
        spoke, trigger = line["kind"] == "route", is_trigger(line)
        if turn != event:
            yield "joins", (event, turn)
        if spoke and not trigger:
            self._speakers[turn, line["surface"]] = line["who"]
        parties = [line["who"]] if spoke else recipients(line, self._speakers.get((turn, line["surface"]), ""))
        for party in set(map(str, parties)):
            yield "parties", (party, at, spoke, incident, trigger)
        own_task = "" if spoke or line.get("reply") else str(line.get("task", ""))
        yield "messages", (at, turn, incident or own_task, incident, trigger)
