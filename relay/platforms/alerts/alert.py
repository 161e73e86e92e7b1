"""What every source's payload is read into, and the event that it becomes."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import quote

import orjson
from pydantic import BaseModel, ConfigDict, model_validator

from relay.core.details import AlertState
from relay.core.events import Audience, Event, Intent, Sender
from relay.core.text import clipped, literal

TITLE_CHARS = 200
VALUE_CHARS = 600
FACTS_CHARS = 3000
URL_CHARS = 1000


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
    delivery: str = ""
    """Tells changes apart, where an episode can fire or resolve more than once."""
    firing: bool
    at: datetime
    title: str
    facts: Mapping[str, object]
    links: Mapping[str, str]

    def event(self, source: str) -> Event:
        status = "firing" if self.firing else "resolved"
        identity = f"{source}:{fingerprint(self.identity)}"
        surface = f"alert:{source}:{fingerprint([self.identity, self.episode])}"
        links = {label: url for label, link in self.links.items() if (url := _web_address(link))}
        facts = (
            f"- {literal(clipped(name, TITLE_CHARS))}: {literal(clipped(str(value), VALUE_CHARS))}"
            for name, value in self.facts.items()
            if value != ""
        )
        lines = [
            f"{literal(clipped(self.title, TITLE_CHARS))} ({source}, {self.at.isoformat(timespec='seconds')})",
            clipped("\n".join(facts), FACTS_CHARS),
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
            detail=AlertState(status="firing" if self.firing else "resolved", identity=identity),
        )


def fingerprint(value: object) -> str:
    return hashlib.sha256(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)).hexdigest()[:16]


def _without_nulls(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: _without_nulls(item) for key, item in value.items() if item is not None}


def _web_address(link: str) -> str:
    usable = link.lower().startswith(("http://", "https://"))
    url = quote(link, safe="%/:?#@!$&'()+,;=") if usable else ""
    return url if len(url) <= URL_CHARS else ""
