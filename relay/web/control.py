"""How the command line reaches a running Relay: a loopback port, with a token that only its owner can read."""

import hmac
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import orjson
from aiohttp import web

from relay.core.errors import RelayError, Transient
from relay.core.platforms import Inbox
from relay.engine.log import Line
from relay.web.server import application, listening


@asynccontextmanager
async def control_server(
    address_file: Path, inbox: Inbox, converse: Callable[[str, str, bool], AsyncIterator[Line]]
) -> AsyncIterator[None]:
    token = secrets.token_urlsafe()

    async def terminal(request: web.Request) -> web.StreamResponse:
        if not hmac.compare_digest(request.headers.get("Authorization", "").encode(errors="replace"), token.encode()):
            raise web.HTTPUnauthorized
        asked = await request.json()
        response = web.StreamResponse()
        await response.prepare(request)
        with suppress(ConnectionError):
            try:
                async for line in converse(asked["text"], asked["person"], asked["command"]):
                    await response.write(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
            except (RelayError, Transient) as error:
                await response.write(orjson.dumps({"kind": "error", "error": str(error)}) + b"\n")
        return response

    app = application(inbox)
    app.router.add_post("/", terminal)
    async with listening(app, "127.0.0.1", 0) as url:
        _publish(address_file, {"url": url, "token": token})
        try:
            yield
        finally:
            _withdraw(address_file)


def _publish(path: Path, address: dict[str, str]) -> None:
    path.touch(mode=0o600)
    path.write_bytes(orjson.dumps(address))


def _withdraw(path: Path) -> None:
    path.unlink(missing_ok=True)
