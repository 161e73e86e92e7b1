"""The facts behind "what happened this week?", from the graph and its history. It holds no judgment."""

import asyncio
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Generic, Literal, TypeVar
from weakref import WeakKeyDictionary

from relay.core.errors import RelayError
from relay.graph import Commitment, Entry, Graph, Kind, State
from relay.graph.names import stem_of
from relay.graph.repository import Repository

T = TypeVar("T")

MOST_ROWS = 20
MOST_LINKS = 5
NOW_CHARS = 400
STALE = timedelta(days=3)
OVERDUE = timedelta(minutes=5)
"""A commitment is dealt with when its turn begins, which takes a moment."""

_SHIPPED = ("resolved", "closed", "done")
_WAITING = ("blocked", "waiting")
_COMMITS_AT_ONCE = 200
_PATCH_FACT = re.compile(
    r"^(?:(?P<sha>[0-9a-f]{40,64})$|\+\+\+ b/(?P<path>.+?)\t?$"
    rf"|(?P<sign>[+-])status:\W*(?:{'|'.join(_SHIPPED)})\b)",
    re.MULTILINE | re.IGNORECASE,
)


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
    status: str
    now: str
    at: datetime | None
    """When it was resolved or, while it is open, last changed. None if that was before the period."""
    people: Some[str]
    related: Some[Related]
    labels: Sequence[str] = ()
    """Its severity and commander."""


@dataclass(frozen=True)
class Worry:
    kind: Literal["overdue", "unanswered", "gone", "untouched"]
    task: str
    fact: str
    """Markdown, which may hold `[[links]]`."""


@dataclass(frozen=True)
class Overview:
    since: datetime
    now: datetime
    shipped: Some[Task]
    in_flight: Some[Task]
    waiting: Some[Task]
    owed: Some[Commitment]
    worries: Some[Worry]


@dataclass
class _Edit:
    """What one commit did to one task's page."""

    task: str
    resolves: int = 0


@dataclass
class _History:
    began: datetime | None = None
    """When the graph was made, if that was within the period."""
    touched: dict[str, datetime] = field(default_factory=dict)
    resolved: dict[str, datetime] = field(default_factory=dict)


# A commit never changes, and comparing two trees of a large graph takes milliseconds.
_edits_by_commit: WeakKeyDictionary[Graph, dict[str, list[_Edit]]] = WeakKeyDictionary()


async def overview(graph: Graph, since: datetime, now: datetime) -> Overview:
    known = _edits_by_commit.setdefault(graph, {})
    history = await asyncio.to_thread(_history, graph.repository, min(since, now - STALE), known)
    index = graph.index
    tasks, people = index.entries(Kind.TASK), index.entries(Kind.PERSON)
    found = await asyncio.to_thread(_gather, tasks, people, list(index.commitments()), history, since, now)
    for group in (found.shipped, found.in_flight, found.waiting):
        group.rows[:] = [await _with_whole_now(graph, task) for task in group.rows]
    return found


def as_markdown(overview: Overview) -> str:
    def task(row: Task) -> str:
        facts = ", ".join(filter(None, (row.status, *row.labels, _moment(row.at) if row.at else "")))
        links = [f"\n  - [[{to.task}]]" + (to.reason and f": {to.reason}") for to in row.related.rows]
        more = f"\n  - and {row.related.left_out:,} more links" if row.related.left_out else ""
        return f"[[{row.name}]] {row.title}{facts and f' ({facts})'}{row.now and f': {row.now}'}{''.join(links)}{more}"

    def debt(row: Commitment) -> str:
        return f"[[{row.owner}]]{f', by {_moment(row.due)}' if row.due else ''}, on [[{row.task}]]: {row.what}"

    return "\n\n".join(
        [
            f"From {_moment(overview.since)} to {_moment(overview.now)}.",
            _section("Shipped", overview.shipped, task),
            _section("In flight", overview.in_flight, task),
            _section("Blocked or waiting", overview.waiting, task),
            _section("Who owes what", overview.owed, debt),
            _section("Worth a look", overview.worries, lambda row: f"[[{row.task}]]: {row.fact}"),
        ]
    )


async def _with_whole_now(graph: Graph, task: Task) -> Task:
    """The index keeps only its opening words."""
    if task.now.endswith("…"):
        with suppress(RelayError):
            page = await graph.read(task.name)
            whole = await asyncio.to_thread(page.section, "Now")
            return replace(task, now=_short(" ".join(whole[: 4 * NOW_CHARS].split()), NOW_CHARS) or task.now)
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


def _short(text: str, most: int = 200) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _gather(
    entries: Iterable[Entry],
    team: Iterable[Entry],
    commitments: list[Commitment],
    history: _History,
    since: datetime,
    now: datetime,
) -> Overview:
    tasks, people = ({entry.name: entry for entry in group} for group in (entries, team))

    def describe(entry: Entry, at: datetime | None) -> Task:
        # Links with a reason come last here, so that a bare mention does not replace one.
        links = sorted(entry.links, key=lambda link: bool(link.reason))
        related = {to.target: _short(to.reason) for to in links if to.target in tasks and to.target != entry.name}
        named = list(dict.fromkeys(link.target for link in entry.links if link.target in people))
        linked = _some([Related(*pair) for pair in related.items()], MOST_LINKS)
        title, some = _short(entry.title), _some(named, MOST_LINKS)
        return Task(entry.name, title, entry.status, entry.summary, at, some, linked, entry.record.labels)

    def latest(group: Iterable[Entry], times: Mapping[str, datetime]) -> Some[Task]:
        never = datetime.min.replace(tzinfo=UTC)
        some = _some(sorted(group, key=lambda entry: times.get(entry.name, never), reverse=True))
        return Some([describe(entry, times.get(entry.name)) for entry in some.rows], some.left_out)

    opened = {name: entry for name, entry in tasks.items() if entry.open}
    # The commit that imports an incident is not the one that resolved it.
    ends = {
        name: tasks[name].record.resolved if tasks[name].imported else at
        for name, at in history.resolved.items()
        if name in tasks
    }
    ended = {name: at for name, at in ends.items() if at and at >= since}
    resolved = (tasks[name] for name in ended)
    owed = _some([item for item in commitments if item.owner])
    return Overview(
        since=since,
        now=now,
        shipped=latest((entry for entry in resolved if entry.status in _SHIPPED), ended),
        in_flight=latest((entry for entry in opened.values() if entry.status not in _WAITING), history.touched),
        waiting=latest((entry for entry in opened.values() if entry.status in _WAITING), history.touched),
        owed=Some([replace(item, what=_short(item.what)) for item in owed.rows], owed.left_out),
        worries=_some(list(_worries(opened, people, commitments, history, now))),
    )


def _worries(
    opened: Mapping[str, Entry],
    people: Mapping[str, Entry],
    commitments: list[Commitment],
    history: _History,
    now: datetime,
) -> Iterator[Worry]:
    for item in commitments:
        if not item.due or item.due >= now - OVERDUE:
            continue
        if item.owner:
            chased = f", and was {item.state}" * (item.state is not State.OPEN)
            fact = f"[[{item.owner}]] owed this by {_moment(item.due)}{chased}: {_short(item.what)}"
            yield Worry("unanswered", item.task, fact)
        else:
            yield Worry("overdue", item.task, f"Relay owed this by {_moment(item.due)}: {_short(item.what)}")
    gone = {name for name, person in people.items() if person.status == "gone"}
    for entry in opened.values() if gone else ():
        for name in sorted(gone.intersection(link.target for link in entry.links)):
            yield Worry("gone", entry.name, f"It names [[{name}]], who has left.")
    for name in opened:
        touched = history.touched.get(name, history.began)
        if not touched or now - touched >= STALE:
            days = (now - touched).days if touched else f"at least {STALE.days}"
            yield Worry("untouched", name, f"Open, and unchanged for {days} days.")


def _history(repository: Repository, since: datetime, known: dict[str, list[_Edit]]) -> _History:
    listing = repository.git("log", "--reverse", "--format=%H %at %P", f"--max-age={max(int(since.timestamp()), 0)}")
    commits = [row.split() for row in listing.decode().splitlines()]
    unread = [sha for sha, *_ in commits if sha not in known]
    for start in range(0, len(unread), _COMMITS_AT_ONCE):
        known.update(_edits(repository, unread[start : start + _COMMITS_AT_ONCE]))
    history = _History()
    for sha, seconds, *parents in commits:
        at = datetime.fromtimestamp(int(seconds), UTC)
        history.began = history.began if parents else at
        for edit in known[sha]:
            history.touched[edit.task] = at
            if edit.resolves > 0:
                history.resolved[edit.task] = at
    return history


def _edits(repository: Repository, shas: list[str]) -> dict[str, list[_Edit]]:
    """The first commit has none: the tasks that a graph starts with were not resolved by it."""
    command = ("-c", "core.quotePath=false", "diff-tree", "--stdin", "-r", "-U0", "-M100%", "--", "graph/tasks")
    patches = repository.git(*command, stdin="\n".join([*shas, ""]).encode()).decode(errors="replace")
    found: dict[str, list[_Edit]] = {sha: [] for sha in shas}
    edits, edit = list[_Edit](), _Edit("")
    for line in patches.split("\n"):
        if line.startswith("diff --git"):
            edit = _Edit("")
        elif not (fact := _PATCH_FACT.match(line)):
            continue
        elif fact["sha"]:
            edits = found[fact["sha"]]
        elif fact["path"]:
            edits.append(edit := _Edit(stem_of(fact["path"])))
        else:
            edit.resolves += 1 if fact["sign"] == "+" else -1
    return found
