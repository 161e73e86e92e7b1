"""How the journal reaches its store: writes share commits, reads of records are cached, and faults are remembered."""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import ParamSpec, TypeAlias, TypeVar

from relay.core.errors import RelayError, Transient
from relay.engine.log import LogWriter
from relay.engine.store.protocol import (
    Damaged,
    DeleteRecord,
    NumberLinesAfter,
    PutRecord,
    Record,
    ShareRecord,
    Store,
    Write,
)

logger = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")
_Query: TypeAlias = tuple[str | None, int | None]

INCOMPLETE = "incomplete"
"""The record that says that the journal has lost something, until the next start has dealt with that."""
CACHE_BYTES = 4_000_000
_BYTES_PER_ENTRY = 400
_OF_RECORDS = (PutRecord, ShareRecord, DeleteRecord)
VERIFY_AT_START_SECONDS = 0.3
"""How long a start waits for the check of the whole store. After that it goes on in the background."""
VERIFY_EVERY_SECONDS = 3600


class Database:
    """One thread writes, and whatever is waiting shares its next commit. Only the leader may write cached records."""

    def __init__(self, store: Store, log: LogWriter) -> None:
        self.store = store
        self._log = log
        self._outage = self._damage = ""
        self._closed = False
        self._thread, self._verifier = ThreadPoolExecutor(1, "journal"), ThreadPoolExecutor(1, "verify")
        self._verified = -math.inf
        self._waiting: list[tuple[Sequence[Write], asyncio.Future[list[bool]]]] = []
        self._committer: asyncio.Task[None] | None = None
        self._latest: asyncio.Future[list[bool]] | None = None
        self._cache: dict[str, dict[_Query, list[Record]]] = {}
        self._cached_bytes = 0
        self._kinds_being_written: set[str] = set()
        try:
            self.verify_if_due(VERIFY_AT_START_SECONDS)
            self._continue_log()
        except Exception:
            self._shut()
            raise

    @property
    def fault(self) -> str:
        """An outage ends with the next commit that succeeds. Damage stays."""
        return self._damage or self._outage

    def call(self, operation: Callable[P, T], /, *arguments: P.args, **options: P.kwargs) -> T:
        """For every use of the store. A damaged one is not used again: it might lose what Relay acknowledges."""
        if self._damage:
            raise Damaged(self._damage)
        try:
            return operation(*arguments, **options)
        except Damaged as error:
            self._damage = str(error)
            raise
        except Transient as error:
            self._outage = str(error)
            raise

    def records(self, kind: str, now: float, key: str | None, limit: int | None) -> list[Record]:
        found = self._cache.get(kind, {}).get((key, limit))
        if found is None or (found and any(each.expires is not None and each.expires <= now for each in found)):
            found = self.call(self.store.records, kind, now, key=key, limit=limit)
            size = _BYTES_PER_ENTRY + len(key or "") + sum(_BYTES_PER_ENTRY + len(record.value) for record in found)
            if kind not in self._kinds_being_written and size <= CACHE_BYTES:
                if self._cached_bytes + size > CACHE_BYTES:
                    self._cache, self._cached_bytes = {}, 0
                self._cache.setdefault(kind, {})[key, limit] = found
                self._cached_bytes += size
        return found

    async def write(self, writes: Sequence[Write]) -> list[bool]:
        """Returns once they are on disk."""
        self._require_open()
        result: asyncio.Future[list[bool]] = asyncio.get_running_loop().create_future()
        self._latest = result
        self._waiting.append((writes, result))
        if not self._committer or self._committer.done():
            self._committer = asyncio.create_task(self._commit_waiting())
        return await result

    async def flushed(self) -> None:
        if self._latest and not self._latest.done():
            await asyncio.wait([self._latest])

    async def follow(self) -> None:
        """Hear of what other replicas have stored."""

    async def confirm_lead(self) -> None:
        """Raises `Deposed` if another replica leads."""

    async def on_thread(self, operation: Callable[..., T], *arguments: object) -> T:
        """For a read that belongs to the thread that writes."""
        self._require_open()
        return await asyncio.get_running_loop().run_in_executor(self._thread, lambda: self.call(operation, *arguments))

    async def sync_log(self) -> int:
        """The number of the last line that the log's files would keep through a power cut."""
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, self._log.sync)
        except OSError as error:
            raise Transient(f"The decision log cannot be written ({error}). Check the disk.") from None

    def verify_if_due(self, seconds_to_wait: float = 0) -> None:
        if time.monotonic() - self._verified >= VERIFY_EVERY_SECONDS:
            self._verified = time.monotonic()
            wait([self._verifier.submit(self.call, self.store.verify)], seconds_to_wait)

    async def close(self) -> None:
        self._closed = True
        if self._committer:
            await self._committer
        self._shut()

    def _require_open(self) -> None:
        """Work that cannot be cancelled, such as a page's write, can outlast the journal that it began with."""
        if self._closed:
            raise Transient("The journal has been closed.")

    def _shut(self) -> None:
        self._thread.shutdown()
        self.store.close()
        self._verifier.shutdown()

    def _continue_log(self) -> None:
        if (logged := self._log.position()) > (stored := self.call(self.store.last_line_number)):
            logger.warning(
                "The journal lacks what the decision log shows from line %d to %d, as after a restore. "
                "Look there for events that were accepted and have no outcome.",
                *(stored + 1, logged),
            )
            self.call(self.store.write, [NumberLinesAfter(logged), PutRecord(INCOMPLETE, "", b"true")])
        self._write_log()

    async def _commit_waiting(self) -> None:
        while self._waiting:
            group, self._waiting = self._waiting, []
            batches = [writes for writes, _ in group]
            # Until the commit has ended nobody knows which side of it a read is on, so these are not cached.
            self._kinds_being_written = {
                write.kind for writes in batches for write in writes if isinstance(write, _OF_RECORDS)
            }
            for kind in self._kinds_being_written:
                self._cache.pop(kind, None)
            outcomes = await asyncio.get_running_loop().run_in_executor(self._thread, self._commit, batches)
            self._kinds_being_written = set()
            self._committed()
            for (_, future), outcome in zip(group, outcomes, strict=True):
                with suppress(asyncio.InvalidStateError):  # Its writer was cancelled.
                    future.set_exception(outcome) if isinstance(outcome, Exception) else future.set_result(outcome)

    def _committed(self) -> None:
        """On the event loop, before the writers go on."""

    def _store_all(self, writes: Sequence[Write]) -> list[bool]:
        return self.call(self.store.write, writes)

    def _commit(self, batches: Sequence[Sequence[Write]]) -> list[list[bool] | Exception]:
        try:
            results = iter(self._store_all([write for writes in batches for write in writes]))
        except Transient as error:
            return [type(error)(str(error)) for _ in batches]
        except Exception as error:
            # One faulty batch must not fail the others that shared its commit.
            return [error] if len(batches) == 1 else [self._commit([writes])[0] for writes in batches]
        self._outage = ""
        self._write_log()
        return [[next(results) for _ in writes] for writes in batches]

    def _write_log(self) -> None:
        try:
            self._log.append(self.call(self.store.lines, self._log.position()))
        except (OSError, RelayError, Transient) as error:
            logger.error("The decision log cannot be written (%s). It will catch up from the journal.", error)
