"""Finding lines by text or regular expression."""

import re
import time
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import IO

from relay.code.globs import Glob
from relay.code.objects import decode, literal
from relay.code.tree import Tree
from relay.core import limits
from relay.core.errors import RelayError
from relay.core.git import GitError

PATTERN_CHARS = 1000
LINE_CHARS = 300
LONG_LINES_SECONDS = 2
"""How much of a search's time may go to the files that have very long lines."""

_BINARY = re.compile(rb"Binary file \w+:(.*) matches\n", re.DOTALL)


@dataclass(frozen=True)
class Match:
    tree: Tree
    path: str
    line: int
    text: str


@dataclass(frozen=True)
class Skipped:
    tree: Tree
    path: str
    why: str


@dataclass
class Matches:
    items: list[Match] = field(default_factory=list)
    more: bool = False
    skipped: list[Skipped] = field(default_factory=list)


def is_glob(path: str) -> bool:
    return "*" in path or "?" in path


def search(places: Sequence[tuple[Tree, str]], pattern: str, *, regex: bool, limit: int) -> Matches:
    """Each place is a repository and a folder, file or glob in it. Case counts once the pattern has a capital."""
    if not pattern.strip() or len(pattern) > PATTERN_CHARS or not pattern.replace("\t", " ").isprintable():
        raise RelayError(f"Search for one line of text, of at most {PATTERN_CHARS:,} characters.")
    letters = re.sub(r"\\.", "", pattern) if regex else pattern
    options = ["--perl-regexp" if regex else "--fixed-strings", *(["-i"] if letters == letters.lower() else [])]
    scopes = [(tree, path, _files(tree, path)) for tree, path in places]
    matches = Matches(skipped=[skipped for tree, _, files in scopes for skipped in _oversized(tree, files)])
    readable = any(files & tree.readable.keys() for tree, _, files in scopes)
    if is_glob(places[0][1]) and not (readable or matches.skipped):
        raise RelayError(f"No readable file matches {places[0][1]}: a glob takes *, ** and ?, as in src/**/*.py.")
    deadline = time.monotonic() + limits.SEARCH_SECONDS
    try:
        with closing(_found(scopes, [*options, "-e", pattern], deadline, regex=regex)) as results:
            for found in results:
                if isinstance(found, Skipped):
                    matches.skipped.append(found)
                elif len(matches.items) < limit:
                    matches.items.append(found)
                else:
                    matches.more = True
                    break
    except TimeoutError:
        raise RelayError(f"The search took over {limits.SEARCH_SECONDS} s: narrow the path or the pattern.") from None
    except GitError as error:
        raise RelayError(f"The search failed ({error}): simplify the pattern, or search for plain text.") from None
    return matches


def _files(tree: Tree, path: str) -> set[str]:
    if path in tree.folders:
        return {file for file in tree.entries if not path or file.startswith(f"{path}/")}
    if is_glob(path) and not tree.has(path):
        return set(filter(Glob(path).matches, tree.entries))
    tree.file(path)
    return {path}


def _oversized(tree: Tree, files: Collection[str]) -> list[Skipped]:
    large = (path for path in files if (tree.entries[path].size or 0) > limits.CODE_FILE_BYTES)
    return [Skipped(tree, path, f"over {limits.CODE_FILE_BYTES:,} bytes") for path in sorted(large)]


def _found(
    scopes: Sequence[tuple[Tree, str, set[str]]], query: list[str], deadline: float, *, regex: bool
) -> Generator[Match | Skipped, None, None]:
    """A regex can take minutes over one very long line, or fail on it. So such files go last."""
    last = []
    for tree, path, files in scopes:
        long_lined = tree.long_lined if regex else set()
        last.append((tree, sorted(long_lined & files & tree.readable.keys())))
        left_out = long_lined.union(skipped.path for skipped in _oversized(tree, tree.entries))
        where = literal(path if tree.has(path) else "") + [f":(exclude,literal){file}" for file in left_out]
        yield from (found for found in _grep(tree, query, where, deadline) if found.path in files)
    deadline = min(deadline, time.monotonic() + LONG_LINES_SECONDS)
    for tree, paths in last:
        yield from _grep_or_skip(tree, query, paths, deadline) if paths else ()


def _grep_or_skip(tree: Tree, query: list[str], paths: list[str], deadline: float) -> Iterator[Match | Skipped]:
    """Halves the files until it has those that the regex fails on. No try takes all the time that is left."""
    halfway = (time.monotonic() + deadline) / 2
    try:
        yield from list(_grep(tree, query, [spec for path in paths for spec in literal(path)], halfway))
    except (TimeoutError, GitError):
        if len(paths) == 1:
            yield Skipped(tree, paths[0], "lines too long for this regex, so try plain text")
        else:
            yield from _grep_or_skip(tree, query, paths[: len(paths) // 2], deadline)
            yield from _grep_or_skip(tree, query, paths[len(paths) // 2 :], deadline)


def _grep(tree: Tree, query: list[str], where: list[str], deadline: float) -> Iterator[Match | Skipped]:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    with tree.objects.stream("grep", "-n", "-z", *query, tree.commit, "--", *where, seconds=seconds) as output:
        yield from (found for found in _parsed(tree, output) if found.path in tree.readable)


def _parsed(tree: Tree, output: IO[bytes]) -> Iterator[Match | Skipped]:
    record = b""
    for line in output:
        record += line  # A line break can also be part of a file's name.
        if binary := _BINARY.fullmatch(record):
            yield Skipped(tree, decode(binary[1]), "binary")
            record = b""
        elif record.count(b"\0") >= 2:
            name, number, text = record.split(b"\0", 2)
            shown = decode(text).rstrip("\r\n")
            shown = shown if len(shown) <= LINE_CHARS else f"{shown[:LINE_CHARS]}…"
            yield Match(tree, decode(name).partition(":")[2], int(number), shown)
            record = b""
