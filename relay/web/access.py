"""Who may look: whoever has RELAY_API_TOKEN, or a cookie that was given for it."""

import hmac
import time

from aiohttp import web

NO_TOKEN = "The board and the API are off: set RELAY_API_TOKEN to a long random value, and restart Relay."
COOKIE = "relay_session"
SESSION_SECONDS = 14 * 24 * 3600


class Access:
    def __init__(self, token: str | None) -> None:
        self._token = token
        self.enabled = bool(token)

    def is_token(self, offered: str) -> bool:
        return self.enabled and hmac.compare_digest(
            self._signed(f"token {offered}"), self._signed(f"token {self._token}")
        )

    def has_token(self, request: web.Request) -> bool:
        scheme, _, offered = request.headers.get("Authorization", "").partition(" ")
        return scheme.lower() == "bearer" and self.is_token(offered.strip())

    def has_session(self, request: web.Request) -> bool:
        expiry, _, signature = request.cookies.get(COOKIE, "").partition(".")
        genuine = hmac.compare_digest(signature.encode(errors="replace"), self._signed(f"session {expiry}").encode())
        return self.enabled and genuine and int(expiry) > time.time()

    def start_session(self, request: web.Request, response: web.StreamResponse) -> None:
        """The cookie is an expiry signed with the token, so it outlives a restart but not a change of token."""
        expiry = int(time.time()) + SESSION_SECONDS
        response.set_cookie(
            COOKIE,
            f"{expiry}.{self._signed(f'session {expiry}')}",
            max_age=SESSION_SECONDS,
            httponly=True,
            samesite="Lax",  # Strict would ask for the token again after every link from Slack.
            secure=request.secure or request.headers.get("X-Forwarded-Proto") == "https",
        )

    def _signed(self, text: str) -> str:
        return hmac.new((self._token or "").encode(), text.encode(errors="replace"), "sha256").hexdigest()
