"""Attached files. Their bytes decide what they are: screenshots and text reach the model, and the rest is named."""

import asyncio
import base64
import gzip
import io
import json
import re
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from relay.brain.desk.excerpts import tagged
from relay.brain.desk.long_text import LongText
from relay.brain.work import Attached
from relay.core.errors import RelayError, TooLarge, Transient
from relay.core.events import File
from relay.core.limits import FILE_BYTES, FILE_CHARS, IMAGE_BYTES, MESSAGE_FILES
from relay.core.retry import retrying
from relay.model.history import Block, image_block, is_image, text_block
from relay.policy.redaction import Redactor
from relay.policy.surfaces import Surfaces

# The API refuses the whole request when an image is not what it is declared to be.
_IMAGE = re.compile(rb"(?s)(?P<png>\x89PNG)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF....WEBP)")
_COLOUR = re.compile(r"\x1b\[[0-9;]{0,30}+[A-Za-z]")
_NO_CHARACTER = re.compile(r"[\x02-\x06\x0e-\x1a\x1c-\x1f\ue000-\uf8ff]")
"""About one in eleven of random bytes decodes to these. `\\x01` separates the fields of FIX and Hive."""
_HOLE = re.compile(rb"\A\0{4,}")
"""What a log begins with after it was truncated while open."""
_SAMPLE_CHARS = 8_000
_RETRY_SECONDS = 2


@dataclass(frozen=True)
class Reading:
    blocks: list[Block] = field(default_factory=list)
    unread: dict[str, str] = field(default_factory=dict)
    """By name, the reason."""


@dataclass(frozen=True)
class Attachments:
    surfaces: Surfaces
    redactor: Redactor

    async def read(self, files: Sequence[Attached], *, images: bool) -> Reading:
        """An event's own files."""
        reading = Reading()
        shown = await asyncio.gather(*(self._block(each, images, FILE_CHARS) for each in files[:MESSAGE_FILES]))
        rest = [f"I open {MESSAGE_FILES} files of a message at once."] * len(files[MESSAGE_FILES:])
        for each, block in zip(files, [*shown, *rest], strict=True):
            if isinstance(block, str):
                reading.unread[each.name] = block
            else:
                reading.blocks.append(block)
        return reading

    async def read_earlier(self, files: Sequence[Attached], new: Collection[Attached], *, images: bool) -> Reading:
        """Those that are not new come up in every turn, so they are shown only if small, and missed in silence."""
        reading, chars = Reading(), FILE_CHARS if len(files) == 1 else FILE_CHARS // 2
        blocks = (self._block(each, images, chars, FILE_BYTES if each in new else IMAGE_BYTES) for each in files)
        for each, block in zip(files, await asyncio.gather(*blocks), strict=True):
            if not isinstance(block, str):
                caption = [self._tagged(each, "[The image follows]")] if is_image(block) else []
                reading.blocks.extend([*caption, block])
            elif each in new:
                reading.blocks.append(self._tagged(each, f"[Not read. {block}]"))
                reading.unread[each.name] = block
        return reading

    async def open(self, attached: Attached, *, images: bool, most_bytes: int = FILE_BYTES) -> Block | LongText:
        file = attached.file
        if file.media_type.startswith(("image/", "video/", "audio/")):
            most_bytes = IMAGE_BYTES
        content = await retrying(
            lambda _: self.surfaces.download(attached.platform, file, most_bytes), within=_RETRY_SECONDS, tries=2
        )
        if not (image := _IMAGE.match(content)):
            return LongText(await asyncio.to_thread(_text_of, file, content), self.redactor)
        if len(content) > IMAGE_BYTES:
            raise TooLarge(IMAGE_BYTES)
        if not images:
            raise RelayError("The model's API refused this turn with its images.")
        return image_block(f"image/{image.lastgroup}", base64.b64encode(content).decode())

    async def _block(self, attached: Attached, images: bool, chars: int, most_bytes: int = FILE_BYTES) -> Block | str:
        """What the model is shown, or why not."""
        try:
            opened = await self.open(attached, images=images, most_bytes=most_bytes)
        except (RelayError, Transient) as error:
            return str(error)
        if not isinstance(opened, LongText):
            return opened
        return self._tagged(attached, await asyncio.to_thread(opened.digest, chars) or "[Empty]")

    def _tagged(self, attached: Attached, text: str) -> Block:
        return text_block(tagged("file", f"{self.redactor.text(attached.name)}\n{text}"))


def _text_of(file: File, content: bytes) -> str:
    if content.startswith(b"\x1f\x8b"):  # A rotated log.
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(FILE_BYTES + 1)
        except (OSError, EOFError, zlib.error):
            raise RelayError("The file's compression is damaged: attach it again.") from None
        if len(content) > FILE_BYTES:
            raise TooLarge(FILE_BYTES)
    content = _HOLE.sub(b"", content)
    text = content.decode(json.detect_encoding(content), errors="replace")  # UTF-8, -16 or -32, as for JSON.
    # NULs and colours would hide a secret from the redactor.
    text = _COLOUR.sub("", text.replace("\0", "")).replace("\r\n", "\n").replace("\r", "\n")
    sample = text[:_SAMPLE_CHARS]
    binary = len(_NO_CHARACTER.findall(sample)) > len(sample) / 50 or sample.count("\ufffd") > len(sample) * 0.9
    error_page = file.media_type.startswith("image/") and sample.lower().startswith(("<html", "<!doctype html"))
    if binary or error_page or sample.startswith("%PDF") or (b"\0" in content and not text):
        raise RelayError("I read text, and PNG, JPEG, GIF and WebP images.")
    return text
