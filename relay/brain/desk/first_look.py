"""What the asker hears while the model is away: search results, with no judgment and none imitated."""

import asyncio
from collections.abc import Coroutine
from dataclasses import dataclass
from typing import Any

from relay.acts.outbox import Outbox
from relay.brain.desk.code_notes import commit_row, owners_note
from relay.brain.work import Work
from relay.code import Candidate, Snapshot
from relay.code.fresh import FreshCode
from relay.core.details import StormDigest
from relay.core.errors import RelayError
from relay.core.events import Event, Intent
from relay.core.messages import Links
from relay.core.surfaces import SurfaceKind
from relay.core.text import literal
from relay.engine.turn import Step
from relay.graph import Graph, Kind
from relay.incident.alerts.storm import Digest
from relay.policy.surfaces import Surfaces

SEARCH_SECONDS = 4
FILES, FILES_WITH_HISTORY, COMMITS = 5, 3, 5


@dataclass(frozen=True)
class FirstLook:
    graph: Graph
    code: FreshCode | None
    outbox: Outbox
    surfaces: Surfaces
    has_model: bool

    async def send(self, work: Work, why: str, *, queued: bool = True) -> None:
        event, first = work.event, work.turn.events[0]
        opens_storm = isinstance(event.detail, StormDigest) and event.detail.digest == Digest.OPENING
        if not (event.addressed or opens_storm):
            if not self.surfaces.is_answered_by(first):
                return
            event = first  # A reply in Relay's own thread. What joins it later gets none.

        async def post(step: Step) -> bool:
            step.batch.log("first_look", why=why, configured=self.has_model)
            report = await self._report(work, event, why, queued)
            return bool(await self.outbox.reply(step, event, report, Links.TITLES))

        await work.turn.step(f"first-look.{event.id}", bool, post)

    async def _report(self, work: Work, event: Event, why: str, queued: bool) -> str:
        in_terminal = event.where is SurfaceKind.TERMINAL
        if work.event.external:
            return "I cannot answer just now. Your message is queued, and I will reply when I can."
        later = "" if in_terminal or not queued else " Your message is queued, and I will answer it when I can."
        # A digest of alerts opens with a paragraph of Relay's own words.
        report = event.text.partition("\n\n")[2] if event.intent is Intent.ALERT else event.text
        sections = await asyncio.gather(
            _bounded(self._code(work, report), None if in_terminal else SEARCH_SECONDS),
            _bounded(self._pages(report, Kind.TASK, "Similar tasks", 3), SEARCH_SECONDS),
            _bounded(self._pages(report, Kind.RUNBOOK, "Runbook", 1), SEARCH_SECONDS),
        )
        found = "\n\n".join(filter(None, sections)) or "Nothing in the code or the wiki matches these words."
        return f"**First look: search results, not a diagnosis.** {why}{later}\n\n{found}"

    async def _code(self, work: Work, report: str) -> str:
        code = self.code and self.code.at(work.outlook.heads)
        if not code or not (found := await code.locate(report, FILES)):
            return ""
        top = found[:FILES_WITH_HISTORY]
        logs, ownerships = await asyncio.gather(
            asyncio.gather(*(candidate.tree.log(candidate.path, limit=COMMITS) for candidate in top)),
            asyncio.gather(*(candidate.tree.owners(candidate.path) for candidate in top)),
        )
        commits = sorted({commit for log in logs for commit in log}, key=lambda commit: commit.at, reverse=True)
        owners = [
            f"- {literal(code.label(candidate.tree, candidate.path))}: {owners_note(ownership, self.graph.index)}"
            for candidate, ownership in zip(top, ownerships, strict=True)
        ]
        return "\n\n".join(
            [
                "**Likely code**\n" + "\n".join(_file_row(code, candidate) for candidate in found),
                f"**Recent commits to the first {len(top)}**\n" + "\n".join(map(commit_row, commits[:COMMITS])),
                "**Owners**\n" + "\n".join(owners),
            ]
        )

    async def _pages(self, report: str, kind: Kind, heading: str, limit: int) -> str:
        rows = [
            f"- {literal(hit.entry.title)} ({literal(', '.join(filter(None, (hit.entry.status, hit.entry.path))))}): "
            + literal(hit.entry.summary.replace("[[", "").replace("]]", ""))
            for hit in await self.graph.search(report, kind, limit)
        ]
        return f"**{heading}**\n" + "\n".join(rows) if rows else ""


async def _bounded(section: Coroutine[Any, Any, str], seconds: float | None) -> str:
    try:
        return await asyncio.wait_for(section, seconds)
    except TimeoutError:
        return "_One search took too long, and is left out._"
    except RelayError as error:
        return f"_{literal(str(error))}_"


def _file_row(code: Snapshot, found: Candidate) -> str:
    lines = found.ranges[0] if found.ranges else ()
    place = literal(code.label(found.tree, found.path) + (":{}-{}".format(*lines) if lines else ""))
    url = found.tree.permalink(found.path, *lines)
    return f"- {f'[{place}]({url})' if url else place}: {literal('; '.join(found.why))}"
