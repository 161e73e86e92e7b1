"""Signing in to the board, and out."""

import re
from urllib.parse import parse_qsl

from aiohttp import web
from jinja2 import Environment

from relay.web.access import COOKIE, NO_TOKEN, Access
from relay.web.reader import READER, Reader

_LOCAL_PATH = re.compile(r"/(?![/\\])[!-~]*")


class Entrance:
    def __init__(self, app: web.Application, access: Access, templates: Environment) -> None:
        self._access = access
        self._templates = templates
        app.router.add_post("/sign-in", self._sign_in)
        app.router.add_post("/sign-out", self._sign_out)

    async def turn_away(self, request: web.Request) -> web.Response | None:
        """None lets them in, and the request then has its `READER`."""
        if not self._access.enabled:
            return web.Response(status=403, text=NO_TOKEN)
        if not (self._access.has_session(request) or self._access.has_token(request)):
            return self._ask_for_token(request.raw_path, wrong=False)
        request[READER] = Reader(has_token=True)
        return None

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
