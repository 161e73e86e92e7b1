"""Asking what changed."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import Field

from relay.brain.calls.call import Call
from relay.brain.calls.tool import Tool
from relay.core.errors import RelayError
from relay.graph.dates import read_moment
from relay.incident.changes.answer import worded
from relay.incident.changes.inquiry import Inquiry
from relay.incident.evidence import Finding


@dataclass(frozen=True)
class ChangeTools:
    inquiry: Inquiry

    def tools(self) -> Sequence[type[Tool]]:
        return [WhatChanged]


class WhatChanged(Tool):
    """Deploys, flags and config changes, and the commits ranked as causes of a report."""

    report: str
    service: str = ""
    onset: str = Field(default="", description="When it began")

    async def run(self, call: Call, uses: ChangeTools) -> str:
        try:
            onset = read_moment(self.onset) if self.onset.strip() else None
        except ValueError as why:
            raise RelayError(f"{why}: give the onset as 2026-03-02T09:00Z.") from None
        found = await uses.inquiry.what_changed(
            self.report, service=self.service, onset=onset, heads=call.work.outlook.heads
        )
        call.effects.findings.append(Finding.of(found, call.began))
        return worded(found, changes=15, suspects=8)
