"""Doing ahead of time what would make a page's first reader wait."""

import asyncio
import logging
import sqlite3
from collections.abc import AsyncIterator

from relay.core.errors import RelayError, Transient
from relay.incident.activity import activity
from relay.web.reader import Reader
from relay.web.sources import Sources
from relay.web.views.query import WEEK

logger = logging.getLogger(__name__)

QUIET_START_SECONDS, EVERY_SECONDS = 3, 60
_SLICE_SECONDS = 0.02


async def kept_warm(sources: Sources, _: object) -> AsyncIterator[None]:
    """For a server's `cleanup_ctx`."""
    warming = asyncio.create_task(_keep_warm(sources))
    yield
    warming.cancel()
    await asyncio.to_thread(sources.finder.close)


async def warm(sources: Sources) -> None:
    await activity(sources.graph, sources.journal.clock.now() - WEEK)
    await sources.decisions.latest(Reader(), 1)
    while not await asyncio.to_thread(sources.finder.prepare, sources.pages(), _SLICE_SECONDS):  # noqa: ASYNC110
        await asyncio.sleep(_SLICE_SECONDS)
    await asyncio.to_thread(sources.graph.repository.index_history)


async def _keep_warm(sources: Sources) -> None:
    await asyncio.sleep(QUIET_START_SECONDS)
    warmed = ""
    while True:
        try:
            if warmed != (warmed := sources.version):
                await warm(sources)
        except (RelayError, Transient, OSError, sqlite3.Error) as error:  # A page meets it again, and tells its reader.
            logger.debug("The board was not prepared: %s", error)
        await asyncio.sleep(EVERY_SECONDS)
