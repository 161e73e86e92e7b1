"""What a process opens of a workspace that is in PostgreSQL."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass
from typing import Any

from relay.core.clock import Clock
from relay.core.errors import Transient
from relay.core.waiting import first_of
from relay.engine.journal import Journal
from relay.engine.log_copy import copy_log
from relay.engine.store.address import Address, locate_journal
from relay.engine.store.belonging import require_belonging
from relay.engine.store.postgres.seat import Seat
from relay.graph.replicas.graph import ReplicatedGraph
from relay.policy.privacy import PRIVATE_PAGE, JournalShelf
from relay.workspace import Workspace
from relay.workspace.config import load_config
from relay.workspace.environment import Environment

GRAPH_RECORDS = "graph"
FOLLOW_SECONDS = 3


class Sharing:
    """Each term opens the journal anew. The graph is kept, so that a take-over need not read every page."""

    seat: Seat
    journal: Journal | None = None
    graph: ReplicatedGraph | None = None

    def __init__(self, workspace: Workspace, environment: Environment, clock: Clock) -> None:
        self.config = load_config(workspace.config)
        """Read once, so that a mistake that someone pushes cannot stop every replica at the next take-over."""
        address = locate_journal(workspace, self.config, environment)
        assert isinstance(address, Address) and self.config.graph.remote
        self.clone, self.remote = workspace.root, self.config.graph.remote
        self._workspace = workspace
        self._address = address
        self._clock = clock
        self._keeping: list[asyncio.Task[None]] = []

    @asynccontextmanager
    async def seated(self, *, serving: bool) -> AsyncIterator[Seat]:
        """Meanwhile the journal hears of what others store. Its term ends if the seat is lost."""
        with closing(Seat(self._address)) as self.seat:
            await self.seat.take(serving=serving)
            news = asyncio.Event()
            tasks = self._keeping = [asyncio.create_task(keep(news)) for keep in (self._keep_seat, self._follow)]
            try:
                await self.require_belonging(enrol=serving)
                await asyncio.to_thread(copy_log, self._address, self._workspace)  # Not while others wait for a leader.
                yield self.seat
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)

    async def require_belonging(self, *, enrol: bool) -> None:
        await asyncio.to_thread(require_belonging, self._address, self.clone, self.remote, enrol=enrol)

    async def open_journal(self, redact: Callable[[Any], Any]) -> Journal:
        """For the role that the seat has now."""
        self.journal = await asyncio.to_thread(Journal, self.seat.address, self._workspace.log, self._clock, redact)
        return self.journal

    async def open_graph(self) -> ReplicatedGraph:
        assert self.journal
        if not self.graph:
            shelves = _Shelf(self, GRAPH_RECORDS), _Shelf(self, PRIVATE_PAGE)
            self.graph = await ReplicatedGraph.join(self.clone, self._clock, self.remote, *shelves)
        graph = self.graph
        graph.on_change, graph.on_problem = [], []  # Those are an earlier term's.
        graph.index.forget_watchers()
        if self.journal.leads:
            await graph.lead()
        else:
            graph.step_down()
            with suppress(Transient, TimeoutError):  # It goes on trying, and /healthz says so.
                await asyncio.wait_for(graph.follow(), FOLLOW_SECONDS)
        return graph

    async def ended(self) -> Transient:
        """Waits for the end of the term, and gives the reason."""
        assert self.journal and self._keeping
        await first_of(self.journal.term_ended(), asyncio.wait(self._keeping, return_when=asyncio.FIRST_COMPLETED))
        for failed in filter(asyncio.Task.done, self._keeping):
            self.journal.end_term(str(failed.exception()))
        return Transient(self.journal.fault)

    async def close(self) -> None:
        if self.graph:
            await self.graph.close()

    async def _keep_seat(self, news: asyncio.Event) -> None:
        while True:
            await self.seat.listen()
            news.set()

    async def _follow(self, news: asyncio.Event) -> None:
        while await news.wait():
            news.clear()
            if self.journal:
                await self.journal.follow()


@dataclass(frozen=True)
class _Shelf:
    """On the journal of the current term."""

    sharing: Sharing
    kind: str

    @property
    def _current(self) -> JournalShelf:
        assert self.sharing.journal
        return JournalShelf(self.sharing.journal, self.kind)

    def load(self) -> Mapping[str, Any]:
        return self._current.load()

    def get(self, key: str) -> Any:
        return self._current.get(key)

    async def save(self, values: Mapping[str, Any]) -> None:
        await self._current.save(values)
