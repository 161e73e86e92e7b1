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
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import BinaryIO, TypeVar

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
from relay.engine.log_view import OFFSET_BITS, LogView, Moved, file_of, parsed

logger = logging.getLogger(__name__)

T = TypeVar("T")

VERSION = 1
"""An index of any other is built anew."""
SETTLED_SECONDS = 2
"""A file that changed more recently can change again and keep its times."""
_FILE = re.compile(r"([0-9]{4})-([0-9]{2})-([0-9]{2})\.jsonl")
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


class LogIndex:
    """It blocks, so a server calls it from a thread. Any number of threads and processes may share the file."""

    def __init__(self, folder: Path, path: Path) -> None:
        self._folder = folder
        self._path = path
        self._updating = threading.Lock()

    def read(self, look: Callable[[LogView], T]) -> T:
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
            except (Moved, FileNotFoundError):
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


def _behind(db: sqlite3.Connection, folder: Path) -> list[int]:
    known, present = dict(db.execute("SELECT day, stamp FROM files")), _stamps(folder)
    if known == present and all(present.values()):
        return []
    return sorted(day for day in known | present if not present.get(day) or known.get(day) != present[day])


def _update(db: sqlite3.Connection, folder: Path, day: int) -> None:
    db.execute("PRAGMA secure_delete = ON")
    db.execute("BEGIN IMMEDIATE")
    with db:
        if (path := file_of(folder, day)).exists():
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
        db.execute(f"DELETE FROM {table} WHERE line >= ? AND line < ?", [day << OFFSET_BITS, day + 1 << OFFSET_BITS])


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
            if not rows.add((day << OFFSET_BITS) + size, row) and row.strip():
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
        if not (line := parsed(row)):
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
