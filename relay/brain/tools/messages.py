"""Talking to people."""

from datetime import datetime

from pydantic import Field

from relay import limits
from relay.brain.call import Call
from relay.brain.excerpts import transcript
from relay.brain.services import Services
from relay.brain.tools.tasks import due_time, follow_up
from relay.brain.tools.tool import Action, Tool
from relay.config import ActKind
from relay.control.marks import is_marked
from relay.errors import RelayError
from relay.events import Audience, Outgoing, Place, Sender, platform_of
from relay.graph import Append, Bind, Entry, Kind, Operation, Page
from relay.links import LINK
from relay.text import literal

REPLY_HERE = "_Please reply in this thread._"


def mentioned(call: Call, markdown: str) -> list[str]:
    return call.services.directory.people(match["target"] for match in LINK.finditer(markdown))


def reach(call: Call, recipients: list[str]) -> list[ActKind]:
    """Whether reaching these too makes it many in one turn. A mention counts like a message."""
    told, many = call.work.effects.told + recipients, call.services.config.approvals.many
    return [ActKind.MESSAGE_MANY] if recipients and (len(set(told)) > many or len(told) > 3 * many) else []


def refuse_quiet(call: Call, place: Place) -> None:
    if is_marked(call.services.journal, "quiet", place):
        raise RelayError(f"You were told to keep quiet on {place.surface}. Do not write there.")


class SendMessage(Action):
    """Write to someone other than by your reply. Give each person only what their role needs, self-contained: what
    is wrong, and what you need from them. With a task, the new thread is bound to it and `reason` is noted there as
    what they were told. To continue a thread, give its key from the task's Told section."""

    draft_field = "text"

    to: str
    """A person's page name, #channel, or a surface key such as linear:issue:ABC-1"""
    text: str = Field(min_length=1, max_length=limits.MESSAGE_CHARS)
    task: str = ""
    """Default: the bound task"""
    reply_by: str = ""
    """If they owe an answer: when to wake you if none has come (30m, 4h, 2d, ISO time)"""

    async def run(self, call: Call) -> str:
        outbox, directory, task = call.services.outbox, call.services.directory, call.task(self.task)
        person = None if ":" in self.to or self.to.startswith("#") else self._person(call)
        due = due_time(call, self.reply_by, call.work.turn.began) if self.reply_by else None
        if due and not task:
            raise RelayError("reply_by needs a task, where the follow-up is kept.")
        text = await call.checked(self.text, self.to, task)
        label = person.title if person else self.to
        recipients = list(dict.fromkeys([person.name if person else self.to, *mentioned(call, text)]))
        noted = f", and note it on the task {task}" * bool(task) + f", to chase at or in {self.reply_by}" * bool(due)
        kinds = [ActKind.SEND_MESSAGE, *reach(call, recipients), *[ActKind.EDIT_PAGE] * bool(task)]
        if outbox.rehearses(call.work.event):
            await call.permit(kinds, f"send to {label}{noted}", text)
        place = await outbox.place(await directory.dm(person) if person else self.to)
        self._refuse_misdirected(call, place)
        outside = place.audience is Audience.OUTSIDERS
        exact = label if label == place.surface else f"{label} ({place.surface})"
        await call.permit(kinds + [ActKind.MESSAGE_OUTSIDER] * outside, f"send to {exact}{noted}", self.text)
        opens_thread = bool(task) and place.surface.startswith(("slack:dm:", "slack:channel:"))
        # Outsiders get the words that were approved, without the titles and addresses that links would add.
        text, mention = (self.text, directory.mention_person) if outside else (text, directory.mention)
        message = Outgoing(f"{text}\n\n{REPLY_HERE}" if opens_thread else text, mention)
        with outbox.sending(place.room or place.surface):
            posted = await outbox.post(call.step, place.surface, message)
            call.effects.told += recipients
            where = literal(label) if person or self.to.startswith("#") else f"on {_short(place.surface)}"
            call.effects.done.append(
                f"{'Posted' if where.startswith('on ') else 'Told'} {where}: {literal(self.reason)}"
            )
            trouble = await self._record(call, task, person, posted.surface, due, bind=opens_thread) if task else ""
        return f"Sent. Replies arrive on {posted.surface}.{trouble}"

    def _person(self, call: Call) -> Entry:
        return call.services.directory.person(self.to.lstrip("@")) or call.services.graph.index.require(
            self.to, Kind.PERSON
        )

    def _refuse_misdirected(self, call: Call, place: Place) -> None:
        refuse_quiet(call, place)
        if platform_of(place.surface) == "terminal":
            raise RelayError("Nobody reads the terminal. Give a person, a #channel or an issue.")
        if place.surface == call.work.event.surface and not self.reply_by and not place.surface.startswith("slack:dm:"):
            raise RelayError("That is this event's own surface. Put it in your reply instead.")

    async def _record(
        self, call: Call, task: str, person: Entry | None, surface: str, due: datetime | None, *, bind: bool
    ) -> str:
        waiting_for = person.name if person else self._addressee(call, await call.services.graph.read(task), surface)
        whom = f"[[{waiting_for}]] in " if waiting_for else ""
        reason = " ".join(self.reason.split())
        operations: list[Operation] = [
            Append("Told", f"- {call.work.turn.began:%Y-%m-%d %H:%M} {whom}{surface}: {reason}")
        ]
        operations += [Bind(surface)] if bind else []
        operations += [follow_up(call, due, f"{reason} (asked in {surface})", waiting_for)] if due else []
        return await call.record(task, operations)

    def _addressee(self, call: Call, task: Page, surface: str) -> str:
        """Whom a message to a surface is for: the first person it mentions, or whom that thread was opened with."""
        earlier = (line for line in task.section("Told").splitlines() if f"]] in {surface}:" in line)
        return next(iter(mentioned(call, self.text) or mentioned(call, next(earlier, ""))), "")


def _short(surface: str) -> str:
    return surface.rpartition(":")[2] if platform_of(surface) == "linear" else "Slack"


class PlatformTool(Tool):
    @classmethod
    def available(cls, services: Services) -> bool:
        return len(services.platforms) > 1  # The terminal is always there.


class ReadSurface(PlatformTool):
    """Read the latest messages of a thread, #channel or issue. DMs and private channels can be read only from there."""

    surface: str

    async def run(self, call: Call) -> str:
        outbox = call.services.outbox
        place = await outbox.place(self.surface)
        if not call.work.may_read(place):
            raise RelayError(f"{place.surface} is private. Use what its task records, or ask the person.")
        messages = await outbox.platform(place.surface).read(place.surface, 30)
        chars_each = max(limits.TOOL_OUTPUT_CHARS // (len(messages) + 1) - 80, 400)
        return (
            transcript(call.services, platform_of(place.surface), messages, chars_each)
            or "Nothing has been said there."
        )


class LookupUser(PlatformTool):
    """Find someone who has no page yet in Slack and Linear, by name, e-mail or id. One clear match gets a page."""

    query: str = Field(min_length=2)

    async def run(self, call: Call) -> str:
        services, rows = call.services, []
        found = [user for platform in services.platforms.values() for user in await platform.find_users(self.query)]
        clear = len({user.email.lower() or user.id for user in found}) == 1
        for user in found[:10]:
            page = services.graph.index.person_for(user.platform, user.id)
            if not page and clear and user.sender is Sender.MEMBER and call.work.event.audience is Audience.TEAM:
                page = await call.work.enrol(user, call.step.part(user.id).act, call.work.asker)
            facts = ", ".join(filter(None, (user.role, user.email, user.sender, f"{user.platform} id {user.id}")))
            rows.append(f"- {f'[[{page.name}]] ' if page else ''}{user.name}: {facts}")
        return "\n".join(rows) or "Nobody matches. Try part of the name, or the e-mail address."


class StaySilent(Tool):
    """End the turn with no reply: for chatter, thanks, or when you have nothing new to say."""

    reason: str

    async def run(self, call: Call) -> str:
        return "No reply is sent."
