"""Writing to someone other than by the reply."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import BeforeValidator, Field

from relay.acts.messages import Post, room_of
from relay.acts.outbox import Outbox
from relay.brain.checks.claims import WROTE_TO
from relay.brain.tools.call import Call
from relay.brain.tools.commitments import outlook_of
from relay.brain.tools.postponing import Postponing, as_news
from relay.brain.tools.tool import Action, Tool
from relay.core import limits
from relay.core.details import FollowUpDue
from relay.core.errors import RelayError
from relay.core.events import Audience
from relay.core.messages import Links, Place
from relay.core.surfaces import SurfaceKind, channel_of, id_of, platform_of, surface_kind
from relay.core.text import literal
from relay.core.viewpoint import viewpoint
from relay.graph import AddCommitment, Bind, ChangeCommitment, Commitment, Entry, Graph, Operation, State
from relay.incident.chasing import Changes, Chasing, made_in, row
from relay.incident.deadlines import due_time
from relay.incident.notified import gist, notification, recipient_in, threads_with
from relay.policy.availability import Attention, Unavailable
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


class SendMessage(Action):
    """Write to someone other than by your reply: only what their role needs, self-contained. Unless urgent, it waits
    for their working hours."""

    draft_field = "text"

    to: str
    """Page name, #channel or surface key"""
    text: str = Field(min_length=1, max_length=limits.MESSAGE_CHARS)
    task: str = ""
    asks: Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)] = Field(
        default_factory=list, max_length=5
    )
    """Each answer or act that they owe, in brief; it is chased"""
    by: str = ""
    urgent: bool = False
    """Worth waking them"""
    can_wait: bool = False
    """Mere news: it joins their next message"""

    async def run(self, call: Call, uses: Outreach) -> str:
        event, directory = call.work.event, uses.directory
        task, to = call.task(self.task), uses.surfaces.address(self.to)
        recipient = None if ":" in to or to.startswith("#") else directory.reachable(to)
        given = None if recipient or uses.outbox.rehearses(event) else await uses.surfaces.place(to)
        person = recipient or await self._addressee(uses, to, given, task)
        # The whole team reads the task's page, and only its members read a private channel.
        secluded = given and given.private and not given.direct and task and not call.is_private(task)
        words = IN_PRIVATE if secluded else self.text
        name, label = person.name if person else "", recipient.title if recipient else to
        planned, postponing = uses.outbox.planned(call.step, Post), Postponing(call, uses.chasing, task)
        changes = self._chased(call, uses, name, tried=bool(planned))
        asked = self._asked(call, uses, task, person, words)
        text = await call.checked(self.text, to, task)
        recipients = list(dict.fromkeys([name or to, *directory.mentioned(text)]))
        noted = f", and note it on the task {task}" * bool(task) + ", to chase the answer" * bool(asked)
        kinds = [*call.reaching(recipients), *[ActKind.EDIT_PAGE] * bool(task)]
        if uses.outbox.rehearses(event):  # It is only shown, so their chat need not even be connected.
            shown = Proposal(f"send to {label}{noted}", text, kinds=kinds)
            await uses.outbox.send(call.step, Post(markdown=text), call.cause(shown))
        if self.can_wait and recipient and task and not (asked or changes or self.urgent or planned):
            return await postponing.keep_news(recipient, text)
        place = given or await uses.surfaces.place(await directory.dm(recipient) if recipient else to)
        # Their thread and the chase change with each message that is sent, this one's first try included.
        essence = f"send to {place.surface} on {task}"
        if planned:
            place = await uses.surfaces.place(planned.surface)
        elif recipient and task:
            place = await _their_thread(call, uses, task, name, place)
        self._refuse_misdirected(call, place)
        exact = label if label == place.surface else f"{label} ({place.surface})"
        proposal = Proposal(f"send to {exact}{noted}", self.text, essence, kinds)
        attention = self._attention(call, task, person if place.direct else None)
        # What woke this turn has been worded afresh, and an earlier try carried only what was waiting then.
        copies = postponing.copies(name, self.text)
        reworded = [*copies, *(each for each, _ in changes)]
        news = [each for each in postponing.news_for(person, place) if each not in reworded]
        news = [each for each in news if not planned or as_news(each) in planned.markdown]
        try:
            post = self._post(place, text, news, asks=bool(asked))
            posted = await uses.outbox.send(call.step, post, call.cause(proposal, attention))
        except Unavailable as held:
            return await postponing.hold(self.text, held, changes)
        call.effects.recipients += recipients
        direct = person and place.direct
        call.effects.done.append(WROTE_TO + literal(person.title) if person and direct else f"Posted on {_short(to)}")
        kept = [*news, *(each for each in copies if all(each != one for one, _ in changes))]
        changes += [(each, ChangeCommitment.closing(each.id, State.KEPT, "told")) for each in kept]
        told = {task: [words]}
        for each in news:
            told.setdefault(each.task, []).append(each.what)
        pages: dict[str, list[Operation]] = {
            page: [notification(call.now, name, posted.surface, " ".join(said))] for page, said in told.items()
        }
        pages[task] += [*[Bind(posted.surface)] * _opens_thread(place), *map(AddCommitment, asked)]
        trouble = await _record(call, task, pages, changes) if task else ""
        return " ".join(
            [
                f"Sent{' and noted on the task' * bool(task and not trouble)}. Replies arrive on {posted.surface}.",
                *[trouble.strip()] * bool(trouble),
                *(f"{held}, so was not pinged." for held in directory.held_back(attention, text, call.now).values()),
                *self._what_follows(call, uses, task, name, asked, changes),
            ]
        )

    def _chased(self, call: Call, uses: Outreach, person: str, *, tried: bool) -> Changes:
        """What the message does to the commitments that woke this turn."""
        event, already = call.work.event, call.work.effects.recipients
        if not tried:  # If it was, the nudge that the page shows may be this very one.
            uses.chasing.refuse_nagging(event, person, already, call.now)
        changes = uses.chasing.written_to(event, person, already, call.now)
        if not (self.by and uses.chasing.is_nudge(event, person)):
            return changes
        again = {"next": due_time(self.by, call.now, may_be_past=call.is_late)}
        return [(each, ChangeCommitment(each.id, {**change.changes, **again})) for each, change in changes]

    def _asked(self, call: Call, uses: Outreach, task: str, person: Entry | None, words: str) -> list[Commitment]:
        """A deadline, or waking someone, always expects an answer."""
        event, name = call.work.event, person.name if person else ""
        wanted = [ask for ask in self.asks if ask.strip()] or [gist(words)] * bool(self.by or (self.urgent and name))
        if not task and (self.asks or self.by):
            raise RelayError("Give a task, where what they owe is kept.")
        if not (task and wanted) or uses.chasing.is_nudge(event, name):
            return []
        due = uses.chasing.deadlines.answer_due(uses.graph.index.task(task), person, call.now, urgent=self.urgent)
        due = due_time(self.by, call.now, may_be_past=call.is_late) if self.by else due
        # If each escalation were chased in its turn, a question would go round the team.
        escalates = isinstance(event.detail, FollowUpDue) and event.detail.waiting_for
        terms = Commitment(
            what="", owner=name, due=due, urgent=self.urgent, state=State.ESCALATED if escalates else State.OPEN
        )
        return [
            made_in(event, replace(terms, what=ask if name else f"See whether this was answered: {ask}"))
            for ask in wanted
        ]

    def _attention(self, call: Call, task: str, recipient: Entry | None) -> Attention:
        # What waited for an approval is sent when that is given.
        any_hour = call.stored or (call.work.event.audience is Audience.CONFIDENTIAL and not viewpoint())
        return replace(call.work.attention, task=task, recipient=recipient, urgent=self.urgent, any_hour=any_hour)

    def _post(self, place: Place, text: str, news: Sequence[Commitment], *, asks: bool) -> Post:
        # Outsiders get the words that were approved, without the titles and addresses that links would add.
        outside = place.audience is Audience.OUTSIDERS
        parts = [
            self.text if outside else text,
            *map(as_news, news),
            *[REPLY_HERE] * (asks and _opens_thread(place)),
        ]
        links = Links.PEOPLE if outside else Links.MENTIONS
        return Post(surface=place.surface, room=room_of(place), markdown="\n\n".join(parts), links=links)

    def _what_follows(
        self, call: Call, uses: Outreach, task: str, person: str, asked: list[Commitment], changes: Changes
    ) -> Iterator[str]:
        yield from (outlook_of(call, uses.chasing, task, each) for each in asked)
        yield from (f"{each.label} is now {change.changes['state']}." for each, change in changes)
        dealt_with = {each.what for each in (*asked, *(each for each, _ in changes))}
        others = (each for each in uses.chasing.on(task) if person and person in (each.owner, each.to))
        if rows := [f"\n- {row(each)}" for each in others if each.what not in dealt_with]:
            yield f"Still open with them; close what this settles or repeats:{''.join(rows)}"
        elif not (asked or changes):
            yield "No answer is chased."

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


async def _record(call: Call, task: str, pages: dict[str, list[Operation]], changes: Changes) -> str:
    """Returns what could not be recorded."""
    for each, change in changes:
        pages.setdefault(each.page, []).append(change)
    trouble = await call.record(task, pages.pop(task))
    for page, operations in pages.items():
        trouble += await call.part(page, call.reason).record(page, operations)
    return trouble


async def _their_thread(call: Call, uses: Outreach, task: str, person: str, dm: Place) -> Place:
    """One thread for each person and task, so that the whole story is in one place."""
    for thread in threads_with(await uses.graph.read(task), person):
        bound = uses.graph.index.task_for(thread)
        if channel_of(thread) == dm.room and bound and bound.name == task and thread != call.work.event.surface:
            return await uses.surfaces.place(thread)
    return dm


def _short(address: str) -> str:
    if surface_kind(address) in (SurfaceKind.DM, SurfaceKind.CHANNEL, SurfaceKind.THREAD):
        return platform_of(address).capitalize()
    return literal(address.rpartition(":")[2])
