"""Which incidents Relay is responding to, and the times of their record that follow from what happens."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial

from relay.acts.pages import OnBehalf, Pages
from relay.core.codec import from_json, to_json
from relay.core.events import Event, Intent
from relay.core.severity import Severity
from relay.core.surfaces import SurfaceKind, surface_kind
from relay.engine.dispatcher import Dispatcher
from relay.engine.journal import Journal
from relay.engine.turn import Step, Turn
from relay.graph import Append, Entry, Graph, Kind, Operation, SetField, SetRecord
from relay.graph.dates import written
from relay.graph.record import Value
from relay.incident.chores import digest, task_chore
from relay.workspace.config import SeveritySettings

KEPT = timedelta(days=365)
RECENT = timedelta(days=1)
"""An incident that was detected before that, and that nobody declares, is history."""
DECLARING = timedelta(minutes=1)
"""How long a declaration has to make its channel, before the response begins without one."""
RETRY_SECONDS = 600
"""For a page that refuses a write."""
_RESPONSE, _DECLARED, _ANSWERED, _NOMINEE = "response", "declared", "answered", "nominee"
_RESOLVED = ("resolved", "closed", "done")


@dataclass(frozen=True)
class Response:
    severity: Severity
    since: datetime
    """When it got that severity, or was reopened."""
    closed: bool = False
    revision: int = 0


@dataclass(frozen=True)
class Responses:
    """A page with a severity may be an import, or older than the record, so a severity alone starts nothing."""

    journal: Journal
    dispatcher: Dispatcher
    graph: Graph
    pages: Pages
    settings: Mapping[Severity, SeveritySettings]
    changed: Callable[[], None]
    _first_seen: dict[str, Severity | None] = field(default_factory=dict)

    name = "record"

    def names(self) -> set[str]:
        return set(self.journal.records(_RESPONSE))

    def of(self, task: str) -> Response | None:
        stored = self.journal.get(_RESPONSE, task)
        return from_json(Response, stored) if stored else None

    def has(self, task: str) -> bool:
        """Also while its declaration is under way."""
        return bool(self.journal.get(_RESPONSE, task) or self.journal.get(_DECLARED, task))

    def may_page(self, task: Entry) -> bool:
        """With nobody's approval."""
        severity = task.record.severity
        return bool(severity and task.is_live and self.has(task.name) and self.settings[severity].page)

    def live(self) -> Iterator[tuple[Entry, Response]]:
        for name, stored in self.journal.records(_RESPONSE).items():
            task = None if stored["closed"] else self.graph.index.get(name)
            if task and task.is_live and task.record.severity == stored["severity"]:
                yield task, from_json(Response, stored)

    def pace(self, task: Entry) -> timedelta:
        """Zero if no update falls due by itself."""
        severity = task.record.severity if task.is_live and self.of(task.name) else None
        return timedelta(minutes=self.settings[severity].update_minutes if severity else 0)

    def is_acknowledged(self, task: Entry) -> bool:
        record = task.record
        in_command = record.commander not in ("", self.journal.get(_NOMINEE, task.name))
        return bool(record.acknowledged or in_command or self.journal.get(_ANSWERED, task.name))

    def reporter(self, task: str) -> str:
        return str((self.journal.get(_DECLARED, task) or [""])[0])

    async def declared(self, task: str, reporter: str = "") -> None:
        """Someone gave it a severity, so it is responded to however long ago it was detected."""
        await self._keep(_DECLARED, task, [reporter or self.reporter(task)], KEPT)

    async def nominate(self, task: str, person: str) -> None:
        """Being named commander in one's absence acknowledges nothing."""
        await self._keep(_NOMINEE, task, person, KEPT)

    async def answered(self, task: str, at: datetime) -> None:
        """It waits for no turn, so the ladder stops even while the model is away."""
        await self._keep(_ANSWERED, task, at.isoformat(), KEPT)

    async def _keep(self, kind: str, task: str, value: object, keep: timedelta) -> None:
        batch = self.journal.batch()
        batch.put(kind, task, value, keep=keep)
        await self.journal.commit(batch)
        self.changed()

    def due(self, now: datetime) -> list[Event]:
        index, known, events = self.graph.index, self.names(), []
        if len(names := index.names(Kind.TASK)) != len(self._first_seen):
            for name in set(names).difference(self._first_seen):
                self._first_seen[name] = page.record.severity if (page := index.get(name)) else None
        for task in index.incidents():
            old = self.of(task.name) if task.name in known else None
            if old or self._begins(task, now):
                new, values = self._brought_in_line(task, old, now)
                if values or new != old:
                    version = digest(old and old.revision, task.record, task.status, now.timestamp() // RETRY_SECONDS)
                    events.append(task_chore(self.name, task, f"{version}:{'+'.join(values)}", now))
        return events

    def next_due(self, now: datetime) -> datetime | None:
        return now + timedelta(seconds=1) if self._declaring(now) else None

    def _begins(self, task: Entry, now: datetime) -> bool:
        if not task.is_live:
            return False
        if task.imported:
            fresh = False
        elif (found := task.record.detected or task.record.started) is None:
            fresh = self._first_seen.get(task.name, task.record.severity) != task.record.severity
        else:
            fresh = now - found < RECENT
        has_channel = any(surface_kind(surface) is SurfaceKind.CHANNEL for surface in task.surfaces)
        return bool(fresh or self.journal.get(_DECLARED, task.name)) and (has_channel or not self._declaring(now))

    def _declaring(self, now: datetime) -> bool:
        jobs = self.dispatcher.jobs()
        return any(job.events[0].intent is Intent.DECLARATION and now - job.accepted < DECLARING for job in jobs)

    def _brought_in_line(self, task: Entry, old: Response | None, now: datetime) -> tuple[Response, dict[str, Value]]:
        record, values = task.record, dict[str, Value]()
        assert record.severity
        reopened = bool(old and old.closed and task.open)
        if reopened:
            values |= dict.fromkeys(name for name in ("acknowledged", "mitigated", "resolved") if getattr(record, name))
        elif task.status in _RESOLVED and not record.resolved:
            values["resolved"] = now
        if not old and not record.began:
            values["detected"] = now
        if not (record.acknowledged or reopened) and self.is_acknowledged(task):
            answered = self.journal.get(_ANSWERED, task.name)
            values["acknowledged"] = datetime.fromisoformat(answered) if answered else now
        moved = not old or reopened or old.severity is not record.severity
        pace, update = timedelta(minutes=self.settings[record.severity].update_minutes), record.next_update
        if not (task.is_live or reopened):
            values |= {"next_update": None} if update else {}
        elif pace and (not update or (old and moved and update > now + pace)):
            values["next_update"] = now + pace
        since = old.since if old and not moved else now
        return Response(record.severity, since, not (task.is_live or reopened), old.revision if old else 0), values

    async def run(self, turn: Turn) -> str:
        await turn.once("record", partial(self._write, turn))
        return "done"

    async def _write(self, turn: Turn, step: Step) -> None:
        task, now = self.graph.index.get(turn.events[0].detail.task), step.batch.now.replace(microsecond=0)
        if not (task and task.is_incident):
            return
        new, values = self._brought_in_line(task, old := self.of(task.name), now)
        operations: list[Operation] = [SetRecord(values)]
        if new.closed and task.open:
            operations.append(SetField("status", "resolved"))
        if task.record.resolved and "resolved" in values:
            line = f"- {now:%Y-%m-%d %H:%M} Reopened. It had been resolved at {written(task.record.resolved)}"
            operations.append(Append("Timeline", line))
        if values or len(operations) > 1:
            reason = f"Keep the record of {task.name}: {', '.join(values) or 'status'}"
            if not await self.pages.note(step, task.name, operations, reason, OnBehalf(turn.id)):
                return
        if old and old.closed and not new.closed:  # Whoever had it last time may be asleep now.
            step.batch.delete(_ANSWERED, task.name)
            step.batch.put(_NOMINEE, task.name, task.record.commander, keep=KEPT)
        step.batch.put(_RESPONSE, task.name, to_json(replace(new, revision=new.revision + 1)), keep=KEPT)
