"""Fetching what the platforms could not deliver: at the start, after a reconnect, and every hour."""

import asyncio
import itertools
import logging
import math
import time
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from functools import partial

from relay.core.errors import RelayError
from relay.core.platforms import Platform
from relay.core.retry import retrying
from relay.core.surfaces import Surface, platform_of
from relay.core.waiting import first_of
from relay.engine.dispatcher import Dispatcher
from relay.engine.journal import KEYS_KEPT, Journal
from relay.graph import Graph, Kind
from relay.policy.loss import LAST_HEARD
from relay.policy.surfaces import THREAD

logger = logging.getLogger(__name__)

EVERY = timedelta(hours=1)
POLL = timedelta(seconds=30)
"""For a platform that has no webhook."""
OVERLAP = timedelta(minutes=6)
"""For clocks that disagree: Slack's signatures let five minutes pass unnoticed. The journal drops what it has seen."""
SET_BACK = timedelta(minutes=5)
FURTHEST_BACK = timedelta(days=3)
MOST_SURFACES = 200


class CatchUp:
    def __init__(
        self,
        platform: Platform,
        journal: Journal,
        dispatcher: Dispatcher,
        graph: Graph,
        *,
        polling: bool = False,
        unbound: Callable[[], Iterable[Surface]] = tuple,
    ) -> None:
        self._every = POLL if polling else EVERY
        self._platform = platform
        self._journal = journal
        self._dispatcher = dispatcher
        self._graph = graph
        self._unbound = unbound
        self._wanted = asyncio.Event()

    def soon(self) -> None:
        self._wanted.set()

    async def mark_first_start(self) -> None:
        """What was said before Relay first ran is not for it to answer."""
        if not self._journal.get("first start", self._platform.name):
            batch = self._journal.batch()
            batch.put("first start", self._platform.name, self._journal.get(LAST_HEARD) or batch.now.isoformat())
            await self._journal.commit(batch)

    async def run(self) -> None:
        while True:
            self._wanted.clear()
            started = self._journal.clock.now()
            try:
                # The adapter keeps its progress between tries, so a rate limit only slows it down.
                await retrying(partial(self._fetch, started), within=math.inf, tries=None)
            except RelayError as error:
                logger.warning("Relay could not catch up with %s: %s", self._platform.name, error)
            await first_of(
                self._wanted.wait(),
                self._journal.clock.sleep_until(started + self._every),
                timeout=self._every.total_seconds(),
            )

    async def _fetch(self, now: datetime, repeat: bool) -> None:
        name = self._platform.name
        first = datetime.fromisoformat(self._journal.get("first start", name))
        last = datetime.fromisoformat(self._journal.get("caught up", name) or first.isoformat())
        lead = self._journal.clock.now().timestamp() - time.monotonic()
        set_back = max(last - now, timedelta(seconds=(self._journal.get("clock lead", name) or lead) - lead))
        # The clock had been ahead, so what it called caught up may not be. One that was days ahead has also pruned the
        # keys by which old events are recognised.
        last = first if SET_BACK < set_back < KEYS_KEPT - FURTHEST_BACK else min(last, now)
        tasks, _ = self._graph.index.shortlist(Kind.TASK, "", MOST_SURFACES)
        private = (incident.task for incident in self._graph.private.all.values())
        tasks = [*(task for task in private if task and task.open), *tasks]
        followed = itertools.chain(
            self._journal.records(THREAD, MOST_SURFACES // 2).values(),
            *(task.surfaces for task in tasks),
            self._unbound(),
        )
        surfaces = [surface for surface in dict.fromkeys(followed) if platform_of(surface) == name][:MOST_SURFACES]
        for event in await self._platform.missed(max(first, last - OVERLAP, now - FURTHEST_BACK), surfaces):
            if not self._journal.knows(event):
                await self._dispatcher.accept(event)
        batch = self._journal.batch()
        batch.put("caught up", name, now.isoformat())
        batch.put("clock lead", name, lead)
        await self._journal.commit(batch)
