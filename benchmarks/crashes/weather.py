"""What goes wrong besides the kills: failing services, and Relay's clock."""

import asyncio
import random
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks.crashes.forker import SHIFTS
from benchmarks.crashes.traps import OPERATIONS
from relay.core.clock import Clock
from relay.sandbox.standin import Call, Fault

# Percent of the calls of each sort.
WRITES = {"drop_answer": 8, "slow": 6, "slow_answer": 6, "rate_limit": 4, "down": 2, "drop_request": 2}
MODEL_CALLS = {"rate_limit": 1, "down": 1, "drop_answer": 1}
READS = {"rate_limit": 1.5, "down": 0.5, "drop_answer": 0.5}
SLOW_SECONDS = (0.3, 1, 3, 18, 40)
JUMPS = (-26 * 3600, -3600, -120, 240, 3600, 26 * 3600)


class Weather(Clock):
    """It is also the stand-ins' clock, which is always right."""

    def __init__(self, folder: Path, chance: random.Random) -> None:
        self.counts = Counter[str]()
        self.calm = False
        self._chance = chance
        self._file = folder / "shifts"
        self._file.write_bytes(SHIFTS.pack(0, 0))
        self._skipped = 0.0
        self._held: list[asyncio.Event] = []

    def now(self) -> datetime:
        return super().now() + timedelta(seconds=self._skipped)

    def fault(self, call: Call) -> Fault | None:
        effect = OPERATIONS.get(call.operation)
        odds = MODEL_CALLS if effect == "model-call" else WRITES if effect else READS
        kind: Any = self._chance.choices([*odds, None], [*odds.values(), 100 - sum(odds.values())])[0]
        if self.calm or not kind:
            return None
        self.counts[f"faults: {kind}"] += 1
        if not kind.startswith("slow"):
            return Fault(kind)
        self._held.append(over := asyncio.Event())
        asyncio.get_running_loop().call_later(self._chance.choice(SLOW_SECONDS), over.set)
        return Fault(kind, until=over)

    async def skip(self, seconds: float) -> None:
        """Let more time pass than any request is held for, without waiting. Only while Relay is dead."""
        assert seconds > max(SLOW_SECONDS)
        for _ in range(2):  # A request that the dead server had just sent may still be coming in.
            await asyncio.sleep(0.03)
            while self._held:
                self._held.pop().set()
        await asyncio.sleep(0.01)
        self._skipped += seconds
        self.set_clock(0)

    def maybe_jump(self) -> None:
        if self._chance.random() < 0.15:
            self.counts["clock jumps"] += 1
            self.set_clock(self._chance.choice(JUMPS))

    def set_clock(self, seconds_wrong: float) -> None:
        with self._file.open("r+b") as file:
            file.write(SHIFTS.pack(self._skipped, seconds_wrong))
