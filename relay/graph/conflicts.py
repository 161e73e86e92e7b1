"""The markers that git leaves in a file when two edits conflict."""

import re
from collections.abc import Iterator

from relay.graph.text import line_at, normalise, outline

MARKERS = "This has conflict markers: keep the right lines and delete the markers. Put an example in a code block."
_MARKER = re.compile(r"^(?:(?:<{7}|>{7})(?: .*)?|={7})$", re.MULTILINE)


def conflict_line(text: str) -> int:
    """Where a whole conflict begins outside code blocks, or 0."""
    markers = list(_markers(text, in_code=False))
    whole = re.search("<=+>", "".join(marker[0][0] for marker in markers))
    return line_at(text, markers[whole.start()].start()) if whole else 0


def new_marker_line(before: bytes | None, after: bytes | None, *, in_code: bool) -> int:
    """Where an edit leaves a whole conflict, or brings in a marker of a half-mended one, or 0."""
    if after == before:
        return 0
    old, new = (normalise((content or b"").decode(errors="replace")) for content in (before, after))
    harmless = {"=======", *(marker[0] for marker in _markers(old, in_code))}  # That one also underlines a heading.
    brought_in = (line_at(new, marker.start()) for marker in _markers(new, in_code) if marker[0] not in harmless)
    return conflict_line(new) or next(brought_in, 0)


def _markers(text: str, in_code: bool) -> Iterator[re.Match[str]]:
    if "<<<<<<<" in text or ">>>>>>>" in text:
        for span in [(0, len(text))] if in_code else outline(text).prose(0, len(text)):
            yield from _MARKER.finditer(text, *span)
