"""Alertmanager's payload, which Grafana also sends."""

from typing import Any
from urllib.parse import parse_qsl

from pydantic import AwareDatetime, Field

from relay.core.events import Ignored
from relay.core.text import clipped
from relay.platforms.alerts.alert import Alert, Payload, fingerprint, pairs


class _Alert(Payload):
    status: str
    labels: dict[str, Any] = Field(default_factory=dict)
    annotations: dict[str, Any] = Field(default_factory=dict)
    values: dict[str, Any] = Field(default_factory=dict)
    fingerprint: str = ""
    starts: AwareDatetime = Field(alias="startsAt")
    ends: AwareDatetime | None = Field(None, alias="endsAt")
    generator: str = Field("", alias="generatorURL")
    dashboard: str = Field("", alias="dashboardURL")
    panel: str = Field("", alias="panelURL")


class _Group(Payload):
    alerts: list[_Alert]
    truncated: int = Field(0, alias="truncatedAlerts")


def read(body: dict[str, Any]) -> list[Alert | Ignored]:
    group = _Group.model_validate(body)
    alerts = [_alert(alert) for alert in group.alerts]
    if group.truncated:
        alerts.append(Ignored(f"the sender left out {group.truncated} alerts: raise its limit on alerts per message"))
    return alerts or [Ignored("a group with no alerts")]


def _alert(alert: _Alert) -> Alert | Ignored:
    status = alert.status.lower()
    if status not in ("firing", "resolved"):
        return Ignored(f"an alert in the unknown state {clipped(alert.status, 40)}")
    labels, annotations = dict(alert.labels), alert.annotations
    name = str(labels.pop("alertname", ""))
    title = ": ".join(str(part) for part in (name, annotations.get("summary")) if part)
    return Alert(
        identity=alert.fingerprint or fingerprint(alert.labels),
        episode=str(alert.starts.timestamp()),
        firing=status == "firing",
        at=alert.starts if status == "firing" else max(alert.starts, alert.ends or alert.starts),
        title=title or "An alert with no name",
        name=name,
        labels=labels,
        query=dict(parse_qsl(alert.generator.partition("?")[2])).get("g0.expr", ""),
        runbook_url=str(annotations.get("runbook_url") or annotations.get("runbook") or ""),
        started=alert.starts,
        # Labels first: they are short, and they tell the alerts of one rule apart.
        notes={"labels": pairs(labels), "values": pairs(alert.values)} | annotations,
        links={"source": alert.generator, "dashboard": alert.dashboard, "panel": alert.panel},
    )
