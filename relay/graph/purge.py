"""Removing a text from the workspace and from all of its history. Run it while no server holds the workspace."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any

from relay.core.clock import Clock
from relay.core.errors import RelayError
from relay.graph.frontmatter import read_front_matter, set_field
from relay.graph.names import GRAPH, Kind, page_name
from relay.graph.problems import BadEdit, BrokenPage
from relay.graph.repository import Repository, data, quoted
from relay.graph.store import Store
from relay.graph.text import in_style_of, normalise

_FIXED_NAMES = frozenset({GRAPH, "relay", "kernel", *(kind.folder for kind in Kind)})
_LEFTOVERS = ("ORIG_HEAD", "FETCH_HEAD", "AUTO_MERGE", "*MSG", "fast_import_crash_*", "objects/pack/*.keep")
_FILE_COMMAND = re.compile(rb"(M \d+ \S+ |D )(.*)\n")


def find_text(root: Path, text: str) -> list[str]:
    """Where the text is, as lines for a person. They do not repeat it."""
    repository, eraser = Repository(root.resolve(), Clock()), _Eraser(text, "…")
    found = [
        f"{eraser.path(path)} holds it"
        for path, content in _working_files(repository)
        if eraser.content(content) != content or eraser.path(path) != path
    ]
    history = _History(repository, eraser)
    for kind in ("commit", "tag"):
        if count := len(history.tainted[kind]):
            found.append(f"{count} {kind}{'' if count == 1 else 's'} in the history wrote or named it")
    return found


def purge_text(root: Path, text: str, replacement: str) -> None:
    """Commits get new ids, and keep their dates, authors and trailers. If it is interrupted, run it again."""
    repository, eraser = Repository(root.resolve(), Clock()), _Eraser(text, replacement)
    eraser.require_clean_replacement()
    Store(repository).recover()
    _require_nothing_set_aside(repository)
    files = dict(_working_files(repository))
    eraser.taken.update(files)
    history = _History(repository, eraser)
    repository.git("fast-import", "--quiet", "--force", "--done", stdin=history.stream, timeout=None)
    repository.git("read-tree", "HEAD")
    for path, content in files.items():
        _rewrite_file(repository.root, path, content, eraser)
    drop_unreachable(repository)


def erase_from(repository: Repository, refs: Sequence[str], taken: Iterable[str], text: str, replacement: str) -> bool:
    """Rewrite only these refs, and no file. Whether their history held the text."""
    eraser = _Eraser(text, replacement)
    eraser.require_clean_replacement()
    eraser.taken.update(taken)
    history = _History(repository, eraser, refs)
    if held := any(history.tainted.values()):
        repository.git("fast-import", "--quiet", "--force", "--done", stdin=history.stream, timeout=None)
    return held


def erase_in_files(repository: Repository, text: str, replacement: str) -> None:
    """For what is in no commit, such as a page that git ignores."""
    eraser, files = _Eraser(text, replacement), dict(_working_files(repository))
    eraser.taken.update(files)
    for path, content in files.items():
        _rewrite_file(repository.root, path, content, eraser)


def drop_unreachable(repository: Repository) -> None:
    for pattern in _LEFTOVERS:
        for leftover in repository.git_dir.glob(pattern):
            leftover.unlink()
    repository.git("reflog", "expire", "--expire=all", "--expire-unreachable=all", "--all")
    repository.git("gc", "--quiet", "--prune=now", timeout=None)
    repository.git("update-index", "-q", "--refresh", ok=(0, 1))


def purge_private_page(stored: dict[str, Any], text: str, replacement: str) -> dict[str, Any]:
    """One that is kept in the journal loses the text as a file would, and stays a page that can be read."""
    eraser = _Eraser(text, replacement)
    changes = [[commit | {"subject": eraser.text(commit["subject"])}, ""] for commit, _ in stored["changes"]]
    erased = {"path": eraser.path(stored["path"]), "text": eraser.content(stored["text"].encode()).decode()}
    held = any(eraser.text(words) != words for commit, diff in stored["changes"] for words in (commit["subject"], diff))
    return stored | erased | {"changes": changes} if held or stored | erased != stored else stored


class _Eraser:
    """Matches in any letter case and across line breaks, as a page or a commit's subject may have changed those."""

    def __init__(self, text: str, replacement: str) -> None:
        if not text.strip():
            raise RelayError("There is no text to purge: give the exact text.")
        self.pattern = re.compile(r"\s+".join(map(re.escape, text.split())), re.IGNORECASE)
        self.replacement = replacement
        self._paths: dict[str, str] = {}
        self.taken: set[str] = set()
        # A page that was named after the text holds it as a slug, and so do the links to that page.
        slug = re.escape(page_name(text)) if re.search(r"[^\W_]", text) else "(?!)"
        self._in_name = re.compile(rf"{self.pattern.pattern}|(?<![^\W_]){slug}(?![^\W_])", re.IGNORECASE)

    def require_clean_replacement(self) -> None:
        if self.pattern.search(self.replacement):
            raise RelayError("The replacement contains the text to purge: choose another.")

    def text(self, text: str) -> str:
        relinked = re.sub(r"(?<=\[\[)[^\[\]|#\n]{1,200}(?=[\]|#])", lambda link: self._name(link[0]), text)
        return self.pattern.sub(lambda _: self.replacement, relinked)

    def content(self, content: bytes) -> bytes:
        text = content.decode(errors="surrogateescape")
        # Fields are set as values first: YAML may have escaped the text, and may not take the replacement unquoted.
        with suppress(BrokenPage, BadEdit, UnicodeError):
            for key, value in read_front_matter(normalise(text)).fields.items():
                if (erased := self._value(value)) != value:
                    text = in_style_of(text, set_field(normalise(text), key, erased))
        return self.text(text).encode(errors="surrogateescape")

    def path(self, path: str) -> str:
        if path not in self._paths:
            stem, suffix = os.path.splitext(path)  # noqa: PTH122
            erased = "/".join(part if part in _FIXED_NAMES else self._name(part) for part in stem.split("/"))
            renamed, number = erased + suffix, 1
            while erased != stem and renamed in self.taken:
                number += 1
                renamed = f"{erased}-{number}{suffix}"
            self._paths[path] = renamed
            self.taken.add(renamed)
        return self._paths[path]

    def _name(self, name: str) -> str:
        return self._in_name.sub(page_name(self.replacement), name)

    def _value(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.text(item) for item in value] if all(isinstance(item, str) for item in value) else value
        return self.text(value) if isinstance(value, str) else value


class _History:
    """All of the history as a fast-import stream, with the text erased."""

    def __init__(self, repository: Repository, eraser: _Eraser, refs: Sequence[str] = ("--all", "HEAD")) -> None:
        self._eraser = eraser
        self.tainted: dict[str, set[bytes]] = {"blob": set(), "commit": set(), "tag": set()}
        options = ("--use-done-feature", "--signed-tags=strip", "--reencode=yes", "--mark-tags")
        exported = repository.git("fast-export", *options, *refs, timeout=None)
        self.stream = b"".join(self._rewrite(BytesIO(exported)))

    def _rewrite(self, stream: BytesIO) -> Iterator[bytes]:
        mark, kind = b"", ""
        while line := stream.readline():
            rewritten, tainted = line, False
            if line.startswith((b"blob\n", b"commit ", b"tag ")):
                kind = line.split()[0].decode()
            elif line.startswith(b"mark "):
                mark = line.split()[1]
            elif line.startswith(b"data "):
                content = stream.read(int(line[5:]))
                erased = self._eraser.content(content)
                rewritten, tainted = data(erased).removesuffix(b"\n"), erased != content
            elif line.startswith((b"author ", b"committer ", b"tagger ")):
                rewritten = self._identity(line)
                tainted = rewritten != line
            elif command := _FILE_COMMAND.fullmatch(line):
                path = _unquoted(command[2])
                rewritten = command[1] + quoted(self._eraser.path(path)) + b"\n"
                tainted = self._eraser.path(path) != path or command[1].split()[-1] in self.tainted["blob"]
            if tainted:
                self.tainted[kind].add(mark)
            yield rewritten

    def _identity(self, line: bytes) -> bytes:
        role, _, rest = os.fsdecode(line).partition(" ")
        person, _, when = rest.rpartition(">")
        name, _, email = person.partition("<")
        safe = page_name(self._eraser.replacement)
        return os.fsencode(
            f"{role} {self._eraser.pattern.sub(safe, name)}<{self._eraser.pattern.sub(safe, email)}>{when}"
        )


def _unquoted(path: bytes) -> str:
    return os.fsdecode(path[1:-1].decode("unicode_escape").encode("latin-1") if path.startswith(b'"') else path)


def _require_nothing_set_aside(repository: Repository) -> None:
    if repository.ask("stash", "list") or repository.ask("diff", "--cached", "--name-only"):
        raise RelayError("The workspace has staged or stashed changes, which a purge would lose: commit or drop them.")
    if len(repository.ask("worktree", "list").splitlines()) > 1:
        raise RelayError("The workspace has other git worktrees, which would keep the text: remove them first.")


def _working_files(repository: Repository) -> Iterator[tuple[str, bytes]]:
    """What git tracks, and everything under graph/."""
    paths = {*repository.paths("ls-files", "-z"), *repository.paths("ls-files", "-z", "--others", "--", GRAPH)}
    for path in sorted(paths):
        file = repository.root / path
        if file.is_file() and file.resolve() == file:
            yield path, file.read_bytes()


def _rewrite_file(root: Path, path: str, content: bytes, eraser: _Eraser) -> None:
    source, target = root / path, root / eraser.path(path)
    if (erased := eraser.content(content)) != content:
        source.write_bytes(erased)
    if target != source:
        os.renames(source, target)
