"""When tasks were last changed and resolved, by the graph's history."""

import asyncio
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from weakref import WeakKeyDictionary

from relay.graph import Graph
from relay.graph.names import stem_of
from relay.graph.repository import Repository

RESOLVED = ("resolved", "closed", "done")
_COMMITS_AT_ONCE = 200
_PATCH_FACT = re.compile(
    r"^(?:(?P<sha>[0-9a-f]{40,64})$|\+\+\+ b/(?P<path>.+?)\t?$"
    rf"|(?P<sign>[+-])status:\W*(?:{'|'.join(RESOLVED)})\b)",
    re.MULTILINE | re.IGNORECASE,
)


@dataclass
class _Edit:
    """What one commit did to one task's page."""

    task: str
    resolves: int = 0


@dataclass
class Activity:
    began: datetime | None = None
    """When the graph was made, if that was within the period."""
    touched: dict[str, datetime] = field(default_factory=dict)
    resolved: dict[str, datetime] = field(default_factory=dict)


# A commit never changes, and comparing two trees of a large graph takes milliseconds.
_edits_by_commit: WeakKeyDictionary[Graph, dict[str, list[_Edit]]] = WeakKeyDictionary()


async def activity(graph: Graph, since: datetime) -> Activity:
    return await asyncio.to_thread(_history, graph.repository, since, _edits_by_commit.setdefault(graph, {}))


def _history(repository: Repository, since: datetime, known: dict[str, list[_Edit]]) -> Activity:
    listing = repository.git("log", "--reverse", "--format=%H %at %P", f"--max-age={max(int(since.timestamp()), 0)}")
    commits = [row.split() for row in listing.decode().splitlines()]
    unread = [sha for sha, *_ in commits if sha not in known]
    for start in range(0, len(unread), _COMMITS_AT_ONCE):
        known.update(_edits(repository, unread[start : start + _COMMITS_AT_ONCE]))
    history = Activity()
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
