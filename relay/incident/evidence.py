"""The suspects and charts that were gathered for a task, kept as they were for whoever looks later."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from relay.code import Strength
from relay.core.changes import Change
from relay.core.charts import Chart, Marks
from relay.core.codec import from_json, to_json
from relay.core.text import cut
from relay.engine.journal import Batch, Journal
from relay.incident.changes.inquiry import Lead, Verdict, WhatChanged
from relay.policy.redaction import Redactor

KEPT = timedelta(days=365)
MOST_LEADS, MOST_CHARTS = 5, 4
_EVIDENCE = "evidence"
_IN_A_DM = "tied to what was said in a DM"


@dataclass(frozen=True, kw_only=True)
class SuspectCommit:
    sha: str
    subject: str
    author: str
    url: str
    strong: bool
    why: list[str]
    landed: datetime
    deploy: Change | None


@dataclass(frozen=True)
class SuspectChange:
    change: Change
    tie: str
    """Empty if only its time speaks against it."""


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One answer to "what changed?", without what nothing ties to the report."""

    at: datetime
    verdict: Verdict
    onset_known: bool
    commits: list[SuspectCommit]
    changes: list[SuspectChange]

    @classmethod
    def of(cls, found: WhatChanged, at: datetime) -> "Finding":
        leads = [lead for lead in found.suspects if lead.suspect.strength][:MOST_LEADS]
        shipped = [lead.deploy for lead in leads]
        near = (one for one in found.changes if (one.tie or one.just_before) and one.change not in shipped)
        changes = [SuspectChange(one.change, one.tie) for one in near][:MOST_LEADS]
        commits = list(map(_commit, leads))
        return cls(at=at, verdict=found.verdict, onset_known=found.onset_known, commits=commits, changes=changes)

    def unquoted(self) -> "Finding":
        commits = [replace(one, why=[_IN_A_DM]) for one in self.commits]
        return replace(self, commits=commits, changes=[replace(one, tie=one.tie and _IN_A_DM) for one in self.changes])

    @property
    def worth(self) -> tuple[bool, bool, datetime]:
        """A declaration's few words must not displace what an alert's graph and errors led to."""
        return self.verdict is Verdict.SUSPECTED, self.onset_known, self.at


@dataclass(frozen=True)
class Evidence:
    finding: Finding | None = None
    charts: list[Chart] = field(default_factory=list)


@dataclass(frozen=True)
class EvidenceStore:
    """By task or, for an alert that has none yet, by its surface."""

    journal: Journal
    marks: Marks
    redactor: Redactor

    def keep(self, batch: Batch, key: str, findings: Sequence[Finding], charts: Sequence[Chart]) -> None:
        if findings or charts:
            earlier = self._stored([key])
            kept = _best([*earlier, *map(Evidence, findings), Evidence(charts=list(charts))])
            batch.put(_EVIDENCE, key, self.redactor.value(to_json(kept)), keep=KEPT)

    def under(self, keys: Iterable[str]) -> Evidence:
        found = _best(self._stored(keys))
        return replace(found, charts=[chart.marked(self.marks) for chart in found.charts])

    def _stored(self, keys: Iterable[str]) -> list[Evidence]:
        return [from_json(Evidence, stored) for key in keys if (stored := self.journal.get(_EVIDENCE, key))]


def _commit(lead: Lead) -> SuspectCommit:
    suspect = lead.suspect
    return SuspectCommit(
        sha=suspect.commit.sha,
        subject=cut(suspect.commit.subject, 120),
        author=suspect.commit.author,
        url=(suspect.pull_request and suspect.pull_request.url) or suspect.commit.url or "",
        strong=suspect.strength is Strength.STRONG,
        why=suspect.why[:3],
        landed=suspect.landed,
        deploy=lead.deploy,
    )


def _best(all_of: Sequence[Evidence]) -> Evidence:
    """The best finding, and each query's latest chart."""
    finding = max(filter(None, (one.finding for one in all_of)), key=lambda one: one.worth, default=None)
    charts = sorted((chart for one in all_of for chart in one.charts), key=lambda chart: chart.end)
    return Evidence(finding, list({chart.title: chart for chart in charts}.values())[-MOST_CHARTS:])
