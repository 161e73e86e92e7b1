"""What a turn has seen and done. It is rebuilt from the results of its steps, so it survives a crash."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from typing import Annotated

from pydantic import Field

from relay.acts.pages import OnBehalf
from relay.core.charts import Chart
from relay.core.citations import Citation
from relay.core.events import Audience, Event, File, answered_in
from relay.core.messages import Place
from relay.core.surfaces import Surface, SurfaceKind
from relay.core.text import cut
from relay.core.viewpoint import viewpoint
from relay.engine.spend import IF_KNOWN
from relay.engine.turn import Turn
from relay.incident.evidence import Finding
from relay.incident.investigation import Gathered
from relay.model.history import Block
from relay.policy.availability import Attention

_ON_ONE_SUBJECT = (SurfaceKind.THREAD, SurfaceKind.ISSUE, SurfaceKind.PULL, SurfaceKind.ALERT)
"""A task that is bound there later is what the earlier turns were about."""


@dataclass(frozen=True)
class Round:
    """One round of a second opinion."""

    subject: str
    claim: str
    packet: str
    verdict: str
    why: str
    cost: float


@dataclass(frozen=True)
class Attached:
    """A file that the model has been told of."""

    name: str
    """Unlike the file's own, it is that of no other file in the turn."""
    platform: str
    file: File


@dataclass
class Effects:
    reads: list[Citation] = field(default_factory=list)
    """The lines of code that the model was shown."""
    tasks: list[str] = field(default_factory=list)
    """The tasks that were read or changed."""
    opened: list[str] = field(default_factory=list)
    worked_on: list[str] = field(default_factory=list)
    """The task of each call that named or changed one, even if the call then waited for approval."""
    commits: list[str] = field(default_factory=list)
    """The reasons given for changes to the graph."""
    done: list[str] = field(default_factory=list)
    """The acts that were confirmed, worded for the list under the reply."""
    recipients: Annotated[list[str], Field(alias="told")] = field(default_factory=list)
    """Who was written to or mentioned."""
    timers: list[str] = field(default_factory=list)
    """The commitments that were opened or moved, and will wake the brain."""
    approvals: list[str] = field(default_factory=list)
    rehearsed: list[str] = field(default_factory=list)
    """The tools whose acts were shown instead of done."""
    rounds: list[Round] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    """Of the metrics that showed an onset. The first goes under the reply."""
    findings: list[Finding] = field(default_factory=list)
    drew_on: list[Surface] = field(default_factory=list)
    """The conversations whose text the model was shown."""
    warnings: list[str] = field(default_factory=list)
    """The checks that have failed once, and will not hold the model up again."""
    attached: list[Attached] = field(default_factory=list)
    """The files of the messages that the model was shown. It can open no others."""
    files_read: list[str] = field(default_factory=list)
    images: list[Block] = field(default_factory=list)
    """Those that the model opened."""

    def add(self, more: "Effects") -> None:
        for item in fields(self):
            getattr(self, item.name).extend(getattr(more, item.name))


@dataclass(frozen=True)
class Outlook:
    """The world as the desk showed it."""

    heads: dict[str, str] = field(default_factory=dict)
    task_count: int | None = None
    listed_tasks: list[str] = field(default_factory=list)
    at: datetime | None = None
    drew_on: list[Surface] = field(default_factory=list)


@dataclass
class Work:
    turn: Turn
    as_marked: Callable[[Event], Event]
    is_confidential: Callable[[Surface], bool]
    name_of: Callable[[Event], str]
    encloses: Callable[[Place], bool] = lambda place: False
    """Whether it is in the channel of the private incident that the turn runs inside."""
    outlook: Outlook = field(default_factory=Outlook)
    effects: Effects = field(default_factory=Effects)
    seen: list[str] = field(default_factory=list)
    """What people, pages and tools have told the model."""
    gathered: dict[str, Gathered] = field(default_factory=dict)
    """By event, so that a first look need not search again. A replay has none."""
    desk_findings: list[Finding] = field(default_factory=list)
    desk_charts: list[Chart] = field(default_factory=list)
    restarted: bool = False
    """The API rejected the first attempt, as it does for an image that is too large."""
    unread: dict[str, str] = field(default_factory=dict)
    """The attached files that it could not be shown, each with the reason."""
    told_time: datetime | None = None
    """The time that the model was last told, if not the desk's."""
    own_cost: float = 0
    """Of the loop's model calls."""
    seconds: float = 0
    """Its working time. Waiting for an outage to end does not count."""

    @property
    def spent(self) -> float:
        return self.own_cost + sum(one.cost for one in self.effects.rounds)

    @property
    def event(self) -> Event:
        """The event that the turn answers."""
        event = self.as_marked(answered_in(self.turn.events))
        return replace(event, audience=Audience.CONFIDENTIAL) if self.knows_too_much else event

    @property
    def knows_too_much(self) -> bool:
        """It is no confidential conversation's turn, but one that it read or that joined it has been marked since."""
        if self.as_marked(answered_in(self.turn.events)).audience is not Audience.TEAM:
            return False
        joined = (self.as_marked(event).audience is Audience.CONFIDENTIAL for event in self.turn.events)
        return any(joined) or any(map(self.is_confidential, {*self.outlook.drew_on, *self.effects.drew_on}))

    @property
    def asker(self) -> str:
        return self.name_of(answered_in(self.turn.events))

    @property
    def askers(self) -> list[str]:
        """Of the events that share the turn, all who addressed Relay, or else all who spoke."""
        return [self.name_of(event) for event in [one for one in self.turn.events if one.addressed] or self.turn.events]

    def charged_to(self, latest: Effects) -> str:
        """The task that bears the turn's cost. One that only read several, as for an overview, belongs to none."""
        if viewpoint():
            return IF_KNOWN + viewpoint()
        bound, worked_on = self.turn.task, Counter(self.effects.worked_on + latest.worked_on)
        if opened := self.effects.opened + latest.opened:
            return opened[0]
        if bound and (bound in worked_on or not worked_on):
            return bound
        if worked_on:
            return worked_on.most_common(1)[0][0]
        if read := {*self.effects.tasks, *latest.tasks}:
            return read.pop() if len(read) == 1 else ""
        first = self.turn.events[0]
        return IF_KNOWN + first.surface if first.where in _ON_ONE_SUBJECT else ""

    @property
    def behalf(self) -> OnBehalf:
        return OnBehalf(self.turn.id, self.asker)

    @property
    def task(self) -> str:
        """The bound task, or else the one that the turn has worked on."""
        return self.turn.task or next(iter(self.effects.opened or self.effects.tasks), "")

    @property
    def has_one_task(self) -> bool:
        return bool(self.turn.task or self.effects.opened) or len(set(self.effects.tasks)) == 1

    @property
    def attention(self) -> Attention:
        spoke = (event for event in self.turn.events if not event.internal)
        return Attention(self.task, {self.name_of(event) for event in spoke})

    def may_read(self, place: Place) -> bool:
        """What is private or confidential is only for turns in the same conversation."""
        if self.encloses(place):
            return True
        event = self.event
        same_room = bool(place.room) and place.room == event.room
        if place.audience is Audience.CONFIDENTIAL:
            return place.surface == event.surface or (same_room and event.audience is Audience.CONFIDENTIAL)
        return same_room or not place.private


def attach(platform: str, files: Iterable[File], known: Iterable[Attached]) -> dict[File, Attached]:
    """Most pasted screenshots are called image.png, so a name that is taken gets a number."""
    by_id = {(each.platform, each.file.id or each.file.url): each for each in known}
    named = {}
    for file in files:
        if (key := (platform, file.id or file.url)) not in by_id:
            taken, own = {each.name.casefold() for each in by_id.values()}, cut(file.name, 200)
            names = itertools.chain([own], (f"{own} ({number})" for number in itertools.count(2)))
            by_id[key] = Attached(next(name for name in names if name.casefold() not in taken), platform, file)
        named[file] = by_id[key]
    return named
