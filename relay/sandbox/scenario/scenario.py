"""Reading a scenario from its file."""

import re
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, PlainValidator

from relay.core.errors import RelayError
from relay.graph.dates import read_moment
from relay.sandbox.company import Channel, Company, Person, load_company
from relay.sandbox.scenario import alert_steps, pull_steps, record_checks  # noqa: F401  (Importing adds their words.)
from relay.sandbox.scenario.chapters import Chapter
from relay.sandbox.scenario.checks import AnyCheck, Check
from relay.sandbox.scenario.document import Document, Strict
from relay.sandbox.scenario.fields import Moment, Setting, Some
from relay.sandbox.scenario.fields import Person as Handle
from relay.sandbox.scenario.metrics import Metric
from relay.sandbox.scenario.steps import AnyStep, Step
from relay.workspace import bundled
from relay.workspace.config import Config

FILE = "scenario.yaml"
EMPTY = "empty"
MOST_DAYS = 60


def _day(text: Any) -> date:
    return read_moment(str(text)).date()


class _Cast(BaseModel):
    """The part of the file that the rest is checked against."""

    company: str
    start: Annotated[date, PlainValidator(_day)]
    people: tuple[Person, ...] = ()
    channels: tuple[Channel, ...] = ()


class _File(_Cast, Strict):
    title: str
    graph: str = ""
    pages: str = ""
    settings: Config = Field(default_factory=Config)
    end: Moment | None = None
    on_call: Some[Handle] = Field(default_factory=list)
    metrics: list[Metric] = Field(default_factory=list)
    chapters: list[Chapter] = Field(default_factory=list)
    steps: list[AnyStep] = Field(min_length=1)
    checks: list[AnyCheck] = Field(default_factory=list)


@dataclass(frozen=True)
class Scenario:
    path: Path
    title: str
    company: Company
    graph: Path | None
    """None for an empty one."""
    settings: dict[str, Any]
    start: datetime
    end: datetime
    steps: list[Step]
    checks: list[Check]
    """Judged at the end."""
    on_call: list[str]
    """With anyone on it, the company has PagerDuty."""
    kernel: str | None = None
    pages: Path | None = None
    """Laid over those of `graph`."""
    metrics: list[Metric] = field(default_factory=list)
    """With any, the company has Prometheus."""
    chapters: list[Chapter] = field(default_factory=list)

    @property
    def recording(self) -> Path:
        return self.path.with_name("recording.yaml" if self.path.name == FILE else f"{self.path.stem}.recording.yaml")


def load_scenario(name_or_path: str) -> Scenario:
    document = Document(_find(name_or_path))
    cast = document.read(_Cast)
    company = _company(document, cast)
    raw = document.data.get("steps")
    steps = [step for step in raw if isinstance(step, dict)] if isinstance(raw, list) else []
    filed = (str(step.get("issue")).strip().upper() for step in steps if str(step.get("do")).lower() == "file_issue")
    issues = [issue.key for issue in company.team.issues]
    issues += [key for key in filed if re.fullmatch(rf"{re.escape(company.team.key)}-[1-9]\d{{0,8}}", key)]
    file = document.read(_File, Setting(company, cast.start, [str(step.get("id")) for step in steps], issues))
    start = datetime.combine(cast.start, time(), UTC)
    end = file.end or max((step.at for step in file.steps if step.at), default=start)
    _check_order(document, file, start, end)
    graph = document.path.parent / file.graph if file.graph else company.graph
    if file.graph not in ("", EMPTY) and not graph.is_dir():
        raise RelayError(document.mistake(["graph"], f"{graph} is not a folder; name one with pages, or `{EMPTY}`."))
    settings = file.settings.model_dump(mode="json", exclude_unset=True, exclude_none=True)
    for key in settings.keys() & {"repos", "graph"}:
        raise RelayError(document.mistake(["settings", key], f"leave `{key}` out: a scenario stays in its sandbox."))
    for number, step in enumerate(file.steps):
        table, _, key = step.needs.partition(".")
        if step.needs and not settings.get(table, {}).get(key):
            raise RelayError(
                document.mistake(["steps", number, "do"], f"this step needs `{step.needs}` in `settings`.")
            )
        paging = isinstance(step, alert_steps.OnCall | alert_steps.Acknowledge) or (
            step.when and step.when.relay == "pages"
        )
        if paging and not file.on_call:
            raise RelayError(document.mistake(["steps", number], "this step needs PagerDuty: list who is `on_call`."))
    if "github" in settings and file.settings.github.repositories != [(name := company.repository.name)]:
        raise RelayError(document.mistake(["settings", "github"], f"give `repositories: [{name}]`, the company's own."))
    pages = document.path.parent / file.pages if file.pages else None
    if pages and not pages.is_dir():
        raise RelayError(document.mistake(["pages"], f"{pages} is not a folder; name one with pages."))
    return Scenario(
        path=document.path,
        title=file.title,
        company=company,
        graph=graph if file.graph != EMPTY and graph.is_dir() else None,
        settings=settings,
        start=start,
        end=end,
        steps=file.steps,
        checks=file.checks,
        on_call=file.on_call,
        pages=pages,
        metrics=file.metrics,
        chapters=file.chapters,
    )


def _find(name_or_path: str) -> Path:
    shipped = {path.parent.name: path for path in sorted(bundled("simulations").glob(f"*/{FILE}"))}
    path = Path(name_or_path).expanduser()
    for candidate in (path, path / FILE, shipped.get(name_or_path.lower())):
        if candidate and candidate.is_file():
            return candidate
    raise RelayError(f"There is no scenario {name_or_path}. Give the path of one, or one of: {', '.join(shipped)}.")


def _company(document: Document, cast: _Cast) -> Company:
    folders = (document.path.parent / cast.company, bundled("simulations") / "companies" / cast.company.lower())
    if not (folder := next((folder for folder in folders if (folder / "company.yaml").is_file()), None)):
        raise RelayError(document.mistake(["company"], f"{folders[0]} holds no company.yaml; name a folder that does."))
    company = load_company(folder)
    people = company.people + cast.people
    for number, channel in enumerate(cast.channels):
        for stranger in set(channel.members) - {person.handle for person in people}:
            raise RelayError(document.mistake(["channels", number, "members"], f"add `{stranger}` to `people`."))
    return company.model_copy(update={"people": people, "channels": company.channels + cast.channels})


def _check_order(document: Document, file: _File, start: datetime, end: datetime) -> None:
    if (end - start).days > MOST_DAYS:
        raise RelayError(document.mistake(["start"], f"a scenario can last {MOST_DAYS} days at most; check the dates."))
    ids, latest = set(), start
    for number, step in enumerate(file.steps):
        if step.id.lower() in ids:
            raise RelayError(document.mistake(["steps", number, "id"], f"`{step.id}` is taken; choose another id."))
        if step.at and not latest <= step.at <= end:
            span = f"between {latest:%a %Y-%m-%d %H:%M} and the end, {end:%a %Y-%m-%d %H:%M}"
            raise RelayError(document.mistake(["steps", number, "at"], f"steps go in order: give a time {span}."))
        ids.add(step.id.lower())
        latest = step.at or latest
    latest = start
    for number, chapter in enumerate(file.chapters):
        if not latest < chapter.until <= end or (chapter is file.chapters[-1] and chapter.until != end):
            advice = f"chapters go in order, and the last lasts until the end, {end:%a %Y-%m-%d %H:%M}."
            raise RelayError(document.mistake(["chapters", number, "until"], advice))
        latest = chapter.until
