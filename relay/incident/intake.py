"""The bookkeeping that an event brings, done by code before the model sees it."""

import logging
from dataclasses import dataclass
from functools import partial

from relay.brain.work import Work
from relay.core.errors import RelayError, Transient
from relay.core.events import Audience, Event, Intent, Sender
from relay.engine.turn import Step
from relay.graph import Bind, CloseFollowUp, Entry, Operation, Provenance, SetField
from relay.incident.notified import last_told
from relay.incident.pull_news import PullNews

logger = logging.getLogger(__name__)

MOST_NOTES = 5


@dataclass
class Reception:
    work: Work
    step: Step
    event: Event

    async def receive(self) -> list[str]:
        """Returns notes for the desk."""
        notes, pulls = await self._receive(), self.work.services.pulls
        if pulls:
            notes += await PullNews(self.work, pulls, self.event, partial(self._write, self.work.turn.task)).receive()
        return [] if self.work.sealed else notes

    async def _receive(self) -> list[str]:
        services, event, task = self.work.services, self.event, self.work.turn.task
        if event.intent is Intent.FOLLOW_UP and (due := services.follow_ups.pending(event)):
            await self._write(due.page, [CloseFollowUp(due.id, "fired")], f"Follow up on {due.task}", due.id)
        if event.internal or event.sender is not Sender.MEMBER:
            return []
        if task and event.former and not services.graph.index.task_for(event.surface):
            await self._write(task, [Bind(event.surface)], f"Follow the issue to {event.surface}", "moved")
        speaker = services.directory.speaker(event) or await self._enrol()
        spoke = event.intent in (Intent.DM, Intent.MENTION, Intent.MESSAGE)
        if speaker and speaker.status == "gone" and spoke and event.platform == "slack":
            await self._write(speaker.name, [SetField("status", None)], f"{speaker.name} is back in Slack", "back")
        notes = await self._lapse(speaker) if speaker and spoke else []
        if task and event.intent in (Intent.EDIT, Intent.DELETION):
            notes.append(await self._holders(task))
        return notes[:MOST_NOTES]

    async def _holders(self, task: str) -> str:
        holders = last_told(await self.work.services.graph.read(task)) or "nobody"
        return f"If you relied on that message, correct the page, and each who holds the old story, there:\n{holders}"

    async def _enrol(self) -> Entry | None:
        services, event = self.work.services, self.event
        if event.platform == "github":
            return None  # It gives no address by which to tell a teammate who already has a page.
        try:
            if event.actor and (profile := await services.platforms[event.platform].profile(event.actor)):
                act = self.step.part(f"{event.id}/enrol").act
                return await self.work.enrol(profile, act, services.directory.name_of(event))
        except (RelayError, Transient) as error:
            logger.warning("No page could be made for %s: %s", event.actor, error)
        return None

    async def _lapse(self, speaker: Entry) -> list[str]:
        notes = []
        for owed in self.work.services.follow_ups.awaiting(speaker.name):
            # Even that someone spoke in a confidential conversation is not recorded unasked.
            if owed.task == self.work.turn.task and self.work.event.audience is not Audience.CONFIDENTIAL:
                reason = f"Stop waiting for {speaker.name}, who replied"
                await self._write(owed.page, [CloseFollowUp(owed.id, "lapsed: they replied")], reason, owed.id)
                notes.append(f"This lapsed your follow-up “{owed.note}”. If it is no answer to that, set a new one.")
            else:
                notes.append(f"On [[{owed.task}]] you wait for them: “{owed.note}”. If this answers it, tick it there.")
        return notes

    async def _write(self, page: str, operations: list[Operation], reason: str, part: str) -> None:
        try:
            written = await self.work.services.graph.write(page, operations, self._by(reason, part))
            self.step.batch.log("commit", page=page, commit=written.commit, reason=reason)
        except RelayError as error:
            logger.warning("%s could not be updated: %s", page, error)

    def _by(self, reason: str, part: str) -> Provenance:
        act = self.step.part(f"{self.event.id}/{part}").act
        return Provenance(reason, self.work.turn.id, act, self.work.services.directory.name_of(self.event))
