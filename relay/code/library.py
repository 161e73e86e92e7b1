"""The team's repositories, and the commit that each is at."""

import asyncio
import re
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from relay.code.mirror import Mirror
from relay.code.objects import Objects, ask
from relay.code.ranker import Ranker
from relay.code.snapshot import Snapshot
from relay.code.sources import Remote, Source, Website, web_url_of
from relay.code.tree import Tree
from relay.code.withheld import Withheld
from relay.core.errors import RelayError

FETCHES_AT_ONCE = 4  # Each holds a thread of the pool that the whole server shares.


class _Repository:
    def __init__(self, source: Source, folder: Path, scratch: Path, github_host: str) -> None:
        self._source = source
        self._objects = Objects(folder, scratch)
        self._withheld = Withheld(self._objects)
        web_url = source.web_url or web_url_of(self._origin(), github_host)
        self._website = Website(remote.url.rstrip("/")) if (remote := Remote.parse(web_url or "")) else None
        self.tree = lru_cache(maxsize=6)(self._tree)

    def head(self) -> str:
        rev = self._source.branch or "HEAD"
        if commit := self._objects.resolve(rev):
            self._withheld.newest = commit
            return commit
        if self._source.branch:
            raise RelayError(f"{self._source.name} has no branch, tag or commit {rev!r}: name one that exists.")
        raise RelayError(f"{self._source.name} has no commit on its default branch: commit, or name another branch.")

    def _origin(self) -> str:
        if Remote.parse(self._source.location):
            return self._source.location
        clone = Path(self._source.location).expanduser().resolve()
        return ask(clone, "config", "remote.origin.url") if clone.is_dir() else ""

    def _tree(self, commit: str) -> Tree:
        return Tree(self._source.name, commit, self._objects, self._withheld, self._website)


class Library:
    """Without a cache folder, local repositories are read in place and nothing outlives `close`."""

    def __init__(
        self,
        sources: Iterable[Source],
        cache: Path | None,
        *,
        github_token: str | None = None,
        github_host: str = "github.com",
    ) -> None:
        self._sources: dict[str, Source] = {}
        for source in sources:
            if source.name in self._sources or not re.fullmatch(r"[^/\0]+", source.name):
                raise RelayError(f"Give each repository a name of its own, with no slash: {source.name!r} is not one.")
            self._sources[source.name] = source
        self._cache = cache.resolve() if cache else None
        self._github_host = github_host.lower()
        self._scratch = tempfile.TemporaryDirectory(prefix="relay-code-")
        self._ranker = Ranker(self._cache)
        self._mirrors = {
            name: Mirror(source, self._cache or Path(self._scratch.name), github_token, self._github_host)
            for name, source in self._sources.items()
            if self._cache or Remote.parse(source.location)
        }
        self._repositories: dict[str, _Repository] = {}
        self._heads: dict[str, str] = {}
        self._refreshing = asyncio.Lock()

    async def refresh(self) -> dict[str, str]:
        """Returns the problem of each repository that failed. Its last mirror, if there is one, is still served."""
        slots = asyncio.Semaphore(FETCHES_AT_ONCE)
        problems = {}

        async def update(source: Source) -> None:
            try:
                async with slots:
                    await asyncio.to_thread(self._update, source)
            except (RelayError, OSError) as error:
                problems[source.name] = str(error)

        async with self._refreshing:
            await asyncio.gather(*map(update, self._sources.values()))
        return problems

    async def warm(self, heads: Mapping[str, str] | None = None) -> None:
        await self._ranker.warm(self.at(heads or self.heads()).trees)

    def heads(self) -> dict[str, str]:
        return {name: self._heads[name] for name in self._sources if name in self._heads}

    def unavailable(self) -> list[str]:
        return [name for name in self._sources if name not in self._heads]

    def at(self, heads: Mapping[str, str]) -> Snapshot:
        trees = [self._repositories[name].tree(commit) for name, commit in heads.items() if name in self._repositories]
        return Snapshot(trees, self._ranker)

    def close(self) -> None:
        for mirror in self._mirrors.values():
            mirror.stop()
        self._ranker.close()
        self._scratch.cleanup()

    def _update(self, source: Source) -> None:
        mirror = self._mirrors.get(source.name)
        if mirror is None:
            self._serve(source, Path(source.location).expanduser().resolve())
            return
        if source.name not in self._heads and mirror.folder.exists():
            with suppress(RelayError):  # Half a clone has nothing to serve yet.
                self._serve(source, mirror.folder)
        mirror.fetch()
        self._serve(source, mirror.folder)

    def _serve(self, source: Source, folder: Path) -> None:
        if source.name not in self._repositories:
            self._repositories[source.name] = _Repository(source, folder, Path(self._scratch.name), self._github_host)
        self._heads[source.name] = self._repositories[source.name].head()
