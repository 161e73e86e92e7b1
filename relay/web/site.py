"""The routes that show what Relay knows: the board, the API and the metrics."""

from functools import partial

from aiohttp import web

from relay.web.access import Access
from relay.web.api import Api, MakeEvent
from relay.web.board import Board
from relay.web.metrics import Metrics
from relay.web.sources import Sources
from relay.web.views import add_views
from relay.web.warming import kept_warm


def mount_site(sources: Sources, access: Access, make_event: MakeEvent, app: web.Application) -> None:
    app.router.add_get("/metrics", Metrics(sources).scrape)
    Api(sources, access, make_event).mount(app)
    add_views(Board(app, sources, access))
    if access.enabled:
        app.cleanup_ctx.append(partial(kept_warm, sources))
