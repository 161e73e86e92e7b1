"""The rules of chasing an answer: one nudge, then escalation, and only in the person's working hours."""

import re
from datetime import datetime, timedelta

from relay.brain.tools.call import Call
from relay.core.errors import RelayError
from relay.core.events import Intent
from relay.graph import AddFollowUp, Entry, FollowUp
from relay.graph.dates import read_moment
from relay.incident.follow_ups import NUDGED

USUAL_WAIT, SHORTEST_WAIT = timedelta(days=1), timedelta(hours=4)
URGENT_WAIT, SHORTEST_URGENT_WAIT = timedelta(minutes=30), timedelta(minutes=10)

_DELAY = re.compile(r"(?:in )?(\d{1,4}(?:\.\d+)?) ?(m|h|d)(?:in|inute|our|ay)?s?")
_UNITS = {"m": timedelta(minutes=1), "h": timedelta(hours=1), "d": timedelta(days=1)}
_QUESTION = re.compile(r"\?[)*_\"\u201d]*(\s|$)")


def due_time(call: Call, when: str, start: datetime) -> datetime:
    try:
        delay = _DELAY.fullmatch(when.strip().lower())
        due = start + float(delay[1]) * _UNITS[delay[2]] if delay else read_moment(when)
    except ValueError as why:
        examples = f"a delay such as 30m, 4h or 2d, or a time such as {start:%Y-%m-%dT%H:%MZ}"
        raise RelayError(f"{why}. Give {examples}.") from None
    if due < start + timedelta(minutes=1) and not call.stored:
        raise RelayError(f"It is now {start:%Y-%m-%dT%H:%MZ}. Give a time at least a minute later.")
    return due


def follow_up(call: Call, due: datetime, note: str, waiting_for: str = "") -> AddFollowUp:
    event = call.work.event
    return AddFollowUp(
        FollowUp(due, NUDGED * _is_chased(call, waiting_for) + note, waiting_for, event.sender, event.audience)
    )


def answer_due(
    call: Call, task: str, person: Entry | None, text: str, reply_by: str, *, urgent: bool
) -> datetime | None:
    """When to be woken if a message gets no answer. None if it is not to be chased."""
    name, start = person.name if person else "", call.work.turn.began
    asked = due_time(call, reply_by, start) if reply_by else None
    nudging = _is_chased(call, name)
    if not nudging and not (may_wait_for(call, task, name) and (asked or (name and asks(text)))):
        return None
    if urgent:
        return max(asked or start + URGENT_WAIT, start + SHORTEST_URGENT_WAIT)
    due = max(asked or start + USUAL_WAIT, start + SHORTEST_WAIT)
    return (next_at_work(person, due) or due) if person else due


def asks(text: str) -> bool:
    return bool(_QUESTION.search(text))


def may_wait_for(call: Call, task: str, person: str) -> bool:
    """One wait per person means one nudge. And a timer starts no new chase, or it would go round the team."""
    event = call.work.event
    if event.intent is Intent.FOLLOW_UP and not event.text.startswith(postponed(person)):
        return False
    return not any(owed.task == task for owed in call.services.follow_ups.awaiting(person))


def postponed(person: str) -> str:
    """Begins the note of a message that waits for their working hours."""
    return f"[[{person}]] is at work now, so send them what waited:"


def refuse_nagging(call: Call, person: str) -> None:
    if _is_chased(call, person) and (call.work.event.detail.get("nudged") or person in call.work.effects.told):
        raise RelayError(f"You have nudged [[{person}]] once already. Escalate to someone else, or let it go.")


def next_at_work(person: Entry, moment: datetime) -> datetime | None:
    """None if they are at work then, or their page does not say when they are."""
    return person.hours.next_start(moment) if person.hours else None


def _is_chased(call: Call, person: str) -> bool:
    event = call.work.event
    return bool(person) and event.intent is Intent.FOLLOW_UP and event.detail.get("waiting_for") == person
