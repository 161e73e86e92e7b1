"""The commits of a window, and how each reached the branch."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from relay.code.history import Commit
from relay.code.objects import decode
from relay.code.suspects.scope import Scope
from relay.code.tree import Tree
from relay.core.errors import RelayError

LATEST = 50  # Steps of the branch itself, when no start is given.
MOST_COMMITS = 5000

# As GitHub, Bitbucket, Azure DevOps and GitLab write them.
_PULL_IN_SUBJECT = re.compile(r"\((?:pull request )?[#!](\d{1,9})\)\W*$|^Merge(?:d PR | pull request #)(\d{1,9})\b")
_PULL_IN_BODY = re.compile(r"^See merge request \S*!(\d{1,9})\s*$", re.MULTILINE)
_MERGE_SUBJECT = re.compile(r"Merge (?:pull request|branch|remote)|Merged in ")


@dataclass(frozen=True)
class PullRequest:
    number: int
    title: str
    url: str | None


@dataclass(frozen=True, eq=False)
class Landing:
    tree: Tree
    commit: Commit
    at: datetime  # For a commit of a merged branch, the time of the merge.
    step: int  # How many times the branch has moved since.
    pull_request: PullRequest | None


class Windows:
    """Remembers the windows that were last asked for."""

    def __init__(self) -> None:
        self._window = lru_cache(maxsize=16)(_window)

    def landings(self, trees: Sequence[Tree], scope: Scope) -> list[Landing]:
        return [
            landing
            for tree, since in _starts(trees, scope).items()
            for landing in self._window(tree, since, scope.after, scope.before or scope.too_late)
            if not scope.before or landing.at <= scope.before
        ]


def _window(tree: Tree, since: str | None, after: datetime | None, end: datetime | None) -> list[Landing]:
    commits = tree.history.between(since or _start_by_time(tree, after, end), MOST_COMMITS + 1)
    if len(commits) > MOST_COMMITS and (since or after):
        raise RelayError(f"That window holds over {MOST_COMMITS:,} commits of {tree.name}: start it later.")
    return list(_landed(tree, {commit.sha: commit for commit in commits}))


def _starts(trees: Sequence[Tree], scope: Scope) -> dict[Tree, str | None]:
    if isinstance(scope.since, str):
        starts = {tree: start for tree in trees if (start := tree.objects.resolve(scope.since))}
        if not starts:
            raise _unknown(" or ".join(tree.name for tree in trees), scope.since)
        return dict(starts)
    named = scope.since or {}
    return {tree: _resolved(tree, named[tree.name]) if tree.name in named else None for tree in trees}


def _resolved(tree: Tree, revision: str) -> str:
    if commit := tree.objects.resolve(revision):
        return commit
    raise _unknown(tree.name, revision)


def _unknown(repository: str, revision: str) -> RelayError:
    return RelayError(f"There is no branch, tag or commit {revision[:80]!r} in {repository}: name one that exists.")


def _start_by_time(tree: Tree, after: datetime | None, end: datetime | None) -> str | None:
    """The newest step of the branch that is too old for the window."""
    if after:
        too_old = [f"--min-age={max(int(after.timestamp()) - 1, 0)}"]
    else:
        too_old = [f"--skip={LATEST}", *([f"--min-age={max(int(end.timestamp()), 0)}"] if end else [])]
    output = tree.objects.run("rev-list", "--first-parent", "--max-count=1", *too_old, tree.commit)
    return decode(output).strip() or None


def _landed(tree: Tree, commits: Mapping[str, Commit]) -> Iterator[Landing]:
    """Oldest first, so that a commit belongs to the first merge that brought it."""
    waiting = dict(commits)
    for step, mainline in reversed(list(enumerate(_take_line(waiting, tree.commit)))):
        stack: list[tuple[Commit, PullRequest | None]] = [(mainline, None)]
        while stack:
            commit, inherited = stack.pop()
            pull_request = _pull_request(tree, commit) or inherited
            yield Landing(tree, commit, mainline.at, step, pull_request)
            for parent in commit.parents[1:]:
                stack += ((merged, pull_request) for merged in _take_line(waiting, parent))


def _take_line(waiting: dict[str, Commit], tip: str) -> list[Commit]:
    line = []
    while commit := waiting.pop(tip, None):
        line.append(commit)
        tip = commit.parents[0] if commit.parents else ""
    return line


def _pull_request(tree: Tree, commit: Commit) -> PullRequest | None:
    found = _PULL_IN_SUBJECT.search(commit.subject) or _PULL_IN_BODY.search(commit.body)
    if not found:
        return None
    number, website = int(found[found.lastindex or 0]), tree.history.website
    title = _PULL_IN_SUBJECT.sub("", commit.subject).strip(" :")
    if _MERGE_SUBJECT.match(commit.subject):
        title = _PULL_IN_BODY.sub("", commit.body).strip().partition("\n")[0] or commit.subject
    return PullRequest(number, title, website.pull_request(number) if website else None)
