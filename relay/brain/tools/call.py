"""One tool call in progress. Its methods are the only ways in which a tool changes anything."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from relay.brain.checks import check
from relay.brain.services import Services
from relay.brain.work import Effects, Work
from relay.core.citations import recorded_in
from relay.core.errors import RelayError
from relay.engine.turn import Step
from relay.graph import Change, Kind, Operation, Provenance, Written
from relay.incident import theories
from relay.incident.decisions import attributions
from relay.policy.permits import kinds_of, permit, refuse_denied
from relay.workspace.config import ActKind


class Rehearsed(Exception):
    """The act was shown instead of done."""


@dataclass
class Call:
    work: Work
    step: Step
    reason: str
    began: datetime
    """When the turn that made the call began, so that it writes the same whenever it runs."""
    bound_task: str
    """That turn's task."""
    granted: Sequence[str] = ()
    stored: bool = False
    """It runs from an approval or after an outage, so no model is there to correct it."""
    effects: Effects = field(default_factory=Effects)

    @property
    def services(self) -> Services:
        return self.work.services

    def task(self, name: str) -> str:
        """The task that was named, or else the turn's own. Empty if there is neither."""
        name = name or self.bound_task
        return self.services.graph.index.task(name).name if name else ""

    def first_time(self, warning: str) -> bool:
        """For a check that holds the model up once."""
        self.effects.warnings.append(warning)
        return not self.stored and warning not in self.work.effects.warnings

    async def checked(self, markdown: str, destination: str, task: str = "") -> str:
        result = await check(self.work, markdown, task)
        if result.problems and self.first_time(f"check {destination}"):
            raise RelayError(
                f"Not done. Fix these and call again; what still fails is marked unverified.\n{result.objection}"
            )
        return result.text

    async def permit(
        self, kinds: Sequence[ActKind], act: str, draft: str = "", *, essence: str = "", ceded_by: str = ""
    ) -> None:
        """Leave for an act outside the graph."""
        if self.services.outbox.rehearses(self.work.event):
            refuse_denied(self.work, kinds)
            await self.services.outbox.rehearse(self.step, self.work.event, act, draft)
            raise Rehearsed
        permit(
            self.work,
            kinds,
            self.granted,
            f"{act[0].upper()}{act[1:]}\nReason: {self.reason}",
            draft,
            essence,
            ceded_by=ceded_by,
        )
        self.work.turn.check()

    async def write(
        self,
        page: str,
        operations: Sequence[Operation],
        *,
        guard: Callable[[Change], None] = lambda change: None,
        theory: bool = False,
    ) -> Written:
        evidence = await self.work.evidence(page)
        if self.services.pulls:  # Reviews cite decisions.
            operations = [*operations, *await attributions(self.work, page, operations, f"{self.began:%Y-%m-%d}")]

        # It runs under the graph's lock, so it judges the very change that is committed.
        def judge(change: Change) -> None:
            guard(change)
            before = change.before
            for citation in recorded_in(change.after.text) - recorded_in(before.text if before else ""):
                if not citation.among(evidence):
                    raise RelayError(f"You have not read {citation}. Read it, or write it without the @commit.")
            recorded = before.section(theories.SECTION) if before else ""
            if (
                not theory
                and change.after.entry.kind is Kind.TASK
                and change.after.section(theories.SECTION) != recorded
            ):
                raise RelayError("Leave Theories out of this: only record_theory changes that section.")
            event, known = self.work.event, before.entry.follow_ups if before else ()
            for follow_up in change.after.entry.follow_ups:
                if follow_up not in known and (follow_up.sender, follow_up.audience) != (event.sender, event.audience):
                    raise RelayError("Add a follow-up with set_follow_up, not by writing its line.")
            if change.diff:
                # The page may change elsewhere while an approval waits.
                lines = "\n".join(line for line in change.diff.split("\n") if line.startswith(("+", "-")))
                act = f"{change.diff}\n\nReason: {self.reason}"
                permit(self.work, kinds_of(change), self.granted, act, essence=lines)

        return await self._commit(self.step, page, operations, judge)

    def part(self, name: str, reason: str) -> "Call":
        """For a further act that this call leads to."""
        return replace(self, step=self.step.part(name), reason=reason)

    async def record(self, task: str, operations: Sequence[Operation]) -> str:
        """Note on a page an act that was permitted and is done. Returns what to add to the tool's result."""
        try:
            await self._commit(self.step.part("record"), task, operations, None)
        except RelayError as error:
            return f" But it could not be recorded on [[{task}]]: {error}"
        return ""

    async def _commit(
        self, step: Step, page: str, operations: Sequence[Operation], guard: Callable[[Change], None] | None
    ) -> Written:
        by = Provenance(self.reason, self.work.turn.id, step.act, self.work.asker)
        written = await self.services.graph.write(page, operations, by, guard)
        if written.entry.kind is Kind.TASK:
            self.effects.tasks.append(written.entry.name)
        if written.commit:
            self.effects.commits.append(f"[[{written.entry.name}]]: {self.reason}")
            step.batch.log("commit", page=written.entry.name, commit=written.commit, reason=self.reason)
        return written
