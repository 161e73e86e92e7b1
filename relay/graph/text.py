"""A page's characters: line ends, sections and code blocks."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

BOM = "\ufeff"
FILLER = re.compile("an?|and|are|as|at|be|by|for|from|ha[sd]|have|i[fnst]|not?|o[fnr]|th(?:at|e|is)|to|was|we|with")
"""Words that say nothing of what a text is about."""
_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")
_MARKER = re.compile(r"\n {0,3}(?:##(?![#0-9])|(?P<fence>`{3,}+(?![^`\n]*`)|~{3,}))(?P<rest>.*)")
_HEADING = re.compile(r"^( {0,3})(?:##(?![#0-9])|#(?=[ \t]))", re.MULTILINE)
_RULE = re.compile(r"^(?= {0,3}(?:-{2,}|={2,})[ \t]*$) *", re.MULTILINE)
_NOT_A_LETTER = re.compile(r"[\W_]+")


class Section(NamedTuple):
    title: str
    start: int
    """Where the text under the heading begins."""
    end: int
    heading: int


class Outline(NamedTuple):
    sections: list[Section]
    """The first is the preamble, without a title."""
    code: list[tuple[int, int]]
    unclosed_fence: str

    def named(self, title: str) -> list[Section]:
        key = title_key(title)
        return [section for section in self.sections if title_key(section.title) == key]

    def prose(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """The spans between two offsets that lie outside code blocks."""
        for opens, closes in self.code[bisect_left(self.code, (start,)) : bisect_left(self.code, (end,))]:
            yield start, opens
            start = closes
        yield start, end


def outline(text: str, start: int = 0) -> Outline:
    headings = [("", start, start)]
    code: list[tuple[int, int]] = []
    fence, opened, headings_before = "", 0, 0
    # Looking for "\n" is far quicker than for "^". The added one shifts each match onto its line and that line's end.
    for marker in _MARKER.finditer(f"\n{text}", start):
        marks, rest = marker.groups()
        begins, ends = marker.start(), min(marker.end(), len(text))
        if not marks:
            headings.append((rest.strip().rstrip("#: \t"), ends, begins))
        elif not fence:
            fence, opened, headings_before = marks, begins, len(headings)
        elif marks.startswith(fence) and not rest.strip():
            # Only a closed fence hides headings, so that a forgotten one cannot swallow the page.
            del headings[headings_before:]
            code.append((opened, ends))
            fence = ""
    following = pairwise([*headings, ("", 0, len(text))])
    return Outline([Section(title, body, end, at) for (title, body, at), (_, _, end) in following], code, fence)


@lru_cache(maxsize=256)
def title_key(title: str) -> str:
    """`Follow-ups`, `follow ups:` and `**Followups**` are one title."""
    return _NOT_A_LETTER.sub("", title.casefold()) or title.strip()


def inert(text: str) -> str:
    """Markdown that stays inside the section it is put in."""
    text = normalise(text).strip("\n").rstrip()
    if fence := outline(text).unclosed_fence:
        text += f"\n{fence}"
    pieces, done = [], 0
    for start, end in outline(text).prose(0, len(text)):
        pieces += [text[done:start], _RULE.sub(r"\\", _HEADING.sub(r"\1###", text[start:end]))]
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
