"""Past incidents, as a new one is shown them: what fixed each, and what was left undone."""

import re
from collections.abc import Iterable

from relay.core.errors import RelayError
from relay.core.text import clipped
from relay.graph import Entry, Graph
from relay.incident.postmortem import postmortem_name

MOST_INCIDENTS = 3
_UNFINISHED = re.compile(r"^\s*[-*] \[ \] (.+)", re.MULTILINE)
_RECURRENCE = "  Reports count it, so do not reopen it. A recurrence gets its own task, with the same `cause`."


async def past_incidents(graph: Graph, tasks: Iterable[Entry]) -> str:
    rows = []
    for task in [task for task in tasks if not task.open and not task.merged_into][:MOST_INCIDENTS]:
        names = filter(graph.index.get, (task.name, postmortem_name(task.name)))
        try:
            pages = [await graph.read(name) for name in names]
        except RelayError:
            continue
        fix = " ".join((pages[0].section("Fix") or pages[0].section("Now") or task.summary).split())
        unfinished = "; ".join(item for page in pages for item in _UNFINISHED.findall(page.body))
        rows.append(f"- [[{task.name}]] {clipped(task.title, 120)}: {clipped(fix, 240)}")
        rows += [_RECURRENCE] if task.imported or task.is_incident else []
        rows += [f"  Unfinished: {clipped(unfinished, 200)}"] if unfinished else []
    return "\n".join(rows)
