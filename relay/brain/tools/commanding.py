"""What an incident commander needs: a status message, a pager, and the view over all tasks."""

from dataclasses import asdict
from datetime import timedelta

from pydantic import Field

from relay.brain.services import Services
from relay.brain.tools.call import Call
from relay.brain.tools.outreach import find_person, reach, refuse_quiet
from relay.brain.tools.tool import Action, Tool
from relay.core.errors import RelayError
from relay.core.events import Audience, Surface
from relay.core.messages import Outgoing, Place, Posted
from relay.core.text import literal
from relay.graph import Bind, CloseFollowUp, Entry, Operation, SetField, SetSection
from relay.incident import chasing
from relay.incident.handover import hand_over, where_to_brief
from relay.incident.overview import as_markdown, overview
from relay.workspace.config import ActKind

_UPDATE = "Update the status message."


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

    @classmethod
    def available(cls, services: Services) -> bool:
        return "slack" in services.platforms

    async def run(self, call: Call) -> str:
        services = call.services
        page = await services.graph.read(call.task(self.task))
        latest = services.journal.get("status", page.entry.name) or {}
        if call.stored and not call.granted and latest.get("as_of", 0) > call.began.timestamp():
            return "A newer status was set while this one waited, and it stands."
        task, old = page.entry, services.directory.person(str(page.fields.get("commander") or ""))
        new = find_person(call, self.commander) if self.commander else old
        due = chasing.due_time(call, self.next_update, call.work.turn.began) if self.next_update else None
        facts = {
            "Impact": self.impact,
            "Commander": f"[[{new.name}]]" if new else "nobody yet",
            "Theory": self.theory,
            "Doing": self.doing,
            "Next update": f"{due:%a %H:%M} UTC" if due else "when something changes",
        }
        rows = "\n".join(f"- **{title}:** {' '.join(text.split())}" for title, text in facts.items())
        status = await call.checked(rows, f"status of {task.name}", task.name)
        place = await self._place(call, task)
        handing = (old, new, await where_to_brief(call, new)) if old and new and old.name != new.name else None
        ceded_by = old.name if handing and old and services.approvals.held_by(old.name, task.name) else ""
        kinds = [ActKind.SEND_MESSAGE, ActKind.EDIT_PAGE, *reach(call, [handing[1].name] if handing else [])]
        act = f"set the status of {task.name} on {place.surface}"
        act += f", and hand over from {handing[0].title} to {handing[1].title}" if handing else ""
        await call.permit(kinds, f"{act}:\n" + "\n".join(rows.splitlines()[:-1]), ceded_by=ceded_by)
        thread = await self._publish(call, task, place, f"**{literal(task.title)}**\n{status}")
        # The page comes last: until it names the new commander, a repeat of this call still hands over.
        operations: list[Operation] = await hand_over(call, task, *handing, status) if handing else []
        operations += [SetSection("Status", status), SetField("commander", new.name if new else None)]
        operations += [Bind(thread)] * (
            place.surface.startswith("alert:") and not services.graph.index.task_for(thread)
        )
        operations += [CloseFollowUp(item.id, "updated") for item in task.follow_ups if item.note == _UPDATE]
        operations += [chasing.follow_up(call, due, _UPDATE)] if due else []
        briefed = (
            f" [[{handing[1].name}]] has been sent the status, Now, theories, decisions and what is owed."
            if handing
            else ""
        )
        trouble = await call.record(task.name, operations)
        return f"The status is on {place.surface}; do not repeat it there.{briefed}{trouble}"

    async def _place(self, call: Call, task: Entry) -> Place:
        """The incident channel; failing that, where the message already is, or this thread."""
        channels = [surface for surface in task.surfaces if surface.startswith("slack:channel:")]
        earlier = call.services.journal.get("status", task.name)
        here = call.work.event.surface
        surface = channels[-1] if channels else earlier["place"] if earlier else here
        fits = surface.startswith(("slack:channel:", "slack:thread:", "alert:"))
        if not fits or (place := await call.services.outbox.place(surface)).direct:
            raise RelayError("The status needs a channel: bind the incident's channel to the task first.")
        refuse_quiet(call, place)
        if place.audience is Audience.OUTSIDERS:
            raise RelayError(f"Outsiders can read {place.surface}, so the status cannot go there.")
        return place

    async def _publish(self, call: Call, task: Entry, place: Place, markdown: str) -> Surface:
        """Returns the thread of the message."""
        outbox, message = call.services.outbox, Outgoing(markdown, call.services.directory.label)
        earlier = call.services.journal.get("status", task.name)
        posted = Posted(**earlier["posted"]) if earlier and earlier["place"] == place.surface else None
        try:
            if posted:
                await outbox.edit(call.step, posted, message)
        except RelayError:
            posted = None  # Someone deleted it, so it is posted anew.
        posted = posted or await outbox.post(call.step, place.surface, message)
        record = {"place": place.surface, "posted": asdict(posted), "as_of": call.began.timestamp()}
        call.step.batch.put("status", task.name, record, keep=timedelta(days=365))
        return posted.surface


class PageOnCall(Action):
    """PagerDuty. With no email, list who is on call. With one, page that person: only for what cannot wait."""

    draft_field = "text"

    email: str = ""
    text: str = ""

    @classmethod
    def available(cls, services: Services) -> bool:
        return services.pager is not None

    async def run(self, call: Call) -> str:
        pager, index = call.services.pager, call.services.graph.index
        assert pager
        if not self.email:
            rows = []
            for shift in await pager.on_call():
                who = f"[[{page.name}]]" if (page := index.person_for("email", shift.email)) else shift.name
                rows.append(f"- {shift.policy}, level {shift.level}: {who}, {shift.email}")
            return "\n".join(rows) or "Nobody is on call."
        if not self.text.strip():
            raise RelayError("Give the text of the page: what is wrong, in its first line.")
        await call.permit([ActKind.PAGE], f"page {self.email}", self.text)
        asker = call.services.directory.speaker(call.work.event)
        title = self.text.strip().splitlines()[0][:200]
        paged = await pager.page(
            self.email, title, self.text, call.step.act, requester=asker.ids.get("email", "") if asker else ""
        )
        call.step.batch.log(
            "issue", surface=f"pagerduty:incident:{paged.number}", url=paged.url, text=f"Paged {self.email}"
        )
        call.effects.done.append(f"Paged {literal(self.email)} ([PagerDuty #{paged.number}]({paged.url}))")
        return f"Paged, as PagerDuty incident {paged.number}."


class Overview(Tool):
    """All tasks at once: shipped, in flight, blocked, who owes what, and what looks wrong. For "what happened this
    week?"."""

    days: int = Field(default=7, ge=1, le=366)

    async def run(self, call: Call) -> str:
        return as_markdown(await overview(call.services.graph, call.began - timedelta(days=self.days), call.began))
