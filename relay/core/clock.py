"""Calendar time. It is injected everywhere, so that a simulated week runs in seconds."""

import asyncio
from datetime import UTC, datetime


class Clock:
    patience = 1.0
    """Multiplies the real seconds after which a turn does without something, or says that it is slow."""

    def now(self) -> datetime:
        return datetime.now(UTC)

    async def sleep_until(self, moment: datetime) -> None:
        # Short sleeps, because the loop's own clock stands still while a machine is suspended.
        while (seconds := (moment - self.now()).total_seconds()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(min(seconds, 60))
