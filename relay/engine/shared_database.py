"""The way to a store that other replicas write too: what they store is heard of, and only the leader's work is kept."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress

from relay.core.errors import RelayError, Transient
from relay.engine.database import INCOMPLETE, Database
from relay.engine.log import LogWriter
from relay.engine.log_copy import SET_ASIDE, LogCopy, row_of
from relay.engine.store import open_shared_store
from relay.engine.store.address import Address
from relay.engine.store.protocol import LINES_AT_ONCE, AddEvent, AddLine, Deposed, News, ShareRecord, Write
from relay.workspace import Workspace

logger = logging.getLogger(__name__)

_FOR_ANY_REPLICA = (AddEvent, AddLine, ShareRecord)


class SharedDatabase(Database):
    """It serves one term: the time for which a process is the leader, or a standby."""

    def __init__(self, address: Address, workspace: Workspace, hear: Callable[[News], None]) -> None:
        self.over = asyncio.Event()
        """Set when what this process remembers may differ from what is stored. It must then begin anew."""
        self._epoch = address.epoch
        self._hear = hear
        self._shared = open_shared_store(address)
        self._copy = LogCopy(workspace, self._shared)
        self._news: deque[News] = deque()
        self._cached_at = 0
        self._ended = ""
        self._log_fault = ""
        super().__init__(self._shared, LogWriter(workspace.log))

    async def write(self, writes: Sequence[Write]) -> list[bool]:
        if not (self._epoch or all(isinstance(write, _FOR_ANY_REPLICA) for write in writes)):
            raise Deposed
        return await super().write(writes)

    async def follow(self) -> None:
        if not self._ended:
            await asyncio.get_running_loop().run_in_executor(self._thread, self._write_log)
        self._committed()

    async def confirm_lead(self) -> None:
        if not self._epoch or self._ended or (await self.on_thread(self._shared.head)).epoch != self._epoch:
            raise Deposed

    async def sync_log(self) -> int:
        """The rows are the log, so none may be pruned."""
        return 0

    def end(self, why: str) -> None:
        self._outage = self._ended = self._ended or why
        self.over.set()

    async def close(self) -> None:
        await self.flushed()
        self.end("This replica is changing its role.")
        self._shared.close()  # So that nothing waits for a database that is silent.
        await super().close()

    def _continue_log(self) -> None:
        try:
            self._mend_log()
            self._copy.catch_up(self._shared.head())
        except OSError as error:
            logger.error("The decision log cannot be written (%s). It will catch up from the database.", error)
        self._head = self._shared.head()
        self._seq = self._head.seq

    def _mend_log(self) -> None:
        try:
            lost = self._copy.surplus()
        except RelayError:  # A line is not JSON. It is only a copy.
            return self._copy.set_aside()
        if lost == []:
            return None
        logger.warning("The database lacks lines that this folder's decision log has, as after a restore.")
        self._shared.write([ShareRecord(INCOMPLETE, "", b"true")])
        # They say which marks were set, and what was handled. Only the leader puts them back, so that it happens once.
        for start in range(0, len(lost), LINES_AT_ONCE) if lost and self._epoch else ():
            self._shared.write([AddLine(row_of(line)) for line in (lost or [])[start : start + LINES_AT_ONCE]])
        if self._copy.surplus() != []:
            logger.warning("Its files are moved to log/%s, and written anew from the database.", SET_ASIDE)
            self._copy.set_aside()
        return None

    def _store_all(self, writes: Sequence[Write]) -> list[bool]:
        if self._ended:
            raise Deposed(self._ended)
        try:
            return super()._store_all(writes)
        except Transient as error:
            # Nobody knows whether it was stored. To go on from what is stored, as after a crash, is safe either way.
            if self._epoch:
                self._ended = str(error)
            raise

    def _write_log(self) -> None:
        with suppress(Transient):
            while not self._ended:
                news = self.call(self._shared.news, self._head.stamp, self._seq)
                self._outage = ""
                self._write_files(news)
                self._news.append(news)
                if self._epoch not in (None, news.head.epoch):
                    self._ended = "Another replica leads now."
                if news.head.purged != self._head.purged:
                    self._ended = "A text was purged."
                self._head, self._seq = news.head, news.lines[-1][0] if news.lines else self._seq
                if len(news.lines) < LINES_AT_ONCE:
                    return

    def _write_files(self, news: News) -> None:
        try:
            if news.head.stamp != self._head.stamp or self._log_fault:
                self._copy.catch_up(news.head, news.lines, 0 if self._log_fault else 0.2)
            self._log_fault = ""
        except (OSError, RelayError, Transient) as error:
            if self._log_fault != (fault := str(error)):
                logger.error("The decision log cannot be written (%s). It will catch up from the database.", error)
            self._log_fault = fault

    def _committed(self) -> None:
        if self._ended:
            self.end(self._ended)
        while self._news and not self._ended:
            news = self._news.popleft()
            if not self._epoch and news.head.stamp != self._cached_at:
                self._cache, self._cached_bytes, self._cached_at = {}, 0, news.head.stamp
            try:
                self._hear(news)
            except Exception as error:  # An event may have been missed, which the next term finds.
                logger.error("What other replicas stored could not be taken in: %r", error)
                self.end("This replica is starting over.")
