"""A stand-in for the Messages API. A script decides what it says; the wire format and the refusals are its own."""

import asyncio
import inspect
import json
from collections import OrderedDict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

import orjson
from aiohttp import web

from relay.sandbox.model_rules import Refusal, blocks_of, check_request, prefixes
from relay.sandbox.standin import Call, Json, StandIn

API_KEY = "sandbox-model-key"
CHARS_PER_TOKEN = 4
"""The stand-in's token counts are estimates."""


@dataclass(frozen=True)
class Use:
    tool: str
    arguments: Json = field(default_factory=dict)


@dataclass(frozen=True)
class Say:
    text: str = ""
    uses: Sequence[Use] = ()
    stop_reason: str | None = ""
    """Empty for the natural one. None breaks the stream off."""
    stall: float = 0
    """Seconds of silence in mid-stream."""

    @property
    def ending(self) -> str | None:
        return ("tool_use" if self.uses else "end_turn") if self.stop_reason == "" else self.stop_reason


@dataclass(frozen=True)
class Fail:
    """With status 200, the error comes in mid-stream."""

    status: int
    type: str
    error_code: str = ""
    message: str = ""


@dataclass(frozen=True)
class Tampered:
    """An answer that goes wrong on the wire. `send` is given its events, and makes the body."""

    move: Say | Use | Sequence[Use] | str
    send: Callable[[list[Json]], bytes | AsyncIterator[bytes]]
    content_type: str = "text/event-stream"
    status: int = 200


Move: TypeAlias = Say | Fail | Tampered | Use | Sequence[Use] | str


@dataclass(frozen=True)
class Asked:
    """A request, as a script looks at it."""

    body: Json

    @property
    def desk(self) -> str:
        return str(blocks_of(self.body["messages"][0]["content"])[0]["text"])

    @cached_property
    def events(self) -> list[Json]:
        texts = (block["text"] for block in self._blocks("user") if block["type"] == "text")
        return [orjson.loads(part.partition("\n")[0]) for text in texts for part in text.split("<event>\n")[1:]]

    @property
    def step(self) -> int:
        """How many times the model has spoken in this turn."""
        return sum(message["role"] == "assistant" for message in self.body["messages"])

    @property
    def results(self) -> list[Json]:
        return [block for block in self._blocks("user") if block["type"] == "tool_result"]

    @property
    def tools(self) -> list[str]:
        return [tool["name"] for tool in self.body.get("tools", ())]

    @property
    def text(self) -> str:
        """All that the model was told, apart from the kernel and the tools."""
        return "\n".join(str(block.get("text") or block.get("content")) for block in self._blocks("user"))

    def _blocks(self, role: str) -> list[Json]:
        return [block for m in self.body["messages"] if m["role"] == role for block in blocks_of(m["content"])]


Script: TypeAlias = Callable[[Asked], Move | Awaitable[Move]]


def frame(event: Json) -> bytes:
    """Not with orjson, which refuses some of what an endpoint can send."""
    return f"event: {event.get('type')}\ndata: {json.dumps(event)}\n\n".encode(errors="replace")


class ModelStandIn(StandIn):
    path = "/v1/messages"

    def __init__(self, script: Script = lambda asked: "OK.") -> None:
        super().__init__()
        self.script = script
        self.streams = True
        """Some compatible endpoints answer with a whole message, whatever was asked for."""
        self.refusals: list[str] = []
        self._cached: OrderedDict[str, None] = OrderedDict()
        self._paused: set[str] = set()
        self._app.router.add_post(self.path, self._serve)

    @property
    def asked(self) -> list[Asked]:
        return [self._asked(call.arguments) for call in self.calls]

    def environment(self) -> dict[str, str]:
        return {"ANTHROPIC_API_KEY": API_KEY, "ANTHROPIC_BASE_URL": self.url}

    def _asked(self, body: Json) -> Asked:
        return Asked(body)

    def _error(self, failure: Fail) -> Json:
        details = {"details": {"error_code": failure.error_code}} if failure.error_code else {}
        return {"type": "error", "error": {"type": failure.type, "message": failure.message or failure.type} | details}

    def _refuse(self, failure: Fail) -> web.Response:
        return web.json_response(self._error(failure), status=failure.status)

    def _rate_limited(self, seconds: float) -> web.Response:
        response = self._refuse(Fail(429, "rate_limit_error", message="Rate limited"))
        response.headers["retry-after"] = f"{seconds:g}"
        return response

    def _down(self) -> web.Response:
        return self._refuse(Fail(529, "overloaded_error", message="Overloaded"))

    async def _serve(self, request: web.Request) -> web.StreamResponse:
        body = orjson.loads(await request.read())

        async def operate() -> web.Response:
            if request.headers.get("x-api-key", request.headers.get("Authorization")) not in (
                API_KEY,
                f"Bearer {API_KEY}",
            ):
                return self._refuse(Fail(401, "authentication_error", message="Invalid API key"))
            try:
                self._check(request, body)
            except Refusal as refusal:
                self.refusals.append(str(refusal))
                return self._refuse(Fail(400, "invalid_request_error", message=str(refusal)))
            move = self.script(self._asked(body))
            return self._respond(body, await move if inspect.isawaitable(move) else move)

        return await self._perform(request, Call("messages", body), operate)

    def _check(self, request: web.Request, body: Json) -> None:
        if "anthropic-version" not in request.headers:
            raise Refusal("anthropic-version: header is required")
        check_request(body)
        last = body["messages"][-1]
        if last["role"] == "assistant" and last["content"][0].get("signature") not in self._paused:
            raise Refusal("This model does not support prefill")

    def _respond(self, body: Json, move: Move) -> web.Response:
        if isinstance(move, Fail) and move.status != 200:
            return self._refuse(move)
        if isinstance(move, Tampered):
            sent = move.send(self._events(body, self._message(body, _as_said(move.move))))
            return web.Response(body=sent, content_type=move.content_type, status=move.status)
        message = self._message(body, Say() if isinstance(move, Fail) else _as_said(move))
        if not (self.streams and body.get("stream")):
            return web.json_response(message)
        events = self._events(body, message)
        if isinstance(move, Fail):
            events[1:] = [self._error(move)]
        frames = self._frames(events)
        stream = _stalling(frames, move.stall) if isinstance(move, Say) and move.stall else b"".join(frames)
        return web.Response(body=stream, content_type="text/event-stream")

    def _events(self, body: Json, message: Json) -> list[Json]:
        return list(_stream(message))

    def _frames(self, events: list[Json]) -> list[bytes]:
        return list(map(frame, events))

    def _message(self, body: Json, said: Say) -> Json:
        known = list(prefixes(body))
        signature = known[-1][0]
        content: list[Json] = [{"type": "thinking", "thinking": "", "signature": signature}]
        content += [{"type": "text", "text": said.text}] if said.text else []
        for number, use in enumerate(said.uses):
            content.append(
                {"type": "tool_use", "id": f"toolu_{signature[:20]}{number}", "name": use.tool, "input": use.arguments}
            )
        if said.stop_reason == "pause_turn":
            self._paused.add(signature)
        return {
            "id": f"msg_{signature[:24]}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": content,
            "stop_reason": said.ending,
            "stop_sequence": None,
            "stop_details": {"type": "refusal", "category": "cyber"} if said.ending == "refusal" else None,
            "usage": self._usage(body, known) | {"output_tokens": len(orjson.dumps(content[1:])) // CHARS_PER_TOKEN},
        }

    def _usage(self, body: Json, known: list[tuple[str, int]]) -> Json:
        """Only what a cache mark covers is cached, and only an unchanged prefix is read back."""
        parts = [body.get("system", []), *(message["content"] for message in body["messages"])]
        marked = [
            prefix
            for prefix, part in zip(known, parts, strict=True)
            if any("cache_control" in b for b in blocks_of(part))
        ]
        reach, read = marked[-1][1] if marked else 0, self._read_cache(known, marked)
        sizes = {"input": known[-1][1] - reach, "cache_read_input": read, "cache_creation_input": reach - read}
        return {f"{name}_tokens": size // CHARS_PER_TOKEN for name, size in sizes.items()}

    def _read_cache(self, known: list[tuple[str, int]], marked: list[tuple[str, int]]) -> int:
        """The size of the longest prefix that was cached. Those that are marked are cached from now on."""
        reach = marked[-1][1] if marked else 0
        read = max((size for digest, size in known if digest in self._cached and size <= reach), default=0)
        for digest, _ in marked:
            self._cached[digest] = None
            self._cached.move_to_end(digest)
        while len(self._cached) > 1000:
            self._cached.popitem(last=False)
        return read


def _as_said(move: Say | Use | Sequence[Use] | str) -> Say:
    if isinstance(move, Say):
        return move
    return Say(move) if isinstance(move, str) else Say(uses=[move] if isinstance(move, Use) else move)


async def _stalling(frames: list[bytes], seconds: float) -> AsyncIterator[bytes]:
    yield frames[0]
    await asyncio.sleep(seconds)
    yield b"".join(frames[1:])


def _stream(message: Json) -> Iterator[dict[str, Any]]:
    usage = message["usage"]
    opening = {"content": [], "stop_reason": None, "stop_details": None, "usage": usage | {"output_tokens": 1}}
    yield {"type": "message_start", "message": message | opening}
    for index, block in enumerate(message["content"]):
        empty, delta = {
            "thinking": ({"signature": ""}, {"type": "signature_delta", "signature": block.get("signature")}),
            "text": ({"text": ""}, {"type": "text_delta", "text": block.get("text")}),
            "tool_use": (
                {"input": {}},
                {"type": "input_json_delta", "partial_json": orjson.dumps(block.get("input")).decode()},
            ),
        }[block["type"]]
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    if message["stop_reason"]:
        ending = {key: message[key] for key in ("stop_reason", "stop_sequence", "stop_details")}
        yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": usage["output_tokens"]}}
        yield {"type": "message_stop"}
