"""Which lines of the decision log may be shown with their content, given what has been marked since."""

from collections.abc import Iterable, Mapping

from relay.engine.log import Line, without_content

STILL = "9999"
"""Later than any line's time."""
ORIGINS = ("route", "accepted")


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


def _withheld(line: Line) -> Line:
    """Even what a turn read says what it was about."""
    return {name: value for name, value in without_content(line).items() if name != "drew_on"} | {"confidential": True}
