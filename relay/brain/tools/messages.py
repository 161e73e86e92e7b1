"""Reading conversations, finding people, and saying nothing."""

from pydantic import Field

from relay.brain.desk.excerpts import transcript
from relay.brain.services import Services
from relay.brain.tools.call import Call
from relay.brain.tools.tool import Address, Tool
from relay.core import limits
from relay.core.errors import RelayError
from relay.core.events import Audience, Sender, platform_of


class PlatformTool(Tool):
    @classmethod
    def available(cls, services: Services) -> bool:
        return not services.platforms.keys().isdisjoint(("slack", "linear", "github"))


class ReadSurface(PlatformTool):
    """Read the latest messages of a channel thread, #channel or issue. Never a DM, its threads or a private channel."""

    surface: Address

    async def run(self, call: Call) -> str:
        outbox = call.services.outbox
        place = await outbox.place(self.surface)
        if place.shown_in and place.surface != call.work.event.surface:
            place = await outbox.place(place.shown_in)
        if not call.work.may_read(place):
            raise RelayError(f"{place.surface} is private. Use what its task records, or ask the person.")
        messages = await outbox.read(place.surface, 30)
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
