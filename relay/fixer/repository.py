"""Relay's own repository for one job. No agent or test can reach it: their work enters only as a patch."""

import asyncio
import os
from dataclasses import dataclass
from pathlib import Path

from relay.code.withheld import has_secret_name
from relay.core.git import GitError, git
from relay.core.waiting import to_the_end
from relay.fixer.terms import ChangedFile, Failure

SUBMODULE, LINK = "160000", "120000"

PLAIN_GIT = {
    # With no configuration there is no filter, driver or hook for a .gitattributes to name.
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "XDG_CONFIG_HOME": os.devnull,
    **{f"GIT_{role}_NAME": "Relay" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "relay@localhost" for role in ("AUTHOR", "COMMITTER")},
}
_SECONDS = 600


@dataclass(frozen=True)
class Change:
    file: ChangedFile
    mode: str
    """Afterwards."""
    added: str


async def local_git(folder: Path, *arguments: str, stdin: bytes = b"") -> str:
    work = asyncio.to_thread(git, folder, *arguments, stdin=stdin, env=PLAIN_GIT, timeout=_SECONDS)
    return os.fsdecode(await to_the_end(work)).removesuffix("\n")


class Repository:
    def __init__(self, folder: Path, base: str) -> None:
        self.folder = folder
        self._base = base

    async def create(self) -> None:
        await local_git(self.folder.parent, "init", "--quiet", "--bare", "--template=", self.folder.name)

    async def starting_point(self) -> str:
        """The base as an agent gets it: no history, no submodules, and no key or .env files."""
        entries = (entry.partition("\t") for entry in _items(await self._git("ls-tree", "-rz", self._base)))
        left_out = [path for about, _, path in entries if about.startswith(SUBMODULE) or has_secret_name(path)]
        removals = "".join(f"0 {'0' * len(self._base)}\t{path}\0" for path in left_out)
        await self._git("read-tree", self._base)
        await self._git("update-index", "-z", "--index-info", stdin=os.fsencode(removals))
        return await self._git("commit-tree", "-m", f"The code at {self._base}", await self._git("write-tree"))

    async def check_out(self, commit: str, folder: Path) -> None:
        """A repository of its own, which shares no file with this one and has no remote."""
        await local_git(folder.parent, "init", "--quiet", "--template=", folder.name)
        fetch = ("fetch", "--quiet", "--depth=1", "--no-write-fetch-head", "--no-auto-gc")
        await local_git(folder, *fetch, str(self.folder), commit)
        await local_git(folder, "checkout", "--quiet", "-b", "fix", commit)

    async def patched(self, patch: bytes) -> str:
        """The tree of the base with that patch."""
        await self._git("read-tree", self._base)
        try:
            if patch:
                await self._git("apply", "--cached", "--whitespace=nowarn", stdin=patch)
        except GitError as error:
            raise Failure("The agent's change does not apply to the base.", str(error)) from None
        return await self._git("write-tree")

    async def reverted(self, commit: str, folder: Path) -> tuple[str, str]:
        """The tree of the base without that commit, and the commit's full hash. A merge goes by its first parent."""
        try:
            commit = await self._git("rev-parse", "--verify", f"{commit}^{{commit}}")
        except GitError:  # Only the base's history was fetched.
            raise Failure(f"{commit} is not in the history of {self._base[:10]}: name a commit that is.") from None
        await self._git("worktree", "add", "--quiet", "--detach", str(folder), self._base)
        try:
            await local_git(folder, "revert", "--no-commit", "--mainline=1", commit)
        except GitError as error:
            conflicts = await local_git(folder, "diff", "--diff-filter=U")
            raise Failure(
                f"{commit[:10]} does not revert cleanly: ask for a fix, or revert it by hand.", conflicts or str(error)
            ) from None
        return await local_git(folder, "write-tree"), commit

    async def commit(self, tree: str, message: str) -> str:
        return await self._git("commit-tree", "-p", self._base, tree, stdin=message.encode(errors="replace"))

    async def diff(self, tree: str) -> str:
        return _readable(await self._git("diff-tree", "-p", self._base, tree))

    async def changes(self, tree: str) -> list[Change]:
        """A rename is a removal and an addition, and every file counts as text."""
        raw = _items(await self._git("diff-tree", "-r", "-z", self._base, tree))
        patch = await self._git("diff-tree", "-p", "--text", "--unified=0", self._base, tree)
        sections = iter(f"\n{_readable(patch)}".split("\ndiff --git ")[1:])
        changes = []
        for about, path in zip(raw[::2], raw[1::2], strict=True):
            parts = [next(sections) for _ in range(2 if about.endswith("T") else 1)]  # A change of type shows twice.
            lines = [line for part in parts for line in part.partition("\n@@")[2].split("\n")]
            added = [line[1:] for line in lines if line.startswith("+")]
            file = ChangedFile(_readable(path), len(added), sum(line.startswith("-") for line in lines))
            changes.append(Change(file, about.split()[1], "\n".join(added)))
        return changes

    async def _git(self, *arguments: str, stdin: bytes = b"") -> str:
        return await local_git(self.folder, *arguments, stdin=stdin)


def _items(listing: str) -> list[str]:
    return listing.split("\0")[:-1]


def _readable(text: str) -> str:
    return os.fsencode(text).decode(errors="replace")
