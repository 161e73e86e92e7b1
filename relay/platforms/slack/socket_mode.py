"""Socket Mode: Slack's payloads over a WebSocket that Relay opens."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from pydantic import ValidationError
from slack_sdk.socket_mode.aiohttp import SocketModeClient

from relay.core import limits
from relay.core.errors import Transient
from relay.core.events import Ignored
from relay.platforms.bodies import MalformedBody, parse_body
from relay.platforms.slack.api import Api
from relay.platforms.slack.receiver import NotStored, Receiver, complaint
from relay.platforms.slack.wire import Json


class Socket(SocketModeClient):
    """The SDK pings and reconnects."""

    def __init__(self, api: Api, app_token: str, receiver: Receiver, on_reconnect: Callable[[], None]) -> None:
        super().__init__(app_token.strip(), web_client=api.client)
        self.proxy = api.client.proxy
        self._api = api
        self._receiver = receiver
        self._on_reconnect = on_reconnect
        self._greeted = asyncio.Event()
        self.message_listeners.append(self._on_message)

    async def open(self) -> None:
        # Asked for here because the SDK would try a wrong token for ever.
        self.wss_uri = (await self._api.call("apps.connections.open", app_token=self.app_token))["url"]
        try:
            async with asyncio.timeout(limits.SERVICE_SECONDS):
                await self.connect()
                await self._greeted.wait()
        except TimeoutError:
            raise Transient("Slack did not accept the Socket Mode connection in time.") from None

    async def connect(self) -> None:
        # The SDK keeps dialling the address that failed, though an address is good for one connection only.
        while not self.closed:
            with suppress(TimeoutError):
                async with asyncio.timeout(limits.SERVICE_SECONDS):
                    await super().connect()  # type: ignore[no-untyped-call]
                    return
            self.wss_uri = None

    async def _on_message(self, _: object, message: Json, raw: str | None) -> None:
        if message.get("type") == "hello":
            if self._greeted.is_set():
                self._on_reconnect()
            self._greeted.set()
        elif raw and "envelope_id" in message:
            with suppress(NotStored):
                await self._store(raw)
                await self.send_socket_mode_response({"envelope_id": message["envelope_id"]})

    async def _store(self, envelope: str) -> None:
        try:
            await self._receiver.receive(parse_body(envelope).get("payload", {}))
        except (MalformedBody, ValidationError) as error:
            # Sending it again would not mend it.
            await self._receiver.store(Ignored(f"a malformed payload. {complaint(error)}"))
