"""Pull requests: reading one, reviewing one, opening one. There is no way to approve or merge."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, Protocol, TypeAlias

from relay.core.errors import RelayError
from relay.core.events import Audience
from relay.core.messages import ActKey, Outgoing, Posted
from relay.core.surfaces import Surface
from relay.core.text import without_encoded_lines

Side: TypeAlias = Literal["new", "old"]

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")
_BREAK = "\\g<0>\N{ZERO WIDTH SPACE}"
_REFERENCE = re.compile(r"(?i)(?<![a-z0-9])(?:@|gh-(?=\d))|#(?=\d)|/(?=(?:issues|pull|discussions)/\d)")
_CLOSING_WORD = re.compile(
    r"(?i)\b(?=(?:clos|fix|resolv|complet|implement)[a-z]{0,3}[:\s*~\[<]{1,9}(?:[a-z]\w{0,9}-\d|https?:))\w"
)
_FILES_NAMED = 20


def without_closing_words(text: str) -> str:
    """Linear closes an issue when a merged pull request has such a word before the issue's key or address."""
    return _CLOSING_WORD.sub(_BREAK, text)


def inert(text: str) -> str:
    """Text that reads the same, but pings nobody, refers to no GitHub issue and closes nothing."""
    return _REFERENCE.sub(_BREAK, without_closing_words(text))


@dataclass(frozen=True, kw_only=True)
class PullRequest:
    surface: Surface
    title: str
    body: str
    url: str
    state: Literal["draft", "open", "closed", "merged"]
    author: str
    branch: str
    base: str
    head: str
    """The latest commit."""
    merge_commit: str = ""
    """Once it is merged, the commit that put it on its base."""


@dataclass(frozen=True, kw_only=True)
class LineComment:
    path: str
    line: int
    side: Side = "new"
    """`old` is for a removed line, by its number in the old file."""
    body: Outgoing


@dataclass(frozen=True)
class FileDiff:
    path: str
    status: str
    patch: str

    def numbered(self) -> str:
        """Each line after the number that a comment on it takes."""
        rows = (
            f"{f'old {number}' if side == 'old' else number:>9} {text}" if side else text
            for side, number, text in self._rows()
        )
        return "\n".join([f"=== {self.path} ({self.status})", *rows])

    def lines(self, side: Side) -> list[int]:
        return [number for on, number, _ in self._rows() if on == side]

    def _rows(self) -> Iterator[tuple[Side | None, int, str]]:
        old = new = 0
        for text in without_encoded_lines(self.patch).split("\n"):  # Git ends lines at nothing else.
            if hunk := _HUNK.match(text):
                old, new = int(hunk[1]), int(hunk[2])
                yield None, 0, text
            elif text.startswith("-"):
                yield "old", old, text
                old += 1
            elif text.startswith(("+", " ")):
                yield "new", new, text
                old, new = old + text.startswith(" "), new + 1


@dataclass(frozen=True)
class Diff:
    head: str
    files: tuple[FileDiff, ...]
    skipped: tuple[str, ...]
    """What could not be read, and why."""

    def check(self, comment: LineComment) -> None:
        file = next((file for file in self.files if file.path == comment.path), None)
        if file is None:
            named = ", ".join(file.path for file in self.files[:_FILES_NAMED]) or "none"
            more = ", and more" if len(self.files) > _FILES_NAMED else ""
            raise RelayError(f"The diff shows no lines of {comment.path}. Comment on one of its files: {named}{more}.")
        if comment.line not in file.lines(comment.side):
            raise RelayError(
                f"The diff of {file.path} has no {comment.side} line {comment.line}. "
                f"Comment on a new line ({_ranges(file.lines('new'))}) or an old one ({_ranges(file.lines('old'))})."
            )


def _ranges(numbers: list[int]) -> str:
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs) or "none"


class GitRemote(Protocol):
    async def push(self, commit: str, branch: str) -> None: ...


class CodeHost(Protocol):
    """It fails as a `Platform` does. A repository is named `owner/name`."""

    name: str

    async def audience(self, repository: str) -> Audience: ...

    async def pull(self, surface: Surface) -> PullRequest: ...

    async def diff(self, surface: Surface) -> Diff: ...

    async def review(
        self, surface: Surface, head: str, summary: Outgoing, comments: Sequence[LineComment], act: ActKey
    ) -> Posted:
        """Nothing is posted unless `head` is still the latest commit and every comment sits on a line of the diff."""

    async def open_draft(
        self, repository: str, branch: str, base: str | None, title: str, body: Outgoing
    ) -> PullRequest:
        """A branch gets one pull request: if it ever had one, that is returned. No base means the default branch."""
