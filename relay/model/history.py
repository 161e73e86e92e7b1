"""What is said to the model and by it, in the Messages API's shapes."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypeAlias

import orjson

from relay.core.errors import RelayError
from relay.core.usage import Usage
from relay.model.thoughts import without_thoughts
from relay.workspace.config import Effort

Block: TypeAlias = dict[str, Any]
History: TypeAlias = list[dict[str, Any]]

IMAGE_CHARS = 6_000
"""An image takes about as much of the context as this much text, whatever its size in bytes."""


@dataclass(frozen=True, kw_only=True)
class Prompt:
    """What stays fixed for a whole turn, because the API rejects a history that has changed."""

    model: str
    effort: Effort | None
    kernel: str
    tools: list[dict[str, Any]]


@dataclass(frozen=True, kw_only=True)
class Answer:
    stop_reason: str
    """The API's, or one of Relay's own: `out_of_time`, `rejected`."""
    content: list[Block] = field(default_factory=list)
    model: str = ""
    usage: Usage = field(default_factory=Usage)
    category: str = ""
    """What kind of request the model refused, or why the API rejected it."""
    garbled: list[str] = field(default_factory=list)
    """The ids of the calls whose arguments could not be read."""
    told_time: datetime | None = None
    """Set if the request ended by telling the time, which the history then keeps."""

    @property
    def text(self) -> str:
        """What people may see. The history keeps all of it, since it must not change."""
        text = without_thoughts("".join(block["text"] for block in self.content if block["type"] == "text")).strip()
        return text if any(character.isprintable() and not character.isspace() for character in text) else ""

    @property
    def calls(self) -> list[Block]:
        return [block for block in self.content if block["type"] == "tool_use"]

    @property
    def message(self) -> dict[str, Any]:
        # The API can send a blank text block, but does not take one back.
        content = [block for block in self.content if block["type"] != "text" or block["text"].strip()]
        return {"role": "assistant", "content": content}


class Rejected(RelayError):
    """The API found fault with the request itself."""

    def __init__(self, detail: str) -> None:
        super().__init__(f"The model rejected the request: {detail}")
        self.detail = detail


def json_chars(value: object) -> int:
    return len(orjson.dumps(value).decode())


def request_chars(prompt: Prompt, history: History) -> int:
    blocks = (block for message in history for block in message["content"])
    said = sum(IMAGE_CHARS if block["type"] == "image" else json_chars(block) for block in blocks)
    return json_chars([prompt.kernel, prompt.tools]) + said


def from_user(text: str, *files: Block) -> dict[str, Any]:
    return {"role": "user", "content": [{"type": "text", "text": text}, *files]}
