"""What a message does to the commitments of its task: those that it opens, and those that it chases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from relay.brain.calls.call import Call
from relay.brain.tools.commitments import outlook_of
from relay.core.details import FollowUpDue
from relay.core.errors import RelayError
from relay.graph import ChangeCommitment, Commitment, Entry, State
from relay.incident.notified import gist
from relay.incident.owed.chasing import Changes, Chasing, made_in, row
from relay.incident.owed.deadlines import due_time


@dataclass(frozen=True)
class Asking:
    call: Call
    chasing: Chasing
    task: str
    person: Entry | None
    """Whom the message is for, if anyone by name."""
    asks: Sequence[str]
    by: str
    urgent: bool

    @property
    def name(self) -> str:
        return self.person.name if self.person else ""

    @property
    def is_nudge(self) -> bool:
        return self.chasing.is_nudge(self.call.occasion, self.name)

    @property
    def deadline(self) -> datetime | None:
        return due_time(self.by, self.call.now, may_be_past=self.call.is_late) if self.by else None

    @property
    def terms(self) -> str:
        """In words, for a message that has to wait."""
        terms = [f"asks “{ask}”" for ask in self.asks]
        if deadline := self.deadline:
            terms.append(f"by {deadline:%Y-%m-%dT%H:%MZ}")
        return ", ".join(terms)

    def chased(self, *, tried: bool) -> Changes:
        """What becomes of the commitments that woke this turn."""
        event, already, now = self.call.occasion, self.call.work.effects.recipients, self.call.now
        if not tried:  # If it was, the nudge that the page shows may be this very one.
            self.chasing.refuse_nagging(event, self.name, already, now)
        changes = self.chasing.written_to(event, self.name, already, now)
        if not (self.by and self.is_nudge):
            return changes
        return [
            (each, ChangeCommitment(each.id, {**change.changes, "next": self.deadline})) for each, change in changes
        ]

    def opened(self, words: str) -> list[Commitment]:
        """A deadline, or waking someone, always expects an answer: with nothing named, to the message's `words`."""
        if not self.task and (self.asks or self.by):
            raise RelayError("Give a task, where what they owe is kept.")
        expects_answer = self.asks or self.by or (self.urgent and self.person)
        if not (self.task and expects_answer) or self._may_repeat():
            return []
        event, task = self.call.occasion, self.chasing.index.task(self.task)
        due = self.deadline or self.chasing.deadlines.answer_due(task, self.person, self.call.now, urgent=self.urgent)
        # If each escalation were chased in its turn, a question would go round the team.
        escalates = isinstance(event.detail, FollowUpDue) and event.detail.waiting_for
        state = State.ESCALATED if escalates else State.OPEN
        terms = made_in(event, Commitment(what="", owner=self.name, due=due, urgent=self.urgent, state=state))
        lead = "" if self.person else "See whether this was answered: "
        return [replace(terms, what=lead + ask) for ask in self.asks or [gist(words)]]

    def _may_repeat(self) -> bool:
        """Only the model can tell whether a nudge asks for something new, or for what is owed in other words."""
        return self.is_nudge and not (self.asks and self._owes_nothing())

    def _owes_nothing(self) -> bool:
        return all(each.owner != self.name for each in self.chasing.on(self.task))

    def what_follows(self, opened: Sequence[Commitment], changes: Changes) -> Iterator[str]:
        """For the tool's result, once the message is recorded."""
        yield from (outlook_of(self.call, self.chasing, self.task, each) for each in opened)
        yield from (f"{each.label} is now {change.changes['state']}." for each, change in changes)
        theirs = [each for each in self.chasing.on(self.task) if self.name and self.name in (each.owner, each.to)]
        dealt_with = {each.what for each in (*opened, *(each for each, _ in changes))}
        known = dealt_with | {each.what for each in theirs}
        if self.is_nudge and not opened and (more := [f"“{ask}”" for ask in self.asks if ask not in known]):
            yield f"A nudge opens nothing. If {' or '.join(more)} is new, open it as a commitment."
        if rows := [f"\n- {row(each)}" for each in theirs if each.what not in dealt_with]:
            yield f"Still open with them; close what this settles or repeats:{''.join(rows)}"
        elif not (opened or changes):
            yield "No answer is chased."
