"""The journal's SQLite file. One thread writes, and whatever is waiting shares its next commit."""

import asyncio
import logging
import sqlite3
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any, TypeAlias

from relay.core.errors import RelayError, Transient
from relay.engine.log import LogWriter

logger = logging.getLogger(__name__)

FORMAT = 1
SCHEMA = f"""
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

Write: TypeAlias = Callable[[sqlite3.Connection], Any]


def connect(path: Path) -> sqlite3.Connection:
    try:
        connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT:
            raise RelayError(f"{path} has format {version}, and this Relay reads up to {FORMAT}. Upgrade Relay.")
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")
        if version == 0:
            connection.executescript(SCHEMA)
    except sqlite3.Error as error:
        raise RelayError(f"The journal {path} cannot be opened ({error}). Check the disk, or restore it.") from None
    return connection


def rewrite_values(path: Path, change: Callable[[bytes], bytes], *, dry_run: bool) -> int:
    """Pass each stored JSON value through `change`, leaving no trace of the old ones. Returns how many differ."""
    with closing(connect(path)) as db:
        db.create_function("changed", 1, lambda value: value and change(value))
        db.execute("BEGIN IMMEDIATE")
        count = sum(
            db.execute(f"UPDATE {table} SET {column} = changed({column}) WHERE {column} != changed({column})").rowcount
            for table, column in (("events", "body"), ("steps", "result"), ("log", "line"), ("records", "value"))
        )
        db.execute("ROLLBACK" if dry_run else "COMMIT")
        if not dry_run:
            db.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")
        return count


class Database:
    def __init__(self, path: Path, log: LogWriter) -> None:
        self._writer = connect(path)
        # In WAL mode a reader never waits, so indexed look-ups can run on the event loop.
        self._reader = connect(path)
        self._log = log
        self._thread = ThreadPoolExecutor(1, "journal")
        self._waiting: list[tuple[Write, asyncio.Future[Any]]] = []
        self._committer: asyncio.Task[None] | None = None
        self._latest: asyncio.Future[Any] | None = None
        self.fault = ""
        """Why the last commit failed, if it did."""
        # A new journal beside an old log continues its numbering.
        if not self.read("SELECT 1 FROM sqlite_sequence WHERE name = 'log'"):
            self._writer.execute("INSERT INTO sqlite_sequence VALUES ('log', 0)")
        self._writer.execute("UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = 'log'", (log.position(),))
        self._write_log()

    def read(self, query: str, *parameters: Any) -> list[Any]:
        return self._reader.execute(query, parameters).fetchall()

    async def write(self, write: Write) -> Any:
        """Returns once the write is on disk."""
        result = self._latest = asyncio.get_running_loop().create_future()
        self._waiting.append((write, result))
        if not self._committer or self._committer.done():
            self._committer = asyncio.create_task(self._commit_waiting())
        return await result

    async def flushed(self) -> None:
        """Returns once `read` sees every write that has been started."""
        if self._latest and not self._latest.done():
            await asyncio.wait([self._latest])

    async def drop_logged_rows(self) -> None:
        await self.write(lambda db: db.execute("DELETE FROM log WHERE seq <= ?", (self._log.sync(),)))

    async def close(self) -> None:
        if self._committer:
            await self._committer
        self._thread.shutdown()
        self._reader.close()
        self._writer.close()

    async def _commit_waiting(self) -> None:
        while self._waiting:
            group, self._waiting = self._waiting, []
            writes = [write for write, _ in group]
            outcomes = await asyncio.get_running_loop().run_in_executor(self._thread, self._commit, writes)
            for (_, future), outcome in zip(group, outcomes, strict=True):
                if not future.cancelled():
                    (future.set_exception if isinstance(outcome, Exception) else future.set_result)(outcome)

    def _commit(self, writes: Sequence[Write]) -> list[Any]:
        try:
            with self._writer:
                self._writer.execute("BEGIN IMMEDIATE")
                results = [write(self._writer) for write in writes]
        except (sqlite3.OperationalError, OSError) as error:
            self.fault = f"The journal cannot be written ({error}). Check the disk."
            return [Transient(self.fault) for _ in writes]
        except Exception as error:
            # One faulty write must not fail the others that shared its commit.
            return [error] if len(writes) == 1 else [self._commit([write])[0] for write in writes]
        self.fault = ""
        self._write_log()
        return results

    def _write_log(self) -> None:
        try:
            rows = self._writer.execute("SELECT seq, line FROM log WHERE seq > ?", (self._log.position(),))
            self._log.append(rows.fetchall())
        except (OSError, RelayError, sqlite3.Error) as error:
            logger.error("The decision log cannot be written (%s). It will catch up from the journal.", error)
