"""A commitment that names an issue follows it. Only its changes are copied, so no edit of a page is undone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from functools import partial

from relay.acts.pages import OnBehalf, Pages
from relay.core.codec import from_json, to_json
from relay.core.details import ChoreDue
from relay.core.errors import RelayError
from relay.core.events import Event, Intent
from relay.core.issues import Issue, Tracker
from relay.core.surfaces import Surface, SurfaceKind, surface_on
from relay.engine.journal import Journal
from relay.engine.turn import Step, Turn
from relay.graph import ChangeCommitment, Commitment, Graph, State, commitments_of
from relay.incident.chores import digest, task_chore
from relay.policy.directory import Directory

WHILE_OPEN, ONCE_CLOSED = timedelta(hours=1), timedelta(days=1)
"""How often the issues are read, in case news of a change was lost."""
KEPT = timedelta(days=90)
"""How long after the issue's last change a closed commitment can still be reopened by it."""
_SEEN = "followed issue"


@dataclass(frozen=True)
class Seen:
    state: State
    due: date | None
    assignee: str

    @classmethod
    def of(cls, issue: Issue) -> "Seen":
        state = State.KEPT if issue.completed else State.DROPPED if issue.closed else State.OPEN
        return cls(state, issue.due, issue.assignee_id)


@dataclass(frozen=True)
class FollowedIssues:
    tracker: Tracker
    graph: Graph
    journal: Journal
    directory: Directory
    pages: Pages
    changed: Callable[[], None]
    _news: dict[str, str] = field(default_factory=dict)
    """By page, the latest event that changed one of its issues."""

    name = "issues"

    def surfaces(self) -> list[Surface]:
        return [self._surface(key) for _, key in self._followed()]

    def hear(self, event: Event) -> None:
        """Of every event, since these issues need not be bound and their changes take no turn of the model."""
        if event.intent is Intent.CHANGE and event.where is SurfaceKind.ISSUE:
            for page, key in self._followed():
                if self._surface(key) in (event.surface, *event.former):
                    self._news[page] = event.id
                    self.changed()

    def due(self, now: datetime) -> list[Event]:
        pending: dict[str, set[str]] = {page: set() for page, _ in self._followed()}
        for one in self.graph.index.commitments():
            if one.issue:
                pending.setdefault(one.page, set()).add(one.issue)
        events = []
        for page, keys in pending.items():
            if task := self.graph.index.get(page):
                period = now.timestamp() // (WHILE_OPEN if keys else ONCE_CLOSED).total_seconds()
                version = digest(period, sorted(keys), self._news.get(page))
                events.append(task_chore(self.name, task, version, now))
        return events

    def next_due(self, now: datetime) -> None:
        return None

    async def run(self, turn: Turn) -> str:
        await turn.once("follow", partial(self._follow, turn))
        return "done"

    def _followed(self) -> Iterator[tuple[str, str]]:
        for record in self.journal.records(_SEEN):
            page, _, key = record.rpartition(" ")
            yield page, key

    def _surface(self, key: str) -> Surface:
        return surface_on(self.tracker.name, SurfaceKind.ISSUE, key)

    async def _follow(self, turn: Turn, step: Step) -> None:
        page = turn.events[0].detail_as(ChoreDue).subject
        try:
            naming = [one for one in commitments_of(await self.graph.read(page)) if one.issue]
            stored = {one.issue: self.journal.get(_SEEN, f"{page} {one.issue}") for one in naming}
            keys = {one.issue for one in naming if one.is_open or stored[one.issue]}
            issues = {key: issue for key in sorted(keys) if (issue := await self.tracker.issue(key))}
            before = {key: from_json(Seen, stored[key]) if stored[key] else None for key in issues}
            changes = [
                (one, change)
                for one in naming
                if one.issue in issues and (change := self._change(one, issues[one.issue], before[one.issue]))
            ]
            if changes:
                reason = f"Follow {', '.join(dict.fromkeys(one.issue for one, _ in changes))}"
                operations = [ChangeCommitment(one.id, change) for one, change in changes]
                # A later try may have more to write, and must not be taken for the earlier one.
                await self.pages.write(step.part(digest(operations)), page, operations, reason, OnBehalf(turn.id))
        except RelayError as error:
            step.batch.log(
                "ignored", surface=turn.events[0].surface, why="the issues could not be followed", error=str(error)
            )
            return
        for key, issue in issues.items():
            if (seen := Seen.of(issue)) != before[key]:
                step.batch.put(_SEEN, f"{page} {key}", to_json(seen), keep=KEPT)

    def _change(self, one: Commitment, issue: Issue, before: Seen | None) -> dict[str, object]:
        now, change = Seen.of(issue), dict[str, object]()
        if not before:
            before = Seen(State.OPEN, now.due if one.due else None, now.assignee)
        if now.state is not before.state:
            if issue.closed and now.state is not one.state:
                return {"state": now.state, "outcome": f"{issue.key} is {issue.state}"}
            if not issue.closed and not one.is_open:
                change |= {"state": State.OPEN, "next": None}
        if not (one.is_open or change):
            return {}
        if now.due and now.due != before.due and now.due != (one.due and one.due.date()):
            change |= {"due": datetime.combine(now.due, time(23, 59), UTC), "state": State.OPEN, "next": None}
        if now.assignee and now.assignee != before.assignee:
            user = self.directory.user
            person = user(self.tracker.name, now.assignee) or user("email", issue.assignee_email)
            if person and person.name != one.owner:
                change |= {"owner": person.name, "state": State.OPEN, "next": None}
        return change
