"""Files on pull requests. GitHub attaches one by a link, which redirects to storage that needs no token."""

import html
import re
from dataclasses import replace

import httpx
from yarl import URL

from relay.core import limits
from relay.core.errors import Transient
from relay.core.events import File
from relay.platforms.downloads import FileHost, Withheld, origin_of, tls
from relay.platforms.github.api import API_URL

_ATTACHMENT = re.compile(
    r"/(?:user-attachments/(?:assets|files)|[\w.-]+/[\w.-]+/(?:assets|files)/\d+)/[^/]+(?:/[^/]+)?"
)
_STORAGE = {
    "github-production-user-asset-6210df.s3.amazonaws.com",
    *(f"{name}.githubusercontent.com" for name in ("objects", "user-images", "private-user-images")),
}
_SOURCE = re.compile(r'<img [^>]*?src="([^"]+)"')


class Files:
    def __init__(self, token: str, api_url: str | None) -> None:
        self._authorization = f"Bearer {token}"
        self._api = api = URL((api_url or API_URL).rstrip("/"))
        site = api.with_host((api.host or "").removeprefix("api."))

        def owns(url: URL) -> bool:
            return origin_of(url) == origin_of(site) and bool(_ATTACHMENT.fullmatch(url.path))

        def stores(url: URL) -> bool:
            if origin_of(url) == origin_of(site):  # An Enterprise Server's.
                return url.path.startswith("/storage/")
            return origin_of(url) in {f"https://{host}:443" for host in (*_STORAGE, f"media.{site.host}")}

        self._host = FileHost("GitHub", "paste the text, or attach the file in a chat", owns, stores)

    def linked(self, repository: str, markdown: str) -> tuple[File, ...]:
        return tuple(replace(file, id=f"{repository} {file.url}") for file in self._host.linked(markdown))

    async def download(self, file: File, most_bytes: int, *, private: bool) -> bytes:
        """A public repository's files need no token. With one, anybody could link a private repository's file there."""
        try:
            return await self._host.download(file, most_bytes, self._authorization if private else "")
        except Withheld:
            if not (private and (signed := await self._signed(file))):
                raise
        return await self._host.download(replace(file, url=signed), most_bytes, "")

    async def _signed(self, file: File) -> str:
        """A fine-grained token opens no attachment, but GitHub signs an image's address when it renders Markdown."""
        asked = {"text": f"![]({file.url})", "mode": "gfm", "context": repository_of(file)}
        try:
            async with httpx.AsyncClient(timeout=limits.SERVICE_SECONDS, verify=tls()) as client:
                headers = {"Authorization": self._authorization}
                response = await client.post(str(self._api / "markdown"), json=asked, headers=headers)
        except httpx.HTTPError as error:
            raise Transient(f"GitHub did not send the file ({type(error).__name__}).") from None
        source = _SOURCE.search(response.text) if response.is_success else None
        signed = html.unescape(source[1]) if source else ""
        return signed if signed != file.url and self._host.address(signed) else ""


def repository_of(file: File) -> str:
    return file.id.partition(" ")[0]
