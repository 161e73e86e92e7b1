"""What code gathers on an alert or a report before anyone judges it. The desk and the first look both show this."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from relay.code import Candidate, Ownership
from relay.core.changes import service_key
from relay.core.clock import Clock
from relay.core.details import AlertFacts, StormDigest
from relay.core.errors import RelayError
from relay.core.events import Event
from relay.core.telemetry import METRIC_NAME
from relay.graph import Entry, Index
from relay.incident.changes.inquiry import Inquiry, WhatChanged
from relay.incident.changes.record import KEPT
from relay.incident.runbooks import runbook_for
from relay.incident.telemetry.survey import Survey, Surveyor

logger = logging.getLogger(__name__)

PRODUCTION_SHARE = 0.5
"""Of the time. Production comes first, because its onset and its errors are the best clues to the code."""
FILES, FILES_WITH_OWNERS, MOST_CLUES = 6, 3, 6


def service_of(event: Event) -> str:
    """That of its worst alert."""
    alerts = event.detail.alerts if isinstance(event.detail, StormDigest) else ()
    return next((alert.service for alert in alerts if alert.service), "")


@dataclass
class Gathered:
    report: str
    alerts: tuple[AlertFacts, ...]
    runbook: Entry | None
    repositories: int
    production: Survey = field(default_factory=Survey)
    changed: WhatChanged | None = None
    owners: dict[str, Ownership] = field(default_factory=dict)
    """Of the likeliest files, by label: two repositories may have the same path."""
    late: list[str] = field(default_factory=list)
    """What did not answer in time, or failed."""

    def label(self, file: Candidate) -> str:
        return f"{file.tree.name}/{file.path}" if self.repositories > 1 else file.path


@dataclass(frozen=True)
class Investigation:
    index: Index
    surveyor: Surveyor
    inquiry: Inquiry | None
    clock: Clock

    async def gather(self, event: Event, heads: Mapping[str, str], seconds: float | None) -> Gathered:
        alerts = event.detail.alerts if isinstance(event.detail, StormDigest) else ()
        report = "\n".join(f"{alert.title}\n{alert.about}" for alert in alerts) or event.text
        found = Gathered(report, alerts, runbook_for(self.index, report, alerts), len(heads))
        service = service_of(event) or self._service_named_in(report)
        seconds = seconds and seconds * self.clock.patience
        deadline = seconds and asyncio.get_running_loop().time() + seconds
        async with _best_effort(found, "the metrics and logs"), asyncio.timeout(seconds and seconds * PRODUCTION_SHARE):
            await self.surveyor.fill(found.production, alerts, service, self.clock.now())
        async with _best_effort(found, "the changes and code"), asyncio.timeout_at(deadline):
            await self._search(found, service, heads)
        return found

    async def _search(self, found: Gathered, service: str, heads: Mapping[str, str]) -> None:
        if not self.inquiry:
            return
        production, started = found.production, next((alert.started for alert in found.alerts if alert.started), None)
        onset = production.dated_by.onset if production.dated_by else started
        onset = (
            onset if onset and onset > self.clock.now() - KEPT else None
        )  # Senders spell "unset" as 1970, or year 1.
        errors = ("\n".join([one.example.message, *one.example.frames]) for one in production.new_trouble[:MOST_CLUES])
        moved = production.metrics.moved if production.metrics else ()
        names = (series.labels.get(METRIC_NAME, "") for series in moved[:MOST_CLUES] if series.marked)
        clues = "\n".join([found.report, *errors, production.trace, *names])
        found.changed = await self.inquiry.what_changed(clues, service=service, onset=onset, heads=heads, files=FILES)

        async def find_owners(file: Candidate) -> None:
            with suppress(RelayError):
                found.owners[found.label(file)] = await file.tree.owners(file.path)

        await asyncio.gather(*map(find_owners, found.changed.files[:FILES_WITH_OWNERS]))

    def _service_named_in(self, report: str) -> str:
        known = self.inquiry.deploys.known_services() if self.inquiry else set()
        return next((word for word in re.findall(r"\w[\w-]*", report[:2000]) if service_key(word) in known), "")


@asynccontextmanager
async def _best_effort(found: Gathered, what: str) -> AsyncIterator[None]:
    """An alert must reach the model whatever goes wrong in looking things up for it."""
    try:
        yield
    except Exception as error:
        if not isinstance(error, TimeoutError):
            logger.exception("Gathering %s failed.", what)
        found.late.append(what)
