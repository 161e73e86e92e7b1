"""The end of a turn: its reply, and what is recorded of it."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from relay.acts.charts import Charts
from relay.acts.notices import Notices
from relay.acts.outbox import Outbox
from relay.acts.pages import Pages
from relay.brain.already_done import left_unsaid
from relay.brain.loop import Ending
from relay.brain.work import Work
from relay.core.errors import RelayError, Transient
from relay.core.events import Audience, Event, Intent
from relay.core.messages import Links, Posted
from relay.core.surfaces import SurfaceKind
from relay.core.text import literal
from relay.engine.turn import Step
from relay.graph import Bind, Operation
from relay.graph.index import Index
from relay.incident.evidence import EvidenceStore
from relay.incident.notified import notification
from relay.policy.directory import Directory
from relay.policy.permits import Permits
from relay.policy.surfaces import Surfaces

logger = logging.getLogger(__name__)

MARKED_MEANWHILE = "Something that I read for this has just been marked confidential. Please ask me again."
RELIED_ON_FOR = timedelta(days=30)


@dataclass(frozen=True)
class Replies:
    outbox: Outbox
    notices: Notices
    surfaces: Surfaces
    directory: Directory
    permits: Permits
    pages: Pages
    index: Index
    charts: Charts
    evidence: EvidenceStore

    async def finish(self, work: Work, ending: Ending, step: Step) -> None:
        event = work.event
        await self._keep_evidence(work, step)
        replied = ending.outcome != "silent" and await self._reply(work, step, ending)
        if ending.outcome == "unfinished" and not replied:
            await self.notices.tell_admins(step, f"I could not finish event `{work.turn.id}`: {ending.text}.", event)
        if work.effects.commits and self.outbox.rehearses(event):
            recorded = "\n".join(f"- {commit}" for commit in work.effects.commits)
            await self.outbox.show_for_review(step.part("recorded"), event, f"**Recorded in the graph**\n\n{recorded}")
        for other in (other for other in work.turn.events if not other.internal):
            if work.task and other.url and not work.turn.task:  # So that an edit of it finds the task.
                step.batch.put("relied", other.url, work.task, keep=RELIED_ON_FOR)
            if not (replied and other.id == event.id):
                with suppress(RelayError):
                    await self.outbox.dismiss(step.part(other.id), other)

    async def _keep_evidence(self, work: Work, step: Step) -> None:
        event, task = work.event, self.index.get(work.task) if work.has_one_task else None
        key = task.name if task else event.surface * (event.where is SurfaceKind.ALERT)
        # The desk gathers for any talk that might be a report. What opened a task was one.
        reported = bool(work.effects.opened) or event.intent in (Intent.ALERT, Intent.INCIDENT)
        findings = work.desk_findings * reported + work.effects.findings
        charts, enclosed = work.effects.charts, bool(task and task.private)
        # Its reasons quote the report, as the model's queries may, and whoever can read the task sees them.
        if key and (findings or charts) and (event.audience is Audience.TEAM or enclosed):
            if not enclosed and await self._is_in_a_dm(event):
                findings, charts = [one.unquoted() for one in findings], work.desk_charts
            self.evidence.keep(step.batch, key, findings, charts)

    async def _is_in_a_dm(self, event: Event) -> bool:
        try:
            return self.surfaces.is_chat(event.surface) and (await self.surfaces.unmarked(event.surface)).direct
        except (RelayError, Transient):
            return True

    async def _reply(self, work: Work, step: Step, ending: Ending) -> bool:
        outbox, event, text = self.outbox, work.event, ending.text
        if ending.outcome == "unfinished":
            text = f"I could not finish this: {text}. Tell me to carry on, or give me a narrower question."
        if work.knows_too_much:
            await outbox.reply(step, event, MARKED_MEANWHILE)
            return True
        if work.unread:
            reasons = " ".join(dict.fromkeys(work.unread.values()))
            text += "\n\n_" + literal(f"I could not read {', '.join(work.unread)}. {reasons}") + "_"
        if done := left_unsaid(work.effects.done, text, self.index):
            text += "\n\n**Already done**\n" + "\n".join(f"- {act}" for act in done)
        # A reply is no way round the limit on how many people one turn may ping.
        pinged = {*work.effects.recipients, *self.directory.mentioned(text)} - {work.asker}
        links = Links.TITLES if self.permits.are_many(pinged) else Links.MENTIONS
        posted = await outbox.reply(step, event, text, links, work.attention)
        if posted and ending.outcome == "replied":
            # The answer to an alert opens a thread, which has yet to be bound.
            await self._record(work, step, posted, ending.text, bind=event.where is SurfaceKind.ALERT)
        if posted and work.effects.charts:
            surface = event.surface if event.where is SurfaceKind.DM else posted.surface
            await self.charts.show(step.part("chart"), event, surface, work.effects.charts[0])
        return posted is not None

    async def _record(self, work: Work, step: Step, posted: Posted, text: str, *, bind: bool) -> None:
        """A reply about one task is noted there, so that a correction can reach it."""
        event = work.event
        about_a_call = event.intent in (Intent.DECISION, Intent.DEFERRED)
        if (
            not (work.has_one_task and self.permits.may_note(event, self.index.get(work.task)))
            or about_a_call
            or event.external
            or event.where in (SurfaceKind.TERMINAL, SurfaceKind.API)
        ):
            return
        try:
            speaker, task = self.directory.speaker(event), self.index.task(work.task)
            # What was said in private is not copied to the graph.
            place = await self.surfaces.place(event.surface)
            private = place.direct if task.private else place.private
            what = "answered, from the task as it stood" if private else text
            surface = event.surface if event.where is SurfaceKind.DM else posted.surface
            operations: list[Operation] = [notification(step.batch.now, speaker.name if speaker else "", surface, what)]
            operations += [Bind(posted.surface)] * (bind and not self.index.task_for(posted.surface))
            await self.pages.write(
                step.part("told"), task.name, operations, f"Note the reply to {work.asker}", work.behalf
            )
        except RelayError as error:
            logger.warning("The reply to event %s could not be noted on its task: %s", work.turn.id, error)
