"""Opening, moving and closing commitments."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import Field

from relay import graph
from relay.brain.calls.call import Call
from relay.brain.calls.tool import Action, Tool
from relay.core.errors import RelayError
from relay.core.surfaces import SurfaceKind
from relay.graph import AddCommitment, ChangeCommitment, State
from relay.graph.commitments import MILESTONES, NEVER
from relay.incident.owed.chasing import Chasing, made_in, row
from relay.incident.owed.deadlines import due_time
from relay.policy.directory import Directory


@dataclass(frozen=True)
class CommitmentTools:
    chasing: Chasing
    directory: Directory

    def tools(self) -> Sequence[type[Tool]]:
        return [Commitment]


class Commitment(Action):
    """Open, move or close what is owed on a task: someone's promise, yours, a reminder or an action item. It wakes you
    when due, and stays open until you close it."""

    task: str = ""
    id: str = Field(default="", description="C2, to change it")
    what: str = ""
    owner: str = Field(default="", description="Default: you")
    to: str = ""
    by: str = Field(default="", description="30m, 2d, date or ISO time. A new one needs this or after")
    after: str = Field(default="", description="C1, mitigated or resolved")
    state: Literal["kept", "dropped"] | None = None
    action_item: bool = False

    async def run(self, call: Call, uses: CommitmentTools) -> str:
        if not (task := call.task(self.task)):
            raise RelayError("Give the task that it belongs to.")
        if call.work.event.where is SurfaceKind.TERMINAL:  # Its turn would run in the server, for real.
            await call.only_show(f"{'change ' + self.id if self.id else 'open a commitment'} on {task}: {self.what}")
        terms = self._terms(call, uses, task)
        return await (self._change(call, uses, task, terms) if self.id else self._open(call, uses, task, terms))

    def _terms(self, call: Call, uses: CommitmentTools, task: str) -> dict[str, Any]:
        def person(name: str) -> str:
            return "" if name.strip().casefold() in ("relay", "you", "me") else uses.directory.reachable(name).name

        terms: dict[str, Any] = {"action": True} if self.action_item else {}
        terms |= {key: person(name) for key, name in (("owner", self.owner), ("to", self.to)) if name}
        if self.by:
            terms["due"] = due_time(self.by, call.began, may_be_past=call.is_late)
        if after := self.after.strip().casefold():
            terms["after"] = after if after in MILESTONES else self._awaited(uses, task, after)
        return terms

    def _awaited(self, uses: CommitmentTools, task: str, name: str) -> str:
        """A line can only name another of its own page, and a ring of them would never fall due."""
        own, first = _find(uses, task, self.id) if self.id else None, _find(uses, task, name)
        if not first.number or first.page != (own.page if own else task):
            raise RelayError(f"Nothing can be set to follow {first.label} from here. Give `by` instead.")
        follows = {each.id: each.after for each in uses.chasing.on(task) if each.page == first.page}
        link = first.id
        while link in follows:
            if own and link == own.id:
                raise RelayError(f"{own.label} would then wait for itself. Give `by` instead.")
            link = follows.pop(link)
        return first.id

    async def _open(self, call: Call, uses: CommitmentTools, task: str, terms: dict[str, Any]) -> str:
        if self.state or not (self.what and (self.by or self.after)):
            raise RelayError("A new commitment needs `what`, and `by` or `after`. To close one, give its id.")
        if self.action_item and not (terms.get("owner") and self.by):
            raise RelayError("An action item needs a person as its owner, and a due date.")
        wanted = made_in(call.work.event, graph.Commitment(what=self.what, **terms))
        await call.write(task, [AddCommitment(wanted)])
        return f"Opened. {outlook_of(call, uses.chasing, task, wanted)}"

    async def _change(self, call: Call, uses: CommitmentTools, task: str, terms: dict[str, Any]) -> str:
        if call.step.act.repeat and not any(_is_called(each, self.id) for each in uses.chasing.on(task)):
            return f"{self.id} is no longer open."
        old = _find(uses, task, self.id)
        if self.state:
            note = self.what * (self.what != old.what)
            await call.write(old.page, [ChangeCommitment.closing(old.id, State(self.state), note)])
            return f"{old.label} is {self.state}."
        if self.what and self.what != old.what:  # The new words wake a turn with the rights of this one.
            terms |= {"what": self.what, "sender": call.work.event.sender, "audience": call.work.event.audience}
        if not (terms or self.what):
            raise RelayError("Give what changes: `by`, `owner`, `what` or `state`.")
        # Only a person's word earns another nudge. If the chase itself could, it would never end.
        if terms.get("owner", old.owner) != old.owner:
            terms |= {"state": State.OPEN, "next": None if self.by or old.next == NEVER else old.next}
        elif self.by:
            terms |= {"next": None} if call.woken_by else {"next": None, "state": State.OPEN}
        await call.write(old.page, [ChangeCommitment(old.id, terms)])
        return f"Changed. {outlook_of(call, uses.chasing, task, replace(old, **terms))}"


def outlook_of(call: Call, chasing: Chasing, task: str, written: graph.Commitment) -> str:
    """Of a commitment that was just written, and so has its number."""
    alike = (each for each in chasing.on(task) if (each.what, each.owner) == (written.what, written.owner))
    if not (found := max(alike, key=lambda each: (each.due == written.due, each.number), default=None)):
        return ""
    call.effects.timers += [found.label] * bool(found.after or chasing.wakes_at(found, call.now))
    return chasing.outlook(found, call.now)


def _is_called(commitment: graph.Commitment, name: str) -> bool:
    return commitment.label.casefold() in (name.strip().casefold(), f"c{name.strip()}")


def _find(uses: CommitmentTools, task: str, name: str) -> graph.Commitment:
    pending = uses.chasing.on(task)
    if found := next((each for each in pending if _is_called(each, name)), None):
        return found
    rows = "\n".join(f"- {row(each)}" for each in pending[:30]) or "none"
    raise RelayError(f"{task} has no open commitment {name}. Open ones:\n{rows}")
