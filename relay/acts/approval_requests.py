"""Putting an approval before those who can decide it, and taking its buttons away again."""

import logging
from dataclasses import dataclass, replace

from relay.acts.messages import Post, Rewrite
from relay.acts.outbox import Outbox
from relay.core.errors import RelayError, Transient
from relay.core.events import Approval, Audience, Decision
from relay.core.messages import ApprovalRequest, Links
from relay.core.surfaces import Surface, SurfaceKind
from relay.engine.turn import Step
from relay.graph import Entry
from relay.policy.approvals import Approvals
from relay.policy.directory import Directory
from relay.policy.privacy import Privacy
from relay.policy.surfaces import Surfaces

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ApprovalRequests:
    approvals: Approvals
    outbox: Outbox
    surfaces: Surfaces
    directory: Directory
    privacy: Privacy

    async def ask(self, step: Step, approval: Approval) -> list[Entry]:
        """Returns who was asked. The other approvers can still decide it."""
        asked = self._asked(step, approval)
        surfaces = await self._where_to_ask(approval, asked)
        # Stored before it is shown, since a click can come at once.
        await self.approvals.store(approval)
        await self._show(step, approval, surfaces)
        return asked

    def _asked(self, step: Step, approval: Approval) -> list[Entry]:
        return self.directory.at_hand(approval.approvers, step.batch.now, approval.task)

    async def pass_on(self, step: Step, task: str, old: str, new: str, surface: Surface) -> None:
        for approval in self.approvals.held_by(old, task):
            approvers = list(dict.fromkeys(new if name == old else name for name in approval.approvers))
            await self._show(step.part(approval.id), replace(approval, approvers=approvers), [surface])

    async def close(self, step: Step, decision: Decision, edited: str) -> None:
        approval = decision.approval
        verdict = decision.verdict.capitalize() + (f" by [[{decision.by}]]" if decision.by else "")
        act = "\n".join(f"    {line}" for line in f"{approval.act}\n{edited or approval.draft}".splitlines())
        for surface, message in approval.requests:
            rewrite = Rewrite(surface=surface, message=message, markdown=f"**{verdict}**\n\n{act}")
            try:
                await self.outbox.send(step.part(message), rewrite, None)
            except (RelayError, Transient) as error:
                logger.warning("The buttons of approval %s remain, though they do nothing: %s", approval.id, error)
        step.batch.log("decision", approval=approval.id, verdict=decision.verdict, by=decision.by)

    async def _show(self, step: Step, approval: Approval, surfaces: list[Surface]) -> None:
        approvers = " or ".join(f"[[{person.name}]]" for person in self._asked(step, approval))
        post = Post(
            markdown=f"{approvers}: this needs your approval, because {approval.why}. "
            f"It expires on {approval.expires:%a %d %b at %H:%M} UTC.",
            links=Links.MENTIONS,
            approval=ApprovalRequest(id=approval.id, act=approval.act, draft=approval.draft),
        )
        requests = list(approval.requests)
        for surface in surfaces:
            try:
                posted = await self.outbox.send(step.part(surface), replace(post, surface=surface), None)
                requests.append((surface, posted.id))
            except RelayError as error:
                logger.warning("Approval %s could not be asked for on %s: %s", approval.id, surface, error)
        await self.approvals.store(replace(approval, requests=list(dict.fromkeys(requests))))
        step.batch.log(
            "approval", approval=approval.id, approvers=approval.approvers, why=approval.why, text=approval.act
        )

    async def _where_to_ask(self, approval: Approval, asked: list[Entry]) -> list[Surface]:
        origin, rehearsed = approval.origin, self.outbox.rehearses(approval.origin)
        unwanted = self.surfaces.is_quiet(origin) or (rehearsed and not origin.asked)
        here = [origin.surface] if self.surfaces.is_connected(origin.surface) and not unwanted else []
        if approval.discloses and origin.where is SurfaceKind.TIMER and (incident := self.privacy.current):
            if not await self.privacy.contains(incident.home):
                raise RelayError("This needs approval in the incident's channel, which is no longer private.")
            return [incident.home]
        # A follow-up has no conversation: all that it knows is on its page.
        if approval.discloses and origin.where is not SurfaceKind.TIMER:
            if not here:
                raise RelayError("This needs approval here, where you were not asked to speak. Leave it undone.")
            return here
        if rehearsed and origin.audience is Audience.TEAM:
            return [await self.outbox.review_surface(origin)]
        direct = []
        for person in asked:
            try:
                direct.append(await self.directory.dm(person))
            except RelayError as error:
                logger.info("%s", error)
        return direct + (here if origin.where is SurfaceKind.ISSUE or not direct else [])
