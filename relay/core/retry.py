"""Trying again after a transient failure."""

import asyncio
import itertools
import logging
import random
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from relay.core.errors import RelayError, Transient

logger = logging.getLogger(__name__)

T = TypeVar("T")

FIRST_DELAY = 0.25
LONGEST_DELAY = 30


def delay(failures: int, error: Exception | None = None) -> float:
    """The service's own reset time if it gave one, and never less than a jittered, doubling backoff."""
    backoff = min(FIRST_DELAY * 2.0 ** min(failures - 1, 16), LONGEST_DELAY) * random.uniform(0.8, 1.2)
    return max(min(backoff, error.retry_within), error.retry_after or 0) if isinstance(error, Transient) else backoff


async def retrying(attempt: Callable[[bool], Awaitable[T]], *, within: float, tries: int | None = 4) -> T:
    """`attempt` is told whether it is a repeat. No new try starts more than `within` seconds after the first."""
    deadline = time.monotonic() + within
    for failures in itertools.count(1):
        try:
            return await attempt(failures > 1)
        except Transient as error:
            pause = delay(failures, error)
            if failures == tries or time.monotonic() + pause > deadline:
                raise
        await asyncio.sleep(pause)
    raise AssertionError("unreachable")


async def keep_running(loop: Callable[[], Awaitable[None]]) -> None:
    """For a background loop, which no failure may end for good."""
    for failures in itertools.count(1):
        try:
            return await loop()
        except (Transient, RelayError) as error:
            logger.warning("%s", error)
            await asyncio.sleep(delay(failures, error))
        except Exception:
            logger.exception("A background loop failed, and starts again.")
            await asyncio.sleep(delay(failures))
    return None
