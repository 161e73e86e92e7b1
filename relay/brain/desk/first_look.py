"""What the asker hears while the model is away: search results, with no judgment and none imitated."""

from collections.abc import Iterable
from dataclasses import dataclass

from relay.acts.outbox import Outbox
from relay.brain.desk.code_notes import owners_of
from relay.brain.desk.gathered import patience_for
from relay.brain.work import Work
from relay.code.suspects.rank import Strength
from relay.core.details import StormDigest
from relay.core.errors import RelayError
from relay.core.events import Event, Intent
from relay.core.messages import Links
from relay.core.surfaces import SurfaceKind
from relay.core.text import cut, literal
from relay.engine.turn import Step
from relay.graph import Graph, Kind
from relay.incident.alerts.storm import Digest
from relay.incident.changes.answer import basis_line, lead_line, recent_line, verdict_line
from relay.incident.changes.inquiry import Verdict, WhatChanged
from relay.incident.changes.wording import linked
from relay.incident.investigation import Gathered, Investigation
from relay.incident.telemetry.survey import Survey
from relay.policy.surfaces import Surfaces

SEARCH_SECONDS = 8
ROWS = 3


@dataclass(frozen=True)
class FirstLook:
    graph: Graph
    investigation: Investigation
    outbox: Outbox
    surfaces: Surfaces
    has_model: bool

    async def send(self, work: Work, why: str, *, queued: bool = True) -> None:
        event, first = work.event, work.turn.events[0]
        opens_storm = isinstance(event.detail, StormDigest) and event.detail.digest == Digest.OPENING
        if not (event.addressed or opens_storm or event.intent is Intent.INCIDENT):
            if not self.surfaces.is_answered_by(first):
                return
            event = first  # A reply in Relay's own thread. What joins it later gets none.

        async def post(step: Step) -> None:
            step.batch.log("first_look", why=why, configured=self.has_model)
            report = await self._report(work, event, why, queued)
            await self.outbox.reply(step, event, report, Links.TITLES)

        await work.turn.once(f"first-look.{event.id}", post)

    async def _report(self, work: Work, event: Event, why: str, queued: bool) -> str:
        in_terminal = event.where is SurfaceKind.TERMINAL
        if work.event.external:
            return "I cannot answer just now. Your message is queued, and I will reply when I can."
        later = (
            ""
            if in_terminal or not queued or event.intent is Intent.INCIDENT
            else " Your message is queued, and I will answer it when I can."
        )
        found = work.gathered.get(event.id)
        if not found or (found.late and not found.changed):
            found = await self.investigation.gather(event, work.outlook.heads, patience_for(event, SEARCH_SECONDS))
        sections = [
            _listed("Production", _production(found.production)),
            *(_changes(found.changed) if found.changed else ()),
            _listed("Likely code", self._files(found)),
            self._runbook(found),
            _listed("Similar tasks", await self._similar(found.report, work.task)),
            f"_Not all could be gathered in time: {' and '.join(found.late)}._" * bool(found.late),
        ]
        shown = "\n\n".join(filter(None, sections)) or "Nothing in the code or the wiki matches these words."
        return f"**First look: search results, not a diagnosis.** {why}{later}\n\n{shown}"

    def _files(self, found: Gathered) -> list[str]:
        rows = []
        for file in found.changed.files[:ROWS] if found.changed else ():
            lines = file.ranges[0] if file.ranges else ()
            place = literal(found.label(file) + (":{}-{}".format(*lines) if lines else ""))
            ownership = found.owners.get(found.label(file))
            owners = owners_of(ownership, self.graph.index) if ownership else ""
            why = literal("; ".join(file.why[:2]))
            rows.append(f"{linked(place, file.tree.permalink(file.path, *lines))}: {why}. {owners}".strip())
        return rows

    def _runbook(self, found: Gathered) -> str:
        if entry := found.runbook:
            return f"**Runbook:** {literal(entry.title)} ({literal(entry.path)})"
        url = next((alert.runbook_url for alert in found.alerts if alert.runbook_url.startswith("http")), "")
        return url and f"**Runbook:** {linked('the one that the alert links to', url)}"

    async def _similar(self, report: str, own: str) -> list[str]:
        try:
            hits = await self.graph.search(report, Kind.TASK, ROWS + 1)
        except RelayError:
            return []
        return [
            f"{literal(hit.entry.title)} ({literal(', '.join(filter(None, (hit.entry.status, hit.entry.path))))}): "
            + literal(hit.entry.summary.replace("[[", "").replace("]]", ""))
            for hit in hits
            if hit.entry.name != own
        ][:ROWS]


def _production(survey: Survey) -> list[str]:
    moved = [series for series in survey.dated_by.moved if series.marked] if survey.dated_by else []
    subject = cut(survey.dated_by.query, 80) if survey.dated_by else ""
    rows = [f"{series.name or subject}: {series.text}" for series in moved[:1]]
    for pattern in survey.new_trouble[: ROWS - 1]:
        entry = pattern.example
        where = f" of {entry.service}" * bool(entry.service)
        trend, count = pattern.trend.capitalize(), pattern.before + pattern.after
        rows.append(f"{trend} in the logs{where}, {count:,} time(s): {cut(entry.message, 160)}")
    failed = [f"Could not be read: {cut(why, 160)}" for why in dict.fromkeys(survey.failures)]
    return list(map(literal, [*rows, *survey.trace.splitlines()[:1], *failed[:ROWS]]))


def _changes(changed: WhatChanged) -> list[str]:
    tied = [lead for lead in changed.suspects if lead.suspect.strength]
    weak = all(lead.suspect.strength is Strength.WEAK for lead in tied)
    untied = [] if tied else changed.just_landed
    recent = [one for one in changed.changes if not one.too_late]
    return [
        verdict_line(changed) * (changed.verdict is not Verdict.SUSPECTED),
        _listed("Suspect commits" + ", weak leads" * weak, (lead_line(lead, reasons=1) for lead in tied[:ROWS])),
        _listed("Commits of the last hour", (lead_line(lead, reasons=0) for lead in untied[:ROWS])),
        _listed("Recent changes", (recent_line(one, changed) for one in recent[:ROWS])),
        basis_line(changed),
    ]


def _listed(heading: str, rows: Iterable[str]) -> str:
    listed = "\n".join(f"- {row}" for row in rows)
    return listed and f"**{heading}**\n{listed}"
