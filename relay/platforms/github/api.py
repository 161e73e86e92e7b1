"""GitHub's REST API: one try per call, and the token goes to one origin only."""

import time
from typing import Any, TypeVar
from urllib.request import getproxies, proxy_bypass

import aiohttp
import orjson
from pydantic import BaseModel, ValidationError
from yarl import URL

from relay.core import limits
from relay.core.errors import RelayError, Transient, Unanswered

Model = TypeVar("Model", bound=BaseModel)

API_URL = "https://api.github.com"
MOST_PAGES = 50
_REDIRECTS = 3
_NEVER_SENT = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError)


class Refused(RelayError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Api:
    def __init__(self, token: str, url: str | None) -> None:
        self._url = (url or API_URL).rstrip("/")
        if URL(self._url).scheme not in ("http", "https") or not URL(self._url).host:
            raise RelayError(f"GITHUB_API_URL must be an address such as {API_URL}.")
        self._headers = {
            "Authorization": f"Bearer {token}",
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": "2022-11-28",
            "User-Agent": "relay-teammate",
        }
        self._session: aiohttp.ClientSession | None = None

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    async def call(self, method: str, path: str, **fields: object) -> Any:
        return (await self._send(method, URL(self._url + path), fields or None))[0]

    async def one(self, model: type[Model], method: str, path: str, **fields: object) -> Model:
        return _parsed(model, await self.call(method, path, **fields))

    async def every(self, model: type[Model], path: str, **query: str) -> list[Model]:
        items: list[Model] = []
        url: URL | None = URL(self._url + path).with_query(per_page=100, **query)
        for _ in range(MOST_PAGES):
            assert url
            page, url = await self._send("GET", url, None)
            items += [_parsed(model, item) for item in page]
            if url is None:
                return items
        raise RelayError(f"GitHub lists over {MOST_PAGES} pages at {path}, more than Relay reads: look there by hand.")

    async def _send(self, method: str, url: URL, body: object) -> tuple[Any, URL | None]:
        """The answer, and the address of its next page."""
        self._session = self._session or aiohttp.ClientSession()
        seconds = limits.WRITE_SECONDS if method == "POST" else limits.SERVICE_SECONDS
        timeout = aiohttp.ClientTimeout(seconds, connect=limits.SERVICE_SECONDS)
        for _ in range(_REDIRECTS + 1):
            if _origin(url) != _origin(URL(self._url)):
                raise RelayError(f"GitHub pointed to {url.host}, where Relay sends no token: check GITHUB_API_URL.")
            try:
                async with self._session.request(
                    method,
                    url,
                    json=body,
                    headers=self._headers,
                    allow_redirects=False,
                    timeout=timeout,
                    proxy=proxy_for(url),
                ) as response:
                    raw = await response.read()
            except (aiohttp.ClientError, TimeoutError) as error:
                failure = Transient if isinstance(error, _NEVER_SENT) else Unanswered
                raise failure(f"GitHub did not answer ({type(error).__name__}).") from None
            if response.status not in (301, 302, 307, 308):
                following = response.links.get("next")
                return _answer(response, raw), URL(following["url"]) if following else None
            url = url.join(URL(response.headers.get("Location", "")))  # A renamed repository.
        raise RelayError("GitHub keeps redirecting: check GITHUB_API_URL.")


def proxy_for(url: URL) -> str | None:
    """Not aiohttp's `trust_env`, which also reads ~/.netrc, and fails if that has a login for GitHub."""
    proxies = getproxies()
    if not (proxy := proxies.get(url.scheme) or proxies.get("all")) or proxy_bypass(f"{url.host}:{url.port}"):
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    return proxy if proxy.lower().startswith(("http://", "https://")) else None


def _origin(url: URL) -> tuple[str, str | None, int | None]:
    return url.scheme, url.host, url.port


def _parsed(model: type[Model], value: object) -> Model:
    try:
        return model.model_validate(value)
    except ValidationError:
        raise RelayError(f"GitHub's answer is not a {model.__name__.lower()}: check GITHUB_API_URL.") from None


def _answer(response: aiohttp.ClientResponse, raw: bytes) -> Any:
    status, headers = response.status, response.headers
    if status >= 500:
        raise (Unanswered if status == 504 else Transient)(f"GitHub answered {status}.")
    spent = headers.get("x-ratelimit-remaining") == "0"
    if status == 429 or (status == 403 and (spent or "retry-after" in headers or b"rate limit" in raw)):
        until_reset = float(headers.get("x-ratelimit-reset", 0)) - time.time() if spent else 60
        raise Transient("GitHub is rate limiting Relay.", retry_after=float(headers.get("retry-after", until_reset)))
    try:
        body = orjson.loads(raw or b"{}")
    except orjson.JSONDecodeError:
        raise RelayError(f"GitHub answered {status} with something other than JSON: check GITHUB_API_URL.") from None
    if status < 300:
        return body
    errors = (each if isinstance(each, str) else each.get("message", str(each)) for each in body.get("errors", ()))
    needed = headers.get("x-accepted-github-permissions") or "the permissions in docs/github.md"
    advice = {
        401: "Set GITHUB_TOKEN to a valid token.",
        403: f"Give GITHUB_TOKEN's account write access to the repository, and the token {needed}.",
        404: "Check the name, and that GITHUB_TOKEN can see it.",
    }
    complaint = "; ".join([body.get("message", str(status)), *errors]).rstrip(".")
    raise Refused(status, f"GitHub refused {response.url.path}: {complaint}. {advice.get(status, '')}".strip())
