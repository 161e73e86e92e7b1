"""What the board, the API and the metrics read."""

import asyncio
import secrets
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from relay.core.viewpoint import inside
from relay.engine.dispatcher import LEADERS_STATE, Dispatcher
from relay.engine.journal import Journal
from relay.engine.log_index import LogIndex
from relay.graph import Entry, Graph, Kind, Record
from relay.graph.finder import Finder
from relay.incident.evidence import EvidenceStore
from relay.incident.postmortem.timeline import Timeline
from relay.policy.approvals import Approvals
from relay.web.decisions import Decisions
from relay.web.reader import Reader
from relay.web.relevance import Relevance
from relay.workspace import Workspace


@dataclass
class Sources:
    workspace: Workspace
    graph: Graph
    journal: Journal
    dispatcher: Dispatcher
    approvals: Approvals
    timeline: Timeline
    evidence: EvidenceStore
    health: Callable[[], dict[str, str]]
    version: str = field(init=False)
    """Changes whenever the log or the graph does."""
    _pages: dict[str, Entry] | None = field(init=False, default=None)

    def __post_init__(self) -> None:
        log = LogIndex(self.workspace.log, self.workspace.log_index)
        self.decisions = Decisions(log, self.journal, self.pages, self.graph.private)
        self.finder = Finder(lambda entry: self.graph.page_at(entry.path))
        self.relevance = Relevance(self.workspace.root)
        self.changed()
        self.journal.listeners.append(lambda line: self.changed())
        self.journal.on_shared[LEADERS_STATE] = lambda state: self.changed()
        self.graph.on_change.append(self._forget_pages)

    def changed(self) -> None:
        self.version = secrets.token_hex(6)

    def pages(self) -> Mapping[str, Entry]:
        """Every page by name. Unlike the index, a thread can read it while the graph changes."""
        if self._pages is None:
            with inside(""):  # It is kept for every reader.
                self._pages = {entry.name: entry for kind in Kind for entry in self.graph.index.entries(kind)}
        return self._pages

    def pages_for(self, reader: Reader) -> Mapping[str, Entry]:
        """With those of the private incidents that they are in."""
        theirs = filter(None, map(self.graph.private.all.get, reader.incidents))
        private = {entry.name: entry for one in theirs for kind in Kind for entry in one.index.entries(kind)}
        return {**private, **self.pages()} if private else self.pages()

    def leaders(self, records: Iterable[Record]) -> dict[str, str]:
        """The page of each one who has a role, whom a record may also name by e-mail address or in full."""
        typed = {name for record in records for name in (record.commander, *record.roles.values()) if name}
        return {name: person.name if (person := self.graph.index.person_called(name)) else name for name in typed}

    async def backlinks(self, name: str, among: Mapping[str, Entry] | None = None) -> dict[str, str]:
        """Each linking page's reason. Not from the index, on the event loop: every task may link to one person."""

        def find(entries: Iterable[Entry]) -> dict[str, str]:
            linking = ((entry, [to.reason for to in entry.links if to.target == name]) for entry in entries)
            return {entry.name: max(reasons, key=bool) for entry, reasons in linking if reasons and entry.name != name}

        return await asyncio.to_thread(find, (among or self.pages()).values())

    def _forget_pages(self) -> None:
        self._pages = None
        self.changed()
