"""The bookkeeping that an event brings, done by code before the model sees it."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeAlias

from relay.acts.pages import OnBehalf, Pages
from relay.core.errors import RelayError, Transient
from relay.core.events import Event, Intent, Sender
from relay.core.surfaces import SurfaceKind
from relay.engine.turn import Step
from relay.graph import Bind, Entry, Graph, Operation, SetField
from relay.incident.notified import last_notified
from relay.incident.owed.chasing import Chasing, notes_on, row
from relay.incident.people import People
from relay.policy.directory import Directory
from relay.policy.surfaces import Surfaces

logger = logging.getLogger(__name__)

MOST_NOTES, MOST_OWED = 5, 10


@dataclass(frozen=True)
class Arrival:
    """An event as it enters a turn."""

    event: Event
    task: str
    step: Step
    of: OnBehalf
    pages: Pages

    async def note(self, page: str, operations: list[Operation], reason: str, part: str) -> None:
        await self.pages.note(self.part(part), page, operations, reason, self.of)

    def part(self, name: str) -> Step:
        return self.step.part(f"{self.event.id}/{name}")


Bookkeeper: TypeAlias = Callable[[Arrival], Awaitable[list[str]]]
"""Returns notes for the desk."""


@dataclass(frozen=True)
class Intake:
    graph: Graph
    surfaces: Surfaces
    directory: Directory
    people: People
    chasing: Chasing

    async def receive(self, arrival: Arrival) -> list[str]:
        event, task = arrival.event, arrival.task
        if event.intent is Intent.FOLLOW_UP:
            return await self._wake(arrival)
        if event.internal or event.sender is not Sender.MEMBER:
            return []
        if task and event.former and not self.graph.index.task_for(event.surface):
            await arrival.note(task, [Bind(event.surface)], f"Follow the issue to {event.surface}", "moved")
        speaker = self.directory.speaker(event) or await self._enrol(arrival)
        spoke = event.intent in (Intent.DM, Intent.MENTION, Intent.MESSAGE)
        if speaker and speaker.status == "gone" and spoke and self.surfaces.is_chat(event.surface):
            reason = f"{speaker.name} is back in {event.platform.capitalize()}"
            await arrival.note(speaker.name, [SetField("status", None)], reason, "back")
        notes = self._owed(speaker, task) if speaker and spoke else []
        if task and event.intent in (Intent.EDIT, Intent.DELETION):
            holders = last_notified(await self.graph.read(task)) or "nobody"
            notes.append(
                f"If you relied on that message, correct the page, and each who holds the old story, there:\n{holders}"
            )
        return notes[:MOST_NOTES]

    async def _enrol(self, arrival: Arrival) -> Entry | None:
        event = arrival.event
        if event.where is SurfaceKind.PULL:
            return None  # A code host gives no address by which to tell a teammate who already has a page.
        try:
            if event.actor and (profile := await self.directory.profile(event)):
                return await self.people.enrol(arrival.part("enrol"), profile, arrival.of)
        except (RelayError, Transient) as error:
            logger.warning("No page could be made for %s: %s", event.actor, error)
        return None

    async def _wake(self, arrival: Arrival) -> list[str]:
        event, now = arrival.event, arrival.step.batch.now
        if not (woken := self.chasing.woken(event, now)):  # They were put to rest before a crash.
            return [f"Overdue: {row(each)}" for each in self.chasing.late(event, now)[:MOST_OWED]]
        for due, change in woken:
            await arrival.note(due.page, [change], f"Follow up on {due.task}", due.label)
        return notes_on(woken)

    def _owed(self, speaker: Entry, task: str) -> list[str]:
        """Nothing closes by itself: only the model can tell an answer from a word."""
        owed = sorted(self.graph.index.owed_by(speaker.name), key=lambda each: each.task != task)
        rows = [f"- On [[{each.task}]]: {row(each)}" for each in owed[:MOST_OWED]]
        return ["\n".join(["They owe this. Close what they have met, and move what they put off:", *rows])] * bool(rows)
