"""Which blobs hold which terms. Keyed by content, so a new commit costs only the files that it changed."""

import json
import os
import sqlite3
import subprocess
import sys
import zlib
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from relay.code.locate import terms
from relay.code.objects import Objects
from relay.core.errors import RelayError

BATCH_BYTES = 4_000_000
BATCH_BLOBS = 2048  # A batch owns this many ids, so its postings can be written whole: one row for each term.
WORKERS = min(4, os.cpu_count() or 1)

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA cache_size = -16000;
CREATE TABLE IF NOT EXISTS batches (id INTEGER PRIMARY KEY AUTOINCREMENT);
CREATE TABLE IF NOT EXISTS blobs (id INTEGER PRIMARY KEY, hash TEXT UNIQUE, length INTEGER, imports TEXT);
CREATE TABLE IF NOT EXISTS postings (term TEXT, batch INTEGER, counts TEXT, PRIMARY KEY (term, batch)) WITHOUT ROWID;
"""
# SQLite unpacks and packs the JSON, so the bulk of the work runs without Python's lock.
_ADD_BLOBS = """
INSERT OR IGNORE INTO blobs
SELECT json_extract(value, '$[0]'), key, json_extract(value, '$[1]'), json_extract(value, '$[2]') FROM json_each(?)
"""
_ADD_POSTINGS = "INSERT INTO postings SELECT key, ?, value FROM json_each(?)"
_BLOBS = """
SELECT json_group_object(hash, json_array(id, length, imports)) FROM blobs
WHERE hash IN (SELECT value FROM json_each(?))
"""
_POSTINGS = """
SELECT term, group_concat(counts) FROM postings WHERE term IN (SELECT value FROM json_each(?)) GROUP BY term
"""


class Blob(NamedTuple):
    id: int
    length: int  # In words. 0 for a binary or minified file.
    imports: str


class Index:
    """Use it from one thread at a time."""

    def __init__(self, cache: Path | None) -> None:
        self._cache = cache
        self._stopping = False

    @cached_property
    def _db(self) -> sqlite3.Connection:
        file = _file_in(self._cache) if self._cache else ":memory:"
        db = sqlite3.connect(file, timeout=30, check_same_thread=False)
        db.executescript(_SCHEMA)
        return db

    def blobs(self, repositories: Iterable[tuple[Objects, Mapping[str, int]]]) -> dict[str, Blob]:
        """Look these blobs up, first indexing those that are new. Each repository comes with its blobs' sizes."""
        known: dict[str, Blob] = {}
        new: set[str] = set()
        running: deque[tuple[int, Future[str]]] = deque()
        with ThreadPoolExecutor(WORKERS) as pool:
            for objects, sizes in repositories:
                known |= self._known(sizes)
                for batch in _batches({blob: sizes[blob] for blob in sizes if blob not in known and blob not in new}):
                    new.update(batch)
                    with self._db:
                        number = self._db.execute("INSERT INTO batches DEFAULT VALUES").lastrowid or 0
                    running.append((number, pool.submit(_extract, objects, batch, number * BATCH_BLOBS)))
                    if len(running) > WORKERS:
                        self._store(*running.popleft())
            while running:
                self._store(*running.popleft())
        return known | self._known(new)

    def postings(self, wanted: Iterable[str]) -> Iterator[tuple[str, dict[int, int]]]:
        for term, counts in self._db.execute(_POSTINGS, [json.dumps(list(wanted))]).fetchall():
            numbers = json.loads(f"[{counts}]")
            yield term, dict(zip(numbers[::2], numbers[1::2], strict=True))

    def prune(self, live: Collection[int]) -> bool:
        """Forget old versions of files, once they outnumber the current ones. Returns whether it did."""
        if self._db.execute("SELECT count(*) FROM blobs").fetchone()[0] <= 2 * len(live):
            return False
        blobs, batches = json.dumps(list(live)), json.dumps(list({blob // BATCH_BLOBS for blob in live}))
        with self._db:
            self._db.execute("DELETE FROM postings WHERE batch NOT IN (SELECT value FROM json_each(?))", [batches])
            self._db.execute("DELETE FROM blobs WHERE id NOT IN (SELECT value FROM json_each(?))", [blobs])
            self._db.execute("DELETE FROM batches")
        return True

    def stop(self) -> None:
        """Any thread may call this. Indexing ends after the batch that it is on."""
        self._stopping = True

    def close(self) -> None:
        if db := vars(self).pop("_db", None):
            db.close()

    def _store(self, batch: int, extracting: Future[str]) -> None:
        blobs, _, postings = extracting.result().partition("\n")
        if self._stopping:
            raise RelayError("Relay is shutting down: ask again once it is back.")
        with self._db:
            self._db.execute(_ADD_BLOBS, [blobs])
            self._db.execute(_ADD_POSTINGS, [batch, postings])

    def _known(self, blobs: Iterable[str]) -> dict[str, Blob]:
        (found,) = self._db.execute(_BLOBS, [json.dumps(list(blobs))]).fetchone()
        return {blob: Blob(*row) for blob, row in json.loads(found).items()}


def _file_in(cache: Path) -> Path:
    """Named after the code that fills it, so that an upgrade never reads terms of another kind."""
    file = cache / f"locate-{zlib.crc32(Path(terms.__file__).read_bytes() + _SCHEMA.encode()):08x}.sqlite"
    cache.mkdir(parents=True, exist_ok=True)
    for other in cache.glob("locate-*.sqlite*"):
        if not other.name.startswith(file.name):
            other.unlink(missing_ok=True)
    return file


def _batches(sizes: Mapping[str, int]) -> Iterator[list[str]]:
    batch, total = [], 0
    for blob, size in sizes.items():
        batch.append(blob)
        total += size
        if total >= BATCH_BYTES or len(batch) == BATCH_BLOBS:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def _extract(objects: Objects, blobs: list[str], first_id: int) -> str:
    command = [sys.executable, "-I", "-S", terms.__file__, str(first_id)]
    needed = {name: value for name, value in os.environ.items() if name.startswith(("LD_", "DYLD_"))}  # No secret.
    done = subprocess.run(command, input=objects.batch(blobs), stdout=subprocess.PIPE, check=True, env=needed)
    return done.stdout.decode()
