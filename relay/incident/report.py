"""What the incidents' records add up to. The command, the API and the board all give this."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from statistics import median

from pydantic import BaseModel, ConfigDict, Field

from relay.core.severity import Severity
from relay.graph import Entry, Kind, Record
from relay.graph.commitments import Commitment
from relay.graph.dates import written

_TIMES = ("started", "detected", "mitigated", "resolved")
_IGNORED = re.compile(r"[\s_.,\[\]-]+")
_FORMULA = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


class _Shape(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Incident(_Shape):
    name: str
    title: str
    severity: Severity | None = Field(description="Null only for an imported incident that had none")
    status: str
    commander: str
    services: list[str]
    cause: str
    started: datetime | None
    detected: datetime | None
    mitigated: datetime | None
    resolved: datetime | None
    minutes_to_mitigate: int | None = Field(description="From `started`, else `detected`. Null when unknown")
    minutes_to_resolve: int | None


class Group(_Shape):
    name: str | None = Field(description="The severity, service or cause. Null for the incidents that have none")
    count: int
    median_minutes_to_mitigate: int | None = Field(description="Of the incidents for which it is known")
    median_minutes_to_resolve: int | None
    incidents: list[str]


class OverdueAction(_Shape):
    task: str
    what: str
    owner: str = Field(description="Empty for Relay")
    due: datetime
    days_overdue: int
    issue: str


class Doubt(_Shape):
    task: str
    why: str


class Report(_Shape):
    since: datetime | None
    until: datetime
    incidents: list[Incident] = Field(description="Newest first")
    by_severity: list[Group]
    by_service: list[Group]
    repeat_causes: list[Group]
    overdue_actions: list[OverdueAction] = Field(description="Whenever their incident was")
    warnings: list[Doubt] = Field(description="What was left out or could not be counted")


def report(
    pages: Iterable[Entry],
    commitments: Iterable[Commitment],
    now: datetime,
    days: int | None,
    *,
    since: datetime | None = None,
    before: datetime | None = None,
) -> Report:
    """Of the last `days`, or else from `since`. An open incident with no times counts as one of this moment."""

    def in_period(task: Entry) -> bool:
        if not (at := date_of(task.record, (since or before or now).tzinfo)) and not task.open:
            return True  # It is counted, or else named in a warning.
        return (not since or (at or now) >= since) and (not before or (at or now) < before)

    tasks = {page.name: page for page in pages if page.kind is Kind.TASK and not page.private}
    since = now - timedelta(days=days) if days else since
    recent = [task for task in tasks.values() if _is_expected(task) and in_period(task)]
    recent.sort(key=lambda task: (now - (date_of(task.record) or now), task.name))
    left_out = {task.name: why for task in recent if (why := _why_not(task, tasks, bounded=bool(since or before)))}
    counted = [task for task in recent if _is_reported(task) and task.name not in left_out]
    incidents = list(map(_incident, counted))
    doubts = [
        *left_out.items(),
        *((one.name, why) for one in incidents for why in _faults(tasks[one.name].record, one)),
    ]
    return Report(
        since=since,
        until=min(before or now, now),
        incidents=incidents,
        by_severity=sorted(_groups(incidents, lambda one: [one.severity or ""]), key=lambda group: group.name or "~"),
        by_service=_groups(incidents, lambda one: one.services or [""]),
        repeat_causes=[
            group for group in _groups(incidents, lambda one: [one.cause]) if group.name and group.count > 1
        ],
        overdue_actions=_overdue((one for one in commitments if {one.page, one.task} <= tasks.keys()), now),
        warnings=[Doubt(task=task, why=why) for task, why in doubts],
    )


def as_csv(report: Report) -> str:
    """A row for each incident, from which a spreadsheet can make the other tables."""
    repeats = {name: group.count for group in report.repeat_causes for name in group.incidents}
    overdue = Counter(action.task for action in report.overdue_actions)
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow([*Incident.model_fields, "incidents_with_this_cause", "overdue_actions"])
    for one in report.incidents:
        counts = repeats.get(one.name, 1) if one.cause else None, overdue[one.name]
        writer.writerow(map(_cell, [*one.model_dump(mode="json").values(), *counts]))
    return text.getvalue()


def _cell(value: object) -> object:
    if not isinstance(value, str | list):
        return value
    text = " ".join((", ".join(value) if isinstance(value, list) else value).split())
    text = re.sub(r"[\x00-\x1f\x7f-\x9f]", "\N{REPLACEMENT CHARACTER}", text)
    return f"'{text}" if text.startswith(_FORMULA) else text


def date_of(record: Record, zone: tzinfo | None = UTC) -> datetime | None:
    """What puts an incident in a period. A day with no time is that day in every zone."""
    for name in ("started", "detected", "acknowledged", "mitigated", "resolved"):
        if isinstance(at := getattr(record, name), datetime):
            return at.replace(tzinfo=zone) if name in record.days_only else at
    return None


def _is_reported(task: Entry) -> bool:
    """Many past post-mortems give no severity, and were incidents all the same."""
    return task.is_incident or bool(task.imported and not task.merged_into)


def _is_expected(task: Entry) -> bool:
    return bool(task.record.severity or task.imported or "severity" in task.record.unread)


def _why_not(task: Entry, tasks: dict[str, Entry], *, bounded: bool) -> str:
    if _is_reported(task):
        undated = bounded and not task.open and not date_of(task.record)
        return "Not counted: it has no times, so it is in no period." if undated else ""
    if not task.merged_into:
        return "Not counted: its severity is not sev1, sev2, sev3 or sev4." * ("severity" in task.record.unread)
    into = tasks.get(task.merged_into)
    if task.record.severity and into and not (_is_reported(into) or into.merged_into):
        return f"Not counted: it was merged into {into.name}, which has no severity."
    return ""


def _incident(task: Entry) -> Incident:
    record = task.record
    return Incident(
        name=task.name,
        title=task.title,
        severity=record.severity,
        status=task.status,
        commander=record.commander,
        services=list(record.services),
        cause=record.cause,
        **{name: getattr(record, name) for name in _TIMES},
        minutes_to_mitigate=minutes_to(record, "mitigated"),
        minutes_to_resolve=minutes_to(record, "resolved"),
    )


def minutes_to(record: Record, end: str) -> int | None:
    if not (record.began and (at := getattr(record, end))) or _obstacle(record, end):
        return None
    return _whole((at - record.began).total_seconds() / 60)


def _obstacle(record: Record, end: str) -> str:
    """Why two times that are both written give no duration."""
    start, at = "started" if record.started else "detected", getattr(record, end)
    if not (record.began and at):
        return ""
    if vague := [name for name in (start, end) if name in record.days_only]:
        return f"`{vague[0]}` is a day with no time."
    return f"`{end}` ({written(at)}) is before `{start}` ({written(record.began)})." if at < record.began else ""


def _faults(record: Record, incident: Incident) -> Iterator[str]:
    yield from (f"`{name}` cannot be read as a time: see `relay check`." for name in _TIMES if name in record.unread)
    to_mitigate, to_resolve = incident.minutes_to_mitigate, incident.minutes_to_resolve
    if to_mitigate is None or to_resolve is None:
        yield from dict.fromkeys(filter(None, (_obstacle(record, end) for end in ("mitigated", "resolved"))))
    elif to_resolve < to_mitigate:
        yield "`resolved` is before `mitigated`. Both are counted as written."


def _groups(incidents: Sequence[Incident], names: Callable[[Incident], Iterable[str]]) -> list[Group]:
    """The largest first, each under its latest spelling."""
    members: defaultdict[str, list[Incident]] = defaultdict(list)
    spellings: dict[str, str] = {}
    for incident in incidents:
        for key, name in {_IGNORED.sub("", name.casefold()): name for name in names(incident)}.items():
            members[key].append(incident)
            spellings.setdefault(key, name)
    return [
        summary(group, spellings[key])
        for key, group in sorted(members.items(), key=lambda item: (not item[0], -len(item[1]), item[0]))
    ]


def summary(incidents: Sequence[Incident], name: str = "") -> Group:
    return Group(
        name=name or None,
        count=len(incidents),
        median_minutes_to_mitigate=_median(one.minutes_to_mitigate for one in incidents),
        median_minutes_to_resolve=_median(one.minutes_to_resolve for one in incidents),
        incidents=[one.name for one in incidents],
    )


def _median(minutes: Iterable[int | None]) -> int | None:
    known = [one for one in minutes if one is not None]
    return _whole(median(known)) if known else None


def _whole(minutes: float) -> int:
    return int(minutes + 0.5)


def _overdue(commitments: Iterable[Commitment], now: datetime) -> list[OverdueAction]:
    late = (
        OverdueAction(
            task=one.task,
            what=one.what,
            owner=one.owner,
            due=one.due,
            days_overdue=(now - one.due).days,
            issue=one.issue,
        )
        for one in commitments
        if one.action and one.due and one.due < now
    )
    return sorted(late, key=lambda action: action.due)
