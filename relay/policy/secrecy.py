"""Which lines of the decision log may be shown with their content: given what has been marked since, and to whom."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from relay.core.events import Audience, Intent
from relay.core.surfaces import Surface, SurfaceKind, surface_kind
from relay.engine.log import CONTENT_FIELDS, Line, without_content
from relay.engine.log_facts import Room, room_around, room_of, room_told

STILL = "9999"
"""Later than any line's time."""
ORIGINS = ("route", "accepted")
_SAID = ("route", "post", "edit", "issue", "channel", "alert")
"""The kinds whose text is there to be read where it stands."""
_CARRYING_AN_ACT = (Intent.DECISION, Intent.DEFERRED, Intent.NOTICE)
"""Their events hold what another turn set out to send, to anyone."""
_CHANNEL_OR_ISSUE = re.compile(r"#.*|(?:\w+:issue:)?[A-Z][A-Z0-9]*-\d+")


def marks_in(lines: Iterable[Line]) -> dict[str, str]:
    """Each scope that was ever marked confidential, and until when."""
    marks = (line for line in lines if line.get("mark") == "confidential")
    return {line["scope"]: STILL if line["kind"] == "marked" else line["at"] for line in marks}


def tells_provenance(line: Line) -> bool:
    return line["kind"] in ORIGINS or "drew_on" in line


def shared(lines: Iterable[Line], context: Iterable[Line], marked_until: Mapping[str, str]) -> list[Line]:
    """A turn that was shown any text of a marked surface may quote it anywhere, so all of its content is hidden.

    So is that of an event whose origin `context` does not show.
    """

    def is_marked(line: Line) -> bool:
        surfaces = (line.get("surface", ""), line.get("room", ""), *line.get("drew_on", ()))
        return any(line.get("at", "") < marked_until.get(surface, "") for surface in surfaces)

    known, hidden = set[str | None]([None]), set[str | None]()
    for line in filter(tells_provenance, context):
        known |= {line["event"]} if line["kind"] in ORIGINS else set()
        if line.get("audience") == "confidential" or is_marked(line):
            hidden |= {line["event"], line.get("turn", line["event"])}
    shown = known - hidden
    return [line if line.get("event") in shown and not is_marked(line) else _withheld(line) for line in lines]


def _withheld(line: Line, why: str = "confidential") -> Line:
    """Even what a turn read says what it was about."""
    return {name: value for name, value in without_content(line).items() if name != "drew_on"} | {why: True}


def outside(line: Line, incidents: Collection[str]) -> Line:
    """For someone who is in none of these private incidents. Their lines never had content."""
    if line.get("incident") not in incidents:
        return line
    return {name: value for name, value in line.items() if name not in ("incident", "to", "between")}


@dataclass(frozen=True)
class Member:
    """A teammate, who reads what the whole team can and their own DMs. What the log cannot place, they do not read."""

    name: str
    dms: Collection[Surface]
    rooms: Mapping[Surface, Room]

    def shown(self, lines: Iterable[Line], turn: Sequence[Line]) -> list[Line]:
        """`turn` has every line of their turn, as it was written."""
        # Without its origin, nothing says where a turn was.
        if any(line["kind"] == "route" for line in turn) and all(self._may_follow(line, turn) for line in turn):
            return list(lines)
        return [self._message_only(line) for line in lines]

    def _message_only(self, line: Line) -> Line:
        if line.keys().isdisjoint({*CONTENT_FIELDS, "drew_on"}):
            return line
        if line["kind"] in _SAID and self._reads(line):
            return {name: value for name, value in line.items() if name != "reason"}
        return _withheld(line, "private")

    def _may_follow(self, line: Line, turn: Sequence[Line]) -> bool:
        """Whether the line leaves the rest of its turn open to them."""
        if line.get("tool") == "send_message":  # One that was held or refused has no `post`.
            to = str(line.get("arguments", {}).get("to", ""))
            if _CHANNEL_OR_ISSUE.fullmatch(to):  # Only its post tells whether the place is private.
                known = _all_were_posted(turn)
            else:
                known = self._reads({"surface": to}) if ":" in to else to == self.name
            if not (to and known):
                return False
        placed = "surface" in line and line["kind"] in (*_SAID, "unsent")
        return (not placed or self._reads(line)) and all(self._reads({"surface": s}) for s in line.get("drew_on", ()))

    def _reads(self, line: Line) -> bool:
        kind = surface_kind(line["surface"])
        if line.get("intent") in _CARRYING_AN_ACT or kind in (SurfaceKind.TERMINAL, SurfaceKind.API):
            return False
        if kind is SurfaceKind.ISSUE:  # One that outsiders can read may be in a private team too.
            return bool(line.get("audience", Audience.TEAM) == Audience.TEAM)
        room = room_told(line)
        if not room and room_of(line) in self.dms:
            return True
        if not room and room_around(line["surface"]):
            room = self.rooms.get(room_of(line))
            # A channel with outsiders in it may have been made private since it was named.
            if not room or (room.between is None and line.get("audience", Audience.TEAM) != Audience.TEAM):
                return False
        return not room or room.between is None or any(dm in self.dms for dm in room.between)


def _all_were_posted(turn: Sequence[Line]) -> bool:
    posts = sum(line["kind"] == "post" and not line.get("reply") for line in turn)
    return posts >= sum(line.get("tool") == "send_message" for line in turn)


def rooms_in(lines: Iterable[Line]) -> set[Surface]:
    """Those that a `Member` must know, to judge these lines."""
    rooms = set()
    for line in lines:
        addressed = str(line.get("arguments", {}).get("to", ""))
        rooms |= {room_of(line), *map(room_around, (addressed, *line.get("drew_on", ())))}
    return rooms - {""}
