"""Waking a task when its fix goes live. It compares what is running with what is merged, so a restart loses nothing."""

import asyncio
import logging
from collections.abc import Sequence
from datetime import timedelta

from relay.code.ancestry import commits_named
from relay.code.fresh import FreshCode
from relay.core.changes import Change
from relay.core.details import Detail
from relay.core.errors import RelayError
from relay.core.events import Audience, Event, Intent, Sender
from relay.core.platforms import Inbox
from relay.core.pulls import CodeHost, PullRequest
from relay.core.surfaces import Surface, SurfaceKind, surface_kind
from relay.core.waiting import first_of
from relay.engine.journal import Journal
from relay.graph import Graph, Kind
from relay.incident.changes.deploys import Deploy, Deploys, Reach
from relay.incident.changes.record import KEPT
from relay.incident.changes.wording import change_line, reach_note
from relay.incident.notified import last_notified

logger = logging.getLogger(__name__)

LOOK_EVERY = timedelta(minutes=1)
"""For a pull request that was bound since, a deploy whose time has come, and a mirror that lagged."""
MIRROR_LAG = timedelta(hours=1)
"""After this long, a revision that a fetch does not bring is taken never to come."""
MOST_EDITS = 100_000

_ANNOUNCED = "fix live"


class LiveFixes:
    def __init__(
        self, deploys: Deploys, code: FreshCode, graph: Graph, host: CodeHost | None, journal: Journal, inbox: Inbox
    ) -> None:
        self._deploys = deploys
        self._code = code
        self._graph = graph
        self._host = host
        self._journal = journal
        self._inbox = inbox
        self._checking = asyncio.Lock()
        self._checked: dict[Surface, list[Change]] = {}
        """What was running when each pull request was last found not to have gone live."""
        self._news = asyncio.Event()
        deploys.changes.on_change.append(self._news.set)

    async def run(self) -> None:
        clock = self._journal.clock
        while self._host:
            self._news.clear()
            await self.check()
            await first_of(self._news.wait(), clock.sleep_until(clock.now() + LOOK_EVERY))

    async def check(self) -> None:
        async with self._checking:
            last = self._deploys.changes.last_deploys() if self._host else []
            if not (last and (awaited := self._awaited(last))):
                return
            merged = {task: pulls for task, surfaces in awaited.items() if (pulls := await self._merged(surfaces))}
            unsure = False
            if merged:
                await self._code.fetch()
                running, lately = await self._deploys.running(), self._journal.clock.now() - MIRROR_LAG
                for task, pulls in merged.items():
                    await self._announce(task, pulls, running)
                lagging = (each for each in running if each.change.revision and not each.commit)
                unsure = bool(self._code.problems) or any(each.change.at > lately for each in lagging)
            for task in awaited.keys() - (merged.keys() if unsure else set()):
                self._checked |= dict.fromkeys(awaited[task], last)

    def _awaited(self, last: list[Change]) -> dict[str, list[Surface]]:
        index, announced = self._graph.index, self._journal.records(_ANNOUNCED)
        bound = (surface for entry in index.entries(Kind.TASK) for surface in entry.surfaces)
        awaited: dict[str, list[Surface]] = {}
        for surface in dict.fromkeys(each for each in bound if surface_kind(each) is SurfaceKind.PULL):
            due = surface.casefold() not in announced and self._checked.get(surface) != last
            if due and (task := index.task_for(surface)) and task.open:
                awaited.setdefault(task.name, []).append(surface)
        return awaited

    async def _merged(self, surfaces: Sequence[Surface]) -> list[PullRequest]:
        """The host is asked, since a merge's webhook may have been missed, or have come before the binding."""
        assert self._host
        pulls = []
        for surface in surfaces:
            try:
                pulls.append(await self._host.pull(surface))
            except RelayError as error:
                logger.warning("Relay cannot tell whether %s is deployed: %s", surface, error)
        return [pull for pull in pulls if pull.merge_commit]

    async def _announce(self, task: str, pulls: Sequence[PullRequest], running: Sequence[Deploy]) -> None:
        reached = {pull: reach for pull in pulls if (reach := await self._reach(pull, running)).live}
        if not (reached and self._graph.index.get(task)):
            return
        # What was live before the task was opened is no fix of it: more likely it was bound as the cause.
        edits, batch = await self._graph.history(task, MOST_EDITS), self._journal.batch()
        before = await self._deploys.running(edits[-1].at - timedelta(seconds=1)) if edits else []
        fixes = {pull: reach for pull, reach in reached.items() if not (await self._reach(pull, before)).live}
        if fixes:
            await self._inbox.accept(await self._event(task, fixes))
        for pull in reached:
            batch.put(_ANNOUNCED, pull.surface.casefold(), True, keep=KEPT)
        await self._journal.commit(batch)

    async def _reach(self, pull: PullRequest, running: Sequence[Deploy]) -> Reach:
        for tree in self._deploys.branches():
            if await asyncio.to_thread(commits_named, tree.objects, [pull.merge_commit]):
                return await self._deploys.reach(tree, pull.merge_commit, running)
        return Reach([], [])

    async def _event(self, task: str, fixes: dict[PullRequest, Reach]) -> Event:
        # No title: an outsider may have written it.
        rows = [
            f"{pull.url} is live, by this: {change_line(reach.live[-1].change)}\n{reach_note(reach)}"
            for pull, reach in fixes.items()
        ]
        advice = "Deployed is not yet proven: check that the symptom is gone, update Now, and tell each who waits."
        told = f"Told so far:\n{last_notified(await self._graph.read(task)) or 'nobody'}"
        return Event(
            key=f"live:{' '.join(sorted(pull.surface for pull in fixes))}",
            surface=f"timer:task:{task}",
            intent=Intent.REPORT,
            text="\n\n".join([*rows, advice, told]),
            at=self._journal.clock.now(),
            sender=Sender.MACHINE,
            audience=Audience.TEAM,
            detail=Detail(task=task),
        )
