"""Fetching the repositories when a turn needs them. An idle Relay fetches nothing."""

import asyncio
import logging
import time
from collections.abc import Mapping

from relay.code.library import Library
from relay.code.snapshot import Snapshot
from relay.core.errors import RelayError

logger = logging.getLogger(__name__)

FRESH_SECONDS = 5
WAIT_SECONDS = 3
"""How long a slow remote can hold turns up. After that they read the last mirror."""


class FreshCode:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.problems: dict[str, str] = {}
        self._fetch: asyncio.Task[None] | None = None
        self._warming: asyncio.Task[None] | None = None
        self._started = 0.0

    def refresh(self) -> asyncio.Task[None]:
        if not self._fetch or (self._fetch.done() and time.monotonic() - self._started > FRESH_SECONDS):
            self._started = time.monotonic()
            self._fetch = asyncio.create_task(self._refresh())
        return self._fetch

    async def heads(self) -> dict[str, str]:
        if not (fetch := self.refresh()).done():
            await asyncio.wait([fetch], timeout=max(self._started + WAIT_SECONDS - time.monotonic(), 0))
        return self.library.heads()

    def at(self, heads: Mapping[str, str]) -> Snapshot:
        return self.library.at(heads or self.library.heads())

    async def close(self) -> None:
        tasks = [task for task in (self._fetch, self._warming) if task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        self.library.close()

    async def _refresh(self) -> None:
        before, problems = self.library.heads(), await self.library.refresh()
        for name, problem in problems.items() - self.problems.items():
            logger.warning("The repository %s could not be fetched: %s", name, problem)
        self.problems = problems
        if self.library.heads() != before and (not self._warming or self._warming.done()):
            self._warming = asyncio.create_task(self._warm())

    async def _warm(self) -> None:
        try:
            await self.library.warm()
        except (RelayError, OSError) as error:
            logger.warning("The code could not be indexed ahead of time: %s", error)
