"""A second server for a running sandbox: the product's board, with one more page."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import urlencode

from aiohttp import web

from relay.core.errors import RelayError
from relay.sandbox.playground.rooms import Rooms
from relay.sandbox.world import World
from relay.web.access import Access
from relay.web.board import Board, Screen
from relay.web.reader import READER
from relay.web.server import public_server
from relay.web.sources import Sources
from relay.web.views import add_views

PATH = "/conversations"


@asynccontextmanager
async def playground(world: World, *, live: bool, port: int = 0) -> AsyncIterator[str]:
    """Gives a link that signs a browser in. With `live`, whoever has it can write as any of the company's people."""
    assert world.relay
    relay, token = world.relay, secrets.token_urlsafe(16)
    access = Access(token)

    async def enter(request: web.Request) -> web.Response:
        response = web.Response(status=303, headers={"Location": "/"})
        if access.is_token(request.match_info["token"]):
            access.start_session(request, response)
        return response

    async def conversations(sources: Sources, request: web.Request) -> Screen:
        posts = await sources.decisions.latest(request[READER], 500, kind="post")
        rooms = Rooms(world, {line["url"]: line["event"] for line in posts if "event" in line}).all()
        room = rooms.get(request.query.get("in", "")) or max(rooms.values(), key=lambda room: room.size)
        speaker = next((one for one in (request.query.get("as"), *room.people) if one in room.people), "")
        values = {"rooms": rooms.values(), "room": room, "speaker": speaker, "thread": request.query.get("thread", "")}
        return Screen("conversations.html", values | {"live": live})

    async def write(request: web.Request) -> web.Response:
        form = await request.post()
        room, speaker, thread, text = (str(form.get(name, "")).strip() for name in ("in", "as", "thread", "text"))
        try:
            if text:
                await Rooms(world, {}).write(room, speaker, thread, text.replace("\r\n", "\n"))
        except RelayError as error:
            raise web.HTTPBadRequest(text=str(error)) from None
        raise web.HTTPSeeOther(f"{PATH}?{urlencode({'in': room, 'as': speaker, 'thread': thread})}#text")

    def mount(app: web.Application) -> None:
        add_views(board := Board(app, relay.sources, access))
        board.add_templates(Path(__file__).with_name("templates"))
        board.add(PATH, conversations, "Conversations")
        app.router.add_get("/enter/{token}", enter)
        app.router.add_static("/sandbox", Path(__file__).with_name("static"))
        if live:
            app.router.add_post(PATH, board.guarded(write))

    async with public_server("127.0.0.1", port, relay.sources.dispatcher, {}, relay.health, mount) as url:
        yield f"{url}/enter/{token}"
