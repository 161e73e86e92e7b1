"""Work in flight: accepted events, the results of steps, and small records such as switches and approvals."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

import orjson
from pydantic import TypeAdapter

from relay.core.clock import Clock
from relay.core.errors import RelayError, Transient
from relay.core.events import Audience, Event, Ignored
from relay.core.viewpoint import viewpoint
from relay.engine.database import Database
from relay.engine.log import Line, LogWriter, without_content
from relay.engine.shared_database import SharedDatabase
from relay.engine.store import open_store
from relay.engine.store.address import Address, Location
from relay.engine.store.protocol import (
    AddEvent,
    AddLine,
    DeleteRecord,
    EventRow,
    FinishEvent,
    JoinTurn,
    MarkEvent,
    News,
    Prune,
    PutRecord,
    PutStep,
    ShareRecord,
    Unfinished,
    Write,
)
from relay.workspace import Workspace

KEYS_KEPT = timedelta(days=7)
"""Longer than any sender retries, and than Relay looks back when it catches up."""
SPEND_KEPT = timedelta(days=400)
RARE = 500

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
        self.writes: list[Write] = []
        self.lines: list[Line] = []
        self._shared: dict[str, Any] = {}

    @contextmanager
    def adding(self, facts: dict[str, Any]) -> Iterator[None]:
        """Each line that is logged meanwhile has these fields too, unless it gives its own."""
        self._shared = facts
        try:
            yield
        finally:
            self._shared = {}

    @contextmanager
    def undone_on(self, failure: type[Exception]) -> Iterator[None]:
        writes, lines = len(self.writes), len(self.lines)
        try:
            yield
        except failure:
            del self.writes[writes:], self.lines[lines:]
            raise

    def log(self, kind: str, about: Event | None = None, /, **facts: Any) -> None:
        event = about or self._about
        line = {"at": self._clock.now().isoformat(timespec="milliseconds"), "kind": kind}
        line |= {"event": event.id} if event else {}
        line |= {name: self._redact(value) for name, value in (facts | self._shared | facts).items()}
        confidential = viewpoint() or (event and event.audience is Audience.CONFIDENTIAL)
        self.lines.append(without_content(line) if confidential else line)

    def put(self, kind: str, key: str, value: Any, *, keep: timedelta | None = None) -> None:
        expires = (self._clock.now() + keep).timestamp() if keep else None
        self.writes.append(PutRecord(kind, key, orjson.dumps(value), expires))

    def delete(self, kind: str, key: str) -> None:
        self.writes.append(DeleteRecord(kind, key))

    def store_step(self, turn: str, name: str, result: bytes) -> None:
        self.writes.append(PutStep(turn, name, result))

    def join(self, event: Event, turn: str, at: str = "") -> None:
        self.writes.append(JoinTurn(event.id, _EVENT.dump_json(event, by_alias=True), turn, at, self.now.isoformat()))

    def mark(self, job: Job, state: Unfinished) -> None:
        self.writes += [MarkEvent(event.id, state, job.failures, job.accepted.timestamp()) for event in job.all_events]

    def finish(self, job: Job, outcome: str | Ignored, **facts: float) -> None:
        for event in job.all_events:
            self.writes.append(FinishEvent(event.id))
            if isinstance(outcome, Ignored):
                self.log("ignored", event, surface=event.surface, why=outcome.why)
            else:
                self.log("outcome", event, turn=job.id, outcome=outcome, **facts)


class Journal:
    """Its reads are indexed look-ups, quick enough for the event loop. Any of its methods may raise `Transient`."""

    def __init__(self, location: Location, log_folder: Path, clock: Clock, redact: Callable[[Any], Any]) -> None:
        self.location = location
        self.clock = clock
        self.is_shared = isinstance(location, Address)
        self.leads = not isinstance(location, Address) or bool(location.epoch)
        """A standby can only accept events, log and share."""
        self.listeners: list[Callable[[Line], None]] = []
        """Told of each log line of a batch, once it is stored. Among replicas, of every line, whoever stored it."""
        self.on_news: list[Callable[[list[Job]], None]] = []
        """Told when replicas may have stored something, with the events that standbys accepted."""
        self.on_shared: dict[str, Callable[[Any], None]] = {}
        """By kind of record. Told of each value that any replica shares."""
        self._redact = redact
        self._database: Database
        if isinstance(location, Address):
            self._database = SharedDatabase(location, Workspace(log_folder.parent), self._hear)
        else:
            try:
                self._database = Database(open_store(location), LogWriter(log_folder))
            except Transient as error:
                raise RelayError(str(error)) from None
        self._store = self._database.store

    @property
    def fault(self) -> str:
        """Why the journal cannot be relied on, if it cannot."""
        return self._database.fault

    async def flushed(self) -> None:
        """Returns once reads see every write that has been started."""
        await self._database.flushed()

    async def close(self) -> None:
        await self._database.close()

    def batch(self, about: Event | None = None) -> Batch:
        return Batch(self.clock, self._redact, about)

    async def commit(self, batch: Batch) -> None:
        await self._database.write([*batch.writes, *(AddLine(orjson.dumps(line)) for line in batch.lines)])
        for listener in () if self.is_shared else self.listeners:
            for line in batch.lines:
                listener(line)

    async def log(self, kind: str, about: Event | None = None, /, **facts: Any) -> None:
        batch = self.batch(about)
        batch.log(kind, **facts)
        await self.commit(batch)

    async def accept(self, event: Event) -> bool:
        """Store the event, unless its key has been seen. The text is logged later, once its audience is known."""
        batch = self.batch(event)
        for kind in ("accepted", "duplicate"):
            batch.log(kind, surface=event.surface, key=event.key)
        body = _EVENT.dump_json(event, by_alias=True)
        write = AddEvent(event.id, batch.now.timestamp(), body, *map(orjson.dumps, batch.lines))
        return (await self._database.write([write]))[0]

    def knows(self, event: Event) -> bool:
        return self._database.call(self._store.knows, event.id)

    def jobs(self, state: Unfinished) -> list[Job]:
        return self._jobs(self._database.call(self._store.events, state))

    def _jobs(self, rows: list[EventRow]) -> list[Job]:
        jobs: dict[str, Job] = {}
        for row in rows:
            accepted = datetime.fromtimestamp(row.accepted, self.clock.now().tzinfo)
            began = datetime.fromisoformat(row.began) if row.began else None
            job = jobs.setdefault(row.turn or row.id, Job([], accepted, began, row.failures))
            events = job.arrivals.setdefault(row.joined_at, []) if row.joined_at else job.events
            # A turn's own event comes first, even if an older one was retried and joined it.
            events.insert(0 if row.turn == row.id else len(events), _EVENT.validate_json(row.body))
        return list(jobs.values())

    def steps(self, turn: str) -> dict[str, bytes]:
        return self._database.call(self._store.steps, turn)

    def spent_on(self, day: date) -> dict[str, float]:
        return self._database.call(self._store.spent_on, day)

    def get(self, kind: str, key: str = "") -> Any:
        found = self._database.records(kind, self.clock.now().timestamp(), key, None)
        return orjson.loads(found[0].value) if found else None

    def get_rare(self, kind: str, key: str) -> Any:
        """As `get`, for a kind that each event asks about and few have: its cached list spares a read for each key."""
        listed = self._database.records(kind, self.clock.now().timestamp(), None, RARE)
        return self.get(kind, key) if len(listed) == RARE or any(record.key == key for record in listed) else None

    def records(self, kind: str, limit: int | None = None) -> dict[str, Any]:
        """The latest first."""
        found = self._database.records(kind, self.clock.now().timestamp(), None, limit)
        return {record.key: orjson.loads(record.value) for record in found}

    async def share(
        self, kind: str, key: str, value: Any, *, keep: timedelta | None = None, once: bool = False
    ) -> None:
        """Put a record from any replica. With `once`, a value that is there stays. Read it with `shared`."""
        now = self.clock.now().timestamp()
        expires = now + keep.total_seconds() if keep else None
        await self._database.write([ShareRecord(kind, key, orjson.dumps(value), expires, now if once else None)])

    def shared(self, kind: str, key: str | None = None, limit: int | None = None) -> dict[str, Any]:
        """The latest first. Never from the cache, which may not have heard of another replica's write."""
        found = self._database.call(self._store.records, kind, self.clock.now().timestamp(), key=key, limit=limit)
        return {record.key: orjson.loads(record.value) for record in found}

    async def lines(self, after: int, limit: int) -> list[tuple[int, bytes]]:
        return await self._database.on_thread(self._store.lines, after, limit)

    async def follow(self) -> None:
        """Hear of all that other replicas have stored."""
        await self._database.follow()

    async def confirm_lead(self) -> None:
        """Raises `Transient` unless this process leads at this moment."""
        await self._database.confirm_lead()

    def end_term(self, why: str) -> None:
        """This replica stores nothing more, and must open the journal anew."""
        assert isinstance(self._database, SharedDatabase)
        self._database.end(why)

    async def term_ended(self) -> None:
        assert isinstance(self._database, SharedDatabase)
        await self._database.over.wait()

    def _hear(self, news: News) -> None:
        for kind, value in news.shared:
            if kind in self.on_shared:
                self.on_shared[kind](orjson.loads(value))
        for hearer in self.on_news:
            hearer(self._jobs(news.events) if self.leads else [])
        for line in ({"seq": seq} | orjson.loads(row) for seq, row in news.lines):
            for listener in self.listeners:
                listener(line)

    async def prune(self) -> None:
        """Also has the whole store checked for damage, now and then."""
        self._database.verify_if_due()
        now, logged = self.clock.now(), await self._database.sync_log()
        prune = Prune((now - KEYS_KEPT).timestamp(), now.timestamp(), (now - SPEND_KEPT).date(), logged)
        await self._database.write([prune])
