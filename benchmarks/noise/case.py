"""A case's inputs. Its answers are read in scoring.py alone."""

import csv
import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, TypeVar

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, TypeAdapter

from relay.core.errors import RelayError
from relay.sandbox.alerts import SampleAlert

T = TypeVar("T")
HOUR = timedelta(hours=1)
RUNBOOK_URL = "https://wiki.example.com/runbooks/on-call"


class Page(BaseModel):
    """`related_pattern` and `recent_deploy` are left unread: they are conclusions that no alert source sends."""

    id: str
    service: str
    metric: str
    severity: str
    fired_at: AwareDatetime
    value: float
    threshold: float
    monitor: str = ""
    fired_count_last_1h: int = 1
    auto_resolved_after_s: float | None = None

    @property
    def lasted(self) -> timedelta | None:
        return None if self.auto_resolved_after_s is None else timedelta(seconds=self.auto_resolved_after_s)

    def alert(self, started: datetime, ended: datetime | None = None) -> SampleAlert:
        comparison = ">" if self.value >= self.threshold else "<"
        return SampleAlert(
            self.metric,
            started,
            labels={"service": self.service, "severity": self.severity},
            ended=ended,
            annotations={
                "description": f"{self.metric} is {self.value:.12g}, and its threshold is {self.threshold:.12g}.",
                "monitor": self.monitor,
                "runbook_url": RUNBOOK_URL,
            },
            query=f"{self.metric}{{service={json.dumps(self.service)}}} {comparison} {self.threshold:.12g}",
        )


class Incident(BaseModel):
    incident_id: str
    service: str
    metric: str
    opened_at: AwareDatetime
    status: str
    owner: str
    summary: str


class Deploy(BaseModel):
    model_config = ConfigDict(extra="allow")

    at: AwareDatetime = Field(alias="timestamp")
    service: str
    version: str = ""

    @property
    def summary(self) -> str:
        details = (f"{name}={value}" for name, value in (self.model_extra or {}).items())
        return ", ".join(filter(None, (self.version, *details))) or "Deployed"


class Point(BaseModel):
    at: AwareDatetime = Field(alias="timestamp")
    service: str
    metric: str
    value: float


@dataclass(frozen=True)
class Case:
    pages: list[Page]
    """In the order of their firing."""
    incidents: list[Incident]
    deploys: list[Deploy]
    points: list[Point]

    def earlier_firings(self, until: datetime) -> list[list[SampleAlert]]:
        """For each alert, the starts and ends of the firings that its first page counts, spread over one hour.

        Each lasts as long as that page did. For a page that never cleared the case does not say, so: half the gap.
        """
        firsts = {(page.service, page.metric, page.severity): page for page in reversed(self.pages)}
        histories = []
        for page in firsts.values():
            gap = HOUR / max(page.fired_count_last_1h, 1)
            lasted = gap / 2 if page.lasted is None else min(page.lasted, gap * 0.9)
            starts = (until - gap * back for back in range(page.fired_count_last_1h - 1, 0, -1))
            histories.append([page.alert(start, end) for start in starts for end in (None, start + lasted)])
        return histories


def find_cases(folder: Path) -> dict[str, Path]:
    """By number, since a case's name hints at its answer and a player sees the paths."""
    found = sorted(path.parent for pattern in ("pages.json", "*/pages.json") for path in folder.glob(pattern))
    if not found:
        raise RelayError(f"Neither {folder} nor any folder in it has a pages.json.")
    return {f"case-{number}": path for number, path in enumerate(found, 1)}


def load_case(folder: Path) -> Case:
    if not (pages := read(folder / "pages.json", list[Page])):
        raise RelayError(f"{folder / 'pages.json'} has no pages.")
    return Case(
        sorted(pages, key=lambda page: page.fired_at),
        read(folder / "incidents_open.json", list[Incident], []),
        read(folder / "deploys.json", list[Deploy], []),
        read(folder / "metrics.csv", list[Point], [], lambda text: list(csv.DictReader(text.splitlines()))),
    )


def read(path: Path, kind: type[T], missing: T | None = None, parse: Callable[[str], Any] = json.loads) -> T:
    if missing is not None and not path.exists():
        return missing
    try:
        return TypeAdapter(kind).validate_python(parse(path.read_text(encoding="utf-8-sig")))
    except (OSError, ValueError) as error:
        raise RelayError(f"{path} cannot be read: {error}") from None
