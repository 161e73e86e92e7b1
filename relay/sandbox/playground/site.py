"""A second server for a running sandbox: the product's board, with the playground's own pages."""

import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path

from aiohttp import web

from relay.app.running import App
from relay.sandbox.playground import pages
from relay.sandbox.playground.tour import Tour
from relay.sandbox.world import World
from relay.web.access import Access
from relay.web.board import Board
from relay.web.server import public_server
from relay.web.views import add_views


def playground(world: World, *, live: bool, story: pages.Story | None = None) -> AbstractAsyncContextManager[str]:
    """Gives a link that signs a browser in. With `live`, whoever has it can write as any of the company's people."""

    def add_own(app: web.Application, board: Board) -> None:
        if story:
            pages.add_story(board, story)

    return _served(lambda: world, pages.STORY if story else "/", add_own, writable=live)


def tour_site(tour: Tour) -> AbstractAsyncContextManager[str]:
    """Gives a link that signs a browser in. Whoever has it can move the tour on, and step in."""

    def add_own(app: web.Application, board: Board) -> None:
        pages.add_tour(app, board, tour)
        tour.on_rewind.append(lambda: board.read_from(tour.relay.sources))

    return _served(lambda: tour.play.world, pages.TOUR, add_own, writable=False)


@asynccontextmanager
async def _served(
    world: Callable[[], World], home: str, add_own: Callable[[web.Application, Board], None], *, writable: bool
) -> AsyncIterator[str]:
    token = secrets.token_urlsafe(16)
    access = Access(token)

    def relay() -> App:
        running = world().relay
        assert running
        return running

    async def enter(request: web.Request) -> web.Response:
        response = web.Response(status=303, headers={"Location": home})
        if access.is_token(request.match_info["token"]):
            access.start_session(request, response)
        return response

    def mount(app: web.Application) -> None:
        board = Board(app, relay().sources, access)
        board.add_templates(Path(__file__).with_name("templates"))
        add_own(app, board)
        add_views(board)
        pages.add_conversations(app, board, world, writable=writable)
        app.router.add_get("/enter/{token}", enter)
        app.router.add_static("/sandbox", Path(__file__).with_name("static"))

    async with public_server("127.0.0.1", 0, relay().dispatcher, {}, lambda: relay().health(), mount) as url:
        yield f"{url}/enter/{token}"
