"""Remembering what a platform said, briefly and in bounded memory."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Recent(Generic[T]):
    """The latest entries, each for at most `seconds`."""

    def __init__(self, seconds: float = math.inf, size: int = 2_000) -> None:
        self._size = size
        self._seconds = seconds
        self._entries: dict[str, tuple[float, T]] = {}

    def get(self, key: str) -> T | None:
        expires, value = self._entries.get(key, (0, None))
        return value if time.monotonic() < expires else None

    def put(self, key: str, value: T) -> None:
        self.forget(key)
        self._entries[key] = (time.monotonic() + self._seconds, value)
        if len(self._entries) > self._size:
            self.forget(next(iter(self._entries)))

    def forget(self, key: str) -> None:
        self._entries.pop(key, None)

    async def fetch(self, key: str, load: Callable[[], Awaitable[T | None]], *, fresh: bool = False) -> T | None:
        if not fresh and (known := self.get(key)) is not None:
            return known
        self.forget(key)
        if (value := await load()) is not None:
            self.put(key, value)
        return value


class Cache(Generic[T]):
    """Recent lookups of one kind. Concurrent askers share one load, and a failure is not kept."""

    def __init__(self, load: Callable[[str], Coroutine[Any, Any, T]], *, seconds: float, size: int = 5_000) -> None:
        self._load = load
        self._loads = Recent[asyncio.Task[T]](seconds, size)

    async def get(self, key: str = "") -> T:
        if not (loading := self._loads.get(key)):
            self._loads.put(key, loading := asyncio.create_task(self._load(key)))
            loading.add_done_callback(lambda done: self._drop_failure(key, done))
        # One asker's cancellation must not fail the others.
        return await asyncio.shield(loading)

    def forget(self, key: str = "") -> None:
        self._loads.forget(key)

    def _drop_failure(self, key: str, done: asyncio.Task[T]) -> None:
        if done.cancelled() or done.exception():
            self.forget(key)
