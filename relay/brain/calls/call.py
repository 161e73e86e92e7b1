"""One tool call in progress. Its methods are the only ways in which a tool changes anything."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from typing import NoReturn

from relay.acts.act import Act, Cause, Receipt, Via
from relay.acts.outbox import Outbox
from relay.acts.pages import Pages
from relay.brain.checks.edits import refuse_forgery, would_wake_relay
from relay.brain.checks.references import References
from relay.brain.work import Effects, Work
from relay.core.details import FollowUpDue
from relay.core.errors import RelayError
from relay.core.events import Audience, Event, Intent
from relay.core.surfaces import Surface, SurfaceKind
from relay.core.viewpoint import viewpoint
from relay.engine.turn import Step
from relay.graph import Entry, Graph, Kind, Operation
from relay.graph.changes import Change, Written
from relay.incident.decisions import attributed, attributions
from relay.policy.availability import Attention, Unavailable
from relay.policy.directory import Directory
from relay.policy.permits import Permits, Proposal, changed_lines, kinds_of
from relay.workspace.config import ActKind


@dataclass(frozen=True)
class Editor:
    """The model's changes to pages."""

    graph: Graph
    pages: Pages
    permits: Permits
    directory: Directory
    references: References
    attributes_decisions: bool
    """Reviews cite decisions, so with a code host each gets its author, day and link."""

    async def write(
        self, call: "Call", page: str, operations: Sequence[Operation], guard: Callable[[Change], None], theory: bool
    ) -> Written:
        work, evidence = call.work, await self.references.evidence(call.work, page)
        if self.attributes_decisions:
            attribute = partial(attributed, self.directory, work.turn.events, work.event, f"{call.began:%Y-%m-%d}")
            operations = [*operations, *await attributions(self.graph, page, operations, attribute)]

        # It runs under the graph's lock, so it judges the very change that is committed.
        def judge(change: Change) -> None:
            guard(change)
            refuse_forgery(change, work.event, evidence, may_change_theories=theory)
            if work.event.where is SurfaceKind.TERMINAL and would_wake_relay(change):
                raise RelayError(
                    "Leave out commitments, the record, surfaces and covers: they are real, and this is a rehearsal."
                )
            if change.diff:
                wording = f"{change.diff}\n\nReason: {call.reason}"
                proposal = Proposal(
                    wording,
                    essence=changed_lines(change.diff),
                    kinds=kinds_of(change),
                    granted=call.granted,
                    contained=change.after.entry.private,
                )
                self.permits.require(work.event, proposal)

        return await self.pages.write(call.step, page, operations, call.reason, work.behalf, judge)


@dataclass
class Call:
    _outbox: Outbox
    _editor: Editor
    work: Work
    step: Step
    reason: str
    began: datetime
    """When the call was made. A stored call keeps that, so that it writes what its approver was shown."""
    now: datetime
    bound_task: str
    """The task of the turn that made it."""
    granted: Sequence[str]
    stored: bool
    """It runs from an approval or after an outage, so no model is there to correct it."""
    overtaken: Callable[[], Awaitable[bool]]
    woken_by: FollowUpDue | None
    effects: Effects = field(default_factory=Effects)

    def task(self, name: str) -> str:
        """The task that was named, or else the turn's own. Empty if there is neither."""
        name = name or self.bound_task
        return self._working_on(self._editor.graph.index.task(name).name) if name else ""

    def _working_on(self, page: str) -> str:
        entry = self._editor.graph.index.get(page)
        if entry and entry.kind is Kind.TASK and entry.name not in self.effects.worked_on:
            self.effects.worked_on.append(entry.name)
        return page

    @property
    def occasion(self) -> Event:
        """The turn's event; for a stored call, with the commitment that it was made for."""
        return replace(self.work.event, detail=self.woken_by) if self.woken_by else self.work.event

    @property
    def is_late(self) -> bool:
        """It may run long after the model made it, or may have taken effect already."""
        return self.stored or self.step.act.repeat

    def is_private(self, task: str) -> bool:
        return self._editor.graph.index.task(task).private

    def part(self, name: str, reason: str) -> "Call":
        """For a further act that this call leads to."""
        return replace(self, step=self.step.part(name), reason=reason)

    def first_time(self, warning: str) -> bool:
        """For a check that holds the model up once."""
        self.effects.warnings.append(warning)
        return not self.stored and warning not in self.work.effects.warnings

    async def checked(self, markdown: str, destination: str, task: str = "") -> str:
        result = await self._editor.references.check(self.work, markdown, task)
        if result.problems and self.first_time(f"check {destination}"):
            raise RelayError(
                f"Not done. Fix these and call again; what still fails is marked unverified.\n{result.objection}"
            )
        return result.text

    def reaching(self, recipients: list[str]) -> list[ActKind]:
        """The further permit that it takes to reach these too in this turn."""
        many = recipients and self._editor.permits.are_many(self.work.effects.recipients + recipients)
        return [ActKind.MESSAGE_MANY] if many else []

    @property
    def may_note(self) -> bool:
        return self._editor.permits.may_note(self.work.event)

    def cause(self, proposal: Proposal, attention: Attention | None = None) -> Cause:
        if self.work.event.intent is Intent.UPDATE and not (self.work.effects.commits or self.stored):
            raise RelayError("An update with no news is no message. If there is news, put it in Now first.")
        proposal = replace(proposal, granted=self.granted)
        return Cause(
            self.work.event,
            proposal=proposal,
            reason=self.reason,
            overtaken=self.overtaken,
            attention=attention or self.work.attention,
        )

    def attention(
        self, task: str, surface: Surface = "", *, recipient: Entry | None = None, urgent: bool = False
    ) -> Attention:
        """An act is about the task that it names, or else that of its surface, or else the turn's."""
        bound = self._editor.graph.index.task_for(surface)
        about = task or (bound.name if bound else self.work.task)
        # What waited for an approval is sent when that is given.
        any_hour = self.stored or (self.work.event.audience is Audience.CONFIDENTIAL and not viewpoint())
        return replace(self.work.attention, task=about, recipient=recipient, urgent=urgent, any_hour=any_hour)

    def unpinged(self, attention: Attention, markdown: str) -> list[str]:
        held_back = self._editor.directory.held_back(replace(attention, recipient=None), markdown, self.now)
        return [f"{held}, so was not pinged." for held in held_back.values()]

    async def do(
        self, act: Act[Via, Receipt], via: Via, proposal: Proposal, attention: Attention | None = None
    ) -> Receipt:
        try:
            return await self._outbox.do(self.step, act, via, self.cause(proposal, attention))
        except Unavailable as held:
            raise RelayError(f"Not done: {held}. Turn to whoever covers, or leave them out for now.") from None

    async def only_show(self, wording: str) -> NoReturn:
        await self._outbox.rehearse(self.step, self.work.event, wording)

    async def write(
        self,
        page: str,
        operations: Sequence[Operation],
        *,
        guard: Callable[[Change], None] = lambda change: None,
        theory: bool = False,
    ) -> Written:
        return self._noted(await self._editor.write(self, self._working_on(page), operations, guard, theory))

    async def record(self, task: str, operations: Sequence[Operation]) -> str:
        """Note on a page an act that was permitted and is done. Returns what to add to the tool's result."""
        step, guard = self.step.part("record"), (lambda change: None) if self.granted else None
        try:
            self._noted(await self._editor.pages.write(step, task, operations, self.reason, self.work.behalf, guard))
        except RelayError as error:
            return f" But it could not be recorded on [[{task}]]: {error}"
        return ""

    def _noted(self, written: Written) -> Written:
        if written.entry.kind is Kind.TASK:
            self.effects.tasks.append(self._working_on(written.entry.name))
        if written.commit:
            self.effects.commits.append(f"[[{written.entry.name}]]: {self.reason}")
        return written
