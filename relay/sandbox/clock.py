"""A clock that moves only when told to."""

import asyncio
from datetime import datetime

from relay.core.clock import Clock


class SimulatedClock(Clock):
    def __init__(self, start: datetime, patience: float = 1) -> None:
        self.patience = patience
        self._now = start
        self._moved = asyncio.Event()

    def now(self) -> datetime:
        return self._now

    def move_to(self, moment: datetime) -> None:
        self._now = max(self._now, moment)
        self._moved.set()
        self._moved = asyncio.Event()

    async def sleep_until(self, moment: datetime) -> None:
        while self._now < moment:
            await self._moved.wait()
