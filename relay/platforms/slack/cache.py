"""A small cache of lookups."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class Cache(Generic[Value]):
    """Concurrent askers share one load, a failure is not kept, and the oldest entry makes room for a new one."""

    def __init__(self, load: Callable[[str], Coroutine[Any, Any, Value]], *, seconds: float, size: int = 5_000) -> None:
        self._load = load
        self._seconds = seconds
        self._size = size
        self._entries: dict[str, tuple[float, asyncio.Task[Value]]] = {}

    async def get(self, key: str = "") -> Value:
        expiry, loading = self._entries.get(key, (0, None))
        if loading is None or expiry <= time.monotonic():
            self.forget(key)
            if len(self._entries) >= self._size:
                self.forget(next(iter(self._entries)))
            loading = asyncio.create_task(self._load(key))
            loading.add_done_callback(lambda done: self._drop_failure(key, done))
            self._entries[key] = (time.monotonic() + self._seconds, loading)
        # One asker's cancellation must not fail the others.
        return await asyncio.shield(loading)

    def forget(self, key: str = "") -> None:
        self._entries.pop(key, None)

    def _drop_failure(self, key: str, done: asyncio.Task[Value]) -> None:
        if done.cancelled() or done.exception():
            self.forget(key)
