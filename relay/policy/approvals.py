"""Approvals: records that only code writes, of an exact call, who may approve it, and until when."""

import hashlib
import logging
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any, Literal, TypeAlias

from pydantic import TypeAdapter

from relay.acts.outbox import Outbox, was_asked
from relay.core.errors import RelayError, Transient
from relay.core.events import Audience, Event, Intent, Surface
from relay.core.messages import ApprovalRequest, Outgoing
from relay.engine.dispatcher import Dispatcher
from relay.engine.journal import Journal
from relay.engine.turn import Step
from relay.policy.directory import Directory
from relay.policy.marks import is_marked
from relay.workspace.config import Config

logger = logging.getLogger(__name__)

Verdict: TypeAlias = Literal["approved", "denied", "expired"]


@dataclass(frozen=True, kw_only=True)
class Approval:
    id: str
    call: dict[str, Any]
    """The stored call. Only the brain reads it."""
    why: str
    act: str
    draft: str
    discloses: bool
    """Nobody has yet agreed that the act may leave its confidential conversation."""
    approvers: list[str]
    expires: datetime
    origin: Event
    task: str
    ballots: list[tuple[Surface, str]] = field(default_factory=list)


_CODEC = TypeAdapter(Approval)


class Approvals:
    def __init__(
        self, journal: Journal, dispatcher: Dispatcher, outbox: Outbox, directory: Directory, config: Config
    ) -> None:
        self._journal = journal
        self._dispatcher = dispatcher
        self._outbox = outbox
        self._directory = directory
        self._lifetime = timedelta(hours=config.approvals.hours)

    def draft(self, step: Step, origin: Event, **facts: Any) -> Approval:
        return Approval(
            id=hashlib.sha256(step.act.key.encode()).hexdigest()[:8],
            expires=self._journal.clock.now() + self._lifetime,
            origin=replace(origin, text=""),
            **facts,
        )

    async def request(self, step: Step, approval: Approval) -> None:
        # An earlier try may have shown its version, and what was shown is what counts.
        approval = _CODEC.validate_python(self._journal.get("approval", approval.id) or approval)
        surfaces = await self._where_to_ask(approval)
        # Stored before it is shown, since a click can come at once.
        await self._store(approval)
        await self._show(step, approval, surfaces)

    def held_by(self, person: str, task: str) -> list[Approval]:
        """What that person has to decide on a task. What is confidential stays with those its asker agreed to."""
        held = (one for one in self.pending() if one.task == task and person in one.approvers)
        return [one for one in held if one.origin.audience is not Audience.CONFIDENTIAL]

    async def pass_on(self, step: Step, approval: Approval, old: str, new: str, surface: Surface) -> None:
        approvers = list(dict.fromkeys(new if name == old else name for name in approval.approvers))
        await self._show(step, replace(approval, approvers=approvers), [surface])

    async def decide(self, approval_id: str, verdict: Verdict, click: Event, draft: str = "") -> str:
        stored = self._journal.get("approval", approval_id)
        if not stored:
            raise RelayError(f"There is no approval {approval_id}. It may have expired.")
        approval, person = _CODEC.validate_python(stored), self._directory.speaker(click)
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

    async def close_ballots(self, outcome: Event) -> None:
        approval, by = self.of(outcome), outcome.detail["by"]
        verdict = outcome.detail["verdict"].capitalize() + (f" by [[{by}]]" if by else "")
        act = "\n".join(f"    {line}" for line in f"{approval.act}\n{outcome.text or approval.draft}".splitlines())
        for surface, posted in approval.ballots:
            try:
                await self._outbox.platform(surface).edit(
                    posted, Outgoing(f"**{verdict}**\n\n{act}", self._directory.label)
                )
            except (RelayError, Transient) as error:
                logger.warning("The buttons of approval %s remain, though they do nothing: %s", approval.id, error)

    @staticmethod
    def of(outcome: Event) -> Approval:
        return _CODEC.validate_python(outcome.detail["approval"])

    def pending(self) -> list[Approval]:
        approvals = map(_CODEC.validate_python, self._journal.records("approval").values())
        return [approval for approval in approvals if not self._journal.knows(self._outcome(approval, "expired"))]

    def due(self, now: datetime) -> list[Event]:
        return [self._outcome(approval, "expired") for approval in self.pending() if approval.expires <= now]

    def next_due(self, now: datetime) -> datetime | None:
        return min((approval.expires for approval in self.pending() if approval.expires > now), default=None)

    async def _show(self, step: Step, approval: Approval, surfaces: list[Surface]) -> None:
        approvers = " or ".join(f"[[{name}]]" for name in approval.approvers)
        message = Outgoing(
            f"{approvers}: this needs your approval, because {approval.why}. "
            f"It expires on {approval.expires:%a %d %b at %H:%M} UTC.",
            self._directory.mention,
            ApprovalRequest(id=approval.id, act=approval.act, draft=approval.draft),
        )
        ballots = list(approval.ballots)
        for surface in surfaces:
            try:
                ballots.append((surface, (await self._outbox.post(step.part(surface), surface, message)).id))
            except RelayError as error:
                logger.warning("Approval %s could not be asked for on %s: %s", approval.id, surface, error)
        await self._store(replace(approval, ballots=list(dict.fromkeys(ballots))))
        step.batch.log(
            "approval", approval=approval.id, approvers=approval.approvers, why=approval.why, text=approval.act
        )

    async def _store(self, approval: Approval) -> None:
        batch = self._journal.batch()
        # It must not outlive the key of its outcome, or it could be decided twice.
        keep = approval.expires + timedelta(days=1) - batch.now
        batch.put("approval", approval.id, _CODEC.dump_python(approval, mode="json"), keep=keep)
        await self._journal.commit(batch)

    async def _where_to_ask(self, approval: Approval) -> list[Surface]:
        origin = approval.origin
        unwanted = is_marked(self._journal, "quiet", origin) or (
            self._outbox.rehearses(origin) and not was_asked(origin)
        )
        here = [] if origin.platform not in self._outbox.platforms or unwanted else [origin.surface]
        # A follow-up has no conversation: all that it knows is on its page.
        if approval.discloses and origin.platform != "timer":
            if not here:
                raise RelayError("This needs approval here, where you were not asked to speak. Leave it undone.")
            return here
        if self._outbox.rehearses(origin) and origin.audience is Audience.TEAM:
            return [await self._outbox.review_surface(origin)]
        direct = []
        for person in filter(None, map(self._directory.person, approval.approvers)):
            try:
                direct.append(await self._directory.dm(person))
            except RelayError as error:
                logger.info("%s", error)
        return direct + (here if origin.platform == "linear" or not direct else [])

    def _outcome(self, approval: Approval, verdict: Verdict, by: str = "", draft: str = "") -> Event:
        stored = _CODEC.dump_python(approval, mode="json")
        return replace(
            approval.origin,
            key=f"approval:{approval.id}",
            queue=f"approval:{approval.id}",
            intent=Intent.DECISION,
            text=draft,
            at=self._journal.clock.now(),
            detail={
                "task": approval.task,
                "approval": stored,
                "verdict": verdict,
                "by": by,
                "asked": was_asked(approval.origin),
            },
        )
