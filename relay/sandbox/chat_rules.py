"""What Chat Completions refuses, at OpenAI or at any of the servers that follow it. Each check raises `Refusal`."""

import hashlib
import re
from collections.abc import Iterator

import orjson

from relay.sandbox.model_rules import NAME, Refusal, require
from relay.sandbox.standin import Json

_FIELDS = {"model", "messages", "tools", "stream", "stream_options", "reasoning_effort"}
_LIMITS = {"max_completion_tokens", "max_tokens"}
_KEYS = {
    "system": set(),
    "user": set(),
    "assistant": {"tool_calls", "reasoning_details"},
    "tool": {"tool_call_id"},
}
_MAY_FOLLOW = {
    "": ("system", "user"),
    "system": ("user",),
    "user": ("assistant",),
    "assistant": ("user", "tool"),
    "tool": ("tool", "user", "assistant"),
}
_CALL_ID = re.compile("[a-zA-Z0-9]{9}|call_[0-9a-f]{24}")
"""What Mistral's models take, or one of the stand-in's own."""
_IMAGE = re.compile("data:image/(png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]+")


def prefixes(body: Json) -> Iterator[tuple[str, int]]:
    """A digest and a size of all that precedes each message, and last of the whole."""
    digest, size = hashlib.sha256(), 0
    for part in (body.get("tools", []), *body["messages"]):
        encoded = re.sub(rb"base64,[A-Za-z0-9+/=]+", b"", orjson.dumps(part, option=orjson.OPT_SORT_KEYS))
        digest.update(encoded)
        size += len(encoded)
        yield digest.hexdigest(), size


def reasoning(model: str, digest: str) -> Json:
    return {"type": "reasoning.text", "index": 0, "text": "Let me see.", "signature": f"{model} {digest}"}


def check_request(body: Json) -> None:
    unknown = body.keys() - _FIELDS - _LIMITS
    require(not unknown, f"Unrecognized request argument supplied: {', '.join(unknown)}")
    require(body.get("model") and body.get("messages"), "A required parameter is missing")
    require(not body.keys() >= _LIMITS, "Setting both limits at the same time is not supported")
    require(body.get("stream") or "stream_options" not in body, "stream_options needs stream")
    require(body.get("tools") != [], "Invalid 'tools': empty array")
    for tool in body.get("tools", ()):
        require(tool.keys() == {"type", "function"} and tool["type"] == "function", "Invalid 'tools': not a function")
        function = tool["function"]
        require(function.keys() <= {"name", "description", "parameters"}, "Invalid 'tools': unknown parameter")
        require(NAME.fullmatch(function["name"]), "Invalid 'tools': a name does not match the pattern")
        schema = function["parameters"]
        require(schema.get("type") == "object" and "properties" in schema, "Invalid schema for function")
    _check_history(body)


def _check_history(body: Json) -> None:
    before, unanswered, seen = "", set[str](), set[str]()
    for message, (digest, _) in zip(body["messages"], prefixes(body), strict=False):
        role = message["role"]
        require(role in _MAY_FOLLOW[before], "Conversation roles must alternate")
        require(message.keys() - _KEYS[role] == {"role", "content"}, f"Unknown parameter in a message of the {role}")
        _check_content(message)
        if role == "tool":
            require(message["tool_call_id"] in unanswered, "A message with role 'tool' must answer a call")
            unanswered.remove(message["tool_call_id"])
        else:
            require(not unanswered, "Each of 'tool_calls' must be followed by a tool message")
        for call in message.get("tool_calls", ()):
            _check_call(call)
            require(call["id"] not in seen, "Duplicate tool call id")
            seen.add(call["id"])
            unanswered.add(call["id"])
        if "reasoning_details" in message or any(call.startswith("call_") for call in unanswered if role != "tool"):
            require(message.get("reasoning_details") == [reasoning(body["model"], digest)], "Invalid signature")
        before = role
    require(not unanswered and before != "assistant", "The last message must be the user's or a tool's")


def _check_content(message: Json) -> None:
    content = message["content"]
    if not (isinstance(content, list) and message["role"] == "user"):
        require(isinstance(content, str) or (content is None and message.get("tool_calls")), "Content must be text")
        return
    for part in content:
        match part:
            case {"type": "text", "text": str()} if len(part) == 2:
                pass
            case {"type": "image_url", "image_url": {"url": url}} if len(part) == 2 and _IMAGE.fullmatch(url):
                pass
            case _:
                raise Refusal("Invalid content part")


def _check_call(call: Json) -> None:
    require(call.keys() == {"id", "type", "function"} and _CALL_ID.fullmatch(call["id"]), "Invalid tool call id")
    try:
        require(isinstance(orjson.loads(call["function"]["arguments"]), dict), "invalid tool call arguments")
    except orjson.JSONDecodeError:
        raise Refusal("invalid tool call arguments") from None
