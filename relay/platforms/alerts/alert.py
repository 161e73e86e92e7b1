"""What every source's payload is read into, and the event that it becomes."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from urllib.parse import quote

import orjson
from pydantic import BaseModel, ConfigDict, model_validator

from relay.core.details import AlertFacts, AlertState
from relay.core.events import Audience, Event, Intent, Sender
from relay.core.text import clipped, cut, literal
from relay.incident.alerts.labels import service_in, severity_in

TITLE_CHARS = 200
VALUE_CHARS = 600
NOTES_CHARS = 3000
URL_CHARS = 1000
QUERY_CHARS = 2000
MOST_LABELS = 40


class Payload(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, fields: Any) -> Any:
        return _without_nulls(fields)


@dataclass(frozen=True, kw_only=True)
class Alert:
    """One alert starting or ceasing to fire."""

    identity: str
    """The same each time this alert fires."""
    episode: str
    """Tells one firing from the next."""
    renamable: bool = False
    """Its identity can change during an episode, so `episode` alone must say which alert it is."""
    delivery: str = ""
    """Tells changes apart, where an episode can fire or resolve more than once."""
    firing: bool
    at: datetime
    title: str
    notes: Mapping[str, object]
    links: Mapping[str, str]
    name: str = ""
    severity: str = ""
    """In the source's own word. Like the service, it is otherwise looked for in the labels."""
    service: str = ""
    labels: Mapping[str, object] = field(default_factory=dict)
    query: str = ""
    runbook_url: str = ""
    started: datetime | None = None
    """If not `at`."""
    error_id: str = ""

    @property
    def facts(self) -> AlertFacts:
        labels = {cut(name, TITLE_CHARS): cut(str(value), TITLE_CHARS) for name, value in self.labels.items()}
        notes = (str(value) for name, value in self.notes.items() if name not in ("labels", "severity", "service"))
        said = (clipped(note, VALUE_CHARS) for note in notes if not _web_address(note))
        return AlertFacts(
            name=cut(self.name or self.title, TITLE_CHARS),
            title=cut(self.title, TITLE_CHARS),
            severity=severity_in({"severity": self.severity}) or severity_in(labels),
            service=cut(self.service, TITLE_CHARS) or service_in(labels),
            labels=dict(list(labels.items())[:MOST_LABELS]),
            query=self.query if len(self.query) <= QUERY_CHARS else "",  # Part of a query is another query.
            runbook_url=_web_address(self.runbook_url),
            started=self.started or self.at,
            about=clipped("\n".join(filter(None, said)), NOTES_CHARS),
            error_id=cut(self.error_id, TITLE_CHARS),
        )

    def event(self, source: str) -> Event:
        status = "firing" if self.firing else "resolved"
        identity = f"{source}:{fingerprint(self.identity)}"
        surface = f"alert:{source}:{fingerprint([self.identity, self.episode])}"
        links = {label: url for label, link in self.links.items() if (url := _web_address(link))}
        notes = (
            f"- {literal(clipped(name, TITLE_CHARS))}: {literal(clipped(str(value), VALUE_CHARS))}"
            for name, value in self.notes.items()
            if value != ""
        )
        lines = [
            f"{literal(clipped(self.title, TITLE_CHARS))} ({source}, {self.at.isoformat(timespec='seconds')})",
            clipped("\n".join(notes), NOTES_CHARS),
            *(f"- {label}: <{url}>" for label, url in links.items()),
        ]
        return Event(
            key=f"{surface}:{status}:{fingerprint(self.delivery)}",
            surface=surface,
            # One alert's changes stay in order, whichever episode they belong to.
            queue=f"alert:{identity}",
            intent=Intent.ALERT,
            text="\n".join(filter(None, lines)),
            at=self.at,
            actor=source,
            sender=Sender.MACHINE,
            audience=Audience.TEAM,
            url=next(iter(links.values()), ""),
            detail=AlertState(
                status="firing" if self.firing else "resolved",
                identity=identity,
                facts=self.facts,
                incident=f"{source}:{fingerprint(self.episode)}" if self.renamable else "",
            ),
        )


def fingerprint(value: object) -> str:
    return hashlib.sha256(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)).hexdigest()[:16]


def pairs(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={value}" for name, value in values.items())


def _without_nulls(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: _without_nulls(item) for key, item in value.items() if item is not None}


def _web_address(link: str) -> str:
    usable = link.lower().startswith(("http://", "https://"))
    url = quote(link, safe="%/:?#@!$&'()+,;=") if usable else ""
    return url if len(url) <= URL_CHARS else ""
