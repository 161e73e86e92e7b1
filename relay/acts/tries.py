"""Writes whose repeat only a look-up guards. One that got no answer may land after the look-up has missed it."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from relay.core import limits
from relay.core.codec import from_json, to_json
from relay.core.errors import RelayError, Transient, Unanswered
from relay.core.messages import ActKey
from relay.engine.journal import Batch, Journal

KEPT = timedelta(days=400)
"""Of acts that never ended. It holds no content, and must outlast a clock that leaps ahead."""
GATEWAY_SECONDS = 8
"""An error that takes longer may be from a gateway that gave up, while the service behind it works on."""
FRESH_SECONDS = 2
"""How long ago this replica may last have asked whether it leads, when it sends."""


@dataclass(frozen=True)
class Try:
    """An act's latest write, stored before it is sent."""

    first: datetime
    """When the act's first write was sent."""
    at: datetime
    uptime: float
    """The machine's monotonic clock, which nobody sets."""
    part: str | None
    """What was sent. None once the service has refused it."""


class Tries:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._lands_by: dict[str, float] = {}

    def guard(self, act: ActKey) -> ActKey:
        """The key for one try. What may be sent again is decided now, since the look-up must come after that."""
        earlier = self._stored(act.key) if act.repeat else None
        seconds = self._seconds_left(act.key, earlier) if earlier else 0
        unsure = earlier.part if earlier and seconds > 0 else None
        writing = partial(self._writing, act.key, unsure, seconds)
        return replace(act, since=earlier.first if earlier else None, writing=writing)

    def forget(self, act: ActKey, batch: Batch) -> None:
        self._lands_by.pop(act.key, None)
        batch.delete("try", act.key)

    def _seconds_left(self, key: str, earlier: Try) -> float:
        """Of another process's try, the clock that shows less time gone is believed: the other may have jumped."""
        if key not in self._lands_by:
            gone = min((self._journal.clock.now() - earlier.at).total_seconds(), time.monotonic() - earlier.uptime)
            self._lands_by[key] = time.monotonic() + limits.WRITE_SECONDS - max(gone, 0)
        return self._lands_by[key] - time.monotonic()

    @asynccontextmanager
    async def _writing(self, key: str, unsure: str | None, seconds: float, part: str) -> AsyncIterator[None]:
        if part == unsure:
            raise Transient("An earlier try got no answer, and may still arrive.", retry_within=seconds)
        now, earlier = self._journal.clock.now(), self._stored(key)
        this = Try(min(earlier.first, now) if earlier else now, now, time.monotonic(), part)
        await self._store(key, this)
        asked = this.uptime
        while time.monotonic() - asked > FRESH_SECONDS:  # It may have been frozen, and its successor may have sent it.
            asked = time.monotonic()
            await self._journal.confirm_lead()
        self._lands_by[key] = time.monotonic() + limits.WRITE_SECONDS
        try:
            yield
        except (Transient, RelayError) as error:
            if _is_refusal(error, time.monotonic() - this.uptime):
                await self._store(key, replace(this, part=None))
            raise

    def _stored(self, key: str) -> Try | None:
        stored = self._journal.get("try", key)
        return from_json(Try, stored) if stored else None

    async def _store(self, key: str, this: Try) -> None:
        batch = self._journal.batch()
        batch.put("try", key, to_json(this), keep=KEPT)
        await self._journal.commit(batch)


def _is_refusal(error: Transient | RelayError, seconds: float) -> bool:
    if isinstance(error, RelayError) or error.retry_after is not None:
        return True
    return not isinstance(error, Unanswered) and seconds < GATEWAY_SECONDS
