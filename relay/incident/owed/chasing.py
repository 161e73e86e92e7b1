"""Holding people, and Relay, to their commitments: when the brain is woken, and what a message does to them.

Someone who is late is nudged once, and then it is escalated once. Only an action item is chased until it is done.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from relay.core.details import FollowUpDue
from relay.core.errors import RelayError
from relay.core.events import Event, Intent
from relay.graph import ChangeCommitment, Commitment, Entry, Index, State
from relay.graph.commitments import FIRED, MILESTONES, NEVER
from relay.incident.owed.deadlines import Deadlines
from relay.policy.availability import Why, instead_of, next_at_work, unavailable

LONGEST_REST = timedelta(days=7)
_SEND = (
    "Tell them now, as things stand, in one message (with `asks` if need be), which closes it. If it no longer "
    "matters, or all you could say is that nothing has changed, drop it. Promise no further update by the clock."
)
_NUDGE = "If it is met, close it. If it still matters, nudge them once with send_message, and nobody else."
_ESCALATE = (
    "You have nudged them, so do not write to them again. If work is blocked on it, escalate to the one person who "
    "can unblock it; if not, drop it."
)
_ACTION = "It is an action item, and is chased until done. Remind them; if you have before, tell who can reassign it."

Changes = list[tuple[Commitment, ChangeCommitment]]


@dataclass(frozen=True)
class Chasing:
    index: Index
    deadlines: Deadlines

    def due(self, now: datetime) -> list[Event]:
        return [_event(each, at) for each, at in self._wakings(now) if at <= now]

    def next_due(self, now: datetime) -> datetime | None:
        return min((at for _, at in self._wakings(now) if at > now), default=None)

    def on(self, task: str) -> list[Commitment]:
        return [each for each in self.index.commitments() if each.task == task]

    def behind(self, event: Event) -> Commitment | None:
        """What the event is about, unless that was closed or moved meanwhile."""
        wanted = event.detail_as(FollowUpDue).follow_up
        return next((each for each in self.index.commitments() if _occasion(each) == wanted), None)

    def wakes_at(self, commitment: Commitment, now: datetime) -> datetime | None:
        if commitment.after and self._is_met(commitment):
            return now
        moment, owner = commitment.next or commitment.due, self.index.get(commitment.owner)
        if not (moment and commitment.is_chased):
            return None
        if not (owner and commitment.number) or commitment.urgent or self.deadlines.is_urgent(self._task(commitment)):
            return moment
        # A nudge would have to wait anyway.
        return next_at_work(instead_of(self.index, owner, moment) or owner, moment)

    def woken(self, event: Event, now: datetime) -> Changes:
        """All that is due between Relay and one person shares the turn, and then rests."""
        if not (first := self.behind(event)):
            return []
        others = [] if _is_reminder(first) else [each for each in self.on(first.task) if each != first]
        alike = (each for each in others if _party(each) == _party(first))
        together = [first, *(each for each in alike if (at := self.wakes_at(each, now)) and at <= now)]
        return [(each, self._rest(each, now)) for each in together]

    def written_to(self, event: Event, person: str, already: Collection[str], now: datetime) -> Changes:
        """What a message does, in a turn that a commitment woke. `person` is empty if it is for nobody by name."""
        late = self.late(event, now)
        if self.is_nudge(event, person):
            chased = (each for each in late if each.state is State.OPEN or (each.action and person not in already))
            return [(each, self._nudge(each, now)) for each in chased]
        changes: Changes = []
        for each in late:
            if _party(each) == ("", person) and person:
                changes.append((each, ChangeCommitment.closing(each.id, State.KEPT, "told")))
            elif each.owner and each.owner not in already and self._is_past_nudging(each, now):
                changes.append((each, ChangeCommitment(each.id, {"state": State.ESCALATED})))
        return changes

    def refuse_nagging(self, event: Event, person: str, already: Collection[str], now: datetime) -> None:
        if self.is_nudge(event, person) and self.late(event, now) and not self.written_to(event, person, already, now):
            raise RelayError(f"You have nudged [[{person}]] once already. Escalate to someone else, or drop it.")

    def is_nudge(self, event: Event, person: str) -> bool:
        return bool(person) and isinstance(event.detail, FollowUpDue) and self._awaited(event.detail) == person

    def outlook(self, commitment: Commitment, now: datetime) -> str:
        """For a tool's result: what will really happen."""
        at = self.wakes_at(commitment, now)
        moments = [f"after {commitment.after}"] * bool(commitment.after) + ([f"at {at:%Y-%m-%dT%H:%MZ}"] if at else [])
        if not moments:
            return f"{commitment.label} stays on the page, and will not wake you."
        return f"{commitment.label} wakes you {' or '.join(moments)}, unless you have closed it."

    def _awaited(self, detail: FollowUpDue) -> str:
        person = self.index.person_called(detail.waiting_for) if detail.waiting_for else None
        return person.name if person else detail.waiting_for

    def late(self, event: Event, now: datetime) -> list[Commitment]:
        """What is overdue from the one whom the event is about, who may be Relay."""
        if not isinstance(detail := event.detail, FollowUpDue):
            return []
        owed = (each for each in self.on(self.index.task(detail.task).name) if each.owner == self._awaited(detail))
        return [each for each in owed if each.next and (each.due or now) <= now]

    def _nudge(self, commitment: Commitment, now: datetime) -> ChangeCommitment:
        if commitment.action and commitment.state is not State.OPEN:
            return ChangeCommitment(commitment.id, {"state": commitment.state})
        # It may have been put off until morning, and then sent as urgent after all.
        wait = self.deadlines.wait(self._task(commitment), urgent=commitment.urgent)
        return ChangeCommitment(commitment.id, {"state": State.NUDGED, "next": now + wait})

    def _is_past_nudging(self, commitment: Commitment, now: datetime) -> bool:
        if commitment.state is not State.OPEN:
            return commitment.state is State.NUDGED
        if not (owner := self.index.person_called(commitment.owner)):
            return True
        held = unavailable(self.index, owner, now, self._task(commitment))
        return bool(held and held.why is not Why.OFF_HOURS)

    def _wakings(self, now: datetime) -> Iterator[tuple[Commitment, datetime]]:
        return ((each, at) for each in self.index.commitments() if (at := self.wakes_at(each, now)))

    def _task(self, commitment: Commitment) -> Entry:
        return self.index.task(commitment.task)

    def _is_met(self, commitment: Commitment) -> bool:
        if commitment.after in MILESTONES:
            task = self._task(commitment)
            return bool(not task.open or task.record.resolved or getattr(task.record, commitment.after))
        return all(each.id != commitment.after for each in self.index.require(commitment.page).commitments)

    def _rest(self, commitment: Commitment, now: datetime) -> ChangeCommitment:
        if _is_reminder(commitment):
            return ChangeCommitment.closing(commitment.id, State.KEPT, FIRED)
        wait = self.deadlines.wait(self._task(commitment), urgent=commitment.urgent)
        due, after = commitment.due or now, commitment.after
        if after and self._is_met(commitment):
            # A person's time only begins when the condition is met. What Relay owes is due then.
            due, after = (commitment.due or now + wait) if commitment.owner else now, ""
        again = _next_look(commitment, now - due, wait, now)
        return ChangeCommitment(commitment.id, {"due": due, "next": again, "after": after})


def _next_look(commitment: Commitment, overdue: timedelta, wait: timedelta, now: datetime) -> datetime | None:
    """If the turn does nothing about it."""
    if overdue < timedelta(0):
        return None
    if commitment.next and overdue >= LONGEST_REST and not commitment.action:
        return NEVER
    return now + min(max(wait, overdue), LONGEST_REST)


def notes_on(woken: Changes) -> list[str]:
    """For the desk, beside the event that is about the first of them."""
    notes = [f"Also due, so deal with both in one message: {row(each)}" for each, _ in woken[1:]]
    if last := [each.label for each, change in woken if change.changes.get("next") == NEVER]:
        notes.append(f"If you do nothing now, {', '.join(last)} stays on the page but never wakes you again.")
    if ended := sorted({each.after for each, _ in woken if each.after and each.after not in MILESTONES}):
        notes.append(f"Before you act, see on the page whether {', '.join(ended)} was kept or dropped.")
    return notes


def made_in(event: Event, commitment: Commitment) -> Commitment:
    """The turn that it wakes has no more rights than the one that made it."""
    return replace(commitment, sender=event.sender, audience=event.audience)


def row(commitment: Commitment) -> str:
    return f"{commitment.label} {commitment.terms}: {commitment.what}"


def _party(commitment: Commitment) -> tuple[str, str]:
    return (commitment.owner, "" if commitment.owner else commitment.to)


def _is_reminder(commitment: Commitment) -> bool:
    """Relay owes it, and to nobody."""
    return not (commitment.owner or commitment.to)


def _occasion(commitment: Commitment) -> str:
    """It differs each time that the commitment is to wake the brain."""
    if not (commitment.number or commitment.after or commitment.next):
        return commitment.id
    moment = commitment.next or commitment.due
    return f"{commitment.page}/{commitment.id}/{moment.timestamp() if moment else 0:.0f}/{commitment.after}"


def _wake_text(commitment: Commitment) -> str:
    if _is_reminder(commitment):
        return commitment.what
    if not commitment.owner:
        advice = _SEND
    elif commitment.after and commitment.state is State.OPEN:
        return f"{row(commitment)}\nIts condition is met, or its time has come. Tell them, unless they know."
    elif commitment.action:
        advice = _ACTION
    else:
        advice = _NUDGE if commitment.state is State.OPEN else _ESCALATE
    return f"Due: {row(commitment)}\n{advice}"


def _event(commitment: Commitment, at: datetime) -> Event:
    return Event(
        key=f"follow-up:{_occasion(commitment)}",
        surface=f"timer:task:{commitment.task}",
        intent=Intent.FOLLOW_UP,
        text=_wake_text(commitment),
        at=at,
        sender=commitment.sender,
        audience=commitment.audience,
        detail=FollowUpDue(
            task=commitment.task,
            follow_up=_occasion(commitment),
            waiting_for=commitment.owner,
            nudged=commitment.state is not State.OPEN,
            action=commitment.action,
        ),
    )
