"""Fetching an attached file. A token goes only to its platform's own file host, whatever a link or a redirect says."""

import asyncio
import mimetypes
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import httpx
from yarl import URL

from relay.core import limits
from relay.core.errors import RelayError, TooLarge, Transient
from relay.core.events import File

# Loading the certificates takes tens of milliseconds.
tls = cache(httpx.create_ssl_context)

_MOST_REDIRECTS = 3
_LINK = re.compile(
    r"""(?:\[(?P<label>(?:\\.|[^\\\[\]\n]){0,200}+)\]\(<?|\balt="(?P<alt>[^"\n]{0,200}+)"\s+src=")?"""
    r"""(?P<url>https?://[^\s<>"'`()\[\]\\]++)"""
)


class Withheld(RelayError):
    """The host answered, but not with the file."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


def origin_of(url: URL) -> str:
    """With the user, if it names one, so that such an address equals no host's."""
    return f"{url.scheme}://{'@' * ('@' in url.raw_authority)}{url.host}:{url.port}"


def on_file_host(url: URL, file_host: str, api: URL, usual_api: str) -> bool:
    """An API at an address of its own, as a proxy's or a stand-in's, serves files too. Its methods are not files."""
    if origin_of(url) == origin_of(URL(file_host)):
        return True
    methods = api.path.rstrip("/").lower()
    is_method = bool(methods) and url.path.lower().startswith(methods)
    return origin_of(url) == origin_of(api) != origin_of(URL(usual_api)) and not is_method


@dataclass(frozen=True)
class FileHost:
    platform: str
    advice: str
    """What to do when it refuses."""
    owns: Callable[[URL], bool]
    """Whether the token may go there."""
    stores: Callable[[URL], bool] = lambda url: False
    """Whether the platform keeps files there that open without a token."""

    def address(self, written: str, base: URL | None = None) -> URL | None:
        """None for a place where Relay does not go."""
        try:
            url = base.join(URL(written)) if base else URL(written)
            return url if self.owns(url) or self.stores(url) else None
        except ValueError:
            return None

    def linked(self, markdown: str) -> tuple[File, ...]:
        """For a platform where a file is attached by a link to it, in Markdown, in HTML or bare."""
        files: dict[str, File] = {}
        for link in _LINK.finditer(markdown):
            if url := self.address(link["url"].rstrip(".,;:!?*")):
                # A query is not needed beside the token, and could turn the link into a call of the API.
                address = str(url.with_query(None).with_fragment(None))
                label = re.sub(r"\\(\W|_)", r"\1", link["label"] or link["alt"] or "").strip()
                name = label if label and "://" not in label else url.name or "unnamed"
                media_type = mimetypes.guess_type(name)[0] or ""
                files.setdefault(address, File(id=address, name=name, media_type=media_type, url=address))
        return tuple(files.values())

    async def download(self, file: File, most_bytes: int, authorization: str) -> bytes:
        if file.size > most_bytes:
            raise TooLarge(most_bytes)
        if not (url := self.address(file.url)):
            raise RelayError(f"The file is kept outside {self.platform}, where Relay does not go: upload a copy.")
        try:
            async with asyncio.timeout(limits.FILE_SECONDS), httpx.AsyncClient(timeout=None, verify=tls()) as client:
                for _ in range(_MOST_REDIRECTS + 1):
                    headers = {"Authorization": authorization} if authorization and self.owns(url) else {}
                    client.cookies.clear()
                    async with client.stream("GET", str(url), headers=headers) as response:
                        if not response.has_redirect_location:
                            return await self._content(response, file, most_bytes)
                    if not (url := self.address(response.headers["Location"], url)):
                        break
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
            raise Transient(f"{self.platform} did not send the file ({type(error).__name__}).") from None
        raise self._withheld()

    async def _content(self, response: httpx.Response, file: File, most_bytes: int) -> bytes:
        if response.status_code in (408, 429) or response.is_server_error:
            raise Transient(f"{self.platform} did not send the file (HTTP {response.status_code}).")
        if response.status_code in (404, 410):
            raise Withheld(f"The file was deleted, or {self.platform} hides it from Relay: {self.advice}.")
        if response.status_code != 200:
            raise self._withheld(response.status_code)
        is_page = response.headers.get("Content-Type", "").startswith("text/html")
        declared = response.headers.get("Content-Length", "")
        if declared.isdecimal() and int(declared) > most_bytes and not is_page:
            raise TooLarge(most_bytes)
        content = bytearray()
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > most_bytes:
                break
        # A refusal can be a 200 with the sign-in page, which an attached page differs from only by its size or name.
        attached = len(content) == file.size if file.size else file.media_type == "text/html"
        if is_page and not attached:
            raise self._withheld()
        if len(content) > most_bytes:
            raise TooLarge(most_bytes)
        return bytes(content)

    def _withheld(self, status: int = 0) -> Withheld:
        return Withheld(f"{self.platform} did not let Relay read the file: {self.advice}.", status)
