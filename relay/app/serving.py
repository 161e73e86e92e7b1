"""Running a wired Relay: its servers, its platforms and its background loops."""

import asyncio
import math
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from typing import Any

from relay.app.running import App
from relay.app.wiring import opened
from relay.core.clock import Clock
from relay.core.errors import RelayError
from relay.core.platforms import Platform
from relay.core.retry import keep_running, retrying
from relay.model.provider import PROVIDERS
from relay.platforms.api import api_event
from relay.routing.upkeep import Upkeep
from relay.workspace import Workspace
from relay.workspace.environment import Environment

CONNECT_SECONDS = 3
"""How long a start waits for a platform to accept or refuse its key. After that it keeps trying in the background."""


@asynccontextmanager
async def serving(
    workspace: Workspace, environment: Environment, clock: Clock, host: str, port: int
) -> AsyncIterator[App]:
    from relay.app.sign_in import open_access
    from relay.web.control import control_server
    from relay.web.server import public_server
    from relay.web.site import mount_site

    async with opened(workspace, environment, clock, fetch=True) as app, AsyncExitStack() as stack:
        running: list[asyncio.Task[None]] = []

        def background(work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
            running.append(asyncio.create_task(work))
            return running[-1]

        stack.push_async_callback(_cancel, running)
        if app.model and not PROVIDERS[app.config.model.provider].key:
            await app.model.load()  # A cloud's settings can be wrong, which should stop the start.
        connecting = []
        for name, catch_up in app.catch_ups.items():
            await catch_up.mark_first_start()
            connecting.append(background(_connect(app.connections.platforms.all[name])))
        await app.prepare(CONNECT_SECONDS)
        if connecting:
            for connected in (await asyncio.wait(connecting, timeout=CONNECT_SECONDS))[0]:
                connected.result()
        app.access = await open_access(app.connections, app.journal, app.graph)
        site = partial(mount_site, app.sources, app.access, api_event)
        app.url = await stack.enter_async_context(
            public_server(host, port, app.dispatcher, app.connections.webhooks, app.health, site)
        )
        await stack.enter_async_context(control_server(workspace.control, app.dispatcher, app.converse))
        if app.fixer:
            await app.fixer.sweep()
        app.start_dispatch()
        if app.model:
            app.model.load()
        upkeep = Upkeep(app.journal, app.graph, app.notices, app.config, workspace.log)
        for loop in (
            app.timers.run,
            app.graph.watch,
            app.live_fixes.run,
            app.sources.decisions.keep_current,
            *upkeep.loops,
            *(each.run for each in app.catch_ups.values()),
        ):
            background(keep_running(loop))
        yield app


async def _connect(platform: Platform) -> None:
    await retrying(lambda _: platform.start(), within=math.inf, tries=None)


async def _cancel(tasks: list[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
        with suppress(asyncio.CancelledError, RelayError):
            await task
