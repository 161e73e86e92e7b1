"""A process's place among a workspace's replicas. It lasts as long as one connection, and so does its lead.

The leader is whoever holds an advisory lock. The server frees that when the connection closes, when its machine stops
answering, or when it has asked nothing for `FROZEN_SECONDS`.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from psycopg import errors

from relay.engine.store.address import Address
from relay.engine.store.postgres.link import ANSWER_SECONDS, Connection, Link, Rows, results, silence
from relay.engine.store.postgres.schema import CHANNEL, LOCKS, prepare

T = TypeVar("T")

FROZEN_SECONDS = 15
POLL_SECONDS = 0.5
_WORKSPACE = "'head'::regclass::oid"
_LEAD, _SERVING = LOCKS + 1, LOCKS + 2
_HOLDERS = f"""FROM pg_locks WHERE locktype = 'advisory' AND granted AND objid = {_WORKSPACE} AND objsubid = 2
               AND database = (SELECT oid FROM pg_database WHERE datname = current_database()) AND classid = """
COMPANY = f"SELECT (SELECT count(*) {_HOLDERS} {_SERVING}), (SELECT count(*) {_HOLDERS} {_LEAD})"
# By the clock too, so that a database which was restored from a backup gives out no number twice.
_NEXT = "greatest(stamp + 1, (extract(epoch FROM clock_timestamp()) * 1e6)::bigint)"


class Seat:
    """Once any method has raised `Transient`, it is good only for closing."""

    def __init__(self, address: Address) -> None:
        self.address = address
        """It has an epoch once this process leads."""
        self._link = Link(address, reconnects=False)

    async def take(self, *, serving: bool) -> None:
        """A command's process is not `serving`: nobody may count on it to lead."""

        def enter(db: Connection) -> None:
            prepare(db, self.address.schema)
            [[(channel,)]] = results(db, f"SELECT {CHANNEL}")
            settings = f"""SET idle_session_timeout = '{FROZEN_SECONDS}s'; SET tcp_user_timeout = '3s';
                           SET tcp_keepalives_idle = 1; SET tcp_keepalives_interval = 1; SET tcp_keepalives_count = 2"""
            present = f"SELECT pg_advisory_lock_shared({_SERVING}, {_WORKSPACE}::int)" * serving
            results(db, f"{settings}; LISTEN {channel}; {present}")

        await self._do(enter)

    async def claim(self) -> bool:
        """Lead, unless another does. Whatever an earlier leader sends from now on is refused."""
        if (
            not self.address.epoch
            and (await self._ask(f"SELECT pg_try_advisory_lock({_LEAD}, {_WORKSPACE}::int)"))[0][0]
        ):
            await self._begin_epoch()
        return bool(self.address.epoch)

    async def seize(self) -> None:
        """Lead, even if another does. To that one it is a cut connection."""

        def take(db: Connection) -> bool:
            # It waits in the lock's queue, so the standbys, which only try, cannot get in first.
            with suppress(errors.LockNotAvailable):
                ousting = f"SELECT pg_terminate_backend(pid) {_HOLDERS} {_LEAD}"
                locking = f"SELECT pg_advisory_lock({_LEAD}, {_WORKSPACE}::int)"
                return bool(results(db, f"SET LOCAL lock_timeout = '2s'; {ousting}; {locking}"))
            return False

        while not self.address.epoch:
            if await self._do(take):
                await self._begin_epoch()

    async def company(self) -> tuple[int, bool]:
        """How many replicas serve, and whether any process leads."""
        [(serving, leading)] = await self._ask(COMPANY)
        return serving, bool(leading)

    async def listen(self) -> None:
        """Returns when another process has stored something, or else soon. Calling it keeps the seat."""

        def wait(db: Connection) -> None:
            results(db, "SELECT")
            until, own = time.monotonic() + POLL_SECONDS, "leader" if self.address.epoch else None
            while (seconds := until - time.monotonic()) > 0:
                if {each.payload for each in db.notifies(timeout=seconds, stop_after=1)} - {own}:
                    return

        await self._do(wait)

    def close(self) -> None:
        self._link.close()

    async def _begin_epoch(self) -> None:
        [(epoch,)] = await self._ask(f"UPDATE head SET (stamp, epoch) = (SELECT n, n FROM {_NEXT} n) RETURNING epoch")
        self.address = replace(self.address, epoch=epoch)

    async def _ask(self, query: str) -> Rows:
        return await self._do(lambda db: results(db, query)[-1])

    async def _do(self, work: Callable[[Connection], T]) -> T:
        waited = asyncio.wrap_future(working := self._link.start(work))
        waited.add_done_callback(lambda done: done.cancelled() or done.exception())
        await asyncio.wait([waited], timeout=ANSWER_SECONDS)
        if not working.done():  # Not `waited`, which lags when it is the event loop that was slow.
            raise silence()
        return working.result()
