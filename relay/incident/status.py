"""A task's one status message: where it belongs, and which message it is."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from relay.core.codec import from_json, to_json
from relay.core.errors import RelayError
from relay.core.events import Audience
from relay.core.messages import Place, Posted
from relay.core.surfaces import Surface, SurfaceKind, surface_kind
from relay.engine.journal import Batch, Journal
from relay.graph import Entry
from relay.policy.surfaces import Surfaces

KEPT = timedelta(days=365)


@dataclass(frozen=True)
class Published:
    place: Surface
    posted: Posted
    as_of: float
    """When the turn that wrote it began."""


@dataclass(frozen=True)
class StatusMessages:
    journal: Journal
    surfaces: Surfaces

    def latest(self, task: str) -> Published | None:
        stored = self.journal.get("status", task)
        return from_json(Published, stored) if stored else None

    def remember(self, task: str, published: Published, batch: Batch) -> None:
        batch.put("status", task, to_json(published), keep=KEPT)

    async def place(self, task: Entry, here: Surface) -> Place:
        """The incident channel; failing that, where the message already is, or this thread."""
        channels = [surface for surface in task.surfaces if surface_kind(surface) is SurfaceKind.CHANNEL]
        earlier = self.latest(task.name)
        surface = channels[-1] if channels else earlier.place if earlier else here
        fits = surface_kind(surface) in (SurfaceKind.CHANNEL, SurfaceKind.THREAD, SurfaceKind.ALERT)
        if not fits or (place := await self.surfaces.place(surface)).direct:
            raise RelayError("The status needs a channel: bind the incident's channel to the task first.")
        if place.audience is Audience.OUTSIDERS:
            raise RelayError(f"Outsiders can read {place.surface}, so the status cannot go there.")
        return place


def status_rows(impact: str, commander: Entry | None, theory: str, doing: str, next_update: datetime | None) -> str:
    facts = {
        "Impact": impact,
        "Commander": f"[[{commander.name}]]" if commander else "nobody yet",
        "Theory": theory,
        "Doing": doing,
        "Next update": f"{next_update:%a %H:%M} UTC" if next_update else "when something changes",
    }
    return "\n".join(f"- **{title}:** {' '.join(text.split())}" for title, text in facts.items())


def with_commander(rows: str, commander: Entry) -> str:
    return re.sub(r"(?m)(?<=^- \*\*Commander:\*\* ).*", lambda _: f"[[{commander.name}]]", rows)
