"""Reading all of a long list. One that needs more calls than the rate limit allows must not start over."""

import time
from typing import Any

from relay.core.errors import Transient
from relay.platforms.slack.api import Api, Refused

PAUSE_SECONDS = 600
"""After this long without a new page, the earlier ones are stale."""


class Listing:
    def __init__(self, api: Api, method: str, field: str, **arguments: Any) -> None:
        self._api, self._method, self._field, self._arguments = api, method, field, arguments
        self._paused: tuple[list[Any], str] = ([], "")
        self._paused_until = 0.0

    @property
    def interrupted(self) -> bool:
        return bool(self._paused[1]) and time.monotonic() < self._paused_until

    async def all(self) -> list[Any]:
        """After `Transient`, the next call goes on from the page that failed."""
        items, cursor = self._paused if self.interrupted else ([], "")
        self._paused = ([], "")
        try:
            async for page, following in self._api.pages(self._method, self._field, cursor, **self._arguments):
                items, cursor, self._paused_until = items + page, following, time.monotonic() + PAUSE_SECONDS
        except Transient:
            self._paused = (items, cursor)
            raise
        except Refused as refusal:
            if refusal.code == "invalid_cursor" and cursor:
                raise Transient(f"Slack has forgotten where {self._method} had got to.") from None
            raise
        return items
