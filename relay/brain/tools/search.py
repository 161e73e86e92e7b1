"""One search for the wiki, the tracker and the platforms' people."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from relay.brain.calls.call import Call
from relay.brain.calls.tool import Tool
from relay.brain.desk.excerpts import row
from relay.brain.tools.issues import issue_row
from relay.core.errors import RelayError
from relay.core.events import Sender
from relay.core.issues import Tracker
from relay.graph import Graph, Kind
from relay.incident.people import People
from relay.policy.directory import Directory
from relay.policy.surfaces import Surfaces

MOST_FOUND = 10


@dataclass(frozen=True)
class SearchTools:
    graph: Graph
    tracker: Tracker | None
    surfaces: Surfaces
    directory: Directory
    people: People

    def tools(self) -> Sequence[type[Tool]]:
        return [Search]


class Search(Tool):
    """Search the wiki, closed tasks too. Or by kind: Linear's issues, or users who have no page yet."""

    query: str = Field(min_length=1)
    kind: Literal["person", "task", "note", "runbook", "issue", "user"] | None = None

    async def run(self, call: Call, uses: SearchTools) -> str:
        if self.kind == "issue":
            return await self._issues(call, uses)
        if self.kind == "user":
            return await self._users(call, uses)
        hits = await uses.graph.search(self.query, Kind(self.kind) if self.kind else None)
        rows = (f"{row(hit.entry, kind=True)}\n  {' '.join(hit.snippet.split())}" for hit in hits)
        return "\n".join(rows) or "No page matches. Try other words, or fewer."

    async def _issues(self, call: Call, uses: SearchTools) -> str:
        if not uses.tracker:
            raise RelayError("No tracker is connected.")
        found = await uses.tracker.search_issues(self.query, MOST_FOUND)
        places = await asyncio.gather(*(uses.surfaces.place(issue.surface) for issue in found))
        shown = [issue for issue, place in zip(found, places, strict=True) if call.work.may_read(place)]
        call.effects.drew_on += [issue.surface for issue in shown]
        return "\n".join(map(issue_row, shown)) or "No issue matches."

    async def _users(self, call: Call, uses: SearchTools) -> str:
        """One clear match gets a page."""
        if len(self.query) < 2:
            raise RelayError("Give at least two letters.")
        found, rows = await uses.directory.find_users(self.query), []
        clear = len({user.email.lower() or user.id for user in found}) == 1
        for user in found[:MOST_FOUND]:
            page = uses.directory.user(user.platform, user.id)
            if not page and clear and user.sender is Sender.MEMBER and call.may_note:
                page = await uses.people.enrol(call.step.part(user.id), user, call.work.behalf)
            facts = ", ".join(filter(None, (user.role, user.email, user.sender, f"{user.platform} id {user.id}")))
            rows.append(f"- {f'[[{page.name}]] ' if page else ''}{user.name}: {facts}")
        return "\n".join(rows) or "Nobody matches. Try part of the name, or the e-mail address."
