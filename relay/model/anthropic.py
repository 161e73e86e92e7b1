"""The Messages API: one streamed call, with its failures sorted into those that pass and those that do not."""

import asyncio
import re
import time
from collections.abc import Callable
from typing import Any, TypeAlias

import anthropic
import httpx2
from anthropic.lib.streaming import AsyncMessageStream
from anthropic.types import Message

from relay.core.errors import Held, RelayError
from relay.core.usage import Usage
from relay.model.history import Answer, History, Prompt, Rejected
from relay.model.prices import priced
from relay.workspace.config import Config
from relay.workspace.environment import Environment

MISCONFIGURED_SECONDS = 300
"""A wrong key or a spending cap does not pass by itself, so events wait, and the endpoint is asked only rarely."""

Client: TypeAlias = anthropic.AsyncAnthropic | anthropic.AsyncAnthropicBedrock | anthropic.AsyncAnthropicVertex
# A spending cap can come as a 400 or a 429, and not every endpoint gives it a code.
_OUT_OF_CREDIT = re.compile("spend_limit|credit balance|usage limit")
_CACHED = {"cache_control": {"type": "ephemeral"}}


def _client(provider: str, environment: Environment) -> Client:
    options: dict[str, Any] = {"max_retries": 0, "timeout": anthropic.Timeout(120, connect=5)}
    try:
        if provider == "bedrock":
            return anthropic.AsyncAnthropicBedrock(base_url=environment["ANTHROPIC_BEDROCK_BASE_URL"], **options)
        if provider == "vertex":
            return anthropic.AsyncAnthropicVertex(base_url=environment["ANTHROPIC_VERTEX_BASE_URL"], **options)
    except (ValueError, ImportError, anthropic.AnthropicError) as error:
        raise RelayError(f'model.provider = "{provider}" is not set up: {error}') from None
    key, url = environment["ANTHROPIC_API_KEY"], environment["ANTHROPIC_BASE_URL"]
    return anthropic.AsyncAnthropic(api_key=key, base_url=url, **options)


async def _whole(stream: AsyncMessageStream[Any]) -> Message:
    """Some compatible endpoints ignore `stream`, and answer with the finished message."""
    if "json" not in stream.response.headers.get("content-type", ""):
        return await stream.get_final_message()
    try:
        return Message.model_validate_json(await stream.response.aread())
    except (ValueError, httpx2.HTTPError):
        raise RuntimeError("It sent neither a stream nor a whole message.") from None


class Endpoint:
    def __init__(self, config: Config, environment: Environment) -> None:
        self._config = config
        self._client = _client(config.model.provider, environment)
        self._resting: dict[str, tuple[float, str]] = {}
        """The models that must not be called before a certain time, and why."""

    async def close(self) -> None:
        await self._client.close()

    async def call(
        self, model: str, prompt: Prompt, history: History, seconds: float, opened: Callable[[], None]
    ) -> Answer:
        until, why = self._resting.get(model, (0, ""))
        if (remaining := until - time.monotonic()) > 0:
            raise Held(why, retry_after=remaining)
        started = time.monotonic()
        try:
            async with self._client.messages.stream(**self._request(model, prompt, history)) as stream:
                opened()
                try:
                    async with asyncio.timeout(seconds):
                        message = await _whole(stream)
                except TimeoutError:
                    message = stream.current_message_snapshot
                    stop_reason: str | None = "out_of_time"
                else:
                    stop_reason = message.stop_reason
        except anthropic.APIStatusError as error:
            raise self._sorted(model, error) from None
        except anthropic.APIConnectionError:
            raise self._outage(model, "The model cannot be reached.") from None
        except (anthropic.AnthropicError, AssertionError, RuntimeError, ImportError) as error:
            # How the SDK reports missing cloud credentials, and an endpoint that does not speak its protocol.
            raise self._outage(model, f"The model's endpoint gave no usable answer. {error}".strip()) from None
        if not stop_reason:
            raise self._outage(model, "The model's answer broke off.")
        usage = Usage(
            input=message.usage.input_tokens or 0,
            output=message.usage.output_tokens or 0,
            cache_read=message.usage.cache_read_input_tokens or 0,
            cache_write=message.usage.cache_creation_input_tokens or 0,
            seconds=round(time.monotonic() - started, 3),
        )
        return Answer(
            stop_reason=stop_reason,
            content=[block.to_dict(mode="json") for block in message.content],
            model=message.model,
            usage=await priced(usage, (message.model, model), self._config.prices),
            category=str((message.stop_details and message.stop_details.category) or ""),
        )

    def _request(self, model: str, prompt: Prompt, history: History) -> dict[str, Any]:
        # Two cache marks: after the kernel, which all turns share, and after this turn so far.
        *earlier, last = history
        last = last | {"content": [*last["content"][:-1], last["content"][-1] | _CACHED]}
        request = {"model": model, "max_tokens": self._config.model.max_tokens, "tools": prompt.tools}
        request["messages"] = [*earlier, last if last["role"] == "user" else history[-1]]
        if prompt.kernel:
            request["system"] = [{"type": "text", "text": prompt.kernel} | _CACHED]
        if prompt.effort:
            request["output_config"] = {"effort": prompt.effort}
        return request

    def _sorted(self, model: str, error: anthropic.APIStatusError) -> Exception:
        status, detail = error.status_code, error.api_message or f"HTTP {error.status_code}"
        if status == 402 or _OUT_OF_CREDIT.search(f"{error.error_code} {detail}"):
            return self._outage(model, f"The model's account is out of credit: {detail}", MISCONFIGURED_SECONDS)
        if status in (401, 403):
            key = "ANTHROPIC_API_KEY" if self._config.model.provider == "anthropic" else "the cloud credentials"
            return self._outage(model, f"The model refused the key: check {key}.", MISCONFIGURED_SECONDS)
        if status == 404:
            fix = "check the model's name in relay.toml, and that ANTHROPIC_BASE_URL has no /v1"
            return self._outage(model, f"The endpoint does not know {model}: {fix}.", MISCONFIGURED_SECONDS)
        # An error in mid-stream comes with status 200.
        if status in (408, 409, 429) or status >= 500 or (status == 200 and error.type != "invalid_request_error"):
            wait = error.response.headers.get("retry-after", "")
            seconds = float(wait) if wait.replace(".", "", 1).isdecimal() else None
            return self._outage(model, f"The model is unavailable ({detail}).", seconds)
        return Rejected(f"The model rejected the request: {detail}")

    def _outage(self, model: str, why: str, seconds: float | None = None) -> Held:
        if seconds:
            self._resting[model] = time.monotonic() + seconds, why
        return Held(why, retry_after=seconds)
