"""Every repository, each at one commit: what a turn sees."""

import asyncio

from relay.code.history import Commit
from relay.code.locate.rank import Candidate
from relay.code.ranker import Findings, Ranker
from relay.code.search import Matches, is_glob, search
from relay.code.suspects.scope import Scope
from relay.code.symbols import Definition
from relay.code.tree import Tree, clean, missing
from relay.core.errors import RelayError


class Snapshot:
    def __init__(self, trees: list[Tree], ranker: Ranker) -> None:
        self.trees = trees
        self.names = [tree.name for tree in trees]
        self._ranker = ranker

    async def find(self, path: str) -> tuple[Tree, str]:
        """Which repository a path means. Where that is plain the path need not exist: deleted files have history."""
        return await asyncio.to_thread(self._find, clean(path))

    def label(self, tree: Tree, path: str) -> str:
        return f"{tree.name}/{path}" if len(self.trees) > 1 else path

    async def search(self, pattern: str, *, path: str = "", regex: bool = False, limit: int = 50) -> Matches:
        return await asyncio.to_thread(lambda: search(self._places(clean(path)), pattern, regex=regex, limit=limit))

    async def locate(self, report: str, limit: int = 10, scope: Scope | None = None) -> list[Candidate]:
        return (await self.suspects(report, scope, files=limit)).files

    async def suspects(self, report: str, scope: Scope | None = None, *, files: int = 10) -> Findings:
        """Every commit of the window, ranked, and the likeliest files. An empty window gives no suspects."""
        self._require_code()
        return await self._ranker.rank(self.trees, report, scope or Scope(), files)

    async def definitions(self, name: str, limit: int = 10) -> list[tuple[Tree, Definition]]:
        """Where a function, class or method is defined. Tests and examples come last."""
        self._require_code()
        return await self._ranker.definitions(self.trees, name, limit)

    async def commit(self, rev: str) -> tuple[Tree, Commit] | None:
        for tree in self.trees:
            if commit := await asyncio.to_thread(tree.history.commit, rev):
                return tree, commit
        return None

    def _require_code(self) -> None:
        if not self.trees:
            raise RelayError("No repository is available: add one to relay.toml, or check that it can be fetched.")

    def _find(self, path: str) -> tuple[Tree, str]:
        self._require_code()
        first, _, rest = path.partition("/")
        prefixed = [(tree, rest) for tree in self.trees if tree.name == first]
        plain = [(tree, path) for tree in self.trees]
        # A repository often has a folder of its own name, so the form that `label` prints is tried first.
        for readings in (prefixed, plain) if len(self.trees) > 1 else (plain, prefixed):
            found = [(tree, inner) for tree, inner in readings if tree.has(inner)]
            if len(found) > 1:
                raise RelayError(f"Say which repository: {', '.join(self.label(*place) for place in found)}.")
            if found:
                return found[0]
        if prefixed or len(plain) == 1:
            return (prefixed or plain)[0]
        raise missing(
            path, [self.label(tree, other) for tree in self.trees for other in [*tree.entries, *tree.folders]]
        )

    def _places(self, path: str) -> list[tuple[Tree, str]]:
        self._require_code()
        if path and not is_glob(path):
            return [self._find(path)]
        first, _, rest = path.partition("/")
        for tree in self.trees:
            if tree.name == first and (len(self.trees) > 1 or first not in tree.folders):
                return [(tree, rest)]
        return [(tree, path) for tree in self.trees]
