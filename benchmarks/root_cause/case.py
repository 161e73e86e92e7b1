"""A case's folder, read as it stood when the alert fired."""

import csv
import hashlib
import io
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, TypeVar

import orjson
from pydantic import AliasChoices, AwareDatetime, BaseModel, ConfigDict, Field, TypeAdapter

from relay.core.errors import RelayError

NO_COMMIT = "none"


class Record(BaseModel):
    """Fields that are not named here are kept, in `rest`."""

    model_config = ConfigDict(extra="allow")

    at: Annotated[AwareDatetime, Field(validation_alias=AliasChoices("timestamp", "start", "fired_at"))]
    service: str = ""

    @property
    def rest(self) -> dict[str, Any]:
        return self.model_extra or {}


class Alert(Record):
    monitor: str
    summary: str
    severity: str
    metric: str
    threshold: float
    observed: float


class Commit(Record):
    sha: str
    author: str
    message: str
    files_changed: list[str]
    diff: str | None = None


class Deploy(Record):
    commit_sha: str | None = None
    version: str = ""


class Flag(Record):
    flag: str
    change: str
    actor: str = ""


class Point(Record):
    metric: str
    value: float


class _Truth(BaseModel):
    root_cause_commit: str | None


R = TypeVar("R", bound=Record)
T = TypeVar("T")


@dataclass(frozen=True)
class Case:
    """All that may reach the server: neither the folder's name nor the answer is here."""

    alert: Alert
    commits: list[Commit]
    deploys: list[Deploy]
    flags: list[Flag]
    points: list[Point]
    logs: list[Record]
    spans: list[Record]
    statuses: list[Record]


def find_cases(folder: Path) -> dict[str, Path]:
    """By a code that gives nothing away, and in its order."""
    found: dict[str, Path] = {}
    for alert in sorted([*folder.glob("alert.json"), *folder.glob("*/alert.json")]):
        inputs = "".join(_read(alert.with_name(name), str) for name in ("alert.json", "commits.json"))
        if (code := hashlib.sha256(inputs.encode()).hexdigest()[:6]) in found:
            raise RelayError(f"{alert.parent} has the same alert and commits as {found[code]}: remove one.")
        found[code] = alert.parent
    if not found:
        raise RelayError(f"Neither {folder} nor a folder in it has an alert.json.")
    return dict(sorted(found.items()))


def load_case(folder: Path) -> Case:
    alert = _read(folder / "alert.json", Alert.model_validate_json)

    def records(name: str, kind: type[R], parse: Callable[[str], Any] = orjson.loads) -> list[R]:
        if not (folder / name).exists():
            return []
        rows = _read(folder / name, lambda text: list(map(TypeAdapter(kind).validate_python, parse(text))))
        return sorted((row for row in rows if row.at <= alert.at), key=_time)

    return Case(
        alert,
        records("commits.json", Commit),
        records("deploys.json", Deploy),
        records("flags.json", Flag),
        records("metrics.csv", Point, lambda text: csv.DictReader(io.StringIO(text))),
        records("logs.ndjson", Record, lambda text: [orjson.loads(line) for line in text.split("\n") if line.strip()]),
        records("traces.json", Record),
        records("status_feed.json", Record, _status_events),
    )


def culprit(folder: Path) -> str:
    return (_read(folder / "ground_truth.json", _Truth.model_validate_json).root_cause_commit or NO_COMMIT).lower()


def _status_events(text: str) -> list[dict[str, Any]]:
    feed = orjson.loads(text)
    if isinstance(feed, list):
        return feed
    about = {key: value for key, value in feed.items() if not isinstance(value, list)}
    return [about | event for value in feed.values() if isinstance(value, list) for event in value]


def _time(record: Record) -> datetime:
    return record.at


def _read(path: Path, parse: Callable[[str], T]) -> T:
    try:
        return parse(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, TypeError) as error:
        raise RelayError(f"Cannot read {path}: {' '.join(str(error).split())}") from None
