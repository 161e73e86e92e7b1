"""Who may look: whoever has RELAY_API_TOKEN, and members who have signed in as themselves."""

import hmac
import secrets
from collections.abc import Sequence

from aiohttp import web

from relay.core.sign_in import Identity, IdentityProvider
from relay.web.access.cookies import Seal
from relay.web.access.guesses import Guesses
from relay.web.access.members import Members
from relay.web.access.sessions import SESSION_SECONDS, Session, SignOuts
from relay.web.reader import Reader

COOKIE = "relay_session"


class Access:
    def __init__(
        self,
        token: str | None,
        *,
        key: str = "",
        guesses: Guesses | None = None,
        sign_outs: SignOuts | None = None,
        members: Members | None = None,
        providers: Sequence[IdentityProvider] = (),
        public_url: str = "",
    ) -> None:
        """`key` is random, so forging cookies is no way to try tokens. Without it, sessions end with the process."""
        key = key or secrets.token_urlsafe()
        self.takes_token = bool(token)
        self.enabled = bool(token or providers)
        self.providers = {provider.name: provider for provider in providers}
        self.public_url = public_url
        self.attempts = Seal(key, "attempt")
        self._token = token or ""
        self._guesses = guesses or Guesses()
        self._sign_outs = sign_outs
        self._members = members
        self._token_sessions = Seal(key, "token", self._token)
        self._own_sessions = Seal(key, "person", *(provider.registration for provider in providers))

    def is_token(self, offered: str) -> bool:
        """With no limit on guesses: `guess` has one."""
        return self.takes_token and hmac.compare_digest(offered.encode(errors="replace"), self._token.encode())

    def guess(self, request: web.Request, offered: str) -> bool:
        """Raises `TooManyGuesses` without looking at what is offered."""
        self._guesses.require_allowed(request)
        if not (right := self.is_token(offered)):
            self._guesses.count_wrong(request)
        return right

    def has_token(self, request: web.Request) -> bool:
        """As a bearer header, which is a guess."""
        scheme, _, offered = request.headers.get("Authorization", "").partition(" ")
        return self.takes_token and scheme.lower() == "bearer" and self.guess(request, offered.strip())

    async def reader(self, request: web.Request) -> Reader | None:
        """Raises `NotAMember` for one who has ceased to be, and `Transient` if the platform cannot say."""
        session = self._session(request)
        if session and session.identity:
            return await self.member(session.identity)
        return Reader(has_token=True) if session or self.has_token(request) else None

    async def member(self, identity: Identity) -> Reader | None:
        return await self._members.reader(identity) if self._members else None

    def session_for(self, identity: Identity | None) -> str:
        """The value of `COOKIE` for that person, or else for the token."""
        seal = self._own_sessions if identity else self._token_sessions
        return seal.close(Session(secrets.token_urlsafe(16), identity), SESSION_SECONDS)

    def start_session(
        self, request: web.Request, response: web.StreamResponse, identity: Identity | None = None
    ) -> None:
        # The token also works at addresses other than the public one.
        public = self.public_url.startswith("https:") and (identity or self.public_url == f"https://{request.host}")
        response.set_cookie(
            COOKIE,
            self.session_for(identity),
            max_age=SESSION_SECONDS,
            httponly=True,
            samesite="Lax",  # Strict would ask again after every link from Slack.
            secure=bool(public) or request.secure or request.headers.get("X-Forwarded-Proto") == "https",
        )

    async def end_session(self, request: web.Request, response: web.StreamResponse) -> None:
        response.del_cookie(COOKIE)
        if self._sign_outs and (session := self._session(request)):
            await self._sign_outs.add(session)

    def _session(self, request: web.Request) -> Session | None:
        cookie = request.cookies.get(COOKIE, "")
        session = self._own_sessions.open(Session, cookie) or self._token_sessions.open(Session, cookie)
        return None if session and self._sign_outs and session in self._sign_outs else session
