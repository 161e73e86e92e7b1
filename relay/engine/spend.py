"""What the model's calls used and cost."""

from contextlib import closing
from dataclasses import astuple
from datetime import date
from pathlib import Path
from typing import Any, Literal

from relay.core.usage import Usage
from relay.engine.database import connect
from relay.engine.journal import Batch, Journal


def record_spend(batch: Batch, turn: str, day: date, model: str, person: str, usage: Usage) -> None:
    sums = ("calls", "input", "output", "cache_read", "cache_write", "seconds", "cost", "counted")
    batch.execute(
        "INSERT INTO spend VALUES (?, ?, ?, ?, '', 1, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
        + ", ".join(f"{column} = {column} + excluded.{column}" for column in sums),
        *(turn, day.isoformat(), model, person, *astuple(usage)),
    )
    batch.execute(
        "INSERT INTO daily_spend VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET counted = counted + excluded.counted",
        *(day.isoformat(), person, usage.counted),
    )


def charge_to_task(batch: Batch, turn: str, task: str) -> None:
    """A turn may only learn its task near its end, so this covers its earlier calls too."""
    batch.execute("UPDATE spend SET task = ? WHERE turn = ?", task, turn)


def spent_on(journal: Journal, day: date) -> dict[str, float]:
    """By person."""
    return dict(journal.database.read("SELECT person, counted FROM daily_spend WHERE day = ?", day.isoformat()))


def spend_report(
    journal_path: Path, by: Literal["day", "task", "person", "model"], since: date
) -> list[dict[str, Any]]:
    query = f"""SELECT {by}, sum(calls) AS calls, sum(input) AS input, sum(output) AS output,
                       sum(cache_read) AS cache_read, sum(cache_write) AS cache_write,
                       round(sum(seconds), 1) AS seconds, round(sum(cost), 6) AS cost,
                       sum(iif(cost IS NULL, calls, 0)) AS unpriced_calls
                FROM spend WHERE day >= ? GROUP BY 1 ORDER BY 1"""
    with closing(connect(journal_path)) as db:
        rows = db.execute(query, (since.isoformat(),))
        return [dict(zip((column[0] for column in rows.description), row, strict=True)) for row in rows]
