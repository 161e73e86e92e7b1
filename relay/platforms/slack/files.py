"""Reading the files that people attach, and uploading pictures."""

from contextlib import suppress

import aiohttp
from yarl import URL

from relay.core.charts import Picture
from relay.core.errors import RelayError, Transient
from relay.core.events import File
from relay.core.text import cut
from relay.platforms.downloads import FileHost, on_file_host
from relay.platforms.slack import forwards, wire
from relay.platforms.slack.api import Api, Refused

_FILE_HOST, _USUAL_API = "https://files.slack.com", "https://slack.com"


def _host(api: Api) -> FileHost:
    advice = "check that the app has the files:read scope, or paste the text"
    return FileHost("Slack", advice, lambda url: on_file_host(url, _FILE_HOST, URL(api.url), _USUAL_API))


def files_of(message: wire.Message) -> tuple[File, ...]:
    """With those of the messages that it forwards. A bot writes its own attachments, and could name any file there."""
    forwarded = [] if message.bot_id else forwards.uploads_in(message.attachments)
    return tuple(dict.fromkeys(file_of(upload) for upload in (*message.files, *forwarded) if not upload.deleted))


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
    return await _host(api).download(file, most_bytes, api.authorization)


async def upload(api: Api, channel: str, thread_ts: str | None, picture: Picture) -> None:
    """Nobody sees the file until the last step, so only that one's failure leaves any doubt."""
    try:
        ticket = await api.call(
            "files.getUploadURLExternal",
            filename="chart.png",
            length=len(picture.png),
            alt_txt=cut(picture.description, 900),
        )
        if not (url := _host(api).address(ticket["upload_url"], URL(_FILE_HOST))):
            raise RelayError("Slack asked for the upload at an address that is not its own.")
        async with api.send(url, picture.png) as response:
            if response.status != 200:
                raise RelayError(f"Slack did not take the file (HTTP {response.status}).")
    except (Transient, aiohttp.ClientError, TimeoutError) as error:
        raise RelayError(f"Slack did not take the file ({type(error).__name__}).") from None
    shared = [{"id": ticket["file_id"], "title": cut(picture.title, 200)}]
    await api.call("files.completeUploadExternal", files=shared, channel_id=channel, thread_ts=thread_ts)
