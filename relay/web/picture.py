"""A picture of the graph, in three columns so that no label hides another: people, tasks, and the rest."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from relay.graph import Entry, Kind

MOST_IN_A_COLUMN = 24
ROW, HEIGHT, TOP = 56, 34, 36
_COLUMNS = ((0, 190), (370, 360), (910, 250))
"""The left edge and width of each."""


@dataclass(frozen=True)
class Node:
    entry: Entry
    x: int
    y: int
    width: int

    @property
    def label(self) -> str:
        room = (self.width - 40) // 7
        return self.entry.title if len(self.entry.title) <= room else f"{self.entry.title[: room - 1]}…"


@dataclass(frozen=True)
class Edge:
    source: Node
    target: Node
    reason: str

    @property
    def path(self) -> str:
        left, right = sorted((self.source, self.target), key=lambda node: node.x)
        x, y, end = left.x + left.width, left.y + HEIGHT // 2, right.y + HEIGHT // 2
        if left.x == right.x:
            bulge = x + min(24 + abs(end - y) // 6, 56)
            return f"M{x} {y}C{bulge} {y} {bulge} {end} {x} {end}"
        middle = (x + right.x) // 2
        return f"M{x} {y}C{middle} {y} {middle} {end} {right.x} {end}"


@dataclass(frozen=True)
class Picture:
    nodes: list[Node]
    edges: list[Edge]
    height: int
    left_out: int


def draw(pages: Mapping[str, Entry], first: Sequence[str], *, only_these: bool = False) -> Picture:
    """Where there is no room for all, it shows the pages named `first`, open tasks, and what those link to."""
    named = [pages[name] for name in first if name in pages]
    pool = named if only_these else [*named, *sorted(pages.values(), key=lambda entry: not entry.open)]
    tasks = _column(pool, Kind.TASK)
    linked = [] if only_these else [pages[to.target] for task in tasks for to in task.links if to.target in pages]
    people, others = _column(linked + pool, Kind.PERSON), _column(linked + pool, Kind.NOTE, Kind.RUNBOOK)
    rows = max(len(tasks), len(people), len(others))
    nodes: dict[str, Node] = {}
    for (x, width), column in zip(_COLUMNS, (_beside(tasks, people), tasks, _beside(tasks, others)), strict=True):
        for row, entry in enumerate(column):
            nodes[entry.name] = Node(entry, x, TOP + round((row + 0.5) * rows * ROW / len(column) - ROW / 2), width)
    edges: dict[frozenset[str], Edge] = {}
    for name, node in nodes.items():
        for link in node.entry.links:
            pair = frozenset((name, link.target))
            if link.target in nodes and len(pair) == 2 and not (pair in edges and edges[pair].reason):
                edges[pair] = Edge(node, nodes[link.target], link.reason)
    left_out = len({entry.name for entry in pool}) - len(nodes)
    return Picture(list(nodes.values()), list(edges.values()), TOP + rows * ROW, left_out)


def _column(entries: Iterable[Entry], *kinds: Kind) -> list[Entry]:
    return list({entry.name: entry for entry in entries if entry.kind in kinds}.values())[:MOST_IN_A_COLUMN]


def _beside(tasks: list[Entry], column: list[Entry]) -> list[Entry]:
    """Each page near the tasks that link to it, so that few lines cross."""
    targets = [{link.target for link in task.links} for task in tasks]

    def height(entry: Entry) -> float:
        return fmean([row for row, names in enumerate(targets) if entry.name in names] or [len(tasks)])

    return sorted(column, key=height)
