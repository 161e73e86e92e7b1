"""One connection, which is made again when it breaks, and never keeps its caller past a deadline."""

import os
import socket
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, TypeAlias, TypeVar

import psycopg
from psycopg import errors, sql
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus

from relay.core.errors import RelayError, Transient
from relay.engine.store.address import Address
from relay.engine.store.protocol import Damaged

T = TypeVar("T")
Connection: TypeAlias = psycopg.Connection[Any]
Rows: TypeAlias = list[Any]

ANSWER_SECONDS = 5
_PROBE_SECONDS = 0.05
_DEFAULTS = {
    "connect_timeout": 4,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
}
# The server lets go of a client that has stopped answering, and of the locks that it held.
_SESSION = """
SET search_path = {}; SET default_transaction_isolation = 'read committed'; SET lock_timeout = '4s';
SET idle_in_transaction_session_timeout = '10s'; SET tcp_user_timeout = '10s'; SET tcp_keepalives_idle = 10;
SET datestyle = ISO; SET extra_float_digits = 3; SET jit = off;
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""


class Link:
    """The work runs on a thread of its own, since libpq has no deadline for a server that has only gone silent."""

    def __init__(self, address: Address, *, reconnects: bool = True) -> None:
        try:
            given = conninfo_to_dict(address.url)
        except psycopg.ProgrammingError:  # Its message may quote the password.
            raise RelayError("RELAY_DATABASE_URL is malformed. Write postgresql://USER:PASSWORD@HOST/NAME.") from None
        name = {"application_name": f"relay {address.schema}"}
        self._options: dict[str, Any] = _DEFAULTS | name | given | {"client_encoding": "utf8"}
        self._schema = address.schema
        self._reconnects = reconnects
        self._thread = ThreadPoolExecutor(1, "postgres")
        self._connection: Connection | None = None
        self._socket: socket.socket | None = None
        self._cuts = 0
        self._probe: tuple[Future[Rows], float] | None = None
        self._closed = False

    def ask(self, query: str, *values: Any, seconds: float | None = ANSWER_SECONDS) -> Rows:
        """The rows of the last statement that has any."""
        return self.use(lambda db: [[], *results(db, query, values)][-1], seconds)

    def use(self, work: Callable[[Connection], T], seconds: float | None = ANSWER_SECONDS) -> T:
        """`work` runs a second time if the connection turns out to be broken, so it must be safe to repeat."""
        if not self._stalled():
            if wait([future := self.start(work)], seconds).done:
                return future.result()
            future.cancel()
            self._start_probe()
        raise silence()

    def start(self, work: Callable[[Connection], T]) -> Future[T]:
        if self._closed:
            raise Transient("The connection to the database has been closed.")
        return self._thread.submit(self._attempt, work, self._cuts)

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            dropped = self._thread.submit(self._drop)
            self._thread.shutdown(wait=False)
            if not wait([dropped], _PROBE_SECONDS).done:
                self._cut()

    def _stalled(self) -> bool:
        """After one missed deadline, callers are turned away at once until the database answers again."""
        if self._probe:
            probe, since = self._probe
            if probe.exception() if probe.done() else time.monotonic() - since > ANSWER_SECONDS:
                wait([probe := self._start_probe()], _PROBE_SECONDS)
            if probe.done() and not probe.exception():
                self._probe = None
        return bool(self._probe)

    def _start_probe(self) -> Future[Rows]:
        self._cut()
        probe = self.start(lambda db: results(db, "SELECT 1"))
        self._probe = probe, time.monotonic()
        return probe

    def _cut(self) -> None:
        self._cuts += 1
        if duplicate := self._socket:
            with suppress(OSError):
                duplicate.shutdown(socket.SHUT_RDWR)

    def _attempt(self, work: Callable[[Connection], T], cuts: int, *, again: bool = True) -> T:
        if cuts != self._cuts:
            raise silence()
        db = None
        try:
            return work(db := self._connected())
        except psycopg.Error as error:
            if db and db.closed and again and self._reconnects:
                return self._attempt(work, cuts, again=False)
            raise _translated(error, self._schema, lost=not db or db.closed) from None

    def _connected(self) -> Connection:
        if self._connection and (not self._connection.closed or not self._reconnects):
            return self._connection
        self._drop()
        db = psycopg.connect(autocommit=True, cursor_factory=psycopg.ClientCursor, **self._options)
        self._socket = socket.socket(fileno=os.dup(db.fileno()))
        try:
            db.execute(sql.SQL(_SESSION).format(sql.Identifier(self._schema)))
        except psycopg.Error:
            db.close()
            raise
        self._connection = db
        return db

    def _drop(self) -> None:
        for opened in (self._connection, self._socket):
            if opened:
                opened.close()
        self._connection = self._socket = None


def results(db: Connection, query: str, values: Any = None) -> list[Rows]:
    """The statements go as one message. The server needs nothing more from a client that freezes after sending it."""
    try:
        cursor = db.execute(query, values or None)
    except psycopg.Error:
        if db.info.transaction_status is TransactionStatus.INERROR:
            db.execute("ROLLBACK")
        raise
    found = []
    while True:
        if cursor.rownumber is not None:
            found.append(cursor.fetchall())
        if not cursor.nextset():
            return found


def silence() -> Transient:
    return Transient("The database does not answer in time.")


def _translated(error: psycopg.Error, schema: str, *, lost: bool) -> Exception:
    complaint = error.diag.message_primary or str(error).partition("\n")[0]
    if isinstance(error, errors.DataCorrupted | errors.IndexCorrupted):
        return Damaged(f"The database is damaged ({complaint}). Restore it from a backup.")
    if isinstance(error, errors.InsufficientPrivilege):
        return RelayError(f"The database refuses Relay ({complaint}). Make its role the owner of the schema {schema}.")
    gone = errors.ReadOnlySqlTransaction | errors.UndefinedTable | errors.UndefinedFunction
    if lost or isinstance(error, psycopg.OperationalError | gone):
        return Transient(f"The database cannot be used ({complaint}). Check it, and RELAY_DATABASE_URL.")
    return error
