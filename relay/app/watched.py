"""A platform's health comes from real calls: nothing is probed."""

from collections.abc import Awaitable, Sequence
from datetime import datetime
from typing import Any, TypeVar

from relay.core.errors import RelayError, Transient
from relay.core.events import Event
from relay.core.messages import ActKey, Message, Outgoing, Posted
from relay.core.platforms import Platform
from relay.core.surfaces import Surface
from relay.web.health import CONNECTING, OK

T = TypeVar("T")


class Watched:
    """A platform that remembers how its last call went, among those that no cache can answer."""

    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self.state = CONNECTING

    def __getattr__(self, name: str) -> Any:
        return getattr(self._platform, name)

    async def start(self) -> None:
        await self._watch(self._platform.start(), Transient, RelayError)

    async def missed(self, since: datetime, surfaces: Sequence[Surface]) -> list[Event]:
        return await self._watch(self._platform.missed(since, surfaces), Transient, RelayError)

    # A refusal of these two is usually about the surface, and says nothing of the platform.
    async def post(self, surface: Surface, message: Outgoing, act: ActKey, answering: Event | None = None) -> Posted:
        return await self._watch(self._platform.post(surface, message, act, answering), Transient)

    async def read(self, surface: Surface, limit: int) -> list[Message]:
        return await self._watch(self._platform.read(surface, limit), Transient)

    async def _watch(self, call: Awaitable[T], *faults: type[Exception]) -> T:
        try:
            result = await call
        except faults as error:
            self.state = str(error)
            raise
        self.state = OK
        return result
