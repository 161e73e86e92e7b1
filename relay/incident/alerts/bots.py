"""Reading an alert bot's Slack message: which alert it is about, how severe that is, and whether that has resolved."""

import hashlib
import re
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from relay.core.details import AlertFacts, AlertState
from relay.core.events import Event
from relay.core.text import cut
from relay.incident.alerts.labels import service_in, severity_in, severity_of

_EMOJI = r":[a-z_+-][a-z0-9_+-]*:"
# Stored alerts are known by what this leaves of their words, so it must not change.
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
_ENDS = ("resolved", "recovered", "ok")
_STATE = rf"(?:{'|'.join(_ENDS)}|(?:re-?)?(?:triggered|warn|no[ _]?data|opened)|firing|alerting|alarm|acknowledged)\b"
_TAG = r"@[\w.-]+|\bp\d\b"
_OPENS_WITH_STATE = re.compile(
    rf"""(?P<lead>(?>(?:{_EMOJI}|{_TAG}|\[(?!\W{{0,9}}{_STATE})[^\[\]]{{0,40}}\](?!\()|[\W_])*))
    (?P<state>{_STATE})(?P<set_off>[*_]*(?:[\]:]|\ on\ \{{))?""",
    re.VERBOSE,
)
_STATE_LATER = re.compile(
    r"(?:\[|[-|\u2013\u2014] )[*_]*(firing|triggered|resolved|recovered)(?::\d+)?[*_]*(?:\](?!\()|$)"
)
_OPENS_WITH_SEVERITY = re.compile(rf"(?>(?:{_EMOJI}|[\W_])*)(critical|warning|error|info)[*_]*[\]:]")
_DECORATION = rf"(?>(?:{_EMOJI}|[\W_]){{0,20}})"
_PHRASE = rf"(?:^|[|·•] ){_DECORATION}"
_STATUS = re.compile(rf"{_PHRASE}(?:\w+ )?(?:status|state)(?: changed to)?{_DECORATION}({_STATE})", re.MULTILINE)
_ENDED_BY = re.compile(rf"{_PHRASE}resolved{_DECORATION}(?:by|via|automatically)\b", re.MULTILINE)
_ENDED = re.compile(
    rf"{_PHRASE}(?:auto-?)?(?:resolved|recovered)\b(?!:?[*_ ]*(?:no|false|0)\b)"
    rf"|\b(?:marked .{{0,300}} as|has been) {_DECORATION}resolved\b|\A[*_ ]*(?::large_green_circle:|🟢)",
    re.MULTILINE,
)
_REOPENED = re.compile(rf"{_PHRASE}re-?opened\b", re.MULTILINE)
_SEVERAL = re.compile(r"\[FIRING: ?(?:[2-9]|\d\d|1, RESOLVED)|^\W{0,9}Resolved\W{0,9}$", re.MULTILINE)
_INCIDENT = re.compile(r"https?://[^/\s]+/incidents/\w+")
_LABEL = re.compile(r"\b([a-z_]{2,30}) ?[:=] ?([\w./-]+)", re.IGNORECASE)
_LINK = re.compile(r"\]\([^)\s]*\)?|<?https?://\S+")
_MARKS = re.compile(rf"{_EMOJI}|[\\*`\[\]\"]")
_STATED = re.compile(r"\b(?:CRITICAL|WARNING|INFO|P[0-5]|SEV-?[0-5])\b|^(?i:critical|warning|warn|info)\b")
TITLE_CHARS = 200
HEADLINE_WITHIN = 3
"""Lines. A mention or a summary may come first."""


@dataclass(frozen=True)
class Headline:
    line: str
    state: str
    """The bot's word for it, if any."""
    rest: str
    """In lower case, and without that word."""
    rated: bool = False
    """A severity stands where a state would, as in `[CRITICAL] Disk full`, and is left out of `rest` likewise."""

    @property
    def linked(self) -> bool:
        return "](http" in self.rest

    @property
    def incident(self) -> str:
        """The address of the incident that it links to, which outlasts a new title."""
        return found[0] if (found := _INCIDENT.search(self.rest)) else ""

    @property
    def words(self) -> list[str]:
        return words_of(re.sub(_TAG, " ", _LINK.sub(" ", self.rest)))

    @property
    def name(self) -> list[str]:
        """Without the labels that Grafana and Alertmanager add in brackets, which change as a group grows."""
        return words_of(re.sub(_TAG, " ", _LINK.sub(" ", self.rest).partition(" (")[0])) or self.words


def headline_of(text: str) -> Headline:
    lines = [line for line in text.split("\n") if line.strip()][:HEADLINE_WITHIN] or [""]
    while len(lines) > 1 and not re.sub(rf"{_TAG}|{_EMOJI}|[\W_]", "", lines[0].lower()):
        del lines[0]
    for number, line in enumerate(lines):
        if not (found := _OPENS_WITH_STATE.match(plain := line.replace("\\", "").lower())):
            continue
        # "[prod] OK button broken" is an alert, and so is a list of checks in which one is "[OK]".
        first = all(earlier.startswith("@") for earlier in lines[:number])
        titled = found["set_off"] and (first or ("[" in found["lead"] and found["state"] != "ok"))
        if titled or (first and not re.sub(rf"{_EMOJI}|@[\w.-]+|[\W_]", "", found["lead"])):
            return Headline(line, found["state"], found["lead"] + plain[found.end("state") :])
    plain = lines[0].replace("\\", "").lower()
    if found := _STATE_LATER.search(plain):
        return Headline(lines[0], found[1], _without(found))
    if found := _OPENS_WITH_SEVERITY.match(plain):
        return Headline(lines[0], "", _without(found), rated=True)
    return Headline(lines[0], "", plain)


def _without(word: re.Match[str]) -> str:
    return word.string[: word.start(1)] + word.string[word.end(1) :]


def state_of(message: Event) -> AlertState:
    status: Literal["firing", "resolved"] = "resolved" if says_resolved(message) else "firing"
    return AlertState(status=status, identity=identity_of(message), facts=facts_of(message))


def facts_of(message: Event) -> AlertFacts:
    """Only what the bot spells out: `service: api`, `severity=critical`, or a headline with `CRITICAL` or `P1`."""
    plain = _plain(message.text)
    title = cut(_plain(headline_of(message.text).line) or plain.partition("\n")[0], TITLE_CHARS)
    labels = {name.lower(): value.rstrip(".") for name, value in _LABEL.findall(plain)}
    stated = _STATED.search(title) or _STATED.search(plain.partition("\n")[0])
    return AlertFacts(
        name=title,
        title=title,
        severity=severity_in(labels) or severity_of(stated[0] if stated else ""),
        service=cut(service_in(labels), TITLE_CHARS),
        started=message.at,
    )


def identity_of(message: Event) -> str:
    """The same for messages that differ only in numbers, ids, times, links and the word for their state."""
    return key_of(message, *words_of(message.text))


def key_of(message: Event, *words: str) -> str:
    """Each bot in each channel has keys of its own."""
    return hashlib.sha256(" ".join([message.room, message.actor, *words]).encode()).hexdigest()[:16]


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", _VARYING.sub(" ", text.lower()))


def says_resolved(message: Event) -> bool:
    """Of a new message, which is lost if it is wrongly taken for the end of something."""
    headline, text = headline_of(message.text), message.text.lower()
    if headline.state:
        return headline.state in _ENDS
    if states := _STATUS.findall(text):
        return all(state in ("resolved", "recovered") for state in states)
    return bool(headline.incident and _ENDED_BY.search(text))


def lists_several(text: str) -> bool:
    """As Grafana and Alertmanager do for a group. They call it resolved only once all of it is."""
    return bool(_SEVERAL.search(text))


def endings_in(text: str) -> int:
    """How often it says that an alert has ended, less how often that it is back. Only a change in this counts."""
    state, text = headline_of(text).state, text.replace("\\", "").lower()
    if state == "firing" and "[firing" in text:  # Grafana lists what has resolved under what has not.
        return 0
    stated = sum(word in _ENDS for word in (state, *_STATUS.findall(text)))
    return stated + len(_ENDED.findall(text)) - len(_REOPENED.findall(text))


def versions_of(edit: Event) -> tuple[str, str]:
    """An edit's text quotes the message before, if that is known, and then after."""
    runs = groupby(edit.text.split("\n"), lambda line: line.startswith(">"))
    *_, before, after = "", "", *("\n".join(line[2:] for line in lines) for quoted, lines in runs if quoted)
    return before, after


def _plain(text: str) -> str:
    return _MARKS.sub("", _LINK.sub(" ", text.replace("]", "] ").replace("] (", "]("))).strip()
