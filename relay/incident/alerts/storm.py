"""One storm of alerts: what is kept about it, when the brain hears of it, and in what words."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import StrEnum

from pydantic import BaseModel, Field

from relay.core.details import AlertFacts
from relay.core.events import Event
from relay.core.surfaces import Surface
from relay.core.text import clipped
from relay.incident.alerts.labels import RANK

LULL = timedelta(seconds=2)
"""The opening digest waits for a pause this long, so that it has the whole of a burst,"""
LONGEST_WAIT = timedelta(seconds=10)
"""but no longer than this."""
INTAKE = timedelta(minutes=25)
"""How long after its first alert a storm takes in others."""
CALM = timedelta(minutes=30)
"""Firing again sooner than this after resolving is a flap. Longer than INTAKE, so that the all-clear comes last."""

IN_FULL = 3
IN_BRIEF = 47
ALERT_CHARS = 3000
BRIEF_CHARS = 240


class Digest(StrEnum):
    """A storm has at most one of each, which is what bounds its turns."""

    OPENING = "opening"
    UPDATE = "update"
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
    facts: AlertFacts = AlertFacts()


class Storm(BaseModel):
    first: Event
    began: datetime
    changed: datetime
    alerts: int = 0
    firing: int = 0
    repeats: int = 0
    reported: int = Field(default=0, alias="told")
    """How many of its alerts a digest has covered."""
    over: bool = False

    @property
    def id(self) -> str:
        return self.first.id

    def next_digest(self) -> tuple[Digest, datetime] | None:
        if not self.reported:
            return Digest.OPENING, min(self.changed + LULL, self.began + LONGEST_WAIT)
        if self.reported < self.alerts:
            return Digest.UPDATE, self.began + INTAKE
        return None if self.firing or self.over else (Digest.ALL_CLEAR, self.changed + CALM)

    def digest(self, kind: Digest, members: Sequence[Member]) -> str:
        if kind is Digest.ALL_CLEAR:
            heading = f"Every alert of this storm has resolved, and stayed so since {self.changed:%F %H:%M} UTC."
            return self.describe(heading, members, in_full=0)
        closes = f"{self.began + INTAKE:%H:%M} UTC"
        heading = (
            f"Alerts have begun to fire. Any others until {closes} will come in one update then."
            if kind is Digest.OPENING
            else "More alerts joined this storm. They are grouped by time alone, so some may have another cause."
        )
        return self.describe(heading, [member for member in members if member.number >= self.reported], in_full=IN_FULL)

    def describe(self, heading: str, members: Sequence[Member], *, in_full: int) -> str:
        counts = (
            f"Since {self.began:%F %H:%M} UTC: {self.alerts} alert(s), {self.firing} still firing, "
            f"and {self.repeats} repeat(s) or flap(s)."
        )
        shown = sorted(members, key=lambda member: (not member.firing, member.number))[: IN_FULL + IN_BRIEF]
        parts = [f"{heading} {counts}", *(_entry(member, member.text) for member in shown[:in_full])]
        briefs = (_entry(member, clipped(" ".join(member.text.split()), BRIEF_CHARS)) for member in shown[in_full:])
        parts.append("\n".join(f"- {brief}" for brief in briefs))
        if left_out := len(members) - len(shown):
            parts.append(f"{left_out} more alert(s) are not shown.")
        return "\n\n".join(filter(None, parts))


def worst_of(members: Sequence[Member]) -> tuple[AlertFacts, ...]:
    kinds: dict[tuple[str, str], AlertFacts] = {}
    for member in sorted(members, key=lambda member: (RANK[member.facts.severity], member.number)):
        if member.firing and member.facts.name:
            kinds.setdefault((member.facts.name, member.facts.service), member.facts)
    return tuple(kinds.values())[:IN_FULL]


def _entry(member: Member, text: str) -> str:
    return f"{'Firing' if member.firing else 'Resolved'}{member.earlier}: {text}"
