"""What customers are told, and what a public status page can do."""

from dataclasses import dataclass
from typing import Literal, Protocol, TypeAlias

from relay.core.messages import ActKey

STATUS_PAGE_FIELD = "statuspage"
"""The key of a task's front matter that holds its public incident's id."""

Stage: TypeAlias = Literal["investigating", "identified", "monitoring", "resolved"]
Impact: TypeAlias = Literal["minor", "major", "critical"]


@dataclass(frozen=True, kw_only=True)
class PublicIncident:
    """An incident as the page shows it, with its latest update."""

    id: str
    url: str
    title: str
    stage: str
    text: str
    updates: int

    def says(self, stage: str, text: str) -> bool:
        return (self.stage, self.text.split()) == (stage, text.split())


@dataclass(frozen=True, kw_only=True)
class PublicUpdate:
    subject: str
    """The same for every update of one incident. It is never shown."""
    follows: PublicIncident | None
    """None opens an incident."""
    title: str
    stage: Stage
    impact: Impact | None
    text: str


class StatusPage(Protocol):
    """It fails as a `Platform` does."""

    async def page_name(self) -> str: ...

    async def public_incident(self, subject: str, incident_id: str = "") -> PublicIncident | None:
        """The one with that id; without an id, a recent one that was opened for that subject."""

    async def post_update(self, update: PublicUpdate, act: ActKey) -> PublicIncident:
        """Subscribers are notified, once for each act."""
