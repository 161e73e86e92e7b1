"""The Messages API, at Anthropic, Bedrock or Vertex."""

import json
import re
from typing import Any, TypeAlias

import anthropic
import orjson

from relay.core.errors import Held
from relay.model.draft import Draft, brief
from relay.model.history import NOTES, Block, History, Prompt, Rejected, without
from relay.model.provider import Provider, quoted, refusal
from relay.workspace.config import Config
from relay.workspace.environment import Environment

Client: TypeAlias = anthropic.AsyncAnthropic | anthropic.AsyncAnthropicBedrock | anthropic.AsyncAnthropicVertex
_Events = anthropic.AsyncStream[object]
# A spending cap can come as a 400 or a 429, and not every endpoint gives it a code.
_OUT_OF_CREDIT = re.compile("spend_limit|credit balance|usage limit")
_CACHED = {"cache_control": {"type": "ephemeral"}}
_TOKENS = {
    "input_tokens": "input",
    "output_tokens": "output",
    "cache_read_input_tokens": "cache_read",
    "cache_creation_input_tokens": "cache_write",
}
_DELTAS = {
    "text_delta": ("text", "text", "text"),
    "thinking_delta": ("thinking", "thinking", "thinking"),
    "signature_delta": ("thinking", "signature", "signature"),
    "input_json_delta": ("tool_use", "partial_json", "input"),
}
"""The type of block that each adds to, its own field, and the block's."""


def connect(name: str, config: Config, environment: Environment) -> Provider:
    # The SDK's time limits would also run out while it is Relay's own machine that is slow.
    options: dict[str, Any] = {"max_retries": 0, "timeout": None}
    client: Client
    if name == "bedrock":
        client = anthropic.AsyncAnthropicBedrock(base_url=environment["ANTHROPIC_BEDROCK_BASE_URL"], **options)
    elif name == "vertex":
        client = anthropic.AsyncAnthropicVertex(base_url=environment["ANTHROPIC_VERTEX_BASE_URL"], **options)
    else:
        key, url = environment["ANTHROPIC_API_KEY"], environment["ANTHROPIC_BASE_URL"]
        client = anthropic.AsyncAnthropic(api_key=key, base_url=url, **options)
    return Messages(client, config.model.max_tokens)


class Messages:
    def __init__(self, client: Client, max_tokens: int) -> None:
        self._client, self._max_tokens = client, max_tokens
        self._in_cloud = not isinstance(client, anthropic.AsyncAnthropic)

    async def close(self) -> None:
        await self._client.close()

    async def call(self, prompt: Prompt, history: History, draft: Draft) -> None:
        try:
            async with await self._send(self._request(prompt, history)) as stream:
                response, reader = stream.response, _Reader(draft)
                draft.received = lambda: response.num_bytes_downloaded
                # Some compatible endpoints ignore `stream`, and answer with the finished message.
                if "json" in response.headers.get("content-type", ""):
                    return reader.whole(json.loads(await response.aread()))
                async for event in stream:
                    reader.take(event)
        except anthropic.APIStatusError as error:
            raise self._refusal(prompt.model, error) from None
        except anthropic.APIConnectionError:
            raise Held("The model cannot be reached.") from None
        except Exception as error:
            # botocore and google-auth raise exceptions of their own, before anything is sent.
            if self._in_cloud and not draft.received:
                raise Held(f"Signing in to the model's cloud failed: {brief(str(error))}") from None
            raise

    async def _send(self, request: dict[str, Any]) -> anthropic.AsyncStream[object]:
        """Plain JSON both ways: `messages.create` would copy the whole history, and build a model of each event."""
        # A cloud's client rewrites the body, so it cannot be given bytes.
        body: dict[str, Any] = {"body": request} if self._in_cloud else {"content": orjson.dumps(request)}
        return await self._client.post("/v1/messages", cast_to=object, stream=True, stream_cls=_Events, **body)

    def _request(self, prompt: Prompt, history: History) -> dict[str, Any]:
        history = without(history, NOTES)
        # Two cache marks: after the kernel, which all turns share, and after this turn so far.
        *earlier, last = history
        last = last | {"content": [*last["content"][:-1], last["content"][-1] | _CACHED]}
        request = {"model": prompt.model, "max_tokens": self._max_tokens, "tools": prompt.tools, "stream": True}
        request["messages"] = [*earlier, last if last["role"] == "user" else history[-1]]
        if prompt.kernel:
            request["system"] = [{"type": "text", "text": prompt.kernel} | _CACHED]
        if prompt.effort:
            request["output_config"] = {"effort": prompt.effort}
        return request

    def _refusal(self, model: str, error: anthropic.APIStatusError) -> Held | Rejected:
        status, detail = error.status_code, quoted(error.api_message, getattr(self._client, "api_key", None))
        if _OUT_OF_CREDIT.search(f"{error.error_code} {detail}"):
            status = 402
        elif status == 200 and error.type == "invalid_request_error":  # An error in mid-stream comes with status 200.
            status = 400
        fix = "check the model's name in relay.toml, and that ANTHROPIC_BASE_URL has no /v1"
        return refusal(
            status,
            detail,
            error.response.headers.get("retry-after", ""),
            key="the cloud credentials" if self._in_cloud else "ANTHROPIC_API_KEY",
            unknown_model=f"The endpoint does not know {model}: {fix}.",
        )


class _Reader:
    """Not the SDK's accumulator, which trusts every field, and takes half of a tool call's JSON for the whole."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._open: dict[object, Block] = {}

    def whole(self, message: object) -> None:
        draft = self._draft
        match message:
            case {"content": list(blocks)}:
                draft.blocks = [block for block in blocks if isinstance(block, dict)]
            case {"content": str(text)}:
                draft.blocks = [{"type": "text", "text": text}]
        if isinstance(message, dict):
            draft.model, draft.written = message.get("model"), len(str(draft.blocks))
            self._count(message.get("usage"))
            self._end(message)
            self._stop()

    def take(self, event: object) -> None:
        """Passes over what it does not know, and raises where a part of the answer would be lost."""
        if not isinstance(event, dict):
            return
        draft, index = self._draft, event.get("index")
        match event:
            case {"type": "message_start", "message": dict(message)}:
                draft.model = message.get("model")
                self._count(message.get("usage"))
                draft.tokens.pop("output", None)  # Only a placeholder so far.
            case {"type": "content_block_start", "content_block": dict(block)} if not draft.stop_reason:
                draft.blocks.append(block)
                draft.written += len(str(block))
                self._open[index] = block
            case {"type": "content_block_delta", "delta": dict(delta)} if index in self._open:
                self._add(self._open[index], delta)
            case {"type": "content_block_start" | "content_block_delta"}:
                draft.stop_reason = ""
                raise ValueError("its events are incomplete or out of order")
            case {"type": "content_block_stop"}:
                self._open.pop(index, None)
            case {"type": "message_delta"}:
                self._count(event.get("usage"))
                self._end(event.get("delta"))
            case {"type": "message_stop"}:
                self._stop()
        draft.thinking = any(block.get("type") == "thinking" for block in self._open.values())

    def _add(self, block: Block, delta: Block) -> None:
        kind, source, target = _DELTAS.get(brief(delta.get("type")), ("", "", ""))
        if kind == block.get("type") and isinstance(piece := delta.get(source), str):
            self._draft.written += len(piece) or 1
            if piece:
                block[target] = so_far + piece if isinstance(so_far := block.get(target), str) else piece

    def _count(self, usage: object) -> None:
        if isinstance(usage, dict):
            self._draft.tokens |= {ours: usage[theirs] for theirs, ours in _TOKENS.items() if usage.get(theirs)}

    def _end(self, ending: object) -> None:
        match ending:
            case {"stop_reason": str(reason)} if reason.strip():
                self._draft.stop_reason = reason
                self._open.clear()
        match ending:
            case {"stop_details": {"category": category}}:
                self._draft.category = category

    def _stop(self) -> None:
        """An answer whose blocks are all complete is whole, even if it gives no reason for ending."""
        if self._draft.blocks and not self._open:
            self._draft.stop_reason = self._draft.stop_reason or "end_turn"
