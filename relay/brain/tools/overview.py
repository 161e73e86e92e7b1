"""The view over all tasks."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from pydantic import Field

from relay.brain.calls.call import Call
from relay.brain.calls.tool import Tool
from relay.graph import Graph
from relay.incident.overview import as_markdown, overview


@dataclass(frozen=True)
class OverviewTools:
    graph: Graph

    def tools(self) -> Sequence[type[Tool]]:
        return [Overview]


class Overview(Tool):
    """All tasks at once: live, blocked, in flight, resolved, who owes what, and what looks wrong."""

    days: int = Field(default=7, ge=1, le=366)

    async def run(self, call: Call, uses: OverviewTools) -> str:
        return as_markdown(await overview(uses.graph, call.began - timedelta(days=self.days), call.began))
