"""A message, as every page of the board shows it."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeAlias

from relay.core.events import Intent
from relay.core.surfaces import Surface, SurfaceKind, surface_kind
from relay.engine.log import Line

Withheld: TypeAlias = Literal["", "expired", "confidential", "private"]

_OCCASIONS: dict[str, str] = {
    Intent.ALERT: "An alert came",
    Intent.CHANGE: "An issue or a pull request changed",
    Intent.DEPARTURE: "Someone's account was deactivated",
    Intent.FOLLOW_UP: "A commitment fell due",
    Intent.SCHEDULE: "The weekly overview was due",
    Intent.UPDATE: "A status update was due",
    Intent.DECISION: "An approval was decided",
    Intent.DEFERRED: "An act had waited for its service",
    Intent.FIX: "A fix was ordered",
    Intent.REPORT: "A fix or its pull request had news",
    Intent.NOTICE: "A notice had waited for its service",
    Intent.CHORE: "A routine step fell due",
    Intent.DECLARATION: "An incident was declared",
    Intent.INCIDENT: "An incident was set up",
}
_WAKINGS: dict[str, str] = {
    Intent.DM: "It is a DM",
    Intent.MENTION: "It mentions Relay",
    Intent.ASSIGNMENT: "The issue was handed to Relay",
    "bound surface": "It came where its task is followed",
    "watched channel": "Relay watches that channel",
}


@dataclass(frozen=True, kw_only=True)
class Message:
    seq: int
    at: datetime
    sender: str
    """Their page, or else a platform's id for them. Empty for Relay."""
    to: tuple[str, ...]
    """Whom Relay's message reached: in a DM, by a mention or a page, or as the one who asked."""
    where: str
    """In words: `DM with Li Zhou`, `#incidents`, `BG-42`."""
    surface: Surface
    url: str
    text: str
    withheld: Withheld
    turn: str
    """Empty for a notice that no event led to."""
    state: str
    """Of its turn."""
    task: str
    why: str
    """Why Relay wrote; of a trigger, what happened."""
    is_trigger: bool
    """Nobody said it: a timer or an alert began a turn."""

    @property
    def news(self) -> str:
        """Of a trigger: what happened, without the advice to the model that comes with it."""
        first, *others = (re.split("\n| - labels: ", paragraph)[0] for paragraph in self.text.split("\n\n"))
        return "\n".join(others) if others and surface_kind(self.surface) is SurfaceKind.ALERT else first


@dataclass(frozen=True)
class Messages:
    rows: list[Message]
    """Newest first."""
    total: int


def withheld(line: Line) -> Withheld:
    """Why a line has no content, for one that has none."""
    return "expired" if line.get("expired") else "private" if line.get("private") else "confidential"


def waking(route: Line) -> str:
    """Why an event was not passed over."""
    why: str = route["why"]
    return occasion(route) or _WAKINGS.get(why, why)


def occasion(route: Line) -> str:
    """Empty if someone simply wrote."""
    return _OCCASIONS.get(route.get("intent", ""), "")
