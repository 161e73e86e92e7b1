"""What a turn waits for before it runs: its task's lock, then a worker."""

import asyncio
import heapq
import itertools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from weakref import WeakValueDictionary


class Workers:
    """Shared by all queues. People go before machines."""

    def __init__(self, count: int) -> None:
        self.unpaused = asyncio.Event()
        self.draining = False
        """No further turn starts."""
        self._free = count
        self._waiting: list[tuple[bool, int, asyncio.Future[None]]] = []
        self._order = itertools.count()
        self._task_locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def hold(self, task: str, *, machine: bool) -> AsyncIterator[None]:
        # The lock first, so that waiting for a task holds no worker.
        async with self._task_locks.setdefault(task, asyncio.Lock()) if task else nullcontext():
            granted = asyncio.get_running_loop().create_future()
            heapq.heappush(self._waiting, (machine, next(self._order), granted))
            self._grant()
            try:
                await granted
                if self.draining:
                    await asyncio.Future()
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
