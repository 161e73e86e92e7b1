"""The rules of chasing an answer: one nudge, then escalation, and only in the person's working hours."""

import re
from collections.abc import Collection
from datetime import datetime, timedelta

from relay.core.details import FollowUpDue
from relay.core.errors import RelayError
from relay.core.events import Event, Intent
from relay.graph import AddFollowUp, Entry, FollowUp
from relay.graph.dates import read_moment
from relay.incident.follow_ups import NUDGED

USUAL_WAIT, SHORTEST_WAIT = timedelta(days=1), timedelta(hours=4)
URGENT_WAIT, SHORTEST_URGENT_WAIT = timedelta(minutes=30), timedelta(minutes=10)

_DELAY = re.compile(r"(?:in )?(\d{1,4}(?:\.\d+)?) ?(m|h|d)(?:in|inute|our|ay)?s?")
_UNITS = {"m": timedelta(minutes=1), "h": timedelta(hours=1), "d": timedelta(days=1)}
_QUESTION = re.compile(r"\?[)*_\"\u201d]*(\s|$)")


def asks(text: str) -> bool:
    return bool(_QUESTION.search(text))


def postponed(person: str) -> str:
    """Begins the note of a message that waits for their working hours."""
    return f"[[{person}]] is at work now, so send them what waited:"


def due_time(when: str, start: datetime, *, may_be_past: bool) -> datetime:
    try:
        delay = _DELAY.fullmatch(when.strip().lower())
        due = start + float(delay[1]) * _UNITS[delay[2]] if delay else read_moment(when)
    except ValueError as why:
        examples = f"a delay such as 30m, 4h or 2d, or a time such as {start:%Y-%m-%dT%H:%MZ}"
        raise RelayError(f"{why}. Give {examples}.") from None
    if due < start + timedelta(minutes=1) and not may_be_past:
        raise RelayError(f"It is now {start:%Y-%m-%dT%H:%MZ}. Give a time at least a minute later.")
    return due


def follow_up(event: Event, due: datetime, note: str, waiting_for: str = "") -> AddFollowUp:
    note = NUDGED * _is_chased(event, waiting_for) + note
    return AddFollowUp(FollowUp(due, note, waiting_for, event.sender, event.audience))


def answer_due(
    event: Event,
    person: Entry | None,
    text: str,
    start: datetime,
    asked_by: datetime | None,
    *,
    waiting: bool,
    urgent: bool,
) -> datetime | None:
    """When to be woken if a message gets no answer. None if it is not to be chased."""
    name = person.name if person else ""
    starts_chase = may_wait_for(event, name, waiting=waiting) and (asked_by or (name and asks(text)))
    if not (starts_chase or _is_chased(event, name)):
        return None
    if urgent:
        return max(asked_by or start + URGENT_WAIT, start + SHORTEST_URGENT_WAIT)
    due = max(asked_by or start + USUAL_WAIT, start + SHORTEST_WAIT)
    return (person and person.hours and person.hours.next_start(due)) or due


def may_wait_for(event: Event, person: str, *, waiting: bool) -> bool:
    """One wait per person means one nudge. And a timer starts no new chase, or it would go round the team."""
    return not waiting and (event.intent is not Intent.FOLLOW_UP or event.text.startswith(postponed(person)))


def refuse_nagging(event: Event, person: str, written_to: Collection[str]) -> None:
    if _is_chased(event, person) and (event.detail_as(FollowUpDue).nudged or person in written_to):
        raise RelayError(f"You have nudged [[{person}]] once already. Escalate to someone else, or let it go.")


def _is_chased(event: Event, person: str) -> bool:
    return bool(person) and isinstance(event.detail, FollowUpDue) and event.detail.waiting_for == person
