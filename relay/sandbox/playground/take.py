"""One play of a scenario that goes only as far as it is told to."""

import asyncio
from collections.abc import Callable
from datetime import datetime

from relay.sandbox.scenario.play import Play, staged
from relay.sandbox.scenario.scenario import Scenario
from relay.sandbox.scenario.sources import Source
from relay.sandbox.scenario.transcript import Entry


class Take:
    """It lives in a task of its own, so any task can move it on. Its world runs until `close`, even after a failure."""

    play: Play

    def __init__(self, scenario: Scenario, source: Source) -> None:
        self.watch: Callable[[Entry], None] = lambda entry: None
        self._until = scenario.start
        self._go, self._held = asyncio.Event(), asyncio.Event()
        self._ended = False
        self._failure: Exception | None = None
        self._task = asyncio.create_task(self._run(scenario, source))

    async def play_until(self, moment: datetime) -> None:
        if not self._ended:
            self._until = moment
            self._held.clear()
            self._go.set()
            await self._held.wait()
        if self._failure:
            raise self._failure

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    async def _run(self, scenario: Scenario, source: Source) -> None:
        try:
            async with staged(scenario, source, lambda entry: self.watch(entry)) as self.play:
                try:
                    await self.play.perform(self._pace)
                    self._end(None)
                except Exception as error:
                    self._end(error)
                await asyncio.Event().wait()
        except Exception as error:
            self._end(error)

    def _end(self, failure: Exception | None) -> None:
        self._ended, self._failure = True, failure
        self._held.set()

    async def _pace(self, moment: datetime) -> None:
        while moment > self._until:
            self._go.clear()
            self._held.set()
            await self._go.wait()
