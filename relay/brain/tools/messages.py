"""Reading conversations, finding people, and saying nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import Field

from relay.brain.desk.excerpts import transcript
from relay.brain.tools.call import Call
from relay.brain.tools.tool import Tool
from relay.brain.work import attach
from relay.core import limits
from relay.core.errors import RelayError
from relay.core.events import Sender
from relay.core.surfaces import platform_of
from relay.incident.people import People
from relay.policy.directory import Directory
from relay.policy.redaction import Redactor
from relay.policy.surfaces import Surfaces, sources_of


@dataclass(frozen=True)
class ConversationTools:
    surfaces: Surfaces
    directory: Directory
    people: People
    redactor: Redactor

    def tools(self) -> Sequence[type[Tool]]:
        return [ReadSurface, LookupUser]


class ReadSurface(Tool):
    """Read the latest messages of a channel thread, #channel or issue. Never a DM, its threads or a private channel."""

    surface: str

    async def run(self, call: Call, uses: ConversationTools) -> str:
        place = await uses.surfaces.place(self.surface)
        if place.shown_in and place.surface != call.work.event.surface:
            place = await uses.surfaces.place(place.shown_in)
        if not call.work.may_read(place):
            raise RelayError(f"{place.surface} is private. Use what its task records, or ask the person.")
        messages = await uses.surfaces.read(place.surface, place.room, 30, call.work.event)
        call.effects.drew_on += sources_of(place.surface, place.room, messages)
        platform = platform_of(place.surface)
        attached = attach(platform, (file for each in messages for file in each.files), call.work.effects.attached)
        call.effects.attached += attached.values()
        chars_each = max(limits.TOOL_OUTPUT_CHARS // (len(messages) + 1) - 80, 400)
        return (
            transcript(uses.directory, uses.redactor, platform, messages, chars_each, attached)
            or "Nothing has been said there."
        )


class LookupUser(Tool):
    """Find someone who has no page yet in Slack and Linear, by name, e-mail or id. One clear match gets a page."""

    query: str = Field(min_length=2)

    async def run(self, call: Call, uses: ConversationTools) -> str:
        found, rows = await uses.directory.find_users(self.query), []
        clear = len({user.email.lower() or user.id for user in found}) == 1
        for user in found[:10]:
            page = uses.directory.user(user.platform, user.id)
            if not page and clear and user.sender is Sender.MEMBER and call.may_note:
                page = await uses.people.enrol(call.step.part(user.id), user, call.work.behalf)
            facts = ", ".join(filter(None, (user.role, user.email, user.sender, f"{user.platform} id {user.id}")))
            rows.append(f"- {f'[[{page.name}]] ' if page else ''}{user.name}: {facts}")
        return "\n".join(rows) or "Nobody matches. Try part of the name, or the e-mail address."


class Silence:
    def tools(self) -> Sequence[type[Tool]]:
        return [StaySilent]


class StaySilent(Tool):
    """End the turn with no reply: for chatter, thanks, or when you have nothing new to say."""

    reason: str

    async def run(self, call: Call, uses: Silence) -> str:
        return "No reply is sent."
