"""A git repository made from a case's commits, which hold fragments of diffs and no whole file."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

from benchmarks.root_cause.case import Case, Commit
from relay.sandbox.company import BRANCH
from relay.sandbox.github.storage import Storage

UNRECORDED = "(not recorded)"
_GAP = ["", "", ""]
"""As long as git's context, so that one fragment does not show in another's diff."""
_HASH = re.compile(r"\b[0-9a-f]{7,}\b", re.IGNORECASE)
_FILE_HEADER = re.compile(r"^(?:diff --git .*\n(?:\w.*\n)*)?--- (?:a/)?(\S+).*\n\+\+\+ (?:b/)?(\S+).*", re.MULTILINE)
_NO_FILE = "/dev/null"


@dataclass
class Hashes:
    real: dict[str, str] = field(default_factory=dict)
    """By the case's hash."""

    def rewrite(self, text: str) -> str:
        """Each of the case's hashes, whole or short, becomes the real one."""

        def replace(found: re.Match[str]) -> str:
            meant = [real for given, real in self.real.items() if given.startswith(found[0].lower())]
            return meant[0][: len(found[0])] if len(meant) == 1 else found[0]

        return _HASH.sub(replace, text)

    def named_in(self, text: str) -> list[str]:
        """The case's hashes for the real ones in the text, in order, once each."""
        words = _HASH.findall(text.lower())
        return list(dict.fromkeys(given for w in words for given, real in self.real.items() if real.startswith(w)))


@dataclass
class _Hunk:
    path: str
    heading: str = ""
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)


async def build_history(case: Case, folder: Path) -> Hashes:
    """A first commit, a month earlier, holds every line that a later one removes or shows as context."""
    first, *later = _versions(case.commits)
    storage, hashes = Storage(folder), Hashes()
    await storage.git("init", "--quiet", "--bare", "--template=", f"--initial-branch={BRANCH}")
    began = (case.commits[0] if case.commits else case.alert).at - timedelta(days=30)
    await storage.commit(BRANCH, "", _texts(first), "importer", began, "Import the code\n")
    tip = await storage.tip(BRANCH)
    for commit, files in zip(case.commits, later, strict=True):
        await storage.commit(
            BRANCH, tip, _texts(files), commit.author, commit.at, hashes.rewrite(commit.message) + "\n"
        )
        tip = hashes.real[commit.sha.lower()] = await storage.tip(BRANCH)
    return hashes


def _texts(files: dict[str, list[str] | None]) -> dict[str, str | None]:
    return {path: None if lines is None else "".join(f"{line}\n" for line in lines) for path, lines in files.items()}


def _versions(commits: list[Commit]) -> list[dict[str, list[str] | None]]:
    """The files at the start, and then those that each commit touches, as it leaves them."""
    trees: list[dict[str, list[str] | None]] = [{}]
    versions: dict[str, list[list[str]]] = defaultdict(list)
    for commit in commits:
        hunks, added, removed = _parse(commit)
        trees.append(tree := {})
        for path in dict.fromkeys([*commit.files_changed, *(hunk.path for hunk in hunks)]):
            earlier = versions[path]
            if not earlier and path not in added:
                earlier.append([])
                trees[0][path] = earlier[0]
            lines = list(earlier[-1]) if earlier else []
            for hunk in hunks:
                if hunk.path == path:
                    _apply(hunk, lines, earlier)
            if earlier and lines == earlier[-1]:
                lines.append(UNRECORDED)
            earlier.append(lines)
            tree[path] = None if path in removed else lines
    return trees


def _apply(hunk: _Hunk, lines: list[str], earlier: list[list[str]]) -> None:
    """Where the file lacks the lines that the hunk starts from, it has had them all along."""
    size = len(hunk.before)
    for start in range(len(lines) if size else 0):
        if lines[start : start + size] == hunk.before:
            lines[start : start + size] = hunk.after
            return
    lead = (_GAP if lines else []) + ([hunk.heading] if hunk.heading else [])
    for version in earlier:
        version.extend(lead + hunk.before)
    lines.extend(lead + hunk.after)


def _parse(commit: Commit) -> tuple[list[_Hunk], set[str], set[str]]:
    """Its hunks, and the files that it adds and removes. A header is git's, or `@@` with a path, a heading or both."""
    diff = (commit.diff or "").replace("\r\n", "\n").rstrip("\n")
    pairs = _FILE_HEADER.findall(diff)
    paths = [*commit.files_changed, *(path for pair in pairs for path in pair if path != _NO_FILE)]
    diff = _FILE_HEADER.sub(lambda found: f"@@ {found[1] if found[2] == _NO_FILE else found[2]}", diff)
    hunks = [_Hunk(paths[0])] if paths else []
    for line in diff.split("\n") if diff and paths else ():
        if line.startswith("@@"):
            header = re.sub(r"^@@ *(-[\d,]+ \+[\d,]+)?", "", line)
            named = max((path for path in paths if header.startswith(path)), key=len, default="")
            hunks.append(_Hunk(named or hunks[-1].path, header.removeprefix(named).lstrip("@: ").rstrip("@ ")))
        elif not line.startswith("\\"):
            text = line[1:] if line.startswith(("+", "-", " ")) else line
            hunks[-1].before += [] if line.startswith("+") else [text]
            hunks[-1].after += [] if line.startswith("-") else [text]
    added, removed = {new for old, new in pairs if old == _NO_FILE}, {old for old, new in pairs if new == _NO_FILE}
    return [hunk for hunk in hunks if hunk.before or hunk.after], added, removed
