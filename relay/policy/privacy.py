"""Who is inside a private incident: its channel, its own timers, and Relay's threads with that channel's members."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from relay.core.details import Declaration
from relay.core.errors import RelayError
from relay.core.events import Audience, Decision, Event, Intent
from relay.core.messages import Place
from relay.core.surfaces import Surface, SurfaceKind, platform_of, surface_kind
from relay.core.viewpoint import EVERY, inside, viewpoint
from relay.engine.journal import Journal
from relay.engine.timers import TimerSource
from relay.graph.private import Incident, Incidents, private_name
from relay.policy.marks import set_mark
from relay.policy.surfaces import Surfaces

PRIVATE_PAGE = "private page"
_THREAD = "private thread"


@dataclass(frozen=True)
class JournalShelf:
    journal: Journal
    kind: str = PRIVATE_PAGE

    def load(self) -> Mapping[str, Any]:
        return self.journal.records(self.kind)

    def get(self, key: str) -> Any:
        return self.journal.get(self.kind, key)

    async def save(self, values: Mapping[str, Any]) -> None:
        batch = self.journal.batch()
        for key, value in values.items():
            batch.delete(self.kind, key) if value is None else batch.put(self.kind, key, value)
        await self.journal.commit(batch)


@dataclass(frozen=True)
class SeeingAll:
    """A source of timers that sees every private incident. Each event then runs inside its own."""

    source: TimerSource

    def due(self, now: datetime) -> list[Event]:
        with inside(EVERY):
            return self.source.due(now)

    def next_due(self, now: datetime) -> datetime | None:
        with inside(EVERY):
            return self.source.next_due(now)


@dataclass(frozen=True)
class Privacy:
    incidents: Incidents
    journal: Journal
    surfaces: Surfaces

    def incident_of(self, event: Event) -> str:
        """The private incident that the event happens in, if any. Naming one from elsewhere does not get it in."""
        if isinstance(event.detail, Decision):
            return self.incident_of(replace(event.detail.approval.origin, audience=event.audience))
        if event.where is SurfaceKind.TIMER:
            return event.detail.task if event.detail.task in self.incidents.all else ""
        return self.incident_at(event) if self.surfaces.as_marked(event).audience is Audience.CONFIDENTIAL else ""

    def incident_at(self, where: Event | Place) -> str:
        if incident := self.incidents.at_home(where.room, where.surface):
            return incident.name
        name = self.journal.get(_THREAD, where.surface) if self.incidents.all else None
        return name if name in self.incidents.all else ""

    def viewpoint_of(self, event: Event) -> str:
        """The turn that declares one is inside it before it has a page."""
        here, detail = self.incident_of(event), event.detail
        if (
            event.intent is Intent.DECLARATION
            and isinstance(detail, Declaration)
            and not (here and detail.task == here)
        ):
            return private_name(event.id) if detail.private else ""
        return here

    @property
    def current(self) -> Incident | None:
        return self.incidents.all.get(viewpoint())

    def encloses(self, place: Place) -> bool:
        """Whether it is the current incident's channel, or a thread there."""
        return bool((incident := self.current) and incident.home and incident.home in (place.room, place.surface))

    async def contains(self, surface: Surface) -> bool:
        """Whether only the current incident's members read there: in its channel, or in a DM with one of them."""
        if not ((incident := self.current) and incident.home and self.surfaces.is_connected(surface)):
            return False
        try:
            place, channel = await self.surfaces.place(surface), await self.surfaces.place(incident.home)
        except RelayError:
            return False
        if place.audience is Audience.OUTSIDERS or not channel.private:
            return False
        is_member = platform_of(surface) == platform_of(channel.surface) and set(place.members) <= set(channel.members)
        return place.room == channel.room or (place.direct and bool(place.members) and is_member)

    async def shuts_out(self, event: Event) -> bool:
        """Whether it is in an incident's thread with someone who has left the channel, or a channel made public."""
        if not (name := self.incident_of(event)):
            return False
        with inside(name):
            return not await self.contains(event.surface)

    async def enclose(self, thread: Surface, by: str) -> None:
        """Make a thread in a member's DM part of the current incident. The mark hides it from the rest of that DM."""
        if not (incident := self.current) or surface_kind(thread) is not SurfaceKind.THREAD:
            return
        place = await self.surfaces.place(thread)
        if not place.direct or (self.incident_at(place) and self.surfaces.is_confidential(thread)):
            return
        batch = self.journal.batch()
        batch.put(_THREAD, thread, incident.name)
        set_mark(batch, "confidential", thread, on=True, by=by, at=batch.now)
        batch.log("marked", event=by, scope=thread, surface=thread, mark="confidential")
        await self.journal.commit(batch)
