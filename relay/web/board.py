"""The board's frame: signing in, security headers, templates, and telling a browser that nothing has changed."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import parse_qsl

from aiohttp import web
from aiohttp.typedefs import Handler
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from relay.core.errors import RelayError
from relay.core.surfaces import SurfaceKind, surface_on
from relay.graph import Kind, NoSuchPage
from relay.web import markup, wording
from relay.web.access import COOKIE, NO_TOKEN, Access
from relay.web.sources import Sources

_HERE = Path(__file__).parent
_HUES = 6
_LOCAL_PATH = re.compile(r"/(?![/\\])[!-~]*")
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
        self._access = access
        self._links: dict[str, str] = {}
        self._loader = FileSystemLoader(_HERE / "templates")
        self._templates = Environment(
            loader=self._loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        self._templates.filters |= {"moment": wording.moment, "money": wording.money, "page_url": markup.page_url}
        self._templates.tests["web_address"] = markup.is_web_address
        # Rendering shares the interpreter with Relay's real work, so a crowd of viewers takes turns.
        self._rendering = asyncio.Semaphore(2)
        app.router.add_static("/static", _HERE / "static")
        app.router.add_post("/sign-in", self._sign_in)
        app.router.add_post("/sign-out", self._sign_out)
        app.on_response_prepare.append(_add_headers)

    def add_templates(self, folder: Path) -> None:
        self._loader.searchpath.append(str(folder))

    def add(self, path: str, view: View, link: str = "") -> None:
        """With `link`, the page is in the navigation under that name."""

        async def show(request: web.Request) -> web.StreamResponse:
            # The minute is part of it because pages say how long ago things happened.
            state = "".join(self._sources.health().values())
            version = f'"{self._sources.version}{hash(state):x}{self._sources.journal.clock.now():%d%H%M}"'
            if request.headers.get("If-None-Match") == version:
                return web.Response(status=304)
            async with self._rendering:
                return await self._render(request, await view(self._sources, request), version=version)

        self._app.router.add_get(path, self.guarded(show))
        if link:
            self._links[path] = link

    def guarded(self, handler: Handler) -> Handler:
        async def guard(request: web.Request) -> web.StreamResponse:
            if not self._access.enabled:
                return web.Response(status=403, text=NO_TOKEN)
            if not (self._access.has_session(request) or self._access.has_token(request)):
                return self._ask_for_token(request.raw_path, wrong=False)
            try:
                return await handler(request)
            except web.HTTPClientError as error:
                status, message = error.status, error.text
            except RelayError as error:
                status, message = 404 if isinstance(error, NoSuchPage) else 500, str(error)
            return await self._render(request, Screen("problem.html", {"message": message}), status=status)

        return guard

    async def _render(self, request: web.Request, screen: Screen, version: str = "", status: int = 200) -> web.Response:
        pages, now = self._sources.pages(), self._sources.journal.clock.now()
        shared = {
            "links": self._links,
            "here": request.rel_url,
            "version": version,
            "now": now,
            "pages": pages,
            "health": self._sources.health(),
            "ago": partial(wording.relative, now=now),
            "link": partial(markup.page_link, pages),
            "markdown": partial(markup.render, pages),
            "inline": partial(markup.render_inline, pages),
        }

        def render() -> bytes:
            people = [entry for entry in pages.values() if entry.kind is Kind.PERSON]
            shared["hues"] = {person.name: number % _HUES for number, person in enumerate(people)}
            dms = {surface_on(on, SurfaceKind.DM, user): one.title for one in people for on, user in one.ids.items()}
            shared["place"] = partial(wording.place, names=dms)
            return self._templates.get_template(screen.template).render(shared | screen.values).encode(errors="replace")

        return web.Response(
            body=await asyncio.to_thread(render), status=status, content_type="text/html", charset="utf-8"
        )

    def _ask_for_token(self, then: str, *, wrong: bool) -> web.Response:
        page = self._templates.get_template("sign_in.html").render(then=_local(then), wrong=wrong)
        return web.Response(text=page, status=401, content_type="text/html", headers={"WWW-Authenticate": "Bearer"})

    async def _sign_in(self, request: web.Request) -> web.Response:
        if not self._access.enabled:
            return web.Response(status=403, text=NO_TOKEN)
        # Anyone can send this, and no real form is longer.
        form = dict(parse_qsl((await request.read())[:16_000].decode(errors="replace")))
        if not self._access.is_token(form.get("token", "").strip()):
            return self._ask_for_token(form.get("then", ""), wrong=True)
        response = web.Response(status=303, headers={"Location": _local(form.get("then", ""))})
        self._access.start_session(request, response)
        return response

    async def _sign_out(self, request: web.Request) -> web.Response:
        response = web.Response(status=303, headers={"Location": "/"})
        response.del_cookie(COOKIE)
        return response


def _local(path: str) -> str:
    return path if _LOCAL_PATH.fullmatch(path) else "/"


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
    response.headers["Cache-Control"] = "no-cache" if request.path.startswith("/static/") else "no-store"
