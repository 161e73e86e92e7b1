"""The facts behind "what happened this week?", from the graph and its history. It holds no judgment."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Generic, Literal, TypeVar

from relay.core.errors import RelayError
from relay.core.text import cut
from relay.core.viewpoint import inside, viewpoint
from relay.graph import Commitment, Entry, Graph, Kind, Record, State
from relay.graph.commitments import soonest
from relay.incident.activity import RESOLVED, Activity, activity
from relay.incident.live.status import is_over, said, state_of

T = TypeVar("T")

MOST_ROWS = 20
MOST_LINKS = 5
NOW_CHARS = 400
STALE = timedelta(days=3)
RELAY_GRACE = timedelta(minutes=5)
"""What Relay owes is dealt with when its turn begins, which takes a moment."""

_WAITING = ("blocked", "waiting")
_NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Some(Generic[T]):
    rows: list[T]
    left_out: int

    @property
    def total(self) -> int:
        return len(self.rows) + self.left_out


@dataclass(frozen=True)
class Related:
    task: str
    reason: str


@dataclass(frozen=True)
class Task:
    name: str
    title: str
    state: str
    """As its status message has it."""
    record: Record
    now: str
    at: datetime | None
    """When it was resolved or, while it is open, last changed. None if that was before the period."""
    people: Some[str]
    related: Some[Related]
    late: list[str]
    """Who holds it up."""
    private: bool

    @property
    def resolved_by_day(self) -> bool:
        return "resolved" in self.record.days_only


@dataclass(frozen=True)
class Worry:
    kind: Literal["no commander", "away", "gone", "untouched"]
    task: str
    fact: str
    """Markdown, which may hold `[[links]]`."""


@dataclass(frozen=True)
class Overview:
    since: datetime
    now: datetime
    live: Some[Task]
    """Incidents, the worst first. No other list has them."""
    waiting: Some[Task]
    in_flight: Some[Task]
    resolved: Some[Task]
    owed: Some[Commitment]
    overdue: int
    worries: Some[Worry]


def is_overdue(commitment: Commitment, now: datetime) -> bool:
    grace = timedelta() if commitment.owner else RELAY_GRACE
    return commitment.is_open and commitment.due is not None and commitment.due < now - grace


def holds_up(commitment: Commitment, now: datetime) -> bool:
    """Whether its task waits for a person. Action items hold nothing up."""
    return bool(commitment.owner) and not commitment.action and is_overdue(commitment, now)


def debtor(commitment: Commitment) -> str:
    """As Markdown."""
    return (f"[[{commitment.owner}]]" if commitment.owner else "Relay") + f" owes [[{commitment.to}]]" * bool(
        commitment.to
    )


async def overview(graph: Graph, since: datetime, now: datetime, private: Iterable[str] = ()) -> Overview:
    """`private` are the incidents that the reader is in."""
    history, index = await activity(graph, min(since, now - STALE)), graph.index
    tasks, people = [*index.entries(Kind.TASK)], index.entries(Kind.PERSON)
    tasks += (one.task for name in private if (one := graph.private.all.get(name)) and one.task)
    found = await asyncio.to_thread(_gather, tasks, people, debts(graph, private), history, since, now)
    for group in (found.live, found.waiting, found.in_flight, found.resolved):
        group.rows[:] = [await _with_whole_now(graph, task) for task in group.rows]
    return found


def debts(graph: Graph, private: Iterable[str] = ()) -> list[Commitment]:
    """Every open commitment, Relay's own too, the soonest first."""
    found = list(graph.index.commitments())
    for name in private:
        with inside(name):
            found += (one for one in graph.index.commitments() if one.task == name)
    return sorted(found, key=soonest)


def as_markdown(overview: Overview) -> str:
    def task(row: Task) -> str:
        began = row.record.began if row.record.severity and row.state not in RESOLVED else None
        at, by_day = (began, row.record.began_by_day) if began else (row.at, row.resolved_by_day)
        when = "since " * bool(began) + (f"{at:%a %d %b}" if by_day else _moment(at)) if at else ""
        late = f"waits for {' and '.join(f'[[{name}]]' for name in row.late)}" * bool(row.late)
        facts = ", ".join(filter(None, (row.state, *row.record.labels, when, late)))
        links = [f"\n  - [[{to.task}]]" + (to.reason and f": {to.reason}") for to in row.related.rows]
        more = f"\n  - and {row.related.left_out:,} more links" if row.related.left_out else ""
        return f"[[{row.name}]] {row.title} ({facts}){row.now and f': {row.now}'}{''.join(links)}{more}"

    def debt(row: Commitment) -> str:
        terms = (
            debtor(row),
            f"by {_moment(row.due)}" if row.due else row.after and f"after {row.after}",
            "overdue" * is_overdue(row, overview.now),
            row.state * (row.state is not State.OPEN),
        )
        return f"{', '.join(filter(None, terms))}, on [[{row.task}]]: {row.what}"

    return "\n\n".join(
        [
            f"From {_moment(overview.since)} to {_moment(overview.now)}.",
            _section("Live incidents", overview.live, task),
            _section("Blocked or waiting", overview.waiting, task),
            _section("In flight", overview.in_flight, task),
            _section("Resolved", overview.resolved, task),
            _section("Who owes what", overview.owed, debt),
            _section("Worth a look", overview.worries, lambda row: f"[[{row.task}]]: {row.fact}"),
        ]
    )


async def _with_whole_now(graph: Graph, task: Task) -> Task:
    """The index keeps only its opening words."""
    if task.now.endswith("…"):
        with suppress(RelayError), inside(task.name if task.private else viewpoint()):
            page = await graph.read(task.name)
            whole = await asyncio.to_thread(page.section, "Now")
            return replace(task, now=cut(" ".join(said(whole)[: 4 * NOW_CHARS].split()), NOW_CHARS) or task.now)
    return task


def _section(title: str, some: Some[T], describe: Callable[[T], str]) -> str:
    rows = [f"- {describe(row)}" for row in some.rows] + [f"- and {some.left_out:,} more, left out"] * (
        some.left_out > 0
    )
    return f"## {title}\n" + ("\n".join(rows) or "None.")


def _moment(at: datetime) -> str:
    return f"{at.astimezone(UTC):%a %d %b %H:%M} UTC"


def _some(rows: Sequence[T], most: int = MOST_ROWS) -> Some[T]:
    return Some(list(rows[:most]), max(len(rows) - most, 0))


def _gather(
    entries: Iterable[Entry],
    team: Iterable[Entry],
    commitments: list[Commitment],
    history: Activity,
    since: datetime,
    now: datetime,
) -> Overview:
    tasks, people = ({entry.name: entry for entry in group} for group in (entries, team))
    overdue = [one for one in commitments if is_overdue(one, now)]
    late: dict[str, dict[str, None]] = {}
    for one in (one for one in overdue if holds_up(one, now)):
        late.setdefault(one.task, {})[one.owner] = None

    def describe(entry: Entry, at: datetime | None) -> Task:
        # Links with a reason come last here, so that a bare mention does not replace one.
        links = sorted(entry.links, key=lambda link: bool(link.reason))
        related = {to.target: cut(to.reason, 200) for to in links if to.target in tasks and to.target != entry.name}
        named = list(dict.fromkeys(link.target for link in entry.links if link.target in people))
        return Task(
            name=entry.name,
            title=cut(entry.title, 200),
            state=state_of(entry),
            record=entry.record,
            now=said(entry.summary),
            at=at,
            people=_some(named, MOST_LINKS),
            related=_some([Related(*pair) for pair in related.items()], MOST_LINKS),
            late=[] if is_over(entry) else list(late.get(entry.name, ()))[:MOST_LINKS],
            private=entry.private,
        )

    def listed(group: Iterable[Entry], times: Mapping[str, datetime], *, worst_first: bool = False) -> Some[Task]:
        latest = sorted(group, key=lambda entry: times.get(entry.name, _NEVER), reverse=True)
        some = _some(sorted(latest, key=_badness) if worst_first else latest)
        return Some([describe(entry, times.get(entry.name)) for entry in some.rows], some.left_out)

    opened = {name: entry for name, entry in tasks.items() if not is_over(entry)}
    others = [entry for entry in opened.values() if not entry.is_incident]
    held_up = {entry.name for entry in others if entry.status in _WAITING or entry.name in late}
    ends = ((entry, _resolved_at(entry, history)) for name, entry in tasks.items() if name not in opened)
    ended = {entry.name: at for entry, at in ends if at and at >= since}
    owed = _some(commitments)
    return Overview(
        since=since,
        now=now,
        live=listed((entry for entry in opened.values() if entry.is_incident), history.touched, worst_first=True),
        waiting=listed((entry for entry in others if entry.name in held_up), history.touched),
        in_flight=listed((entry for entry in others if entry.name not in held_up), history.touched),
        resolved=listed((tasks[name] for name in ended), ended),
        owed=Some([replace(item, what=cut(item.what, 200)) for item in owed.rows], owed.left_out),
        overdue=len(overdue),
        worries=_some(list(_worries(opened, people, commitments, history, now))),
    )


def _badness(incident: Entry) -> tuple[bool, str]:
    return bool(incident.record.mitigated), incident.record.severity or ""


def _resolved_at(task: Entry, history: Activity) -> datetime | None:
    """The commit that imports an incident is not the one that resolved it."""
    at = task.record.resolved or (None if task.imported else history.resolved.get(task.name))
    return at if at and not task.merged_into and (task.open or task.status in RESOLVED) else None


def _worries(
    opened: Mapping[str, Entry],
    people: Mapping[str, Entry],
    commitments: list[Commitment],
    history: Activity,
    now: datetime,
) -> Iterator[Worry]:
    for entry in (entry for entry in opened.values() if entry.is_incident and not entry.record.commander):
        yield Worry("no commander", entry.name, "Nobody leads this incident.")
    for item in commitments:
        back = person.away_until if (person := people.get(item.owner)) else None
        if back and item.due and max(item.due, now) < back:
            yield Worry("away", item.task, f"[[{item.owner}]] is away until after this is due: {cut(item.what, 200)}")
    gone = {name for name, person in people.items() if person.status == "gone"}
    for entry in opened.values() if gone else ():
        for name in sorted(gone.intersection(link.target for link in entry.links)):
            yield Worry("gone", entry.name, f"It names [[{name}]], who has left.")
    for name in (name for name, entry in opened.items() if not entry.private):
        touched = history.touched.get(name, history.began)
        if not touched or now - touched >= STALE:
            days = (now - touched).days if touched else f"at least {STALE.days}"
            yield Worry("untouched", name, f"Open, and unchanged for {days} days.")
