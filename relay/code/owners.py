"""Evidence of who owns a path: what CODEOWNERS declares, and who has worked on it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from relay.code.globs import Glob
from relay.code.history import Commit

CODEOWNERS_FILES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")  # GitHub uses only the first it finds.
COMMITS_CONSIDERED = 50
AUTHORS_SHOWN = 5
RECENT = timedelta(days=365)

_FIELD = re.compile(r"(?:\\.|\S)+")
_OWNER = re.compile(r"@[\w.-]+(/[\w./-]+)?|[^@\s]+@[^@\s]+")
_BOT = re.compile(
    r"\[bot\]|(^|[\s._-])(ro)?bot$|^(dependabot|renovate|greenkeeper|github[ -]actions?|semantic-release|jenkins)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Author:
    name: str
    email: str
    commits: int
    last: datetime


@dataclass(frozen=True)
class Ownership:
    codeowners: list[str]
    rule: str  # Such as "CODEOWNERS:12 /api/". Empty when no rule matches.
    authors: list[Author]


def rules_in(lines: Sequence[str]) -> Iterator[tuple[int, str, list[str]]]:
    """Each rule's line number, pattern and owners."""
    for number, line in enumerate(lines, 1):
        fields = _FIELD.findall(re.split(r"(?:^|(?<!\\)\s)#", line)[0])
        if fields and not fields[0].startswith("!"):
            yield number, fields[0], fields[1:]


def declared_owners(file: str, lines: Sequence[str], path: str) -> tuple[list[str], str]:
    """The last matching rule wins, even one that names nobody. Like GitHub, skip a line with invalid syntax."""
    for number, pattern, owners in reversed(list(rules_in(lines))):
        if all(map(_OWNER.fullmatch, owners)) and Glob(pattern).matches(path):
            return owners, f"{file}:{number} {pattern}"
    return [], ""


def recent_authors(commits: Sequence[Commit]) -> list[Author]:
    """Recent counts back from the last change that a person made, so that quiet code still has authors."""
    by_people = sorted((commit for commit in commits if not _by_bot(commit)), key=lambda c: c.at, reverse=True)
    by_email: dict[str, list[Commit]] = {}
    for commit in by_people:
        if by_people[0].at - commit.at <= RECENT:
            by_email.setdefault(commit.email.lower() or commit.author, []).append(commit)
    authors = [Author(own[0].author, own[0].email, len(own), own[0].at) for own in by_email.values()]
    return sorted(authors, key=lambda author: -author.commits)[:AUTHORS_SHOWN]


def _by_bot(commit: Commit) -> bool:
    return bool(_BOT.search(commit.author) or _BOT.search(commit.email.partition("@")[0]))
