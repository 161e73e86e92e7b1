"""A page's characters: line ends, sections and code blocks."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from relay.graph.names import letters

BOM = "\ufeff"
FILLER = re.compile("an?|and|are|as|at|be|by|for|from|ha[sd]|have|i[fnst]|not?|o[fnr]|th(?:at|e|is)|to|was|we|with")
"""Words that say nothing of what a text is about."""
_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")
_MARKER = re.compile(r"\n {0,3}(?:(##(?![#0-9])|#{1,6}(?=[ \t]))|(`{3,}+(?![^`\n]*`)|~{3,}))(.*)")
_HEADING = re.compile(r"^( {0,3})(?:##(?![#0-9])|#(?=[ \t]))", re.MULTILINE)
_RULE = re.compile(r"^(?= {0,3}(?:-{2,}|={2,})[ \t]*$) *", re.MULTILINE)
_RELAYS_TITLES = re.compile(
    "now|status|fix|theories|secondopinions|decisions|people|relatedworkitems|commitments|followups|told|timeline"
    "|owns|decisionauthority"
)
LEVEL = 2
"""That of the headings that Relay writes."""


Heading: TypeAlias = tuple[str, int, int, int]
"""Its title, where its line ends and begins, and its level. A plain tuple, since a large graph has very many."""


class Section(NamedTuple):
    title: str
    start: int
    """Where the text under the heading begins."""
    end: int
    heading: int
    level: int


class Outline(NamedTuple):
    sections: list[Section]
    """The first is the preamble, without a title."""
    headings: list[Heading]
    """Of every level."""
    code: list[tuple[int, int]]
    unclosed_fence: str

    def named(self, title: str) -> list[Section]:
        key = title_key(title)
        found = [section for section in self.sections if title_key(section.title) == key]
        return found if len(found) < 2 else [section for section in found if section.level == LEVEL] or found

    def prose(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """The spans between two offsets that lie outside code blocks."""
        for opens, closes in self.code[bisect_left(self.code, (start,)) : bisect_left(self.code, (end,))]:
            yield start, opens
            start = closes
        yield start, end


def outline(text: str, start: int = 0) -> Outline:
    headings: list[Heading] = []
    code: list[tuple[int, int]] = []
    fence, opened, headings_before = "", 0, 0
    # Looking for "\n" is far quicker than for "^". The added one shifts each match onto its line and that line's end.
    for marker in _MARKER.finditer(f"\n{text}", start):
        hashes, marks, rest = marker.groups()
        begins, ends = marker.start(), min(marker.end(), len(text))
        if hashes:
            headings.append((rest.strip().rstrip("#: \t"), ends, begins, len(hashes)))
        elif not fence:
            fence, opened, headings_before = marks, begins, len(headings)
        elif marks.startswith(fence) and not rest.strip():
            # Only a closed fence hides headings, so that a forgotten one cannot swallow the page.
            del headings[headings_before:]
            code.append((opened, ends))
            fence = ""
    return Outline(list(_sections(headings, start, len(text))), headings, code, fence)


def _sections(headings: list[Heading], start: int, end: int) -> Iterator[Section]:
    """`##` always opens one. Other levels do from the first of Relay's own titles on, but never inside a section:
    that is where other people's text is put."""
    name, opened, level = "", start, 0
    for title, ends, begins, depth in headings:
        if depth == LEVEL or depth <= level != LEVEL or ((not level or depth < level) and is_relays_title(title)):
            yield Section(name, start, begins, opened, level)
            name, start, opened, level = title, ends, begins, depth
    yield Section(name, start, end, opened, level)


def is_relays_title(title: str) -> bool:
    return bool(_RELAYS_TITLES.fullmatch(title_key(title)))


@lru_cache(maxsize=256)
def title_key(title: str) -> str:
    """`Follow-ups`, `follow ups:` and `**Followups**` are one title."""
    return letters(title) or title.strip()


def inert(text: str, level: int = LEVEL) -> str:
    """Markdown that stays inside the section it is put in."""
    text = normalise(text).strip("\n").rstrip()
    if fence := outline(text).unclosed_fence:
        text += f"\n{fence}"
    level = level or 6  # In the preamble, a heading of any level can open a section.
    too_high = re.compile(rf"^( {{0,3}})#{{1,{level}}}(?=[ \t])", re.MULTILINE)
    pieces, done = [], 0
    for start, end in outline(text).prose(0, len(text)):
        prose = too_high.sub(rf"\1{'#' * (level + 1)}", _HEADING.sub(r"\1###", text[start:end]))
        pieces += [text[done:start], _RULE.sub(r"\\", prose)]
        done = end
    return "".join(pieces)


def one_line(text: str) -> str:
    return " ".join(text.replace("\0", " ").split())


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def normalise(saved: str) -> str:
    return saved.removeprefix(BOM).replace("\r\n", "\n").replace("\r", "\n")


def in_style_of(saved: str, edited: str) -> str:
    """Give a normalised text with one edited stretch the byte-order mark and the line ends that it was saved with."""
    mark = BOM if saved.startswith(BOM) else ""
    if "\r" not in saved:
        return mark + edited
    old = _LINE.findall(saved.removeprefix(BOM))[: normalise(saved).count("\n") + 1]
    new = edited.split("\n")
    usual = old[0][1]
    ends = [usual] * len(new)
    shared = range(min(len(old), len(new)))
    for positions in ([-1 - n for n in shared], shared):
        for position in positions:
            ends[position] = old[position][1] or usual
            if old[position][0] != new[position]:
                break
    ends[-1] = ""
    return mark + "".join(line + end for line, end in zip(new, ends, strict=True))
