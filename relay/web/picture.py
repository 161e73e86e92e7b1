"""A picture of the graph, in columns so that no label hides another: people, tasks, and the rest."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from relay.graph import Entry, Kind
from relay.web.relevance import closeness, ties

MOST_IN_A_COLUMN = 24
ROW, HEIGHT, TOP = 56, 34, 36
_COLUMNS = {"People": (0, 190), "Tasks": (370, 360), "Notes and runbooks": (910, 250)}
"""The left edge and width of each."""
_COLUMN_OF = {Kind.PERSON: 0, Kind.TASK: 1, Kind.NOTE: 2, Kind.RUNBOOK: 2}
_NARROW_WIDTH, _NARROW_ROW = 262, 44


@dataclass(frozen=True)
class Node:
    entry: Entry
    x: int
    y: int
    width: int

    @property
    def label(self) -> str:
        severity, room = self.entry.record.severity, (self.width - 40) // 7
        text = f"{severity.upper()} · {self.entry.title}" if severity else self.entry.title
        return text if len(text) <= room else f"{text[: room - 1]}…"


@dataclass(frozen=True)
class Edge:
    source: Entry
    target: Entry
    reason: str

    def other(self, entry: Entry) -> Entry:
        return self.target if entry.name == self.source.name else self.source


@dataclass(frozen=True)
class Column:
    title: str
    shown: list[Entry]
    """The most relevant first."""
    total: int

    @property
    def left_out(self) -> int:
        return self.total - len(self.shown)


@dataclass(frozen=True)
class Layout:
    nodes: dict[str, Node]
    titles: list[tuple[str, int, int]]
    width: int
    height: int

    def path(self, edge: Edge) -> str:
        left, right = sorted((self.nodes[edge.source.name], self.nodes[edge.target.name]), key=lambda node: node.x)
        x, y, end = left.x + left.width, left.y + HEIGHT // 2, right.y + HEIGHT // 2
        if left.x == right.x:
            bulge = x + min(24 + abs(end - y) // 6, 76)
            return f"M{x} {y}C{bulge} {y} {bulge} {end} {x} {end}"
        middle = (x + right.x) // 2
        return f"M{x} {y}C{middle} {y} {middle} {end} {right.x} {end}"


@dataclass(frozen=True)
class Picture:
    columns: list[Column]
    edges: list[Edge]

    def edges_of(self, entry: Entry, other: Entry | None = None) -> list[Edge]:
        """Those with a reason first."""
        ends = {entry.name, (other or entry).name}
        found = (edge for edge in self.edges if ends <= {edge.source.name, edge.target.name})
        return sorted(found, key=lambda edge: not edge.reason)

    @property
    def wide(self) -> Layout:
        people, tasks, others = (column.shown for column in self.columns)
        rows, nodes = max(len(people), len(tasks), len(others)), {}
        ordered = (self._beside(tasks, people), tasks, self._beside(tasks, others))
        for (x, width), column in zip(_COLUMNS.values(), ordered, strict=True):
            for row, entry in enumerate(column):
                nodes[entry.name] = Node(entry, x, TOP + round((row + 0.5) * rows * ROW / len(column) - ROW / 2), width)
        return Layout(nodes, [(title, x, 14) for title, (x, _) in _COLUMNS.items()], 1224, TOP + rows * ROW)

    @property
    def narrow(self) -> Layout:
        """For a phone: one column, with the links as arcs beside it."""
        people, tasks, others = self.columns
        nodes, titles, y = {}, [], 0
        for column in (column for column in (tasks, people, others) if column.shown):
            titles.append((column.title, 0, y + 16))
            y += 28
            for entry in column.shown:
                nodes[entry.name] = Node(entry, 0, y, _NARROW_WIDTH)
                y += _NARROW_ROW
        return Layout(nodes, titles, _NARROW_WIDTH + 64, y)

    def _beside(self, tasks: list[Entry], column: list[Entry]) -> list[Entry]:
        """Each page near the tasks that it is tied to, so that few lines cross."""
        rows = {task.name: row for row, task in enumerate(tasks)}

        def height(entry: Entry) -> float:
            others = (edge.other(entry).name for edge in self.edges_of(entry))
            return fmean([rows[name] for name in others if name in rows] or [len(tasks)])

        return sorted(column, key=height)


def draw(
    pages: Mapping[str, Entry], ranked: Callable[[Mapping[str, float]], list[Entry]], centre: Entry | None
) -> Picture:
    """The neighbours of `centre`. Without one, the tasks that matter most and what they are tied to."""
    if centre:
        return _picture([centre, *ranked(closeness(pages, centre))])
    tasks = ranked({name: 0 for name, entry in pages.items() if entry.kind is Kind.TASK})
    weights = Counter({name: 0 for name, entry in pages.items() if entry.kind is not Kind.TASK})
    for place, task in enumerate(tasks[:MOST_IN_A_COLUMN]):
        for name, weight in {tie.target: tie.weight for tie in reversed(list(ties(task)))}.items():
            if name in weights:
                weights[name] += weight * (2 * MOST_IN_A_COLUMN - place)
    return _picture(tasks + ranked(weights))


def _picture(entries: Sequence[Entry]) -> Picture:
    sorted_out: list[list[Entry]] = [[] for _ in _COLUMNS]
    for entry in entries:
        sorted_out[_COLUMN_OF[entry.kind]].append(entry)
    columns = [Column(name, its[:MOST_IN_A_COLUMN], len(its)) for name, its in zip(_COLUMNS, sorted_out, strict=True)]
    shown = {entry.name: entry for column in columns for entry in column.shown}
    edges: dict[frozenset[str], Edge] = {}
    for name, entry in shown.items():
        for tie in ties(entry):
            pair = frozenset((name, tie.target))
            if tie.target in shown and len(pair) == 2 and not (pair in edges and edges[pair].reason):
                edges[pair] = Edge(entry, shown[tie.target], tie.reason)
    return Picture(columns, list(edges.values()))
