"""The command line as a platform."""

import uuid
from collections.abc import Callable
from datetime import datetime

from relay.core.errors import RelayError
from relay.core.events import Audience, Event, Ignored, Intent, Sender
from relay.platforms.local import Local


def terminal_event(text: str, person: str, at: datetime, *, command: bool) -> Event:
    surface = f"terminal:run:{uuid.uuid4().hex[:12]}"
    return Event(
        key=surface,
        surface=surface,
        intent=Intent.COMMAND if command else Intent.DM,
        text=text,
        at=at,
        actor=person,
        sender=Sender.MEMBER,
        audience=Audience.TEAM,
    )


class Terminal(Local):
    name = "terminal"
    require_person: Callable[[str], object] = str
    """Raises `RelayError` for a name that is nobody's. It is asked here since only the leader's pages are current."""

    async def inspect(self, event: Event) -> Event | Ignored:
        try:
            if event.actor:
                self.require_person(event.actor)
        except RelayError as error:
            return Ignored(str(error))
        return event
