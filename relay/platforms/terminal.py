"""The command line as a platform."""

import uuid
from datetime import datetime

from relay.core.events import Audience, Event, Intent, Sender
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
