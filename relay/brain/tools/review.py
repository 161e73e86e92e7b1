"""Reviewing a pull request against its task."""

from pydantic import BaseModel, ConfigDict, Field

from relay.brain.services import Services
from relay.brain.tools.call import Call
from relay.brain.tools.diffs import diff_of, skipped_in
from relay.brain.tools.outreach import refuse_quiet
from relay.brain.tools.tool import Action
from relay.core.errors import RelayError
from relay.core.events import Audience
from relay.core.messages import Outgoing
from relay.core.pulls import LineComment
from relay.core.text import literal
from relay.incident.decisions import find_source
from relay.incident.notified import told
from relay.workspace.config import ActKind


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

    @classmethod
    def available(cls, services: Services) -> bool:
        return bool(services.pulls and services.config.repos)

    async def run(self, call: Call) -> str:
        services = call.services
        assert services.pulls
        if not self.comments:
            return "Nothing to say, so no review was posted."
        diff, place = await diff_of(call, self.surface), await services.outbox.place(self.surface)
        refuse_quiet(call, place)
        if place.audience is Audience.OUTSIDERS:
            raise RelayError("That repository is public, and a review quotes the task. Tell the asker instead.")
        if not (task := services.graph.index.task_for(place.surface)):
            raise RelayError(f"{place.surface} has no task to be reviewed against. Use bind_surface first.")
        page, comments, shown = await services.graph.read(task.name), [], []
        for remark in self.comments:
            source = f"\n\n> Source: {find_source(page, remark.source)}"
            body = await call.checked(remark.text, f"{remark.path}:{remark.line}", task.name) + source
            comments.append(
                LineComment(
                    path=remark.path, line=remark.line, side="old" if remark.old else "new", body=_posted(call, body)
                )
            )
            shown.append(f"{remark.path}:{remark.line}: {remark.text}{source}")
        await call.permit([ActKind.SEND_MESSAGE], "\n\n".join([f"review {place.surface}", *shown]))
        summary = f"Read against the decisions and diagnosis of “{literal(task.title)}”, and for nothing else."
        summary += f"\n\nNot read: {literal(skipped_in(diff))}" if diff.skipped else ""
        posted = await services.pulls.review(place.surface, self.head, _posted(call, summary), comments, call.step.act)
        call.step.batch.log("post", surface=place.surface, url=posted.url, text="\n\n".join([summary, *shown]))
        call.effects.done.append(f"Reviewed [the pull request]({posted.url}), with {len(comments)} comment(s)")
        noted = told(call.began, "", place.surface, f"reviewed: {self.reason}")
        trouble = await call.record(task.name, [noted]) if call.work.may_note else ""
        return f"The review is posted, so do not repeat it in a reply there.{trouble}"


def _posted(call: Call, markdown: str) -> Outgoing:
    return Outgoing(call.services.redactor.text(markdown), call.services.directory.label)
