"""The off switches, as one command throws them."""

import asyncio
from dataclasses import dataclass, field

from relay.core.errors import RelayError
from relay.core.events import Event, Intent
from relay.core.surfaces import Surface
from relay.engine.dispatcher import Dispatcher
from relay.engine.journal import Journal
from relay.policy.directory import Directory
from relay.policy.marks import Mark, scope_of, set_mark
from relay.policy.surfaces import Surfaces

NOW_CONFIDENTIAL = (
    "This is now confidential: nothing from here is recorded or passed on unless the asker approves it. "
    "`not confidential` ends that."
)


@dataclass
class Switches:
    journal: Journal
    dispatcher: Dispatcher
    surfaces: Surfaces
    directory: Directory
    command: Event
    dropped: list[Event] = field(default_factory=list)
    """The events that will now get no reply."""

    async def stop(self) -> str:
        halted = await self._halt({self.command.surface, self.command.queue, *self.command.former} - {""})
        return "Stopped." if halted else "I was not doing anything here."

    async def mark(self, mark: Mark, on: bool, address: str | None = None) -> str:
        if address and not self.directory.is_admin(self.command):
            raise RelayError("Only an admin can do that for another surface. Say it there instead.")
        where = await self.surfaces.place(address) if address else self.command
        scope, former = scope_of(where), () if address else self.command.former
        if mark == "quiet" and not address and self.command.room and not self.command.thread:
            scope = self.command.room  # Said at the top of a channel, it is meant for the channel.
        batch = self.journal.batch(self.command)
        for surface in (scope, *(() if on else former)):
            if not (on or self.journal.get(mark, surface)):
                continue
            set_mark(batch, mark, surface, on=on, by=self.command.id, at=self.command.at)
            batch.log("marked" if on else "unmarked", scope=surface, surface=where.surface, mark=mark)
        await self.journal.commit(batch)
        if mark == "quiet" and on:
            await self._halt({scope, *former})
        return {
            ("quiet", True): f"I will keep quiet {'there' if address else 'here'} until someone tells me `unquiet`.",
            ("quiet", False): "I am listening again.",
            ("confidential", True): NOW_CONFIDENTIAL,
            ("confidential", False): "The confidential mark is off. What was said until now stays confidential.",
        }[mark, on]

    async def pause(self, *, paused: bool) -> str:
        await self.dispatcher.set_paused(paused)
        return "Paused. I keep what arrives, and do nothing until `resume`." if paused else "Resumed."

    async def _halt(self, scopes: set[Surface]) -> bool:
        """End all work that came from there. A call that waits has a queue of its own, as has each thread of a room."""
        events = [
            event
            for job in self.dispatcher.jobs()
            for event in job.all_events
            if event.intent is not Intent.COMMAND and scopes & {event.surface, event.room}
        ]
        queues = list({event.queue or event.surface for event in events})
        counts = await asyncio.gather(*map(self.dispatcher.stop, queues))
        halted = {queue for queue, count in zip(queues, counts, strict=True) if count}
        self.dropped += [event for event in events if (event.queue or event.surface) in halted and not event.internal]
        return bool(halted)
