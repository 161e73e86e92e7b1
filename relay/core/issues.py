"""Issues, and what an issue tracker can do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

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


class Tracker(Protocol):
    """An issue tracker. It fails as a `Platform` does."""

    name: str

    async def issue(self, key: str) -> Issue | None: ...

    async def team_keys(self) -> list[str]: ...

    async def search_issues(self, query: str, limit: int) -> list[Issue]: ...

    async def create_issue(
        self, team: str | None, title: str, description: Outgoing, change: IssueChange, act: ActKey
    ) -> Issue: ...

    async def update_issue(self, key: str, change: IssueChange) -> Issue: ...

    async def team_audience(self, team: str | None) -> Audience:
        """Who could read a new issue of that team."""

    async def closes(self, team: str | None, state: str) -> bool:
        """Whether that state of that team is a completed, cancelled or duplicate one."""

    async def changed_by_people(self, key: str) -> dict[str, str]:
        """The fields (`state`, `priority`, `assignee`, `label:<name>`) where a person overrode Relay, and who."""
