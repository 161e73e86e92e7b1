"""Private incidents. Their pages are kept outside git, and only code that runs inside an incident can see them."""

import hashlib
import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Protocol

from relay.core.codec import from_json, to_json
from relay.core.events import Audience
from relay.core.surfaces import SurfaceKind, surface_kind
from relay.core.viewpoint import EVERY, viewpoint
from relay.graph.changes import Change, Provenance, Written, draft
from relay.graph.commitments import Commitment, soonest
from relay.graph.index import Index
from relay.graph.names import Kind, stem_of
from relay.graph.operations import ChangeCommitment, Create, Operation, apply_all
from relay.graph.pages import Entry, Page, parse
from relay.graph.problems import BadEdit, BrokenPage, Conflict
from relay.graph.repository import RELAY, Commit
from relay.graph.search import Search
from relay.graph.text import one_line

logger = logging.getLogger(__name__)

_CHANGES_KEPT = 1000
_DIFFS_KEPT = 30
"""Only a turn that is replayed asks for one, and it holds its task's lock."""


def private_name(seed: str) -> str:
    """A task's name stands in the decision log, so a private one's says nothing."""
    return f"incident-{hashlib.sha256(seed.encode()).hexdigest()[:8]}"


class Shelf(Protocol):
    """Where private pages are kept."""

    def load(self) -> Mapping[str, Any]: ...

    async def save(self, values: Mapping[str, Any]) -> None:
        """All or nothing. None deletes."""


@dataclass(frozen=True)
class Kept:
    """A private page as it is stored."""

    incident: str
    path: str
    text: str
    changes: list[tuple[Commit, str]]
    """Each with its diff, newest first. The one that made the page is always kept."""

    @property
    def key(self) -> str:
        """A purge does not reach keys, so it holds no name."""
        return hashlib.sha256(f"{self.incident}/{self.changes[-1][0].step}".encode()).hexdigest()


class Incident:
    """One private task, and the notes that were written inside it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.home = ""
        """Its channel, or the DM thread that stands in for one. Those who can read there may know of it."""
        self.index = Index()
        self.kept: dict[str, Kept] = {}
        self.search = Search(self.page)

    @property
    def task(self) -> Entry | None:
        return self.index.get(self.name)

    @property
    def declarer(self) -> str:
        return self.kept[task.path].changes[-1][0].asked_by if (task := self.task) else ""

    def put(self, kept: Kept) -> None:
        self.index.put(kept.path, replace(parse(kept.path, kept.text.encode()).entry, private=True))
        self.kept[kept.path] = kept
        self.home = next(iter(self.task.surfaces), "") if self.task else ""
        self.search.changed([kept.path])

    def read(self, path: str) -> bytes | None:
        return self.kept[path].text.encode() if path in self.kept else None

    def page(self, path: str) -> Page | None:
        return Page(entry, self.kept[path].text) if (entry := self.index.at(path)) else None

    def written_by(self, step: str) -> Written | None:
        for kept in self.kept.values():
            for commit, diff in kept.changes:
                if commit.step == step and (entry := self.index.at(kept.path)):
                    return Written(entry, commit.sha, diff)
        return None

    def draft(self, path: str, operations: Sequence[Operation]) -> Change:
        change, _ = draft(self, path, operations)
        if change.after.entry.merged_into:
            raise BadEdit("A private incident cannot be merged into another task: resolve it, or make it public first.")
        entry = replace(change.after.entry, private=True)
        home, *others = entry.surfaces or [""]
        moved = entry.name == self.name and self.home not in ("", home)
        if moved or SurfaceKind.CHANNEL in map(surface_kind, others):
            raise BadEdit("A private incident has one channel, whose members are all who may know of it. That stays.")
        self.index.admit(entry)
        return replace(change, before=self.page(path), after=Page(entry, change.after.text))

    def made_public(self) -> dict[str, bytes]:
        """Its pages as git will have them. What is owed is no longer chased in confidence."""
        pages = {path: kept.text.encode() for path, kept in self.kept.items()}
        if task := self.task:
            confided = (one for one in task.commitments if one.audience is Audience.CONFIDENTIAL)
            changes = [ChangeCommitment(one.id, {"audience": Audience.TEAM}) for one in confided]
            pages[task.path] = apply_all(task.path, pages[task.path], changes)
        return pages

    def next_version(self, change: Change, by: Provenance, at: datetime) -> Kept:
        sha = hashlib.sha256(by.act.key.encode()).hexdigest()[:40]
        commit = Commit(sha, at, RELAY.partition(" ")[0], one_line(by.reason), by.event, by.act.key, by.asked_by)
        earlier = self.kept[change.path].changes if change.path in self.kept else []
        changes = [(commit, change.diff), *earlier]
        del changes[_CHANGES_KEPT - 1 : -1]
        changes[_DIFFS_KEPT:] = [(commit, "") for commit, _ in changes[_DIFFS_KEPT:]]
        return Kept(self.name, change.path, change.after.text, changes)


class Incidents:
    """All the private ones."""

    def __init__(self, shelf: Shelf | None = None) -> None:
        self.all: dict[str, Incident] = {}
        self.watchers: list[set[str]] = []
        self._shelf = shelf
        self._loaded: Mapping[str, Any] | None = None
        self.reload()

    def reload(self) -> tuple[bool, list[Incident]]:
        """Take in what another replica has stored. Gives whether anything differed, and the incidents to close."""
        stored = self._shelf.load() if self._shelf else {}
        if stored == self._loaded:
            return False, []
        before, self._loaded = list(self.all.values()), stored
        for names in self.watchers:
            names.update(self.all)
        self.all.clear()
        for page in stored.values():
            try:
                self._put(from_json(Kept, page))
            except (BrokenPage, ValueError):  # The error could quote the page.
                logger.error("A private incident's page in the journal cannot be read, and is left out.")
        return True, before

    def seen(self) -> list[Incident]:
        name = viewpoint()
        return list(self.all.values()) if name == EVERY else [self.all[name]] if name in self.all else []

    def holding(self, path: str) -> Incident | None:
        return next((incident for incident in self.seen() if path in incident.kept), None)

    def at_home(self, *surfaces: str) -> Incident | None:
        """For routing, from any viewpoint."""
        return next((one for one in self.all.values() if one.home and one.home in surfaces), None)

    def written_by(self, step: str) -> Written | None:
        return next(filter(None, (incident.written_by(step) for incident in self.all.values())), None)

    def for_new(self, path: str, page: Create) -> Incident | None:
        """A private task begins an incident. A note that is written inside one belongs to it, asked or not."""
        if page.private and page.kind is Kind.TASK:
            return self.all.get(stem_of(path)) or Incident(stem_of(path))
        if page.kind is Kind.NOTE and (incident := self.all.get(viewpoint())):
            return incident
        if page.private:
            raise BadEdit("Only a task, or a note that is written inside a private incident, can be private.")
        return None

    async def keep(self, kept: Kept) -> None:
        if not self._shelf:
            raise BadEdit("A private page can only be written through the running server.")
        self._loaded = None
        await self._shelf.save({kept.key: to_json(kept)})
        self._put(kept)

    async def drop(self, incident: Incident) -> None:
        assert self._shelf
        self._loaded = None
        await self._shelf.save(dict.fromkeys(kept.key for kept in incident.kept.values()))
        del self.all[incident.name]

    def _put(self, kept: Kept) -> None:
        if kept.incident not in self.all:
            self.all[kept.incident] = Incident(kept.incident)
        self.all[kept.incident].put(kept)
        for names in self.watchers:
            names.add(kept.incident)


@dataclass(repr=False)
class ViewedIndex(Index):
    """The team's index, which holds no private page. The methods here add those that the viewpoint allows.

    So any other method, and all code that runs outside an incident, is safe without knowing of them.
    """

    private: Incidents = field(default_factory=Incidents, compare=False)

    def watch(self) -> set[str]:
        """With private tasks' names, so only code that sees every incident may take one out."""
        self.private.watchers.append(names := super().watch())
        names.update(self.private.all)
        return names

    def forget_watchers(self) -> None:
        self._watchers.clear()
        self.private.watchers.clear()

    def at(self, path: str) -> Entry | None:
        return self._first(index.at(path) for index in self._seen()) or super().at(path)

    def get(self, name: str) -> Entry | None:
        private = self._first(index.get(name) for index in self._seen()) if self.private.all else None
        return private or super().get(name)

    def require(self, name: str, kind: Kind | None = None) -> Entry:
        found = self._first(index.get(name) for index in self._seen())
        return found if found and kind in (None, found.kind) else super().require(name, kind)

    def task_for(self, surface: str) -> Entry | None:
        return self._first(index.task_for(surface) for index in self._seen()) or super().task_for(surface)

    def backlinks(self, name: str) -> list[tuple[Entry, str]]:
        return [*(link for index in self._seen() for link in index.backlinks(name)), *super().backlinks(name)]

    def entries(self, kind: Kind) -> Iterable[Entry]:
        return [*super().entries(kind), *(entry for index in self._seen() for entry in index.entries(kind))]

    def incidents(self) -> list[Entry]:
        return [
            *(task for task in super().incidents() if not self._is_shadowed(task.name)),
            *(entry for index in self._seen() for entry in index.incidents()),
        ]

    def commitments(self) -> Iterable[Commitment]:
        private = (self._between_pages(one, one.task) for index in self._seen() for one in index.commitments())
        public = (one for one in super().commitments() if not self._is_shadowed(one.task))
        return sorted([*public, *private], key=soonest)

    def admit(self, entry: Entry, alongside: Collection[str] = ()) -> None:
        if (target := self.get(entry.merged_into)) and target.private:
            raise Conflict("A task that the team can read cannot be merged into a private one.")
        super().admit(entry, alongside)

    def _is_shadowed(self, task: str) -> bool:
        """A timer names its task, so a page that borrows a private one's name must set none off."""
        return task in self.private.all and viewpoint() in (EVERY, task)

    def _seen(self) -> list[Index]:
        return [incident.index for incident in self.private.seen()]

    def _first(self, entries: Iterable[Entry | None]) -> Entry | None:
        return next(map(self.placed, filter(None, entries)), None)
