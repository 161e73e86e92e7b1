"""The pages that one reader may see: the team's, and those of the private incidents that they are in."""

from collections.abc import Collection
from contextlib import closing
from dataclasses import replace

from relay.core.viewpoint import inside
from relay.graph import Commit, Entry, Kind, Page, Problem
from relay.graph.finder import Finder
from relay.graph.names import address, stem_of
from relay.graph.private import Incident, Kept
from relay.web.reader import Reader
from relay.web.sources import Sources


class Wiki:
    """Made on the event loop. `read` and the searches block, and a thread can call them."""

    def __init__(self, sources: Sources, reader: Reader) -> None:
        self._graph, self._finder = sources.graph, sources.finder
        self._teams = self.pages = sources.pages()
        self._private: dict[str, Entry] = {}
        self._kept: dict[str, Kept] = {}
        for name in sorted(reader.incidents & self._graph.private.all.keys()):
            self._add(self._graph.private.all[name])
        if self._private:
            self.pages = {**self._private, **self._teams}
        self.unreadable = {problem.path: problem for problem in self._graph.index.broken()}

    def require(self, name: str) -> Entry:
        with inside(""):
            return self._private.get(address(name)) or self._graph.index.require(name)

    def never_read(self, name: str) -> Problem | None:
        """What is wrong with the file of this name or path, if no version of it could be read."""
        with inside(""):
            index = self._graph.index
            meant = (path for path in self.unreadable if path == name or stem_of(path) == address(name))
            taken = address(name) in self.pages
            return next((self.unreadable[path] for path in meant if not (taken or index.at(path))), None)

    def read(self, entry: Entry) -> Page | None:
        return Page(entry, self._kept[entry.name].text) if entry.private else self._graph.page_at(entry.path)

    async def open(self, entry: Entry) -> Page:
        with inside(""):
            return Page(entry, self._kept[entry.name].text) if entry.private else await self._graph.read(entry.name)

    async def history(self, entry: Entry, limit: int) -> list[Commit]:
        if entry.private:
            return [commit for commit, _ in self._kept[entry.name].changes[:limit]]
        with inside(""):
            return await self._graph.history(entry.name, limit)

    def find(self, query: str) -> list[Entry]:
        # Private pages stay out of the shared table, where their words would change everyone's ranking.
        with closing(Finder(self.read)) as own:
            return own.find(self._private, query) + self._finder.find(self._teams, query)

    def snippets(self, query: str, names: Collection[str]) -> dict[str, list[str]]:
        with closing(Finder(self.read)) as own:
            return own.snippets(self._private, query, names) | self._finder.snippets(self._teams, query, names)

    def _add(self, incident: Incident) -> None:
        """A page whose name is taken goes by `incident/name`, so that it hides no other."""
        entries = [entry for kind in Kind for entry in incident.index.entries(kind)]
        taken = {entry.name for entry in entries if entry.name in self._teams or entry.name in self._private}
        names = {entry.name: f"{incident.name}/" * (entry.name in taken) + entry.name for entry in entries}
        for entry in entries:
            aimed = zip(entry.links, self._graph.index.placed(entry).links, strict=True)
            links = tuple(own._replace(target=names.get(own.target, teams.target)) for own, teams in aimed)
            name = names[entry.name]
            self._private[name], self._kept[name] = replace(entry, name=name, links=links), incident.kept[entry.path]
