"""What the Messages API refuses. Each check raises `Refusal`, which the stand-in answers with a 400."""

import hashlib
import re
from collections.abc import Iterator

import orjson

from relay.sandbox.standin import Json

_FIELDS = {
    "model",
    "max_tokens",
    "messages",
    "system",
    "tools",
    "tool_choice",
    "stream",
    "output_config",
    "cache_control",
}
_KEYWORDS = {"type", "description", "properties", "required", "items", "enum", "anyOf", "additionalProperties"}
_BLOCKS = {"text", "image", "thinking", "redacted_thinking", "tool_use", "tool_result"}
NAME = re.compile(r"[\w-]{1,64}", re.ASCII)
MOST_CACHE_MARKS = 4


class Refusal(Exception):
    pass


def require(holds: object, complaint: str) -> None:
    if not holds:
        raise Refusal(complaint)


def blocks_of(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def prefixes(body: Json) -> Iterator[tuple[str, int]]:
    """A digest and a size of all that precedes each message, and last of the whole. Cache marks do not count."""
    digest, size = hashlib.sha256(), 0
    head = [*body.get("tools", ()), *blocks_of(body.get("system", []))]
    for blocks in (head, *(blocks_of(message["content"]) for message in body["messages"])):
        bare = [{key: value for key, value in block.items() if key != "cache_control"} for block in blocks]
        encoded = orjson.dumps(bare, option=orjson.OPT_SORT_KEYS)
        digest.update(encoded)
        size += len(encoded)
        yield digest.hexdigest(), size


def check_request(body: Json) -> None:
    require(not (unknown := body.keys() - _FIELDS), f"{', '.join(unknown)}: Extra inputs are not permitted")
    require(body.get("model") and body.get("max_tokens") and body.get("messages"), "A required field is missing")
    require(body.get("tool_choice", {}).get("type", "auto") in ("auto", "none"), "tool_choice cannot be forced")
    for tool in body.get("tools", ()):
        require(NAME.fullmatch(tool["name"]), "tools: a name does not match the pattern")
        _check_schema(tool["input_schema"])
    messages = body["messages"]
    require(messages[0]["role"] == "user", "messages: the first must be the user's")
    blocks = [*blocks_of(body.get("system", [])), *(block for m in messages for block in blocks_of(m["content"]))]
    require(sum("cache_control" in block for block in [body, *blocks]) <= MOST_CACHE_MARKS, "Too many cache marks")
    require(all(message["content"] for message in messages), "messages: content must not be empty")
    require(all(block["text"].strip() for block in blocks if block["type"] == "text"), "Text must not be empty")
    require(all(block["type"] in _BLOCKS for block in blocks), "messages: a block's type is not known")
    calls = [block for block in blocks if block["type"] == "tool_use"]
    require(len({call["id"] for call in calls}) == len(calls), "messages: tool_use ids must be unique")
    for call in calls:
        require(NAME.fullmatch(call["id"]) and call["name"], "tool_use: the id or the name is not valid")
        require(isinstance(call["input"], dict), "tool_use.input: Input should be a valid dictionary")
    _check_history(messages, [digest for digest, _ in prefixes(body)])


def _check_schema(schema: Json) -> None:
    require(not (unknown := schema.keys() - _KEYWORDS), f"tools: unsupported schema keyword {', '.join(unknown)}")
    for part in (
        *schema.get("properties", {}).values(),
        *schema.get("anyOf", ()),
        *filter(None, [schema.get("items")]),
    ):
        _check_schema(part)


def _check_history(messages: list[Json], digests: list[str]) -> None:
    unanswered: list[str] = []
    for position, message in enumerate(messages):
        blocks = blocks_of(message["content"])
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        require(sorted(results) == sorted(unanswered), f"messages.{position}: each tool_use needs one tool_result")
        require(all(block["type"] == "tool_result" for block in blocks[: len(results)]), "Results must come first")
        unanswered = [block["id"] for block in blocks if block["type"] == "tool_use"]
        # Another provider's answers come without thoughts. The stand-in's own must keep theirs.
        own = any(block["type"] == "thinking" or block.get("id", "").startswith("toolu_") for block in blocks)
        if message["role"] == "assistant" and own:
            signed = blocks[0].get("signature") == digests[position]
            require(signed, f"messages.{position}.content.0: Invalid `signature` in `thinking` block")
    require(not unanswered, "messages: the last tool_use has no tool_result")
