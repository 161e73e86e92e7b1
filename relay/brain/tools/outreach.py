"""Writing to someone other than by the reply."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from pydantic import Field

from relay.acts.act import Away, Cause
from relay.acts.messages import Post, room_of
from relay.acts.outbox import Outbox
from relay.brain.tools.call import Call
from relay.brain.tools.tool import Action, Tool
from relay.core import limits
from relay.core.errors import RelayError
from relay.core.events import Audience
from relay.core.messages import Links, Place
from relay.core.surfaces import SurfaceKind, channel_of, id_of, platform_of, surface_kind
from relay.core.text import clipped, literal
from relay.graph import AddFollowUp, Bind, CloseFollowUp, Entry, Graph, Operation
from relay.incident import chasing
from relay.incident.follow_ups import FollowUps
from relay.incident.notified import notification, recipient_in, threads_with
from relay.policy.directory import Directory
from relay.policy.permits import Proposal
from relay.policy.surfaces import Surfaces
from relay.workspace.config import ActKind

REPLY_HERE = "_Please reply in this thread._"


@dataclass(frozen=True)
class Outreach:
    outbox: Outbox
    surfaces: Surfaces
    directory: Directory
    graph: Graph
    follow_ups: FollowUps

    def tools(self) -> Sequence[type[Tool]]:
        return [SendMessage]

    async def deliver(
        self, call: Call, place: Place, post: Post, cause: Cause, task: str, person: str, also: Sequence[Operation] = ()
    ) -> str:
        """Send it, and record that on the task. A new thread is bound to the task."""
        opens_thread = bool(task) and surface_kind(place.surface) in (SurfaceKind.DM, SurfaceKind.CHANNEL)
        post = replace(post, surface=place.surface, markdown=post.markdown + f"\n\n{REPLY_HERE}" * opens_thread)
        posted = await self.outbox.send(call.step, replace(post, room=room_of(place)), cause)
        sent = notification(call.now, person, posted.surface, call.reason)
        trouble = await call.record(task, [sent, *[Bind(posted.surface)] * opens_thread, *also]) if task else ""
        return (
            f"Sent{' and noted on the task' * bool(task and not trouble)}. Replies arrive on {posted.surface}.{trouble}"
        )


class SendMessage(Action):
    """Write to someone other than by your reply. Give each person only what their role needs, self-contained: what
    is wrong, and what you need from them. With a task, it goes in their thread for that task, and a question is
    chased. Word `reason` as what they were told or asked: it is noted on the task."""

    draft_field = "text"

    to: str
    """Page name, #channel or surface key"""
    text: str = Field(min_length=1, max_length=limits.MESSAGE_CHARS)
    task: str = ""
    reply_by: str = ""
    """When to nudge: 1d or ISO time; at least 4h, or 10m if urgent"""
    urgent: bool = False
    """Worth waking them at night"""

    async def run(self, call: Call, uses: Outreach) -> str:
        event, directory, task, to = (
            call.work.event,
            uses.directory,
            call.task(self.task),
            uses.surfaces.address(self.to),
        )
        recipient = None if ":" in to or to.startswith("#") else directory.reachable(to)
        person = recipient or await self._addressee(uses, to, task)
        name, label = person.name if person else "", recipient.title if recipient else to
        chasing.refuse_nagging(event, name, call.work.effects.recipients)
        due = self._due(call, uses, task, person)
        text = await call.checked(self.text, to, task)
        recipients = list(dict.fromkeys([name or to, *directory.mentioned(text)]))
        noted = f", and note it on the task {task}" * bool(task) + ", to chase the answer" * bool(due)
        kinds = [*call.reaching(recipients), *[ActKind.EDIT_PAGE] * bool(task)]
        if uses.outbox.rehearses(event):  # It is only shown, so their chat need not even be connected.
            shown = Proposal(f"send to {label}{noted}", text, kinds=kinds)
            await uses.outbox.send(call.step, Post(markdown=text), call.cause(shown))
        place = await uses.surfaces.place(await directory.dm(recipient) if recipient else to)
        # Their thread and the chase change with each message that is sent, this one's first try included.
        essence = f"send to {place.surface} on {task}"
        if planned := uses.outbox.planned(call.step, Post):
            place = await uses.surfaces.place(planned.surface)
        elif recipient and task:
            place = await _their_thread(call, uses, task, name, place)
        self._refuse_misdirected(call, place)
        # Outsiders get the words that were approved, without the titles and addresses that links would add.
        outside = place.audience is Audience.OUTSIDERS
        post = Post(markdown=self.text if outside else text, links=Links.PEOPLE if outside else Links.MENTIONS)
        exact = label if label == place.surface else f"{label} ({place.surface})"
        proposal = Proposal(f"send to {exact}{noted}", self.text, essence, kinds)
        cause = call.cause(proposal, disturbs=person if place.direct and not self._may_wake(call, name) else None)
        try:
            result = await uses.deliver(
                call, place, post, cause, task, name, self._follow_ups(call, uses, task, name, due)
            )
        except Away as away:
            return await self._postpone(call, task, away.person, away.until)
        call.effects.recipients += recipients
        where = f"Wrote to {literal(person.title)}" if person and place.direct else f"Posted on {_short(to)}"
        call.effects.done.append(f"{where}: {literal(self.reason)}")
        if due:
            return f"{result} You are woken at {due:%Y-%m-%dT%H:%MZ}" + (f", unless {name} replies." if name else ".")
        if running := uses.follow_ups.wait_for(name, task):
            return f"{result} You already wait for {name} on this task, until {running.due:%Y-%m-%dT%H:%MZ}."
        return result + " It is not chased: what a follow-up leads to never is." * bool(self.reply_by)

    def _due(self, call: Call, uses: Outreach, task: str, person: Entry | None) -> datetime | None:
        if not task:
            if self.reply_by:
                raise RelayError("reply_by needs a task, where the follow-up is kept.")
            return None
        event, start = call.work.event, call.now
        asked_by = chasing.due_time(self.reply_by, start, may_be_past=call.stored) if self.reply_by else None
        waiting = bool(person and uses.follow_ups.wait_for(person.name, task))
        return chasing.answer_due(event, person, self.text, start, asked_by, waiting=waiting, urgent=self.urgent)

    async def _addressee(self, uses: Outreach, to: str, task: str) -> Entry | None:
        """Whom a message to a surface is for: whose DM it is in, or else the first person it mentions."""
        directory, kind = uses.directory, surface_kind(to)
        known = id_of(to) if kind is SurfaceKind.DM else ""
        if kind is SurfaceKind.THREAD and task and (opened_with := recipient_in(await uses.graph.read(task), to)):
            known = opened_with if uses.surfaces.is_connected(to) and (await uses.surfaces.place(to)).direct else ""
        return next(map(directory.person, directory.people([known]) or directory.mentioned(self.text)), None)

    def _refuse_misdirected(self, call: Call, place: Place) -> None:
        kind = surface_kind(place.surface)
        if kind in (SurfaceKind.TERMINAL, SurfaceKind.API, SurfaceKind.ALERT):
            raise RelayError(f"Nobody reads {place.surface}. Give a person, a #channel or an issue.")
        if place.surface == call.work.event.surface and not self.reply_by and kind is not SurfaceKind.DM:
            raise RelayError("That is this event's own surface. Put it in your reply instead.")

    def _may_wake(self, call: Call, person: str) -> bool:
        awake = person in map(call.work.name_of, call.work.turn.events)
        # What waits for the asker's approval is sent when they give it.
        return self.urgent or awake or call.stored or call.work.event.audience is Audience.CONFIDENTIAL

    async def _postpone(self, call: Call, task: str, person: Entry, until: datetime) -> str:
        """As a follow-up rather than a stored text, which the night could make wrong."""
        away = f"Not sent: [[{person.name}]] is away until {until:%Y-%m-%dT%H:%MZ}."
        if not task:
            raise RelayError(f"{away} Give a task, and it waits until then; or set urgent, if it is worth waking them.")
        note = f"{chasing.postponed(person.name)} {self.reason}. {self._draft}"
        await call.write(task, [chasing.follow_up(call.work.event, until, note)])
        call.effects.done.append(f"Held a message to {literal(person.title)} until they are at work")
        return f"{away} You are woken then to send it. If it is worth waking them now, call again with urgent."

    def _follow_ups(self, call: Call, uses: Outreach, task: str, person: str, due: datetime | None) -> list[Operation]:
        pending = uses.graph.index.require(task).follow_ups if task and person else ()
        held = (old for old in pending if old.note.startswith(chasing.postponed(person)))
        reason = f": {' '.join(self.reason.split())}. The draft:"
        sent: list[Operation] = [
            CloseFollowUp(old.id, "sent") for old in held if old.note.endswith(self._draft) or reason in old.note
        ]
        if due:
            return [*sent, chasing.follow_up(call.work.event, due, self.reason, person)]
        # A further question joins the wait that is running, so that one nudge covers both.
        running = next((old for old in pending if old.waiting_for == person), None)
        if running and self.reason not in running.note and (self.reply_by or chasing.asks(self.text)):
            both = replace(running, note=clipped(f"{running.note.rstrip('.')}; {self.reason}", 600))
            return [*sent, CloseFollowUp(running.id, "joined"), AddFollowUp(both)]
        return sent

    @property
    def _draft(self) -> str:
        return " ".join(f"The draft: {clipped(self.text, 600)}".split())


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
