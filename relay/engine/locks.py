"""What a turn waits for before it runs: its task's lock, then a worker."""

import asyncio
import heapq
import itertools
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from weakref import WeakValueDictionary


class TaskLocks:
    def __init__(self) -> None:
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def hold(self, task: str) -> AbstractAsyncContextManager[None]:
        return self._locks.setdefault(task, asyncio.Lock()) if task else nullcontext()


class Workers:
    """A semaphore at which people go before machines."""

    def __init__(self, count: int) -> None:
        self._free = count
        self._waiting: list[tuple[bool, int, asyncio.Future[None]]] = []
        self._order = itertools.count()

    @asynccontextmanager
    async def hold(self, *, machine: bool) -> AsyncIterator[None]:
        granted = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (machine, next(self._order), granted))
        self._grant()
        try:
            await granted
            yield
        finally:
            if not granted.cancelled():
                self._free += 1
                self._grant()

    def _grant(self) -> None:
        while self._free and self._waiting:
            *_, waiter = heapq.heappop(self._waiting)
            if not waiter.cancelled():
                self._free -= 1
                waiter.set_result(None)
