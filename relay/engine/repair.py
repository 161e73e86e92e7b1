"""The way back from a damaged journal: keep all that can be read, and name what cannot."""

import shutil
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

import orjson

from relay.engine.database import INCOMPLETE
from relay.engine.journal import KEYS_KEPT
from relay.engine.log import Line, read_log
from relay.engine.store.protocol import (
    Damaged,
    FinishEvent,
    JoinTurn,
    NumberLinesAfter,
    PutRecord,
    RememberEvent,
    Store,
    Write,
)
from relay.engine.store.sqlite import SqliteStore, salvage

_SPEND = "Some spend is lost, so budgets and `relay usage` count too little."
_LOSSES = {
    "events": "Some events could not be read. Those that the decision log shows as handled will not run again.",
    "steps": "Some steps are lost, so a turn that was under way will ask the model again, and may act differently.",
    "log": "The latest lines of the decision log may be lost.",
    "records": "Some switches, approvals or marks are lost. Those that the log shows come back at the next start. "
    "If there were private incidents, their pages may be lost too. They are not in git: only a backup has them.",
    "spend": _SPEND,
    "daily_spend": _SPEND,
}


def repair(journal: Path, log_folder: Path, now: datetime) -> list[str]:
    """Returns what to tell the operator. The caller holds the workspace."""
    if not journal.exists():
        return ["There is no journal to repair."]
    with suppress(Damaged), closing(SqliteStore(journal)) as store:
        store.verify()
        return ["The journal is sound. Nothing was changed."]
    kept, repaired = journal.with_name(f"damaged-{now:%Y%m%dT%H%M%S}.db"), journal.with_name("repaired.db")
    for suffix in ("", "-wal"):
        Path(f"{repaired}{suffix}").unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            shutil.copy2(f"{journal}{suffix}", f"{kept}{suffix}")
    incomplete = salvage(journal, repaired)
    report = list(dict.fromkeys(_LOSSES[table] for table in incomplete))
    with closing(SqliteStore(repaired)) as store:
        report += [
            f"Event {line['event']} of {line['at']} on {line['surface']} is lost. Ask its sender to repeat it."
            for line in _reconcile(store, log_folder, now)
        ]
        _separate_turns(store, steps_lost="steps" in incomplete)
        if report:
            store.write([PutRecord(kind, "", orjson.dumps(True)) for kind in ("paused", INCOMPLETE)])
            report.append("Relay is paused. Start it, see to the above, then run `relay resume`.")
    for suffix in ("-wal", "-shm"):
        Path(f"{journal}{suffix}").unlink(missing_ok=True)
    repaired.replace(journal)
    return [
        *(report or ["Nothing was lost. Start Relay."]),
        f"The damaged file is kept as {kept}. It holds the text of messages: delete it once all is well.",
    ]


def _reconcile(store: Store, log_folder: Path, now: datetime) -> list[Line]:
    """Make known again what the log shows as handled. Returns the acceptance of each other event that is gone."""
    unfinished: dict[str, Line] = {}
    writes: list[Write] = []
    numbered = 0
    for line in read_log(log_folder):
        numbered = line["seq"]
        if line["kind"] == "accepted":
            unfinished[line["event"]] = line
        elif line["kind"] in ("outcome", "ignored") and (accepted := unfinished.pop(line.get("event", ""), None)):
            at = datetime.fromisoformat(accepted["at"])
            if at > now - KEYS_KEPT:
                writes += [RememberEvent(line["event"], at.timestamp()), FinishEvent(line["event"])]
    store.write([*writes, NumberLinesAfter(numbered)])
    return [line for event_id, line in unfinished.items() if not store.knows(event_id)]


def _separate_turns(store: Store, *, steps_lost: bool) -> None:
    """An event that joined a turn gets one of its own if that turn can no longer be replayed up to it."""
    rows = store.events("pending") + store.events("parked")
    whole = set() if steps_lost else {row.id for row in rows}
    store.write(
        [JoinTurn(row.id, row.body, row.id, "", row.began) for row in rows if row.began and row.turn not in whole]
    )
