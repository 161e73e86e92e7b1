"""The server that platforms deliver to."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import TypeAlias

from aiohttp import web

from relay.core import limits
from relay.core.errors import RelayError
from relay.web.health import public_health

Handler: TypeAlias = Callable[[web.Request], Awaitable[web.StreamResponse]]


@asynccontextmanager
async def listening(app: web.Application, host: str, port: int) -> AsyncIterator[str]:
    """Gives the server's URL."""
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=2, auto_decompress=False)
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
    webhooks: Mapping[str, Handler],
    health: Callable[[], dict[str, str]],
    *mounts: Callable[[web.Application], None],
) -> AbstractAsyncContextManager[str]:
    async def healthz(request: web.Request) -> web.Response:
        parts = public_health(health())
        return web.json_response(parts, status=503 if parts["status"] == "failing" else 200)

    app = web.Application(client_max_size=limits.BODY_BYTES, middlewares=[_refuse_large_bodies])
    app.router.add_get("/healthz", healthz)
    for path, handler in webhooks.items():
        app.router.add_post(path, handler)
    for mount in mounts:
        mount(app)
    return listening(app, host, port)


@web.middleware
async def _refuse_large_bodies(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Without reading them, where the length is declared."""
    if (request.content_length or 0) > limits.BODY_BYTES:
        raise web.HTTPRequestEntityTooLarge(limits.BODY_BYTES, request.content_length or 0)
    return await handler(request)
