"""The command line as a platform. Nothing is sent anywhere: the asker follows the turn's log lines."""

import uuid
from collections.abc import Sequence
from datetime import datetime

from relay.events import (
    Act,
    Audience,
    Event,
    Intent,
    Message,
    Outgoing,
    Place,
    Posted,
    Profile,
    Sender,
    Surface,
)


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


class Terminal:
    name = "terminal"

    async def start(self) -> None: ...

    async def close(self) -> None: ...

    async def inspect(self, event: Event) -> Event:
        return event

    async def acknowledge(self, event: Event) -> None: ...

    async def dismiss(self, event: Event, act: Act) -> None: ...

    async def place(self, address: str) -> Place:
        return Place(surface=address, audience=Audience.TEAM, private=True, direct=True)

    async def post(self, surface: Surface, message: Outgoing, act: Act, answering: Event | None = None) -> Posted:
        return Posted(id=act.key, surface=surface)

    async def edit(self, posted_id: str, message: Outgoing) -> None: ...

    async def read(self, surface: Surface, limit: int) -> list[Message]:
        return []

    async def profile(self, user_id: str) -> Profile | None:
        return None

    async def find_users(self, query: str) -> list[Profile]:
        return []

    async def missed(self, since: datetime, surfaces: Sequence[Surface]) -> list[Event]:
        return []
