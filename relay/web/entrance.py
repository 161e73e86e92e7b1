"""Signing in to the board, and out."""

import re
import secrets
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlencode

from aiohttp import web
from jinja2 import Environment

from relay.core.errors import RelayError, Transient
from relay.core.sign_in import Attempt, IdentityProvider, callback_path
from relay.core.text import clipped
from relay.web.access import Access
from relay.web.access.guesses import TooManyGuesses
from relay.web.access.members import NotAMember
from relay.web.reader import READER

OFF = "The board is off: set RELAY_API_TOKEN to a long random value, or set up signing in, and restart Relay."
ATTEMPT_COOKIE = "relay_sign_in"
ATTEMPT_SECONDS = 15 * 60
_LOCAL_PATH = re.compile(r"/(?![/\\])[!-~]{0,1200}")


@dataclass(frozen=True)
class _Begun:
    attempt: Attempt
    then: str


class Entrance:
    def __init__(self, app: web.Application, access: Access, templates: Environment) -> None:
        self._access = access
        self._templates = templates
        app.router.add_get("/sign-in", self._offer)
        app.router.add_post("/sign-in", self._take_token)
        app.router.add_post("/sign-out", self._sign_out)
        if access.providers:
            provider = f"{{provider:{'|'.join(access.providers)}}}"
            app.router.add_get(f"/sign-in/{provider}", self._begin)
            app.router.add_get(callback_path(provider), self._finish)
            app.router.add_post(callback_path(provider), self._pass_on)

    async def turn_away(self, request: web.Request) -> web.Response | None:
        """None lets them in, and the request then has its `READER`."""
        if (refusal := self._refuse(request)) is not None:
            return refusal
        then = request.raw_path if request.method == "GET" else "/"
        try:
            reader = await self._access.reader(request)
        except TooManyGuesses as error:
            return self._page(429, then, str(error), error.headers)
        except NotAMember as error:  # A 401 makes an open page reload, and so drop what it shows.
            return self._page(401, then, str(error))
        except Transient as error:
            return self._page(503, then, str(error))
        if not reader:
            return self._page(401, then)
        request[READER] = reader
        return None

    def _refuse(self, request: web.Request) -> web.Response | None:
        if not self._access.enabled:
            return web.Response(status=403, text=OFF)
        if request.method not in ("GET", "HEAD") and self._is_cross_site(request):
            return self._page(403, "/", "That came from another site, so Relay did nothing.")
        return None

    def _is_cross_site(self, request: web.Request) -> bool:
        """SameSite cookies are not enough: a sibling host is the same site, and signing in or out needs no cookie."""
        if site := request.headers.get("Sec-Fetch-Site"):
            return site not in ("same-origin", "none")
        origin = request.headers.get("Origin")
        return bool(origin) and origin not in (
            self._access.public_url,
            f"http://{request.host}",
            f"https://{request.host}",
        )

    async def _offer(self, request: web.Request) -> web.Response:
        refusal = self._refuse(request)
        return self._page(200, request.query.get("then", "")) if refusal is None else refusal

    async def _take_token(self, request: web.Request) -> web.Response:
        if (refusal := self._refuse(request)) is not None:
            return refusal
        form = await _form(request)
        then = form.get("then", "")
        if not self._access.takes_token:
            return self._page(403, then, "This Relay has no token.")
        try:
            if not self._access.guess(request, form.get("token", "").strip()):
                return self._page(401, then, "That is not the token. Ask whoever runs Relay for it.")
        except TooManyGuesses as error:
            return self._page(429, then, str(error), error.headers)
        self._access.start_session(request, response := _go_to(_local(then)))
        return response

    async def _sign_out(self, request: web.Request) -> web.Response:
        if (refusal := self._refuse(request)) is not None:
            return refusal
        await self._access.end_session(request, response := _go_to("/"))
        return response

    async def _begin(self, request: web.Request) -> web.Response:
        provider, then = self._access.providers[request.match_info["provider"]], _local(request.query.get("then", ""))
        attempt = Attempt(self._redirect_uri(provider), *(secrets.token_urlsafe() for _ in range(3)))
        try:
            response = _go_to(await provider.address(attempt))
        except (RelayError, Transient) as error:
            return self._page(503, then, str(error))
        response.set_cookie(
            ATTEMPT_COOKIE,
            self._access.attempts.close(_Begun(attempt, then), ATTEMPT_SECONDS),
            max_age=ATTEMPT_SECONDS,
            path=callback_path(provider.name),
            httponly=True,
            samesite="Lax",
            secure=attempt.redirect_uri.startswith("https:"),
        )
        return response

    async def _pass_on(self, request: web.Request) -> web.Response:
        """A provider may answer with a form. Another site's POST brings no cookie, but the GET that follows does."""
        answer = {name: value for name, value in (await _form(request)).items() if name in ("code", "state", "error")}
        return _go_to(f"{callback_path(request.match_info['provider'])}?{urlencode(answer)}")

    async def _finish(self, request: web.Request) -> web.Response:
        provider = self._access.providers[request.match_info["provider"]]
        begun = self._access.attempts.open(_Begun, request.cookies.get(ATTEMPT_COOKIE, ""))
        # With the address, one provider's answer cannot end an attempt that went to another.
        if not begun or begun.attempt.redirect_uri != self._redirect_uri(provider):
            return self._page(400, "/", "That sign-in took too long, or began in another browser. Try again.")
        state, error = request.query.get("state"), request.query.get("error")
        if state == begun.attempt.state:
            response = await self._admit(request, provider, begun)
            response.del_cookie(ATTEMPT_COOKIE, path=callback_path(provider.name))
            return response
        if error and not state:  # Some leave the state out of a refusal. Then its words could be anyone's.
            return self._page(403, begun.then, f"{provider.title} did not sign you in.")
        return self._page(400, begun.then, "That is not the answer to the sign-in that you began last. Try again.")

    async def _admit(self, request: web.Request, provider: IdentityProvider, begun: _Begun) -> web.Response:
        if not (code := request.query.get("code")):
            why = ": ".join(filter(None, (request.query.get("error"), request.query.get("error_description"))))
            return self._page(
                403, begun.then, f"{provider.title} did not sign you in ({clipped(why, 300) or 'no code'})."
            )
        try:
            await self._access.member(identity := await provider.identify(code, begun.attempt))
        except (RelayError, Transient) as error:
            return self._page(503 if isinstance(error, Transient) else 403, begun.then, str(error))
        self._access.start_session(request, response := _go_to(begun.then), identity)
        return response

    def _redirect_uri(self, provider: IdentityProvider) -> str:
        return self._access.public_url + callback_path(provider.name)

    def _page(self, status: int, then: str, problem: str = "", headers: dict[str, str] | None = None) -> web.Response:
        access, then = self._access, _local(then)
        # At the public address, since that is where the provider's answer must find the cookie.
        ways = {
            f"{access.public_url}/sign-in/{name}?{urlencode({'then': then})}": provider.title
            for name, provider in access.providers.items()
        }
        page = self._templates.get_template("sign_in.html").render(
            then=then, problem=problem, ways=ways, takes_token=access.takes_token, status=status
        )
        headers = {"WWW-Authenticate": "Bearer"} if status == 401 else headers
        body = page.encode(errors="replace")
        return web.Response(body=body, status=status, content_type="text/html", charset="utf-8", headers=headers)


async def _form(request: web.Request) -> dict[str, str]:
    # Anyone can send this, and no real form is longer.
    return dict(parse_qsl((await request.read())[:16_000].decode(errors="replace")))


def _go_to(address: str) -> web.Response:
    return web.Response(status=303, headers={"Location": address})


def _local(path: str) -> str:
    return path if _LOCAL_PATH.fullmatch(path) else "/"
