"""From an accepted event to its turn: in order per surface, surfaces in parallel."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from relay.core.errors import RelayError
from relay.core.events import Event
from relay.engine.journal import Job, Journal
from relay.engine.lane import Lane
from relay.engine.roles import Handler, Router
from relay.engine.runner import Runner


class Dispatcher:
    """Accepts events from the moment it exists, and runs them once it has been started."""

    def __init__(self, journal: Journal, redact: Callable[[str], str]) -> None:
        self._journal = journal
        self._redact = redact
        self._parts: tuple[Runner, Router] | None = None
        self._lanes: dict[str, tuple[Lane, asyncio.Task[None]]] = {}
        self._interrupted: set[str] = set()
        self._only: str | None = None

    def start(self, router: Router, handler: Handler, *, workers: int, only: str | None = None) -> None:
        """With `only`, it runs just that platform's new events, and leaves the rest in the journal."""
        self._only = only
        self._parts = Runner(self._journal, handler, workers), router
        self._apply_pause()
        for job in () if only else self._journal.jobs("pending"):
            self._enqueue(job)
            if job.begun:
                self._interrupted.add(job.id)

    async def accept(self, event: Event) -> bool:
        """Returns once the event is on disk: True if it is new."""
        # Shielded: a sender that hangs up must not leave an event stored but not queued.
        queue = self._parts[1].queue_of(event) if self._parts else event.queue
        return await asyncio.shield(self._accept(replace(event, text=self._redact(event.text), queue=queue)))

    async def ignore(self, platform: str, why: str) -> None:
        await self._journal.log("ignored", platform=platform, why=why)

    @property
    def paused(self) -> bool:
        return bool(self._journal.get("paused"))

    async def set_paused(self, paused: bool) -> None:
        batch = self._journal.batch()
        batch.put("paused", "", paused)
        await self._journal.commit(batch)
        self._apply_pause()

    async def stop(self, queue: str) -> int:
        """How many jobs it ended."""
        return await self._lanes[queue][0].stop() if queue in self._lanes else 0

    def wake(self) -> None:
        """Have every held turn look again."""
        for lane, _ in self._lanes.values():
            lane.wake()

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
        names = self._lanes if queue is None else {queue} & self._lanes.keys()
        return [job for name in names for job in self._lanes[name][0].jobs]

    @property
    def held(self) -> dict[str, str]:
        return self._parts[0].held if self._parts else {}

    @property
    def recovering(self) -> bool:
        """Turns that a crash interrupted have yet to catch up with what they had done."""
        if self._interrupted:
            self._interrupted &= {job.id for job in self.jobs()} - self.held.keys()
        return bool(self._interrupted)

    async def idle(self) -> None:
        """Wait until all that can run now has run."""
        while any(lane.active for lane, _ in self._lanes.values()):  # noqa: ASYNC110
            await asyncio.sleep(0.005)

    async def drain(self, seconds: float) -> None:
        """Let the running turns finish and start no others. What is left stays in the journal."""
        if self._parts:
            runner = self._parts[0]
            runner.draining = True
            if endings := [asyncio.create_task(ended.wait()) for ended in runner.active.values()]:
                await asyncio.wait(endings, timeout=seconds)
        self._parts = None
        tasks = [task for _, task in self._lanes.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _accept(self, event: Event) -> bool:
        if new := await self._journal.accept(event):
            self._enqueue(Job([event], self._journal.clock.now()))
        return new

    def _enqueue(self, job: Job) -> None:
        if not self._parts or self._only not in (None, job.events[0].platform):
            return
        queue = job.events[0].queue or job.events[0].surface
        # An event accepted just as the backlog is read comes here twice, as do two retries at once.
        if job.id in (queued.id for queued in self.jobs(queue)):
            return
        if queue not in self._lanes:
            lane = Lane(*self._parts)
            self._lanes[queue] = lane, asyncio.create_task(self._run(queue, lane))
        self._lanes[queue][0].add(job)

    async def _run(self, queue: str, lane: Lane) -> None:
        try:
            await lane.run()
        finally:
            del self._lanes[queue]

    def _apply_pause(self) -> None:
        if self._parts:
            running = self._parts[0].running
            running.clear() if self.paused else running.set()
