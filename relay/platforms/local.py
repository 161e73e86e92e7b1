"""A platform with no service behind it. A reply goes only to the decision log, which the asker follows."""

from collections.abc import Sequence
from datetime import datetime

from relay.core.errors import RelayError
from relay.core.events import Audience, Event, File, Ignored
from relay.core.messages import ActKey, Message, Outgoing, Place, Posted, Profile
from relay.core.surfaces import Surface


class Local:
    name: str

    async def start(self) -> None: ...

    async def close(self) -> None: ...

    async def inspect(self, event: Event) -> Event | Ignored:
        return event

    async def acknowledge(self, event: Event) -> None: ...

    async def show_progress(self, event: Event, act: ActKey) -> None: ...

    async def dismiss(self, event: Event, act: ActKey) -> None: ...

    async def place(self, address: str) -> Place:
        return Place(surface=address, audience=Audience.TEAM, private=True, direct=True)

    async def post(self, surface: Surface, message: Outgoing, act: ActKey, answering: Event | None = None) -> Posted:
        return Posted(id=act.key, surface=surface)

    async def edit(self, posted_id: str, message: Outgoing, act: ActKey) -> None: ...

    async def read(self, surface: Surface, limit: int) -> list[Message]:
        return []

    async def download(self, file: File, most_bytes: int) -> bytes:
        raise RelayError("Files cannot be attached here.")

    async def profile(self, user_id: str) -> Profile | None:
        return None

    async def find_users(self, query: str) -> list[Profile]:
        return []

    async def missed(self, since: datetime, surfaces: Sequence[Surface]) -> list[Event]:
        return []
