"""Datadog's webhook. It has no payload of its own: this reads the template in docs/alerts.md."""

import re
from datetime import datetime
from typing import Any

from pydantic import AwareDatetime

from relay.core.events import Ignored
from relay.incident.alerts.labels import severity_of
from relay.platforms.alerts.alert import Alert, Payload, pairs

_STATE_IN_TITLE = re.compile(r"^(?:\[(?:P\d|(?:Re-)?(?:Triggered|Warn|No Data)|Recovered|Renotify)\b[^]]*]\s*)+", re.I)
_SEVERITY = {"triggered": "critical", "warn": "warning"}


class _Notice(Payload):
    monitor: str
    transition: str
    title: str
    cycle: str = ""
    scope: str = ""
    priority: str = ""
    tags: str = ""
    text: str = ""
    link: str = ""
    date: AwareDatetime | None = None


def read(body: dict[str, Any], now: datetime) -> list[Alert | Ignored]:
    # A variable that has no value for this event comes as an empty string.
    notice = _Notice.model_validate({name: value for name, value in body.items() if value != ""})
    state, at = notice.transition.strip().lower().removeprefix("re-"), notice.date or now
    tags = (tag.strip().partition(":") for tag in f"{notice.tags},{notice.scope}".split(","))
    labels = {name: value for name, _, value in tags if value}
    # A monitor's priority says how bad its alert threshold is; its warning threshold is less bad than that.
    severity = severity_of(notice.priority) or _SEVERITY.get(state, "")
    alert = Alert(
        identity=f"{notice.monitor}:{notice.scope}",
        episode=notice.cycle or str(at.timestamp()),
        delivery=f"{state}:{at.timestamp()}",
        firing=state != "recovered",
        at=at,
        title=_STATE_IN_TITLE.sub("", notice.title) or notice.title,
        severity="warning" if state == "warn" and severity == "critical" else severity,
        labels=labels,
        notes={"state": notice.transition, "priority": notice.priority, "tags": pairs(labels), "text": notice.text},
        links={"Datadog": notice.link},
    )
    return [alert]
