"""A history as a Chat Completions request, in the dialect of the server that gets it."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import orjson

from relay.model.history import NOTES, Block, History, Prompt

FAILED = "Error: "
"""Leads the result of a call that failed, since the format has no flag for that."""
_BETWEEN = {"role": "assistant", "content": "(I have the results.)"}
ROLES_OUT_OF_ORDER = re.compile("roles must alternate|role 'user' after role 'tool'")
_TOOLS_OR_REASONING = re.compile(r"gpt-5\.[4-9]")
_UNKNOWN_FIELD = re.compile("unsupported|not supported|unrecognized|unknown|extra[ _]|not permitted", re.IGNORECASE)
_LIMIT_TOO_HIGH = re.compile(
    r"max_(completion_)?tokens.{0,40}(too large|less than|at most)|in the (completion|output)|output tokens"
)


@dataclass(frozen=True)
class Dialect:
    limit: str = "max_completion_tokens"
    """The field that bounds an answer. With none, only Relay does."""
    reports_usage: bool = True
    tools_or_reasoning: bool = False
    """It refuses tools unless reasoning is turned off."""
    routed: bool = False
    """OpenRouter, which may otherwise choose a provider that ignores the tools."""
    alternates: bool = False
    """Mistral's models refuse a user's message straight after a tool's, which is where news and images go."""

    @classmethod
    def expected(cls, host: str, model: str) -> Self:
        if f".{host}".endswith(".openrouter.ai"):
            return cls(limit="max_tokens", routed=True)
        return cls(tools_or_reasoning=bool(_TOOLS_OR_REASONING.match(model)))

    def after(self, complaint: str) -> Self:
        """What to try next. It is unchanged if the complaint is about something else."""
        if "reasoning_effort" in complaint:
            return replace(self, tools_or_reasoning="tools" in complaint)
        if ROLES_OUT_OF_ORDER.search(complaint):
            return replace(self, alternates=True)
        if "stream_options" in complaint:
            return replace(self, reports_usage=False)
        if _LIMIT_TOO_HIGH.search(complaint):
            return replace(self, limit="")
        if self.limit and self.limit in complaint and _UNKNOWN_FIELD.search(complaint):
            return replace(self, limit="max_completion_tokens" if self.limit == "max_tokens" else "max_tokens")
        return self

    def after_overrun(self) -> Self:
        """Ollama reads only the older field, which OpenAI's reasoning models refuse."""
        return replace(self, limit=self.limit and "max_tokens")


def request_for(prompt: Prompt, history: History, max_tokens: int, dialect: Dialect) -> dict[str, Any]:
    system = [{"role": "system", "content": prompt.kernel}] if prompt.kernel else []
    messages = system + _messages(prompt.model, history)
    fields = {
        "messages": list(_alternating(messages)) if dialect.alternates else messages,
        "tools": [_tool(tool) for tool in prompt.tools],
        "reasoning_effort": "none" if dialect.tools_or_reasoning and prompt.tools else prompt.effort,
        "stream_options": dialect.reports_usage and {"include_usage": True},
        "provider": dialect.routed and {"require_parameters": True},
        dialect.limit: max_tokens,
    }
    return {name: value for name, value in fields.items() if name and value}


def _tool(tool: dict[str, Any]) -> dict[str, Any]:
    schema = {"properties": {}} | tool["input_schema"]
    return {
        "type": "function",
        "function": {"name": tool["name"], "description": tool["description"], "parameters": schema},
    }


def _messages(model: str, history: History) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = []
    ids: dict[str, str] = {}
    shown: list[Block] = []  # Many chat templates refuse two user messages in a row.
    for message in history:
        if message["role"] == "user":
            results = (block for block in message["content"] if block["type"] == "tool_result")
            messages += [_result(block, ids[block["tool_use_id"]]) for block in results]
            shown += [block for block in message["content"] if block["type"] in ("text", "image")]
        elif said := _said(model, message["content"], ids):
            messages += [*_shown(shown), said]
            shown = []
    return messages + _shown(shown)


def _alternating(messages: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    before = ""
    for message in messages:
        if (before, message["role"]) == ("tool", "user"):
            yield _BETWEEN
        before = message["role"]
        yield message


def _result(block: Block, call: str) -> dict[str, Any]:
    return {"role": "tool", "tool_call_id": call, "content": FAILED * bool(block.get("is_error")) + block["content"]}


def _shown(blocks: list[Block]) -> list[dict[str, Any]]:
    if any(block["type"] == "image" for block in blocks):
        return [{"role": "user", "content": [_part(block) for block in blocks]}]
    return [{"role": "user", "content": "\n\n".join(block["text"] for block in blocks)}] if blocks else []


def _part(block: Block) -> dict[str, Any]:
    if block["type"] == "text":
        return {"type": "text", "text": block["text"]}
    source = block["source"]
    return {"type": "image_url", "image_url": {"url": f"data:{source['media_type']};base64,{source['data']}"}}


def _said(model: str, blocks: list[Block], ids: dict[str, str]) -> dict[str, Any] | None:
    """A model gets back its own ids and reasoning, and nobody else's. It adds the calls to `ids`."""
    notes = next((block for block in blocks if block["type"] == NOTES and block["model"] == model), {})
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    message: dict[str, Any] = {"role": "assistant", "content": text or None}
    own = iter(notes.get("ids", ()))
    for call in (block for block in blocks if block["type"] == "tool_use"):
        given = next(own, "")
        # Nine letters and digits suit every server, and Mistral's models take nothing else.
        spare = hashlib.sha256(call["id"].encode()).hexdigest()[:9]
        ids[call["id"]] = given if given and given not in ids.values() else spare
        function = {"name": call["name"], "arguments": orjson.dumps(call["input"]).decode()}
        message.setdefault("tool_calls", []).append({"id": ids[call["id"]], "type": "function", "function": function})
    if details := notes.get("reasoning_details"):
        message["reasoning_details"] = details
    return message if text or "tool_calls" in message else None
