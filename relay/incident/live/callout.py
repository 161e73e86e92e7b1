"""Writing to a person about an incident, with no model: a notification, a summons or a briefing."""

from dataclasses import dataclass

from relay.acts.act import Cause
from relay.acts.messages import Post, room_of
from relay.acts.outbox import Outbox
from relay.acts.pages import OnBehalf, Pages
from relay.core.events import Event
from relay.core.messages import Links, Posted
from relay.core.surfaces import Surface, SurfaceKind, surface_kind
from relay.core.text import literal
from relay.engine.turn import Step
from relay.graph import Bind, Entry, Operation
from relay.incident.live.status import StatusMessages, headline, said
from relay.incident.notified import notification
from relay.policy.directory import Directory
from relay.policy.surfaces import Surfaces


@dataclass(frozen=True)
class Callouts:
    outbox: Outbox
    surfaces: Surfaces
    directory: Directory
    pages: Pages
    statuses: StatusMessages

    def gist(self, task: Entry) -> str:
        customers = task.record.customers and f"Customers: {literal(task.record.customers)}"
        return "\n".join(filter(None, (headline(task), said(task.summary), customers, self.link(task))))

    def link(self, task: Entry) -> str:
        status = self.statuses.latest(task.name)
        return f"[Follow its status]({status.posted.url})" if status and status.posted.url else ""

    async def to_person(self, step: Step, event: Event, task: Entry, person: Entry, text: str, what: str) -> Posted:
        """In a DM. Nothing of a private incident leaves its channel, so there they are mentioned instead."""
        if task.private:
            return await self.in_its_channel(step, event, task, f"[[{person.name}]]: {text}", Links.MENTIONS, what)
        return await self.to_surface(step, event, task, await self.directory.dm(person), text, what, person.name)

    async def in_its_channel(self, step: Step, event: Event, task: Entry, text: str, links: Links, why: str) -> Posted:
        post = Post(surface=(await self.statuses.place(task)).surface, markdown=text, links=links)
        return await self.outbox.send(step, post, Cause(event, reason=why, would=f"post on {post.surface}"))

    async def to_surface(
        self, step: Step, event: Event, task: Entry, address: Surface, text: str, what: str, person: str = ""
    ) -> Posted:
        """The thread that it opens is bound to the task."""
        place = await self.surfaces.place(address)
        post = Post(surface=place.surface, markdown=text, room=room_of(place))
        posted = await self.outbox.send(step, post, Cause(event, reason=what, would=f"send to {person or address}"))
        noted: list[Operation] = [notification(step.batch.now, person, posted.surface, text)]
        noted += [Bind(posted.surface)] * (surface_kind(place.surface) in (SurfaceKind.DM, SurfaceKind.CHANNEL))
        await self.pages.note(step.part("told"), task.name, noted, what, OnBehalf(event.id))
        return posted
