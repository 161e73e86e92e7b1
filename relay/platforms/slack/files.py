"""Reading the files that people attach, and uploading pictures."""

from contextlib import suppress

import aiohttp
from yarl import URL

from relay.core.charts import Picture
from relay.core.errors import RelayError, Transient
from relay.core.events import File
from relay.core.text import cut
from relay.platforms.slack import wire
from relay.platforms.slack.api import Api, Refused

_FILE_HOST = URL("https://files.slack.com")
_MOST_REDIRECTS = 3
_NO_ACCESS = "Slack did not let Relay read the file: check that the app has the files:read scope, or paste the text."


def file_of(upload: wire.Upload) -> File:
    return File(id=upload.id, name=upload.label, media_type=upload.mimetype, size=upload.size, url=upload.url_private)


async def described(api: Api, file: File) -> File:
    """In Slack Connect channels a message gives only the file's id (`check_file_info`)."""
    if not file.url:
        with suppress(Refused):
            return file_of(wire.Upload.model_validate((await api.call("files.info", file=file.id))["file"]))
    return file


async def download(api: Api, file: File, most_bytes: int) -> bytes:
    file = await described(api, file)
    if not file.url:
        raise RelayError("Slack does not show the file to Relay, or it was deleted: attach it again.")
    if file.size > most_bytes:
        raise _too_large(most_bytes)
    if not (url := _within_slack(api, _FILE_HOST, file.url)):
        raise RelayError("The file is kept outside Slack, where Relay does not go: upload a copy.")
    try:
        for _ in range(_MOST_REDIRECTS + 1):
            async with api.get(url) as response:
                if response.status not in (301, 302, 303, 307, 308):
                    return await _content(response, file, most_bytes)
                if not (url := _within_slack(api, url, response.headers.get("Location", ""))):
                    break
    except (aiohttp.ClientError, TimeoutError) as error:
        raise Transient(f"Slack did not send the file ({type(error).__name__}).") from None
    raise RelayError(_NO_ACCESS)


async def upload(api: Api, channel: str, thread_ts: str | None, picture: Picture) -> None:
    """Nobody sees the file until the last step, so only that one's failure leaves any doubt."""
    try:
        ticket = await api.call(
            "files.getUploadURLExternal",
            filename="chart.png",
            length=len(picture.png),
            alt_txt=cut(picture.description, 900),
        )
        if not (url := _within_slack(api, _FILE_HOST, ticket["upload_url"])):
            raise RelayError("Slack asked for the upload at an address that is not its own.")
        async with api.send(url, picture.png) as response:
            if response.status != 200:
                raise RelayError(f"Slack did not take the file (HTTP {response.status}).")
    except (Transient, aiohttp.ClientError, TimeoutError) as error:
        raise RelayError(f"Slack did not take the file ({type(error).__name__}).") from None
    shared = [{"id": ticket["file_id"], "title": cut(picture.title, 200)}]
    await api.call("files.completeUploadExternal", files=shared, channel_id=channel, thread_ts=thread_ts)


def _within_slack(api: Api, base: URL, address: str) -> URL | None:
    """The address, if the bot token may go there."""
    try:
        url = base.join(URL(address))
    except ValueError:
        return None
    trusted = {(known.scheme, known.host, known.port) for known in (_FILE_HOST, URL(api.url))}
    return url if (url.scheme, url.host, url.port) in trusted and "@" not in url.raw_authority else None


async def _content(response: aiohttp.ClientResponse, file: File, most_bytes: int) -> bytes:
    if response.status in (408, 429) or response.status >= 500:
        raise Transient(f"Slack did not send the file (HTTP {response.status}).")
    if response.status in (404, 410):
        raise RelayError("The file was deleted: attach it again.")
    if response.status != 200:
        raise RelayError(_NO_ACCESS)
    content = bytearray()
    async for chunk in response.content.iter_any():
        content += chunk
        if len(content) > most_bytes:
            break
    # A refusal can be a 200 with the sign-in page. Only its size tells that from an attached HTML file.
    if response.content_type == "text/html" and len(content) != file.size:
        raise RelayError(_NO_ACCESS)
    if len(content) > most_bytes:
        raise _too_large(most_bytes)
    return bytes(content)


def _too_large(most_bytes: int) -> RelayError:
    return RelayError(f"The file is over {most_bytes:,} bytes: send the part that matters.")
