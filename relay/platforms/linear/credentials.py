"""The two ways to sign in to Linear: a personal API key, or an app's client credentials."""

import asyncio
import time
from urllib.parse import urljoin

import httpx

from relay.core import limits
from relay.core.errors import RelayError, Transient
from relay.platforms.downloads import tls

# Asking for other scopes revokes the app's existing tokens, so this never varies.
SCOPES = "read,write,app:assignable,app:mentionable"


class ApiKey:
    refused = "Linear refused LINEAR_API_KEY: set it to a current key from Linear's Settings > Security & access."

    def __init__(self, key: str) -> None:
        self._key = key.strip()

    async def header(self) -> str:
        if not (self._key.isascii() and self._key.isprintable()):
            raise RelayError(self.refused)
        return self._key

    def renew(self, header: str) -> bool:
        return False


class AppToken:
    refused = (
        "Linear refused LINEAR_CLIENT_ID and LINEAR_CLIENT_SECRET: "
        "copy both from the app's settings, and turn on client credentials there."
    )

    def __init__(self, client_id: str, client_secret: str, api_url: str) -> None:
        self._url = urljoin(api_url, "/oauth/token")
        self._form = {
            "grant_type": "client_credentials",
            "client_id": client_id.strip(),
            "client_secret": client_secret.strip(),
            "scope": SCOPES,
        }
        self._header = ""
        self._expires = 0.0
        self._minting = asyncio.Lock()  # A new token may revoke the one before it.

    async def header(self) -> str:
        async with self._minting:
            if time.time() >= self._expires:
                await self._mint()
            return self._header

    def renew(self, header: str) -> bool:
        """Give up a token that was refused, unless another request has already replaced it."""
        if header == self._header:
            self._expires = 0
        return True

    async def _mint(self) -> None:
        try:
            async with httpx.AsyncClient(timeout=limits.SERVICE_SECONDS, verify=tls()) as client:
                response = await client.post(self._url, data=self._form)
        except httpx.HTTPError as error:
            raise Transient(f"Linear's token endpoint could not be reached ({type(error).__name__}).") from error
        if response.status_code in (408, 429) or response.is_server_error or "RATELIMITED" in response.text:
            raise Transient(f"Linear's token endpoint answered HTTP {response.status_code}.")
        if not response.is_success:
            raise RelayError(self.refused)
        try:
            grant = response.json()
            self._header = f"Bearer {grant['access_token']}"
        except (ValueError, KeyError) as error:
            raise Transient("Linear's token endpoint answered without a token.") from error
        self._expires = time.time() + 0.9 * grant.get("expires_in", 86_400)


def credentials(
    api_key: str | None, client_id: str | None, client_secret: str | None, api_url: str
) -> ApiKey | AppToken:
    if client_id and client_secret:
        return AppToken(client_id, client_secret, api_url)
    if api_key:
        return ApiKey(api_key)
    raise RelayError("Linear needs credentials: set LINEAR_API_KEY, or both LINEAR_CLIENT_ID and LINEAR_CLIENT_SECRET.")
