"""Drafting it, however the task was resolved, and sharing it once."""

import logging
import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial

from relay.acts.act import Cause, Rehearsed
from relay.acts.messages import Post
from relay.acts.outbox import Outbox
from relay.acts.pages import OnBehalf, Pages
from relay.core.details import ChoreDue
from relay.core.errors import RelayError
from relay.core.events import Event
from relay.core.surfaces import Surface, SurfaceKind, surface_kind
from relay.core.text import clipped, literal
from relay.engine.dispatcher import Dispatcher
from relay.engine.journal import Journal
from relay.engine.turn import Step, Turn
from relay.graph import Append, Create, Entry, Graph, Kind, Operation, Page, Record, Replace, SetField
from relay.graph.dates import read_moment, written
from relay.incident import theories
from relay.incident.alerts.history import lasting
from relay.incident.chores import channels_of, task_chore
from relay.incident.decisions import DECISIONS
from relay.incident.live.status import said
from relay.incident.postmortem.endings import Endings, is_resolved
from relay.incident.postmortem.links import OwnLinks
from relay.incident.postmortem.timeline import Row, Timeline
from relay.policy.surfaces import Surfaces

logger = logging.getLogger(__name__)

LONG_PAST = timedelta(days=14)
WRITING = timedelta(minutes=10)
"""How long sharing waits for the model to finish the draft."""
TIMELINE_CHARS, ROW_CHARS = 20_000, 1000
SHARED_SECTION_CHARS, SHARED_TIMELINE_CHARS = 400, 1600
_OPEN = "_To be written._"
_FACTS = re.compile(r"^SEV\d; (?:[^;\n]+; )*resolved after [\d .]+[a-z]+(?:; cause: [^;\n]+)?$", re.MULTILINE)
"""The summary's first line, while it is as code wrote it."""
_SHARED, _UNTIL = "postmortem shared", "timeline_until"
_ACTIONS = (
    "They stand under Commitments on [[{task}]](where they are chased). Ask Relay for one, or type it there:\n"
    "`[ ] @name, by YYYY-MM-DD, action item: what`"
)


def postmortem_name(task: str) -> str:
    return f"postmortem-{task}"[:60].rstrip("-")


@dataclass(frozen=True)
class Postmortems:
    graph: Graph
    journal: Journal
    endings: Endings
    timeline: Timeline
    links: OwnLinks
    pages: Pages
    outbox: Outbox
    surfaces: Surfaces
    dispatcher: Dispatcher
    _writers: dict[str, str] = field(default_factory=dict)
    """By task, the turn in which the model resolves it."""

    name = "postmortem"

    def await_turn(self, task: str, turn: str) -> None:
        """Before a tool resolves the task. A turn in a DM holds no task's lock, so the chore would not wait."""
        self._writers[task] = turn

    def due(self, now: datetime) -> list[Event]:
        ended = self.endings.pending()
        return [task_chore(self.name, task, watch.id, now) for task, watch in ended if not self._waits(task, now)]

    def next_due(self, now: datetime) -> datetime | None:
        return now + timedelta(seconds=1) if any(self._waits(task, now) for task, _ in self.endings.pending()) else None

    def _waits(self, task: Entry, now: datetime) -> bool:
        writing = any(job.id == self._writers.get(task.name) for job in self.dispatcher.jobs())
        return writing and now - (self.endings.ended(task.name) or now) < WRITING

    async def run(self, turn: Turn) -> str:
        event = turn.events[0]
        chore = event.detail_as(ChoreDue)
        if drafted := await turn.step("draft", bool, partial(self._write, turn, chore.subject)):
            await turn.once("share", partial(self._share, event, chore.subject))
        self._writers.pop(chore.subject, None)
        await self.endings.forget(chore.subject, chore.version)
        return "drafted" if drafted else "none is drafted"

    async def draft(self, task: Entry) -> list[Operation]:
        """Nothing if none is due. One that exists only gains what has happened since, so nobody's edit is undone."""
        if not (resolved := self._resolved(task)):
            return []
        name = postmortem_name(task.name)
        if (existing := self.graph.index.get(name)) and (existing.kind, existing.private) != (Kind.NOTE, task.private):
            raise RelayError(f"No post-mortem was drafted, because the name of [[{name}]] is taken. Write a note.")
        page = await self.graph.read(task.name)
        rows = await self.timeline.of(page, resolved)
        until = written(min(rows[-1].at, self.journal.clock.now().replace(second=0)))
        if not existing:
            timeline = _fitted(await self._lines(task, rows), TIMELINE_CHARS, f"see [[{task.name}]]")
            body = await self.links.only(task, _body(page, resolved))
            fields = {"title": f"Post-mortem: {task.title}", _UNTIL: until}
            return [Create(Kind.NOTE, fields, f"{body}\n\n## Timeline\n{timeline}", private=task.private)]
        earlier = await self.graph.read(name)
        with suppress(ValueError):
            since = read_moment(str(earlier.fields.get(_UNTIL)))
            rows = [row for row in rows if row.at >= since]
        new = [line for line in await self._lines(task, rows) if line not in earlier.text]
        stale = (line for line in _FACTS.findall(earlier.section("Summary"))[:1] if earlier.text.count(line) == 1)
        return [
            *(Replace(line, _facts(task.record, resolved)) for line in stale),
            Append("Timeline", _fitted(new, TIMELINE_CHARS // 4, f"see [[{task.name}]]")),
            SetField(_UNTIL, until),
        ]

    def _resolved(self, task: Entry) -> datetime | None:
        record, seen = task.record, self.endings.ended(task.name)
        if not seen or not is_resolved(task) or task.imported:
            return None
        latest = record.resolved or record.mitigated or record.began or seen
        return None if seen - latest > LONG_PAST else record.resolved or seen

    async def _lines(self, task: Entry, rows: list[Row]) -> list[str]:
        text = await self.links.only(task, "\n".join(row.line for row in rows))
        return [clipped(line, ROW_CHARS) for line in text.splitlines()]

    async def _write(self, turn: Turn, name: str, step: Step) -> bool:
        try:
            if not (task := self.graph.index.get(name)) or not (operations := await self.draft(task)):
                return False
            reason = f"Draft the post-mortem of {name}"
            await self.pages.write(step, postmortem_name(name), operations, reason, OnBehalf(turn.id))
        except RelayError as error:
            logger.warning("The post-mortem of %s: %s", name, error)
            return False
        return True

    async def _share(self, event: Event, name: str, step: Step) -> None:
        if self.journal.get(_SHARED, name):
            return
        try:
            if post := self.outbox.planned(step, Post) or await self._post(self.graph.index.require(name)):
                cause = Cause(event, reason="Its post-mortem was drafted", would=f"share the post-mortem of {name}")
                with suppress(Rehearsed):
                    await self.outbox.send(step, post, cause)
                step.batch.put(_SHARED, name, True)
        except RelayError as error:
            logger.warning("The post-mortem of %s was not shared: %s", name, error)

    async def _post(self, task: Entry) -> Post | None:
        if not (surface := await self._where_to_share(task)):
            return None
        page = await self.graph.read(postmortem_name(task.name))
        written_up = {title: page.section(title) for title in ("Summary", "Impact", "Contributing factors", "Fix")}
        parts = {title: clipped(text, SHARED_SECTION_CHARS) for title, text in written_up.items() if text != _OPEN}
        parts["Timeline"] = _fitted(page.section("Timeline").splitlines(), SHARED_TIMELINE_CHARS, "see the page")
        parts["Action items"] = "\n".join(
            f"- {literal(one.what)}: {f'[[{one.owner}]]' if one.owner else 'nobody yet'}"
            + (f", by {one.due:%a %d %b}" if one.due else "")
            for one in task.commitments
            if one.action
        )
        lacking = [title.lower() for title, text in written_up.items() if text == _OPEN]
        lacking += ["action items"] * (not parts["Action items"])
        closing = f"The draft is `{page.entry.name if task.private else page.entry.path}`."
        closing += f" It still lacks: {', '.join(lacking)}. Mention me to add to it." * bool(lacking)
        sections = (f"**{title}**\n{text}" for title, text in parts.items() if text)
        markdown = "\n\n".join([f"**{literal(page.entry.title)}**", *sections, closing])
        return Post(surface=surface, markdown=await self.links.only(task, markdown))

    async def _where_to_share(self, task: Entry) -> Surface:
        """The channel that was bound last. An incident that has none may have a thread."""
        threads = [one for one in task.surfaces if surface_kind(one) in (SurfaceKind.THREAD, SurfaceKind.ALERT)]
        for surface in filter(self.surfaces.is_connected, channels_of(task)[-1:] or threads * task.is_incident):
            place = await self.surfaces.place(surface)
            if not place.direct and (place.private or not task.private):
                return place.surface
        return ""


def _facts(record: Record, resolved: datetime) -> str:
    ends = (("mitigated", record.mitigated), ("resolved", resolved))
    facts = [
        record.severity.upper() if record.severity else "",
        literal(", ".join(record.services)),
        *(f"{name} after {lasting(at - record.began)}" for name, at in ends if at and record.began),
        f"cause: {literal(record.cause)}" if record.cause else "",
    ]
    return "; ".join(filter(None, facts))


def _body(task: Page, resolved: datetime) -> str:
    record = task.entry.record
    sections = {
        "Summary": "\n\n".join(filter(None, (_facts(record, resolved), said(task.section("Now"))))) or _OPEN,
        "Impact": literal(record.customers) or _OPEN,
        "Contributing factors": _OPEN,
        "Fix": task.section("Fix"),
        "Theories considered": task.section(theories.SECTION),
        "Decisions": task.section(DECISIONS),
        "Action items": _ACTIONS.format(task=task.entry.name),
    }
    lead = f"A draft for [[{task.entry.name}]](the incident). It is blameless: it asks what let this happen, not who."
    return "\n\n".join([lead, *(f"## {title}\n{clipped(text, 4000)}" for title, text in sections.items() if text)])


def _fitted(lines: list[str], most: int, where: str) -> str:
    """The beginning and the end stay."""
    kept, size = list(lines), sum(len(line) + 1 for line in lines)
    middle = 0
    while size > most and len(kept) > 2:
        size -= len(kept.pop(middle := len(kept) // 2)) + 1
    if middle:
        kept.insert(middle, f"- {len(lines) - len(kept)} more: {where}")
    return "\n".join(kept)
