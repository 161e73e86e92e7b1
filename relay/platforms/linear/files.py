"""Files on issues and comments. Linear attaches one by a link to its upload host."""

from yarl import URL

from relay.core.events import Event, File, Intent
from relay.platforms.downloads import FileHost, Withheld, on_file_host
from relay.platforms.linear.api import API_URL
from relay.platforms.linear.credentials import ApiKey, AppToken

_FILE_HOST = "https://uploads.linear.app"


class Files:
    def __init__(self, api_url: str, credentials: ApiKey | AppToken) -> None:
        self._credentials = credentials
        self._host = FileHost(
            "Linear", "attach it again", lambda url: on_file_host(url, _FILE_HOST, URL(api_url), API_URL)
        )
        self.linked = self._host.linked

    def of(self, event: Event) -> tuple[File, ...]:
        """Not one that was taken away, though the event's text may quote its link."""
        if event.intent is Intent.CHANGE:
            before, _, after = event.text.partition("\nto:\n")
            had = {file.id for file in self.linked(before)}
            return tuple(file for file in self.linked(after) if file.id not in had)
        return () if event.intent is Intent.DELETION else self.linked(event.text)

    async def download(self, file: File, most_bytes: int) -> bytes:
        header = await self._credentials.header()
        try:
            return await self._host.download(file, most_bytes, header)
        except Withheld as refusal:
            if refusal.status != 401 or not self._credentials.renew(header):
                raise
        return await self._host.download(file, most_bytes, await self._credentials.header())
