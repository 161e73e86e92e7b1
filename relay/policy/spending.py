"""Spend under the tasks and people that the graph knows today. `relay usage` and the board both show this."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from relay.engine.spend import IF_KNOWN, Row, stored_spend
from relay.engine.store.address import Location
from relay.engine.store.protocol import Grouping
from relay.graph import Kind
from relay.graph.index import Index

NO_TASK = "No single task, or a private one"
_COUNTS = ("calls", "input", "output", "cache_read", "cache_write")


async def spending(journal: Location, index: Index, by: Grouping, first: date, last: date = date.max) -> list[Row]:
    """Days are UTC days. Every grouping adds up to the same total."""
    groups: defaultdict[str, list[Row]] = defaultdict(list)
    for row in await asyncio.to_thread(stored_spend, journal, by, first, last):
        name = row[by]
        groups[_task(index, name) if by == "task" else _person(index, name) if by == "person" else name].append(row)
    return [rows[0] | (total(rows) if rows[1:] else {}) | {by: name} for name, rows in sorted(groups.items())]


def total(rows: Sequence[Row]) -> Row:
    costs = [row["cost"] for row in rows if row["cost"] is not None]
    return {name: sum(row[name] for row in rows) for name in _COUNTS} | {
        "seconds": round(sum(row["seconds"] for row in rows), 1),
        "cost": round(sum(costs), 6) if costs or not rows else None,
        "unpriced_calls": sum(row["unpriced_calls"] for row in rows),
    }


def spender(name: str) -> str:
    """In words, for what is no person's page: much of Relay's work is asked for by nobody."""
    match name.split(":", 1):
        case ["timer"]:
            return "Relay's follow-ups and updates"
        case ["alert", source]:
            return f"Alerts from {source}"
        case ["api", source]:
            return f"API: {source}"
    return name


def _task(index: Index, stored: str) -> str:
    """A merged task's costs pass to the one that carries on. One that was deleted keeps its name."""
    name = stored.removeprefix(IF_KNOWN)
    page = (index.task_for(name) or index.get(name)) if name else None
    if page and page.kind is Kind.TASK and not page.private:
        return index.task(page.name).name if page.merged_into else page.name
    return "" if stored.startswith(IF_KNOWN) else stored


def _person(index: Index, stored: str) -> str:
    """Someone is charged under their platform's id until they have a page."""
    platform, _, user = stored.partition(":")
    return page.name if user and (page := index.person_for(platform, user)) else stored
