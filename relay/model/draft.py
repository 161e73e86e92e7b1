"""An answer while it arrives, and its repair into one that can be stored, acted on and sent back."""

import itertools
import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from relay.core.limits import JSON_NESTING
from relay.core.text import cut
from relay.core.usage import Usage
from relay.model.history import NOTES, Answer, Block, History, Prompt, request_chars

CHARS_PER_TOKEN = 3
"""For a call whose usage was not reported. It errs high for English and code, so that the budgets hold."""
MOST_TOKENS = 10_000_000
"""A larger count is a mistake of the endpoint's."""
_NAME = re.compile(r"[\w-]{1,64}", re.ASCII)


@dataclass
class Draft:
    """Its values are as the endpoint sent them: any may be missing, or of the wrong type."""

    blocks: list[Block] = field(default_factory=list)
    """In the history's shapes, except that a tool call's `input` may still be JSON text."""
    tokens: dict[str, Any] = field(default_factory=dict)
    """By the names of `Usage`."""
    model: Any = None
    category: Any = None
    stop_reason: str = ""
    """Set once the answer is whole."""
    received: Callable[[], int] | None = None
    """Set once the endpoint has answered: how many bytes have come, keep-alives too."""
    written: int = 0
    """How many characters of content have come, with at least one for each piece."""
    thinking: bool = False
    """The model is in the middle of thoughts that it may not be showing."""
    starts_in_silence: bool = False
    """The endpoint gives no sign while its model reads the request, or thinks in secret."""

    def usage(self, prompt: Prompt, history: History, seconds: float) -> Usage:
        told = {name: count for name, count in self.tokens.items() if type(count) is int and 0 < count < MOST_TOKENS}
        if told.keys() <= {"output"}:
            told["input"] = request_chars(prompt, history) // CHARS_PER_TOKEN
        told.setdefault("output", math.ceil(self.written / CHARS_PER_TOKEN))
        return Usage(**told, seconds=round(seconds, 3))

    def answer(self, history: History) -> Answer:
        """Without its usage."""
        taken = {block["id"] for message in history for block in message["content"] if block["type"] == "tool_use"}
        spare = (name for number in itertools.count(len(taken)) if (name := f"call_{number}") not in taken)
        content, garbled = [], []
        for block in self.blocks:
            match block:
                case {"type": "tool_use"}:
                    given, arguments = _name(block.get("id")), read_arguments(block.get("input"))
                    taken.add(call := given if given and given not in taken else next(spare))
                    garbled += [call] * (arguments is None)
                    repaired = {"id": call, "name": _name(block.get("name")) or "unnamed", "input": arguments or {}}
                    content.append(_plain({key: block[key] for key in block.keys() - repaired}) | repaired)
                case {"type": "text", "text": str()} | {"type": "redacted_thinking", "data": str()}:
                    content.append(_plain(block))
                case {"type": "thinking", "thinking": str(), "signature": str(signature)} if signature:
                    content.append(_plain(block))
                case {"type": kind} if kind == NOTES and "model" in block:
                    content.append(_plain(block))
                # Relay asks for no other kind of block, and the API takes no unsigned thoughts back.
        return Answer(
            stop_reason=brief(self.stop_reason),
            content=[{key: value for key, value in sorted(block.items()) if value is not None} for block in content],
            garbled=garbled,
            category=brief(self.category),
        )


def brief(value: object) -> str:
    """An endpoint's word or sentence, fit to be stored and shown."""
    return cut(_plain(value), 300) if isinstance(value, str) else ""


def _name(value: object) -> str:
    return value if isinstance(value, str) and _NAME.fullmatch(value) else ""


def read_arguments(value: object) -> dict[str, Any] | None:
    """None if they cannot be read. Half of them are never taken for the whole."""
    try:
        value = _plain(json.loads(value.strip() or "{}", strict=False) if isinstance(value, str) else value)
    except (ValueError, RecursionError):
        return None
    return {} if value is None else value if isinstance(value, dict) else None


def _plain(value: Any, depth: int = 0) -> Any:
    """What JSON in UTF-8 can hold. A surrogate pair that came in two pieces is joined, and a lone half is replaced."""
    limit = 2**63 if isinstance(value, int) else math.inf
    if depth > JSON_NESTING or (isinstance(value, int | float) and not abs(value) < limit):
        raise ValueError("a value is too large or too deeply nested")
    match value:
        case str():
            return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        case list():
            return [_plain(item, depth + 1) for item in value]
        case dict():
            return {_plain(key): _plain(item, depth + 1) for key, item in value.items()}
    return value
