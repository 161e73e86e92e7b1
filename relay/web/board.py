"""The board's frame: security headers, templates, and telling a browser that nothing has changed."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from aiohttp import web
from aiohttp.typedefs import Handler
from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_context

from relay.core.errors import RelayError, Transient
from relay.graph import Kind, NoSuchPage
from relay.incident.overview import is_overdue
from relay.web import addresses, markup, plot, wording
from relay.web.access import Access
from relay.web.entrance import Entrance
from relay.web.reader import READER, zone_of
from relay.web.sources import Sources

_HERE = Path(__file__).parent
_HUES = 6
_ASTRAY = {404: "Relay has no page at this address.", 405: "This address is for a form or a service, and has no page."}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


@dataclass(frozen=True)
class Screen:
    template: str
    values: dict[str, Any] = field(default_factory=dict)


View: TypeAlias = Callable[[Sources, web.Request], Awaitable[Screen]]


class Board:
    def __init__(self, app: web.Application, sources: Sources, access: Access) -> None:
        self._app = app
        self._sources = sources
        self._links: dict[str, str] = {}
        self._loader = FileSystemLoader(_HERE / "templates")
        self._templates = Environment(
            loader=self._loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        self._templates.filters |= {
            "moment": pass_context(lambda context, at: wording.moment(at, context["zone"])),
            "money": wording.money,
            "lasting": wording.lasting,
            "minutes": wording.minutes,
            "task_state": wording.task_state,
            "page_url": markup.page_url,
            "task_url": addresses.task_url,
            "person_url": addresses.person_url,
            "home_url": addresses.home_url,
            "plot": plot.plot,
            "across": plot.across,
        }
        self._templates.tests |= {"web_address": markup.is_web_address, "overdue": is_overdue}
        # Rendering shares the interpreter with Relay's real work, so a crowd of viewers takes turns.
        self._rendering = asyncio.Semaphore(2)
        app.router.add_static("/static", _HERE / "static")
        self._entrance = Entrance(app, access, self._templates)
        app.middlewares.append(self._show_the_way)
        app.on_response_prepare.append(_add_headers)

    def add_templates(self, folder: Path) -> None:
        """They come first. One that takes the place of the board's own can extend `templates/NAME`."""
        self._loader.searchpath = [str(folder), *self._loader.searchpath, str(_HERE)]

    def read_from(self, sources: Sources) -> None:
        self._sources = sources

    def add(self, path: str, view: View, link: str = "") -> None:
        """With `link`, the page is in the navigation under that name."""

        async def show(request: web.Request) -> web.StreamResponse:
            # The minute is part of it because pages say how long ago things happened.
            minute = f"{self._sources.journal.clock.now():%d%H%M}"
            state = hash((*self._sources.health().values(), zone_of(request), request[READER]))
            version = f'"{self._sources.version}{state:x}{minute}"'
            if request.headers.get("If-None-Match") == version:
                return web.Response(status=304)
            async with self._rendering:
                return await self._render(request, await view(self._sources, request), version=version)

        self._app.router.add_get(path, self.guarded(show))
        if link:
            self._links[path] = link

    def add_download(self, path: str, answer: Callable[[Sources, web.Request], Awaitable[web.Response]]) -> None:
        self._app.router.add_get(path, self.guarded(lambda request: answer(self._sources, request)))

    def guarded(self, handler: Handler) -> Handler:
        async def guard(request: web.Request) -> web.StreamResponse:
            if (refusal := await self._entrance.turn_away(request)) is not None:
                return refusal
            try:
                return await handler(request)
            except web.HTTPClientError as error:
                status, message = error.status, error.text
            except Transient as error:
                status, message = 503, str(error)
            except RelayError as error:
                status, message = 404 if isinstance(error, NoSuchPage) else 500, str(error)
            return await self._problem(request, status, message)

        return guard

    @web.middleware
    async def _show_the_way(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """For a browser at a wrong address. Anyone gets this page, so it says nothing of the team."""
        try:
            return await handler(request)
        except (web.HTTPNotFound, web.HTTPMethodNotAllowed) as error:
            if "text/html" not in request.headers.get("Accept", "") or request.path.startswith("/v1/"):
                raise
            page = await self._problem(request, error.status, _ASTRAY[error.status])
            if allowed := error.headers.get("Allow"):
                page.headers["Allow"] = allowed
            return page

    async def _problem(self, request: web.Request, status: int, message: str | None) -> web.Response:
        heading = "Nothing is here" if status in _ASTRAY else "That cannot be shown"
        return await self._render(
            request, Screen("problem.html", {"heading": heading, "message": message}), status=status
        )

    async def _render(self, request: web.Request, screen: Screen, version: str = "", status: int = 200) -> web.Response:
        reader, now = request.get(READER), self._sources.journal.clock.now()
        pages = self._sources.pages_for(reader) if reader else {}
        shared = {
            "links": self._links,
            "here": request.rel_url,
            "version": version,
            "reader": reader,
            "zone": zone_of(request),
            "now": now,
            "pages": pages,
            "health": self._sources.health() if reader else {},
            "ago": partial(wording.relative, now=now),
            "link": partial(markup.page_link, pages),
            "visit": partial(addresses.home_link, pages),
            "markdown": partial(markup.render, pages),
            "inline": partial(markup.render_inline, pages),
        }

        def render() -> bytes:
            people = [entry for entry in pages.values() if entry.kind is Kind.PERSON]
            shared["hues"] = {person.name: number % _HUES for number, person in enumerate(people)}
            return self._templates.get_template(screen.template).render(shared | screen.values).encode(errors="replace")

        return web.Response(
            body=await asyncio.to_thread(render), status=status, content_type="text/html", charset="utf-8"
        )


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
    response.headers["Cache-Control"] = "no-cache" if request.path.startswith("/static/") else "no-store"
