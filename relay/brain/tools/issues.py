"""Linear issues."""

import asyncio
from typing import Literal

from pydantic import Field

from relay.brain.services import Services
from relay.brain.tools.call import Call
from relay.brain.tools.outreach import mentioned, reach, refuse_quiet
from relay.brain.tools.tool import Action, Tool
from relay.core import limits
from relay.core.errors import RelayError
from relay.core.events import Audience
from relay.core.issues import Issue, IssueChange, Tracker
from relay.core.messages import Outgoing
from relay.core.text import literal
from relay.graph import Bind, Kind
from relay.workspace.config import ActKind


class IssueTool(Tool):
    @classmethod
    def available(cls, services: Services) -> bool:
        return services.tracker is not None

    def _tracker(self, call: Call) -> Tracker:
        assert call.services.tracker
        return call.services.tracker


def _row(issue: Issue) -> str:
    facts = ", ".join(filter(None, (issue.state, issue.priority, issue.assignee, *issue.labels)))
    return f"{issue.key} {issue.title} ({facts})"


class SearchIssues(IssueTool):
    """Search Linear. To read an issue and its comments, use read_surface."""

    query: str = Field(min_length=1)

    async def run(self, call: Call) -> str:
        found = await self._tracker(call).search_issues(self.query, 10)
        places = await asyncio.gather(*(call.services.outbox.place(issue.surface) for issue in found))
        rows = (_row(issue) for issue, place in zip(found, places, strict=True) if call.work.may_read(place))
        return "\n".join(rows) or "No issue matches."


class IssueAction(IssueTool, Action):
    state: str = ""
    """A state's name, or started, completed, canceled"""
    priority: Literal["urgent", "high", "medium", "low", "none"] | None = None
    assignee: str = ""
    """A person's page name"""
    labels: list[str] = Field(default_factory=list)
    """To add; -name removes"""

    async def _change(self, call: Call) -> IssueChange:
        assignee = None
        if self.assignee.lower() in ("nobody", "none"):
            assignee = ""
        elif self.assignee:
            person = call.services.graph.index.require(self.assignee, Kind.PERSON)
            if not (assignee := await call.services.directory.id_on("linear", person)):
                raise RelayError(f"[[{person.name}]] has no Linear account that Relay knows. Leave the assignee out.")
        return IssueChange(
            state=self.state or None,
            priority=self.priority,
            assignee=assignee,
            add_labels=[label for label in self.labels if not label.startswith("-")],
            remove_labels=[label[1:] for label in self.labels if label.startswith("-")],
        )

    async def _kinds(self, call: Call, team: str | None, *, closed: bool = False) -> list[ActKind]:
        closes = bool(self.state) and (await self._tracker(call).closes(team, self.state) or closed)
        return [ActKind.EDIT_ISSUE] + [ActKind.CLOSE_ISSUE] * closes

    def _settings(self) -> str:
        values = {
            "state": self.state,
            "priority": self.priority,
            "assignee": self.assignee,
            "labels": ", ".join(self.labels),
        }
        return ", ".join(f"{name} {value}" for name, value in values.items() if value)

    def _confirm(self, call: Call, verb: str, issue: Issue, detail: str) -> None:
        call.step.batch.log("issue", surface=issue.surface, url=issue.url, text=f"{verb}: {detail}")
        call.effects.done.append(f"{verb} [{issue.key}]({issue.url}): {literal(detail)}")


class CreateIssue(IssueAction):
    """File a Linear issue for work that someone has to do, if none exists. It is bound to the task."""

    draft_field = "description"

    title: str = Field(min_length=1, max_length=250)
    description: str = Field(max_length=limits.MESSAGE_CHARS)
    task: str = ""
    team: str = ""

    async def run(self, call: Call) -> str:
        task, team = call.task(self.task), self.team or None
        description = await call.checked(self.description, self.title, task)
        change, recipients = await self._change(call), mentioned(call, description)
        kinds = await self._kinds(call, team) + reach(call, recipients) + [ActKind.EDIT_PAGE] * bool(task)
        outside = await self._tracker(call).team_audience(team) is Audience.OUTSIDERS
        kinds += [ActKind.MESSAGE_OUTSIDER] * outside
        facts = ", ".join(filter(None, (team and f"team {team}", self._settings(), task and f"task {task}")))
        await call.permit(
            kinds, f"create the issue “{self.title}”" + (f" ({facts})" if facts else ""), self.description
        )
        directory = call.services.directory
        body = (
            Outgoing(self.description, directory.mention_person)
            if outside
            else Outgoing(description, directory.mention)
        )
        issue = await self._tracker(call).create_issue(team, self.title, body, change, call.step.act)
        call.effects.told += recipients
        self._confirm(call, "Created", issue, issue.title)
        return f"Created {_row(issue)}." + (await call.record(task, [Bind(issue.surface)]) if task else "")


class UpdateIssue(IssueAction):
    """Keep a Linear issue true: start it when work starts, and set its priority by the impact. To comment on it, use
    send_message."""

    key: str

    async def run(self, call: Call) -> str:
        tracker, key = self._tracker(call), self.key.rpartition(":")[2].upper()
        if not self._settings():
            raise RelayError("Give a state, priority, assignee or labels to set.")
        if not (issue := await tracker.issue(key)):
            raise RelayError(f"There is no issue {key}. Try search_issues.")
        if not call.work.may_read(place := await call.services.outbox.place(issue.surface)):
            raise RelayError(f"{key} is private, so it can only be changed from there.")
        refuse_quiet(call, place)
        touched = [name for name in ("state", "priority", "assignee") if getattr(self, name)]
        touched += [f"label:{label.removeprefix('-').strip()}".casefold() for label in self.labels]
        for field, person in (await tracker.changed_by_people(issue.key)).items():
            if field.casefold() in touched:
                raise RelayError(f"{person} changed the {field} after you set it, so it stays. Ask them if it matters.")
        change = await self._change(call)
        kinds = await self._kinds(call, issue.key.partition("-")[0], closed=issue.closed)
        await call.permit(kinds, f"set {issue.key}: {self._settings()}")
        issue = await tracker.update_issue(issue.key, change)
        self._confirm(call, "Updated", issue, self._settings())
        return f"Now: {_row(issue)}."
