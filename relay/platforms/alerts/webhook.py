"""`POST /alerts/<source>`: verify, read, store, and only then answer."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from aiohttp import web
from pydantic import ValidationError

from relay.core.clock import Clock
from relay.core.events import Ignored
from relay.core.platforms import Inbox
from relay.platforms.alerts import datadog, generic, pagerduty, prometheus, proofs, sentry
from relay.platforms.alerts.alert import Alert
from relay.platforms.bodies import MalformedBody, parse_body

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Source:
    proves: Callable[[Mapping[str, str], bytes, str], bool]
    secret: str | None
    remedy: str


class AlertWebhooks:
    ROUTE = "/alerts/{source}"

    def __init__(
        self,
        inbox: Inbox,
        clock: Clock,
        *,
        token: str | None,
        pagerduty_secret: str | None = None,
        sentry_secret: str | None = None,
    ) -> None:
        self._inbox = inbox
        self._clock = clock
        send_token = "send RELAY_ALERT_TOKEN as the bearer token or the basic password"
        self._sources = {
            "alertmanager": _Source(proofs.token, token, send_token),
            "datadog": _Source(proofs.token, token, send_token),
            "generic": _Source(proofs.token, token, send_token),
            "grafana": _Source(proofs.grafana, token, f"{send_token}, or sign with it"),
            "pagerduty": _Source(
                proofs.pagerduty, pagerduty_secret or token, "set PAGERDUTY_WEBHOOK_SECRET to the subscription's secret"
            ),
            "sentry": _Source(
                proofs.sentry, sentry_secret or token, "set SENTRY_CLIENT_SECRET to the integration's client secret"
            ),
        }

    async def webhook(self, request: web.Request) -> web.Response:
        name = request.match_info["source"].lower()
        if not (source := self._sources.get(name)):
            return web.Response(status=404, text=f"No such alert source: use one of {', '.join(self._sources)}.")
        raw = await request.read()
        if not (source.secret and source.proves(request.headers, raw, source.secret)):
            return web.Response(status=401, text=f"The delivery is not authenticated: {source.remedy}.")
        try:
            alerts = self._read(name, raw, request.headers)
        except MalformedBody as error:
            return web.Response(status=400, text=str(error))
        # Together, so that they share the journal's commits: Sentry waits for one second only.
        outcomes = await asyncio.gather(*(self._store(name, alert) for alert in alerts), return_exceptions=True)
        if failure := next(filter(None, outcomes), None):
            logger.error("An alert from %s could not be stored: %s", name, failure)
            return web.Response(status=503, text="Relay could not store the alert. Send it again.")
        return web.Response(text="ok")

    def _read(self, name: str, raw: bytes, headers: Mapping[str, str]) -> list[Alert | Ignored]:
        body = parse_body(raw)
        try:
            match name:
                case "sentry":
                    return sentry.read(body, headers.get("Sentry-Hook-Resource", ""), self._clock.now())
                case "generic":
                    return generic.read(body, self._clock.now())
                case "datadog":
                    return datadog.read(body, self._clock.now())
                case "pagerduty":
                    return pagerduty.read(body)
                case _:
                    return prometheus.read(body)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))
            raise MalformedBody(f"This is not a payload of {name}. {where}: {first['msg']}.") from None

    async def _store(self, name: str, alert: Alert | Ignored) -> None:
        if isinstance(alert, Ignored):
            await self._inbox.ignore("alert", f"{name}: {alert.why}")
        else:
            await self._inbox.accept(alert.event(name))
