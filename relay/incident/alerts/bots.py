"""Reading an alert bot's Slack message: which alert it is about, how severe that is, and whether that has resolved."""

import hashlib
import re
from typing import Literal

from relay.core.details import AlertFacts, AlertState
from relay.core.events import Event
from relay.core.text import cut
from relay.incident.alerts.labels import service_in, severity_in, severity_of

_EMOJI = r":[a-z_+-][a-z0-9_+-]*:"
_RESOLVED = re.compile(rf"(?:{_EMOJI}|[\W_])*+(?:resolved|recovered|ok)\b")
_VARYING = re.compile(
    rf"""https?://\S+ | {_EMOJI}
    | \b[0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}\b | \b(?=[a-f]*\d)[0-9a-f]{{7,}}\b
    | \d+ (?:\s?(?:[ap]m|st|nd|rd|th|ms|[smhd]|(?:sec|second|min|minute|hour|day)s?)\b)?
    | \b(?:firing|triggered|re-triggered|alerting|alarm|resolved|recovered|ok
        | (?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?
        | jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?
        | sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b""",
    re.VERBOSE,
)
_LABEL = re.compile(r"\b([a-z_]{2,30}) ?[:=] ?([\w./-]+)", re.IGNORECASE)
_LINK = re.compile(r"\]\([^)\s]*\)|<?https?://\S+")
_MARKS = re.compile(rf"{_EMOJI}|[\\*`\[\]\"]")
_STATED = re.compile(r"\b(?:CRITICAL|WARNING|INFO|P[0-5]|SEV-?[0-5])\b|^(?i:critical|warning|warn|info)\b")
TITLE_CHARS = 200


def state_of(message: Event) -> AlertState:
    status: Literal["firing", "resolved"] = "resolved" if says_resolved(message) else "firing"
    return AlertState(status=status, identity=identity_of(message), facts=facts_of(message))


def facts_of(message: Event) -> AlertFacts:
    """Only what the bot spells out: `service: api`, `severity=critical`, or a first line with `CRITICAL` or `P1`."""
    plain = _MARKS.sub("", _LINK.sub(" ", message.text.replace("]", "] ").replace("] (", "](")))
    title = cut(plain.strip().partition("\n")[0], TITLE_CHARS)
    labels = {name.lower(): value.rstrip(".") for name, value in _LABEL.findall(plain)}
    stated = _STATED.search(title)
    return AlertFacts(
        name=title,
        title=title,
        severity=severity_in(labels) or severity_of(stated[0] if stated else ""),
        service=cut(service_in(labels), TITLE_CHARS),
        started=message.at,
    )


def identity_of(message: Event) -> str:
    """The same for messages that differ only in numbers, ids, times, links and the word for their state."""
    words = re.findall(r"[^\W_]+", _VARYING.sub(" ", message.text.lower()))
    return hashlib.sha256(" ".join([message.room, message.actor, *words]).encode()).hexdigest()[:16]


def says_resolved(message: Event) -> bool:
    return bool(_RESOLVED.match(message.text.lower()))
