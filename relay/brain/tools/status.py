"""The status message of a live incident, and the hand-over of its command."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from relay.acts.act import Cause, Quiet
from relay.acts.approval_requests import ApprovalRequests
from relay.acts.messages import Post
from relay.acts.outbox import Outbox
from relay.brain.tools.call import Call
from relay.brain.tools.outreach import Outreach
from relay.brain.tools.tool import Action, Tool
from relay.core.errors import RelayError
from relay.core.events import Audience
from relay.core.messages import Place
from relay.core.surfaces import SurfaceKind, surface_kind
from relay.core.text import literal
from relay.graph import Bind, CloseFollowUp, Entry, Graph, Operation, Page, SetField, SetSection
from relay.incident import chasing
from relay.incident.handover import hand_over
from relay.incident.status import Published, StatusMessages, status_rows, with_commander
from relay.policy.approvals import Approvals
from relay.policy.directory import Directory
from relay.policy.permits import Proposal
from relay.policy.surfaces import Surfaces
from relay.workspace.config import ActKind

_UPDATE = "Update the status message."
_Handing: TypeAlias = tuple[Entry, Entry, Place]
"""From whom, to whom, and where to brief them."""


@dataclass(frozen=True)
class StatusTools:
    messages: StatusMessages
    outbox: Outbox
    outreach: Outreach
    surfaces: Surfaces
    directory: Directory
    graph: Graph
    approvals: Approvals
    requests: ApprovalRequests

    def tools(self) -> Sequence[type[Tool]]:
        return [SetStatus]


class SetStatus(Action):
    """Keep a live incident's one status message, edited in place in its channel. A new commander is a hand-over:
    they are briefed, and get what the old one owed."""

    task: str
    impact: str
    commander: str = ""
    theory: str
    doing: str
    """Who is doing what"""
    next_update: str = ""
    """30m, 4h or ISO time"""

    async def run(self, call: Call, uses: StatusTools) -> str:
        page = await uses.graph.read(call.task(self.task))
        task, latest = page.entry, uses.messages.latest(page.entry.name)
        old = uses.directory.person(str(page.fields.get("commander") or ""))
        new = uses.directory.reachable(self.commander) if self.commander else old
        handing = (old, new, await _where_to_brief(uses, new)) if old and new and old.name != new.name else None
        # Only a hand-over that someone approved outlives a newer status, and then it changes only the commander.
        newer = latest if call.stored and latest and latest.as_of > call.began.timestamp() else None
        if newer and not (handing and call.granted):
            return "A newer status was set while this one waited, and it stands."
        due = chasing.due_time(self.next_update, call.now, may_be_past=call.stored) if self.next_update else None
        rows = status_rows(self.impact, new, self.theory, self.doing, due)
        if newer and new:
            status = with_commander(page.section("Status"), new)
        else:
            status = await call.checked(rows, f"status of {task.name}", task.name)
        place = await uses.messages.place(task, call.work.event.surface)
        earlier = latest.posted if latest and latest.place == place.surface else None
        post = Post(surface=place.surface, markdown=f"**{literal(task.title)}**\n{status}", replaces=earlier)
        post = uses.outbox.planned(call.step, Post) or post
        proposal = self._proposal(call, uses, task.name, place, rows, handing)
        posted = await uses.outbox.send(call.step, post, call.cause(proposal))
        as_of = newer.as_of if newer else call.began.timestamp()
        uses.messages.remember(task.name, Published(post.surface, posted, as_of), call.step.batch)
        # The page comes last: until it names the new commander, a repeat of this call still hands over.
        operations = await self._brief(call, uses, page, handing, status) if handing else []
        operations += [SetSection("Status", status), SetField("commander", new.name if new else None)]
        if surface_kind(place.surface) is SurfaceKind.ALERT and not uses.graph.index.task_for(posted.surface):
            operations.append(Bind(posted.surface))
        if not newer:
            operations += [CloseFollowUp(item.id, "updated") for item in task.follow_ups if item.note == _UPDATE]
            operations += [chasing.follow_up(call.work.event, due, _UPDATE)] if due else []
        briefed = (
            handing and f" [[{handing[1].name}]] has been sent the status, Now, theories, decisions and what is owed."
        )
        trouble = await call.record(task.name, operations)
        return f"The status is on {place.surface}; do not repeat it there.{briefed or ''}{trouble}"

    def _proposal(
        self, call: Call, uses: StatusTools, task: str, place: Place, rows: str, handing: _Handing | None
    ) -> Proposal:
        wording, kinds, ceded_by = f"set the status of {task} on {place.surface}", [ActKind.EDIT_PAGE], ""
        if handing:
            old, new, _ = handing
            wording += f", and hand over from {old.title} to {new.title}"
            kinds += call.reaching([new.name])
            ceded_by = old.name if uses.approvals.held_by(old.name, task) else ""
        # Without the next update's time, which depends on when it is approved.
        return Proposal(f"{wording}:\n" + rows.rpartition("\n")[0], kinds=kinds, ceded_by=ceded_by)

    async def _brief(
        self, call: Call, uses: StatusTools, page: Page, handing: _Handing, status: str
    ) -> list[Operation]:
        """Returns the changes to the task's page."""
        task, (old, new, place) = page.entry.name, handing
        brief, operations = hand_over(page, old, new, status, call.began)
        part = call.part("brief", "Briefed as the new commander")
        await uses.outreach.deliver(part, place, Post(markdown=brief), Cause(call.work.event), task, new.name)
        await uses.requests.pass_on(call.step, task, old.name, new.name, place.surface)
        call.effects.recipients.append(new.name)
        call.effects.done.append(f"Handed over from {literal(old.title)} to {literal(new.title)}, who has been briefed")
        return operations


async def _where_to_brief(uses: StatusTools, new: Entry) -> Place:
    place = await uses.surfaces.place(await uses.directory.dm(new))
    if place.audience is Audience.OUTSIDERS:
        raise RelayError(f"[[{new.name}]] is not a member of the team, so cannot be commander.")
    if uses.surfaces.is_quiet(place):
        raise Quiet(place.surface)
    return place
