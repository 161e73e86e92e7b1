"""The rules of chasing an answer: one nudge, then escalation, and only in the person's working hours."""

import re
from datetime import datetime, timedelta

from relay.brain.call import Call
from relay.control.follow_ups import NUDGED
from relay.errors import RelayError
from relay.events import Intent
from relay.graph import AddFollowUp, Entry, FollowUp
from relay.graph.dates import read_moment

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


def usual_wait(call: Call, person: str, text: str, *, urgent: bool) -> str:
    """How long an answer is owed when the model set no time. Empty if the message asks for none."""
    if not (_QUESTION.search(text) or _is_chased(call, person)):
        return ""
    return "30m" if urgent else "1d"


def refuse_nagging(call: Call, person: str) -> None:
    if _is_chased(call, person) and call.work.event.detail.get("nudged"):
        raise RelayError(f"You have nudged [[{person}]] once already. Escalate to someone else, or let it go.")


def next_at_work(person: Entry, moment: datetime) -> datetime | None:
    """None if they are at work then, or their page does not say when they are."""
    return person.hours.next_start(moment) if person.hours else None


def _is_chased(call: Call, person: str) -> bool:
    event = call.work.event
    return bool(person) and event.intent is Intent.FOLLOW_UP and event.detail.get("waiting_for") == person
