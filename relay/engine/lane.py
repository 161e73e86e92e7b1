"""One surface's queue. Its events are screened as they come, and get their turns in order."""

import asyncio
import itertools
from collections import deque
from dataclasses import dataclass

from relay.core.events import Event, Ignored, Intent, Sender
from relay.core.waiting import first_of
from relay.engine.journal import KEYS_KEPT, Batch, Job
from relay.engine.roles import Route, Router
from relay.engine.runner import PARKED, STOPPED, Runner
from relay.engine.turn import Paused, Stopped

MOST_EVENTS_IN_A_TURN = 50
SCREENING_GRACE_SECONDS = 1
STOPPING_SECONDS = 10


@dataclass(eq=False)
class _Entry:
    job: Job
    screening: asyncio.Task[bool]
    """False when screening was the end of it."""

    @property
    def event(self) -> Event:
        return self.job.events[0]


class Lane:
    def __init__(self, runner: Runner, router: Router) -> None:
        self._runner = runner
        self._router = router
        self._journal = runner.journal
        self._entries: deque[_Entry] = deque()
        self._news = asyncio.Event()
        self._awaited: list[asyncio.Event] = []
        self.stopped = asyncio.Event()

    @property
    def jobs(self) -> list[Job]:
        return [entry.job for entry in self._entries]

    @property
    def active(self) -> bool:
        """False while all its work waits for something outside."""
        screening = [entry.job for entry in self._entries if not entry.screening.done()]
        woken = any(signal.is_set() for signal in self._awaited)
        return (
            woken or not self._entries or any(job.id not in self._runner.held for job in self.jobs[:1] + screening[:1])
        )

    def add(self, job: Job) -> None:
        previous = self._entries[-1].screening if self._entries else None
        self._entries.append(_Entry(job, asyncio.create_task(self._screen(job, previous))))

    async def stop(self) -> int:
        """End the running turn and drop what waits, up to the event being screened. Returns how many that was."""
        entries = [entry for entry in self._entries if entry.screening.done() and entry.screening.result()]
        batch = self._journal.batch()
        for entry in entries:
            batch.put("stopped", entry.job.id, True, keep=KEYS_KEPT)
        await self._journal.commit(batch)
        if self._entries and self._entries[0] in entries:
            self.stopped.set()
            if ended := self._runner.active.get(self._entries[0].job.id):
                await first_of(ended.wait(), timeout=STOPPING_SECONDS)
        return len(entries)

    def wake(self) -> None:
        self._news.set()

    def check(self) -> None:
        if self.stopped.is_set():
            raise Stopped
        if not self._runner.running.is_set():
            raise Paused

    async def run(self) -> None:
        try:
            while self._entries:
                entry, outcome = self._entries[0], None
                if await entry.screening:
                    if self._journal.get("stopped", entry.job.id):
                        self.stopped.set()
                    outcome = await self._runner.persist(entry.job, self._attempt, self)
                self._entries.popleft()
                self.stopped.clear()
                if isinstance(outcome, Ignored) or outcome in (STOPPED, PARKED):
                    await self._release(entry.job)
        finally:
            for entry in self._entries:
                entry.screening.cancel()

    async def rest(self, seconds: float | None, *, until_news: bool) -> None:
        """Sleep between two attempts. A stop ends it, and without a time, so does the end of a pause."""
        signals = [self.stopped, *([self._news] if until_news else [])]
        signals += [self._runner.running] if seconds is None else []
        self._awaited = signals
        try:
            await first_of(*(signal.wait() for signal in signals), timeout=seconds)
        finally:
            self._awaited = []

    async def take_arrivals(self, job: Job, at: str) -> None:
        if len(self._entries) > 1:
            await self._gather(job, at, self._journal.batch())

    async def _release(self, job: Job) -> None:
        awaited = [event for event in job.all_events if event.addressed]
        if awaited and self._entries:
            # A command's confirmation goes first, since it may be the very answer that is awaited.
            await asyncio.wait([self._entries[-1].screening], timeout=STOPPING_SECONDS)
        for event in awaited:
            await self._router.release(event)

    async def _screen(self, job: Job, previous: asyncio.Task[bool] | None) -> bool:
        if previous:
            await asyncio.wait([previous])
        if not job.begun and await self._runner.persist(job, self._screen_once, None):
            return False
        if job.events[0].intent is Intent.COMMAND:
            await self._runner.persist(job, self._command, None)
            return False
        self.wake()
        return True

    async def _screen_once(self, job: Job, resumed: bool) -> str | Ignored | None:
        screened = await self._router.screen(job.events[0])
        if isinstance(screened, Ignored):
            return screened
        job.events[0] = screened
        return None

    async def _command(self, job: Job, resumed: bool) -> str:
        if not job.begun:
            batch = self._journal.batch()
            self._enter(job.events[0], job, Route("a command skips the queue"), "", batch)
            await self._journal.commit(batch)
            job.began = batch.now
        return await self._runner.run_turn(job, "", None, resumed=resumed)

    async def _attempt(self, job: Job, resumed: bool) -> str | Ignored:
        event = job.events[0]
        self._news.clear()
        if not job.begun and not self.stopped.is_set():
            await self._router.settle(event)
            if isinstance(route := self._router.route(event, joining=False), Ignored):
                return route
        while True:
            self.check()
            task = self._router.task_of(event)
            machine = all(waiting.events[0].sender is Sender.MACHINE for waiting in self.jobs)
            async with self._runner.admit(task, machine=machine):
                self.check()
                # The wait may have been long: the task may have been merged, or a follow-up may have lapsed.
                if task != self._router.task_of(event):
                    continue
                if not job.begun and (ignored := await self._begin(job)):
                    return ignored
                return await self._runner.run_turn(job, task, self, resumed=resumed)

    async def _begin(self, job: Job) -> Ignored | None:
        route = self._router.route(job.events[0], joining=False)
        if isinstance(route, Ignored):
            return route
        batch = self._journal.batch()
        self._enter(job.events[0], job, route, "", batch)
        await (self._journal.commit(batch) if route.alone else self._gather(job, "", batch))
        job.began = batch.now
        return None

    async def _gather(self, job: Job, at: str, batch: Batch) -> None:
        """Move the events that wait behind the job into its turn, as far as they can share it."""
        if not (last := self._entries[-1].screening).done():
            await asyncio.wait([last], timeout=SCREENING_GRACE_SECONDS)
        self.check()
        taken: list[_Entry] = []
        joined: list[Event] = []
        room = max(MOST_EVENTS_IN_A_TURN - len(job.all_events), 0)
        for entry in itertools.takewhile(lambda entry: entry.screening.done(), list(self._entries)[1:]):
            if entry.screening.result():
                if entry.job.begun or len(joined) == room or not _can_join(entry.event, job.all_events + joined):
                    break
                route = self._router.route(entry.event, joining=True)
                if isinstance(route, Ignored):
                    self._runner.conclude(entry.job, route, batch)
                elif route.alone:
                    break
                else:
                    self._enter(entry.event, job, route, at, batch)
                    joined.append(entry.event)
            taken.append(entry)
        if batch.statements:
            await self._journal.commit(batch)
        for entry in taken:
            self._entries.remove(entry)
        if joined:
            (job.arrivals.setdefault(at, []) if at else job.events).extend(joined)

    def _enter(self, event: Event, job: Job, route: Route, at: str, batch: Batch) -> None:
        batch.join(event, job.id, at)
        self._router.begin(event, batch)
        batch.log(
            "route",
            event,
            turn=job.id,
            why=route.why,
            task=self._router.task_of(event),
            surface=event.surface,
            room=event.room,
            intent=event.intent,
            who=self._router.speaker_of(event),
            sender=event.sender,
            audience=event.audience,
            url=event.url,
            text=event.text,
        )


def _can_join(event: Event, turn: list[Event]) -> bool:
    """A turn has one level of trust, and one reply, so it can answer on only one surface."""
    first = turn[0]
    same_trust = (event.sender is Sender.GUEST, event.audience) == (first.sender is Sender.GUEST, first.audience)
    answered = {other.surface for other in turn if other.addressed}
    return same_trust and not (event.addressed and answered - {event.surface, *event.former})
