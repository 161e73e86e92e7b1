"""References to code: `path:12`, `path:12-20`, and on a page `path:12-20@commit`.

Nothing shows where a path with spaces or signs begins. So it is recognised among those that were read, and is recorded
in quotes: `"My App/a.swift":12@commit`.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from relay.core.text import literal

_FOLDER = r"(?:[\w.@+-]+|[\[(][\w.-]+[\])])"
_FOLDERS = rf"/?(?:{_FOLDER}/){{0,20}}"
_PLAIN = re.compile(rf"{_FOLDERS}(?:[\w.@+-]|\[\w+\]){{1,200}}")
_QUOTED = r'"(?:[^"\\\n]|\\.){1,1000}+"(?=:[\d-]++@[0-9a-f]{7})'
_LINES = r":L?(?P<start>\d{1,7})(?:[-\u2013]L?(?P<end>\d{1,7}))?(?:@(?P<commit>[0-9a-f]{7,40}))?(?!\w)"
_SIGN = r"[^\w\s/]|_"
_STAMP = re.compile(r"\d@[0-9a-f]{7}")
STAMP_CHARS = 10


@dataclass(frozen=True)
class Citation:
    path: str
    start: int
    end: int
    commit: str = ""

    @classmethod
    def of(cls, match: re.Match[str]) -> "Citation":
        start = int(match["start"])
        path = re.sub(rf"\\({_SIGN})", r"\1", re.sub(r'^"(.*)"$', r"\1", match["path"]))
        return cls(path.removeprefix("./"), start, int(match["end"] or start), match["commit"] or "")

    @property
    def place(self) -> str:
        return f"{self.path}:{self.start}" + (f"-{self.end}" if self.end != self.start else "")

    def __str__(self) -> str:
        if not self.commit:
            return self.place
        path = self.path if _PLAIN.fullmatch(self.path) else '"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", self.path))
        return f"{replace(self, path=path).place}@{self.commit[:STAMP_CHARS]}"

    def names(self, path: str) -> bool:
        """People shorten a path, and a stack trace lengthens it."""
        return f"/{path}".endswith(f"/{self.path}") or self.path.endswith(f"/{path}")

    def among(self, reads: Iterable["Citation"]) -> "Citation | None":
        """This citation with its full path and commit, if those reads cover every line of it."""
        versions: dict[tuple[str, str], list[Citation]] = {}
        for read in reads:
            if self.names(read.path) and (read.commit.startswith(self.commit) or self.commit.startswith(read.commit)):
                versions.setdefault((read.path, read.commit), []).append(read)
        for (path, commit), parts in sorted(versions.items(), key=lambda version: version[0][0] != self.path):
            reached = self.start
            for part in sorted(parts, key=lambda part: part.start):
                reached = max(reached, part.end + 1) if part.start <= reached else reached
            if self.start <= self.end < reached:
                return replace(self, path=path, commit=commit)
        return None


def citation_pattern(text: str, reads: Iterable[Citation]) -> re.Pattern[str]:
    """For a text that cites plain paths, and these files however they are named, whole or shortened."""
    paths = (path.split("/") for path in {read.path for read in reads})
    endings = {"/".join(parts[start:]) for parts in paths for start in range(len(parts))}
    bare = text.replace("\\", "")
    named = (ending for ending in endings if ending.replace("\\", "") in bare)
    unusual = sorted(ending for ending in named if not _PLAIN.fullmatch(ending) or literal(ending) != ending)
    # Markdown lets a backslash stand before any sign.
    known = "|".join("".join(r"\\?" * bool(re.match(_SIGN, c)) + re.escape(c) for c in path) for path in unusual)
    choices = [rf'{_FOLDERS}(?:{known})|"(?:{known})"'] * bool(known) + [_QUOTED, _PLAIN.pattern]
    return re.compile(rf"(?<![\w/.@:+-])(?P<path>{'|'.join(choices)}){_LINES}")


CITATION = citation_pattern("", ())


def recorded_in(text: str) -> set[Citation]:
    lines = (line for line in text.splitlines() if _STAMP.search(line))
    return {Citation.of(match) for line in lines for match in CITATION.finditer(line) if match["commit"]}


def stamped(text: str, reads: list[Citation]) -> str:
    """Pin each citation of lines that were read to its commit, so that later turns can rely on it."""
    return citation_pattern(text, reads).sub(lambda match: str(Citation.of(match).among(reads) or match[0]), text)
