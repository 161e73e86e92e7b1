"""The sign that a long turn is still under way."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from relay.acts.act import Cause
from relay.acts.messages import ShowProgress
from relay.acts.outbox import Outbox
from relay.brain.work import Work
from relay.core.clock import Clock
from relay.core.errors import RelayError, Transient
from relay.core.events import Event
from relay.core.waiting import first_of
from relay.engine.turn import Paused, Step, Stopped
from relay.policy.surfaces import Surfaces

LONG_SECONDS = 10


@dataclass(frozen=True)
class Progress:
    outbox: Outbox
    surfaces: Surfaces
    clock: Clock

    def is_awaited(self, event: Event) -> bool:
        return event.addressed or self.surfaces.is_answered_by(event)

    @asynccontextmanager
    async def shown(self, work: Work) -> AsyncIterator[None]:
        """Once a turn, if what runs inside takes long."""
        ended = asyncio.Event()
        showing = asyncio.create_task(self._show(work, ended))
        try:
            yield
        finally:
            ended.set()
            await showing  # A sign that is on its way must not arrive after the reply.

    async def _show(self, work: Work, ended: asyncio.Event) -> None:
        await first_of(ended.wait(), timeout=LONG_SECONDS * self.clock.patience)
        if ended.is_set():
            return
        event = work.event
        if not self.is_awaited(event) or (self.outbox.rehearses(event) and not event.asked):
            return

        async def show(step: Step) -> None:
            await self.outbox.send(step, ShowProgress(surface=event.surface, event=event), Cause(event, reply=True))

        with suppress(Transient, RelayError, Paused, Stopped):  # A courtesy: the answer matters, not this.
            await work.turn.once("progress", show)
