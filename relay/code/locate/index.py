"""Which blobs hold which terms. Keyed by content, so a new commit costs only the files that it changed."""

import json
import os
import sqlite3
import subprocess
import sys
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from relay.code.locate import terms
from relay.code.objects import Objects
from relay.core.errors import RelayError

BATCH_BYTES = 1_500_000
WORKERS = min(4, os.cpu_count() or 1)

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA cache_size = -16000;
CREATE TABLE IF NOT EXISTS blobs (id INTEGER PRIMARY KEY AUTOINCREMENT, hash TEXT UNIQUE, length INTEGER, imports TEXT);
CREATE TABLE IF NOT EXISTS postings (term TEXT, blob INTEGER, count INTEGER, PRIMARY KEY (term, blob)) WITHOUT ROWID;
"""
# SQLite unpacks and packs the JSON, so the bulk of the work runs without Python's lock.
_ADD_BLOBS = """
INSERT OR IGNORE INTO blobs (hash, length, imports)
SELECT key, json_extract(value, '$.length'), json_extract(value, '$.imports') FROM json_each(?)
"""
_ADD_POSTINGS = """
INSERT OR IGNORE INTO postings
SELECT term.key, blobs.id, term.value
FROM json_each(?) AS file CROSS JOIN blobs ON hash = file.key CROSS JOIN json_each(file.value, '$.terms') AS term
ORDER BY 1, 2
"""
_BLOBS = """
SELECT json_group_object(hash, json_array(id, length, imports)) FROM blobs
WHERE hash IN (SELECT value FROM json_each(?))
"""
_POSTINGS = """
SELECT term, json_group_array(blob), json_group_array(count) FROM postings
WHERE term IN (SELECT value FROM json_each(?)) GROUP BY term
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

    def blobs(self, objects: Objects, sizes: Mapping[str, int]) -> dict[str, Blob]:
        """Look these blobs up, first indexing those that are new."""
        known = self._known(sizes)
        batches = _batches({blob: size for blob, size in sizes.items() if blob not in known})
        with ThreadPoolExecutor(WORKERS) as pool:
            running = [pool.submit(_extract, objects, batch) for batch in islice(batches, WORKERS)]
            while running:
                extracted = running.pop(0).result()
                if self._stopping:
                    raise RelayError("Relay is shutting down: ask again once it is back.")
                running += [pool.submit(_extract, objects, batch) for batch in islice(batches, 1)]
                with self._db:
                    self._db.execute(_ADD_BLOBS, [extracted])
                    self._db.execute(_ADD_POSTINGS, [extracted])
        return known | self._known(sizes.keys() - known.keys())

    def postings(self, wanted: Iterable[str]) -> Iterator[tuple[str, dict[int, int]]]:
        for term, blobs, counts in self._db.execute(_POSTINGS, [json.dumps(list(wanted))]).fetchall():
            yield term, dict(zip(json.loads(blobs), json.loads(counts), strict=True))

    def prune(self, live: Collection[int]) -> None:
        """Forget old versions of files, once they outnumber the current ones."""
        if self._db.execute("SELECT count(*) FROM blobs").fetchone()[0] > 2 * len(live):
            keep = [json.dumps(list(live))]
            with self._db:
                self._db.execute("DELETE FROM postings WHERE blob NOT IN (SELECT value FROM json_each(?))", keep)
                self._db.execute("DELETE FROM blobs WHERE id NOT IN (SELECT value FROM json_each(?))", keep)

    def stop(self) -> None:
        """Any thread may call this. Indexing ends after the batch that it is on."""
        self._stopping = True

    def close(self) -> None:
        if db := vars(self).pop("_db", None):
            db.close()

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
        if total >= BATCH_BYTES:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def _extract(objects: Objects, blobs: list[str]) -> str:
    command = [sys.executable, "-I", "-S", terms.__file__]
    return subprocess.run(command, input=objects.batch(blobs), stdout=subprocess.PIPE, check=True).stdout.decode()
