"""What is said to the model and by it, in one form for every provider.

Journals hold this form, so it does not change. It began as the Messages API's. Outside this package, blocks are made
and read only through what is here.
"""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, TypeAlias

import orjson

from relay.core.errors import RelayError
from relay.core.usage import Usage
from relay.model.thoughts import without_thoughts
from relay.workspace.config import Effort, ProviderName

Block: TypeAlias = dict[str, Any]
History: TypeAlias = list[dict[str, Any]]

IMAGE_CHARS = 6_000
"""An image takes about as much of the context as this much text, whatever its size in bytes."""
NOTES = "notes"
"""The type of a block that only the Chat Completions `model` which it names gets back: its ids and its reasoning."""
_UNSEEN = "[An image is left out here, because you cannot be shown it. Say so if it matters.]"


class Stop(StrEnum):
    """How an answer ended."""

    CALLS = "tool_use"
    REPLY = "end_turn"
    PAUSED = "pause_turn"
    EMPTY = "empty"
    CUT_OFF = "max_tokens"
    MISFIT = "schema_enforcement_failed"
    REFUSED = "refusal"
    CONTEXT_FULL = "model_context_window_exceeded"
    OUT_OF_TIME = "out_of_time"
    REJECTED = "rejected"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class ToolUse:
    id: str
    tool: str
    arguments: dict[str, Any]
    garbled: bool

    def result(self, text: str, *, error: bool) -> Block:
        return {"type": "tool_result", "tool_use_id": self.id, "content": text, "is_error": error}


@dataclass(frozen=True, kw_only=True)
class Prompt:
    """What stays fixed for a whole turn, because the API rejects a history that has changed."""

    model: str
    effort: Effort | None
    kernel: str
    tools: list[dict[str, Any]]
    """Each made by `tool_definition`."""
    provider: ProviderName | None = None
    """None for `model.provider`."""


@dataclass(frozen=True, kw_only=True)
class Answer:
    stop_reason: str
    """A value of `Stop`, or an endpoint's own word."""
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
    def uses(self) -> list[ToolUse]:
        return [
            ToolUse(call["id"], call["name"], given if isinstance(given, dict) else {}, call["id"] in self.garbled)
            for call in self.calls
            for given in [call["input"]]
        ]

    @property
    def stop(self) -> Stop:
        """What it holds counts for more than what it says: some endpoints end tool calls as they would a reply."""
        if self.stop_reason not in (Stop.CALLS, Stop.REPLY, Stop.PAUSED, "stop_sequence"):
            return next((stop for stop in Stop if stop == self.stop_reason), Stop.UNKNOWN)
        if self.calls:
            return Stop.CALLS
        if self.stop_reason == Stop.PAUSED:
            return Stop.PAUSED if self.message["content"] else Stop.EMPTY
        return Stop.REPLY if self.text and self.stop_reason != Stop.CALLS else Stop.EMPTY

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
    said = sum(IMAGE_CHARS if is_image(block) else json_chars(block) for block in blocks)
    return json_chars([prompt.kernel, prompt.tools]) + said


def tool_definition(name: str, description: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"name": name, "description": description, "input_schema": schema}


def text_block(text: str) -> Block:
    return {"type": "text", "text": text}


def image_block(media_type: str, base64: str) -> Block:
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": base64}}


def is_image(block: Block) -> bool:
    return bool(block["type"] == "image")


def text_of(block: Block) -> str:
    """Empty for an image."""
    return str(block.get("text", ""))


def from_user(text: str, *files: Block) -> dict[str, Any]:
    return {"role": "user", "content": [text_block(text), *files]}


def from_tools(results: list[Block], *others: Block) -> dict[str, Any]:
    return {"role": "user", "content": [*results, *others]}


def without(history: History, *types: str) -> History:
    """A line stands in for each image that is left out."""

    def rest(blocks: list[Block]) -> list[Block]:
        kept = (block for block in blocks if block["type"] not in types or is_image(block))
        return [text_block(_UNSEEN) if block["type"] in types else block for block in kept]

    return [message | {"content": content} for message in history if (content := rest(message["content"]))]
