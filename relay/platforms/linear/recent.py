"""A memory that stays small."""

import math
import time
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

T = TypeVar("T")

_SIZE = 2_000


class Recent(Generic[T]):
    """The latest entries, each for at most `seconds`."""

    def __init__(self, seconds: float = math.inf) -> None:
        self._seconds = seconds
        self._entries: dict[str, tuple[float, T]] = {}

    def get(self, key: str) -> T | None:
        expires, value = self._entries.get(key, (0, None))
        return value if time.monotonic() < expires else None

    def put(self, key: str, value: T) -> None:
        self.forget(key)
        self._entries[key] = (time.monotonic() + self._seconds, value)
        if len(self._entries) > _SIZE:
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
