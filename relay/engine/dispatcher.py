"""Where every event comes in: it is stored, then put in its surface's queue. Queues run in parallel."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from contextvars import Context
from dataclasses import replace

from relay.core.errors import RelayError, Transient
from relay.core.events import Event
from relay.core.waiting import cancel_until_done, shielded
from relay.engine.journal import KEYS_KEPT, Job, Journal
from relay.engine.log import Line
from relay.engine.queue import Queue
from relay.engine.roles import Handler, Router
from relay.engine.workers import Workers

LEADERS_STATE = "leader's state"
ENDINGS = ("outcome", "ignored", "parked", "waiting")
"""The kinds of line after which nobody need wait for more of an event."""


class Dispatcher:
    """Accepts events from the moment it exists, and runs them once it has been started."""

    def __init__(self, journal: Journal, redact: Callable[[str], str]) -> None:
        self.paused = bool(journal.get("paused"))
        self._journal = journal
        self._redact = redact
        self._roles: tuple[Router, Handler] | None = None
        self._workers = Workers(0)
        self._queues: dict[str, Queue] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._only: str | None = None
        self._at_start: set[str] = set()
        journal.on_news.append(self._take_over if journal.leads else self._follow)

    def start(self, router: Router, handler: Handler, *, workers: int, only: str | None = None) -> None:
        """With `only`, it runs just that platform's new events, and leaves the rest in the journal."""
        self._roles, self._workers, self._only = (router, handler), Workers(workers), only
        self._apply_pause()
        jobs = [] if only else self._journal.jobs("pending")
        self._take_over(jobs)
        self._at_start = {event.id for job in jobs for event in job.all_events if self._journal.is_shared}

    def _take_over(self, jobs: list[Job]) -> None:
        """News of a standby's event can come after the start has found it, even after it is done."""
        for job in jobs:
            if self._roles and job.id not in self._at_start:
                if self._journal.is_shared and not job.begun:  # A standby cannot tell which queue is its.
                    job.events[0] = replace(job.events[0], queue=self._roles[0].queue_of(job.events[0]))
                self._enqueue(job)

    def _follow(self, _: list[Job]) -> None:
        with suppress(Transient):
            self.paused = bool(self._journal.get("paused"))

    async def accept(self, event: Event) -> bool:
        """Returns once the event is on disk: True if it is new."""
        queue = self._roles[0].queue_of(event) if self._roles else event.queue
        event = replace(event, text=self._redact(event.text), detail=event.detail.redacted(self._redact), queue=queue)
        # Shielded: a sender that hangs up must not leave an event stored but not queued.
        return await shielded(self._accept(event))

    async def run_and_follow(self, event: Event) -> AsyncIterator[Line]:
        """Accept it, and give its log lines until it ends or has to wait."""
        lines: asyncio.Queue[Line] = asyncio.Queue()
        self._journal.listeners.append(lines.put_nowait)
        try:
            await self.accept(event)
            while True:
                if (line := await lines.get()).get("event") == event.id:
                    yield line
                    if line["kind"] in ENDINGS:
                        return
        finally:
            self._journal.listeners.remove(lines.put_nowait)

    async def _accept(self, event: Event) -> bool:
        if new := await self._journal.accept(event):
            self._enqueue(Job([event], self._journal.clock.now()))
        return new

    def _enqueue(self, job: Job) -> None:
        if not self._roles or self._only not in (None, job.events[0].platform):
            return
        name = job.events[0].queue or job.events[0].surface
        # An event accepted just as the backlog is read comes here twice, as do two retries at once.
        if job.id in (queued.id for queued in self.jobs(name)):
            return
        # In an empty context, so that an event gains nothing from the turn that made it.
        if name not in self._queues:
            self._queues[name] = Queue(self._journal, *self._roles, self._workers)
            self._tasks.add(task := asyncio.create_task(self._run(name), context=Context()))
            task.add_done_callback(self._tasks.discard)
        Context().run(self._queues[name].add, job)

    async def _run(self, name: str) -> None:
        try:
            await self._queues[name].run()
        finally:
            del self._queues[name]

    async def ignore(self, platform: str, why: str) -> None:
        await self._journal.log("ignored", platform=platform, why=why)

    async def remember(self, fact: str) -> None:
        batch = self._journal.batch()
        batch.put("fact", fact, True, keep=KEYS_KEPT)
        await self._journal.commit(batch)

    def remembers(self, fact: str) -> bool:
        return bool(self._journal.get("fact", fact))

    async def set_paused(self, paused: bool) -> None:
        batch = self._journal.batch()
        batch.put("paused", "", paused)
        await self._journal.commit(batch)
        self.paused = paused
        self._apply_pause()

    def _apply_pause(self) -> None:
        self._workers.unpaused.clear() if self.paused else self._workers.unpaused.set()

    async def stop(self, queue: str) -> int:
        """How many jobs it ended."""
        return await self._queues[queue].stop() if queue in self._queues else 0

    def wake(self) -> None:
        """Have every held turn look again."""
        for queue in self._queues.values():
            queue.wake()

    async def retry(self, event_id: str) -> None:
        parked = self._journal.jobs("parked")
        job = next((job for job in parked if event_id in [event.id for event in job.all_events]), None)
        if not job:
            others = ", ".join(job.id for job in parked) or "none"
            raise RelayError(f"No parked event has the id {event_id}. Parked: {others}.")
        batch = self._journal.batch(job.events[0])
        job.accepted = batch.now
        batch.mark(job, "pending")
        batch.log("retried")
        await self._journal.commit(batch)
        self._enqueue(job)

    def jobs(self, queue: str | None = None) -> list[Job]:
        """What is running or waiting, in one queue or in all."""
        names = self._queues if queue is None else {queue} & self._queues.keys()
        return [job for name in names for job in self._queues[name].jobs]

    @property
    def held(self) -> dict[str, str]:
        if not self._journal.leads:
            return dict((self._journal.get(LEADERS_STATE) or {}).get("held", {}))
        return {job: why for queue in self._queues.values() for job, why in queue.held.items()}

    async def idle(self) -> None:
        """Wait until all that can run now has run."""
        while any(queue.active for queue in self._queues.values()):  # noqa: ASYNC110
            await asyncio.sleep(0.005)

    async def drain(self, seconds: float) -> None:
        """Let the running turns finish and start no others. What is left stays in the journal."""
        self._workers.draining = True
        if seconds and (turns := [ended for queue in self._queues.values() for ended in queue.running.values()]):
            await asyncio.wait([asyncio.create_task(ended.wait()) for ended in turns], timeout=seconds)
        self._roles = None
        for task in self._tasks:
            cancel_until_done(task)
        await asyncio.gather(*self._tasks, return_exceptions=True)
