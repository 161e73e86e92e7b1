"""`POST /changes/<source>`: verify, read, store, and only then answer."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from aiohttp import web

from relay.core.changes import Change, ChangeSink
from relay.core.clock import Clock
from relay.core.events import Ignored
from relay.core.platforms import Inbox
from relay.platforms.alerts import proofs
from relay.platforms.bodies import MalformedBody, is_signed, parse_body
from relay.platforms.changes import generic, launchdarkly, unleash

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Source:
    read: Callable[[dict[str, Any], datetime], Change | Ignored]
    proves: Callable[[Mapping[str, str], bytes, str], bool]
    secret: str | None
    remedy: str


class ChangeWebhooks:
    ROUTE = "/changes/{source}"

    def __init__(
        self, changes: ChangeSink, inbox: Inbox, clock: Clock, *, token: str | None, launchdarkly_secret: str | None
    ) -> None:
        self._changes = changes
        self._inbox = inbox
        self._clock = clock
        self._sources = {
            "generic": _Source(generic.read, proofs.token, token, "send RELAY_ALERT_TOKEN as the bearer token"),
            "launchdarkly": _Source(
                launchdarkly.read,
                lambda headers, raw, secret: is_signed(raw, headers.get("X-LD-Signature", ""), secret),
                launchdarkly_secret or token,
                "have the webhook signed, and set LAUNCHDARKLY_WEBHOOK_SECRET to its secret",
            ),
            "unleash": _Source(
                unleash.read, _unleash_proves, token, "give RELAY_ALERT_TOKEN as the webhook's Authorization"
            ),
        }

    async def webhook(self, request: web.Request) -> web.Response:
        name = request.match_info["source"].lower()
        if not (source := self._sources.get(name)):
            return web.Response(status=404, text=f"No such source of changes: use one of {', '.join(self._sources)}.")
        raw, now = await request.read(), self._clock.now()
        if not (source.secret and source.proves(request.headers, raw, source.secret)):
            return web.Response(status=401, text=f"The delivery is not authenticated: {source.remedy}.")
        try:
            change = source.read(parse_body(raw), now)
        except MalformedBody as error:
            return web.Response(status=400, text=str(error))
        try:
            if isinstance(change, Ignored):
                await self._inbox.ignore("changes", f"{name}: {change.why}")
                why_not = f"it is {change.why}"
            else:
                # A reader hands `now` itself back for a body that has no time.
                why_not = await self._changes.add(change, dated=change.at is not now)
        except Exception as error:
            logger.error("A change from %s could not be stored: %s", name, error)
            return web.Response(status=503, text="Relay could not store the change. Send it again.")
        return web.Response(text=f"Nothing was added, as {why_not}." if why_not else "ok")


def _unleash_proves(headers: Mapping[str, str], raw: bytes, secret: str) -> bool:
    """Unleash sends the header as it was typed into its form, with or without a scheme."""
    bare = {"Authorization": f"Bearer {headers.get('Authorization', '')}"}
    return proofs.token(headers, raw, secret) or proofs.token(bare, raw, secret)
