"""A Chat Completions answer, read into a draft. Not with the SDK's accumulator, which trusts every field."""

import re
from typing import Any

from relay.model.draft import Draft, read_arguments
from relay.model.history import NOTES, Block, Prompt, Stop
from relay.model.thoughts import without_thoughts

MOST_CHARS_PER_TOKEN = 6
"""An answer longer than this allows comes from a server that ignores the limit."""
_ENDINGS = {
    **dict.fromkeys(("stop", "eos", "eos_token", "tool_calls", "function_call"), Stop.REPLY.value),
    "length": Stop.CUT_OFF.value,
    "model_length": Stop.CONTEXT_FULL.value,
    "content_filter": Stop.REFUSED.value,
}
_CALL_AS_TEXT = re.compile(
    r"""^[ \t]*(?:<tool_(?:call|response)>|<function=|\[TOOL_CALLS\]|<\|python_tag\|>)
    | \A(?:```(?:json)?\s*)?(?:\[\s*)?\{\s*"name":\s*"[\w-]+",\s*"(?:arguments|parameters)":""",
    re.VERBOSE | re.MULTILINE,
)
"""What a server passes on when it has no parser for its model's calls, or the model gets one wrong or acts one out."""


class ErrorInAnswer(Exception):
    def __init__(self, body: object) -> None:
        self.body = body


class ChatReader:
    def __init__(self, draft: Draft, prompt: Prompt, max_tokens: int) -> None:
        self._draft, self._prompt, self._max_tokens = draft, prompt, max_tokens
        self._notes: Block = {"type": NOTES, "model": prompt.model, "ids": [], "reasoning_details": []}
        self._text: Block = {"type": "text", "text": ""}
        self._calls: list[Block] = []
        self._by_index: dict[int, Block] = {}
        self._finish, self._refused, self._counted_last = "", False, False

    @property
    def overran(self) -> bool:
        return not self._finish and self._draft.written > self._max_tokens * MOST_CHARS_PER_TOKEN

    def whole(self, completion: object) -> None:
        match completion:
            case {"error": error} if error:
                raise ErrorInAnswer(error)
            case {"choices": [{"message": dict(message)} as choice, *_]} if isinstance(completion, dict):
                if isinstance(calls := message.get("tool_calls"), list):
                    message["tool_calls"] = [call | {"index": number} for number, call in enumerate(calls)]
                finish = choice.get("finish_reason") or "stop"
                self.take(completion | {"choices": [{**choice, "delta": message, "finish_reason": finish}]})

    def take(self, chunk: object) -> None:
        """Passes over what it does not know, and raises where a part of the answer would be lost."""
        if not isinstance(chunk, dict):
            return
        self._draft.model = chunk.get("model") or self._draft.model
        self._count(chunk.get("usage"))
        self._counted_last = bool(chunk.get("usage") and not chunk.get("choices"))
        match chunk:
            case {"choices": [dict(choice), *_]}:
                if choice.get("error") or choice.get("finish_reason") == "error":
                    raise ErrorInAnswer(choice.get("error") or "its provider failed in mid-answer")
                if isinstance(delta := choice.get("delta"), dict):
                    self._add(delta)
                if isinstance(finish := choice.get("finish_reason"), str) and finish.strip():
                    self._finish = self._finish if self._finish in ("length", "content_filter") else finish
        if self._finish:
            self._conclude()

    def end(self) -> None:
        """The closing count of tokens shows that an answer is whole, even if it gives no reason for ending."""
        if not self._finish and self._counted_last and self._draft.blocks:
            self._finish = "stop"
            self._conclude()

    def _add(self, delta: Block) -> None:
        draft, before = self._draft, self._draft.written
        text, refusal = _text(delta.get("content")), _text(delta.get("refusal"))
        thought = _text(delta.get("reasoning") or delta.get("reasoning_content"))
        self._text["text"] += text
        self._refused |= bool(refusal)
        draft.written += len(text) + len(refusal) + len(thought)
        for detail in _objects(delta.get("reasoning_details")):
            self._add_detail(detail)
            draft.written += not thought
        for fragment in _objects(delta.get("tool_calls")):
            self._add_call(fragment)
        if draft.written > before:
            draft.thinking = not (self._text["text"] or self._calls)
            self._notes["ids"] = [call["id"] for call in self._calls]
            draft.blocks = [self._notes, *([self._text] if self._text["text"] else []), *self._calls]

    def _add_detail(self, piece: Block) -> None:
        """OpenRouter streams one thought in pieces, with its signature last, and takes it back only whole."""
        details = self._notes["reasoning_details"]
        last = details[-1] if details else {}
        if "data" in piece or not last or any(last.get(key) != piece.get(key) for key in ("type", "index")):
            details.append(piece)
            return
        for key, value in piece.items():
            if value:
                last[key] = _text(last.get(key)) + _text(value) if key in ("text", "summary") else value

    def _add_call(self, fragment: Block) -> None:
        """Servers leave out the index or the id, or give every call the same one."""
        function = given if isinstance(given := fragment.get("function"), dict) else {}
        index = number if type(number := fragment.get("index")) is int else None
        identity, name, arguments = _text(fragment.get("id")), _text(function.get("name")), function.get("arguments")
        if index is None:
            call = next(reversed([each for each in self._calls if each["id"] == identity != ""] or self._calls), None)
        else:
            call = self._by_index.get(index)
        if call is None or (name and _is_over(call, identity)):
            self._calls.append(call := {"type": "tool_use", "id": "", "name": "", "input": ""})
        if index is not None:
            self._by_index[index] = call
        call["id"] = call["id"] or identity
        if name != call["name"] and not (call["name"] and call["input"]):  # A name is repeated, or comes in pieces.
            call["name"] += name
        if arguments not in (None, ""):
            call["input"] = call["input"] + arguments if isinstance(arguments, str) else arguments
        self._draft.written += len(str(arguments or "")) or 1

    def _count(self, usage: object) -> None:
        if not isinstance(usage, dict):
            return
        details = given if isinstance(given := usage.get("prompt_tokens_details"), dict) else {}
        total = _count(usage.get("prompt_tokens"))  # With the cached ones.
        read = min(_count(details.get("cached_tokens")), total)
        written = min(_count(details.get("cache_write_tokens")), total - read)
        counts = {"input": total - read - written, "cache_read": read, "cache_write": written}
        if total:
            self._draft.tokens |= counts
        if output := _count(usage.get("completion_tokens")):
            self._draft.tokens["output"] = output

    def _conclude(self) -> None:
        """Servers say `stop` after calls, and `tool_calls` after calls that they cut off."""
        reason = Stop.REFUSED.value if self._refused else _ENDINGS.get(self._finish, self._finish)
        if reason == Stop.REPLY and self._calls:
            at_limit = self._draft.tokens.get("output", 0) >= self._max_tokens
            reason = Stop.CUT_OFF.value if at_limit else Stop.CALLS.value
        elif reason == Stop.REPLY and self._prompt.tools and _CALL_AS_TEXT.search(without_thoughts(self._text["text"])):
            reason = Stop.MISFIT.value
        self._draft.stop_reason = reason


def _is_over(call: Block, identity: str) -> bool:
    """Whether a fragment that names a tool, and has this id, begins another call."""
    if identity and call["id"]:
        return bool(identity != call["id"])
    return call["input"] != "" and read_arguments(call["input"]) is not None


def _text(value: object) -> str:
    """A string, or the text among a list of parts."""
    if isinstance(value, list):
        return "".join(_text(part.get("text")) for part in _objects(value) if part.get("type") == "text")
    return value if isinstance(value, str) else ""


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _count(value: object) -> int:
    return max(value, 0) if type(value) is int else 0
