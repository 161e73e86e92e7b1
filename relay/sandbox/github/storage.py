"""The bare repository behind a repository of the stand-in."""

import asyncio
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from relay.core.git import git
from relay.fixer.repository import PLAIN_GIT
from relay.sandbox.commits import commit_stream

_STATUS = {"A": "added", "D": "removed", "R": "renamed", "M": "modified"}


@dataclass(frozen=True)
class File:
    path: str
    status: str
    previous: str | None
    patch: str

    @property
    def changes(self) -> int:
        return sum(line.startswith(("+", "-")) for line in self.patch.split("\n"))

    def shows(self, side: str, line: int) -> bool:
        hunks = re.findall(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", self.patch, re.MULTILINE)
        spans = (hunk[:2] if side == "LEFT" else hunk[2:] for hunk in hunks)
        return any(int(start) <= line < int(start) + int(count or 1) for start, count in spans)


class Storage:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    async def clone(self, source: Path) -> str:
        """Returns the default branch."""
        await asyncio.to_thread(
            git, source, "clone", "--quiet", "--bare", "--template=", ".", str(self.folder), env=PLAIN_GIT
        )
        return await self.git("symbolic-ref", "--short", "HEAD")

    async def git(self, *arguments: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> str:
        output = await asyncio.to_thread(git, self.folder, *arguments, stdin=stdin, env=PLAIN_GIT, ok=ok)
        return output.decode(errors="replace").removesuffix("\n")

    async def tip(self, branch: str) -> str:
        """Empty if there is no such branch."""
        return await self.git("rev-parse", "--verify", "--quiet", f"refs/heads/{branch}", ok=(0, 1))

    async def commit(
        self, branch: str, parent: str, files: Mapping[str, str | None], author: str, at: datetime, message: str
    ) -> None:
        """None removes a file."""
        stream = commit_stream(branch, parent, files, f"{author} <{author}@example.com>", at.astimezone(UTC), message)
        await self.git("fast-import", "--quiet", stdin=stream)

    async def merge(self, base: str, head: str, message: str) -> str:
        tree = await self.git("merge-tree", "--write-tree", base, head)
        commit = await self.git("commit-tree", "-p", base, "-p", head, "-m", message, tree)
        await self.git("update-ref", f"refs/heads/{base}", commit)
        return commit

    async def files(self, base: str, head: str) -> list[File]:
        names = iter((await self.git("diff", "-M", "--name-status", "-z", f"{base}...{head}")).split("\0"))
        files = []
        for section in f"\n{await self.git('diff', '-M', f'{base}...{head}')}".split("\ndiff --git ")[1:]:
            status = _STATUS[next(names)[0]]
            previous = next(names) if status == "renamed" else None
            files.append(File(next(names), status, previous, "".join(section.partition("\n@@")[1:]).lstrip("\n")))
        return files
