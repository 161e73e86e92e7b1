"""Reading more of an attached file."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import Field

from relay.brain.calls.call import Call
from relay.brain.calls.tool import Tool
from relay.brain.desk.attachments import Attachments
from relay.brain.desk.long_text import LongText
from relay.brain.work import Attached
from relay.core.errors import RelayError
from relay.core.limits import FILE_CHARS, TURN_IMAGES
from relay.policy.redaction import Redactor


@dataclass(frozen=True)
class AttachmentTools:
    attachments: Attachments

    def tools(self) -> Sequence[type[Tool]]:
        return [ReadAttachment]


class ReadAttachment(Tool):
    """Open a message's file, read on from an offset, or find text in it."""

    name: str
    find: str = Field("", max_length=100)
    offset: int | None = Field(None, ge=0)

    async def run(self, call: Call, uses: AttachmentTools) -> str:
        work, file = call.work, self._among(call.work.effects.attached, uses.attachments.redactor)
        opened = await uses.attachments.open(file, images=not work.restarted)
        if not isinstance(opened, LongText):
            if len(work.effects.images) >= TURN_IMAGES:
                raise RelayError(f"A turn opens at most {TURN_IMAGES} images.")
            call.effects.images.append(opened)
            text = "The image follows."
        elif self.offset and self.offset >= len(opened.text):
            raise RelayError(f"The file ends at offset {len(opened.text)}.")
        elif self.find:
            text = await asyncio.to_thread(opened.matches, self.find, self.offset or 0, FILE_CHARS)
        elif self.offset is None:
            text = await asyncio.to_thread(opened.digest, FILE_CHARS)
        else:
            text = await asyncio.to_thread(opened.onwards, self.offset, FILE_CHARS)
        call.effects.files_read.append(file.name)
        return text or "The file is empty."

    def _among(self, attached: Sequence[Attached], redactor: Redactor) -> Attached:
        """Only what the turn was shown, so whoever may read a message may read its files, and nobody else."""
        names = {redactor.text(each.name): each for each in attached}
        for name, each in names.items():
            if name.casefold() == self.name.strip().casefold():
                return each
        raise RelayError(f"Name one of: {', '.join(names)}." if names else "No message that you have read has a file.")
