"""Reading conversations, and saying nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from relay.brain.calls.call import Call
from relay.brain.calls.tool import Tool
from relay.brain.desk.excerpts import transcript
from relay.brain.work import attach
from relay.core import limits
from relay.core.errors import RelayError
from relay.core.events import Audience
from relay.core.messages import Place
from relay.core.surfaces import platform_of
from relay.graph import Graph
from relay.incident.notified import recipient_in
from relay.policy.directory import Directory
from relay.policy.redaction import Redactor
from relay.policy.surfaces import Surfaces, sources_of


@dataclass(frozen=True)
class ConversationTools:
    surfaces: Surfaces
    directory: Directory
    graph: Graph
    redactor: Redactor

    def tools(self) -> Sequence[type[Tool]]:
        return [ReadSurface]


class ReadSurface(Tool):
    """Read a thread, #channel or issue. Of what is private, only the DM threads that you opened on this task."""

    surface: str

    async def run(self, call: Call, uses: ConversationTools) -> str:
        place = await uses.surfaces.place(self.surface)
        if place.shown_in and place.surface != call.work.event.surface:
            place = await uses.surfaces.place(place.shown_in)
        if not (call.work.may_read(place) or await _is_own_thread(call, uses, place)):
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


async def _is_own_thread(call: Call, uses: ConversationTools, place: Place) -> bool:
    """What someone says there is an answer for that task. What they say in a DM of their own is not."""
    bound = uses.graph.index.task_for(place.surface)
    if not (place.direct and bound and bound.name == call.work.turn.task):
        return False
    if place.audience is not Audience.TEAM and not bound.private:
        return False
    return bool(recipient_in(await uses.graph.read(bound.name), place.surface)) and uses.surfaces.is_in(place.surface)


class Silence:
    def tools(self) -> Sequence[type[Tool]]:
        return [StaySilent]


class StaySilent(Tool):
    """End the turn with no reply: for chatter, thanks, or when you have nothing new to say."""

    reason: str

    async def run(self, call: Call, uses: Silence) -> str:
        return "No reply is sent."
