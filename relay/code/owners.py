"""Evidence of who owns a path: what CODEOWNERS declares, and who has worked on it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from relay.code.globs import Glob
from relay.code.history import Commit

CODEOWNERS_FILES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
"""Only the first that is there counts."""
COMMITS_CONSIDERED = 50
AUTHORS_SHOWN = 5
RECENT = timedelta(days=365)

_FIELD = re.compile(r"(?:\\.|\S)+")
_SECTION = re.compile(r"\s*\^?\[(?P<name>[^\]]+)\](?:\[\s*\d*\s*\])?(?P<owners>[\s@].*|)")
_OWNER = re.compile(r"@@?[\w.-]+(/[\w./-]+)?|[^@\s]+@[^@\s]+")
_MISTYPED = "mistyped: write the path, then each @name or e-mail address, with only spaces between"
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


class Rule(NamedTuple):
    line: int
    pattern: str
    owners: list[str]
    section: str


def rules_in(file: str, lines: Sequence[str]) -> Iterator[Rule]:
    """GitHub skips a line with an invalid owner. GitLab skips only that word, and has sections and exclusions."""
    rows, section, defaults = _rows(lines), "", list[str]()
    gitlab = _is_for_gitlab(file, rows)
    for number, row in enumerate(rows, 1):
        if heading := _SECTION.fullmatch(row):
            section, defaults = heading["name"].strip().casefold(), _valid(heading["owners"].split())
        elif fields := _FIELD.findall(row):
            pattern, *named = fields
            if gitlab or (_valid(named) == named and not pattern.startswith("!")):
                yield Rule(number, pattern, _valid(named) if named else defaults, section)


def declared_owners(file: str, lines: Sequence[str], path: str) -> tuple[list[str], str]:
    """In each section the last matching rule wins, even one that names nobody, unless the path is excluded there."""
    rows, winners = _rows(lines), dict[str, Rule]()
    gitlab = _is_for_gitlab(file, rows)

    def covers(pattern: str) -> bool:
        return Glob(f"**/{pattern}" if gitlab and not pattern.startswith("/") else pattern).matches(path)

    for rule in rules_in(file, lines):
        excluded = rule.section in winners and winners[rule.section].pattern.startswith("!")
        if not excluded and covers(rule.pattern.removeprefix("!")):
            winners[rule.section] = rule
    rules = [rule for rule in winners.values() if not rule.pattern.startswith("!")]
    owners = list(dict.fromkeys(owner for rule in rules for owner in rule.owners))
    reasons = [f"{file}:{rule.line} {rule.pattern}" for rule in rules or winners.values()]
    first = min((rule.line for rule in winners.values()), default=0)
    mistyped = [line for line, pattern in _mistyped(rows) if line >= first and covers(pattern)]
    return owners, ", ".join([*reasons, *(f"{file}:{line} ({_MISTYPED})" for line in mistyped[-1:])])


def _mistyped(rows: list[str]) -> Iterator[tuple[int, str]]:
    """The line and the path meant, where an owner lacks its @, or has a spreadsheet's commas or quotes around it."""
    for number, row in enumerate(rows, 1):
        fields, cells = _FIELD.findall(row), _FIELD.findall(re.sub(r'[,;"]', " ", row))
        if cells and not _SECTION.fullmatch(row) and len(_valid(fields[1:])) < max(len(fields[1:]), len(_valid(cells))):
            yield number, cells[0]


def _rows(lines: Sequence[str]) -> list[str]:
    """Without comments. Git ends no line at a carriage return, but some editors do."""
    rows = (row for line in lines for row in line.rstrip("\r").split("\r"))
    return [re.split(r"(?:^|(?<!\\)\s)#", row)[0] for row in rows]


def _is_for_gitlab(file: str, rows: list[str]) -> bool:
    return file.startswith(".gitlab/") or (not file.startswith(".github/") and any(map(_SECTION.fullmatch, rows)))


def _valid(owners: list[str]) -> list[str]:
    return list(filter(_OWNER.fullmatch, owners))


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
