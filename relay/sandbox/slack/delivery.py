"""Delivering payloads to the app, as signed requests or Socket Mode envelopes, with Slack's retries."""

import asyncio
import time
import uuid
from dataclasses import dataclass, field
from urllib.parse import urlencode

import aiohttp
import orjson
from aiohttp import web

from relay.core.background import Background
from relay.sandbox.standin import Json, signature

SIGNING_SECRET = "sandbox-signing-secret"


@dataclass(eq=False)
class Delivery:
    payload: Json
    outcomes: list[str] = field(default_factory=list)
    """For each try: `ok`, `lost`, or Slack's reason for a retry."""

    @property
    def acknowledged(self) -> bool:
        return "ok" in self.outcomes

    @property
    def is_event(self) -> bool:
        return "event" in self.payload

    @property
    def is_command(self) -> bool:
        return "command" in self.payload


def signed_headers(body: bytes, timestamp: int | None = None) -> dict[str, str]:
    stamp = str(int(time.time()) if timestamp is None else timestamp)
    digest = signature(SIGNING_SECRET, f"v0:{stamp}:".encode() + body)
    return {"X-Slack-Request-Timestamp": stamp, "X-Slack-Signature": f"v0={digest}"}


class Transport:
    def __init__(self) -> None:
        self.url: str | None = None
        self.socket_mode = False
        self.ack_seconds = 3.0
        self.retry_delays: tuple[float, ...] = (0, 0.05, 0.25)
        self.tickets: set[str] = set()
        self._sockets: list[web.WebSocketResponse] = []
        self._acks: dict[str, asyncio.Event] = {}
        self.sending = Background()
        self._session: aiohttp.ClientSession | None = None

    async def close(self) -> None:
        await self.sending.close()
        if self._session:
            await self._session.close()

    async def deliver(self, delivery: Delivery) -> None:
        """Returns after the first try. Events are retried in the background; clicks and forms are not."""
        if await self._try(delivery) not in ("ok", "lost") and delivery.is_event:
            self.sending.start(self._retry(delivery))

    async def serve_socket(self, request: web.Request) -> web.StreamResponse:
        ticket = request.query.get("ticket", "")
        if ticket not in self.tickets:
            return web.Response(status=401)
        self.tickets.remove(ticket)
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        self._sockets.append(socket)
        try:
            await socket.send_json({"type": "hello", "num_connections": len(self._sockets)})
            async for frame in socket:
                if frame.type is web.WSMsgType.TEXT and (ack := self._acks.get(frame.json().get("envelope_id"))):
                    ack.set()
        finally:
            if socket in self._sockets:
                self._sockets.remove(socket)
        return socket

    async def disconnect(self, *, warn: bool) -> None:
        sockets, self._sockets = self._sockets, []
        for socket in sockets:
            if warn:
                await socket.send_json({"type": "disconnect", "reason": "refresh_requested"})
            else:
                await socket.close()

    async def _retry(self, delivery: Delivery) -> None:
        for delay in self.retry_delays:
            await asyncio.sleep(delay)
            if await self._try(delivery) == "ok":
                return

    async def _try(self, delivery: Delivery) -> str:
        retry = min(len(delivery.outcomes), 3)
        reason = delivery.outcomes[-1] if retry and not delivery.acknowledged else "http_timeout"
        try:
            async with asyncio.timeout(self.ack_seconds):
                outcome = await (self._by_socket if self.socket_mode else self._by_http)(delivery, retry, reason)
        except TimeoutError:
            outcome = "http_timeout"
        except (aiohttp.ClientError, ConnectionError):
            outcome = "connection_failed"
        delivery.outcomes.append(outcome)
        return outcome

    async def _by_http(self, delivery: Delivery, retry: int, reason: str) -> str:
        if self.url is None:
            return "lost"
        body, kind = orjson.dumps(delivery.payload), "application/json"
        if not delivery.is_event:
            fields = delivery.payload if delivery.is_command else {"payload": body}
            body, kind = urlencode(fields).encode(), "application/x-www-form-urlencoded"
        headers = signed_headers(body) | {"Content-Type": kind}
        if retry and delivery.is_event:
            headers |= {"X-Slack-Retry-Num": str(retry), "X-Slack-Retry-Reason": reason}
        self._session = self._session or aiohttp.ClientSession()
        async with self._session.post(self.url, data=body, headers=headers) as response:
            await response.read()
            return "ok" if 200 <= response.status < 300 else "http_error"

    async def _by_socket(self, delivery: Delivery, retry: int, reason: str) -> str:
        if not self._sockets:
            return "lost"
        id = str(uuid.uuid4())
        kind = "slash_commands" if delivery.is_command else "interactive"
        envelope: Json = {"envelope_id": id, "type": kind, "payload": delivery.payload}
        if delivery.is_event:
            envelope |= {"type": "events_api", "retry_attempt": retry, "retry_reason": reason if retry else ""}
        self._acks[id] = asyncio.Event()
        try:
            await self._sockets[-1].send_json(envelope)
            await self._acks[id].wait()
        finally:
            del self._acks[id]
        return "ok"
