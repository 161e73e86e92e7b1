"""Reviewing a pull request against its task."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict, Field

from relay.acts import code as acts
from relay.brain.calls.call import Call
from relay.brain.calls.tool import Action, Tool
from relay.brain.tools.diffs import Diffs, skipped_in
from relay.core.errors import RelayError
from relay.core.events import Audience
from relay.core.pulls import CodeHost, Side
from relay.core.text import literal
from relay.graph import Graph
from relay.incident.decisions import find_source
from relay.incident.notified import notification
from relay.policy.permits import Proposal
from relay.policy.surfaces import Surfaces


@dataclass(frozen=True)
class ReviewTools:
    host: CodeHost
    diffs: Diffs
    surfaces: Surfaces
    graph: Graph

    def tools(self) -> Sequence[type[Tool]]:
        return [ReviewPull]


class Remark(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    path: str
    line: int
    old: bool = False
    text: str = Field(min_length=1)
    source: str = Field(min_length=2)


class ReviewPull(Action):
    """Comment where a pull request goes against its task's decisions or diagnosis. First read its diff:
    code_history, with its surface as commit."""

    surface: str
    head: str
    comments: list[Remark] = Field(max_length=30)

    async def run(self, call: Call, uses: ReviewTools) -> str:
        if not self.comments:
            return "Nothing to say, so no review was posted."
        diff, place = await uses.diffs.of(call.work, self.surface), await uses.surfaces.place(self.surface)
        if place.audience is Audience.OUTSIDERS:
            raise RelayError("That repository is public, and a review quotes the task. Tell the asker instead.")
        if not (task := uses.graph.index.task_for(place.surface)):
            raise RelayError(f"{place.surface} has no task to be reviewed against. Use bind_surface first.")
        page, comments, shown = await uses.graph.read(task.name), [], []
        for remark in self.comments:
            source = f"\n\n> Source: {find_source(page, remark.source)}"
            body = await call.checked(remark.text, f"{remark.path}:{remark.line}", task.name) + source
            side: Side = "old" if remark.old else "new"
            comments.append(acts.Remark(path=remark.path, line=remark.line, side=side, markdown=body))
            shown.append(f"{remark.path}:{remark.line}: {remark.text}{source}")
        summary = f"Read against the decisions and diagnosis of “{literal(task.title)}”, and for nothing else."
        summary += f"\n\nNot read: {literal(skipped_in(diff))}" if diff.skipped else ""
        review = acts.Review(surface=place.surface, head=self.head, summary=summary, remarks=comments)
        posted = await call.do(review, uses.host, Proposal("\n\n".join([f"review {place.surface}", *shown])))
        call.effects.done.append(f"Reviewed [the pull request]({posted.url}), with {len(comments)} comment(s)")
        noted = notification(call.began, "", place.surface, f"reviewed: {self.reason}")
        trouble = await call.record(task.name, [noted]) if call.may_note else ""
        return f"The review is posted, so do not repeat it in a reply there.{trouble}"
