"""Taking the texts out of the decision log's old days. Who, when, where and the cost stay."""

import asyncio
import logging
from datetime import UTC, timedelta
from itertools import takewhile
from pathlib import Path

import orjson

from relay.core.files import write_whole
from relay.engine.journal import Journal
from relay.engine.log import Line, log_files, without_content
from relay.engine.store.protocol import LINES_AT_ONCE, ReplaceLine

logger = logging.getLogger(__name__)

_DONE, _THROUGH = "expired days", "expired through"
_QUOTING = {"change": "summary", "problem": "why", "waiting": "why", "first_look": "why"}
"""By kind of line, a field that is no secret from the team, but can quote a person, a page or a service's error."""


async def expire_texts(journal: Journal, folder: Path, days: int) -> None:
    """A day's file is read again only if it has changed since, as when a backup was put in its place."""
    oldest_kept = journal.clock.now().astimezone(UTC).date() - timedelta(days=days)
    if journal.is_shared:
        await _expire_rows(journal, folder, oldest_kept.isoformat())
        return
    before, done = journal.get(_DONE) or {}, {}
    for path in log_files(folder):
        if path.stem < oldest_kept.isoformat():
            try:
                done[path.stem] = await asyncio.to_thread(_expire, path, before.get(path.stem))
            except OSError as error:
                logger.error("%s keeps its texts, as it cannot be rewritten (%s). Check the disk.", path, error)
    if done != before:
        batch = journal.batch()
        batch.put(_DONE, "", done)
        await journal.commit(batch)


async def _expire_rows(journal: Journal, folder: Path, oldest_kept: str) -> None:
    """Every replica's files follow the rows."""
    while rows := await journal.lines(journal.get(_THROUGH) or 0, LINES_AT_ONCE):
        if not (old := list(takewhile(lambda row: orjson.loads(row[1])["at"] < oldest_kept, rows))):
            return
        batch = journal.batch()
        batch.writes += [ReplaceLine(seq, new) for seq, row in old if (new := _cleaned(folder, row).rstrip()) != row]
        batch.put(_THROUGH, "", old[-1][0])
        await journal.commit(batch)


def _expire(path: Path, done: str | None) -> str | None:
    """Returns the version of the file that has no texts."""
    if (version := _version(path)) == done:
        return done
    stored = path.read_bytes()
    cleaned = b"".join(_cleaned(path, row) for row in stored.splitlines() if row.strip())
    if _version(path) != version:  # The log is catching up from the journal, and must lose no line.
        return None
    if cleaned != stored:
        write_whole(path, cleaned)
    return _version(path)


def _version(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def _cleaned(path: Path, row: bytes) -> bytes:
    try:
        line: Line = orjson.loads(row)
        kept = without_content(line)
        kept.pop(_QUOTING.get(line["kind"], ""), None)
    except (orjson.JSONDecodeError, AttributeError, KeyError):
        logger.warning("%s has a line that cannot be read. It is dropped, since it may hold a text.", path)
        return b""
    return (row if kept == line else orjson.dumps(kept | {"expired": True})) + b"\n"
