"""The invented team that gets a case's alert: its commits' authors, one channel and one runbook."""

import re
from pathlib import Path

import yaml

from benchmarks.root_cause.case import Case
from relay.sandbox.company import Channel, Company, Person, Repository, Team

CHANNEL = "incidents"
RUNBOOK_URL = "https://wiki.example.com/runbooks/production-alerts"
_RUNBOOK = """\
---
title: Production alerts
---
Say in the alert's thread what broke and why. End with one line: `Cause: <commit hash>`, or `Cause: no commit`.

Metrics and logs have a `service` label.
Loki also has spans, as `{job="traces"}`, and any status feed, as `{job="status-feed"}`.
"""


def invent_team(case: Case, folder: Path, history: Path) -> Company:
    """Writes its pages under `folder`. It blocks."""
    authors = {re.sub(r"\W+", "-", commit.author.lower()): commit.author for commit in case.commits}
    people = tuple(
        Person(handle=handle, name=name, role="Engineer", email=f"{name}@example.com", slack=f"U{number:08}")
        for number, (handle, name) in enumerate(sorted(authors.items()), 1)
    )
    pages = {"runbooks/production-alerts": _RUNBOOK}
    for person in people:
        fields = person.model_dump(include={"name", "role", "email", "slack"})
        pages[f"team/{person.handle}"] = f"---\n{yaml.safe_dump(fields)}---\n"
    for name, text in pages.items():
        path = folder / "graph" / f"{name}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return Company(
        folder=folder,
        name="Example",
        people=people,
        channels=(Channel(id="C00000001", name=CHANNEL, members=tuple(authors)),),
        team=Team(id="engineering", key="ENG", name="Engineering"),
        repository=Repository(name="example/code", url="https://github.com/example/code", location=str(history)),
    )
