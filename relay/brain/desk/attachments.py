"""Files on a message. Screenshots and text reach the model; of anything else it is told that it could not be read."""

import base64

from relay.brain.desk.excerpts import tagged
from relay.brain.services import Services
from relay.core.errors import RelayError, Transient
from relay.core.events import Event, File
from relay.core.text import clipped
from relay.model.history import Block

MOST_FILES = 4
IMAGE_BYTES = 3_750_000
"""The API takes 5 MB, counted in base64."""
TEXT_BYTES, TEXT_CHARS = 1_000_000, 12_000

# The API refuses the whole request when an image is not what it is declared to be, so its first bytes decide.
_IMAGES = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF8": "image/gif", b"RIFF": "image/webp"}
_TEXTUAL = ("text/", "application/json", "application/xml", "application/x-yaml", "application/x-sh")


async def attachments(services: Services, event: Event, *, images: bool) -> tuple[list[Block], list[str]]:
    """The blocks for the model, and the names of the files that it will not see."""
    blocks, unread = [], [file.name for file in event.files[MOST_FILES:]]
    for file in event.files[:MOST_FILES]:
        try:
            blocks += await _blocks(services, file, images)
        except (RelayError, Transient):
            unread.append(file.name)
    return blocks, unread


async def _blocks(services: Services, file: File, images: bool) -> list[Block]:
    if services.download and file.media_type.startswith(_TEXTUAL):
        text = services.redactor.text(
            f"{file.name}\n{(await services.download(file, TEXT_BYTES)).decode(errors='replace')}"
        )
        return [{"type": "text", "text": tagged("file", clipped(text, TEXT_CHARS))}]
    if services.download and images and file.media_type in _IMAGES.values():
        content = await services.download(file, IMAGE_BYTES)
        for start, media_type in _IMAGES.items():
            if content.startswith(start):
                source = {"type": "base64", "media_type": media_type, "data": base64.b64encode(content).decode()}
                return [{"type": "image", "source": source}]
    raise RelayError(f"{file.name} is neither a screenshot nor text.")
