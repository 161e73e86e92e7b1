"""Running a wired Relay: its servers, its platforms and its background loops."""

import asyncio
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from relay.app.running import App
from relay.app.wiring import opened
from relay.core.clock import Clock
from relay.core.errors import RelayError
from relay.core.platforms import Platform
from relay.core.retry import keep_running, retrying
from relay.core.waiting import cancel_until_done
from relay.model.provider import PROVIDERS
from relay.platforms.api import api_event
from relay.routing.upkeep import Upkeep
from relay.workspace import Workspace
from relay.workspace.environment import Environment

if TYPE_CHECKING:
    from aiohttp import web

CONNECT_SECONDS = 3
"""How long a start waits for a platform to accept or refuse its key. After that it keeps trying in the background."""


@asynccontextmanager
async def serving(
    workspace: Workspace, environment: Environment, clock: Clock, host: str, port: int
) -> AsyncIterator[App]:
    """The one process of a workspace in SQLite. `Replica` serves one in PostgreSQL."""
    from relay.web.server import listening

    async with (
        opened(workspace, environment, clock, fetch=True) as app,
        started(app, partial(listening, host=host, port=port), CONNECT_SECONDS),
    ):
        yield app


@asynccontextmanager
async def started(
    app: App, listen: Callable[["web.Application"], AbstractAsyncContextManager[str]], patience: float
) -> AsyncIterator[None]:
    """A standby connects and listens as the leader does, and runs nothing."""
    from relay.app.sign_in import open_access
    from relay.web.control import control_server
    from relay.web.server import public_application
    from relay.web.site import mount_site

    journal, workspace = app.journal, app.workspace
    async with AsyncExitStack() as stack:
        running: list[asyncio.Task[None]] = []

        def background(work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
            running.append(asyncio.create_task(work))
            return running[-1]

        stack.push_async_callback(_cancel, running)
        await _get_ready(app, background, patience)
        app.access = await open_access(app.connections, app.journal, app.graph)
        site = partial(mount_site, app.sources, app.access, api_event)
        public = public_application(app.dispatcher, app.connections.webhooks, app.health, site, role=app.role)
        app.url = await stack.enter_async_context(listen(public))
        if not journal.is_shared:
            await stack.enter_async_context(control_server(workspace.control, app.dispatcher, app.converse))
        if journal.leads:
            if app.fixer:
                await app.fixer.sweep()
            app.start_dispatch()
            for loop in _loops(app):
                background(keep_running(loop))
        if app.model:
            app.model.load()
        background(keep_running(app.sources.decisions.keep_current))
        yield


async def _get_ready(
    app: App, background: Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]], patience: float
) -> None:
    if app.model and not PROVIDERS[app.config.model.provider].key:
        await app.model.load()  # A cloud's settings can be wrong, which should stop the start.
    connecting = []
    for name, catch_up in app.catch_ups.items():
        if app.journal.leads:
            await catch_up.mark_first_start()
        connecting.append(background(_connect(app.connections.platforms.all[name])))
    if app.journal.leads:
        await app.prepare(patience)
    if connecting and patience:
        for connected in (await asyncio.wait(connecting, timeout=patience))[0]:
            connected.result()


def _loops(app: App) -> list[Callable[[], Awaitable[None]]]:
    upkeep = Upkeep(app.journal, app.graph, app.notices, app.config, app.workspace.log)
    return [
        app.timers.run,
        app.graph.watch,
        app.live_fixes.run,
        *upkeep.loops,
        *(each.run for each in app.catch_ups.values()),
        *([app.changes.take_over, app.tell_standbys] if app.journal.is_shared else []),
    ]


async def _connect(platform: Platform) -> None:
    await retrying(lambda _: platform.start(), within=math.inf, tries=None)


async def _cancel(tasks: list[asyncio.Task[None]]) -> None:
    for task in tasks:
        cancel_until_done(task)
        with suppress(asyncio.CancelledError, RelayError):
            await task
