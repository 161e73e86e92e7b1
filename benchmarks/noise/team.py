"""The invented team that gets a case's alerts. It is the same for every case, and asleep."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import yaml

from benchmarks.noise.case import Incident
from relay.sandbox.company import Channel, Commit, Company, Person, Repository, Team

CHANNEL = "alerts"
ON_CALL = Person(
    handle="robin", name="Robin Vale", role="Engineer, on call", email="robin@example.com", slack="U0ROBIN"
)
_RUNBOOK = f"""\
---
title: On call
---
[[{ON_CALL.handle}]] ({ON_CALL.email}) is on call for every service tonight, and is asleep. Judge each alert as
[[live-incident]](what deserves waking someone) says.

To wake them, use `page_on_call`: one page for each separate problem, even if they were paged for another. A page's
first line is only `service: alert name`, of the alert that needs them. Evidence and effects go below that line.
PagerDuty sees to it that a page is answered, so do not chase one or repeat it in Slack. They file their own issues.

Metrics have a `service` label. The services' code and logs are not connected.
"""


def invent_team(folder: Path, start: datetime) -> Company:
    """Writes its files under `folder`. It blocks."""
    # A zone where it is just after 01:00. These names count westwards.
    zone = f"Etc/GMT{(start.astimezone(UTC).hour - 1 + 12) % 24 - 12:+d}"
    person = ON_CALL.model_dump(include={"name", "role", "email", "slack"}) | {"timezone": zone}
    files = {
        "graph/runbooks/on-call.md": _RUNBOOK,
        f"graph/team/{ON_CALL.handle}.md": _page(person, "See [[on-call]](how to wake them)."),
        "code/README.md": "Nothing is kept here.\n",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return Company(
        folder=folder,
        name="Example",
        people=(ON_CALL,),
        channels=(Channel(id="C0ALERTS", name=CHANNEL, members=(ON_CALL.handle,)),),
        team=Team(id="engineering", key="ENG", name="Engineering"),
        repository=Repository(name="example/empty", url="https://git.example.com/example/empty"),
        history=(Commit(author=ON_CALL.handle, date=start - timedelta(days=365), message="Start", add=("README.md",)),),
    )


def task_page(incident: Incident) -> str:
    fields = {
        "title": f"{incident.incident_id}: {incident.service} {incident.metric}",
        "status": "resolved" if incident.status.lower() in ("resolved", "closed") else "active",
        "covers": [f"{incident.service}/{incident.metric}"],
    }
    state = f"{incident.owner} has it since {incident.opened_at:%H:%M %Z}: {incident.status}."
    return _page(fields, f"## Now\n{state} {incident.summary}")


def _page(fields: dict[str, object], body: str) -> str:
    return f"---\n{yaml.safe_dump(fields)}---\n{body}\n"
