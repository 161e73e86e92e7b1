"""Issues in the tracker."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from pydantic import Field

from relay.acts import operations as acts
from relay.brain.calls.call import Call
from relay.brain.calls.tool import Action, Tool
from relay.core import limits
from relay.core.errors import RelayError
from relay.core.events import Audience
from relay.core.issues import Issue, IssueChange, Tracker
from relay.core.messages import Links
from relay.core.text import literal
from relay.graph import Bind, Entry, Kind
from relay.graph.index import Index
from relay.policy.availability import Attention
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
        return [WriteIssue]


def issue_row(issue: Issue) -> str:
    due = f"due {issue.due}" if issue.due else ""
    facts = ", ".join(filter(None, (issue.state, issue.priority, issue.assignee, due, *issue.labels)))
    return f"{issue.key} {issue.title} ({facts})"


class WriteIssue(Action):
    """Change the Linear issue `key`, or with no key file one for the task. Comment with send_message."""

    draft_field = "description"

    key: str = ""
    title: str = Field(default="", max_length=250)
    description: str = Field(default="", max_length=limits.MESSAGE_CHARS)
    state: str = Field(default="", description="A name, or started, completed, canceled")
    priority: Literal["urgent", "high", "medium", "low", "none"] | None = None
    assignee: str = ""
    due: str = Field(default="", description="YYYY-MM-DD")
    labels: list[str] = Field(default_factory=list, description="-name removes")
    task: str = ""
    team: str = ""

    async def run(self, call: Call, uses: IssueTools) -> str:
        return await (self._update(call, uses) if self.key.strip() else self._create(call, uses))

    async def _create(self, call: Call, uses: IssueTools) -> str:
        if not self.title.strip():
            raise RelayError("Give the key of the issue to change, or a title for a new one.")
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
        attention = self._attention(call, uses, change)
        issue = await call.do(create, uses.tracker, Proposal(wording, self.description, kinds=kinds), attention)
        call.effects.recipients += recipients
        _confirm(call, "Created", issue, issue.title)
        trouble = await call.record(task, [Bind(issue.surface)]) if task else ""
        return " ".join([f"Created {issue_row(issue)}.{trouble}", *call.unpinged(attention, body)])

    async def _update(self, call: Call, uses: IssueTools) -> str:
        tracker, key, title = uses.tracker, self.key.strip().rpartition(":")[2].upper(), self.title.strip()
        words = (title and f"title “{title}”", self.description and "a new description")
        if not (summary := ", ".join(filter(None, (self._settings(), *words)))):
            raise RelayError("Give a title, description, state, priority, assignee, due date or labels to set.")
        if not (before := await tracker.issue(key)):
            raise RelayError(f"There is no issue {key}. Search for it.")
        if not call.work.may_read(place := await uses.surfaces.place(before.surface)):
            raise RelayError(f"{key} is private, so it can only be changed from there.")
        call.effects.drew_on.append(before.surface)
        await self._spare_peoples_work(call, tracker, before)
        change, recipients = await self._change(uses), uses.directory.mentioned(self.description)
        kinds = await self._kinds(uses, before.key.partition("-")[0], closed=before.closed) + call.reaching(recipients)
        update = acts.UpdateIssue(surface=before.surface, issue=before.key, change=change, summary=summary)
        if any(words):
            checked = await call.checked(self.description, before.key, call.task(self.task))
            outside = place.audience is Audience.OUTSIDERS
            body, links = (self.description, Links.PEOPLE) if outside else (checked, Links.MENTIONS)
            update = acts.RewordIssue(**vars(update), title=title or None, description=body or None, links=links)
        proposal = Proposal(f"set {before.key}: {summary}", self.description, kinds=kinds)
        attention = self._attention(call, uses, change, before)
        after = await call.do(update, tracker, proposal, attention)
        call.effects.recipients += recipients
        _confirm(call, "Updated", after, summary)
        was = [f"Was: {issue_row(before)}."] if before != after else []
        return "\n".join([f"Now: {issue_row(after)}.", *was, *call.unpinged(attention, self.description)])

    async def _spare_peoples_work(self, call: Call, tracker: Tracker, issue: Issue) -> None:
        words = [name for name in ("title", "description", "due") if getattr(self, name)]
        touched = words + [name for name in ("state", "priority", "assignee") if getattr(self, name)]
        touched += [f"label:{label.removeprefix('-').strip()}".casefold() for label in self.labels]
        waited_since = call.began if call.stored and words else None
        for field, person in (await tracker.changed_by_people(issue.key, waited_since)).items():
            if field.casefold() in touched:
                raise RelayError(f"{person} changed the {field} after you set it, so it stays. Ask them if it matters.")
        # Linear has no version check, so the model must have seen the very text that it replaces.
        old = " ".join(issue.description.split())
        loses_text = self.description and old not in " ".join(self.description.split())
        if loses_text and call.first_time(f"replace {issue.key} {hashlib.sha256(old.encode()).hexdigest()}"):
            raise RelayError(
                "Not done: this replaces the whole description. Call again with all of it that should stay. "
                f"It now reads:\n{issue.description}"
            )

    def _person(self, uses: IssueTools) -> Entry | None:
        named = self.assignee.lower() not in ("", "nobody", "none")
        return uses.index.require(self.assignee, Kind.PERSON) if named else None

    async def _change(self, uses: IssueTools) -> IssueChange:
        assignee = "" if self.assignee else None
        if (person := self._person(uses)) and not (assignee := await uses.directory.id_on(uses.tracker.name, person)):
            raise RelayError(f"[[{person.name}]] has no known account in the tracker. Leave the assignee out.")
        return IssueChange(
            state=self.state or None,
            priority=self.priority,
            assignee=assignee,
            add_labels=[label for label in self.labels if not label.startswith("-")],
            remove_labels=[label[1:] for label in self.labels if label.startswith("-")],
            due=_day(self.due.strip()) if self.due else None,
        )

    def _attention(self, call: Call, uses: IssueTools, change: IssueChange, issue: Issue | None = None) -> Attention:
        """The tracker notifies a new assignee, as well as whoever is mentioned."""
        bound = uses.index.task_for(issue.surface) if issue else None
        assigned = None if issue and issue.assignee_id == change.assignee else self._person(uses)
        urgent = (self.priority or (issue and issue.priority)) == "urgent"
        return call.attention(bound.name if bound else call.task(self.task), recipient=assigned, urgent=urgent)

    async def _kinds(self, uses: IssueTools, team: str | None, *, closed: bool = False) -> list[ActKind]:
        closes = bool(self.state) and (await uses.tracker.closes(team, self.state) or closed)
        return [ActKind.CLOSE_ISSUE] * closes

    def _settings(self) -> str:
        values = {
            "state": self.state,
            "priority": self.priority,
            "assignee": self.assignee,
            "labels": ", ".join(self.labels),
            "due": self.due,
        }
        return ", ".join(f"{name} {value}" for name, value in values.items() if value)


def _day(text: str) -> date | Literal[""]:
    try:
        return "" if text.lower() == "none" else datetime.fromisoformat(text).date()
    except ValueError:
        raise RelayError(f"“{text}” is no due date. Write it as YYYY-MM-DD, or `none` to remove it.") from None


def _confirm(call: Call, verb: str, issue: Issue, detail: str) -> None:
    call.effects.done.append(f"{verb} [{issue.key}]({issue.url}): {literal(detail)}")
