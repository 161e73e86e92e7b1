"""What a scenario's Prometheus holds."""

import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Annotated

from pydantic import Field

from relay.sandbox.scenario.document import Strict
from relay.sandbox.scenario.fields import Moment

MINUTE = timedelta(minutes=1)
Number = Annotated[float, Field(allow_inf_nan=False)]


class Metric(Strict):
    name: Annotated[str, Field(pattern=r"^[A-Za-z_:][\w:]*$")]
    labels: dict[str, str] = Field(default_factory=dict)
    levels: dict[Moment, Number] = Field(min_length=1)
    """Each holds from its moment until the next."""
    noise: Number = Field(default=0, ge=0, le=1)
    """How far a point may stray, as a share of its level."""

    def points(self, start: datetime, end: datetime) -> Iterator[tuple[datetime, float]]:
        """One a minute, the same in every play."""
        chance, at = random.Random(self.name), max(start, min(self.levels))
        while at <= end:
            level = self.levels[max(since for since in self.levels if since <= at)]
            yield at, round(level * (1 + chance.uniform(-self.noise, self.noise)), 6)
            at += MINUTE
