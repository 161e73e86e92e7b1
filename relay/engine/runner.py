"""Seeing a job through: what each kind of failure leads to."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from datetime import timedelta
from typing import Protocol, TypeAlias

from relay.core.errors import Held, RelayError, Transient
from relay.core.events import Ignored
from relay.core.retry import delay
from relay.engine.journal import Batch, Job, Journal
from relay.engine.locks import TaskLocks, Workers
from relay.engine.roles import Handler
from relay.engine.turn import Controls, Paused, Stopped, Turn

logger = logging.getLogger(__name__)

STOPPED, PARKED = "stopped", "parked"
ATTEMPTS = 3
PATIENCE = timedelta(days=3)
"""How long an outage may hold an event before it is parked."""

Attempt: TypeAlias = Callable[[Job, bool], Awaitable[str | Ignored | None]]
"""Told whether an earlier attempt may have done part of the work. Returns the outcome, or None if the job goes on."""


class Resting(Protocol):
    async def rest(self, seconds: float | None, *, until_news: bool) -> None: ...


class Runner:
    def __init__(self, journal: Journal, handler: Handler, workers: int) -> None:
        self.journal = journal
        self.running = asyncio.Event()
        """Clear while Relay is paused."""
        self.draining = False
        self.active: dict[str, asyncio.Event] = {}
        """The turns that are running; each event is set when its turn ends."""
        self.held: dict[str, str] = {}
        """The jobs that wait for something outside, and why."""
        self._handler = handler
        self._locks = TaskLocks()
        self._workers = Workers(workers)

    @asynccontextmanager
    async def admit(self, task: str, *, machine: bool) -> AsyncIterator[None]:
        # The lock first, so that waiting for a task holds no worker.
        async with self._locks.hold(task), self._workers.hold(machine=machine):
            if self.draining:
                await asyncio.Future()
            yield

    async def run_turn(self, job: Job, task: str, controls: Controls | None, *, resumed: bool) -> str:
        ended = self.active[job.id] = asyncio.Event()
        try:
            return await self._handler.run(Turn(job, task, self.journal, controls, resumed=resumed))
        finally:
            del self.active[job.id]
            ended.set()

    async def persist(self, job: Job, attempt: Attempt, lane: Resting | None) -> str | Ignored | None:
        """Try until the attempt returns, or the job is stopped or parked."""
        started, waits = time.monotonic(), 0
        while True:
            try:
                outcome = await attempt(job, job.begun)
                if outcome is not None:
                    batch = self.journal.batch()
                    self.conclude(job, outcome, batch, seconds=round(time.monotonic() - started, 3))
                    await self.journal.commit(batch)
                return outcome
            except Exception as error:
                waits += 1
                try:
                    if outcome := await self._give_up(job, error):
                        return outcome
                except Transient as trouble:
                    logger.error("%s", trouble)
                    await asyncio.sleep(delay(waits))
                else:
                    await self._wait(job, error, waits, lane)

    def conclude(self, job: Job, outcome: str | Ignored, batch: Batch, **facts: float) -> None:
        batch.finish(job)
        for event in job.all_events:
            if isinstance(outcome, Ignored):
                batch.log("ignored", event, surface=event.surface, why=outcome.why)
            else:
                batch.log("outcome", event, turn=job.id, outcome=outcome, **facts)

    async def _give_up(self, job: Job, error: Exception) -> str | None:
        """The outcome, if the error is the end of the job."""
        waiting = isinstance(error, Transient) and self.journal.clock.now() - job.accepted < PATIENCE
        if waiting or isinstance(error, Paused):
            return None
        batch = self.journal.batch(job.events[0])
        if isinstance(error, Stopped):
            self.conclude(job, STOPPED, batch)
            await self.journal.commit(batch)
            return STOPPED
        # Only a bug gets further attempts: a refusal would be the same next time.
        expected = isinstance(error, RelayError | Transient)
        logger.error("Event %s failed: %s", job.id, error, exc_info=None if expected else error)
        failed = replace(job, failures=job.failures + (ATTEMPTS - job.failures % ATTEMPTS if expected else 1))
        parked = failed.failures % ATTEMPTS == 0
        if parked:
            await self._report(failed, error)
        batch.mark(failed, "parked" if parked else "pending")
        batch.log("parked" if parked else "failed", error=str(error) if expected else repr(error))
        await self.journal.commit(batch)
        job.failures = failed.failures
        return PARKED if parked else None

    async def _report(self, job: Job, error: Exception) -> None:
        turn = Turn(job, "", self.journal, None, resumed=True)
        turn.events = job.all_events
        try:
            await self._handler.park(turn, error, job.failures)
        except Exception:
            logger.exception("Nobody could be told that event %s was parked.", job.id)

    async def _wait(self, job: Job, error: Exception, waits: int, lane: Resting | None) -> None:
        seconds = None if isinstance(error, Paused) else delay(waits, error)
        if isinstance(error, Transient | Paused):
            why = str(error) or "Relay is paused."
            if waits.bit_count() == 1:  # Ever more rarely, so that a long outage does not flood the log.
                with suppress(Transient):
                    await self.journal.log("waiting", job.events[0], why=why)
            self.held[job.id] = why
        try:
            await (lane.rest(seconds, until_news=isinstance(error, Held)) if lane else asyncio.sleep(seconds or 0))
        finally:
            self.held.pop(job.id, None)
