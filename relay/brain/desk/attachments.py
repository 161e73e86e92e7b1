"""Files on a message. Screenshots and text reach the model; of anything else it is told that it could not be read."""

import base64
from dataclasses import dataclass

from relay.brain.desk.excerpts import tagged
from relay.core.errors import RelayError, Transient
from relay.core.events import Event, File
from relay.core.limits import FILE_CHARS, MESSAGE_FILES
from relay.core.text import clipped
from relay.model.history import Block
from relay.policy.redaction import Redactor
from relay.policy.surfaces import Surfaces

IMAGE_BYTES = 3_750_000
"""The API takes 5 MB, counted in base64."""
TEXT_BYTES = 1_000_000

# The API refuses the whole request when an image is not what it is declared to be, so its first bytes decide.
_IMAGES = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF8": "image/gif", b"RIFF": "image/webp"}
_TEXTUAL = ("text/", "application/json", "application/xml", "application/x-yaml", "application/x-sh")


@dataclass(frozen=True)
class Attachments:
    surfaces: Surfaces
    redactor: Redactor

    async def read(self, event: Event, *, images: bool) -> tuple[list[Block], list[str]]:
        """The blocks for the model, and the names of the files that it will not see."""
        blocks, unread = [], [file.name for file in event.files[MESSAGE_FILES:]]
        for file in event.files[:MESSAGE_FILES]:
            try:
                blocks += await self._blocks(event, file, images)
            except (RelayError, Transient):
                unread.append(file.name)
        return blocks, unread

    async def _blocks(self, event: Event, file: File, images: bool) -> list[Block]:
        if file.media_type.startswith(_TEXTUAL):
            text = self.redactor.text(
                f"{file.name}\n{(await self.surfaces.download(event, file, TEXT_BYTES)).decode(errors='replace')}"
            )
            return [{"type": "text", "text": tagged("file", clipped(text, FILE_CHARS))}]
        if images and file.media_type in _IMAGES.values():
            content = await self.surfaces.download(event, file, IMAGE_BYTES)
            for start, media_type in _IMAGES.items():
                if content.startswith(start):
                    source = {"type": "base64", "media_type": media_type, "data": base64.b64encode(content).decode()}
                    return [{"type": "image", "source": source}]
        raise RelayError(f"{file.name} is neither a screenshot nor text.")
