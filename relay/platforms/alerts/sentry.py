"""The webhooks of a Sentry integration. They do not say when a change happened, so its arrival counts."""

import re
from datetime import datetime
from typing import Any

from pydantic import AliasPath, Field

from relay.core.events import Ignored
from relay.core.text import clipped
from relay.platforms.alerts.alert import Alert, Payload, fingerprint
from relay.platforms.bodies import MalformedBody

_FIRING = {
    "issue": {"created": True, "unresolved": True, "resolved": False},
    "event_alert": {"triggered": True},
    "metric_alert": {"critical": True, "warning": True, "resolved": False},
}


class _Action(Payload):
    action: str


class _Problem(Payload):
    title: str = "An issue with no title"
    culprit: str = ""
    level: str = ""
    web_url: str = ""


class _Issue(_Problem):
    id: str
    project: str = Field("", validation_alias=AliasPath("project", "slug"))
    count: str = ""
    permalink: str = ""


class _Error(_Problem):
    issue_id: str
    release: str = ""
    environment: str = ""
    url: str = ""
    """`…/projects/<organization>/<project>/events/<id>/`: the one place that has the project's name."""


class _IssueChange(Payload):
    issue: _Issue = Field(validation_alias=AliasPath("data", "issue"))


class _RuleMatch(Payload):
    error: _Error = Field(validation_alias=AliasPath("data", "event"))
    rule: str = Field("", validation_alias=AliasPath("data", "triggered_rule"))


class _MetricChange(Payload):
    id: str = Field(validation_alias=AliasPath("data", "metric_alert", "id"))
    rule: str = Field(validation_alias=AliasPath("data", "metric_alert", "alert_rule", "id"))
    title: str = Field("", validation_alias=AliasPath("data", "metric_alert", "title"))
    projects: list[str] = Field([], validation_alias=AliasPath("data", "metric_alert", "projects"))
    description: str = Field("", validation_alias=AliasPath("data", "description_text"))
    url: str = Field("", validation_alias=AliasPath("data", "web_url"))


def read(body: dict[str, Any], resource: str, now: datetime) -> list[Alert | Ignored]:
    if not resource:
        raise MalformedBody("The Sentry-Hook-Resource header is missing: send from an internal integration.")
    if resource not in _FIRING:
        return [Ignored(f"Sentry's {clipped(resource, 40)} is not an alert")]
    action = _Action.model_validate(body).action
    if (firing := _FIRING[resource].get(action)) is None:
        return [Ignored(f"{resource} {clipped(action, 40)} neither fires nor resolves an alert")]
    if resource == "metric_alert":
        return [_metric_alert(_MetricChange.model_validate(body), action, firing, now)]
    problem: _Problem
    labels: dict[str, str]
    if resource == "issue":
        problem = issue = _IssueChange.model_validate(body).issue
        issue_id, url = issue.id, issue.web_url or issue.permalink
        project, labels, notes = issue.project, {}, {"events": issue.count}
    else:
        match = _RuleMatch.model_validate(body)
        problem = error = match.error
        issue_id, url = error.issue_id, error.web_url
        project = named[1] if (named := re.search(r"/projects/[^/]+/([^/]+)/events/", error.url)) else ""
        labels, notes = {"release": error.release, "environment": error.environment}, {"rule": match.rule}
    alert = Alert(
        identity=f"issue:{issue_id}",
        # Sentry has no id for one regression of an issue, and Request-ID may change on a retry.
        episode=fingerprint(body),
        firing=firing,
        at=now,
        title=problem.title,
        # Nearly every issue has the level `error`, so that alone makes nothing critical.
        severity=problem.level,
        service=project,
        labels={name: value for name, value in labels.items() if value},
        error_id=issue_id,
        notes={"culprit": problem.culprit, "level": problem.level, "project": project} | notes | labels,
        links={"Sentry": url},
    )
    return [alert]


def _metric_alert(change: _MetricChange, action: str, firing: bool, now: datetime) -> Alert:
    return Alert(
        identity=f"rule:{change.rule}",
        episode=change.id,
        delivery=action,
        firing=firing,
        at=now,
        title=change.title or "A metric alert with no title",
        severity=action,
        service=next(iter(change.projects), ""),
        notes={"level": action, "description": change.description},
        links={"Sentry": change.url},
    )
