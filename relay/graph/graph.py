"""The graph as the rest of Relay uses it. One lock orders every change; the index changes only on the event loop."""

import asyncio
import gc
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from contextlib import aclosing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Self, TypeVar, cast

from relay.core.clock import Clock
from relay.core.errors import RelayError, Transient
from relay.core.messages import ActKey
from relay.core.viewpoint import inside
from relay.core.waiting import shielded
from relay.graph import remote as remotes
from relay.graph.cache import PageCache
from relay.graph.changes import Change, Provenance, Written, draft, parse_result, written_by
from relay.graph.names import GRAPH, Kind, is_markdown, new_path, stem_of
from relay.graph.operations import Create, Operation
from relay.graph.pages import Entry, Page
from relay.graph.private import Incident, Incidents, Shelf, ViewedIndex
from relay.graph.problems import Conflict, NoSuchPage, Problem, wait_for
from relay.graph.repository import Commit, Repository, initialise
from relay.graph.search import Hit, Search
from relay.graph.store import Edit, Loaded, Overtaken, Store
from relay.graph.undo import plan_undo
from relay.graph.watching import changed_places
from relay.workspace import Workspace

Result = TypeVar("Result")
_TRIES = 5


class Graph:
    def __init__(
        self, store: Store, loaded: dict[str, Loaded], private: Incidents, clock: Clock, *, read_only: bool
    ) -> None:
        self.index, self.private = _indexed(loaded), private
        self.index.private = private
        self._clock = clock
        self.on_change: list[Callable[[], None]] = []
        self.on_problem: list[Callable[[Problem], None]] = []
        self._store, self.repository = store, store.repository
        self._loaded = loaded
        self._read_only = read_only
        self._uncommitted: set[str] = set()
        self._markers: set[Problem] = set()
        self._lock = asyncio.Lock()
        self._search = Search(self.page_at)
        self._search.changed(loaded)

    @classmethod
    async def open(cls, root: Path, clock: Clock, *, read_only: bool = False, shelf: Shelf | None = None) -> Self:
        private = Incidents(shelf)

        def load() -> Graph:
            store = Store(Repository(root.resolve(), clock))
            if not read_only:
                if not store.repository.head():
                    initialise(root, clock)
                with suppress(Transient):
                    store.recover()
            with _collector_paused():
                cache = PageCache(Workspace(root).page_cache)
                graph = cls(store, store.load_all(cache), private, clock, read_only=read_only)
            if not read_only:
                cache.save()
                graph._uncommitted = store.uncommitted(graph._loaded)
            return graph

        graph = await asyncio.to_thread(load)
        await graph.refresh(())
        await graph._drop_published()
        return cast(Self, graph)

    async def close(self) -> None:
        async with self._lock:
            for search in (self._search, *(incident.search for incident in self.private.all.values())):
                await asyncio.to_thread(search.close)

    async def watch(self) -> None:
        seen, reported = set[Problem](), set[Problem]()
        async with aclosing(changed_places(self.repository.root)) as batches:
            async for places in batches:
                await self.refresh(places)
                found = self._markers.union(await asyncio.to_thread(self.repository.obstacles))
                lasting = found & seen  # What is gone by the next look was only a git command at work.
                self._report(lasting - reported - self.index.faults([problem.path for problem in lasting]))
                seen, reported = found, lasting

    async def conflicts(self) -> set[Problem]:
        """What git has left for a person to mend."""
        return await asyncio.to_thread(_conflicts, self._store, dict(self._loaded))

    def attachments(self) -> set[str]:
        return self._store.files.attachments()

    async def problems(self) -> list[Problem]:
        """What `relay check` lists."""
        attachments = await asyncio.to_thread(self.attachments)
        return sorted({*self.index.problems(attachments), *await self.conflicts()})

    async def refresh(self, places: Collection[str] = (GRAPH,)) -> None:
        """Take in hand edits at or below these paths. While git is busy, their commit waits for a later call."""
        paths = await asyncio.to_thread(self._store.differing, places, self._loaded) if places else set()
        if paths or self._uncommitted:
            with suppress(Transient):
                await self._alone(lambda: self._absorb(paths))

    async def read(self, name: str) -> Page:
        path = self.index.require(name).path
        incident = self.private.holding(path)
        # On the loop, since reading one small file costs less than handing it to a thread.
        if not (page := incident.page(path) if incident else self.page_at(path)):
            await self.refresh([path])
            page = self.page_at(self.index.require(name).path)
        if not page:
            raise NoSuchPage(f"{path} is being moved or rewritten: read it again.")
        return Page(self.index.placed(page.entry), page.text)

    async def search(self, query: str, kind: Kind | None = None, limit: int = 8) -> list[Hit]:
        searches = [*(incident.search for incident in self.private.seen()), self._search]
        found = [hit for search in searches for hit in await search.find(query, kind, limit)][:limit]
        return [Hit(entry, snippet) for path, snippet in found if (entry := self.index.at(path))]

    async def history(self, name: str, limit: int) -> list[Commit]:
        """Newest first."""
        path = self.index.require(name).path
        if incident := self.private.holding(path):
            return [commit for commit, _ in incident.kept[path].changes[:limit]]
        return await asyncio.to_thread(self.repository.log, f"--max-count={limit}", path=path)

    async def commits_of(self, event_id: str) -> list[Commit]:
        """Oldest first."""
        return await asyncio.to_thread(self.repository.marked, "Event", event_id)

    async def preview(self, name: str, operations: Sequence[Operation]) -> Change:
        path = self._path_for(name, operations)
        if incident := self._incident_for(path, operations):
            return self._draft_privately(incident, path, operations)
        change, _ = await asyncio.to_thread(draft, self._store.files, path, operations)
        self.index.admit(change.after.entry)
        return change

    async def write(
        self,
        name: str,
        operations: Sequence[Operation],
        by: Provenance,
        guard: Callable[[Change], None] | None = None,
    ) -> Written:
        async def attempt() -> Written:
            if by.act.repeat and (earlier := self.private.written_by(by.act.key)):
                return earlier
            await self._catch_up()
            await self._drop_published()
            if by.act.repeat and (earlier := await asyncio.to_thread(written_by, self.repository, by.act.key)):
                return earlier
            path = self._path_for(name, operations)
            if incident := self._incident_for(path, operations):
                change = self._draft_privately(incident, path, operations)
                if guard:
                    guard(change)
                return await self._keep(incident, change, by)
            change, edit = await asyncio.to_thread(draft, self._store.files, path, operations)
            await self._absorb([path])
            self.index.admit(change.after.entry)
            if guard:
                guard(change)
            sha = await self._publish({path: edit}, by.message()) if edit.before != edit.after else ""
            return Written(self.index.placed(change.after.entry), sha, change.diff)

        self._require_writable()
        return await self._alone(attempt)

    async def make_public(self, incident: Incident, by: Provenance) -> None:
        """Commit its pages as they stand, without their history. The commit decides: then the private copies go."""

        async def attempt() -> None:
            await self._catch_up()
            await self._drop_published()
            if incident.name not in self.private.all:
                return
            pages = incident.made_public()
            edits = {path: Edit(None, content) for path, content in pages.items()}
            await self._absorb(edits)
            for path, content in pages.items():
                if self._loaded.get(path) or self.index.get(stem_of(path)):
                    raise Conflict(f"The graph has another page called {stem_of(path)}: rename that one first.")
                self.index.admit(parse_result(path, content).entry)
            await self._publish(edits, replace(by, act=_publishing(incident)).message())
            await self._drop_published()

        self._require_writable()
        with inside(""):
            await self._alone(attempt)

    async def _drop_published(self) -> None:
        for incident in [one for one in self.private.all.values() if one.kept.keys() & self._loaded.keys()]:
            if await asyncio.to_thread(self.repository.marked, "Step", _publishing(incident).key):
                await self.private.drop(incident)
                await asyncio.to_thread(incident.search.close)
                self._changed()

    async def undo(self, event_id: str, by: Provenance) -> list[Commit]:
        """Revert an event's commits in one new commit. Gives those reverted: none, if that was done before."""

        async def attempt() -> list[Commit]:
            await self._catch_up()
            commits = [commit for commit in await self.commits_of(event_id) if commit.undoes != event_id]
            if earlier := await asyncio.to_thread(self.repository.marked, "Undoes", event_id):
                return commits if by.act.repeat and earlier[-1].step == by.act.key else []
            if edits := await asyncio.to_thread(plan_undo, self._store, commits):
                await self._absorb(edits)
                for path, edit in edits.items():
                    if edit.after is not None:
                        self.index.admit(parse_result(path, edit.after).entry, alongside=edits)
                await self._publish(edits, by.message(undoes=event_id))
            return commits

        self._require_writable()
        return await self._alone(attempt)

    async def sync(self, remote: str) -> None:
        async def merge() -> None:
            await self._catch_up()
            wait_for(self._markers)
            paths, conflicts = await asyncio.to_thread(remotes.merge, self.repository, theirs)
            await self._reload(list(filter(is_markdown, paths)))
            self._report(conflicts)

        self._require_writable()
        wait_for(await asyncio.to_thread(self._store.conflicts, set(self._uncommitted)))
        theirs = await asyncio.to_thread(remotes.fetch, self.repository, remote)
        if theirs and not await asyncio.to_thread(remotes.is_merged, self.repository, theirs):
            await self.refresh()
            await self._alone(merge)
        if theirs != await asyncio.to_thread(self.repository.head):
            await asyncio.to_thread(remotes.push, self.repository, remote)

    async def _alone(self, attempt: Callable[[], Awaitable[Result]]) -> Result:
        """Run under the lock, and to the end even if the caller is cancelled."""

        async def run() -> Result:
            try:
                for _ in range(_TRIES):
                    with suppress(Overtaken):
                        return await attempt()
                raise Transient("Someone keeps saving this page: try again in a moment.")
            except OSError as error:
                raise Transient(f"The graph could not be written: {error}") from error
            finally:
                self._lock.release()

        await self._lock.acquire()
        return await shielded(run())

    async def _catch_up(self) -> None:
        """What every change begins with."""
        await self._reload(await asyncio.to_thread(self._store.recover))

    def _require_writable(self) -> None:
        if self._read_only:
            raise RelayError("The graph is open for reading only: make this change through the running server.")

    def page_at(self, path: str) -> Page | None:
        """One of the team's. Unlike `read`, a thread can call it."""
        known = self._loaded.get(path)
        return self._store.page(path, known) if known and known.entry else None

    def _path_for(self, name: str, operations: Sequence[Operation]) -> str:
        if operations and isinstance(operations[0], Create):
            return new_path(operations[0].kind, name)
        return self.index.require(name).path

    def _incident_for(self, path: str, operations: Sequence[Operation]) -> Incident | None:
        """The private one that a write goes to."""
        if operations and isinstance(operations[0], Create):
            return self.private.holding(path) or self.private.for_new(path, operations[0])
        return self.private.holding(path)

    def _draft_privately(self, incident: Incident, path: str, operations: Sequence[Operation]) -> Change:
        change = incident.draft(path, operations)
        if not change.before and (namesake := self.index.get(change.after.entry.name)):
            raise Conflict(f"{namesake.path} already exists: choose another name.")
        for surface in set(change.after.entry.surfaces) - set(change.before.entry.surfaces if change.before else ()):
            if self.index.task_for(surface) or self.private.at_home(surface):
                raise Conflict(f"{surface} already belongs to another task.")
        return change

    async def _keep(self, incident: Incident, change: Change, by: Provenance) -> Written:
        entry = self.index.placed(change.after.entry)
        if not change.diff:
            return Written(entry, "", "")
        await self.private.keep(kept := incident.next_version(change, by, self._clock.now()))
        self._changed()
        return Written(entry, kept.changes[0][0].sha, change.diff)

    def _changed(self) -> None:
        with inside(""):
            for callback in self.on_change:
                callback()

    async def _publish(self, edits: Mapping[str, Edit], message: str) -> str:
        wait_for([problem for problem in self._markers if problem.path in edits])
        try:
            return await asyncio.to_thread(self._store.publish, edits, message)
        except Transient:
            self._uncommitted.update(edits)  # So that the commit is finished even if nothing else is ever written.
            raise
        finally:
            await self._reload(edits)

    async def _absorb(self, paths: Collection[str]) -> None:
        await self._reload(paths)
        if not self._read_only:
            self._uncommitted.update(paths)
            self._markers = await asyncio.to_thread(self._store.commit_hand_edits, self._uncommitted)
            self._uncommitted = {problem.path for problem in self._markers}

    async def _reload(self, paths: Collection[str]) -> None:
        found = await asyncio.to_thread(self._store.load, paths) if paths else {}
        changed = {path: loaded for path, loaded in found.items() if loaded != self._loaded.get(path)}
        if not changed:
            return
        known = {(problem.path, problem.message) for problem in self.index.faults(changed)}
        for path, loaded in changed.items():
            if loaded:
                self._loaded[path] = loaded
            else:
                del self._loaded[path]
        self.index.put_all(_contents(changed))
        self._search.changed(changed)
        self._changed()
        self._report([fault for fault in self.index.faults(changed) if (fault.path, fault.message) not in known])

    def _report(self, problems: Collection[Problem]) -> None:
        for problem in sorted(problems):
            for callback in self.on_problem:
                callback(problem)


def _publishing(incident: Incident) -> ActKey:
    return ActKey(f"public/{incident.name}")


def check(root: Path) -> list[Problem]:
    store = Store(Repository(root.resolve(), Clock()))
    with _collector_paused():
        loaded = store.load_all(PageCache(Workspace(root).page_cache))
        index = _indexed(loaded)
    return sorted({*index.problems(store.files.attachments()), *_conflicts(store, loaded)})


def _conflicts(store: Store, loaded: Mapping[str, Loaded]) -> set[Problem]:
    return store.conflicts(store.uncommitted(loaded)) if store.repository.head() else set()


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Loading makes many objects and no garbage; looking for some would take a fifth of the time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # Together these two mark the new objects as old, so they are not examined right away either.
        gc.unfreeze()
        gc.enable()


def _indexed(loaded: Mapping[str, Loaded]) -> ViewedIndex:
    index = ViewedIndex()
    index.put_all(_contents(loaded))
    return index


def _contents(loaded: Mapping[str, Loaded | None]) -> Iterator[tuple[str, Entry | None, Problem | None]]:
    return ((path, file.entry, file.broken) if file else (path, None, None) for path, file in loaded.items())
