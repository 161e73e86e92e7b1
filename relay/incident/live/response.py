"""Which incidents Relay is responding to, and the times of their record that follow from what happens."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property, partial

from relay.acts.pages import OnBehalf, Pages
from relay.core.codec import from_json, to_json
from relay.core.events import Event, Intent
from relay.core.platforms import Paged
from relay.core.severity import Severity
from relay.engine.dispatcher import Dispatcher
from relay.engine.journal import Journal
from relay.engine.turn import Step, Turn
from relay.graph import Append, Entry, Graph, Kind, Operation, SetField, SetRecord
from relay.graph.dates import written
from relay.graph.record import Record, Value
from relay.incident.chores import channels_of, digest, task_chore
from relay.workspace.config import SeveritySettings

KEPT = timedelta(days=365)
RECENT = timedelta(days=1)
"""An incident that was detected before that, and that nobody declares, is history."""
DECLARING = timedelta(minutes=1)
"""How long a declaration has to make its channel, before the response begins without one."""
RETRY_SECONDS = 600
"""For a page that refuses a write."""
_RESPONSE, _DECLARED, _ANSWERED, _NOMINEE, _PAGED = "response", "declared", "answered", "nominee", "paged"
REOPENED: Mapping[str, Value] = {"mitigated": None, "resolved": None}
_RESOLVED = ("resolved", "closed", "done")
_UNMITIGATED = ("", "active", "open", "investigating", "identified")


@dataclass(frozen=True)
class Response:
    severity: Severity
    since: datetime
    """When it got that severity, or was reopened."""
    closed: bool = False
    revision: int = 0
    mitigated: bool = False
    resolved: datetime | None = None
    """With `mitigated`, what the page last said, which shows whether its status or its time was then edited."""


def recorded(task: Entry, values: Mapping[str, Value]) -> list[Operation]:
    """Set these values, and the status that follows from them. A team's own word, such as `monitoring`, stands."""
    mitigated, resolved = (values.get(name, getattr(task.record, name)) for name in ("mitigated", "resolved"))
    status = task.status
    if "resolved" in values and bool(resolved) == task.open:
        status = "resolved" if resolved else "mitigated" if mitigated else "active"
    elif "mitigated" in values and status in (*_UNMITIGATED, "mitigated"):
        status = "mitigated" if mitigated else "active"
    # A time that stays keeps the form that it was typed in.
    new = {name: at for name, at in values.items() if not isinstance(at, datetime) or at != getattr(task.record, name)}
    return [SetRecord(new), *[SetField("status", status)] * (status != task.status)]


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

    @cached_property
    def watched(self) -> set[str]:
        """The tasks that have an open response, or have changed. No other costs a pass of the timers anything."""
        return self.graph.index.watch()

    def of(self, task: str) -> Response | None:
        stored = self.journal.get(_RESPONSE, task)
        return from_json(Response, stored) if stored else None

    def names(self) -> list[str]:
        """The tasks that have a response, open or closed."""
        return list(self.journal.records(_RESPONSE))

    def has(self, task: str) -> bool:
        """Also while its declaration is under way."""
        return bool(self.journal.get(_RESPONSE, task) or self.journal.get(_DECLARED, task))

    def may_page(self, task: Entry) -> bool:
        """With nobody's approval."""
        severity = task.record.severity
        return bool(severity and task.is_live and self.has(task.name) and self.settings[severity].page)

    def live(self) -> Iterator[tuple[Entry, Response]]:
        for task in filter(None, map(self.graph.index.get, sorted(self.watched))):
            response = self.of(task.name) if task.is_live else None
            if response and not response.closed and task.record.severity is response.severity:
                yield task, response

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

    async def paged(self, task: str, page: Paged) -> None:
        sent = {page.key: self.journal.clock.now()} | self.pages_for(task)
        await self._keep(_PAGED, task, to_json(sent), KEPT)

    def pages_for(self, task: str) -> dict[str, datetime]:
        """When each was sent, by its key."""
        return from_json(dict[str, datetime], self.journal.get(_PAGED, task) or {})

    async def _keep(self, kind: str, task: str, value: object, keep: timedelta) -> None:
        batch = self.journal.batch()
        batch.put(kind, task, value, keep=keep)
        await self.journal.commit(batch)
        self.watched.add(task)
        self.changed()

    def due(self, now: datetime) -> list[Event]:
        events = []
        for name in sorted(self.watched):
            task = self.graph.index.get(name)
            if task and task.kind is Kind.TASK:
                self._first_seen.setdefault(name, task.record.severity)
            if not (task and task.is_incident and ((old := self.of(name)) or self._needs_one(task, now))):
                self.watched.remove(name)
            elif old or channels_of(task) or not self._declaring(now):
                new, values = self._brought_in_line(task, old, now)
                if values or new != old:
                    version = digest(old and old.revision, task.record, task.status, now.timestamp() // RETRY_SECONDS)
                    events.append(task_chore(self.name, task, f"{version}:{'+'.join(values)}", now))
                elif new.closed:
                    self.watched.remove(name)
        return events

    def next_due(self, now: datetime) -> datetime | None:
        return now + timedelta(seconds=1) if self._declaring(now) else None

    def _needs_one(self, task: Entry, now: datetime) -> bool:
        if not task.is_live:
            return False
        if task.imported:
            fresh = False
        elif (found := task.record.detected or task.record.started) is None:
            fresh = self._first_seen.get(task.name, task.record.severity) != task.record.severity
        else:
            fresh = now - found < RECENT
        return bool(fresh or self.journal.get(_DECLARED, task.name))

    def _declaring(self, now: datetime) -> bool:
        jobs = self.dispatcher.jobs()
        return any(job.events[0].intent is Intent.DECLARATION and now - job.accepted < DECLARING for job in jobs)

    def _brought_in_line(self, task: Entry, old: Response | None, now: datetime) -> tuple[Response, dict[str, Value]]:
        record, values = task.record, dict[str, Value]()
        assert record.severity
        reopened = bool(old and old.closed and task.open)
        if reopened:
            ended = ("acknowledged", *["mitigated"] * (task.status != "mitigated"), "resolved")
            values |= dict.fromkeys(name for name in ended if getattr(record, name))
        elif task.status in _RESOLVED and not record.resolved:
            values["resolved"] = now
        elif task.is_live and (task.status in _UNMITIGATED if record.mitigated else task.status == "mitigated"):
            # The status and the time disagree, and the one that was edited wins.
            values["mitigated"] = None if old and old.mitigated else record.mitigated or now
        if not old and not record.began:
            values["detected"] = now
        if not (record.acknowledged or reopened) and self.is_acknowledged(task):
            answered = self.journal.get(_ANSWERED, task.name)
            values["acknowledged"] = datetime.fromisoformat(answered) if answered else now
        values |= self._by_page_name(record)
        moved = not old or reopened or old.severity is not record.severity
        pace, update = timedelta(minutes=self.settings[record.severity].update_minutes), record.next_update
        if not (task.is_live or reopened):
            values |= {"next_update": None} if update else {}
        elif pace and (not update or (old and moved and update > now + pace)):
            values["next_update"] = now + pace
        after = replace(record, **values)  # type: ignore[arg-type]
        return Response(
            severity=record.severity,
            since=old.since if old and not moved else now,
            closed=not (task.is_live or reopened),
            revision=old.revision if old else 0,
            mitigated=bool(after.mitigated),
            resolved=after.resolved,
        ), values

    def _by_page_name(self, record: Record) -> dict[str, Value]:
        """For holders of roles who were typed by their full name or address."""

        def named(typed: str) -> str:
            return person.name if typed and (person := self.graph.index.person_called(typed)) else typed

        found: dict[str, Value] = {
            "commander": named(record.commander),
            "roles": {role: named(holder) for role, holder in record.roles.items()},
        }
        return {name: value for name, value in found.items() if value != getattr(record, name)}

    async def run(self, turn: Turn) -> str:
        await turn.once("record", partial(self._write, turn))
        self.watched.add(turn.events[0].detail.task)
        return "done"

    async def _write(self, turn: Turn, step: Step) -> None:
        task, now = self.graph.index.get(turn.events[0].detail.task), step.batch.now.replace(microsecond=0)
        if not (task and task.is_incident):
            return
        new, values = self._brought_in_line(task, old := self.of(task.name), now)
        ending = {"resolved": task.record.resolved} if new.closed and task.open else {}
        operations = recorded(task, values | ending)
        operations += [Append("Timeline", f"- {now:%Y-%m-%d %H:%M} {line}") for line in _news(old, new)]
        if values or len(operations) > 1:
            reason = f"Keep the record of {task.name}: {', '.join(values) or 'status'}"
            if not await self.pages.note(step, task.name, operations, reason, OnBehalf(turn.id)):
                return
        if old and old.closed and not new.closed:  # Whoever had it last time may be asleep now.
            step.batch.delete(_ANSWERED, task.name)
            step.batch.delete(_PAGED, task.name)
            step.batch.put(_NOMINEE, task.name, task.record.commander, keep=KEPT)
        step.batch.put(_RESPONSE, task.name, to_json(replace(new, revision=new.revision + 1)), keep=KEPT)


def _news(old: Response | None, new: Response) -> Iterator[str]:
    """What the record is about to forget."""
    if old and old.severity is not new.severity:
        yield f"Changed from {old.severity.upper()} to {new.severity.upper()}"
    if old and old.closed and not new.closed:
        yield "Reopened" + (f". It had been resolved at {written(old.resolved)}" if old.resolved else "")
    elif old and old.mitigated and not new.mitigated:
        yield "No longer mitigated"
