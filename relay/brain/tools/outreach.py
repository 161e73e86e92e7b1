"""Writing to someone other than by the reply."""

from dataclasses import replace
from datetime import datetime

from pydantic import Field

from relay.brain.tools.call import Call
from relay.brain.tools.tool import Action, Address
from relay.core import limits
from relay.core.errors import RelayError
from relay.core.events import Audience, platform_of
from relay.core.links import LINK
from relay.core.messages import Outgoing, Place
from relay.core.text import clipped, literal
from relay.graph import AddFollowUp, Bind, CloseFollowUp, Entry, Kind, Operation
from relay.incident import chasing
from relay.incident.notified import threads_with, told, told_in
from relay.policy.marks import is_marked
from relay.policy.permits import refuse_denied
from relay.workspace.config import ActKind

REPLY_HERE = "_Please reply in this thread._"


def mentioned(call: Call, markdown: str) -> list[str]:
    return call.services.directory.people(match["target"] for match in LINK.finditer(markdown))


def reach(call: Call, recipients: list[str]) -> list[ActKind]:
    """Whether reaching these too makes it many in one turn. A mention counts like a message."""
    so_far, many = call.work.effects.told + recipients, call.services.config.approvals.many
    return [ActKind.MESSAGE_MANY] if recipients and (len(set(so_far)) > many or len(so_far) > 3 * many) else []


def refuse_quiet(call: Call, place: Place) -> None:
    if is_marked(call.services.journal, "quiet", place):
        raise RelayError(f"You were told to keep quiet on {place.surface}. Do not write there.")


def find_person(call: Call, name: str) -> Entry:
    person = call.services.directory.person(name.lstrip("@")) or call.services.graph.index.require(name, Kind.PERSON)
    if person.status == "gone":
        raise RelayError(f"[[{person.name}]] has left. Find out who took over what they owned.")
    return person


async def deliver(
    call: Call, place: Place, message: Outgoing, task: str, person: str, also: list[Operation] | None = None
) -> str:
    """Send what was permitted, and record it on the task. A new thread is bound to it."""
    outbox = call.services.outbox
    opens_thread = bool(task) and place.surface.startswith(("slack:dm:", "slack:channel:"))
    message = Outgoing(f"{message.markdown}\n\n{REPLY_HERE}", message.mention) if opens_thread else message
    with outbox.sending(place.room or place.surface):
        posted = await outbox.post(call.step, place.surface, message)
        bind = [Bind(posted.surface)] * opens_thread
        operations: list[Operation] = [
            told(call.work.turn.began, person, posted.surface, call.reason),
            *bind,
            *(also or ()),
        ]
        trouble = await call.record(task, operations) if task else ""
    return f"Sent{' and noted on the task' * bool(task and not trouble)}. Replies arrive on {posted.surface}.{trouble}"


class SendMessage(Action):
    """Write to someone other than by your reply. Give each person only what their role needs, self-contained: what
    is wrong, and what you need from them. With a task, it goes in their thread for that task, and a question is
    chased. Word `reason` as what they were told or asked: it is noted on the task."""

    draft_field = "text"

    to: Address
    """Page name, #channel or surface key"""
    text: str = Field(min_length=1, max_length=limits.MESSAGE_CHARS)
    task: str = ""
    reply_by: str = ""
    """When to nudge: 1d or ISO time; at least 4h, or 10m if urgent"""
    urgent: bool = False
    """Worth waking them at night"""

    async def run(self, call: Call) -> str:
        outbox, directory, task = call.services.outbox, call.services.directory, call.task(self.task)
        recipient = None if ":" in self.to or self.to.startswith("#") else find_person(call, self.to)
        person = recipient or await self._addressee(call, task)
        name, label = person.name if person else "", recipient.title if recipient else self.to
        chasing.refuse_nagging(call, name)
        if self.reply_by and not task:
            raise RelayError("reply_by needs a task, where the follow-up is kept.")
        due = chasing.answer_due(call, task, person, self.text, self.reply_by, urgent=self.urgent) if task else None
        text = await call.checked(self.text, self.to, task)
        recipients = list(dict.fromkeys([name or self.to, *mentioned(call, text)]))
        noted = f", and note it on the task {task}" * bool(task) + ", to chase the answer" * bool(due)
        kinds = [ActKind.SEND_MESSAGE, *reach(call, recipients), *[ActKind.EDIT_PAGE] * bool(task)]
        if outbox.rehearses(call.work.event):
            await call.permit(kinds, f"send to {label}{noted}", text)
        place = await outbox.place(await directory.dm(recipient) if recipient else self.to)
        # Their thread and the chase change with each message that is sent, this one's first try included.
        essence = f"send to {place.surface} on {task}"
        place = await self._their_thread(call, task, name, place) if recipient and task else place
        self._refuse_misdirected(call, place)
        if person and place.direct and (later := self._waits_until(call, person)):
            refuse_denied(call.work, kinds)
            return await self._postpone(call, task, person, later)
        outside = place.audience is Audience.OUTSIDERS
        exact = label if label == place.surface else f"{label} ({place.surface})"
        await call.permit(
            kinds + [ActKind.MESSAGE_OUTSIDER] * outside, f"send to {exact}{noted}", self.text, essence=essence
        )
        # Outsiders get the words that were approved, without the titles and addresses that links would add.
        message = Outgoing(self.text, directory.mention_person) if outside else Outgoing(text, directory.mention)
        result = await deliver(call, place, message, task, name, self._follow_ups(call, task, name, due))
        call.effects.told += recipients
        where = f"Wrote to {literal(person.title)}" if person and place.direct else f"Posted on {_short(self.to)}"
        call.effects.done.append(f"{where}: {literal(self.reason)}")
        if due:
            return f"{result} You are woken at {due:%Y-%m-%dT%H:%MZ}" + (f", unless {name} replies." if name else ".")
        if running := [owed.due for owed in call.services.follow_ups.awaiting(name) if owed.task == task]:
            return f"{result} You already wait for {name} on this task, until {running[0]:%Y-%m-%dT%H:%MZ}."
        return result + " It is not chased: what a follow-up leads to never is." * bool(self.reply_by)

    async def _addressee(self, call: Call, task: str) -> Entry | None:
        """Whom a message to a surface is for: whom that thread was opened with, or the first person it mentions."""
        known = self.to.removeprefix("slack:dm:") if self.to.startswith("slack:dm:") else ""
        known = known or (told_in(await call.services.graph.read(task), self.to) if task else "")
        named = call.services.directory.people([known] * self.to.startswith(("slack:dm:", "slack:thread:D")))
        return next(map(call.services.directory.person, named or mentioned(call, self.text)), None)

    async def _their_thread(self, call: Call, task: str, person: str, dm: Place) -> Place:
        """One thread for each person and task, so that the whole story is in one place."""
        graph, here = call.services.graph, call.work.event.surface
        for thread in threads_with(await graph.read(task), person):
            bound = graph.index.task_for(thread)
            in_their_dm = thread.startswith(dm.room.replace(":channel:", ":thread:") + ":")
            if in_their_dm and bound and bound.name == task and thread != here:
                return await call.services.outbox.place(thread)
        return dm

    def _refuse_misdirected(self, call: Call, place: Place) -> None:
        refuse_quiet(call, place)
        if platform_of(place.surface) in ("terminal", "api", "alert"):
            raise RelayError(f"Nobody reads {place.surface}. Give a person, a #channel or an issue.")
        if place.surface == call.work.event.surface and not self.reply_by and not place.surface.startswith("slack:dm:"):
            raise RelayError("That is this event's own surface. Put it in your reply instead.")

    def _waits_until(self, call: Call, person: Entry) -> datetime | None:
        awake = any(call.services.directory.name_of(event) == person.name for event in call.work.turn.events)
        # What waits for the asker's approval is sent when they give it.
        attended = call.stored or call.work.event.audience is Audience.CONFIDENTIAL
        return None if self.urgent or awake or attended else chasing.next_at_work(person, call.began)

    async def _postpone(self, call: Call, task: str, person: Entry, until: datetime) -> str:
        """As a follow-up rather than a stored text, which the night could make wrong."""
        away = f"Not sent: [[{person.name}]] is away until {until:%Y-%m-%dT%H:%MZ}."
        if not task:
            raise RelayError(f"{away} Give a task, and it waits until then; or set urgent, if it is worth waking them.")
        note = f"{chasing.postponed(person.name)} {self.reason}. {self._draft}"
        await call.write(task, [chasing.follow_up(call, until, note)])
        call.effects.done.append(f"Held a message to {literal(person.title)} until they are at work")
        return f"{away} You are woken then to send it. If it is worth waking them now, call again with urgent."

    def _follow_ups(self, call: Call, task: str, person: str, due: datetime | None) -> list[Operation]:
        pending = call.services.graph.index.require(task).follow_ups if task and person else ()
        held = (old for old in pending if old.note.startswith(chasing.postponed(person)))
        reason = f": {' '.join(self.reason.split())}. The draft:"
        sent: list[Operation] = [
            CloseFollowUp(old.id, "sent") for old in held if old.note.endswith(self._draft) or reason in old.note
        ]
        if due:
            return [*sent, chasing.follow_up(call, due, self.reason, person)]
        # A further question joins the wait that is running, so that one nudge covers both.
        running = next((old for old in pending if old.waiting_for == person), None)
        if running and self.reason not in running.note and (self.reply_by or chasing.asks(self.text)):
            both = replace(running, note=clipped(f"{running.note.rstrip('.')}; {self.reason}", 600))
            return [*sent, CloseFollowUp(running.id, "joined"), AddFollowUp(both)]
        return sent

    @property
    def _draft(self) -> str:
        return " ".join(f"The draft: {clipped(self.text, 600)}".split())


def _short(address: str) -> str:
    if address.startswith("slack:"):
        return "Slack"
    return literal(address.rpartition(":")[2])
