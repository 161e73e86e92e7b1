"""What the model's calls used and cost."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from datetime import date
from typing import Any, TypeAlias

from relay.core.usage import Usage
from relay.engine.journal import Batch
from relay.engine.store import open_store
from relay.engine.store.address import Location
from relay.engine.store.protocol import AddSpend, ChargeTurn, Grouping, UseBudget

Row: TypeAlias = dict[str, Any]

IF_KNOWN = "?"
"""Before a private incident's name or a surface: the turn has a task only once the team's graph leads to one."""
_TOKENS = ("input", "output", "cache_read", "cache_write")


def record_spend(
    batch: Batch, turn: str, day: date, model: str, usage: Usage, *, asker: str, sharing: Sequence[str]
) -> None:
    """Those `sharing` bear equal parts with the asker. The call itself, and the budget it uses, are the asker's."""
    people = list(dict.fromkeys([asker, *sharing]))
    batch.writes.append(UseBudget(day, asker, usage.counted))
    for place, person in enumerate(people):
        batch.writes.append(AddSpend(turn, day, model, person, int(not place), _share(usage, place, len(people))))


def _share(usage: Usage, place: int, parts: int) -> Usage:
    """The parts' whole tokens add up to the call's."""
    tokens = {name: (getattr(usage, name) + place) // parts for name in _TOKENS}
    cost = None if usage.cost is None else usage.cost / parts
    return replace(usage, **tokens, seconds=usage.seconds / parts, cost=cost, counted=usage.counted / parts)


def charge_to_task(batch: Batch, turn: str, task: str) -> None:
    """A turn may only learn its task near its end, so this covers its earlier calls too."""
    batch.writes.append(ChargeTurn(turn, task))


def stored_spend(location: Location, by: Grouping, first: date, last: date) -> list[Row]:
    """Under the names of the time. It blocks, and works beside a running Relay."""
    with closing(open_store(location)) as store:
        return store.spend_report(by, first, last)
