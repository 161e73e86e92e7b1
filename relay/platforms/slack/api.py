"""Calling Slack's Web API: one try, and every failure sorted into `Transient` or `RelayError`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager
from functools import cached_property
from typing import Any, cast
from urllib.parse import urlsplit
from urllib.request import proxy_bypass

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse
from yarl import URL

from relay.core import limits
from relay.core.errors import RelayError, Transient, Unanswered
from relay.platforms.slack.wire import Json

PAGE_SIZE = 200

_NEVER_SENT = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError)
_PASSING = {"fatal_error", "internal_error", "service_unavailable", "request_timeout", "team_added_to_org"}
_BAD_TOKEN = {
    "invalid_auth",
    "not_authed",
    "account_inactive",
    "token_revoked",
    "token_expired",
    "not_allowed_token_type",
}
_ADVICE = {
    "not_in_channel": "invite Relay to the channel with /invite",
    "channel_not_found": "check the channel, and invite Relay if it is private",
    "is_archived": "the channel is archived, so choose another",
    "thread_not_found": "check the thread's key, since its first message may have been deleted",
    "user_not_found": "check the user's id",
    "user_disabled": "that account is deactivated, so write to someone else",
    "cannot_dm_bot": "bots take no DMs, so write in a channel",
    "restricted_action": "the workspace's settings forbid it, so ask an owner of the workspace",
    "messages_tab_disabled": "turn on the Messages tab under App Home in the app's settings",
    "missing_scope": "give the app every scope that `relay init --manifest` prints, and reinstall it",
}
_WRONG_URL = "set SLACK_API_URL to an address that ends in /api/, or leave it unset"


class Refused(RelayError):
    """Slack knows who is asking, and says no to this one request."""

    def __init__(self, method: str, code: str, needed: str = "") -> None:
        advice = _ADVICE.get(code, f"https://docs.slack.dev/reference/methods/{method} explains that error")
        advice = f"it needs {needed}, so {advice}" if needed else advice
        super().__init__(f"Slack refused {method} ({code}): {advice}.")
        self.code = code


class Api:
    def __init__(self, token: str, url: str | None) -> None:
        self._token = token
        self.url = url or AsyncWebClient.BASE_URL
        self._session: aiohttp.ClientSession | None = None

    @cached_property
    def client(self) -> AsyncWebClient:
        # The SDK's default handler resends after a dropped connection, which doubles posts.
        client = AsyncWebClient(self._token, self.url, session=self._http, retry_handlers=[])
        if proxy_bypass(urlsplit(self.url).hostname or ""):  # The SDK reads HTTPS_PROXY but not NO_PROXY.
            client.proxy = None
        return client

    @property
    def _http(self) -> aiohttp.ClientSession:
        timeout = aiohttp.ClientTimeout(limits.WRITE_SECONDS, connect=limits.SERVICE_SECONDS)
        self._session = self._session or aiohttp.ClientSession(timeout=timeout)
        return self._session

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    @property
    def authorization(self) -> str:
        return f"Bearer {self._token}"

    def send(self, url: URL, content: bytes) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        """An upload's address is its own proof, so no token goes with it."""
        return self._http.post(url, data=content, allow_redirects=False, proxy=self._proxy(url))

    def send_json(self, url: URL, body: bytes, seconds: float) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        """To the address for a command's answer, which needs no token either."""
        payload, timeout = aiohttp.BytesPayload(body, content_type="application/json"), aiohttp.ClientTimeout(seconds)
        return self._http.post(url, data=payload, allow_redirects=False, proxy=self._proxy(url), timeout=timeout)

    def _proxy(self, url: URL) -> str | None:
        return None if proxy_bypass(url.host or "") else self.client.proxy

    async def scopes(self) -> set[str] | None:
        """The bot token's, if Slack says."""
        headers = {name.lower(): value for name, value in (await self._respond("auth.test")).headers.items()}
        granted = headers.get("x-oauth-scopes")
        return None if granted is None else {scope.strip() for scope in granted.split(",")}

    async def call(self, method: str, **arguments: Any) -> Json:
        return cast(Json, (await self._respond(method, **arguments)).data)

    async def write(self, method: str, **arguments: Any) -> Json:
        """For a call that must not be made twice, whose answer is worth a long wait."""
        return cast(Json, (await self._respond(method, patient=True, **arguments)).data)

    async def _respond(self, method: str, *, patient: bool = False, **arguments: Any) -> AsyncSlackResponse:
        try:
            async with asyncio.timeout(None if patient else limits.SERVICE_SECONDS):
                response: AsyncSlackResponse = await getattr(self.client, method.replace(".", "_"))(**arguments)
        except SlackApiError as error:
            raise _failure(method, error.response) from None
        except (aiohttp.InvalidURL, aiohttp.NonHttpUrlClientError):
            raise RelayError(f"{self.url!r} is not a web address: {_WRONG_URL}.") from None
        except (aiohttp.ClientError, TimeoutError) as error:
            failure = Transient if isinstance(error, _NEVER_SENT) else Unanswered
            raise failure(f"Slack did not answer {method} ({type(error).__name__}).") from None
        except AttributeError as error:
            if not isinstance(error.obj, str | list):
                raise
            # The SDK takes any 200 for a JSON object, even a proxy's page of text.
            raise Transient(f"Slack's answer to {method} was unreadable.") from None
        return response

    async def each(self, method: str, field: str, **arguments: Any) -> AsyncIterator[Any]:
        async for page, _ in self.pages(method, field, "", **arguments):
            for item in page:
                yield item

    async def pages(
        self, method: str, field: str, cursor: str, **arguments: Any
    ) -> AsyncIterator[tuple[list[Any], str]]:
        """Each page's items, and the cursor after it. A short page is not the last one."""
        arguments.setdefault("limit", PAGE_SIZE)
        while True:
            page = await self.call(method, cursor=cursor or None, **arguments)
            cursor = (page.get("response_metadata") or {}).get("next_cursor") or ""
            yield page.get(field) or [], cursor
            if not cursor:
                return


def _failure(method: str, response: AsyncSlackResponse | aiohttp.ClientResponse) -> Exception:
    if isinstance(response, AsyncSlackResponse):
        status, code = response.status_code, response.data.get("error") if isinstance(response.data, dict) else None
    else:
        status, code = response.status, None
    if status == 429 or code in ("ratelimited", "rate_limited"):
        wait = response.headers.get("Retry-After", "")
        return Transient(f"Slack is rate limiting {method}.", retry_after=int(wait) if wait.isdecimal() else None)
    if status >= 500 or code in _PASSING or (status in (200, 408) and not code):
        failure = Unanswered if status == 504 else Transient  # A gateway gave up, but what is behind it works on.
        return failure(f"Slack failed on {method} ({code or f'HTTP {status}'}).")
    if method == "apps.connections.open" and code in {*_BAD_TOKEN, "missing_scope"}:
        return RelayError(
            f"Slack rejected SLACK_APP_TOKEN ({code}): set it to an app-level token (xapp-…) with connections:write."
        )
    if code in _BAD_TOKEN:
        return RelayError(f"Slack rejected SLACK_BOT_TOKEN ({code}): set it to the app's bot token (xoxb-…).")
    if not code:
        return RelayError(f"{method} was answered with HTTP {status}, and not by Slack's API: {_WRONG_URL}.")
    needed = response.get("needed", "") if isinstance(response, AsyncSlackResponse) else ""
    return Refused(method, code, str(needed))
