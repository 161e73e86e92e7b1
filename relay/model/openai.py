"""Chat Completions, at OpenAI or at a server that speaks it: the call, and what its failures mean."""

import json
import logging
import re
from typing import Any
from urllib.parse import urlsplit

import openai

from relay.core.errors import Held
from relay.model.chat_reader import ChatReader, ErrorInAnswer
from relay.model.chat_request import ROLES_OUT_OF_ORDER, Dialect, request_for
from relay.model.draft import Draft
from relay.model.history import History, Prompt, Rejected, Stop
from relay.model.provider import MISCONFIGURED_SECONDS, Provider, quoted, refusal
from relay.workspace.config import Config
from relay.workspace.environment import Environment

logger = logging.getLogger(__name__)

# Servers agree on no status or code for these, and some call them a 500, which would hold the event for ever.
_OUT_OF_CREDIT = re.compile(
    "insufficient_quota|billing_(hard_limit|not_active)|credit_balance_exhausted|(spend|usage)_limit_exceeded"
)
_NO_TOOLS = re.compile("enable-auto-tool-choice|--jinja|support tool", re.IGNORECASE)
_UNFIT = re.compile(
    "context[ _](length|size|window)|image input|support image|handle the requested parameters|"
    + ROLES_OUT_OF_ORDER.pattern,
    re.IGNORECASE,
)
_ABOVE_THE_RATE = "Request too large"
"""OpenAI's 429 for a request that alone is more than a minute allows, so that no wait helps."""
_ENDINGS = {
    Stop.REFUSED: re.compile("content_filter|content_policy|was flagged"),
    Stop.MISFIT: re.compile(
        "Failed to parse (input|tool call)|output that does not match|error parsing tool call|tool_use_failed"
    ),
    Stop.CUT_OFF: re.compile("output limit was reached"),
}
"""Errors that are about what the model wrote, or would not write."""


def connect(name: str, config: Config, environment: Environment) -> Provider:
    # All is given, or the SDK would look in the process's environment. A local server needs no key, but the SDK does.
    url, key = environment["OPENAI_BASE_URL"] or "https://api.openai.com/v1", environment["OPENAI_API_KEY"] or "none"
    client = openai.AsyncOpenAI(api_key=key, admin_api_key="", base_url=url, max_retries=0, timeout=None)
    return ChatCompletions(client, config.model.max_tokens, urlsplit(url).hostname or "")


class ChatCompletions:
    def __init__(self, client: openai.AsyncOpenAI, max_tokens: int, host: str) -> None:
        self._client, self._max_tokens, self._host = client, max_tokens, host
        self._create = client.chat.completions.create  # Imported on first use, which must not be on the event loop.
        self._dialects: dict[str, Dialect] = {}
        """By model, as learnt from what the endpoint refused."""

    async def close(self) -> None:
        await self._client.close()

    async def call(self, prompt: Prompt, history: History, draft: Draft) -> None:
        draft.starts_in_silence = True
        dialect = self._dialects.get(prompt.model) or Dialect.expected(self._host, prompt.model)
        tried = {dialect}
        while True:
            try:
                return await self._call(prompt, history, draft, dialect)
            except openai.APIConnectionError:
                raise Held("The model cannot be reached.") from None
            except openai.APIStatusError as error:
                status, body, wait = error.status_code, error.body, error.response.headers.get("retry-after", "")
            except (openai.APIError, ErrorInAnswer) as error:
                status, body, wait = 200, error.body, ""
            status, detail, words = _read_error(status, body, self._client.api_key)
            if status in (400, 422) and not draft.blocks and (dialect := dialect.after(words)) not in tried:
                tried.add(dialect)
            elif ending := next((stop for stop, sign in _ENDINGS.items() if sign.search(words)), None):
                draft.stop_reason = ending.value
                return None
            else:
                raise _failure(prompt.model, status, detail, wait)

    async def _call(self, prompt: Prompt, history: History, draft: Draft, dialect: Dialect) -> None:
        request = request_for(prompt, history, self._max_tokens, dialect)
        # As `extra_body`, it has room for other servers' fields, and the SDK does not walk the whole history.
        async with await self._create(model=prompt.model, messages=[], stream=True, extra_body=request) as stream:
            response, reader = stream.response, ChatReader(draft, prompt, self._max_tokens)
            draft.received = lambda: response.num_bytes_downloaded
            self._learn(prompt, dialect)
            # Some endpoints ignore `stream`, and answer with the finished message.
            if "json" in response.headers.get("content-type", ""):
                reader.whole(json.loads(await response.aread()))
                return
            async for chunk in stream:
                reader.take(chunk.to_dict(warnings=False) if isinstance(chunk, openai.BaseModel) else chunk)
                if reader.overran:  # Hanging up stops the server too.
                    draft.stop_reason = Stop.CUT_OFF.value
                    self._learn(prompt, dialect.after_overrun())
                    return
        reader.end()

    def _learn(self, prompt: Prompt, dialect: Dialect) -> None:
        if dialect.tools_or_reasoning and prompt.effort and self._dialects.get(prompt.model) != dialect:
            logger.warning("%s cannot both reason and use tools in Chat Completions: effort is ignored.", prompt.model)
        self._dialects[prompt.model] = dialect


def _read_error(status: int, body: Any, key: str) -> tuple[int, str, str]:
    """The status that it should have had, its sentence, and that with its codes."""
    fields = body if isinstance(body, dict) else {"message": body}
    said, code, kind = fields.get("message") or fields.get("detail"), fields.get("code"), fields.get("type")
    match fields:
        case {"metadata": {"raw": str(upstream)}}:  # OpenRouter's own sentence only says that its provider failed.
            said = f"{said}: {upstream}"
        case {"detail": list(problems)} | {"message": {"detail": list(problems)}}:
            said = str(problems)
    detail = quoted(said, key)
    words = " ".join([detail, *(quoted(each, key) for each in (code, kind, fields.get("param")))])
    if status == 200:
        status = code if type(code) is int else 400 if kind == "invalid_request_error" else 500
    if _OUT_OF_CREDIT.search(words):
        status = 402
    elif _ABOVE_THE_RATE in words if status == 429 else _UNFIT.search(words):
        status = 400
    return status, detail, words


def _failure(model: str, status: int, detail: str, retry_after: str) -> Held | Rejected:
    if _NO_TOOLS.search(detail):
        return Held(f"{model} is served without tools, which Relay needs: {detail}", retry_after=MISCONFIGURED_SECONDS)
    fix = "check the model's name in relay.toml, and that OPENAI_BASE_URL ends in /v1"
    unknown = f"The endpoint does not know {model}: {fix}."
    if detail and not detail.startswith("<"):  # OpenRouter gives a 404 for a data policy too. A proxy gives HTML.
        unknown += f" It says: {detail}"
    return refusal(status, detail, retry_after, key="OPENAI_API_KEY", unknown_model=unknown)
