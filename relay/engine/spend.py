"""What the model's calls used and cost."""

from contextlib import closing
from datetime import date
from pathlib import Path
from typing import Any

from relay.core.usage import Usage
from relay.core.viewpoint import viewpoint
from relay.engine.journal import Batch
from relay.engine.store import open_store
from relay.engine.store.protocol import AddSpend, ChargeTurn, Grouping


def record_spend(batch: Batch, turn: str, day: date, model: str, person: str, usage: Usage) -> None:
    batch.writes.append(AddSpend(turn, day, model, person, usage))


def charge_to_task(batch: Batch, turn: str, task: str) -> None:
    """A turn may only learn its task near its end, so this covers its earlier calls too."""
    batch.writes.append(ChargeTurn(turn, "" if viewpoint() else task))


def spend_report(location: Path, by: Grouping, since: date) -> list[dict[str, Any]]:
    """It blocks, and works beside a running Relay."""
    with closing(open_store(location)) as store:
        return store.spend_report(by, since)
