"""Issues in the tracker."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from relay.acts import operations as acts
from relay.brain.tools.call import Call
from relay.brain.tools.tool import Action, Tool
from relay.core import limits
from relay.core.errors import RelayError
from relay.core.events import Audience
from relay.core.issues import Issue, IssueChange, Tracker
from relay.core.messages import Links
from relay.core.text import literal
from relay.graph import Bind, Kind
from relay.graph.index import Index
from relay.policy.directory import Directory
from relay.policy.permits import Proposal
from relay.policy.surfaces import Surfaces
from relay.workspace.config import ActKind


@dataclass(frozen=True)
class IssueTools:
    tracker: Tracker
    surfaces: Surfaces
    directory: Directory
    index: Index

    def tools(self) -> Sequence[type[Tool]]:
        return [SearchIssues, CreateIssue, UpdateIssue]


def _row(issue: Issue) -> str:
    facts = ", ".join(filter(None, (issue.state, issue.priority, issue.assignee, *issue.labels)))
    return f"{issue.key} {issue.title} ({facts})"


class SearchIssues(Tool):
    """Search Linear. To read an issue and its comments, use read_surface."""

    query: str = Field(min_length=1)

    async def run(self, call: Call, uses: IssueTools) -> str:
        found = await uses.tracker.search_issues(self.query, 10)
        places = await asyncio.gather(*(uses.surfaces.place(issue.surface) for issue in found))
        shown = [issue for issue, place in zip(found, places, strict=True) if call.work.may_read(place)]
        call.effects.drew_on += [issue.surface for issue in shown]
        return "\n".join(map(_row, shown)) or "No issue matches."


class IssueAction(Action):
    state: str = ""
    """A state's name, or started, completed, canceled"""
    priority: Literal["urgent", "high", "medium", "low", "none"] | None = None
    assignee: str = ""
    """A person's page name"""
    labels: list[str] = Field(default_factory=list)
    """To add; -name removes"""

    async def _change(self, uses: IssueTools) -> IssueChange:
        assignee = None
        if self.assignee.lower() in ("nobody", "none"):
            assignee = ""
        elif self.assignee:
            person = uses.index.require(self.assignee, Kind.PERSON)
            if not (assignee := await uses.directory.id_on(uses.tracker.name, person)):
                raise RelayError(f"[[{person.name}]] has no known account in the tracker. Leave the assignee out.")
        return IssueChange(
            state=self.state or None,
            priority=self.priority,
            assignee=assignee,
            add_labels=[label for label in self.labels if not label.startswith("-")],
            remove_labels=[label[1:] for label in self.labels if label.startswith("-")],
        )

    async def _kinds(self, uses: IssueTools, team: str | None, *, closed: bool = False) -> list[ActKind]:
        closes = bool(self.state) and (await uses.tracker.closes(team, self.state) or closed)
        return [ActKind.CLOSE_ISSUE] * closes

    def _settings(self) -> str:
        values = {
            "state": self.state,
            "priority": self.priority,
            "assignee": self.assignee,
            "labels": ", ".join(self.labels),
        }
        return ", ".join(f"{name} {value}" for name, value in values.items() if value)

    def _confirm(self, call: Call, verb: str, issue: Issue, detail: str) -> None:
        call.effects.done.append(f"{verb} [{issue.key}]({issue.url}): {literal(detail)}")


class CreateIssue(IssueAction):
    """File a Linear issue for work that someone has to do, if none exists. It is bound to the task."""

    draft_field = "description"

    title: str = Field(min_length=1, max_length=250)
    description: str = Field(max_length=limits.MESSAGE_CHARS)
    task: str = ""
    team: str = ""

    async def run(self, call: Call, uses: IssueTools) -> str:
        task, team = call.task(self.task), self.team or None
        description = await call.checked(self.description, self.title, task)
        change, recipients = await self._change(uses), uses.directory.mentioned(description)
        kinds = await self._kinds(uses, team) + call.reaching(recipients) + [ActKind.EDIT_PAGE] * bool(task)
        outside = await uses.tracker.team_audience(team) is Audience.OUTSIDERS
        kinds += [ActKind.MESSAGE_OUTSIDER] * outside
        facts = ", ".join(filter(None, (team and f"team {team}", self._settings(), task and f"task {task}")))
        body, links = (self.description, Links.PEOPLE) if outside else (description, Links.MENTIONS)
        create = acts.CreateIssue(team=team, title=self.title, description=body, links=links, change=change)
        wording = f"create the issue “{self.title}”" + (f" ({facts})" if facts else "")
        issue = await call.do(create, uses.tracker, Proposal(wording, self.description, kinds=kinds))
        call.effects.recipients += recipients
        self._confirm(call, "Created", issue, issue.title)
        return f"Created {_row(issue)}." + (await call.record(task, [Bind(issue.surface)]) if task else "")


class UpdateIssue(IssueAction):
    """Keep a Linear issue true: start it when work starts, and set its priority by the impact. To comment on it, use
    send_message."""

    key: str

    async def run(self, call: Call, uses: IssueTools) -> str:
        tracker, key = uses.tracker, self.key.rpartition(":")[2].upper()
        if not self._settings():
            raise RelayError("Give a state, priority, assignee or labels to set.")
        if not (issue := await tracker.issue(key)):
            raise RelayError(f"There is no issue {key}. Try search_issues.")
        if not call.work.may_read(await uses.surfaces.place(issue.surface)):
            raise RelayError(f"{key} is private, so it can only be changed from there.")
        touched = [name for name in ("state", "priority", "assignee") if getattr(self, name)]
        touched += [f"label:{label.removeprefix('-').strip()}".casefold() for label in self.labels]
        for field, person in (await tracker.changed_by_people(issue.key)).items():
            if field.casefold() in touched:
                raise RelayError(f"{person} changed the {field} after you set it, so it stays. Ask them if it matters.")
        change = await self._change(uses)
        kinds = await self._kinds(uses, issue.key.partition("-")[0], closed=issue.closed)
        update = acts.UpdateIssue(surface=issue.surface, issue=issue.key, change=change, summary=self._settings())
        issue = await call.do(update, tracker, Proposal(f"set {issue.key}: {self._settings()}", kinds=kinds))
        call.effects.drew_on.append(issue.surface)
        self._confirm(call, "Updated", issue, self._settings())
        return f"Now: {_row(issue)}."
