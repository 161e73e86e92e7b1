"""A replica's port. It stays open, with its connections, while the Relay behind it is replaced."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TypeAlias

from aiohttp import web

from relay.core import limits
from relay.core.errors import Transient
from relay.core.waiting import first_of
from relay.web.server import CLOSING_SECONDS, SERVER_OPTIONS, bound

CHANGING_SECONDS = 2
"""How long a request waits for the next Relay. Slack gives up after three."""

_Handler: TypeAlias = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]


class Front:
    def __init__(self) -> None:
        self.url = ""
        self.is_cut_off = False
        """The database cannot be used, so there is no Relay to wait for."""
        self._behind: list[tuple[_Handler, set[asyncio.Future[None]]]] = []
        self._ready = asyncio.Event()

    @asynccontextmanager
    async def listening(self, host: str, port: int) -> AsyncIterator[None]:
        await (plain := web.AppRunner(web.Application(client_max_size=limits.BODY_BYTES))).setup()
        assert plain.server
        server = web.Server(self._handle, request_factory=plain.server.request_factory, **SERVER_OPTIONS)
        async with bound(web.ServerRunner(server, shutdown_timeout=CLOSING_SECONDS), host, port) as self.url:
            yield

    @asynccontextmanager
    async def passing_to(self, app: web.Application) -> AsyncIterator[str]:
        """New requests go to the latest. At the end, those that it has begun are given time to finish."""
        await (runner := web.AppRunner(app)).setup()
        assert runner.server
        answering: set[asyncio.Future[None]] = set()
        self._behind.append(entry := (runner.server.request_handler, answering))
        self.is_cut_off = False
        self._ready.set()
        try:
            yield self.url
        finally:
            self._behind.remove(entry)
            if not self._behind:
                self._ready.clear()
            await runner.cleanup()
            if answering:
                await asyncio.wait(answering, timeout=CLOSING_SECONDS)

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if not self._behind and not self.is_cut_off:
            await first_of(self._ready.wait(), timeout=CHANGING_SECONDS)
        if not self._behind:
            return self._refusal(request)
        handler, answering = self._behind[-1]
        answering.add(answered := asyncio.get_running_loop().create_future())
        try:
            return await handler(request)
        except Transient:
            return _unavailable("Relay cannot use its database.")
        finally:
            answering.discard(answered)
            answered.set_result(None)

    def _refusal(self, request: web.BaseRequest) -> web.Response:
        if request.path == "/healthz":
            state = "failing" if self.is_cut_off else "not connected yet"
            parts = {"status": "failing", "journal": state, "database": state, "role": "none"}
            return web.json_response(parts, status=503)
        return _unavailable("Relay cannot use its database." if self.is_cut_off else "Relay is starting or stopping.")


def _unavailable(why: str) -> web.Response:
    return web.json_response({"error": f"{why} Send it again."}, status=503, headers={"Retry-After": "2"})
