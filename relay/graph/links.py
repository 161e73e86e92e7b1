"""The `[[links]]` of a page, as Relay, Obsidian and the wikis of GitLab and GitHub write them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from relay.core.links import LINK_WITH_REASON
from relay.graph.names import address, name_of
from relay.graph.text import Outline

_CODE_OR_LINK = re.compile(rf"``[^\n]{{1,500}}?``|`[^`\n]{{0,500}}+`|\\\[|{LINK_WITH_REASON.pattern}")
_NO_PAGE = re.compile(r"_to(?:c|sp)_$|\w+://|mailto:|\.\.\.\w|:\w+:$|.*(?:\{\{|<%)")
"""A table of contents, a web address, a route's folder, a character class, and a template's placeholder."""
_MAY_HIDE = ("```", "~~~", "<!--", "%%", "\n\n ", "\n\n\t")
_HIDDEN = re.compile(
    r"^[ \t>]*+(?:[-*+] |\d+\. )?(?P<fence>`{3,}+(?![^`\n]*`)|~{3,}+).*+(?:\n(?![ \t>]*+(?P=fence))(?:[ \t>].*+)?$)*+"
    r"(?:\n[ \t>]++(?P=fence).*+)?"
    r"|^[^-*+\d\s>].*+\n(?P<indented>(?:\n++(?: {4}|\t).*+)++)"
    r"|<!--(?:(?!<!--|-->)(?s:.))*+-->|(?<!\S)%%(?:(?!%%)(?s:.))*+%%",
    re.MULTILINE,
)
"""Comments, and the code that an outline does not know of: fenced inside a list or a callout, or indented."""


class Link(NamedTuple):
    target: str
    """A page's name. In the index, it is that of the page that the link leads to from where it stands."""
    reason: str
    line: int
    written: str
    """With the folders that the link gives."""
    label: str = ""
    doubtful: bool = False
    """It seems to be in a comment or in code, or to be a web address's label, so it need not lead anywhere."""


def links_in(text: str, layout: Outline) -> Iterator[Link]:
    line, counted = 1, 0
    for start, end in layout.prose(0, len(text)):
        if (first := text.find("[[", start, end)) < 0:
            continue
        hidden = _hidden(text, start, end)
        covered = next(hidden, None)
        # From the first line with a link to the last: `find` passes over the rest far quicker than the pattern.
        last = text.find("\n", text.rfind("[[", start, end), end)
        for match in _CODE_OR_LINK.finditer(text, text.rfind("\n", 0, first) + 1, end if last < 0 else last):
            while covered and covered.stop <= match.start():
                covered = next(hidden, None)
            written = address(match["target"] or "")
            if (target := name_of(written)) and not _NO_PAGE.match(written):
                line += text.count("\n", counted, match.start())
                counted = match.start()
                reason, label = (match["reason"] or "").strip(), match["label"] or ""
                yield Link(target, reason, line, written, label, counted in (covered or ()) or "://" in label)


def _hidden(text: str, start: int, end: int) -> Iterator[range]:
    for match in _HIDDEN.finditer(text, start, end) if any(map(text[start:end].__contains__, _MAY_HIDE)) else ():
        yield range(*match.span("indented" if match["indented"] else 0))
