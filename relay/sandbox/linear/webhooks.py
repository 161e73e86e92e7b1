"""Delivering webhooks as Linear does: signed, in the background, and again if the answer is not a 200."""

import asyncio
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field

import orjson

from relay.core.background import Background
from relay.sandbox.standin import Json, post_webhook, signature

_ANSWER_SECONDS = 5


@dataclass(eq=False)
class Delivery:
    payload: Json
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    sent_ms: int = field(default_factory=lambda: int(time.time() * 1000))
    statuses: list[int | None] = field(default_factory=list)
    """One per try. None is no answer."""
    body: bytes = b""

    @property
    def delivered(self) -> bool:
        return 200 in self.statuses


class Webhooks:
    def __init__(self, secret: str, url: Callable[[], str | None]) -> None:
        self.secret = secret
        self.categories = {"Issue", "Comment", "AgentSessionEvent"}
        self.deliveries: list[Delivery] = []
        self.retry_delays: tuple[float, ...] = (0.05, 0.25, 1)
        self.restamp_retries = False
        """Whether a retry has a new timestamp and delivery id. Linear does not document it."""
        self.copies = 1
        """How many times each webhook is delivered."""
        self.held = False
        """While set, deliveries are only recorded. `deliver` sends them, in any order."""
        self._url = url
        self._id = str(uuid.uuid4())
        self.sending = Background()
        self._turn = asyncio.Lock()  # First tries go out in order, so that runs are repeatable.

    def send(self, payload: Json) -> None:
        if payload["type"] in self.categories:
            self.deliveries.append(delivery := Delivery(payload))
            if self._url() and not self.held:
                for _ in range(self.copies):
                    self.sending.start(self.deliver(delivery))

    async def deliver(self, delivery: Delivery) -> None:
        async with self._turn:
            status = await self._try(delivery)
        for delay in self.retry_delays:
            if status == 200:
                return
            await asyncio.sleep(delay)
            status = await self._try(delivery)

    async def _try(self, delivery: Delivery) -> int | None:
        if delivery.statuses and self.restamp_retries:
            delivery.id, delivery.sent_ms = str(uuid.uuid4()), int(time.time() * 1000)
        delivery.body = orjson.dumps(delivery.payload | {"webhookId": self._id, "webhookTimestamp": delivery.sent_ms})
        headers = {
            "Content-Type": "application/json; charset=utf-8",
            "Linear-Delivery": delivery.id,
            "Linear-Event": delivery.payload["type"],
            "Linear-Signature": signature(self.secret, delivery.body),
            "Linear-Timestamp": str(delivery.sent_ms),
        }
        status = await post_webhook(self._url() or "", delivery.body, headers, _ANSWER_SECONDS)
        delivery.statuses.append(status)
        return status
