"""Approvals: records that only code writes, of an exact call, who may approve it, and until when."""

import hashlib
from dataclasses import replace
from datetime import datetime, timedelta

from relay.core.codec import from_json, to_json
from relay.core.details import ToolCall
from relay.core.errors import RelayError
from relay.core.events import Approval, Audience, Decision, Event, Intent, Verdict
from relay.core.messages import ActKey
from relay.engine.dispatcher import Dispatcher
from relay.engine.journal import Journal
from relay.policy.directory import Directory
from relay.policy.permits import NeedsApproval


class Approvals:
    def __init__(self, journal: Journal, dispatcher: Dispatcher, directory: Directory, lifetime: timedelta) -> None:
        self._journal = journal
        self._dispatcher = dispatcher
        self._directory = directory
        self._lifetime = lifetime

    def draft(self, act: ActKey, origin: Event, need: NeedsApproval, call: ToolCall, task: str) -> Approval:
        """An earlier try may have shown its version, and what was shown is what counts."""
        return self._get(_id_of(act)) or Approval(
            id=_id_of(act),
            call=replace(call, granted=call.granted + need.grants),
            why=need.why,
            act=need.act,
            draft=need.draft,
            discloses=need.discloses,
            approvers=need.approvers,
            expires=self._journal.clock.now() + self._lifetime,
            origin=replace(origin, text=""),
            task=task,
        )

    def was_requested(self, act: ActKey) -> bool:
        return bool(self._get(_id_of(act)))

    async def store(self, approval: Approval) -> None:
        batch = self._journal.batch()
        # It must not outlive the key of its outcome, or it could be decided twice.
        batch.put("approval", approval.id, to_json(approval), keep=approval.expires + timedelta(days=1) - batch.now)
        await self._journal.commit(batch)

    async def decide(self, approval_id: str, verdict: Verdict, click: Event, draft: str = "") -> str:
        if not (approval := self._get(approval_id)):
            raise RelayError(f"There is no approval {approval_id}. It may have expired.")
        person = self._directory.speaker(click)
        if not person or person.name not in approval.approvers:
            raise RelayError(f"Only {' or '.join(approval.approvers)} can decide {approval_id}.")
        if draft and not approval.draft:
            raise RelayError(f"{approval_id} has no text to edit. Approve or deny it as it is.")
        if self._journal.clock.now() >= approval.expires:
            raise RelayError(f"{approval_id} has expired.")
        # Every outcome of one approval has the same key, so the journal lets exactly one through.
        if not await self._dispatcher.accept(self._outcome(approval, verdict, person.name, draft)):
            raise RelayError(f"{approval_id} has already been decided.")
        return f"{verdict.capitalize()} {approval_id}."

    def pending(self) -> list[Approval]:
        approvals = (from_json(Approval, stored) for stored in self._journal.records("approval").values())
        return [approval for approval in approvals if not self._journal.knows(self._outcome(approval, "expired"))]

    def held_by(self, person: str, task: str) -> list[Approval]:
        """What that person has to decide on a task. What is confidential stays with those its asker agreed to."""
        held = (one for one in self.pending() if one.task == task and person in one.approvers)
        return [one for one in held if one.origin.audience is not Audience.CONFIDENTIAL]

    def due(self, now: datetime) -> list[Event]:
        return [self._outcome(approval, "expired") for approval in self.pending() if approval.expires <= now]

    def next_due(self, now: datetime) -> datetime | None:
        return min((approval.expires for approval in self.pending() if approval.expires > now), default=None)

    def _get(self, approval_id: str) -> Approval | None:
        stored = self._journal.get("approval", approval_id)
        return from_json(Approval, stored) if stored else None

    def _outcome(self, approval: Approval, verdict: Verdict, by: str = "", draft: str = "") -> Event:
        return replace(
            approval.origin,
            key=f"approval:{approval.id}",
            queue=f"approval:{approval.id}",
            intent=Intent.DECISION,
            text=draft,
            at=self._journal.clock.now(),
            detail=Decision(task=approval.task, asked=approval.origin.asked, approval=approval, verdict=verdict, by=by),
            handle={},
        )


def _id_of(act: ActKey) -> str:
    return hashlib.sha256(act.key.encode()).hexdigest()[:8]
