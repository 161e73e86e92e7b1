"""What each commit did to each file."""

import re
from collections import Counter, OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO

from relay.code.locate.corpus import is_left_out
from relay.code.locate.terms import definitions, marked_terms, symbol, words
from relay.code.objects import decode, literal
from relay.code.suspects.window import Landing
from relay.code.tree import Tree
from relay.core import limits
from relay.core.git import GitError

CONTEXT_LINES = 8
LINE_CHARS = 300
LINES_PER_FILE = 2000
FILES_PER_COMMIT = 300  # Past these, a file counts by its path alone.
COMMITS_READ = 600
COMMITS_AT_ONCE = 40  # Each lot has its own time limit.
LINES_KEPT = 400_000

_HUNK = re.compile(r"@@ -\S+ \+(\d+)\S* @@ ?(.*)")
_BLOBS = re.compile(rb"index (\w+)\.\.(\w+)")


@dataclass(eq=False)
class Patch:
    added: int = 0
    removed: int = 0
    lines: list[tuple[int, str]] = field(default_factory=list)  # Added or removed, numbered as in the new file.
    context: list[str] = field(default_factory=list)
    headings: list[str] = field(default_factory=list)  # The first line of each function that it is in.

    @property
    def text(self) -> str:
        return "\n".join(line for _, line in self.lines)

    def line_with(self, word: str) -> int | None:
        """The first changed line that has this word. The very first is often just an import."""
        return next((number for number, line in self.lines if word in line.lower()), None)

    @cached_property
    def words(self) -> Counter[str]:
        return words(self.text)

    @cached_property
    def nearby(self) -> Counter[str]:
        return words("\n".join([*self.headings, *self.context]))

    @cached_property
    def marks(self) -> set[str]:
        """The strings that it changes, and the definitions that it changes or is inside."""
        return {*marked_terms(self.text), *map(symbol, self.functions)}

    @cached_property
    def functions(self) -> list[str]:
        return list(dict.fromkeys(name for _, name in definitions("\n".join(self.headings))))


@dataclass(eq=False)
class Edit:
    path: str
    status: str  # Git's letter: Added, Deleted, Modified or Renamed.
    blobs: tuple[str, str]
    patch: Patch = field(default_factory=Patch)


class Edits:
    """Remembers the commits that were last asked about. Use it from one thread at a time."""

    def __init__(self) -> None:
        self._known: OrderedDict[tuple[str, str], tuple[list[Edit], int]] = OrderedDict()

    def in_window(self, window: Sequence[Landing]) -> dict[Landing, list[Edit]]:
        """In a long window, the older commits count by their messages and paths alone."""
        found: dict[Landing, list[Edit]] = {}
        for tree in dict.fromkeys(landing.tree for landing in window):
            own = sorted((landing for landing in window if landing.tree is tree), key=lambda landing: landing.step)
            commits = [landing.commit.sha for landing in own]
            edits = self._of(tree, commits[:COMMITS_READ]) | listed(tree, commits[COMMITS_READ:])
            found |= {landing: edits[landing.commit.sha] for landing in own}
        return found

    def _of(self, tree: Tree, commits: Sequence[str]) -> dict[str, list[Edit]]:
        """A merge or a first commit has none. Nothing is known of a withheld file but its path."""
        for sha, edits in _read(tree, [sha for sha in commits if (tree.name, sha) not in self._known]).items():
            self._known[tree.name, sha] = edits, sum(10 + len(e.patch.lines) + len(e.patch.context) for e in edits) + 1
        found = {}
        for sha in commits:
            self._known.move_to_end((tree.name, sha))
            edits, _ = self._known[tree.name, sha]
            found[sha] = [Edit(e.path, e.status, e.blobs) if tree.withholds(e.path) else e for e in edits]
        excess = sum(size for _, size in self._known.values()) - LINES_KEPT
        while excess > 0:
            _, (_, size) = self._known.popitem(last=False)
            excess -= size
        return found


def listed(tree: Tree, commits: Iterable[str]) -> dict[str, list[Edit]]:
    """Without their patches. It needs no file's content, so it works in a partial clone."""
    found: dict[str, list[Edit]] = {sha: [] for sha in commits}
    if not found:
        return found
    stdin = "".join(f"{sha}\n" for sha in found).encode()
    output = tree.objects.run("diff-tree", "--stdin", "-r", "-z", "-M100%", stdin=stdin, ok=(0, 128))
    fields, sha = iter(decode(output).split("\0")), ""
    for entry in fields:
        if entry.startswith(":"):
            _, _, old, new, status = entry.split()
            paths = [next(fields) for _ in range(2 if status[0] == "R" else 1)]
            found[sha].append(Edit(paths[-1], status[0], (old, new)))
        else:
            sha = entry
    return found


def _read(tree: Tree, commits: Sequence[str]) -> dict[str, list[Edit]]:
    found = listed(tree, commits)
    missing = tree.objects.missing(blob for edits in found.values() for edit in edits for blob in edit.blobs)
    whole = []
    for sha, edits in found.items():
        if len(edits) <= FILES_PER_COMMIT and not any(missing.intersection(edit.blobs) for edit in edits):
            whole.append(sha)
        elif present := [e.path for e in edits if not missing.intersection(e.blobs) and not is_left_out(e.path)]:
            _add_patches(tree, {sha: edits}, present[:FILES_PER_COMMIT])
    for start in range(0, len(whole), COMMITS_AT_ONCE):
        _add_patches(tree, {sha: found[sha] for sha in whole[start : start + COMMITS_AT_ONCE] if found[sha]}, [])
    return found


def _add_patches(tree: Tree, commits: dict[str, list[Edit]], paths: list[str]) -> None:
    """A patch is known by its blobs, which spares reading git's quoted paths."""
    if not commits:
        return
    edits: dict[tuple[str, str], list[Edit]] = {}
    for edit in (edit for own in commits.values() for edit in own if not is_left_out(edit.path)):
        edits.setdefault(edit.blobs, []).append(edit)
    options = ("--no-walk", "--format=", "--patch", "--full-index", "-M", f"--unified={CONTEXT_LINES}")
    command = ("-c", f"core.bigFileThreshold={limits.CODE_FILE_BYTES}", "log", *options, *commits, "--")
    only = (spec for path in paths for spec in literal(path))
    # What git could not finish still counts, by its message and paths.
    with (
        suppress(TimeoutError, GitError),
        tree.objects.stream(*command, *only, seconds=limits.SEARCH_SECONDS) as output,
    ):
        for (old, new), patch in _patches(output):
            moved = edits.get(("0" * len(new), new), []) if (old, new) not in edits else []
            for edit in edits.get((old, new), moved):
                edit.patch, edit.status = patch, "R" if moved else edit.status


def _patches(output: IO[bytes]) -> Iterator[tuple[tuple[str, str], Patch]]:
    blobs, patch, number = None, Patch(), None
    for raw in output:
        if raw.startswith(b"diff "):
            if blobs:
                yield blobs, patch
            blobs, patch, number = None, Patch(), None
        elif raw.startswith(b"@@") and (hunk := _HUNK.match(raw.decode(errors="replace"))):
            number = int(hunk[1])
            patch.headings.append(hunk[2])
        elif number is not None:
            number = _add_line(patch, raw, number)
        elif index := _BLOBS.match(raw):
            blobs = index[1].decode(), index[2].decode()
    if blobs:
        yield blobs, patch


def _add_line(patch: Patch, raw: bytes, number: int) -> int:
    """Returns the number of the next line."""
    mark, line = raw[:1], raw[1:LINE_CHARS].decode(errors="replace").rstrip()
    if line and len(patch.lines) < LINES_PER_FILE:
        if mark == b" ":
            patch.context.append(line)
        elif mark in b"+-":
            patch.lines.append((number, line))
    patch.added += mark == b"+"
    patch.removed += mark == b"-"
    return number + (mark in b"+ ")
