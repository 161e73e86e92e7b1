"""What code gathered on an alert or a report, as the model is shown it."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from relay.brain.desk.code_notes import owners_note, ranges_of
from relay.brain.desk.excerpts import excerpt, tagged
from relay.brain.work import Work
from relay.code.suspects.rank import Suspect
from relay.core.charts import Chart
from relay.core.details import StormDigest
from relay.core.errors import RelayError
from relay.core.events import Event, Intent
from relay.core.surfaces import SurfaceKind
from relay.core.text import clipped
from relay.graph import Graph
from relay.incident.changes.answer import worded
from relay.incident.changes.inquiry import WhatChanged
from relay.incident.changes.wording import short
from relay.incident.investigation import Gathered, Investigation
from relay.incident.runbooks import general_runbook_on_alerts
from relay.incident.telemetry.chart import chart_of
from relay.incident.telemetry.survey import Survey
from relay.policy.redaction import Redactor

SECONDS = 4
"""So that a critical alert still reaches the model within ten."""
FEWEST_WORDS = 3
DIFFS, DIFF_CHARS = 5, 1000
READING_CHARS, RUNBOOK_CHARS = 2200, 4000


def calls_for_gathering(event: Event, task: str) -> bool:
    """An alert, a declared incident, or what may be a new report. Only the model can tell a report from other talk."""
    if isinstance(event.detail, StormDigest):
        return bool(event.detail.alerts)
    if event.intent is Intent.INCIDENT:
        return True
    return not (task or event.internal or event.external) and len(event.text.split()) >= FEWEST_WORDS


def patience_for(event: Event, seconds: float) -> float | None:
    """Someone at a terminal would rather wait for a first index than go without."""
    return None if event.where is SurfaceKind.TERMINAL else seconds


@dataclass(frozen=True)
class Briefing:
    investigation: Investigation
    graph: Graph
    redactor: Redactor

    async def parts(self, work: Work, heads: dict[str, str]) -> tuple[list[str], list[Chart]]:
        if not calls_for_gathering(event := work.event, work.turn.task):
            return [], []
        found = work.gathered[event.id] = await self.investigation.gather(event, heads, patience_for(event, SECONDS))
        parts = {
            "production": _production(found.production),
            "what_changed": await _changes(found.changed, self.redactor) if found.changed else "",
            "likely_code": self._files(found),
            "runbook": await self._runbooks(found),
            "not_gathered": f"Not all could be gathered in time, so use your tools: {' and '.join(found.late)}."
            * bool(found.late),
        }
        graph = found.production.dated_by
        charts = list(filter(None, [chart_of(graph)])) if graph and found.alerts else []
        return [tagged(tag, text) for tag, text in parts.items() if text], charts

    def _files(self, found: Gathered) -> str:
        if not found.changed:
            return ""
        rows, service = [], found.changed.service
        for file in found.changed.files:
            rows.append(f"- {found.label(file)}{ranges_of(file)}: {'; '.join(file.why)}")
            rows += (
                [f"  Owners: {owners_note(found.owners[found.label(file)], self.graph.index)}"]
                if found.label(file) in found.owners
                else []
            )
        if service and service.note:
            rows.append(
                f"{service.name}: see [[{service.note}]]."
                + f" Owners: {', '.join(service.owners)}." * bool(service.owners)
            )
        return "\n".join(["Leads from a search. Read the lines before you cite them.", *rows]) if rows else ""

    async def _runbooks(self, found: Gathered) -> str:
        general = general_runbook_on_alerts(self.graph.index) if found.alerts else None
        pages = []
        for entry in filter(None, (found.runbook, general)):
            with suppress(RelayError):
                pages.append(excerpt(await self.graph.read(entry.name), RUNBOOK_CHARS))
        return "\n".join(pages)


def _production(survey: Survey) -> str:
    readings = [*survey.alerted.values(), survey.metrics, survey.logs, survey.logs_elsewhere]
    parts = [f"`{one.query}`: {clipped(one.text, READING_CHARS)}" for one in readings if one and not one.empty]
    parts += [clipped(survey.trace, READING_CHARS), *(f"Could not be read: {why}" for why in survey.failures)]
    return "\n\n".join(filter(None, parts))


async def _changes(changed: WhatChanged, redactor: Redactor) -> str:
    """With the diffs that the model would ask for next."""

    async def diff(suspect: Suspect) -> str:
        try:
            whole = await suspect.tree.patch(suspect.commit, suspect.paths[0])
        except RelayError:
            return ""
        whole = redactor.text(whole[: 10 * DIFF_CHARS])  # Before it is cut, or half a secret would not be recognised.
        others = f" (and {len(suspect.paths) - 1} more files)" * (len(suspect.paths) > 1)
        hunks = whole.rpartition("\n+++ ")[2].partition("\n")[2] if "\n+++ " in whole else ""
        return hunks and f"{short(suspect.commit.sha)} {suspect.paths[0]}{others}\n{clipped(hunks.strip(), DIFF_CHARS)}"

    # With no sign that production is in trouble, only what is tied to the report is worth the room.
    likely = [lead.suspect for lead in changed.suspects[:DIFFS] if changed.onset_known or lead.suspect.strength]
    diffs = await asyncio.gather(*(diff(suspect) for suspect in likely if suspect.paths))
    return "\n\n".join(filter(None, [worded(changed), *diffs]))
