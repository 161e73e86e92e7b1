"""Sends alerts as each source does."""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

import aiohttp
import orjson

from relay.sandbox.standin import signature

SOURCES = ("alertmanager", "datadog", "generic", "grafana", "pagerduty", "sentry")


@dataclass(frozen=True)
class SampleAlert:
    """Its name and labels make it the same alert; `started` makes it the same episode."""

    name: str
    started: datetime
    summary: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    ended: datetime | None = None
    annotations: dict[str, str] = field(default_factory=dict)
    query: str = ""


class AlertSender:
    def __init__(self, relay_url: str, secret: str) -> None:
        self._url = relay_url
        self._secret = secret

    async def send(self, source: str, *alerts: SampleAlert) -> None:
        """In one webhook where the source groups alerts, else in one each. Raises unless Relay takes them."""
        groups = [alerts] if source in ("alertmanager", "grafana") else [(alert,) for alert in alerts]
        for group in groups:
            status, answer = await self.post(source, orjson.dumps(payload(source, *group)))
            if status != 200:
                raise RuntimeError(f"Relay answered {status} to an alert from {source}: {answer}")

    async def post(self, source: str, raw: bytes, headers: dict[str, str] | None = None) -> tuple[int, str]:
        """Any body, correctly signed unless `headers` say otherwise."""
        signed = signature(self._secret, raw)
        proof = {
            "grafana": {"X-Grafana-Alerting-Signature": signed},
            "pagerduty": {"X-PagerDuty-Signature": f"v1={signed}"},
            "sentry": {"Sentry-Hook-Signature": signed, "Sentry-Hook-Resource": "issue"},
        }.get(source, {"Authorization": f"Bearer {self._secret}"})
        sent = {"Content-Type": "application/json"} | proof | (headers or {})
        async with aiohttp.request("POST", f"{self._url}/alerts/{source}", data=raw, headers=sent) as response:
            return response.status, await response.text()


def payload(source: str, *alerts: SampleAlert) -> dict[str, Any]:
    if single := {"datadog": _datadog, "generic": _generic, "pagerduty": _pagerduty, "sentry": _sentry}.get(source):
        (only,) = alerts
        return single(only)
    return {
        "version": "1" if source == "grafana" else "4",
        "status": "resolved" if all(alert.ended for alert in alerts) else "firing",
        "receiver": "relay",
        "truncatedAlerts": 0,
        "alerts": [
            {
                "status": "resolved" if alert.ended else "firing",
                "labels": {"alertname": alert.name} | alert.labels,
                "annotations": {"summary": alert.summary} | alert.annotations,
                "startsAt": alert.started.isoformat(),
                "endsAt": alert.ended.isoformat() if alert.ended else "0001-01-01T00:00:00Z",
                "generatorURL": f"https://{source}.example.com/"
                + (
                    f"graph?{urlencode({'g0.expr': alert.query, 'g0.tab': 1})}"
                    if alert.query
                    else f"rules/{_id(alert.name)}"
                ),
                "fingerprint": _id(alert.name, alert.labels),
            }
            for alert in alerts
        ],
    }


def _generic(alert: SampleAlert) -> dict[str, Any]:
    return {
        "id": _id(alert.name, alert.labels),
        "title": _title(alert),
        "status": "resolved" if alert.ended else "firing",
        "url": f"https://generic.example.com/checks/{_id(alert.name)}",
        "at": (alert.ended or alert.started).isoformat(),
    } | {name: alert.labels[name] for name in ("service", "severity") if name in alert.labels}


def _datadog(alert: SampleAlert) -> dict[str, Any]:
    """The template in docs/alerts.md, filled in."""
    state = "Recovered" if alert.ended else "Warn" if alert.labels.get("severity") == "warning" else "Triggered"
    tags = ",".join(f"{name}:{value}" for name, value in alert.labels.items() if name != "severity")
    return {
        "monitor": _id(alert.name),
        "scope": tags,
        "cycle": _id(alert.name, tags, alert.started),
        "transition": state,
        "title": f"[{state} on {{{tags}}}] {_title(alert)}",
        "priority": "",
        "tags": tags,
        "text": alert.summary,
        "link": f"https://datadog.example.com/monitors/{_id(alert.name)}",
        "date": str(int((alert.ended or alert.started).timestamp() * 1000)),
    }


def _pagerduty(alert: SampleAlert) -> dict[str, Any]:
    incident = _id(alert.name, alert.labels, alert.started)
    return {
        "event": {
            "id": _id(incident, alert.ended),
            "event_type": "incident.resolved" if alert.ended else "incident.triggered",
            "resource_type": "incident",
            "occurred_at": (alert.ended or alert.started).isoformat(),
            "agent": None,
            "data": {
                "id": incident,
                "type": "incident",
                "title": _title(alert),
                "status": "resolved" if alert.ended else "triggered",
                "urgency": "high",
                "priority": None,
                "incident_key": None,
                "service": {"id": _id(alert.labels), "summary": alert.labels.get("service", "Production")},
                "html_url": f"https://pagerduty.example.com/incidents/{incident}",
            },
        }
    }


def _sentry(alert: SampleAlert) -> dict[str, Any]:
    issue_id = _id(alert.name, alert.labels)
    issue = {
        "id": issue_id,
        "title": _title(alert),
        "culprit": alert.labels.get("culprit"),
        "level": "error",
        "project": {"slug": alert.labels.get("service", "production")},
        "lastSeen": alert.started.isoformat(),
        "web_url": f"https://sentry.example.com/issues/{issue_id}/",
    }
    return {"action": "resolved" if alert.ended else "created", "data": {"issue": issue}}


def _title(alert: SampleAlert) -> str:
    return ": ".join(filter(None, (alert.name, alert.summary)))


def _id(*parts: object) -> str:
    return hashlib.sha256(orjson.dumps(parts, option=orjson.OPT_SORT_KEYS)).hexdigest()[:16]
