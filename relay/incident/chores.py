"""Work that code does alone to bring the world in line with the graph, so a tool, a command and a hand edit agree."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Protocol

from relay.core.details import ChoreDue, Declaration, Detail
from relay.core.events import Audience, Event, Intent, Sender
from relay.core.surfaces import Surface, SurfaceKind, surface_kind
from relay.engine.timers import TimerSource
from relay.engine.turn import Turn
from relay.graph import Entry


class Chore(TimerSource, Protocol):
    @property
    def name(self) -> str: ...

    async def run(self, turn: Turn) -> str:
        """The page may have changed since the event was made, so it looks again."""


def chore_event(name: str, subject: str, version: str, at: datetime, *, task: str = "") -> Event:
    """It fires once for each version of its subject. With a task, it waits for that task's turn to end."""
    return Event(
        key=f"chore:{name}:{subject}:{version}",
        surface=f"timer:{name}:{subject}",
        intent=Intent.CHORE,
        text="",
        at=at,
        sender=Sender.MACHINE,
        audience=Audience.TEAM,
        detail=ChoreDue(task=task, chore=name, subject=subject, version=version),
    )


def task_chore(name: str, task: Entry, version: str, at: datetime, *, part: str = "", waits: bool = True) -> Event:
    """With a `part`, it has a queue of its own. On a private task it always waits for a turn, and no key names one."""
    subject = digest(task.name) if task.private else task.name
    event = chore_event(name, f"{subject}/{part}" if part else subject, version, at)
    detail = ChoreDue(task=task.name * (waits or task.private), chore=name, subject=task.name, version=version)
    return replace(event, detail=detail, audience=Audience.CONFIDENTIAL if task.private else Audience.TEAM)


def channels_of(task: Entry) -> list[Surface]:
    return [surface for surface in task.surfaces if surface_kind(surface) is SurfaceKind.CHANNEL]


def digest(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


def declaration_event(key: str, origin: Event, declaration: Declaration) -> Event:
    """It keeps the place, the person and the audience of the event that led to it."""
    bare = replace(origin, text="", files=(), detail=Detail())
    return replace(bare, key=f"declaration:{key}", intent=Intent.DECLARATION, detail=declaration)


@dataclass(frozen=True)
class Chores:
    all: Sequence[Chore]
    changed: Callable[[], None]
    """One chore can make another due without touching a page."""

    async def run(self, turn: Turn) -> str:
        name = turn.events[0].detail_as(ChoreDue).chore
        chore = next((chore for chore in self.all if chore.name == name), None)
        outcome = await chore.run(turn) if chore else "no longer set up"
        self.changed()
        return outcome
