"""A task's one status message, drawn from its record and its Now whenever either changes."""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial

from relay.acts.act import Cause, Rehearsed
from relay.acts.channels import Pin
from relay.acts.messages import Post, Rewrite
from relay.acts.outbox import Outbox
from relay.acts.pages import OnBehalf, Pages
from relay.core.codec import from_json, to_json
from relay.core.errors import RelayError
from relay.core.events import Audience, Event
from relay.core.messages import Place, Posted
from relay.core.surfaces import Surface, SurfaceKind, surface_kind
from relay.core.text import clipped, literal
from relay.engine.journal import Journal
from relay.engine.turn import Step, Turn
from relay.graph import Bind, Entry, Graph, Kind, Page
from relay.incident.chores import digest, task_chore
from relay.incident.response import Responses
from relay.policy.surfaces import Surfaces

logger = logging.getLogger(__name__)

KEPT = timedelta(days=365)
NOW_CHARS = 1500
_PUBLISHED, _DRAWN, _WANTED = "status", "status drawn", "status wanted"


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
        self.changed()

    def tasks(self) -> Iterator[Entry]:
        """Those that have a status message, or should."""
        names = {*self.journal.records(_PUBLISHED), *self.journal.records(_WANTED), *self.responses.names()}
        tasks = map(self.graph.index.get, sorted(names))
        return (task for task in tasks if task and task.kind is Kind.TASK)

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
        events = []
        for task in self.tasks():
            facts = self._facts(task)
            count, drawn = self.journal.get(_DRAWN, task.name) or (0, "")
            if not drawn and self.latest(task.name) and not self.journal.get(_WANTED, task.name):
                drawn = self._inherited.setdefault(task.name, facts)
            if facts != drawn:
                events.append(task_chore(self.name, task, f"{count}:{facts}", now))
        return events

    def next_due(self, now: datetime) -> None:
        return None

    def _facts(self, task: Entry) -> str:
        places = channels_of(task) or task.surfaces, self.journal.get(_WANTED, task.name)
        return digest(task.title, task.status, task.merged_into, task.record, task.now_checksum, places)

    async def run(self, turn: Turn) -> str:
        if not self.graph.index.get(name := turn.events[0].detail.task):
            return "gone"
        event, earlier = turn.events[0], await turn.step("earlier", _Earlier, partial(self._earlier, name))
        await turn.once("draw", partial(self._draw, event, name))
        if (latest := self.latest(name)) and latest.posted != (earlier.message and earlier.message.posted):
            await turn.once("settle", partial(self._settle, event, name, latest))
            if earlier.message and earlier.message.place != latest.place:
                await turn.once("point", partial(self._point, event, earlier.message, latest))
        return "done"

    async def _earlier(self, name: str, step: Step) -> "_Earlier":
        return _Earlier(self.latest(name))

    async def _draw(self, event: Event, name: str, step: Step) -> None:
        page, earlier = await self.graph.read(name), self.latest(name)
        task, text = page.entry, drawn(page)
        facts, count = self._facts(task), (self.journal.get(_DRAWN, name) or [0])[0]
        post: Post | None
        try:
            if planned := self.outbox.planned(step, Post):
                # An earlier try may have got through, so it is finished, and the page is drawn again after it.
                post, facts = planned, facts if planned.markdown == text else "overtaken"
            else:
                post = await self._post(task, text, earlier)
            if post:
                posted = await self.outbox.send(step, post, Cause(event, reason=f"show the status of {name}"))
                published = Published(post.surface, posted, step.batch.now.timestamp(), digest(post.markdown))
                step.batch.put(_PUBLISHED, name, to_json(published), keep=KEPT)
        except Rehearsed:
            pass
        except RelayError as error:
            logger.warning("The status of event %s could not be shown: %s", event.id, error)
            step.batch.log("unsent", surface=earlier.place if earlier else "", error=str(error), text=text)
        step.batch.put(_DRAWN, name, [count + 1, facts], keep=KEPT)

    async def _post(self, task: Entry, text: str, earlier: Published | None) -> Post | None:
        if not earlier and is_over(task):
            return None
        place = earlier.place if earlier and task.merged_into else (await self.place(task)).surface
        if not earlier or earlier.place != place:
            return Post(surface=place, markdown=text)
        return None if earlier.text == digest(text) else Post(surface=place, markdown=text, replaces=earlier.posted)

    async def _settle(self, event: Event, name: str, new: Published, step: Step) -> None:
        """An incident's is pinned in its channel. One that opens an alert's thread has that thread bound."""
        if surface_kind(new.place) is SurfaceKind.CHANNEL and self.responses.has(name):
            try:
                await self.outbox.send(step, Pin(surface=new.place, message=new.posted.id), Cause(event))
            except RelayError as error:
                why = Post(surface=new.posted.surface, markdown=f"I could not pin this. {error}")
                with suppress(RelayError):
                    await self.outbox.send(step.part("unpinned"), why, Cause(event))
        if surface_kind(new.place) is SurfaceKind.ALERT and not self.graph.index.task_for(new.posted.surface):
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


def channels_of(task: Entry) -> list[Surface]:
    return [surface for surface in task.surfaces if surface_kind(surface) is SurfaceKind.CHANNEL]


def is_over(task: Entry) -> bool:
    return not task.open or bool(task.record.resolved)


def headline(task: Entry) -> str:
    severity = task.record.severity
    return f"**{f'{severity.upper()}: ' if severity else ''}{literal(task.title)}**"


def drawn(page: Page) -> str:
    task, record = page.entry, page.entry.record
    if task.merged_into:
        return f"{headline(task)}\nMerged into [[{task.merged_into}]]. This message is no longer updated."
    if is_over(task):
        state = "resolved" if record.resolved else task.status
    else:
        state = "mitigated" if record.mitigated else task.status or "active"
    times = ("started", "detected", "acknowledged", "mitigated", "resolved")
    update = _moment(record.next_update) if record.next_update else "when something changes"
    rows = [
        ("Status", literal(state.capitalize())),
        ("Commander", f"[[{record.commander}]]" if record.commander else "nobody" + " yet" * (not is_over(task))),
        *((literal(role.capitalize()), f"[[{person}]]") for role, person in record.roles.items()),
        ("Services", literal(", ".join(record.services))),
        ("Customers", literal(record.customers)),
        ("Cause", literal(record.cause)),
        ("Times", ", ".join(f"{name} {_moment(at)}" for name in times if (at := getattr(record, name)))),
        ("Next update", "" if is_over(task) else update),
    ]
    facts = "\n".join(f"- **{title}:** {clipped(text, 300)}" for title, text in rows if text)
    return f"{headline(task)}\n{facts}\n\n{clipped(page.section('Now'), NOW_CHARS)}".strip()


def _moment(at: datetime) -> str:
    return f"{at:%a %H:%M} UTC"
