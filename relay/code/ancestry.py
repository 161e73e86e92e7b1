"""Which commits a deployed revision holds. Everything here blocks, and asks git once however many are asked about."""

import re
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime

from relay.code.objects import Objects, decode

MOST_COMMITS = 3000

_HASH = re.compile(r"(?<![0-9a-z])g?([0-9a-f]{7,64})(?![0-9a-z])")
_TAG = re.compile(r"\w[\w./+@-]*")


def commits_named(objects: Objects, revisions: Iterable[str]) -> dict[str, str]:
    """The full hash of each revision that is there. Never a branch's: it has moved since it was deployed."""
    spellings = {revision: list(_spellings(revision)) for revision in set(revisions)}
    found = objects.resolve_all({name for names in spellings.values() for name in names})
    return {revision: found[name] for revision, names in spellings.items() for name in reversed(names) if name in found}


def _spellings(revision: str) -> Iterator[str]:
    """The likeliest first. An image, as in `registry/api:v2-3f2a9c1@sha256:…`, is named by a tag or holds a hash."""
    name = revision.partition("@sha256:")[0].rpartition(":")[2].removeprefix("refs/tags/")
    if _TAG.fullmatch(name) and ".." not in name:
        yield from (f"refs/tags/{name}", f"refs/tags/v{name}")
    yield from _HASH.findall(name.lower())


def holds(objects: Objects, revision: str, commit: str) -> bool:
    return not objects.run("rev-list", "--max-count=1", commit, f"^{revision}")


def changed_paths(objects: Objects, commits: Collection[str]) -> dict[str, list[str]]:
    """For a merge, all that it brought in."""
    options = ("--no-walk", "--stdin", "-z", "--format=%x00/%H", "--name-only", "--no-renames")
    wanted = "\n".join(commits).encode()
    output = objects.run("log", *options, "--diff-merges=first-parent", stdin=wanted) if commits else b""
    # No path begins with a slash.
    entries = (entry.split("\0") for entry in decode(output).split("\0/")[1:])
    return {sha: [path.lstrip("\n") for path in paths if path.strip()] for sha, *paths in entries}


class Ancestry:
    """The latest commits that lead to some tips. A set of them is a number, with a bit for each."""

    def __init__(self, objects: Objects, tips: Iterable[str]) -> None:
        options = ("--stdin", "--timestamp", "--parents", f"--max-count={MOST_COMMITS}")
        listed = decode(objects.recall("rev-list", *options, stdin="\n".join(tips).encode()))
        rows = [row.split() for row in listed.splitlines()]
        self._commits = [row[1] for row in rows]
        self._seconds = {row[1]: int(row[0]) for row in rows}
        self._parents = {row[1]: row[2:] for row in rows}
        self._held: dict[str, int] = {}
        self._bits = bits = {sha: 1 << place for place, sha in enumerate(self._commits)}
        # Git lists by date, and a wrong clock can put a parent before its child.
        waiting = list(self._commits)
        while waiting:
            parents = [parent for parent in self._parents[waiting[-1]] if parent in bits]
            if unknown := [parent for parent in parents if parent not in self._held]:
                waiting += unknown
                continue
            held = bits[sha := waiting.pop()]
            for parent in parents:
                held |= self._held[parent]
            self._held[sha] = held

    def held_by(self, commit: str) -> int:
        """Itself and its ancestors."""
        return self._held.get(commit, 0)

    def set_of(self, commits: Collection[str]) -> int:
        return sum(self._bits[commit] for commit in commits)

    def listed(self, commits: int) -> Iterator[str]:
        while commits:
            yield self._commits[last := commits.bit_length() - 1]
            commits ^= 1 << last

    def seconds(self, commit: str) -> int:
        return self._seconds.get(commit, 0)

    def line(self, tip: str) -> list[str]:
        """The branch's own steps, newest first, down to its first commit or to one that is too old to be here."""
        steps = [tip]
        while parents := self._parents.get(steps[-1]):
            steps.append(parents[0])
        return steps

    def step_at(self, tip: str, moment: datetime) -> str:
        """Where the branch stood then, or else its earliest step."""
        steps = self.line(tip)
        return next((step for step in steps if self.seconds(step) <= moment.timestamp()), steps[-1])
