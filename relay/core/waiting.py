"""Waiting for whichever comes first, and for work that goes on without its waiter."""

import asyncio
import logging
from collections.abc import Awaitable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from relay.core.errors import RelayError, Transient

logger = logging.getLogger(__name__)

T = TypeVar("T")
CLEAN_UP_SECONDS = 1


async def first_of(*waits: Coroutine[Any, Any, Any], timeout: float | None = None) -> list[asyncio.Task[Any]]:
    """Their tasks, in order. Those that are not done have been cancelled."""
    tasks = [asyncio.create_task(wait) for wait in waits]
    try:
        await asyncio.wait(tasks, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
    return tasks


def cancel_until_done(task: asyncio.Task[Any]) -> None:
    """One cancellation is lost if the task's clean-up raises or waits, as it may once the journal stores nothing."""
    if task.cancel():
        task.get_loop().call_later(CLEAN_UP_SECONDS, cancel_until_done, task)


async def to_the_end(work: Awaitable[T]) -> T:
    """A cancellation waits for the work, which must not be left half done, nor go on behind the caller's back."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    finally:
        while not task.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([task])


async def shielded(work: Coroutine[Any, Any, T]) -> T:
    """It runs to its end even if the caller is cancelled. Then only a bug in it is worth telling of."""
    task = asyncio.create_task(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        task.add_done_callback(_tell_of_bug)
        raise


def _tell_of_bug(task: asyncio.Task[Any]) -> None:
    if not task.cancelled() and (error := task.exception()) and not isinstance(error, Transient | RelayError):
        logger.error("Work that nobody waited for any more has failed.", exc_info=error)
