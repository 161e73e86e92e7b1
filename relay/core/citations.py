"""References to code: `path:12`, `path:12-20`, and on a page `path:12-20@commit`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

_FOLDER = r"(?:[\w.@+-]+|[\[(][\w.-]+[\])])"
CITATION = re.compile(
    rf"(?<![\w/.@:+-])(?P<path>/?(?:{_FOLDER}/){{0,20}}(?:[\w.@+-]|\[\w+\]){{1,200}})"
    r":L?(?P<start>\d{1,7})(?:[-\u2013]L?(?P<end>\d{1,7}))?(?:@(?P<commit>[0-9a-f]{7,40}))?(?!\w)"
)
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
        return cls(match["path"].removeprefix("./"), start, int(match["end"] or start), match["commit"] or "")

    @property
    def place(self) -> str:
        return f"{self.path}:{self.start}" + (f"-{self.end}" if self.end != self.start else "")

    def __str__(self) -> str:
        return self.place + (f"@{self.commit[:STAMP_CHARS]}" if self.commit else "")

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


def recorded_in(text: str) -> set[Citation]:
    lines = (line for line in text.splitlines() if _STAMP.search(line))
    return {Citation.of(match) for line in lines for match in CITATION.finditer(line) if match["commit"]}


def stamped(text: str, reads: list[Citation]) -> str:
    """Pin each citation of lines that were read to its commit, so that later turns can rely on it."""
    return CITATION.sub(lambda match: str(Citation.of(match).among(reads) or match[0]), text)
