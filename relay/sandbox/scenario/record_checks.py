"""What a scenario can expect of an incident's record and of commitments, read as Relay reads them."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from relay.core.severity import Severity
from relay.graph import Entry, Kind
from relay.graph.record import TIMES
from relay.sandbox.scenario.checks import Check, Verdict
from relay.sandbox.scenario.fields import Between, Pattern, Person, Some, StepId
from relay.sandbox.scenario.scene import Scene
from relay.workspace.config import AnyCase

Time = Annotated[Literal["started", "detected", "acknowledged", "mitigated", "resolved", "next_update"], AnyCase]


def _tasks(scene: Scene, step: str | None) -> list[Entry]:
    tasks = scene.graph.index.entries(Kind.TASK)
    return [task for task in tasks if not step or task.name in scene.tasks_of(step)]


class Incident(Check):
    """An incident's record has all of these."""

    step: StepId | None = None
    severity: Annotated[Severity, BeforeValidator(lambda text: Severity.read(str(text)))] | None = None
    commander: Person | None = None
    roles: dict[str, Person] = Field(default_factory=dict)
    services: Pattern | None = None
    customers: Pattern | None = None
    cause: Pattern | None = None
    started: Between | None = None
    detected: Between | None = None
    acknowledged: Between | None = None
    mitigated: Between | None = None
    resolved: Between | None = None
    next_update: Between | None = None
    not_yet: Some[Time] = Field(default_factory=list)

    async def judge(self, scene: Scene) -> Verdict:
        problems = [", ".join(self._faults(scene, task)) for task in _tasks(scene, self.step) if task.is_incident]
        return Verdict(min(problems, key=len, default="there is no incident"))

    def _faults(self, scene: Scene, task: Entry) -> Iterator[str]:
        record = task.record
        if self.severity and record.severity != self.severity:
            yield f"severity is {record.severity}"
        holders = {**record.roles, "commander": record.commander}
        for role, person in (self.roles | {"commander": self.commander}).items():
            if person and not scene.is_page_of(holder := holders.get(role.casefold(), ""), person):
                yield f"{role} is {holder or 'nobody'}"
        texts = {"services": ", ".join(record.services), "customers": record.customers, "cause": record.cause}
        for key, text in texts.items():
            if (pattern := getattr(self, key)) and not pattern.search(text):
                yield f"{key} is {f'“{text}”' if text else 'not set'}"
        for key in TIMES:
            span, moment = getattr(self, key), getattr(record, key)
            if (span and moment not in span) or (moment and key in self.not_yet):
                yield f"{key} is {_when(moment)}"


def _when(moment: datetime | None) -> str:
    return f"{moment:%a %Y-%m-%d %H:%M}" if moment else "not set"
