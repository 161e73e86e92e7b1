"""A pull request's diff as the model reads it: in parts, and with what to hold it against."""

from dataclasses import dataclass

from relay.brain.work import Work
from relay.core import limits
from relay.core.errors import RelayError
from relay.core.pulls import CodeHost, Diff
from relay.core.surfaces import SurfaceKind, surface_kind
from relay.core.text import clipped
from relay.graph import Graph
from relay.incident.decisions import sources_on
from relay.policy.redaction import Redactor
from relay.policy.surfaces import Surfaces

LINE_CHARS, NOTE_CHARS = 400, 1500


@dataclass(frozen=True)
class Diffs:
    host: CodeHost | None
    surfaces: Surfaces
    graph: Graph
    redactor: Redactor

    async def of(self, work: Work, surface: str) -> Diff:
        place = await self.surfaces.place(surface)
        if not (self.host and surface_kind(place.surface) is SurfaceKind.PULL):
            raise RelayError(f"{surface} is not a pull request: write it as github:pr:<owner>/<repo>#<number>.")
        if not work.may_read(place):
            raise RelayError(f"{place.surface} is confidential, so it can only be read from there.")
        return await self.host.diff(place.surface)

    async def show(self, work: Work, surface: str, path: str, start: int) -> str:
        diff, graph = await self.of(work, surface), self.graph
        parts = [f"{surface}, head {diff.head[:10]}"]
        if task := graph.index.task_for(surface):
            sources = "\n".join(f"- {source}" for source in sources_on(await graph.read(task.name))) or "none"
            parts.append(
                "In a review, comment only where a line goes against one of these, and quote it as `source`. "
                f"If none does, call no review_pull.\n{clipped(sources, 3 * NOTE_CHARS)}"
            )
        if diff.skipped:
            parts.append(f"Skipped, so say that you did not read: {skipped_in(diff)}")
        files = [file for file in diff.files if file.path.startswith(path)]
        rows = self.redactor.text("\n".join(file.numbered() for file in files)).split("\n")
        room = limits.TOOL_OUTPUT_CHARS - sum(map(len, parts)) - 2 * NOTE_CHARS
        for number in range(max(start, 0), len(rows)):
            if (room := room - len(row := clipped(rows[number], LINE_CHARS)) - 1) < 0:
                names = clipped(", ".join(file.path for file in files), NOTE_CHARS)
                parts.append(
                    f"[{len(rows) - number:,} more rows: call again with start {number}, or a path of: {names}]"
                )
                break
            parts.append(row)
        return "\n".join(parts if files else [*parts, "No lines to show."])


def skipped_in(diff: Diff) -> str:
    return clipped("; ".join(diff.skipped), NOTE_CHARS)
