"""One surface's queue: an event's way from the journal to the handler, in the order of this file."""

import asyncio
import itertools
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

import orjson

from relay.core.errors import Held, Transient
from relay.core.events import Event, Ignored, Intent, Sender
from relay.core.limits import FILE_CHARS, MESSAGE_FILES, TURN_CHARS, TURN_EVENTS
from relay.core.retry import delay
from relay.core.surfaces import SurfaceKind, surface_on
from relay.core.waiting import cancel_until_done, first_of
from relay.engine.failures import record_failure
from relay.engine.journal import KEYS_KEPT, Batch, Job, Journal
from relay.engine.roles import Handler, Route, Router
from relay.engine.turn import Paused, Stopped, Turn
from relay.engine.workers import Workers

SCREENING_GRACE_SECONDS = 1
STOPPING_SECONDS = 10


@dataclass(eq=False)
class _Entry:
    job: Job
    screening: asyncio.Task[bool]
    """False when screening was the end of it."""


class Queue:
    def __init__(self, journal: Journal, router: Router, handler: Handler, workers: Workers) -> None:
        self.stopped = asyncio.Event()
        self.running: dict[str, asyncio.Event] = {}
        """The jobs that are with the handler; each event is set when its turn ends."""
        self.held: dict[str, str] = {}
        """The jobs that wait for something outside, and why."""
        self._journal = journal
        self._router = router
        self._handler = handler
        self._workers = workers
        self._entries: deque[_Entry] = deque()
        self._news = asyncio.Event()
        self._awaited: list[asyncio.Event] = []

    def add(self, job: Job) -> None:
        previous = self._entries[-1].screening if self._entries else None
        self._entries.append(_Entry(job, asyncio.create_task(self._screen(job, previous))))

    async def _screen(self, job: Job, previous: asyncio.Task[bool] | None) -> bool:
        """In order, but without waiting for any turn. Returns whether the job needs one."""
        if previous:
            await asyncio.wait([previous])
        if not job.begun and await self._persist(job, self._screen_once, at_head=False):
            return False
        if job.events[0].intent in (Intent.COMMAND, Intent.NOTICE):
            await self._persist(job, self._obey, at_head=False)
            return False
        self.wake()
        return True

    async def _screen_once(self, job: Job) -> Ignored | None:
        if isinstance(screened := await self._router.screen(job.events[0]), Ignored):
            return screened
        job.events[0] = screened
        return None

    async def _obey(self, job: Job) -> str:
        if not (resumed := job.begun):
            await self._begin(job, Route(f"a {job.events[0].intent} skips the queue", alone=True))
        return await self._handle(Turn(job, "", self._journal, None, resumed=resumed))

    async def run(self) -> None:
        """Give each screened job its turn, until none is left."""
        try:
            while self._entries:
                entry = self._entries[0]
                if await entry.screening:
                    await self._persist(entry.job, self._take_turn, at_head=True)
                self._entries.popleft()
                self.stopped.clear()
        finally:
            for entry in self._entries:
                cancel_until_done(entry.screening)

    async def _take_turn(self, job: Job) -> str | Ignored:
        event, resumed = job.events[0], job.begun
        self._news.clear()
        if self._journal.get_rare("stopped", job.id):
            self.stopped.set()
        if not resumed and not self.stopped.is_set():
            await self._router.settle(event)
            if isinstance(route := self._router.route(event, joining=False), Ignored):
                return route
        while True:
            self.check()
            task = self._router.task_of(event)
            machine = all(waiting.events[0].sender is Sender.MACHINE for waiting in self.jobs)
            async with self._workers.hold(task, machine=machine):
                self.check()
                # The wait may have been long: the task may have been merged, or a follow-up may have lapsed.
                if task != self._router.task_of(event):
                    continue
                if not resumed:
                    if isinstance(route := self._router.route(event, joining=False), Ignored):
                        return route
                    await self._begin(job, route)
                return await self._handle(Turn(job, task, self._journal, self, resumed=resumed))

    async def _begin(self, job: Job, route: Route) -> None:
        batch = self._journal.batch()
        self._enter(job.events[0], job, route, "", batch)
        await (self._journal.commit(batch) if route.alone else self._gather(job, "", batch))
        job.began = batch.now

    async def _gather(self, job: Job, at: str, batch: Batch) -> None:
        """Move the events that wait behind the job into its turn, as far as they can share it."""
        if not (last := self._entries[-1].screening).done():
            await asyncio.wait([last], timeout=SCREENING_GRACE_SECONDS)
        self.check()
        taken: list[_Entry] = []
        joined: list[Event] = []
        for entry in itertools.takewhile(lambda entry: entry.screening.done(), list(self._entries)[1:]):
            if entry.screening.result():
                event = entry.job.events[0]
                if entry.job.begun or not _can_join(event, job.all_events + joined):
                    break
                route = self._router.route(event, joining=True)
                if isinstance(route, Ignored):
                    await self._router.release(event)
                    batch.finish(entry.job, route)
                elif route.alone:
                    break
                else:
                    self._enter(event, job, route, at, batch)
                    joined.append(event)
            taken.append(entry)
        if batch.writes:
            await self._journal.commit(batch)
        for entry in taken:
            self._entries.remove(entry)
        if joined:
            (job.arrivals.setdefault(at, []) if at else job.events).extend(joined)

    def _enter(self, event: Event, job: Job, route: Route, at: str, batch: Batch) -> None:
        batch.join(event, job.id, at)
        self._router.begin(event, batch)
        incident = self._router.incident_of(event)
        dm = [surface_on(event.platform, SurfaceKind.DM, event.actor)] if event.intent is Intent.DM else []
        optional = {"place": event.room_name, "between": dm if event.room else [], "incident": incident}
        batch.log(
            "route",
            event,
            turn=job.id,
            why=route.why,
            task="" if incident else self._router.task_of(event),
            surface=event.surface,
            room=event.room,
            intent=event.intent,
            who=self._router.speaker_of(event),
            sender=event.sender,
            audience=event.audience,
            url=event.url,
            text=event.text,
            **{name: value for name, value in optional.items() if value},
        )

    async def _handle(self, turn: Turn) -> str:
        ended = self.running[turn.id] = asyncio.Event()
        try:
            return await self._handler.run(turn)
        finally:
            del self.running[turn.id]
            ended.set()

    async def _persist(
        self, job: Job, attempt: Callable[[Job], Awaitable[str | Ignored | None]], *, at_head: bool
    ) -> str | Ignored | None:
        """Try until the attempt returns, or the job is stopped or parked. An outcome finishes the job."""
        started, waits = time.monotonic(), 0

        async def release() -> None:
            """Before the job's end is stored, so that a crash leaves it to be done again."""
            if at_head:
                await self._release(job)

        while True:
            try:
                if (outcome := await attempt(job)) is not None:
                    if isinstance(outcome, Ignored):
                        await release()
                    batch = self._journal.batch()
                    batch.finish(job, outcome, seconds=round(time.monotonic() - started, 3))
                    await self._journal.commit(batch)
                return outcome
            except Exception as error:
                if ending := await record_failure(self._journal, self._handler, job, error, release):
                    return ending
                waits += 1
                await self._wait(job, error, waits, at_head=at_head)

    async def _wait(self, job: Job, error: Exception, waits: int, *, at_head: bool) -> None:
        """Between two attempts. At the head of the queue a stop ends it, as does what the job is waiting for."""
        seconds = None if at_head and isinstance(error, Paused) else delay(waits, error)
        if isinstance(error, Transient | Paused):
            why = str(error) or "Relay is paused."
            if waits.bit_count() == 1:  # Ever more rarely, so that a long outage does not flood the log.
                with suppress(Transient):
                    await self._journal.log("waiting", job.events[0], why=why)
            self.held[job.id] = why
        try:
            # A stop that cannot be stored would end each wait at once.
            if not at_head or (self.stopped.is_set() and self._journal.fault):
                return await asyncio.sleep(seconds or delay(waits))
            self._awaited = [self.stopped, *([self._news] if isinstance(error, Held) else [])]
            self._awaited += [self._workers.unpaused] if seconds is None else []
            await first_of(*(signal.wait() for signal in self._awaited), timeout=seconds)
            self._awaited = []
        finally:
            self.held.pop(job.id, None)

    async def _release(self, job: Job) -> None:
        awaited = [event for event in job.all_events if event.addressed]
        if awaited:
            # A command's confirmation goes first, since it may be the very answer that is awaited.
            await asyncio.wait([self._entries[-1].screening], timeout=STOPPING_SECONDS)
        for event in awaited:
            await self._router.release(event)

    # What a running turn asks of its queue.

    def check(self) -> None:
        if self.stopped.is_set():
            raise Stopped
        if not self._workers.unpaused.is_set():
            raise Paused

    async def take_arrivals(self, job: Job, at: str) -> None:
        if len(self._entries) > 1:
            await self._gather(job, at, self._journal.batch())

    # What the dispatcher asks of it.

    @property
    def jobs(self) -> list[Job]:
        return [entry.job for entry in self._entries]

    @property
    def active(self) -> bool:
        """False while all its work waits for something outside."""
        screening = [entry.job for entry in self._entries if not entry.screening.done()]
        woken = any(signal.is_set() for signal in self._awaited)
        return woken or not self._entries or any(job.id not in self.held for job in self.jobs[:1] + screening[:1])

    async def stop(self) -> int:
        """End the running turn and drop what waits, up to the event being screened. Returns how many that was."""
        entries = [entry for entry in self._entries if entry.screening.done() and entry.screening.result()]
        batch = self._journal.batch()
        for entry in entries:
            batch.put("stopped", entry.job.id, True, keep=KEYS_KEPT)
        await self._journal.commit(batch)
        if self._entries and self._entries[0] in entries:
            self.stopped.set()
            if ended := self.running.get(self._entries[0].job.id):
                await first_of(ended.wait(), timeout=STOPPING_SECONDS)
        return len(entries)

    def wake(self) -> None:
        self._news.set()


def _can_join(event: Event, turn: list[Event]) -> bool:
    """A turn has a bounded size, one level of trust, and one reply, so it can answer on only one surface."""
    first = turn[0]
    fits = len(turn) < TURN_EVENTS and sum(map(_size, (*turn, event))) <= TURN_CHARS
    same_trust = (event.sender is Sender.GUEST, event.audience) == (first.sender is Sender.GUEST, first.audience)
    answered = {other.surface for other in turn if other.addressed}
    return fits and same_trust and not (event.addressed and answered - {event.surface, *event.former})


def _size(event: Event) -> int:
    """The text as it is shown, in JSON. A file has not been fetched yet, so it counts as the most that is read."""
    return len(orjson.dumps(event.text).decode()) + FILE_CHARS * min(len(event.files), MESSAGE_FILES)
