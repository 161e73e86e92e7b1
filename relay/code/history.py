"""What changed, when and by whom."""

import os
import re
from dataclasses import dataclass
from datetime import UTC, datetime

from relay.code.globs import Glob
from relay.code.objects import Objects, decode, literal
from relay.code.sources import Website
from relay.code.withheld import Withheld
from relay.core import limits
from relay.core.errors import RelayError
from relay.core.text import without_encoded_lines

GLOB_FILES = 1000

_SHOW: tuple[str, ...] = ("-c", f"core.bigFileThreshold={limits.CODE_FILE_BYTES}", "-c", "core.quotePath=false")
_SHOW += ("show", "--diff-merges=first-parent", "-C")
_HASH = re.compile(r"[0-9a-fA-F]{7,64}")
_BLAMED = re.compile(r"^([0-9a-f]{40,}) \d+ (\d+) (\d+)$", re.MULTILINE)
_CHANGE = re.compile(r":[^\0]* (?:[RC]\d+\0([^\0]+)|[A-Z])\0([^\0]+)\0")


@dataclass(frozen=True)
class Commit:
    sha: str
    at: datetime
    author: str
    email: str
    subject: str
    url: str | None
    body: str = ""
    parents: tuple[str, ...] = ()


@dataclass(frozen=True)
class BlameRun:
    start: int
    end: int
    commit: Commit


@dataclass(frozen=True)
class History:
    """The history that leads to one commit, with people named as its .mailmap has them. Every method blocks."""

    objects: Objects
    withheld: Withheld
    website: Website | None
    head: str

    def commit(self, sha: str) -> Commit | None:
        if not _HASH.fullmatch(sha):
            return None
        found = self.objects.run("rev-parse", "--verify", "--quiet", f"{sha}^{{commit}}", ok=(0, 1, 128))
        return self._log("--no-walk", decode(found).strip())[0] if found else None

    def of_path(self, path: str, limit: int, *, follow: bool) -> list[Commit]:
        return self._log(
            f"--max-count={limit}", *(["--follow"] if follow else []), self.head, "--", *filter(None, [path])
        )

    def between(self, since: str | None, limit: int, path: str = "") -> list[Commit]:
        start = [f"^{since}"] if since else []
        return self._log(f"--max-count={limit}", self.head, *start, "--", *filter(None, [path]))

    def of_lines(self, path: str, start: int, end: int, limit: int) -> list[Commit]:
        return self._log(f"--max-count={limit}", f"-L{start},{end}:{path}", self.head)

    def blame(self, path: str, start: int, end: int) -> list[BlameRun]:
        output = decode(
            self.objects.run("--literal-pathspecs", "blame", "--incremental", f"-L{start},{end}", self.head, "--", path)
        )
        pieces = sorted((int(first), int(count), sha) for sha, first, count in _BLAMED.findall(output))
        commits = {commit.sha: commit for commit in self._log("--no-walk", *{sha for _, _, sha in pieces})}
        runs: list[BlameRun] = []
        for first, count, sha in pieces:
            continues = runs and runs[-1].commit.sha == sha
            runs.append(BlameRun(runs.pop().start if continues else first, first + count - 1, commits[sha]))
        return runs

    def diff(self, sha: str, path: str) -> str:
        patch, message = self.patch(sha, path), self.objects.recall(*self._mailmap, *_SHOW, "-s", "--date=iso", sha)
        return f"{decode(message)}\n{patch}"

    def patch(self, sha: str, path: str) -> str:
        self.withheld.study(sha)
        changes = _CHANGE.findall(os.fsdecode(self.objects.recall(*_SHOW, "--format=", "--raw", "-z", sha)))
        wanted = [name for change in changes for name in change if name and covers(path, _shown(name))]
        if path and not wanted:
            raise RelayError(f"Commit {sha[:10]} did not change {path}: leave the path out to see what it changed.")
        hidden = {new for old, new in changes if _shown(old) in self.withheld or _shown(new) in self.withheld}
        hidden |= {old for old, _ in changes if _shown(old) in self.withheld}
        named = (name for name in map(_shown, hidden) if covers(path, name))
        notes = [f"{name} changed, but may hold secrets and is not shown.\n" for name in named]
        exact = not path or any(_within(_shown(name), path) for name in wanted)
        only = literal(path) if exact else [spec for name in wanted[:GLOB_FILES] for spec in literal(name)]
        if not exact and len(wanted) > GLOB_FILES:
            notes.append(f"Only the first {GLOB_FILES:,} files that match are shown: narrow the path.\n")
        paths = [*only, *(f":(exclude,literal){name}" for name in hidden)]
        patch = self._capped(*_SHOW, "--format=", "--stat=120", "--patch", sha, "--", *paths)
        return "".join(sorted(notes)) + without_encoded_lines(patch)

    @property
    def _mailmap(self) -> tuple[str, ...]:
        return ("-c", f"mailmap.blob={self.head}:.mailmap")

    def _log(self, *arguments: str) -> list[Commit]:
        fields = "--format=%x00%H%x00%ct%x00%aN%x00%aE%x00%s%x00%b%x00%P"
        output = self.objects.recall(*self._mailmap, "--literal-pathspecs", "log", "--no-patch", fields, *arguments)
        values = iter(decode(output).split("\0")[1:])
        link = self.website.commit if self.website else lambda _: None
        return [
            Commit(sha, _time(seconds), author, email, subject, link(sha), body.strip(), tuple(parents.split()))
            for sha, seconds, author, email, subject, body, parents in zip(*[values] * 7, strict=True)
        ]

    def _capped(self, *arguments: str) -> str:
        def read() -> bytes:
            with self.objects.stream(*arguments, seconds=limits.SEARCH_SECONDS) as output:
                return output.read(limits.CODE_FILE_BYTES)

        try:
            patch = self.objects.remembered(arguments, read)
        except TimeoutError:
            raise RelayError(f"That diff took over {limits.SEARCH_SECONDS} s: ask for one path of it.") from None
        cut = (
            "\n[The rest is left out: ask for one path of this commit.]" if len(patch) == limits.CODE_FILE_BYTES else ""
        )
        return decode(patch) + cut


def _time(seconds: str) -> datetime:
    return datetime.fromtimestamp(int(seconds or 0), UTC)


def _shown(name: str) -> str:
    """A name that is not UTF-8 must go back to git byte for byte, and be printable everywhere else."""
    return decode(os.fsencode(name))


def covers(pattern: str, path: str) -> bool:
    """Whether a file, folder or glob takes in a path."""
    return _within(path, pattern) or (("*" in pattern or "?" in pattern) and Glob(pattern).matches(path))


def _within(name: str, path: str) -> bool:
    return not path or f"{name}/".startswith(f"{path}/")
