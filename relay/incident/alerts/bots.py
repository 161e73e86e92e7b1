"""Reading an alert bot's Slack message: which alert it is about, and whether that has resolved."""

import hashlib
import re

from relay.core.events import Event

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


def identity_of(message: Event) -> str:
    """The same for messages that differ only in numbers, ids, times, links and the word for their state."""
    words = re.findall(r"[^\W_]+", _VARYING.sub(" ", message.text.lower()))
    return hashlib.sha256(" ".join([message.room, message.actor, *words]).encode()).hexdigest()[:16]


def says_resolved(message: Event) -> bool:
    return bool(_RESOLVED.match(message.text.lower()))
