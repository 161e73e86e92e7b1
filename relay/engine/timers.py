"""Turning what falls due into events. Each has a fixed key, so it fires once however often it is seen."""

import asyncio
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Protocol

from relay.core.events import Event
from relay.core.waiting import first_of
from relay.engine.dispatcher import Dispatcher
from relay.engine.journal import Journal


class TimerSource(Protocol):
    def due(self, now: datetime) -> list[Event]: ...

    def next_due(self, now: datetime) -> datetime | None: ...


class Timers:
    def __init__(self, journal: Journal, dispatcher: Dispatcher, sources: Sequence[TimerSource]) -> None:
        self._journal = journal
        self._dispatcher = dispatcher
        self._sources = sources
        self._changed = asyncio.Event()
        self._firing = asyncio.Lock()
        self.fired = 0

    def reconsider(self) -> None:
        self._changed.set()

    async def fire_due(self) -> datetime:
        """Returns when to look again."""
        async with self._firing:  # So that whatever was due is in its queue when any call returns.
            now = self._journal.clock.now()
            due = [event for source in self._sources for event in source.due(now)]
            for event in sorted(due, key=lambda event: event.at):
                if not self._journal.knows(event):
                    await self._dispatcher.accept(event)
                    self.fired += 1
        return min([now + timedelta(minutes=1), *filter(None, (source.next_due(now) for source in self._sources))])

    async def run(self) -> None:
        while True:
            self._changed.clear()
            again = await self.fire_due()
            await first_of(self._changed.wait(), self._journal.clock.sleep_until(again))
