"""What one line of the decision log says by itself: whether it is a message, between whom, and in what kind of room."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from relay.core.events import INTERNAL, Audience, Intent
from relay.core.links import LINK
from relay.core.surfaces import Surface, SurfaceKind, channel_of, id_of, platform_of, surface_kind, surface_on
from relay.engine.log import Line

# Before lines named their room, the one chat had these forms.
_EARLIER_DM = re.compile(r"\w+:(?:channel|thread):D")
_EARLIER_PERMALINK = re.compile(r"/archives/(\w+)/")
_PAGED = re.compile(r"Paged ([^\s:]+)")


@dataclass(frozen=True)
class Room:
    name: str = ""
    between: tuple[Surface, ...] | None = None
    """If not the whole team can read there: who is known to, each as the surface of their DM."""
    group: bool = False

    @property
    def dm(self) -> Surface:
        return self.between[0] if self.between and not self.group else ""


def is_trigger(line: Line) -> bool:
    """It began a turn, though nobody said it: a timer, an alert, an approval's outcome."""
    return line["kind"] == "route" and (line.get("intent") in INTERNAL or line.get("intent") == Intent.DEPARTURE)


def is_sent(line: Line) -> bool:
    """A page and a word to customers are logged as `issue`, on a surface that is none."""
    return line["kind"] == "post" or (line["kind"] == "issue" and surface_kind(line["surface"]) is SurfaceKind.OTHER)


def task_of(line: Line) -> str:
    """A chore that need not wait for its task's turn is routed to none, but its timer goes by the task's name."""
    chore = id_of(line["surface"]).partition("/")[0] if line.get("intent") == Intent.CHORE else ""
    return str(line.get("incident") or line.get("task") or chore)


def room_of(line: Line) -> Surface:
    surface = line.get("surface", "")
    if room := line.get("room") or room_around(surface):
        return str(room)
    linked = surface_kind(surface) is SurfaceKind.DM and _EARLIER_PERMALINK.search(line.get("url", ""))
    return surface_on(platform_of(surface), SurfaceKind.CHANNEL, linked[1]) if linked else ""


def room_around(surface: Surface) -> Surface:
    return channel_of(surface) if surface_kind(surface) in (SurfaceKind.THREAD, SurfaceKind.CHANNEL) else ""


def room_told(line: Line) -> Room | None:
    """Nothing, if only other lines can tell."""
    if "between" in line:
        return Room(between=tuple(line["between"]), group="group" in line)
    if "place" in line:
        return Room(line["place"])
    if surface_kind(line.get("surface", "")) is SurfaceKind.DM:
        return Room(between=(line["surface"],))
    return None


def shows_a_team_channel(line: Line) -> bool:
    """For a room that no line names."""
    spoken = line.get("intent") in (Intent.MESSAGE, Intent.MENTION) and line.get("audience") == Audience.TEAM
    return spoken and not _EARLIER_DM.match(line["surface"])


def outcome_of(outcome: str, lines: Iterable[Line]) -> str:
    """`silent` only says that a turn gave no reply where it began. `lines` are those of the turn."""
    acts = [line for line in lines if line["kind"] in ("post", "edit", "issue", "channel")]
    return outcome if outcome != "silent" or not acts else "sent" if any(map(is_sent, acts)) else "acted"


def recipients(line: Line, answered: str) -> list[str]:
    """Each by page name, or else as the line has them: an id, an address, a DM or its room.

    An earlier release wrote no `to`. There, `answered` is who spoke on the same surface in that turn.
    """
    if "to" in line:
        return list(line["to"])
    surface, text = line["surface"], line.get("text", "")
    if line["kind"] == "issue":
        return _PAGED.findall(text)[:1]
    if surface_kind(surface) is SurfaceKind.DM:
        return [surface]
    if _EARLIER_DM.match(surface):
        return [answered or room_around(surface)]
    linked = (link["target"].strip().casefold().rpartition("/")[2] for link in LINK.finditer(text))
    return list(dict.fromkeys(filter(None, (answered, *linked))))
