"""Issues, and what an issue tracker can do."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal, Protocol

from relay.core.events import Audience
from relay.core.messages import ActKey, Outgoing
from relay.core.surfaces import Surface


@dataclass(frozen=True, kw_only=True)
class Issue:
    surface: Surface
    key: str
    title: str
    url: str
    state: str
    closed: bool
    priority: str
    assignee: str = ""
    labels: tuple[str, ...] = ()
    completed: bool = False
    """It was closed because the work is done."""
    assignee_id: str = ""
    assignee_email: str = ""
    due: date | None = None
    description: str = field(default="", compare=False)
    """Only `Tracker.issue` gives it."""


@dataclass(frozen=True, kw_only=True)
class IssueChange:
    """`None` leaves a value as it is."""

    state: str | None = None
    """A state's name, or its type, such as `started`."""
    priority: str | None = None
    """`urgent`, `high`, `medium`, `low` or `none`."""
    assignee: str | None = None
    """A user's id; empty to unassign."""
    add_labels: Sequence[str] = ()
    remove_labels: Sequence[str] = ()
    due: date | Literal[""] | None = None
    """Empty to remove it."""


class Tracker(Protocol):
    """An issue tracker. It fails as a `Platform` does."""

    name: str

    async def issue(self, key: str) -> Issue | None: ...

    async def team_keys(self) -> list[str]: ...

    async def search_issues(self, query: str, limit: int) -> list[Issue]: ...

    async def create_issue(
        self, team: str | None, title: str, description: Outgoing, change: IssueChange, act: ActKey
    ) -> Issue: ...

    async def update_issue(
        self, key: str, change: IssueChange, title: str | None = None, description: Outgoing | None = None
    ) -> Issue: ...

    async def team_audience(self, team: str | None) -> Audience:
        """Who could read a new issue of that team."""

    async def closes(self, team: str | None, state: str) -> bool:
        """Whether that state of that team is a completed, cancelled or duplicate one."""

    async def changed_by_people(self, key: str, since: datetime | None = None) -> dict[str, str]:
        """The fields where a person overrode Relay, or that one changed after `since`, and who.

        They are `state`, `priority`, `assignee`, `title`, `description`, `due` and `label:<name>`.
        """
