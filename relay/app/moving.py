"""Moving a workspace from SQLite to PostgreSQL. One commit decides, and a second run finishes an interrupted one."""

import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import orjson

from relay.core.clock import Clock
from relay.core.errors import RelayError, Transient
from relay.core.files import write_whole
from relay.engine.journal import Journal
from relay.engine.log import read_log
from relay.engine.log_copy import row_of
from relay.engine.store.address import SYNC_MEMORY, Address
from relay.engine.store.belonging import require_belonging
from relay.engine.store.postgres.filling import fill, is_filled
from relay.engine.store.sqlite import SqliteStore
from relay.fixer.records import FIX_RECORD, KEPT
from relay.graph import Graph
from relay.policy.loss import fail_closed_after_loss
from relay.workspace import Workspace


async def move(workspace: Workspace, address: Address, remote: str, clock: Clock) -> bool:
    """False if there was no journal to move. The caller holds the workspace."""
    if not workspace.journal.exists():
        return False
    begun = workspace.moved.read_text() if workspace.moved.exists() else ""
    this_move = begun or uuid.uuid4().hex
    if not is_filled(address, this_move):
        await _bring_up_to_date(workspace, remote, clock)
        with closing(SqliteStore(workspace.journal)) as store:
            store.verify()
            # First, since from the commit on there are two journals, and only one may be served.
            write_whole(workspace.moved, this_move.encode())
            try:
                fill(address, this_move, partial(_rows, workspace, store, clock), store.last_line_number())
            except RelayError:  # Unlike after `Transient`, it is known that nothing was stored.
                workspace.moved.unlink()
                raise
    require_belonging(address, workspace.root, remote, enrol=True)
    SqliteStore(workspace.journal).close()  # The last to close it folds its write-ahead log into the file.
    shutil.rmtree(workspace.fixes, ignore_errors=True)
    workspace.sync_memory.unlink(missing_ok=True)
    workspace.journal.replace(workspace.moved_journal)
    return True


async def _bring_up_to_date(workspace: Workspace, remote: str, clock: Clock) -> None:
    """The log's files get the last lines, a loss is noted, and the remote gets the pages that other replicas need."""
    journal = Journal(workspace.journal, workspace.log, clock, lambda value: value)
    try:
        await fail_closed_after_loss(journal, workspace)
    finally:
        await journal.close()
    graph = await Graph.open(workspace.root, clock)
    try:
        await graph.sync(remote)
    except Transient as error:
        raise RelayError(f"Nothing was moved, as the pages must reach the remote first. {error}") from None
    finally:
        await graph.close()


def _rows(
    workspace: Workspace, store: SqliteStore, clock: Clock, table: str, columns: Sequence[str]
) -> Iterator[Sequence[Any]]:
    if table == "log":
        yield from _log(workspace.log, store)
        return
    yield from store.rows(table, columns)
    if table == "records":
        for path in (*workspace.fixes.glob("*.json"), *workspace.fixes.glob("*.pushing")):
            yield FIX_RECORD, path.name, _json_of(path), (clock.now() + KEPT).timestamp()
        if workspace.sync_memory.exists():
            yield SYNC_MEMORY, "", _json_of(workspace.sync_memory), None


def _log(folder: Path, store: SqliteStore) -> Iterator[tuple[int, bytes]]:
    last = 0
    for line in read_log(folder):
        if line["seq"] <= last:
            raise RelayError(
                f"In {folder}, line {line['seq']} follows {last}. Move the file that is out of order away."
            )
        yield (last := line["seq"]), row_of(line)
    yield from store.lines(last)


def _json_of(path: Path) -> bytes:
    try:
        return orjson.dumps(orjson.loads(path.read_bytes()))
    except orjson.JSONDecodeError:
        raise RelayError(f"{path} is damaged, so nothing was moved. Delete it.") from None
