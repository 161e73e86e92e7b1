"""A stand-in for Chat Completions. It takes the same scripts as the one for the Messages API."""

import json
from collections.abc import Iterator

import orjson
from aiohttp import web

from relay.model.chat_request import FAILED
from relay.model.history import image_block, text_block, tool_definition
from relay.sandbox.chat_rules import check_request, prefixes, reasoning
from relay.sandbox.model import API_KEY, CHARS_PER_TOKEN, Asked, Fail, ModelStandIn, Say
from relay.sandbox.standin import Json

_FINISH = {"end_turn": "stop", "tool_use": "tool_calls", "max_tokens": "length", "refusal": "content_filter"}


def frame(event: Json) -> bytes:
    return f": keep-alive\n\ndata: {json.dumps(event)}\n\n".encode(errors="replace")


class ChatStandIn(ModelStandIn):
    path = "/v1/chat/completions"

    def environment(self) -> dict[str, str]:
        return {"OPENAI_API_KEY": API_KEY, "OPENAI_BASE_URL": f"{self.url}/v1"}

    def _error(self, failure: Fail) -> Json:
        fields = {"message": failure.message or failure.type, "type": failure.type, "code": failure.error_code or None}
        return {"error": fields | {"param": None}}

    def _down(self) -> web.Response:
        return self._refuse(Fail(503, "server_error", message="The server is overloaded"))

    def _check(self, request: web.Request, body: Json) -> None:
        check_request(body)

    def _asked(self, body: Json) -> Asked:
        """Scripts read one form, whichever was sent."""
        system: list[Json] = []
        messages: list[Json] = []
        for message in body["messages"]:
            role = "user" if message["role"] == "tool" else message["role"]
            if role == "system":
                system += _blocks(message)
            elif messages and messages[-1]["role"] == role:
                messages[-1]["content"] += _blocks(message)
            else:
                messages.append({"role": role, "content": list(_blocks(message))})
        functions = (tool["function"] for tool in body.get("tools", ()))
        tools = [tool_definition(each["name"], each["description"], each["parameters"]) for each in functions]
        return Asked(body | {"system": system, "messages": messages, "tools": tools})

    def _message(self, body: Json, said: Say) -> Json:
        known = list(prefixes(body))
        digest, size = known[-1]
        calls = [
            {
                "id": f"call_{digest[:20]}{number:04x}",
                "type": "function",
                "function": {"name": use.tool, "arguments": orjson.dumps(use.arguments).decode()},
            }
            for number, use in enumerate(said.uses)
        ]
        message: Json = {"role": "assistant", "content": said.text or None, "tool_calls": calls or None}
        usage = {
            "prompt_tokens": size // CHARS_PER_TOKEN,
            "completion_tokens": len(orjson.dumps([said.text, calls])) // CHARS_PER_TOKEN,
            "prompt_tokens_details": {"cached_tokens": self._read_cache(known, known) // CHARS_PER_TOKEN},
        }
        message["reasoning_details"] = [reasoning(body["model"], digest)]
        choice = {"index": 0, "message": message, "finish_reason": _FINISH.get(said.ending or "", said.ending)}
        return {
            "id": f"chatcmpl-{digest[:24]}",
            "object": "chat.completion",
            "model": body["model"],
            "choices": [choice],
            "usage": usage,
        }

    def _events(self, body: Json, message: Json) -> list[Json]:
        [choice] = message["choices"]
        head = {"id": message["id"], "object": "chat.completion.chunk", "model": message["model"]}
        choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in _deltas(choice["message"])]
        if not choice["finish_reason"]:
            return [head | {"choices": [each]} for each in choices]
        choices.append({"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]})
        counts: list[Json] = [head | {"choices": [], "usage": message["usage"]}]
        return [head | {"choices": [each]} for each in choices] + counts * bool(body.get("stream_options"))

    def _frames(self, events: list[Json]) -> list[bytes]:
        return [*map(frame, events), b"data: [DONE]\n\n"]


def _deltas(message: Json) -> Iterator[Json]:
    """Everything comes in two pieces, and the second pieces of the calls come after all of the first."""
    yield {"role": "assistant", "content": ""}
    [thought] = message["reasoning_details"]
    kind = {"type": thought["type"], "index": 0}
    for half in _halves(thought["text"]):
        yield {"reasoning": half, "reasoning_details": [kind | {"text": half}]}
    yield {"reasoning_details": [kind | {"signature": thought["signature"]}]}
    if message["content"]:
        yield from ({"content": half} for half in _halves(message["content"]))
    rest = []
    for index, call in enumerate(message["tool_calls"] or ()):
        first, second = _halves(call["function"]["arguments"])
        yield {"tool_calls": [call | {"index": index, "function": call["function"] | {"arguments": first}}]}
        rest.append({"tool_calls": [{"index": index, "function": {"arguments": second}}]})
    yield from rest


def _halves(text: str) -> tuple[str, str]:
    return text[: len(text) // 2], text[len(text) // 2 :]


def _blocks(message: Json) -> Iterator[Json]:
    content = message["content"]
    if message["role"] == "tool":
        result = {"content": content.removeprefix(FAILED), "is_error": content.startswith(FAILED)}
        yield {"type": "tool_result", "tool_use_id": message["tool_call_id"]} | result
        return
    for part in [text_block(content)] if isinstance(content, str) else content or ():
        if part["type"] == "text":
            yield part
        else:
            yield image_block(*part["image_url"]["url"].removeprefix("data:").split(";base64,"))
    for call in message.get("tool_calls", ()):
        name, arguments = call["function"]["name"], orjson.loads(call["function"]["arguments"])
        yield {"type": "tool_use", "id": call["id"], "name": name, "input": arguments}
