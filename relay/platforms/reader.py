"""Reading JSON from a monitoring system, within a time and a size, and only ever from its configured address."""

import asyncio
from abc import ABC, abstractmethod
from base64 import b64encode
from collections.abc import Mapping
from datetime import datetime
from typing import TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from relay.core import limits
from relay.core.errors import RelayError
from relay.core.text import clipped

Shape = TypeVar("Shape", bound=BaseModel)

NARROW = "Narrow the query or its time range."


class _Refusal(BaseModel):
    error: str = ""
    message: str = ""
    detail: str = ""


class Reader(ABC):
    def __init__(
        self, name: str, url: str, token: str | None, settings: str, headers: Mapping[str, str] | None = None
    ) -> None:
        """`settings` names the variables to check. A token of the form `user:password` is sent as basic auth."""
        self.name = name
        self.fault = ""
        """What was wrong with the service, not the query, when it was last used."""
        self.seconds: float = limits.SERVICE_SECONDS
        self._settings = settings
        sent = dict(headers or {})
        if token:
            sent["Authorization"] = f"Basic {b64encode(token.encode()).decode()}" if ":" in token else f"Bearer {token}"
        try:
            self._client = httpx.AsyncClient(base_url=url, headers=sent, timeout=None)
        except httpx.InvalidURL:
            raise RelayError(f"{name}'s address is not a URL: check {settings}.") from None

    @abstractmethod
    async def check(self, now: datetime) -> None:
        """The cheapest call that needs the address and the token to be right."""

    async def close(self) -> None:
        await self._client.aclose()

    async def _get(
        self, path: str, parameters: Mapping[str, object], shape: type[Shape], *, missing: str = ""
    ) -> Shape:
        """Empty parameters are left out. `missing` is what a 404 means, if not a wrong address."""
        if any(len(str(value)) > limits.TELEMETRY_QUERY_CHARS for value in parameters.values()):
            raise RelayError(f"A query may have at most {limits.TELEMETRY_QUERY_CHARS:,} characters.")
        status, body = await self._fetch(path, {name: str(value) for name, value in parameters.items() if value != ""})
        self.fault = ""
        if status == 404 and missing:
            raise RelayError(missing)
        if status != 200:
            raise self._refused(status, _reason(body))
        try:
            return await asyncio.to_thread(shape.model_validate_json, body)
        except ValidationError:
            raise self._broken(f"The answer is not one of {self.name}'s API: check {self._settings}.") from None

    async def _fetch(self, path: str, parameters: Mapping[str, str]) -> tuple[int, bytearray]:
        body = bytearray()
        try:
            async with asyncio.timeout(self.seconds), self._client.stream("GET", path, params=parameters) as response:
                async for chunk in response.aiter_bytes():
                    body += chunk
                    if len(body) > limits.TELEMETRY_ANSWER_BYTES:
                        megabytes = limits.TELEMETRY_ANSWER_BYTES // 1_000_000
                        raise RelayError(f"{self.name}'s answer is over {megabytes} MB. {NARROW}")
        except TimeoutError:
            raise RelayError(f"{self.name} gave no answer in {self.seconds:g} s. {NARROW}") from None
        except httpx.HTTPError as error:
            cause = type(error).__name__
            raise self._broken(f"{self.name} cannot be reached ({cause}): check {self._settings}.") from None
        return response.status_code, body

    def _refused(self, status: int, reason: str) -> RelayError:
        said = f"{self.name} answered {status}" + (f" ({reason})" if reason else "")
        if status in (400, 422):
            return RelayError(f"{self.name} refused the query: {reason.rstrip('.')}. Correct it and ask again.")
        if status == 429:
            return RelayError(f"{said}: it is rate limiting. Ask for less, or later.")
        if status >= 500:
            return self._broken(f"{said}: it is down, or the query is too heavy. Narrow it, or go on without it.")
        return self._broken(f"{said}: check {self._settings}.")

    def _broken(self, fault: str) -> RelayError:
        self.fault = fault
        return RelayError(fault)


def _reason(body: bytearray) -> str:
    try:
        refusal = _Refusal.model_validate_json(body)
        text = refusal.error or refusal.message or refusal.detail
    except ValidationError:
        text = body.decode(errors="replace").strip()
    return "" if text.startswith("<") else clipped(" ".join(text.split()), 400)
