"""Work in flight: accepted events, the results of steps, and small records such as switches and approvals."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Literal

import orjson
from pydantic import TypeAdapter

from relay.core.clock import Clock
from relay.core.events import Audience, Event
from relay.engine.database import Database
from relay.engine.log import Line, LogWriter, without_content

KEYS_KEPT = timedelta(days=7)
"""Longer than any sender retries, and than Relay looks back when it catches up."""
SPEND_KEPT = timedelta(days=400)

_EVENT = TypeAdapter(Event)


@dataclass
class Job:
    """An accepted event that is not done; once its turn has begun, all the events of that turn."""

    events: list[Event]
    accepted: datetime
    began: datetime | None = None
    failures: int = 0
    arrivals: dict[str, list[Event]] = field(default_factory=dict)
    """The events that joined mid-turn, by the point at which they did."""

    @property
    def id(self) -> str:
        return self.events[0].id

    @property
    def begun(self) -> bool:
        return self.began is not None

    @property
    def all_events(self) -> list[Event]:
        return self.events + [event for events in self.arrivals.values() for event in events]


class Batch:
    """Writes that reach the journal together or not at all."""

    def __init__(self, clock: Clock, redact: Callable[[Any], Any], about: Event | None = None) -> None:
        self.now = clock.now()
        self._clock = clock
        self._redact = redact
        self._about = about
        self.statements: list[tuple[str, Sequence[Any]]] = []
        self.lines: list[Line] = []

    def execute(self, statement: str, *parameters: Any) -> None:
        self.statements.append((statement, parameters))

    @contextmanager
    def undone_on(self, failure: type[Exception]) -> Iterator[None]:
        statements, lines = len(self.statements), len(self.lines)
        try:
            yield
        except failure:
            del self.statements[statements:], self.lines[lines:]
            raise

    def log(self, kind: str, about: Event | None = None, /, **facts: Any) -> None:
        event = about or self._about
        line = {"at": self._clock.now().isoformat(timespec="milliseconds"), "kind": kind}
        line |= {"event": event.id} if event else {}
        line |= {name: self._redact(value) for name, value in facts.items()}
        self.lines.append(without_content(line) if event and event.audience is Audience.CONFIDENTIAL else line)

    def put(self, kind: str, key: str, value: Any, *, keep: timedelta | None = None) -> None:
        expires = (self._clock.now() + keep).timestamp() if keep else None
        self.execute("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?)", kind, key, orjson.dumps(value), expires)

    def delete(self, kind: str, key: str) -> None:
        self.execute("DELETE FROM records WHERE kind = ? AND key = ?", kind, key)

    def store_step(self, turn: str, name: str, result: bytes) -> None:
        self.execute("INSERT OR REPLACE INTO steps VALUES (?, ?, ?)", turn, name, result)

    def join(self, event: Event, turn: str, at: str = "") -> None:
        update = "UPDATE events SET body = ?, turn = ?, joined_at = ?, began = ? WHERE id = ?"
        self.execute(update, _EVENT.dump_json(event, by_alias=True), turn, at, self.now.isoformat(), event.id)

    def mark(self, job: Job, state: Literal["pending", "parked"]) -> None:
        for event in job.all_events:
            update = "UPDATE events SET state = ?, failures = ?, accepted = ? WHERE id = ?"
            self.execute(update, state, job.failures, job.accepted.timestamp(), event.id)

    def finish(self, job: Job) -> None:
        """Only the ids stay, to recognise a redelivery."""
        self.execute("DELETE FROM steps WHERE turn = ?", job.id)
        for event in job.all_events:
            self.execute("UPDATE events SET state = 'done', body = NULL WHERE id = ?", event.id)


class Journal:
    def __init__(self, path: Path, log_folder: Path, clock: Clock, redact: Callable[[Any], Any]) -> None:
        self.database = Database(path, LogWriter(log_folder))
        self.clock = clock
        self.listeners: list[Callable[[Line], None]] = []
        """Told of each log line of a batch, once it is stored."""
        self._redact = redact

    @property
    def fault(self) -> str:
        return self.database.fault

    async def flushed(self) -> None:
        await self.database.flushed()

    async def close(self) -> None:
        await self.database.close()

    def batch(self, about: Event | None = None) -> Batch:
        return Batch(self.clock, self._redact, about)

    async def commit(self, batch: Batch) -> None:
        await self.database.write(lambda db: self._apply(db, batch))
        for listener in self.listeners:
            for line in batch.lines:
                listener(line)

    async def log(self, kind: str, about: Event | None = None, /, **facts: Any) -> None:
        batch = self.batch(about)
        batch.log(kind, **facts)
        await self.commit(batch)

    async def accept(self, event: Event) -> bool:
        """Store the event, unless its key has been seen. The text is logged later, once its audience is known."""
        row = (event.id, self.clock.now().timestamp(), _EVENT.dump_json(event, by_alias=True))

        def insert(db: sqlite3.Connection) -> bool:
            new = bool(db.execute("INSERT OR IGNORE INTO events (id, accepted, body) VALUES (?, ?, ?)", row).rowcount)
            batch = self.batch(event)
            batch.log("accepted" if new else "duplicate", surface=event.surface, key=event.key)
            self._apply(db, batch)
            return new

        return bool(await self.database.write(insert))

    def knows(self, event: Event) -> bool:
        return bool(self.database.read("SELECT 1 FROM events WHERE id = ?", event.id))

    def jobs(self, state: Literal["pending", "parked"]) -> list[Job]:
        query = """SELECT id, accepted, began, body, turn, joined_at, failures FROM events INDEXED BY unfinished
                   WHERE state != 'done' AND state = ? ORDER BY seq"""
        jobs: dict[str, Job] = {}
        for event_id, accepted, began, body, turn, joined_at, failures in self.database.read(query, state):
            since = datetime.fromtimestamp(accepted, self.clock.now().tzinfo)
            job = jobs.setdefault(turn or event_id, Job([], since, began and datetime.fromisoformat(began), failures))
            events = job.arrivals.setdefault(joined_at, []) if joined_at else job.events
            # A turn's own event comes first, even if an older one was retried and joined it.
            events.insert(0 if turn == event_id else len(events), _EVENT.validate_json(body))
        return list(jobs.values())

    def steps(self, turn: str) -> dict[str, bytes]:
        return dict(self.database.read("SELECT name, result FROM steps WHERE turn = ?", turn))

    def get(self, kind: str, key: str = "") -> Any:
        query = "SELECT value FROM records WHERE kind = ? AND key = ? AND (expires IS NULL OR expires > ?)"
        rows = self.database.read(query, kind, key, self.clock.now().timestamp())
        return orjson.loads(rows[0][0]) if rows else None

    def records(self, kind: str, limit: int = -1) -> dict[str, Any]:
        """The latest first."""
        query = """SELECT key, value FROM records WHERE kind = ? AND (expires IS NULL OR expires > ?)
                   ORDER BY rowid DESC LIMIT ?"""
        rows = self.database.read(query, kind, self.clock.now().timestamp(), limit)
        return {key: orjson.loads(value) for key, value in rows}

    async def prune(self) -> None:
        now, batch = self.clock.now(), self.batch()
        batch.execute("DELETE FROM events WHERE state = 'done' AND accepted < ?", (now - KEYS_KEPT).timestamp())
        batch.execute("DELETE FROM records WHERE expires < ?", now.timestamp())
        for table in ("spend", "daily_spend"):
            batch.execute(f"DELETE FROM {table} WHERE day < ?", f"{now - SPEND_KEPT:%F}")
        await self.commit(batch)
        await self.database.drop_logged_rows()

    def _apply(self, db: sqlite3.Connection, batch: Batch) -> None:
        for statement, parameters in batch.statements:
            db.execute(statement, parameters)
        db.executemany("INSERT INTO log (line) VALUES (?)", [(orjson.dumps(line),) for line in batch.lines])
