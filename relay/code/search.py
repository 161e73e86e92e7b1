"""Finding lines by text or regular expression."""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO

from relay.code.globs import Glob
from relay.code.objects import decode, literal
from relay.code.tree import Tree
from relay.core import limits
from relay.core.errors import RelayError
from relay.core.git import GitError

PATTERN_CHARS = 1000
LINE_CHARS = 300


@dataclass(frozen=True)
class Match:
    tree: Tree
    path: str
    line: int
    text: str


@dataclass(frozen=True)
class Matches:
    items: list[Match]
    more: bool


def is_glob(path: str) -> bool:
    return "*" in path or "?" in path


def search(places: Sequence[tuple[Tree, str]], pattern: str, *, regex: bool, limit: int) -> Matches:
    """Each place is a repository and a folder, file or glob in it. Case counts once the pattern has a capital."""
    if not pattern.strip() or len(pattern) > PATTERN_CHARS or not pattern.replace("\t", " ").isprintable():
        raise RelayError(f"Search for one line of text, of at most {PATTERN_CHARS:,} characters.")
    letters = re.sub(r"\\.", "", pattern) if regex else pattern
    options = ["--perl-regexp" if regex else "--fixed-strings", *(["-i"] if letters == letters.lower() else [])]
    scopes = [(tree, path, _files(tree, path)) for tree, path in places]
    if is_glob(places[0][1]) and not any(files for _, _, files in scopes):
        raise RelayError(f"No readable file matches {places[0][1]}: a glob takes *, ** and ?, as in src/**/*.py.")
    deadline = time.monotonic() + limits.SEARCH_SECONDS
    items: list[Match] = []
    try:
        for tree, path, files in scopes:
            folder = literal(path if tree.has(path) else "")
            command = ("grep", "-I", "-n", "-z", *options, "-e", pattern, tree.commit, "--", *folder)
            with tree.objects.stream(*command, seconds=deadline - time.monotonic()) as output:
                for match in _matches(tree, output):
                    if match.path in files:
                        items.append(match)
                    if len(items) > limit:
                        return Matches(items[:limit], more=True)
    except TimeoutError:
        raise RelayError(f"The search took over {limits.SEARCH_SECONDS} s: narrow the path or the pattern.") from None
    except GitError as error:
        raise RelayError(f"The search failed ({error}): simplify the pattern, or search for plain text.") from None
    return Matches(items, more=False)


def _files(tree: Tree, path: str) -> set[str]:
    if path in tree.folders:
        return set(tree.readable)
    if is_glob(path) and not tree.has(path):
        return set(filter(Glob(path).matches, tree.readable))
    tree.file(path)
    return {path}


def _matches(tree: Tree, output: IO[bytes]) -> Iterator[Match]:
    record = b""
    for line in output:
        record += line
        if record.count(b"\0") >= 2:  # Until then, the line break was part of a file's name.
            name, number, text = record.split(b"\0", 2)
            shown = decode(text).rstrip("\r\n")
            shown = shown if len(shown) <= LINE_CHARS else f"{shown[:LINE_CHARS]}…"
            yield Match(tree, decode(name).partition(":")[2], int(number), shown)
            record = b""
