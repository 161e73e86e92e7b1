"""What every stand-in shares: a loopback server that records its calls and can be told to misbehave."""

import asyncio
import hmac
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

import aiohttp
from aiohttp import web

Json: TypeAlias = dict[str, Any]


@dataclass
class Fault:
    kind: Literal["down", "slow", "rate_limit", "drop_answer", "slow_answer", "drop_request"]
    """`slow` waits and then acts, `slow_answer` acts and then waits. `drop_request` hangs up without acting."""
    operation: str | None = None
    """None matches every operation."""
    times: int | None = 1
    """None lasts until the fault is removed."""
    seconds: float = 1
    until: asyncio.Event | None = None
    """Ends a slow one's wait, in place of `seconds`."""

    async def wait(self) -> None:
        await (self.until.wait() if self.until else asyncio.sleep(self.seconds))


@dataclass(frozen=True)
class Call:
    operation: str
    arguments: Json


class StandIn(ABC):
    url: str

    def __init__(self) -> None:
        self.calls: list[Call] = []
        self.faults: list[Fault] = []
        self.choose_fault: Callable[[Call], Fault | None] = self._take_fault
        self.observer: Callable[[Literal["before", "after"], Call], None] = lambda moment, call: None
        """Told just before an operation takes effect, and after it has but before the caller hears."""
        self._app = web.Application(client_max_size=32 * 2**20)
        self._runner = web.AppRunner(self._app, access_log=None, shutdown_timeout=0.1)

    async def __aenter__(self) -> Self:
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._runner.cleanup()

    def calls_to(self, operation: str) -> list[Call]:
        return [call for call in self.calls if call.operation == operation]

    @abstractmethod
    def _rate_limited(self, seconds: float) -> web.Response: ...

    def _down(self) -> web.Response:
        return web.Response(status=502, text="<html>Bad Gateway</html>", content_type="text/html")

    async def _perform(
        self, request: web.Request, call: Call, operate: Callable[[], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        self.calls.append(call)
        fault = self.choose_fault(call)
        match fault:
            case Fault("down"):
                return self._down()
            case Fault("rate_limit", seconds=seconds):
                return self._rate_limited(seconds)
            case Fault("drop_request"):
                _hang_up(request)
                return self._down()
            case Fault("slow"):
                await fault.wait()
        self.observer("before", call)
        response = await operate()
        self.observer("after", call)
        match fault:
            case Fault("drop_answer"):
                _hang_up(request)
            case Fault("slow_answer"):
                await fault.wait()
        return response

    def _take_fault(self, call: Call) -> Fault | None:
        for fault in self.faults:
            if fault.operation in (None, call.operation) and fault.times != 0:
                if fault.times is not None:
                    fault.times -= 1
                return fault
        return None


def _hang_up(request: web.Request) -> None:
    if request.transport:
        request.transport.abort()


def signature(secret: str, body: bytes) -> str:
    return hmac.new(secret.encode(), body, "sha256").hexdigest()


async def post_webhook(url: str, body: bytes, headers: dict[str, str], seconds: float) -> int | None:
    """The answer's status, or None if there was none in time."""
    timeout = aiohttp.ClientTimeout(total=seconds)
    try:
        async with aiohttp.request("POST", url, data=body, headers=headers, timeout=timeout) as answer:
            return answer.status
    except (aiohttp.ClientError, TimeoutError):
        return None
