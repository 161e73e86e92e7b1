"""Whether someone may be disturbed now, and who stands in for them."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from relay.graph import Entry, Index, Kind


class Why(StrEnum):
    GONE = "has left"
    ABSENT = "is away"
    MUTED = "asked to hear no more of this task"
    OFF_HOURS = "is outside working hours"


@dataclass
class Unavailable(Exception):
    person: Entry
    why: Why
    until: datetime | None = None
    cover: Entry | None = None

    @property
    def state(self) -> str:
        until = f" until {self.until:%Y-%m-%dT%H:%MZ}" if self.until else ""
        return f"{self.why}{until}" + (f"; [[{self.cover.name}]] covers" if self.cover else "")

    def __str__(self) -> str:
        return f"[[{self.person.name}]] {self.state}"


def is_absent(person: Entry, now: datetime) -> bool:
    return bool(person.away_until and now < person.away_until)


def has_muted(index: Index, person: Entry, task: Entry) -> bool:
    return person.name in index.muted_on(task)


def instead_of(index: Index, person: Entry, now: datetime) -> Entry | None:
    """The person; or, while they are away or gone, the first along their chain of cover who is here."""
    seen: set[str] = set()
    one: Entry | None = person
    while one and one.kind is Kind.PERSON and one.name not in seen:
        if one.status != "gone" and not is_absent(one, now):
            return one
        seen.add(one.name)
        one = index.person_called(one.cover) if one.cover else None
    return None


def next_at_work(person: Entry, moment: datetime) -> datetime:
    moment = max(moment, person.away_until or moment)
    return (person.hours and person.hours.next_start(moment)) or moment


def unavailable(
    index: Index, person: Entry, now: datetime, task: Entry | None = None, *, urgent: bool = False
) -> Unavailable | None:
    """Urgency passes working hours and a wish to hear no more. It passes an absence only if nobody covers."""
    here = instead_of(index, person, now)
    if person.status == "gone":
        return Unavailable(person, Why.GONE, cover=here)
    if is_absent(person, now) and (here or not urgent):
        return Unavailable(person, Why.ABSENT, next_at_work(person, now), here)
    if urgent:
        return None
    if task and has_muted(index, person, task):
        return Unavailable(person, Why.MUTED)
    if task and task.is_live and person.name in (task.record.commander, *task.record.roles.values()):
        return None
    return Unavailable(person, Why.OFF_HOURS, until) if (until := next_at_work(person, now)) > now else None


@dataclass(frozen=True)
class Attention:
    """What a message asks of people: a DM must reach someone who is available, and a mention pings nobody else."""

    task: str
    present: Collection[str]
    """Who has just spoken, and so may be answered."""
    recipient: Entry | None = None
    urgent: bool = False
    any_hour: bool = False

    def refusal(self, index: Index, person: Entry, now: datetime) -> Unavailable | None:
        if person.kind is not Kind.PERSON or person.name in self.present:
            return None
        held = unavailable(index, person, now, index.get(self.task), urgent=self.urgent)
        return None if held and held.why is Why.OFF_HOURS and self.any_hour else held
