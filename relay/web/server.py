"""The server that platforms deliver to."""

import logging
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from relay.core import limits
from relay.core.errors import RelayError, Transient
from relay.core.platforms import Inbox
from relay.web.health import public_health

logger = logging.getLogger(__name__)

CLOSING_SECONDS = 2
SERVER_OPTIONS: dict[str, Any] = {"access_log": None, "auto_decompress": False}
REFUSALS_LOGGED = 60
"""In a minute. A 413 needs no signature, so a stranger could otherwise fill the disk with them."""


def application(inbox: Inbox) -> web.Application:
    """It refuses a body past the limit on every route, and logs that: the sender may never try again."""
    logged = deque[float](maxlen=REFUSALS_LOGGED)

    async def log_refusal(request: web.Request, response: web.StreamResponse) -> None:
        if response.status != 413 or (len(logged) == REFUSALS_LOGGED and time.monotonic() - logged[0] < 60):
            return
        logged.append(time.monotonic())
        # The route and not the path, which is the sender's text and can hold a token.
        route = resource.canonical if (resource := request.match_info.route.resource) else "an unknown route"
        why = f"a body of more than {limits.BODY_BYTES:,} bytes sent to {route}, refused with 413"
        logger.warning("Ignored %s.", why)
        with suppress(Transient):
            await inbox.ignore("http", why)

    app = web.Application(client_max_size=limits.BODY_BYTES, middlewares=[_refuse_large_bodies, _let_senders_go])
    app.on_response_prepare.append(log_refusal)
    return app


def listening(app: web.Application, host: str, port: int) -> AbstractAsyncContextManager[str]:
    """Gives the server's URL."""
    return bound(web.AppRunner(app, shutdown_timeout=CLOSING_SECONDS, **SERVER_OPTIONS), host, port)


@asynccontextmanager
async def bound(runner: web.BaseRunner, host: str, port: int) -> AsyncIterator[str]:
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise RelayError(f"Relay cannot listen on {host}:{port} ({error.strerror}). Try another --port.") from None
        except UnicodeError:
            raise RelayError(f"{host} is not a host name. Try another --host.") from None
        yield f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


def public_server(
    host: str,
    port: int,
    inbox: Inbox,
    webhooks: Mapping[str, Handler],
    health: Callable[[], dict[str, str]],
    *mounts: Callable[[web.Application], None],
) -> AbstractAsyncContextManager[str]:
    return listening(public_application(inbox, webhooks, health, *mounts), host, port)


def public_application(
    inbox: Inbox,
    webhooks: Mapping[str, Handler],
    health: Callable[[], dict[str, str]],
    *mounts: Callable[[web.Application], None],
    role: str = "",
) -> web.Application:
    """Only a replica has a role."""

    async def healthz(request: web.Request) -> web.Response:
        parts = public_health(health())
        parts |= {"database": parts["journal"], "role": role} if role else {}
        return web.json_response(parts, status=503 if parts["status"] == "failing" else 200)

    app = application(inbox)
    app.router.add_get("/healthz", healthz)
    for path, handler in webhooks.items():
        app.router.add_post(path, handler)
    for mount in mounts:
        mount(app)
    return app


@web.middleware
async def _refuse_large_bodies(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Without reading them, where the length is declared."""
    if (request.content_length or 0) > limits.BODY_BYTES:
        raise web.HTTPRequestEntityTooLarge(limits.BODY_BYTES, request.content_length or 0)
    return await handler(request)


@web.middleware
async def _let_senders_go(request: web.Request, handler: Handler) -> web.StreamResponse:
    """A connection that closes before its body has been read is no fault of Relay's, and worth no traceback."""
    try:
        return await handler(request)
    except ConnectionError as error:
        if error is not request.content.exception():
            raise
        return web.Response(status=400)
