"""One repository at one commit."""

import asyncio
import builtins
import difflib
from collections.abc import Iterable
from functools import cached_property
from io import BytesIO

from relay.code import symbols
from relay.code.history import BlameRun, Commit, History
from relay.code.locate.past import Past
from relay.code.objects import Entry, Objects, lines_of
from relay.code.owners import CODEOWNERS_FILES, COMMITS_CONSIDERED, Ownership, declared_owners, recent_authors
from relay.code.sources import Website
from relay.code.withheld import Withheld
from relay.core.errors import RelayError

PATH_CHARS = 1000
LONG_LINE = 10_000

Lines = tuple[int, int]


class NotText(RelayError):
    pass


def clean(path: str) -> str:
    names = [name for name in path.split("/") if name not in ("", ".")]
    if ".." in names:
        raise RelayError('A path cannot contain "..": write it from the top of the repository.')
    if len(path) > PATH_CHARS or "\0" in path or path.encode(errors="ignore").decode() != path:
        raise RelayError(f"That is not a path: give plain text of at most {PATH_CHARS:,} characters.")
    return "/".join(names)


def missing(path: str, known: Iterable[str]) -> RelayError:
    by_name: dict[str, list[str]] = {}
    for other in known:
        by_name.setdefault(other.rpartition("/")[2].lower(), []).append(other)
    names = difflib.get_close_matches(path.replace("\\", "/").rpartition("/")[2].lower(), by_name)
    near = [other for name in names for other in difflib.get_close_matches(path, by_name[name], cutoff=0)]
    advice = f"Nearest: {', '.join(near[:5])}." if near else "List a folder or search to find the path."
    return RelayError(f"There is no {path}. {advice}")


class Tree:
    """The async methods are the interface. The rest blocks, and serves this package's threads."""

    def __init__(self, name: str, commit: str, objects: Objects, withheld: Withheld, website: Website | None) -> None:
        self.name = name
        self.commit = commit
        self.objects = objects
        self.history = History(objects, withheld, website, commit)
        self._withheld = withheld
        self._website = website

    async def is_folder(self, path: str) -> bool:
        return await asyncio.to_thread(lambda: clean(path) in self.folders)

    async def list(self, path: str) -> builtins.list[str]:
        return await asyncio.to_thread(self._list, clean(path))

    async def read(self, path: str) -> builtins.list[str]:
        return await asyncio.to_thread(self._read, clean(path))

    async def symbol(self, path: str, name: str) -> builtins.list[symbols.Definition]:
        """The lines of a function, class or method, as in `total` or `Cart.total`. Overloads give several."""
        return await asyncio.to_thread(self._symbol, clean(path), name)

    async def resolve(self, revision: str) -> str | None:
        """The full hash of a branch, tag or commit."""
        return await asyncio.to_thread(self.objects.resolve, revision)

    async def log(self, path: str = "", lines: Lines | None = None, limit: int = 10) -> builtins.list[Commit]:
        """Newest first. A file is followed through renames, and may since have been deleted."""
        return await asyncio.to_thread(self._log, clean(path), lines, max(limit, 1))

    async def log_since(self, commit: str, path: str = "", limit: int = 10) -> builtins.list[Commit]:
        """What that commit lacks, newest first."""
        return await asyncio.to_thread(self.history.between, commit, limit, clean(path))

    async def blame(self, path: str, lines: Lines) -> builtins.list[BlameRun]:
        path = clean(path)
        return await asyncio.to_thread(lambda: self.history.blame(path, *self._within_file(path, lines)))

    async def diff(self, sha: str, path: str = "") -> str:
        """The path is a file, a folder or a glob."""
        commit = await asyncio.to_thread(self.history.commit, sha)
        if commit is None:
            raise RelayError(f"{self.name} has no commit {sha[:64]!r}: give a hash from the log, 7 characters or more.")
        return await asyncio.to_thread(self.history.diff, commit.sha, clean(path))

    async def patch(self, commit: Commit, path: str = "") -> str:
        """Its diff without its message."""
        return await asyncio.to_thread(self.history.patch, commit.sha, clean(path))

    async def owners(self, path: str, lines: Lines | None = None) -> Ownership:
        return await asyncio.to_thread(self._owners, clean(path), lines)

    def permalink(self, path: str, start: int | None = None, end: int | None = None) -> str | None:
        return self._website.file(self.commit, clean(path), start, end) if self._website else None

    @cached_property
    def entries(self) -> dict[str, Entry]:
        return self.objects.entries(self.commit)

    @cached_property
    def folders(self) -> set[str]:
        folders = {""}
        for path in self.entries:
            while (path := path.rpartition("/")[0]) not in folders:
                folders.add(path)
        return folders

    @cached_property
    def readable(self) -> dict[str, Entry]:
        """The files whose content may be shown. Every route to content starts here."""
        self._withheld.study(self.commit)
        return {path: entry for path, entry in self.entries.items() if not (entry.obstacle or path in self._withheld)}

    @cached_property
    def past(self) -> Past:
        return Past(self.objects, self.commit)

    def withholds(self, path: str) -> bool:
        self._withheld.study(self.commit)
        return path in self._withheld

    @cached_property
    def long_lined(self) -> set[str]:
        """The files within the size limit that have a very long line, as minified code and data do."""
        within = ((path, entry) for path, entry in self.entries.items() if not entry.obstacle)
        large = {path: entry.blob for path, entry in within if (entry.size or 0) > LONG_LINE}
        paths, found = list(large), set[str]()
        for group in (paths[start : start + 100] for start in range(0, len(paths), 100)):
            contents = BytesIO(self.objects.batch(large[path] for path in group))
            for path in group:
                content = contents.read(int(contents.readline().split()[2]) + 1)
                if max(map(len, content.split(b"\n"))) > LONG_LINE:
                    found.add(path)
        return found

    @cached_property
    def codeowners(self) -> tuple[str, builtins.list[str]]:
        """The file that counts, if any, and its lines."""
        file = next((file for file in CODEOWNERS_FILES if file in self.readable), "")
        content = self.objects.recall("cat-file", "blob", self.readable[file].blob) if file else b""
        if b"\0" in content:
            raise NotText(f"{file} (not UTF-8 text: save it as UTF-8)")
        return file, lines_of(content)

    def has(self, path: str) -> bool:
        return path in self.entries or path in self.folders

    def require(self, path: str) -> None:
        if not self.has(path):
            raise missing(path, [*self.entries, *self.folders])

    def file(self, path: str) -> Entry:
        self.require(path)
        if path in self.folders:
            raise RelayError(f"{path or self.name} is a folder: list it, or name a file in it.")
        if path not in self.readable:
            obstacle = self.entries[path].obstacle or "is, or once was, a key or .env file and may hold secrets"
            raise RelayError(f"{path} {obstacle}, so it cannot be read: look at the code that uses it.")
        return self.readable[path]

    def _list(self, path: str) -> builtins.list[str]:
        self.require(path)
        if path not in self.folders:
            raise RelayError(f"{path} is a file: read it, or list its folder.")
        children = (other.rpartition("/") for other in [*self.folders, *self.entries] if other)
        return sorted(name + "/" * (up + slash + name in self.folders) for up, slash, name in children if up == path)

    def _read(self, path: str) -> builtins.list[str]:
        content = self.objects.run("cat-file", "blob", self.file(path).blob)
        if b"\0" in content[:8000]:  # Git's own test.
            raise RelayError(f"{path} is binary, so it cannot be read: look at the code that uses it.")
        return lines_of(content)

    def _symbol(self, path: str, name: str) -> builtins.list[symbols.Definition]:
        lines = self._read(path)
        if found := symbols.find(path, lines, name):
            return found
        known = {definition.name for definition, _ in symbols.defined_in(path, lines)}
        near = difflib.get_close_matches(name, known, n=5, cutoff=0.4)
        advice = f"Nearest: {', '.join(near)}." if near else "Search for it, or read the file by lines."
        raise RelayError(f"No definition of {name} was found in {path}. {advice}")

    def _within_file(self, path: str, lines: Lines) -> Lines:
        (start, end), length = lines, len(self._read(path))
        if not 1 <= start <= min(end, length):
            raise RelayError(f"{path} has {length} lines, so {start}-{end} is not a range in it.")
        return start, min(end, length)

    def _log(self, path: str, lines: Lines | None, limit: int) -> builtins.list[Commit]:
        if lines:
            return self.history.of_lines(path, *self._within_file(path, lines), limit)
        commits = self.history.of_path(path, limit, follow=path in self.entries)
        if not commits:
            self.require(path)
        return commits

    def _owners(self, path: str, lines: Lines | None) -> Ownership:
        self.require(path)
        try:
            owners, rule = declared_owners(*self.codeowners, f"{path}/" if path and path in self.folders else path)
        except NotText as why:
            owners, rule = [], str(why)
        return Ownership(owners, rule, recent_authors(self._log(path, lines, COMMITS_CONSIDERED)))
