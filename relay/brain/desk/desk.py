"""The first message of a turn: the event, and a bounded amount of context for it."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from relay.brain.desk.earlier import Earlier
from relay.brain.desk.excerpts import excerpt, row, tagged
from relay.brain.desk.gathered import Briefing
from relay.brain.desk.people import people_rows
from relay.brain.desk.presenting import Presenter, Shown
from relay.brain.work import Attached, Outlook, Work
from relay.code.fresh import FreshCode
from relay.core.charts import Chart
from relay.core.clock import Clock
from relay.core.errors import RelayError
from relay.core.events import Audience, Event, Intent
from relay.core.text import clipped
from relay.engine.turn import Step
from relay.graph import Graph, Kind, Page
from relay.incident.alerts.storms import Storms
from relay.incident.evidence import Finding
from relay.incident.investigation import service_of
from relay.incident.memory import past_incidents
from relay.incident.owed import chasing
from relay.model.history import Prompt
from relay.policy.directory import Directory
from relay.policy.permits import Permits
from relay.policy.redaction import Redactor
from relay.policy.surfaces import Surfaces

PAGE_CHARS, ALERTS_CHARS = 6000, 2000
MOST_FILES = 8
LISTS = (("open_tasks", Kind.TASK, 15), ("people", Kind.PERSON, 20), ("runbooks", Kind.RUNBOOK, 6))


@dataclass(frozen=True)
class Opening:
    prompt: Prompt
    desk: Shown
    outlook: Outlook
    charts: list[Chart] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


@dataclass(frozen=True)
class Desk:
    events: Presenter
    earlier: Earlier
    briefing: Briefing
    prompt: Callable[[Event], Prompt]
    graph: Graph
    code: FreshCode
    storms: Storms
    surfaces: Surfaces
    directory: Directory
    redactor: Redactor
    permits: Permits
    clock: Clock

    async def lay(self, work: Work, step: Step, news: str = "") -> Opening:
        """`news` stands in for the text of an event that reports on a stored call."""
        events, external = work.turn.events, work.event.external
        presented: list[Shown] = []
        attached: list[Attached] = []
        for event in events:
            presented.append(await self.events.present(work, step, event, news, attached))
            attached += presented[-1].attached
        parts, said = [shown.text for shown in presented], " ".join(event.text[:500] for event in events)
        heads = {} if external else await self.code.heads(service_of(work.event))
        earlier, (gathered, charts) = await asyncio.gather(
            self.earlier.conversation(work, attached), self.briefing.parts(work, heads)
        )
        listed: list[str] = []
        page = None
        if not external:
            speaker = self.directory.speaker(work.event)
            if name := work.turn.task or (speaker.name if speaker else ""):
                page, shown_page = await self._page(work, name)
                parts.append(shown_page)
            parts.append(self._alerts(work) if work.turn.task else await self._past(work, said))
        parts += [*gathered, earlier.text]
        # No waiting from here on: the count must be of the very tasks that were listed.
        for tag, kind, limit in () if external else LISTS:
            entries, total = self.graph.index.shortlist(kind, said, limit)
            more = [f"[{total - len(entries):,} more left out: use search]"] if total > len(entries) else []
            task, now = page if work.turn.task else None, self.clock.now()
            rows = people_rows(self.graph.index, entries, task, now) if kind is Kind.PERSON else map(row, entries)
            parts.append(tagged(tag, "\n".join([*rows, *more]) or "none"))
            listed += [entry.name for entry in entries if kind is Kind.TASK]
        parts.append(tagged("notes", notes) if (notes := "\n".join(self._notes(work, heads))) else "")
        desk = self.redactor.text("\n\n".join(filter(None, parts)))
        step.batch.log("desk", text=desk, code=heads, drew_on=earlier.sources)
        files = [block for shown in presented for block in shown.files][-MOST_FILES:]
        unread = {name: why for shown in presented for name, why in shown.reasons.items()} | earlier.reading.unread
        whole = Shown(desk, files + earlier.reading.blocks, list(unread), unread, attached + earlier.attached)
        return Opening(
            self.prompt(work.event),
            whole,
            Outlook(heads, len(self.graph.index.names(Kind.TASK)), listed, step.batch.now, earlier.sources),
            charts,
            [Finding.of(found.changed, step.batch.now) for found in work.gathered.values() if found.changed],
        )

    async def _page(self, work: Work, name: str) -> tuple[Page | None, str]:
        try:
            page = await self.graph.read(name)
        except RelayError as error:
            return None, str(error)
        lead = "This event belongs to this task" if work.turn.task else "No task is bound here. The speaker"
        owed = (each for each in self.graph.index.commitments() if each.task == name)
        unseen = "".join(f"\n- {chasing.row(each)}" for each in owed if not each.number or each.page != name)
        return page, f"{lead}:\n{excerpt(page, PAGE_CHARS)}" + f"\nBy their ids, also open on it:{unseen}" * bool(
            unseen
        )

    def _alerts(self, work: Work) -> str:
        """A storm sends few digests, so any other turn of its task is shown how it stands."""
        task = self.graph.index.get(work.turn.task)
        room = work.event.room if work.event.audience is Audience.CONFIDENTIAL else ""
        wanted = work.event.intent is not Intent.ALERT
        text = clipped(self.storms.standing(task, room), ALERTS_CHARS) if task and wanted else ""
        return text and tagged("alerts", text)

    async def _past(self, work: Work, said: str) -> str:
        index = self.graph.index
        # A recurring alert names the surface of its last storm.
        named = filter(None, map(index.task_for, re.findall(r"`(\w+:\w+:[^`\s]+)`", work.event.text)))
        past = await past_incidents(
            self.graph, {task.name: task for task in (*named, *index.closed_like(said, 6))}.values()
        )
        return past and tagged(
            "similar_past_incidents", f"{past}\nIf the same cause is back, reopen that task, unless it says not to."
        )

    def _notes(self, work: Work, heads: dict[str, str]) -> list[str]:
        event = work.event
        if event.external:
            return [
                "People outside the team can read this. You have only this conversation: no wiki, code or messaging. "
                "A teammate who needs those can ask you in a DM or an internal channel."
            ]
        notes = [f"It is now {self.clock.now():%a %Y-%m-%dT%H:%MZ}.", *self.permits.forewarnings()]
        if heads:
            notes.append(f"Repositories: {', '.join(heads)}.")
        notes += [f"{name} could not be fetched, so it may be stale or missing." for name in self.code.problems]
        if (task := self.graph.index.get(work.turn.task)) and task.private:
            notes.append(
                "This incident is private. Work on its page and notes, post in its channel and write to that "
                "channel's members as usual; anything else waits for approval. A member can say `make public` there."
            )
        elif event.audience is Audience.CONFIDENTIAL:
            notes.append(
                "This conversation is confidential: whatever you write elsewhere waits for the asker's approval."
            )
        if not self.surfaces.is_connected(event.surface):
            notes.append("Nobody reads your reply to this event: use send_message, and call stay_silent along with it.")
        elif not event.addressed and not event.internal:
            notes.append(
                "This was not addressed to you. Record what matters, and reply only if you have something to add."
            )
        if acts := work.effects.done + work.effects.commits:
            notes += ["Already done for this event, so do not repeat:", *(f"- {act}" for act in acts)]
        return notes
