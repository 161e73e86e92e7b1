"""People and places by the names that the team knows them by."""

from collections.abc import Iterable, Mapping

from relay.core.events import Intent
from relay.core.surfaces import Surface, SurfaceKind, id_of, platform_of, surface_kind, surface_on
from relay.engine.log import Line
from relay.engine.log_facts import Room, room_of, room_told
from relay.graph import Entry


class Names:
    def __init__(self, people: Iterable[Entry]) -> None:
        people = list(people)
        self._people = {alias: person for person in people for alias in aliases_of(person)}
        self._people |= {person.name: person for person in people}

    def person(self, party: str, rooms: Mapping[Surface, Room]) -> str:
        """The page of someone as the log has them, or else their id."""
        party = rooms[party].dm or party if party in rooms else party
        if person := self._people.get(party):
            return person.name
        return f"{platform_of(party)}:{id_of(party)}" if surface_kind(party) is SurfaceKind.DM else party

    def is_person(self, name: str) -> bool:
        return name in self._people

    def where(self, line: Line, rooms: Mapping[Surface, Room]) -> str:
        surface = line.get("surface", "")
        kind, room = surface_kind(surface), room_told(line) or rooms.get(room_of(line))
        if kind is SurfaceKind.ALERT and line.get("kind") != "post":
            return f"Alert from {surface.split(':')[1].capitalize()}"
        if kind is SurfaceKind.DM and line.get("intent") == Intent.COMMAND and line.get("url") == "":
            return "Slash command"  # Wherever it was typed, it is logged as a DM, since nobody else saw it.
        if room and room.between is not None:
            names = ", ".join(self._people[dm].title if dm in self._people else id_of(dm) for dm in room.between)
            sort = "Shown only to" if line.get("ephemeral") else "Group DM with" if room.group else "DM with"
            return f"{sort} {names}" if names else "A private channel"
        if room and room.name:
            return room.name
        match kind:
            case SurfaceKind.ISSUE | SurfaceKind.PULL:
                return id_of(surface)
            case SurfaceKind.CHANNEL | SurfaceKind.THREAD:
                return f"Channel {id_of(surface).partition(':')[0]}"
            case SurfaceKind.ALERT:
                return "The alerts' channel"
            case SurfaceKind.TIMER:
                return "Timer"
            case SurfaceKind.API:
                return f"API: {surface.split(':')[1]}"
            case _:
                return "Pager" if line.get("to") else platform_of(surface).capitalize() or "Nowhere"


def aliases_of(person: Entry) -> set[str]:
    """How the log has them where it does not give their page."""
    forms = ((f"{on}:{user}", surface_on(on, SurfaceKind.DM, user)) for on, user in person.ids.items())
    return {alias for pair in forms for alias in pair} | {person.ids.get("email", "")} - {""}
