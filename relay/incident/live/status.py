"""A task's one status message, drawn from its record and its Now whenever either changes."""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property, partial

from relay.acts.act import Cause, Rehearsed
from relay.acts.channels import Pin, SetTopic
from relay.acts.messages import Post, Rewrite
from relay.acts.outbox import Outbox
from relay.acts.pages import OnBehalf, Pages
from relay.core.codec import from_json, to_json
from relay.core.details import ChoreDue
from relay.core.errors import RelayError
from relay.core.events import Audience, Event
from relay.core.messages import Place, Posted
from relay.core.surfaces import Surface, SurfaceKind, surface_kind
from relay.core.text import clipped, literal
from relay.engine.journal import Journal
from relay.engine.turn import Step, Turn
from relay.graph import Bind, Entry, Graph, Kind, Page, Record
from relay.incident.chores import channels_of, digest, task_chore
from relay.incident.live.response import Responses
from relay.policy.surfaces import Surfaces

logger = logging.getLogger(__name__)

KEPT = timedelta(days=365)
NOW_CHARS = 1500
LOOKED_UP_SINGLY = 200
JUST_DECLARED = "Just declared. The cause is not known yet."
"""A new task's Now, until someone writes one. It soon stops being true, so nobody is sent it."""
_PUBLISHED, _DRAWN, _WANTED = "status", "status drawn", "status wanted"
_PINNED, _TOPIC = "status pinned", "topic"


@dataclass(frozen=True)
class Published:
    place: Surface
    posted: Posted
    as_of: float
    """When it was last written."""
    text: str = ""
    """A digest of what it says."""


@dataclass(frozen=True)
class StatusMessages:
    journal: Journal
    graph: Graph
    surfaces: Surfaces
    outbox: Outbox
    pages: Pages
    responses: Responses
    changed: Callable[[], None]
    _inherited: dict[str, str] = field(default_factory=dict)
    """The facts of each message that the model wrote in format 1. It stays as it is until they change."""

    name = "status"

    def latest(self, task: str) -> Published | None:
        stored = self.journal.get(_PUBLISHED, task)
        return from_json(Published, stored) if stored else None

    async def want(self, task: str, here: Surface) -> None:
        """Give the task a status message, there if it has no channel. Asking again retries one that was refused."""
        batch = self.journal.batch()
        batch.put(_WANTED, task, [here, batch.now.isoformat()], keep=KEPT)
        await self.journal.commit(batch)
        self._watched.add(task)
        self.changed()

    @cached_property
    def _watched(self) -> set[str]:
        return self.graph.index.watch()

    def tasks(self) -> Iterator[Entry]:
        """Those that have a status message, or should. One that is over is left out once its message is up to date."""
        names = self._watched | self.responses.watched
        if len(names) > LOOKED_UP_SINGLY:  # At a start, every task of the graph is watched.
            names &= {*self.journal.records(_PUBLISHED), *self.journal.records(_WANTED), *self.responses.names()}
        for name in sorted(names):
            task = self.graph.index.get(name)
            if task and task.kind is Kind.TASK and self._has_one(name):
                yield task

    def _has_one(self, task: str) -> bool:
        return bool(self.journal.get(_PUBLISHED, task) or self.journal.get(_WANTED, task) or self.responses.of(task))

    async def show_topic(self, step: Step, event: Event, task: Entry, channel: Surface) -> None:
        """Of a channel that Relay made. From then on it follows the record."""
        if (topic := digest(topic_of(task))) != self.journal.get(_TOPIC, channel):
            with suppress(Rehearsed):
                act = SetTopic(surface=channel, topic=topic_of(task))
                await self.outbox.send(step, act, Cause(event, would="set the topic"))
            step.batch.put(_TOPIC, channel, topic, keep=KEPT)

    async def place(self, task: Entry, here: Surface = "") -> Place:
        """The channel that was bound last; failing that, where the message already is, or a thread of the task's."""
        earlier, wanted = self.latest(task.name), self.journal.get(_WANTED, task.name)
        others = [earlier.place if earlier else "", here, wanted[0] if wanted else "", *reversed(task.surfaces)]
        for surface in task.surfaces[:1] if task.private else channels_of(task)[-1:] or others:
            if surface_kind(surface) not in (SurfaceKind.CHANNEL, SurfaceKind.THREAD, SurfaceKind.ALERT):
                continue
            if not self.surfaces.is_connected(surface):
                continue
            # A thread in the reporter's DM can stand in for a private incident's channel.
            if (place := await self.surfaces.place(surface)).direct and not task.private:
                continue
            if place.audience is Audience.OUTSIDERS:
                raise RelayError(f"Outsiders can read {place.surface}, so the status cannot go there.")
            if place.private or not task.private:
                return place
        raise RelayError(f"The status needs a {'private ' * task.private}channel: give the incident's channel.")

    def due(self, now: datetime) -> list[Event]:
        events, tasks = [], list(self.tasks())
        self._watched.clear()
        for task in tasks:
            facts, latest = self._facts(task), self.latest(task.name)
            count, drawn = self.journal.get(_DRAWN, task.name) or (0, "")
            if not drawn and latest and not self.journal.get(_WANTED, task.name):
                drawn = self._inherited.setdefault(task.name, facts)
            if facts != drawn:
                # An edit need not wait for a turn on the task, which may take minutes.
                edits = bool(latest) and all(latest and latest.place == one for one in channels_of(task)[-1:])
                events.append(task_chore(self.name, task, f"{count}:{facts}", now, waits=not edits))
            if facts != drawn or not is_over(task):
                self._watched.add(task.name)
        return events

    def next_due(self, now: datetime) -> None:
        return None

    def _facts(self, task: Entry) -> str:
        places = channels_of(task) or task.surfaces, self.journal.get(_WANTED, task.name)
        return digest(
            task.title,
            task.status,
            task.merged_into,
            task.record,
            task.now_checksum,
            places,
            self.responses.has(task.name),
        )

    async def run(self, turn: Turn) -> str:
        event = turn.events[0]
        if not self.graph.index.get(name := event.detail_as(ChoreDue).subject):
            return "gone"
        earlier = await turn.step("earlier", _Earlier, partial(self._earlier, name))
        await turn.once("draw", partial(self._draw, event, name))
        self._watched.add(name)
        if latest := self.latest(name):
            moved = latest.posted != (earlier.message and earlier.message.posted)
            await turn.once("settle", partial(self._settle, event, name, latest, moved))
            if earlier.message and earlier.message.place != latest.place:
                await turn.once("point", partial(self._point, event, earlier.message, latest))
        await turn.once("topics", partial(self._keep_topics, event, name))
        return "done"

    async def _earlier(self, name: str, step: Step) -> "_Earlier":
        return _Earlier(self.latest(name))

    async def _draw(self, event: Event, name: str, step: Step) -> None:
        page = await self.graph.read(name)
        task, text, earlier = page.entry, drawn(page), self.latest(name) or self._left_behind(page.entry)
        facts, count = self._facts(task), (self.journal.get(_DRAWN, name) or [0])[0]
        post: Post | None
        try:
            if planned := self.outbox.planned(step, Post):
                # An earlier try may have got through, so it is finished, and the page is drawn again after it.
                post, facts = planned, facts if planned.markdown == text else "overtaken"
            else:
                post = await self._post(task, text, earlier)
            if earlier:
                step.batch.put(_PUBLISHED, name, to_json(earlier), keep=KEPT)
            if post:
                cause = Cause(event, reason="One message keeps its status current", would=f"show the status of {name}")
                posted = await self.outbox.send(step, post, cause)
                published = Published(post.surface, posted, step.batch.now.timestamp(), digest(post.markdown))
                step.batch.put(_PUBLISHED, name, to_json(published), keep=KEPT)
        except Rehearsed:
            pass
        except RelayError as error:
            logger.warning("The status of event %s could not be shown: %s", event.id, error)
            step.batch.log("unsent", surface=earlier.place if earlier else "", error=str(error), text=text)
        step.batch.put(_DRAWN, name, [count + 1, facts], keep=KEPT)

    def _left_behind(self, task: Entry) -> Published | None:
        """The message in its channel whose own page is gone, as after a rename."""
        for name, stored in self.journal.records(_PUBLISHED).items():
            if stored["place"] in channels_of(task) and not self.graph.index.get(name):
                return from_json(Published, stored)
        return None

    async def _post(self, task: Entry, text: str, earlier: Published | None) -> Post | None:
        if not earlier and is_over(task):
            return None
        place = earlier.place if earlier and task.merged_into else (await self.place(task)).surface
        if not earlier or earlier.place != place:
            return Post(surface=place, markdown=text)
        return None if earlier.text == digest(text) else Post(surface=place, markdown=text, replaces=earlier.posted)

    async def _keep_topics(self, event: Event, name: str, step: Step) -> None:
        task = self.graph.index.require(name)
        for channel in (channel for channel in channels_of(task) if self.journal.get(_TOPIC, channel)):
            with suppress(RelayError):  # Such as an archived channel. The status message still says it.
                await self.show_topic(step.part(channel), event, task, channel)

    async def _settle(self, event: Event, name: str, new: Published, moved: bool, step: Step) -> None:
        """An incident's is pinned in its channel, once. One that opens an alert's thread has that thread bound."""
        unpinned = self.journal.get(_PINNED, name) != new.posted.id
        if unpinned and surface_kind(new.place) is SurfaceKind.CHANNEL and self.responses.has(name):
            try:
                await self.outbox.send(step, Pin(surface=new.place, message=new.posted.id), Cause(event))
            except RelayError as error:
                why = Post(surface=new.posted.surface, markdown=f"I could not pin this. {error}")
                with suppress(RelayError):
                    await self.outbox.send(step.part("unpinned"), why, Cause(event))
            step.batch.put(_PINNED, name, new.posted.id, keep=KEPT)
        if surface_kind(new.place) is SurfaceKind.ALERT and moved and not self.graph.index.task_for(new.posted.surface):
            reason = "Follow the thread of the status message"
            await self.pages.note(step, name, [Bind(new.posted.surface)], reason, OnBehalf(event.id))

    async def _point(self, event: Event, old: Published, new: Published, step: Step) -> None:
        where = f"[has moved]({new.posted.url})" if new.posted.url else "has moved"
        pointer = Rewrite(surface=old.place, message=old.posted.id, markdown=f"This status message {where}.")
        with suppress(RelayError, Rehearsed):
            await self.outbox.send(step, pointer, Cause(event))


@dataclass(frozen=True)
class _Earlier:
    message: Published | None


def is_over(task: Entry) -> bool:
    return not task.open or bool(task.record.resolved)


def headline(task: Entry) -> str:
    severity = task.record.severity
    return f"**{f'{severity.upper()}: ' if severity else ''}{literal(task.title)}**"


def said(now: str) -> str:
    """What people or the model wrote in a task's Now, or in its summary."""
    return now.removeprefix(JUST_DECLARED).strip()


def state_of(task: Entry) -> str:
    if task.merged_into:
        return "merged"
    if is_over(task):
        return "resolved" if task.record.resolved else task.status
    return "mitigated" if task.record.mitigated else task.status or "active"


def topic_of(task: Entry) -> str:
    state = f", {state_of(task)}" if is_over(task) or task.record.mitigated else ""
    return f"{(task.record.severity or 'Task').upper()}{state}: {task.title}"


def drawn(page: Page) -> str:
    task, record = page.entry, page.entry.record
    if task.merged_into:
        return f"{headline(task)}\nMerged into [[{task.merged_into}]]. This message is no longer updated."
    update = f"{record.next_update:%a %H:%M} UTC" if record.next_update else "when something changes"
    rows = [
        ("Status", literal(state_of(task).capitalize())),
        ("Commander", f"[[{record.commander}]]" if record.commander else "nobody" + " yet" * (not is_over(task))),
        *((literal(role.capitalize()), f"[[{person}]]") for role, person in record.roles.items()),
        ("Services", literal(", ".join(record.services))),
        ("Customers", literal(record.customers)),
        ("Cause", literal(record.cause)),
        ("Times", ", ".join(_times(record))),
        ("Next update", "" if is_over(task) else update),
    ]
    facts = "\n".join(f"- **{title}:** {clipped(text, 300)}" for title, text in rows if text)
    return f"{headline(task)}\n{facts}\n\n{clipped(said(page.section('Now')), NOW_CHARS)}".strip()


def _times(record: Record) -> Iterator[str]:
    """Each day is named once."""
    last = None
    for name in ("started", "detected", "acknowledged", "mitigated", "resolved"):
        if at := getattr(record, name):
            day = f" {at:%a} {at.day} {at:%b}" * (at.date() != last or name in record.days_only)
            yield f"{name}{day}" + f" {at:%H:%M} UTC" * (name not in record.days_only)
            last = at.date()
