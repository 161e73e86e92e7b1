"""The graph of a replica, which leads or follows."""

import asyncio
import logging
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from relay.core.clock import Clock
from relay.core.errors import RelayError, Transient
from relay.core.git import GitError
from relay.core.retry import keep_running
from relay.graph import remote as remotes
from relay.graph.graph import Graph
from relay.graph.moving import move
from relay.graph.names import GRAPH, is_markdown
from relay.graph.private import Shelf
from relay.graph.problems import wait_for
from relay.graph.purge import erase_in_files
from relay.graph.replicas.clone import STORED, Clone
from relay.graph.replicas.ledger import Head, Ledger, Parcel, Purged, Records
from relay.graph.replicas.rewriting import rewrite
from relay.graph.store import Edit, Overtaken

logger = logging.getLogger(__name__)

FOLLOW_SECONDS = 0.5
OFFER_SECONDS = 5
RETRY_SECONDS = 10
FETCH_SECONDS = 3
"""How long a replica that is about to lead waits for the remote, if it must."""
_OLD_HISTORY = (
    "The graph's remote has commits on top of history that was purged, so Relay neither merges nor pushes. "
    "Run the same `relay purge` again, which keeps their work, and have everyone clone afresh."
)


class ReplicatedGraph(Graph):
    leads = False
    _ledger: Ledger
    _clone: Clone
    _remote: str
    _syncing: asyncio.Lock
    _fetching: asyncio.Task[str] | None = None
    remote_fault = ""
    """Why the leader's last sync failed, if it did."""
    fault = ""
    """Why this clone is not at the journal's head, if the last try to follow failed."""
    _followed = ""
    _has_own_work = False
    _refused = ""

    @classmethod
    async def join(cls, root: Path, clock: Clock, remote: str, records: Records, shelf: Shelf) -> "ReplicatedGraph":
        """As a standby that has not followed yet."""
        graph = await cls.open(root, clock, shelf=shelf)
        graph._ledger, graph._clone, graph._remote = Ledger(records), Clone(graph.repository), remote
        graph._syncing = asyncio.Lock()
        return graph

    @property
    def waiting(self) -> int:
        """How many writes have not reached the remote."""
        return self._ledger.waiting()

    async def follow(self) -> None:
        """Bring the files, the index and the private incidents up to the journal, or raise `Transient`."""

        async def attempt() -> None:
            if not self.leads:
                await self._follow_private()
            head = self._ledger.head()
            if head and (self.fault or head.commit != self._followed):
                await self._catch_up()

        try:
            await self._alone(attempt)
        except (Transient, RelayError) as error:
            self.fault = str(error)
            raise Transient(self.fault) from None
        self.fault = ""

    async def stand_by(self) -> None:
        """A standby's whole work, until it is cancelled."""
        self.step_down()
        async with asyncio.TaskGroup() as group:
            for loop in (self._keep_following, self._keep_offering, self.watch):
                group.create_task(keep_running(loop))

    async def lead(self) -> None:
        """For a replica that has become the leader, before it runs any turn. If this raises, it must run none."""

        async def attempt() -> None:
            await self._follow_private()
            self.leads = True
            await self._catch_up()
            await self._drop_published()

        self.step_down()
        is_first = not self._ledger.head()
        try:
            await self._alone(attempt)
        except BaseException:
            self.step_down()
            raise
        self.fault = ""
        if is_first:
            with suppress(Transient, RelayError, TimeoutError):
                await asyncio.wait_for(self.sync(self._remote), FETCH_SECONDS)

    def step_down(self) -> None:
        self.leads, self.remote_fault = False, ""
        self._ledger.forget_doubt()

    async def sync(self, remote: str) -> None:
        self._require_writable()
        try:
            async with self._syncing:
                await self._exchange(remote)
        except (Transient, RelayError) as error:
            self.remote_fault = str(error)
            if isinstance(error, Transient):
                error.retry_within = RETRY_SECONDS
            raise
        self.remote_fault = ""

    async def _exchange(self, remote: str) -> None:
        """Only stored commits are pushed, so a deposed leader can push nothing that is not the graph's."""

        async def merge() -> Head:
            await self._catch_up()
            if theirs and not replacing:
                head = self._head()
                commit, conflicts = await asyncio.to_thread(self._clone.joined, head.commit, theirs)
                if commit != head.commit:
                    await self._store_head(head, commit, on_remote=theirs)
                    self._report(conflicts)
                    await self._settle()
            return self._head()

        theirs = await asyncio.to_thread(remotes.tip, self.repository, remote)
        replacing = theirs if theirs in self._ledger.purged().replaced else ""
        if theirs and not replacing and theirs not in self._ledger.pushed().commits:
            theirs = await self._fetch(theirs)
        head = await self._alone(merge)
        if head.commit != theirs:
            await asyncio.to_thread(remotes.push, self.repository, remote, head.commit, replacing)
        await self._ledger.mark_pushed(head)

    async def purge(self, text: str, replacement: str) -> bool:
        """Whether the history held it. The remote gets the new one at the next sync, and a clone when it follows."""

        async def attempt() -> bool:
            await self._catch_up()
            head, ledger = self._head(), self._ledger
            pushed, purged = ledger.pushed(), ledger.purged()
            new = await asyncio.to_thread(rewrite, self._clone, head.commit, theirs, pushed, purged, text, replacement)
            if new:
                await ledger.advance(head, Head(head.number + 1, new.commit, head.branch, new.commit), *new[1:])
                await self._settle()
            else:  # A draft that was never stored may hold it.
                await asyncio.to_thread(self._clone.scrub, head.purge, purged)
            await asyncio.to_thread(erase_in_files, self.repository, text, replacement)
            return bool(new)

        self._require_writable()
        await self.refresh()
        async with self._syncing:
            theirs = ""
            with suppress(Transient, RelayError):
                theirs = await asyncio.to_thread(remotes.fetch, self.repository, self._remote)
            theirs = "" if theirs in self._ledger.purged().replaced else theirs
            return await self._alone(attempt)

    async def offer_own_work(self) -> None:
        """A standby can store nothing, so it pushes its hand edits as a person would, for the leader to merge."""

        async def prepare() -> str:
            await self._catch_up()
            ours, clone = await asyncio.to_thread(self.repository.head), self._clone
            if not await asyncio.to_thread(clone.has_own_work, ours, self._followed, theirs):
                self._has_own_work = False
                return ""
            if await asyncio.to_thread(clone.was_purged_since, ours, theirs or ours):
                return ""
            commit, conflicts = await asyncio.to_thread(clone.joined, theirs or ours, ours)
            self._report(conflicts)
            return commit

        if self._has_own_work and self._followed:
            theirs = await asyncio.to_thread(remotes.tip, self.repository, self._remote)
            if theirs not in self._ledger.purged().replaced:
                theirs = theirs and await self._fetch(theirs)
                if commit := await self._alone(prepare):
                    await asyncio.to_thread(remotes.push, self.repository, self._remote, commit)

    async def _keep_following(self) -> None:
        while True:
            before = self.fault
            with suppress(Transient):
                await self.follow()
            if self.fault not in ("", before):
                logger.warning("This replica's pages are behind. %s", self.fault)
            await asyncio.sleep(FOLLOW_SECONDS)

    async def _keep_offering(self) -> None:
        while True:
            await asyncio.sleep(OFFER_SECONDS)
            try:
                await self.offer_own_work()
            except (Transient, RelayError) as error:
                raise Transient(f"Hand edits in this standby's folder have not reached the leader. {error}") from None

    async def _follow_private(self) -> None:
        changed, dropped = self.private.reload()
        for incident in dropped:
            await asyncio.to_thread(incident.search.close)
        if changed:
            self._changed()

    async def _fetch(self, tip: str) -> str:
        async def scrub() -> None:
            await asyncio.to_thread(self._clone.scrub, self._clone.scrubbed_for, purged)

        if tip != self._refused:
            theirs = await asyncio.to_thread(remotes.fetch, self.repository, self._remote)
            purged = self._ledger.purged()
            if not await asyncio.to_thread(self._clone.is_tainted, theirs, purged):
                return theirs
            await self._alone(scrub)
            self._refused = theirs
        raise RelayError(_OLD_HISTORY)

    def _head(self) -> Head:
        if not (head := self._ledger.head()):
            raise Transient("The database has lost the graph's head: restart Relay.")
        return head

    def _require_writable(self) -> None:
        if not self.leads:
            raise Transient("This replica is a standby, and only the leader writes pages.")

    async def _drop_published(self) -> None:
        if self.leads:
            await super()._drop_published()

    async def _catch_up(self) -> None:
        await super()._catch_up()
        await self._settle()

    async def _absorb(self, paths: Collection[str]) -> None:
        await super()._absorb(paths)
        if self.leads:
            await self._settle()
        elif self._followed and await asyncio.to_thread(self.repository.head) != self._followed:
            self._has_own_work = True

    async def _publish(self, edits: Mapping[str, Edit], message: str) -> str:
        wait_for([problem for problem in self._markers if problem.path in edits])
        head, files = self._head(), {path: edit.after for path, edit in edits.items()}
        if head.commit != self._followed or any(self._store.files.read(path) != edits[path].before for path in edits):
            raise Overtaken
        commit = await asyncio.to_thread(self._clone.draft, head.commit, files, message)
        await self._store_head(head, commit)
        await self._settle(drafted=commit)
        return commit

    async def _store_head(self, head: Head, commit: str, on_remote: str = "") -> None:
        parcel = await asyncio.to_thread(self._clone.pack, commit, [head.commit], on_remote)
        await self._ledger.advance(head, replace(head, number=head.number + 1, commit=commit), parcel)

    async def _settle(self, drafted: str = "") -> None:
        """Put the branch at the journal's head, with people's own commits on top. The leader stores those."""
        try:
            if self.leads:
                await self._ledger.end_doubt()
            if not (head := self._ledger.head() or (await self._seed() if self.leads else None)):
                return
            if self.repository.require_branch() != head.branch:
                raise Transient(f"The replicas keep the graph on {head.branch}: check that branch out here.")
            ours = await asyncio.to_thread(self.repository.head)
            if ours == self._followed and drafted == head.commit:
                await self._move(ours, head.commit)
            elif ours != head.commit or head.purge != self._clone.scrubbed_for:
                head = await self._reconcile(head)
            if self._followed != head.commit:
                await asyncio.to_thread(self.repository.git, "update-ref", STORED, head.commit)
                self._followed = head.commit
        except GitError as error:  # Most likely a person's own git command got in between.
            raise Transient(f"The graph's clone could not be brought up to date: {error}") from None

    async def _seed(self) -> Head:
        def first() -> tuple[Head, Parcel]:
            head = Head(1, self.repository.head(), self.repository.require_branch())
            return head, self._clone.pack(head.commit, self._clone.last_seen_on_remote())

        head, parcel = await asyncio.to_thread(first)
        await self._ledger.advance(None, head, parcel)
        return head

    async def _reconcile(self, head: Head) -> Head:
        clone, repository = self._clone, self.repository
        await self._obtain(head)
        is_purged = head.purge != clone.scrubbed_for
        differing = await asyncio.to_thread(
            repository.paths, "diff-tree", "-r", "-z", "--name-only", "HEAD", head.commit
        )
        pages = set(filter(is_markdown, differing))
        if is_purged:
            pages |= await asyncio.to_thread(self._store.differing, [GRAPH], self._loaded)
        await super()._absorb(pages)
        wait_for([problem for problem in self._markers if is_purged or problem.path in pages])
        ours, target = await asyncio.to_thread(repository.head), head.commit
        if await asyncio.to_thread(clone.has_own_work, ours, head.commit):
            if await asyncio.to_thread(clone.is_from_before, ours, head.purge, self._ledger.purged()):
                is_purged = True
                await asyncio.to_thread(self._tell_of_lost_edits, head)
            else:
                target, conflicts = await asyncio.to_thread(clone.joined, head.commit, ours)
                if self.leads:
                    await self._store_head(head, target)
                    head = self._head()
                self._report(conflicts)
        self._has_own_work = target != head.commit
        if target != ours:
            await self._move(ours, target)
        if is_purged:
            await asyncio.to_thread(self._scrub, head, self._ledger.purged())
        return head

    async def _obtain(self, head: Head) -> None:
        """A slow fetch goes on in the background, so that it does not keep a replica that is ready from leading."""
        if await self._unpack(head):
            return
        if not self._fetching or self._fetching.done():
            self._fetching = asyncio.create_task(asyncio.to_thread(self._try_to_fetch))
        done, _ = await asyncio.wait([self._fetching], timeout=FETCH_SECONDS)
        if not (done and await self._unpack(head)):
            why = self._fetching.result() if done else "They are being fetched."
            raise Transient(f"This clone lacks commits that the journal no longer carries. {why}")

    def _try_to_fetch(self) -> str:
        try:
            remotes.fetch(self.repository, self._remote)
        except (Transient, RelayError) as error:
            return str(error)
        return "The remote lacks them too: push them from another replica's folder."

    async def _unpack(self, head: Head) -> bool:
        if await asyncio.to_thread(self._clone.holds, head.commit):
            return True
        missing, known = [], {self._followed} if self._followed else set[str]()
        for parcel in self._ledger.parcels(head):
            missing.append(parcel)
            if len(missing) == 1 and not known.issuperset(parcel.needs):
                known = set(await asyncio.to_thread(self._clone.every_commit))
            if known.issuperset(parcel.needs):
                for each in reversed(missing):
                    if len(each.needs) > 1 and not await asyncio.to_thread(self._clone.holds, *each.needs):
                        return False
                    await asyncio.to_thread(self._clone.unpack, each)
                return True
        return False

    async def _move(self, start: str, end: str) -> None:
        await self._reload(await asyncio.to_thread(move, self.repository, start, end))

    def _tell_of_lost_edits(self, head: Head) -> None:
        """This replica does not know the purged text, so it cannot tell whether its own edits hold it."""
        if edited := self._clone.edited_only_here():
            named = sorted(edited & self.repository.tree(head.commit).keys())  # Any other name may hold the text.
            logger.error(
                "A purge dropped hand edits to %d file(s), which only this folder had. Make them again. %s",
                *(len(edited), ", ".join(named)),
            )

    def _scrub(self, head: Head, purged: Purged) -> None:
        self.repository.git("update-ref", STORED, head.commit)
        if refs := self._clone.scrub(head.purge, purged):
            logger.error("A purge dropped these, which had the old history: %s", ", ".join(sorted(refs)))
