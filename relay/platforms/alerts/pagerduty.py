"""PagerDuty's version 3 webhooks."""

from typing import Any

from pydantic import AwareDatetime, Field

from relay.core.events import Ignored
from relay.core.text import clipped
from relay.platforms.alerts.alert import Alert, Payload
from relay.platforms.pagerduty import PAGE_KEY_PREFIX

_FIRING = {"incident.triggered": True, "incident.reopened": True, "incident.resolved": False}
_URGENCY = {"high": "critical", "low": "warning"}


class _Reference(Payload):
    id: str = ""
    summary: str = ""


class _Incident(Payload):
    id: str
    title: str
    number: str = ""
    urgency: str = ""
    incident_key: str = ""
    html_url: str = ""
    service: _Reference = Field(default_factory=_Reference)
    priority: _Reference = Field(default_factory=_Reference)
    assignees: list[_Reference] = Field(default_factory=list)


class _Kind(Payload):
    event_type: str


class _Change(Payload):
    id: str
    occurred_at: AwareDatetime
    data: _Incident


class _AnyEvent(Payload):
    event: _Kind


class _IncidentEvent(Payload):
    event: _Change


def read(body: dict[str, Any]) -> list[Alert | Ignored]:
    kind = _AnyEvent.model_validate(body).event.event_type
    if kind not in _FIRING:
        return [Ignored(f"{clipped(kind, 60)} neither opens nor resolves an incident")]
    change = _IncidentEvent.model_validate(body).event
    incident = change.data
    if incident.incident_key.startswith(PAGE_KEY_PREFIX):
        return [Ignored("Relay's own page")]
    alert = Alert(
        # An incident's id is new each time, and its key is often absent or random.
        identity=f"{incident.service.id}:{incident.title}",
        episode=incident.id,
        renamable=True,
        delivery=change.id,
        firing=_FIRING[kind],
        at=change.occurred_at,
        title=incident.title,
        # High urgency is what makes PagerDuty wake someone.
        severity=_URGENCY.get(incident.urgency, incident.priority.summary),
        service=incident.service.summary,
        notes={
            "service": incident.service.summary,
            "incident": incident.number,
            "urgency": incident.urgency,
            "priority": incident.priority.summary,
            "assigned to": ", ".join(assignee.summary for assignee in incident.assignees),
        },
        links={"PagerDuty": incident.html_url},
    )
    return [alert]
