"""The journal in one SQLite file."""

import sqlite3
import threading
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import Any

import orjson

from relay.core.errors import RelayError, Transient
from relay.engine.store import protocol as p
from relay.engine.store.protocol import Damaged, EventRow, Grouping, Record, Unfinished, Write

FORMAT = 1
_SCHEMA = f"""
BEGIN;
CREATE TABLE events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    accepted REAL NOT NULL,
    state TEXT NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'parked', 'done')),
    body BLOB,
    turn TEXT,
    began TEXT,
    joined_at TEXT NOT NULL DEFAULT '',
    failures INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX unfinished ON events (state) WHERE state != 'done';
CREATE TABLE steps (turn TEXT, name TEXT, result BLOB NOT NULL, PRIMARY KEY (turn, name));
CREATE TABLE log (seq INTEGER PRIMARY KEY AUTOINCREMENT, line BLOB NOT NULL);
CREATE TABLE records (kind TEXT, key TEXT, value BLOB NOT NULL, expires REAL, PRIMARY KEY (kind, key));
CREATE TABLE spend (
    turn TEXT, day TEXT, model TEXT, person TEXT, task TEXT,
    calls INTEGER, input INTEGER, output INTEGER, cache_read INTEGER, cache_write INTEGER, seconds REAL,
    cost REAL, counted REAL,
    PRIMARY KEY (turn, day, model, person)
);
CREATE TABLE daily_spend (day TEXT, person TEXT, counted REAL, PRIMARY KEY (day, person));
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_JSON_COLUMNS = {"events": "body", "steps": "result", "log": "line", "records": "value"}
_SUMS = ("calls", "input", "output", "cache_read", "cache_write", "seconds", "cost", "counted")

# The parameters are the write's fields.
_STATEMENTS: dict[type[Write], tuple[str, ...]] = {
    p.AddEvent: (
        "INSERT INTO log (line) VALUES (iif(EXISTS (SELECT 1 FROM events WHERE id = :id), :repeat_line, :line))",
        "INSERT OR IGNORE INTO events (id, accepted, body) VALUES (:id, :accepted, :body)",
    ),
    p.RememberEvent: ("INSERT OR IGNORE INTO events (id, accepted, state) VALUES (:id, :accepted, 'done')",),
    p.JoinTurn: (
        "UPDATE events SET body = :body, turn = :turn, joined_at = :joined_at, began = :began WHERE id = :id",
    ),
    p.MarkEvent: ("UPDATE events SET state = :state, failures = :failures, accepted = :accepted WHERE id = :id",),
    p.FinishEvent: (
        "DELETE FROM steps WHERE turn = :id",
        "UPDATE events SET state = 'done', body = NULL WHERE id = :id",
    ),
    p.PutStep: ("INSERT OR REPLACE INTO steps VALUES (:turn, :name, :result)",),
    p.PutRecord: ("INSERT OR REPLACE INTO records VALUES (:kind, :key, :value, :expires)",),
    p.ShareRecord: (
        "DELETE FROM records WHERE kind = :kind AND key = :key AND (:now IS NULL OR expires <= :now)",
        "INSERT OR IGNORE INTO records VALUES (:kind, :key, :value, :expires)",
    ),
    p.DeleteRecord: ("DELETE FROM records WHERE kind = :kind AND key = :key",),
    p.AddLine: ("INSERT INTO log (line) VALUES (:line)",),
    p.ReplaceLine: ("UPDATE log SET line = :line WHERE seq = :seq",),
    p.NumberLinesAfter: (
        "INSERT INTO sqlite_sequence SELECT 'log', 0 WHERE 'log' NOT IN (SELECT name FROM sqlite_sequence)",
        "UPDATE sqlite_sequence SET seq = max(seq, :seq) WHERE name = 'log'",
    ),
    p.AddSpend: (
        """INSERT INTO spend VALUES (:turn, :day, :model, :person, '', :calls,
                                     :input, :output, :cache_read, :cache_write, :seconds, :cost, :counted)
           ON CONFLICT DO UPDATE SET """
        + ", ".join(f"{column} = {column} + excluded.{column}" for column in _SUMS),
    ),
    p.UseBudget: (
        """INSERT INTO daily_spend VALUES (:day, :person, :counted)
           ON CONFLICT DO UPDATE SET counted = counted + excluded.counted""",
    ),
    p.ChargeTurn: ("UPDATE spend SET task = :task WHERE turn = :turn",),
    p.Prune: (
        "DELETE FROM events WHERE state = 'done' AND accepted < :events_before",
        "DELETE FROM records WHERE expires < :records_before",
        "DELETE FROM spend WHERE day < :spend_before",
        "DELETE FROM daily_spend WHERE day < :spend_before",
        "DELETE FROM log WHERE seq <= :lines_through",
    ),
}
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_HIGHEST_ROWID = 2**40


class SqliteStore:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._closed = False
        self._verifying = threading.Lock()
        with self._translated():
            self._writer = _connect(path)
            # In WAL mode a reader never waits.
            self._reader = _connect(path)
        self._file = self._file_id()

    def write(self, writes: Sequence[Write]) -> list[bool]:
        # SQLite would go on writing to the deleted file, and all of that would be gone at the next start.
        if self._file_id() != self._file:
            raise Damaged(f"The journal {self._path} was deleted or replaced while Relay ran. Restart Relay.")
        with self._translated(), self._writer:
            self._writer.execute("BEGIN IMMEDIATE")
            return [self._apply(write) for write in writes]

    def _file_id(self) -> int | None:
        try:
            return self._path.stat().st_ino
        except FileNotFoundError:
            return None

    def knows(self, event_id: str) -> bool:
        return bool(self._read("SELECT 1 FROM events WHERE id = ?", event_id))

    def events(self, state: Unfinished) -> list[EventRow]:
        query = """SELECT id, accepted, began, turn, joined_at, failures, body FROM events INDEXED BY unfinished
                   WHERE state != 'done' AND state = ? ORDER BY seq"""
        return [EventRow(*row) for row in self._read(query, state)]

    def steps(self, turn: str) -> dict[str, bytes]:
        return dict(self._read("SELECT name, result FROM steps WHERE turn = ?", turn))

    def records(self, kind: str, now: float, *, key: str | None = None, limit: int | None = None) -> list[Record]:
        which = "? IS NULL" if key is None else "key = ?"
        query = f"""SELECT key, expires, value FROM records WHERE kind = ? AND {which}
                    AND (expires IS NULL OR expires > ?) ORDER BY rowid DESC LIMIT coalesce(?, -1)"""
        return [Record(*row) for row in self._read(query, kind, key, now, limit)]

    def lines(self, after: int, limit: int | None = None) -> list[tuple[int, bytes]]:
        query = "SELECT seq, line FROM log WHERE seq > ? ORDER BY seq LIMIT coalesce(?, -1)"
        return self._read(query, after, limit, db=self._writer)

    def last_line_number(self) -> int:
        return int(self._read("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'log'")[0][0])

    def spent_on(self, day: date) -> dict[str, float]:
        return dict(self._read("SELECT person, counted FROM daily_spend WHERE day = ?", day.isoformat()))

    def spend_report(self, by: Grouping, first: date, last: date) -> list[dict[str, Any]]:
        query = f"""SELECT {by}, sum(calls), sum(input), sum(output), sum(cache_read), sum(cache_write),
                           round(sum(seconds), 1), round(sum(cost), 6), sum(iif(cost IS NULL, calls, 0))
                    FROM spend WHERE day BETWEEN ? AND ? GROUP BY 1 ORDER BY 1"""
        names = (by, *_SUMS[:-1], "unpriced_calls")
        return [dict(zip(names, row, strict=True)) for row in self._read(query, first.isoformat(), last.isoformat())]

    def rows(self, table: str, columns: Sequence[str]) -> Iterator[tuple[Any, ...]]:
        """In the order of their writing."""
        with self._translated():
            yield from self._reader.execute(f"SELECT {', '.join(columns)} FROM {table} ORDER BY rowid")

    def rewrite(self, change: Callable[[bytes], bytes], *, dry_run: bool) -> int:
        self.verify()
        db, update = self._writer, "UPDATE {0} SET {1} = changed({1}) WHERE {1} != changed({1})"
        with self._translated(), db:
            db.create_function("changed", 1, lambda value: value and change(value))
            db.execute("BEGIN IMMEDIATE")
            count = sum(db.execute(update.format(*place)).rowcount for place in _JSON_COLUMNS.items())
            db.execute("ROLLBACK" if dry_run else "COMMIT")
            if not dry_run:
                db.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")
        return count

    def verify(self) -> None:
        # A connection of its own, since the others may still hold a good copy of a page that has gone bad.
        with self._verifying, self._translated(), closing(sqlite3.connect(self._path)) as db:
            db.set_progress_handler(lambda: self._closed, 10_000)
            if (verdict := db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
                raise self._damaged(verdict.splitlines()[-1])
            # SQLite checks its own structures, and not the values in them.
            for table, column in _JSON_COLUMNS.items():
                unreadable = f"{column} IS NOT NULL AND NOT json_valid(CAST({column} AS TEXT))"
                if db.execute(f"SELECT 1 FROM {table} WHERE {unreadable}").fetchone():
                    raise self._damaged(f"a value in {table} is not JSON")

    def close(self) -> None:
        self._closed = True
        with self._verifying:
            self._reader.close()
            self._writer.close()

    def _apply(self, write: Write) -> bool:
        fields = vars(write) | (asdict(write.usage) if isinstance(write, p.AddSpend) else {})
        parameters = {name: value.isoformat() if isinstance(value, date) else value for name, value in fields.items()}
        changed = [self._writer.execute(statement, parameters).rowcount for statement in _STATEMENTS[type(write)]]
        return bool(changed[-1]) or not isinstance(write, p.AddEvent)

    def _read(self, query: str, *parameters: Any, db: sqlite3.Connection | None = None) -> list[Any]:
        with self._translated():
            rows = (db or self._reader).execute(query, parameters).fetchall()
        if not all(map(_intact, rows)):
            raise self._damaged("a value is not JSON")
        return rows

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", None)
            # The one operational error with no code is a stored text that is not UTF-8.
            if (code & 0xFF in _DAMAGE) if code else isinstance(error, sqlite3.OperationalError):
                raise self._damaged(str(error)[:60]) from None
            if isinstance(error, sqlite3.OperationalError):
                raise Transient(f"The journal {self._path} cannot be used ({error}). Check the disk.") from None
            raise

    def _damaged(self, how: str) -> Damaged:
        return Damaged(f"The journal {self._path} is damaged ({how}). Stop Relay and run `relay repair`.")


def salvage(damaged: Path, copy: Path) -> list[str]:
    """Write each row that can still be read into a new file. Returns the tables of which some could not."""
    incomplete = set()
    with closing(sqlite3.connect(damaged)) as old, closing(_connect(copy)) as new:
        with suppress(sqlite3.DatabaseError):
            old.execute("PRAGMA writable_schema = ON")  # Or a file that was cut short would not open.
        new.execute("BEGIN")
        for table in (*_JSON_COLUMNS, "spend", "daily_spend"):
            for row in _readable_rows(old, table):
                if row and _intact(row):
                    with suppress(sqlite3.IntegrityError):
                        new.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
                        continue
                incomplete.add(table)
        new.execute("COMMIT")
    return sorted(incomplete)


def _readable_rows(db: sqlite3.Connection, table: str) -> Iterator[tuple[Any, ...] | None]:
    """In order, with None for each stretch that cannot be read."""

    def following(rowid: int) -> list[Any] | None:
        with suppress(sqlite3.DatabaseError, UnicodeDecodeError):
            rows = db.execute(f"SELECT rowid, * FROM {table} WHERE rowid > ? ORDER BY 1 LIMIT 1", (rowid,)).fetchall()
            return None if rows and rows[0][0] <= rowid else rows
        return None

    at = 0
    while at < _HIGHEST_ROWID and (rows := following(at)) != []:
        if rows:
            at = rows[0][0]
            yield rows[0][1:]
            continue
        yield None
        leap = 1
        while at + leap < _HIGHEST_ROWID and following(at + leap) is None:
            leap *= 2
        at = bisect_left(range(at + leap), True, at + leap // 2 + 1, key=lambda rowid: following(rowid) is not None)


def _intact(row: tuple[Any, ...]) -> bool:
    try:
        for value in row:
            if isinstance(value, bytes):
                orjson.loads(value)
    except orjson.JSONDecodeError:
        return False
    return True


def _connect(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    try:
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT:
            raise RelayError(f"{path} has format {version}, and this Relay reads up to {FORMAT}. Upgrade Relay.")
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")
        if version == 0:
            db.executescript(_SCHEMA)
    except Exception:
        db.close()
        raise
    return db
