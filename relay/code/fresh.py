"""Fetching the repositories when a turn needs them. An idle Relay fetches nothing."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping

from relay.code.library import Library
from relay.code.snapshot import Snapshot
from relay.core.errors import RelayError, Transient

logger = logging.getLogger(__name__)

FRESH_SECONDS = 5
WAIT_SECONDS = 3
"""How long a slow remote can hold turns up. After that they read the last mirror."""


class FreshCode:
    def __init__(
        self, library: Library, deployed: Callable[[str], Awaitable[dict[str, str]]], patience: float = 1
    ) -> None:
        self.library = library
        self._wait_seconds = WAIT_SECONDS * patience
        self._deployed = deployed
        self.problems: dict[str, str] = {}
        self._fetch: asyncio.Task[None] | None = None
        self._warming: asyncio.Task[None] | None = None
        self._started = 0.0
        self._stale = False

    def expire(self) -> None:
        """Something was pushed, so the next turn fetches however recent the last fetch is."""
        self._stale = True

    def refresh(self) -> asyncio.Task[None]:
        stale = self._stale or time.monotonic() - self._started > FRESH_SECONDS
        if not self._fetch or (self._fetch.done() and stale):
            return self._start()
        return self._fetch

    async def fetch(self) -> None:
        """Returns once the mirrors have all that was pushed until now, however long that takes."""
        if self._fetch:
            await asyncio.wait([self._fetch])
        await asyncio.wait([self._fetch if self._fetch and not self._fetch.done() else self._start()])

    async def heads(self, service: str = "") -> dict[str, str]:
        """The commit at which a turn reads each repository: the deployed one, where that is known."""
        await self.branch_heads()
        return await self._deployed(service)

    async def branch_heads(self) -> dict[str, str]:
        if not (fetch := self.refresh()).done():
            await asyncio.wait([fetch], timeout=max(self._started + self._wait_seconds - time.monotonic(), 0))
        return self.library.heads()

    def at(self, heads: Mapping[str, str]) -> Snapshot:
        return self.library.at(heads or self.library.heads())

    async def close(self) -> None:
        tasks = [task for task in (self._fetch, self._warming) if task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        self.library.close()

    def _start(self) -> asyncio.Task[None]:
        self._started, self._stale = time.monotonic(), False
        self._fetch = asyncio.create_task(self._refresh())
        return self._fetch

    async def _refresh(self) -> None:
        before, problems = self.library.heads(), await self.library.refresh()
        for name, problem in problems.items() - self.problems.items():
            logger.warning("The repository %s could not be fetched: %s", name, problem)
        self.problems = problems
        if self.library.heads() != before and (not self._warming or self._warming.done()):
            self._warming = asyncio.create_task(self._warm())

    async def _warm(self) -> None:
        try:
            await self.library.warm(await self._deployed(""))
        except (RelayError, Transient, OSError) as error:
            logger.warning("The code could not be indexed ahead of time: %s", error)
