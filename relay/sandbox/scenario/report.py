"""The scorecard of one or more runs. Its JSON is a public format."""

from pathlib import Path
from statistics import median

from pydantic import BaseModel, Field, ValidationError, computed_field

from relay.core.errors import RelayError
from relay.core.events import Intent
from relay.sandbox.scenario.checks import Check, Verdict
from relay.sandbox.scenario.transcript import RELAY, Did, Transcript, Turn

WHOLE_PLAY = "overall"


class Result(BaseModel):
    step: str
    name: str
    passed: bool
    problem: str
    told: tuple[int, int, int] = Field(default=(0, 0, 0), exclude=True)

    @classmethod
    def of(cls, step: str, check: Check, verdict: Verdict) -> "Result":
        step, problem = step or WHOLE_PLAY, verdict.problem
        return cls(step=step, name=check.name, passed=not problem, problem=problem, told=verdict.told)


class EventCost(BaseModel):
    at: str
    step: str
    intent: str
    outcome: str
    model_calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    """In US dollars. None when the model's price is unknown."""
    seconds: float


class Spoken(BaseModel):
    at: str
    who: str
    """Empty for Relay's unseen work."""
    where: str
    text: str


class Run(BaseModel):
    passed: int
    total: int
    precision: float | None
    recall: float | None
    messages: int
    messages_to: dict[str, int] = Field(default_factory=dict)
    """The DMs, mentions and pages that each person got, the most first."""
    median_model_calls: float
    cost: float | None
    models: list[str]
    checks: list[Result]
    events: list[EventCost]
    transcript: list[Spoken]


class Rate(BaseModel):
    step: str
    name: str
    pass_rate: float
    problem: str
    """From the first run that failed it."""


class Change(BaseModel):
    step: str
    name: str
    before: float | None
    """None where that report has no such check."""
    after: float | None


class Report(BaseModel):
    scenario: str
    made: str
    method: str
    tokens_estimated: bool
    runs: list[Run] = Field(min_length=1)
    changes: list[Change] | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> int:
        """The checks that passed in every run."""
        return sum(rate.pass_rate == 1 for rate in self.checks)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def total(self) -> int:
        return self.runs[0].total

    @computed_field  # type: ignore[prop-decorator]
    @property
    def checks(self) -> list[Rate]:
        return [
            Rate(
                step=results[0].step,
                name=results[0].name,
                pass_rate=sum(result.passed for result in results) / len(results),
                problem=next((result.problem for result in results if result.problem), ""),
            )
            for results in zip(*(run.checks for run in self.runs), strict=False)
        ]

    def figures(self) -> dict[str, str]:
        """Each run's headline figures, worded."""
        estimate = " (estimate)" if self.tokens_estimated else ""
        rows = (
            {
                "Checks passed": f"{run.passed} of {run.total}",
                "Who was told: precision": "n/a" if run.precision is None else f"{run.precision:.0%}",
                "Who was told: recall": "n/a" if run.recall is None else f"{run.recall:.0%}",
                "Messages sent": str(run.messages),
                "Most to one person": next((f"{count} ({name})" for name, count in run.messages_to.items()), "n/a"),
                "Median model calls an event": f"{run.median_model_calls:g}",
                f"Cost{estimate}": dollars(run.cost),
            }
            for run in self.runs
        )
        first, *others = rows
        return {label: ", ".join(row[label] for row in (first, *others)) for label in first}

    def received(self) -> dict[str, str]:
        """How many messages each person got, in each run."""
        people = dict.fromkeys(name for run in self.runs for name in run.messages_to)
        return {name: ", ".join(str(run.messages_to.get(name, 0)) for run in self.runs) for name in people}

    def compared_with(self, earlier: "Report") -> "Report":
        before, after = ({(c.step, c.name): c.pass_rate for c in report.checks} for report in (earlier, self))
        keys = (key for key in after | before if before.get(key) != after.get(key))
        changes = [Change(step=key[0], name=key[1], before=before.get(key), after=after.get(key)) for key in keys]
        return self.model_copy(update={"changes": changes})


def dollars(cost: float | None) -> str:
    return "price unknown" if cost is None else f"${cost:.2f}"


def percent(rate: float | None) -> str:
    return "absent" if rate is None else f"{rate:.0%}"


def load_report(path: Path) -> Report:
    try:
        return Report.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError, ValidationError):
        raise RelayError(f"{path} is not a report. Give a report.json that `relay simulate` wrote.") from None


def summarise(results: list[Result], transcript: Transcript) -> Run:
    right, needless, missed = (sum(result.told[column] for result in results) for column in range(3))
    events = [_cost_of(turn) for turn in transcript.turns if turn.origin["intent"] != Intent.CHORE]
    entries = (
        (entry, "", "") if isinstance(entry, Did) else (entry, entry.who, entry.where) for entry in transcript.entries
    )
    spoken = [Spoken(at=f"{entry.at:%a %H:%M}", who=who, where=where, text=entry.text) for entry, who, where in entries]
    return Run(
        passed=sum(result.passed for result in results),
        total=len(results),
        precision=right / (right + needless) if right + needless else None,
        recall=right / (right + missed) if right + missed else None,
        messages=sum(entry.who == RELAY for entry in spoken),
        messages_to=transcript.received(transcript.sent),
        median_model_calls=median([event.model_calls for event in events if event.model_calls] or [0]),
        cost=_total([event.cost for event in events]),
        models=sorted({line["model"] for turn in transcript.turns for line in turn.of("model")}),
        checks=results,
        events=events,
        transcript=spoken,
    )


def _cost_of(turn: Turn) -> EventCost:
    calls = turn.of("model")
    return EventCost(
        at=f"{turn.at:%a %H:%M}",
        step=turn.step,
        intent=turn.origin["intent"],
        outcome=turn.outcome,
        model_calls=len(calls),
        input_tokens=sum(call["input"] + call["cache_read"] + call["cache_write"] for call in calls),
        output_tokens=sum(call["output"] for call in calls),
        cost=_total([call["cost"] for call in calls]),
        seconds=sum(line.get("seconds", 0) for line in turn.of("outcome")),
    )


def _total(costs: list[float | None]) -> float | None:
    return None if None in costs else round(sum(filter(None, costs)), 6)
