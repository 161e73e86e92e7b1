"""One of several processes that serve a workspace. For each term, as leader or standby, it wires a new Relay."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from relay.app.running import App
from relay.app.serving import CONNECT_SECONDS, started
from relay.app.sharing import Sharing
from relay.app.wiring import opened
from relay.core.clock import Clock
from relay.core.errors import Transient
from relay.core.waiting import cancel_until_done, first_of, to_the_end
from relay.engine.store.postgres.seat import POLL_SECONDS, Seat
from relay.graph.remote import unshared_settings
from relay.web.front import Front
from relay.workspace import Workspace
from relay.workspace.environment import Environment

logger = logging.getLogger(__name__)

RETRY_SECONDS = 0.5
YIELD_SECONDS = 3
"""After failing to begin as the leader, so that a replica that is able to gets its chance."""
TAKE_OVER_SECONDS = 30
"""Whatever holds a take-over up for longer must not keep the others from leading."""


class Replica:
    def __init__(self, workspace: Workspace, environment: Environment, clock: Clock) -> None:
        self.app: App | None = None
        """None between two terms, and while the database cannot be used."""
        self.front = Front()
        self._workspace, self._environment, self._clock = workspace, environment, clock
        self._sharing = Sharing(workspace, environment, clock)
        workspace.read_kernel()  # Only now: a push that breaks it must not end each replica that takes over.
        self._term = AsyncExitStack()
        self._settled = asyncio.Event()
        self._has_served = False
        self._yields_until = 0.0
        self._told = ""

    @property
    def url(self) -> str:
        return self.front.url

    @property
    def leads(self) -> bool:
        return bool(self.app and self.app.journal.leads)

    @property
    def _role(self) -> str:
        return "the leader" if self.leads else "a standby"

    def warnings(self) -> list[str]:
        if not self.app:
            return []
        unshared = unshared_settings(self.app.graph.repository)
        return [f"This replica is {self._role}.", *self.app.warnings(), *filter(None, [unshared])]

    @asynccontextmanager
    async def serving(self, host: str, port: int) -> AsyncIterator["asyncio.Task[None]"]:
        """Gives the task that runs it, which ends only with an error that no waiting mends."""
        async with AsyncExitStack() as stack:
            stack.enter_context(self._workspace.held())
            stack.push_async_callback(self._sharing.close)
            await stack.enter_async_context(self.front.listening(host, port))
            running = asyncio.create_task(self._run())
            try:
                await first_of(self._settled.wait(), asyncio.wait([running]))
                if not running.done():
                    yield running
            finally:
                cancel_until_done(running)
                with suppress(asyncio.CancelledError):
                    await running

    async def _run(self) -> None:
        while True:
            try:
                async with self._sharing.seated(serving=True) as seat:
                    await self._hold(seat)
            except Transient as error:
                self._tell(f"{error} Relay keeps trying, and answers 503 meanwhile.")
                self.front.is_cut_off = True
                self._settled.set()
                await asyncio.sleep(RETRY_SECONDS)

    async def _hold(self, seat: Seat) -> None:
        """Serve until a term ends in any way but by a promotion."""
        try:
            if not await self._claim(seat):
                await self._begin_term()
                if not await self._stand_by(seat):
                    return
            try:
                async with asyncio.timeout(TAKE_OVER_SECONDS if self._has_served else None):
                    await self._begin_term()
            except (Transient, TimeoutError) as error:
                self._yields_until = time.monotonic() + YIELD_SECONDS
                self._tell(f"This replica cannot lead. {str(error) or 'Taking over took too long.'}")
                return
            self._tell(f"This replica no longer leads. {await self._sharing.ended()}")
            seat.close()
        finally:
            await to_the_end(self._end_term())

    async def _end_term(self) -> None:
        """Running turns are given time to finish, but only for as long as they can store anything."""
        if not (app := self.app):
            return

        async def abandon_turns() -> None:
            if not app.journal.fault:
                await self._sharing.ended()
            await app.dispatcher.drain(0)

        self.app, abandoning = None, asyncio.create_task(abandon_turns())
        try:
            with suppress(Transient):
                await self._term.aclose()
        finally:
            abandoning.cancel()

    async def _claim(self, seat: Seat) -> bool:
        return time.monotonic() >= self._yields_until and await seat.claim()

    async def _stand_by(self, seat: Seat) -> bool:
        """Whether it has got the lead."""
        assert self._sharing.graph
        following, ended = (
            asyncio.create_task(self._sharing.graph.stand_by()),
            asyncio.create_task(self._sharing.ended()),
        )
        try:
            while not (await asyncio.wait([ended], timeout=POLL_SECONDS / 2))[0]:
                if await self._claim(seat):
                    return True
            return False
        finally:
            for task in (following, ended):
                cancel_until_done(task)
            await asyncio.gather(following, ended, return_exceptions=True)

    async def _begin_term(self) -> None:
        """The earlier term answers requests until this one can."""
        async with AsyncExitStack() as stack:
            wiring = opened(self._workspace, self._environment, self._clock, fetch=True, sharing=self._sharing)
            app = await stack.enter_async_context(wiring)
            # A take-over waits for no service: what a turn needs of one, the turn waits for.
            patience = 0 if self._has_served else CONNECT_SECONDS
            await stack.enter_async_context(started(app, self.front.passing_to, patience))
            earlier, self._term, self.app = self._term, stack.pop_all(), app
        if self._settled.is_set():
            self._tell(f"This replica is now {self._role}.")
        self._has_served = True
        self._settled.set()
        await to_the_end(earlier.aclose())

    def _tell(self, news: str) -> None:
        if news != self._told:
            logger.warning("%s", news)
        self._told = news
