"""One storm of alerts: what is kept about it, and when the brain hears of it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import TypeAlias

from pydantic import BaseModel, Field

from relay.core.details import AlertFacts
from relay.core.events import Audience, Event
from relay.core.surfaces import Surface
from relay.graph import Entry

LULL = timedelta(seconds=2)
"""The opening digest waits for a pause this long, so that it has the whole of a burst,"""
LONGEST_WAIT = timedelta(seconds=7)
"""but no longer than this, which leaves time to lay the desk within ten seconds."""
CRITICAL_WAIT = timedelta(seconds=3)
"""Or than this with a critical alert, since gathering for the desk takes time too."""
INTAKE = timedelta(minutes=25)
"""How long after its first alert a storm takes in others."""
PACE = timedelta(minutes=15)
"""What can wait does so for this long after a digest, and then shares a turn."""
CALM = timedelta(minutes=30)
"""Firing again sooner than this after resolving is a flap. Longer than INTAKE, so that the all-clear comes last."""
REPEATS_WITHIN = timedelta(hours=6)
"""An unresolved alert that is silent for longer has ended unannounced. Senders commonly repeat every four hours."""

CoverOf: TypeAlias = Callable[[AlertFacts], str]
"""The open task that covers an alert, if any does."""


class Digest(StrEnum):
    OPENING = "opening"
    UPDATE = "update"
    STILL_FIRING = "still-firing"
    REMINDER = "reminder"  # The same, of an alert that has never been seen to clear.
    NOT_BACK = "not-back"
    ALL_CLEAR = "all-clear"


class Member(BaseModel):
    """One alert in one storm."""

    number: int
    text: str
    episode: Surface
    fired: datetime
    """When its latest episode began, by the source's word."""
    heard: datetime
    firing: bool = True
    earlier: str = ""
    identity: str = ""
    facts: AlertFacts = AlertFacts()
    untold: bool | None = None
    """No digest has shown it. None where only `Storm.reported` says."""
    overdue: datetime | None = None
    """When it will have fired for too long to be passing."""
    cleared_before: bool = False
    muted: bool = False
    """A task's cover has kept it from the brain."""
    former_task: str = ""
    """The task that it had before it turned critical."""
    blip: bool = False
    """It is not severe and has always cleared quickly, so it is no news until it is overdue."""
    cleared: bool = False
    """Its all-clear has been dealt with."""
    second_look: datetime | None = None
    """When its graph is read, to see whether that recovered too."""
    lingering: str = ""
    """What its graph showed then, if it had not."""

    @property
    def critical(self) -> bool:
        return self.facts.severity == "critical"


class Storm(BaseModel):
    first: Event
    began: datetime
    changed: datetime
    alerts: int = 0
    repeats: int = 0
    reported: int = Field(default=0, alias="told")
    """How many alerts it had at its last digest."""
    over: bool = False
    opens: datetime | None = None
    """For a storm of alerts that can wait: the earliest that the brain hears of it."""
    looks: int = 0
    critical: dict[str, int] = Field(default_factory=dict)
    """How many critical alerts are firing, by subject."""
    muted: list[tuple[str, str]] = Field(default_factory=list)
    """The service and name of the firing alerts that only a task's cover keeps from the brain."""
    spilled: bool = False
    """Its last digest could not hold all the news."""
    rechecked: dict[str, datetime] = Field(default_factory=dict)
    """When the brain was last told that an alert of this name was not over."""

    @property
    def id(self) -> str:
        return self.first.id

    @property
    def circle(self) -> str:
        return circle_of(self.first)

    @property
    def gathering(self) -> bool:
        """Its opening digest is seconds away."""
        return not (self.reported or self.opens)

    @property
    def rested(self) -> datetime:
        """The earliest that the brain is asked to look again."""
        return max(self.rechecked.values()) + PACE if self.rechecked else self.began


def circle_of(alert: Event) -> str:
    """What a private or shared channel sees must not mix with what the team does. Empty for the team."""
    return "" if alert.audience is Audience.TEAM else f"{alert.audience}:{alert.room}"


@dataclass(frozen=True)
class Due:
    """A digest that the brain is owed, unless something changes first."""

    kind: Digest
    at: datetime
    members: Sequence[Member]
    task: str = ""


def next_digest(storm: Storm, members: Sequence[Member], bound: Entry | None, cover_of: CoverOf) -> Due | None:
    """`bound` is the task of the storm's surface."""
    covers = {member.number: cover_of(member.facts) for member in members}
    taken = takes_all(bound)
    owed = [
        *_not_back(storm, [each for each in members if each.untold and each.lingering and not covers[each.number]]),
        *_news(storm, [each for each in members if each.untold and (storm.gathering or not covers[each.number])]),
        *_still_firing(storm, [each for each in members if not (each.untold or taken or covers[each.number])]),
        *_all_clears(members, lambda each: covers[each.number] or (bound.name if bound else each.former_task)),
    ]
    return min(owed, key=lambda due: due.at, default=None)


def takes_all(bound: Entry | None) -> bool:
    """A task that does not say what it covers is about the whole storm."""
    return bool(bound and bound.open and not bound.covers)


def _not_back(storm: Storm, lingering: Sequence[Member]) -> Iterator[Due]:
    if lingering:
        yield Due(Digest.NOT_BACK, storm.rested, lingering)


def _news(storm: Storm, untold: Sequence[Member]) -> Iterator[Due]:
    if storm.gathering and untold:
        longest = CRITICAL_WAIT if any(each.critical for each in untold) else LONGEST_WAIT
        yield Due(Digest.OPENING, min(storm.changed + LULL, storm.began + longest), untold)
    # Whatever has waited and cleared meanwhile is shown with other news, but is none by itself.
    elif moments := [_news_at(storm, each) for each in untold if each.firing or _still_matters(storm, each)]:
        yield Due(Digest.UPDATE if storm.reported else Digest.OPENING, min(moments), untold)


def _still_matters(storm: Storm, cleared: Member) -> bool:
    return storm.spilled or (cleared.critical and not cleared.muted)


def _news_at(storm: Storm, member: Member) -> datetime:
    if storm.spilled or member.muted:
        return storm.began
    turn = storm.began + INTAKE if storm.reported else max(storm.opens or storm.began, member.fired + LULL)
    return max(turn, member.overdue) if member.blip and member.overdue else turn


def _still_firing(storm: Storm, unattended: Sequence[Member]) -> Iterator[Due]:
    """The brain may have let an alert pass in the hope that it clears, and a flap gets no turn."""
    rested, overdue = storm.rested, []
    for member in unattended:
        if member.firing and member.overdue:
            last = storm.rechecked.get(member.facts.name)
            overdue.append((max(member.overdue, rested, last + REPEATS_WITHIN if last else rested), member))
    if overdue:
        at = min(moment for moment, _ in overdue)
        names = {member.facts.name for moment, member in overdue if moment == at}
        members = [member for _, member in overdue if member.facts.name in names]
        yield Due(Digest.STILL_FIRING if any(each.cleared_before for each in members) else Digest.REMINDER, at, members)


def _all_clears(members: Sequence[Member], task_of: Callable[[Member], str]) -> Iterator[Due]:
    shares: dict[str, list[Member]] = {}
    for member in members:
        shares.setdefault(task_of(member), []).append(member)
    for task, share in shares.items():
        if not any(member.firing for member in share) and not all(member.cleared for member in share):
            yield Due(Digest.ALL_CLEAR, max(member.heard for member in share) + CALM, share, task)
