"""What each kind of failure leads to: another attempt, or the end of the job."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import timedelta
from typing import TypeAlias

from relay.core.errors import RelayError, Transient
from relay.engine.journal import Job, Journal
from relay.engine.roles import Handler
from relay.engine.turn import Paused, Stopped, Turn

logger = logging.getLogger(__name__)

STOPPED, PARKED = "stopped", "parked"
ATTEMPTS = 3
PATIENCE = timedelta(days=3)
"""How long an outage may hold an event before it is parked."""

Release: TypeAlias = Callable[[], Awaitable[None]]
"""Lets go of whatever waits for the job's answer."""


async def record_failure(
    journal: Journal, handler: Handler, job: Job, error: Exception, release: Release
) -> str | None:
    """The outcome, if the error is the end of the job. It is not while the journal cannot store that."""
    if isinstance(error, Paused) or (isinstance(error, Transient) and journal.clock.now() - job.accepted < PATIENCE):
        return None
    try:
        if not isinstance(error, Stopped):
            return await _use_attempt(journal, handler, job, error, release)
        await release()
        batch = journal.batch()
        batch.finish(job, STOPPED)
        await journal.commit(batch)
    except Transient as trouble:
        logger.error("%s", trouble)
        return None
    return STOPPED


async def _use_attempt(journal: Journal, handler: Handler, job: Job, error: Exception, release: Release) -> str | None:
    # Only a bug gets further attempts: a refusal would be the same next time.
    expected = isinstance(error, RelayError | Transient)
    logger.error("Event %s failed: %s", job.id, error, exc_info=None if expected else error)
    failed = replace(job, failures=job.failures + (ATTEMPTS - job.failures % ATTEMPTS if expected else 1))
    if parked := failed.failures % ATTEMPTS == 0:
        turn = Turn(failed, "", journal, None, resumed=True)
        turn.events = job.all_events
        try:
            await handler.park(turn, error, failed.failures)
        except Exception:
            logger.exception("Nobody could be told that event %s was parked.", job.id)
        await release()
    batch = journal.batch(job.events[0])
    batch.mark(failed, "parked" if parked else "pending")
    batch.log("parked" if parked else "failed", error=str(error) if expected else repr(error))
    await journal.commit(batch)
    job.failures = failed.failures
    return PARKED if parked else None
