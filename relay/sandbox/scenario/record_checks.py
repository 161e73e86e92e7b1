"""What a scenario can expect of an incident's record and of commitments, read as Relay reads them."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, model_validator

from relay.core.severity import Severity
from relay.graph import Commitment, Entry, Kind, State
from relay.graph.record import TIMES
from relay.sandbox.scenario.checks import Check, Verdict
from relay.sandbox.scenario.fields import Between, Owner, Pattern, Person, Some, StepId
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


class Commitments(Check):
    """That many commitments, open or closed, have all of these."""

    step: StepId | None = None
    owner: Owner | None = None
    to: Person | None = None
    about: Pattern | None = None
    state: Some[Annotated[State, AnyCase]] = Field(default_factory=list)
    due: Between | None = None
    action: bool | None = None
    at_least: NonNegativeInt | None = None
    at_most: NonNegativeInt | None = None

    @model_validator(mode="after")
    def _can_pass_and_fail(self) -> Self:
        if (self.at_most is None and not self._least) or (self.at_most is not None and self.at_most < self._least):
            raise ValueError("give an `at_least` above 0, or an `at_most` that is no less than it.")
        return self

    @property
    def _least(self) -> int:
        return int(self.at_most != 0) if self.at_least is None else self.at_least

    async def judge(self, scene: Scene) -> Verdict:
        every = await scene.commitments_on(task.name for task in _tasks(scene, self.step))
        theirs = [each for each in every if self._is_meant(scene, each)]
        count = sum(map(self._stands_so, theirs))
        if self._least <= count and (self.at_most is None or count <= self.at_most):
            return Verdict()
        found = (f"“{each.what}” is {each.state}, and its deadline {_when(each.due)}" for each in theirs)
        return Verdict("; ".join([f"{count} such commitment(s)", *found]))

    def _is_meant(self, scene: Scene, commitment: Commitment) -> bool:
        return (
            (not self.owner or scene.is_page_of(commitment.owner, self.owner))
            and (not self.to or scene.is_page_of(commitment.to, self.to))
            and (not self.about or bool(self.about.search(commitment.what)))
        )

    def _stands_so(self, commitment: Commitment) -> bool:
        return (
            (not self.state or commitment.state in self.state)
            and (not self.due or commitment.due in self.due)
            and self.action in (None, commitment.action)
        )


def _when(moment: datetime | None) -> str:
    return f"{moment:%a %Y-%m-%d %H:%M}" if moment else "not set"
