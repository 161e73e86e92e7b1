"""The background chores: pruning the journal and the log's texts, reporting the graph's problems, and syncing it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from datetime import timedelta
from pathlib import Path

from relay.acts.notices import Notices
from relay.core.errors import RelayError
from relay.core.messages import ActKey
from relay.core.text import literal
from relay.core.waiting import first_of
from relay.engine.journal import Journal
from relay.engine.turn import Step
from relay.graph import Graph, Problem
from relay.policy.loss import LOST, is_paused_by_loss
from relay.policy.retention import expire_texts
from relay.workspace.config import Config

logger = logging.getLogger(__name__)

PRUNE_SECONDS = 60
EXPIRE_SECONDS = 3600
SYNC_DELAY_SECONDS = 1
"""So that a turn's commits go out together."""


class Upkeep:
    def __init__(self, journal: Journal, graph: Graph, notices: Notices, config: Config, log_folder: Path) -> None:
        self._journal = journal
        self._graph = graph
        self._notices = notices
        self._settings = config.graph
        self._text_days = config.log.text_days
        self._log_folder = log_folder
        self._changed = asyncio.Event()
        self._problems: asyncio.Queue[Problem] = asyncio.Queue()
        graph.on_change.append(self._changed.set)
        graph.on_problem.append(self._problems.put_nowait)

    @property
    def loops(self) -> list[Callable[[], Awaitable[None]]]:
        return [self._announce_loss, self._prune, self._expire, self._report, self._sync]

    async def _announce_loss(self) -> None:
        if is_paused_by_loss(self._journal):
            batch = self._journal.batch()
            await self._notices.tell_admins(Step(ActKey(f"loss/{batch.now.isoformat()}"), batch), LOST)
            await self._journal.commit(batch)

    async def _prune(self) -> None:
        while True:
            await asyncio.sleep(PRUNE_SECONDS)
            await self._journal.prune()

    async def _expire(self) -> None:
        while self._text_days:
            await expire_texts(self._journal, self._log_folder, self._text_days)
            await asyncio.sleep(EXPIRE_SECONDS)

    async def _report(self) -> None:
        while True:
            problems = [await self._problems.get()]
            problems += [self._problems.get_nowait() for _ in range(self._problems.qsize())]
            batch = self._journal.batch()
            for problem in problems:
                batch.log("problem", page=problem.path, line=problem.line, why=problem.message)
            # A person who is in the middle of an edit may save a broken page many times.
            if fresh := [problem for problem in problems if not self._journal.get("reported", problem.path)]:
                for problem in fresh:
                    batch.put("reported", problem.path, True, keep=timedelta(minutes=10))
                rows = "\n".join(f"- {literal(str(problem))}" for problem in fresh[:10])
                step = Step(ActKey(f"problem/{batch.now.isoformat()}/{fresh[0].path}"), batch)
                await self._notices.tell_admins(step, f"The graph needs a look (`relay check` lists all):\n\n{rows}")
            await self._journal.commit(batch)

    async def _sync(self) -> None:
        refused = False
        while self._settings.remote:
            self._changed.clear()
            try:
                await self._graph.sync(self._settings.remote)
                refused = False
            except RelayError as error:
                if not refused:
                    batch = self._journal.batch()
                    step = Step(ActKey(f"remote/{batch.now.isoformat()}"), batch)
                    await self._notices.tell_admins(step, literal(str(error)))
                    await self._journal.commit(batch)
                refused = True
            await first_of(self._changed.wait(), timeout=self._settings.sync_seconds)
            await asyncio.sleep(min(SYNC_DELAY_SECONDS, self._settings.sync_seconds))
