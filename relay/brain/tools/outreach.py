"""Writing to someone other than by the reply."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import BeforeValidator, Field

from relay.acts.messages import Post, room_of
from relay.acts.outbox import Outbox
from relay.brain.already_done import WROTE_TO
from relay.brain.calls.call import Call
from relay.brain.calls.tool import Action, Tool
from relay.brain.tools.asking import Asking
from relay.brain.tools.postponing import Postponing, as_news
from relay.core import limits
from relay.core.errors import RelayError
from relay.core.events import Audience
from relay.core.messages import Links, Place
from relay.core.surfaces import Surface, SurfaceKind, channel_of, id_of, platform_of, surface_kind
from relay.core.text import literal
from relay.graph import AddCommitment, Bind, Commitment, Entry, Graph, Operation
from relay.incident.notified import notification, recipient_in, threads_with
from relay.incident.owed.chasing import Changes, Chasing
from relay.policy.availability import Unavailable
from relay.policy.directory import Directory
from relay.policy.permits import Proposal
from relay.policy.surfaces import Surfaces
from relay.workspace.config import ActKind

REPLY_HERE = "_Please reply in this thread._"
IN_PRIVATE = "a message in a private channel"


@dataclass(frozen=True)
class Outreach:
    outbox: Outbox
    surfaces: Surfaces
    directory: Directory
    graph: Graph
    chasing: Chasing

    def tools(self) -> Sequence[type[Tool]]:
        return [SendMessage]


@dataclass(frozen=True)
class _To:
    address: str
    person: Entry | None
    """Whom it is for."""
    named: Entry | None = None
    """The same person, if the address is their name."""
    place: Place | None = None
    """If the address is a surface, and this is no rehearsal."""

    @property
    def label(self) -> str:
        return self.named.title if self.named else self.address


class SendMessage(Action):
    """Write to someone other than by your reply: only what their role needs, self-contained. Unless urgent, it waits
    for their working hours."""

    draft_field = "text"

    to: str = Field(description="Page name, #channel or surface key")
    text: str = Field(min_length=1, max_length=limits.MESSAGE_CHARS)
    task: str = ""
    asks: Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)] = Field(
        default_factory=list, max_length=5, description="Each answer or act that they owe, in brief; it is chased"
    )
    by: str = Field(default="", description="Only a real deadline")
    urgent: bool = Field(default=False, description="Worth waking them")
    can_wait: bool = Field(default=False, description="Mere news: it joins their next message")

    async def run(self, call: Call, uses: Outreach) -> str:
        task, planned = call.task(self.task), uses.outbox.planned(call.step, Post)
        to = await self._address(call, uses, task)
        asks = [ask for ask in self.asks if ask.strip()]
        asking = Asking(call, uses.chasing, task, to.person, asks, self.by, self.urgent)
        postponing = Postponing(call, uses.chasing, task)
        words = IN_PRIVATE if _is_secluded(call, to.place, task) else self.text
        chased, opened = asking.chased(tried=bool(planned)), asking.opened(words)
        text = await call.checked(self.text, to.address, task)
        recipients = list(dict.fromkeys([asking.name or to.address, *uses.directory.mentioned(text)]))
        noted, kinds = "", call.reaching(recipients)
        if task:
            noted = f", and note it on the task {task}" + (", to chase the answer" if opened else "")
            kinds.append(ActKind.EDIT_PAGE)
        if uses.outbox.rehearses(call.work.event):  # It is only shown, so their chat need not even be connected.
            shown = Proposal(f"send to {to.label}{noted}", text, kinds=kinds)
            await uses.outbox.send(call.step, Post(markdown=text), call.cause(shown))
        must_go = opened or chased or self.urgent or planned
        if self.can_wait and to.named and task and not must_go:
            return await postponing.keep_news(to.named, text)

        room = to.place or await uses.surfaces.place(await uses.directory.dm(to.named) if to.named else to.address)
        place = await _thread_in(room, call, uses, task, to, planned)
        self._refuse_misdirected(call, place)
        exact = to.label if to.label == place.surface else f"{to.label} ({place.surface})"
        # Their thread and the chase change with each message that is sent, so a grant holds for the room.
        proposal = Proposal(f"send to {exact}{noted}", self.text, f"send to {room.surface} on {task}", kinds)
        reader = to.person if place.direct else None
        attention = call.attention(task, place.surface, recipient=reader, urgent=self.urgent)
        news, delivered = postponing.carried(self.text, to.person, place, chased, planned)
        try:
            post = self._post(place, text, news, asks=bool(opened) or asking.is_nudge)
            posted = await uses.outbox.send(call.step, post, call.cause(proposal, attention))
        except Unavailable as held:
            return await postponing.hold(self.text, asking.terms, held, chased)

        call.effects.recipients += recipients
        call.effects.done.append(WROTE_TO + literal(reader.title) if reader else f"Posted on {_short(to.address)}")
        changes = chased + delivered
        pages = _told(call, asking.name, posted.surface, {task: [words]}, news)
        if _opens_thread(place):
            pages[task].append(Bind(posted.surface))
        pages[task] += map(AddCommitment, opened)
        sent = "Sent."
        if task:
            trouble = await _record(call, task, pages, changes)
            sent = f"Sent.{trouble}" if trouble else "Sent and noted on the task."
        unpinged, follows = call.unpinged(attention, text), asking.what_follows(opened, changes)
        return " ".join([sent, f"Replies arrive on {posted.surface}.", *unpinged, *follows])

    async def _address(self, call: Call, uses: Outreach, task: str) -> _To:
        address = uses.surfaces.address(self.to)
        if not (":" in address or address.startswith("#")):
            person = uses.directory.reachable(address)
            return _To(address, person, named=person)
        place = None if uses.outbox.rehearses(call.work.event) else await uses.surfaces.place(address)
        return _To(address, await self._addressee(uses, address, place, task), place=place)

    def _post(self, place: Place, text: str, news: Sequence[Commitment], *, asks: bool) -> Post:
        # Outsiders get the words that were approved, without the titles and addresses that links would add.
        outside = place.audience is Audience.OUTSIDERS
        parts = [self.text if outside else text, *map(as_news, news)]
        if asks and _opens_thread(place):
            parts.append(REPLY_HERE)
        links = Links.PEOPLE if outside else Links.MENTIONS
        return Post(surface=place.surface, room=room_of(place), markdown="\n\n".join(parts), links=links)

    async def _addressee(self, uses: Outreach, to: str, place: Place | None, task: str) -> Entry | None:
        """Whom a message to a surface is for: whose DM it is in, or else the first person it mentions."""
        directory = uses.directory
        known = [id_of(to)] * (surface_kind(to) is SurfaceKind.DM)
        if place and place.direct:
            known += [*place.members, recipient_in(await uses.graph.read(task), to) if task else ""]
        else:
            known += directory.mentioned(self.text)
        return next(filter(None, map(directory.person, filter(None, known))), None)

    def _refuse_misdirected(self, call: Call, place: Place) -> None:
        kind = surface_kind(place.surface)
        if kind in (SurfaceKind.TERMINAL, SurfaceKind.API, SurfaceKind.ALERT):
            raise RelayError(f"Nobody reads {place.surface}. Give a person, a #channel or an issue.")
        if place.surface == call.work.event.surface and not (self.asks or self.by) and kind is not SurfaceKind.DM:
            raise RelayError("That is this event's own surface. Put it in your reply instead.")


def _opens_thread(place: Place) -> bool:
    return surface_kind(place.surface) in (SurfaceKind.DM, SurfaceKind.CHANNEL)


def _is_secluded(call: Call, place: Place | None, task: str) -> bool:
    """The whole team reads the task's page, and only its members read a private channel."""
    return bool(place and place.private and not place.direct and task and not call.is_private(task))


def _told(
    call: Call, person: str, surface: Surface, said: dict[str, list[str]], news: Sequence[Commitment]
) -> dict[str, list[Operation]]:
    """A line for each task that the message spoke of."""
    for each in news:
        said.setdefault(each.task, []).append(each.what)
    return {task: [notification(call.now, person, surface, " ".join(words))] for task, words in said.items()}


async def _record(call: Call, task: str, pages: dict[str, list[Operation]], changes: Changes) -> str:
    """Returns what could not be recorded."""
    for each, change in changes:
        pages.setdefault(each.page, []).append(change)
    trouble = await call.record(task, pages.pop(task))
    for page, operations in pages.items():
        trouble += await call.part(page, call.reason).record(page, operations)
    return trouble


async def _thread_in(room: Place, call: Call, uses: Outreach, task: str, to: _To, planned: Post | None) -> Place:
    """One thread for each person and task, so that the whole story is in one place."""
    if planned:
        return await uses.surfaces.place(planned.surface)
    if not (to.named and task):
        return room
    for thread in threads_with(await uses.graph.read(task), to.named.name):
        bound = uses.graph.index.task_for(thread)
        if channel_of(thread) == room.room and bound and bound.name == task and thread != call.work.event.surface:
            return await uses.surfaces.place(thread)
    return room


def _short(address: str) -> str:
    if surface_kind(address) in (SurfaceKind.DM, SurfaceKind.CHANNEL, SurfaceKind.THREAD):
        return platform_of(address).capitalize()
    return literal(address.rpartition(":")[2])
