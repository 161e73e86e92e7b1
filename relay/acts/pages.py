"""Writing to the graph as part of a step: once, and logged."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from relay.core.errors import RelayError
from relay.engine.turn import Step
from relay.graph import Graph, Operation, Provenance
from relay.graph.changes import Change, Written

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class OnBehalf:
    """The turn that a commit belongs to, and whom that turn was for."""

    turn: str
    asker: str = ""


class Pages:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    async def write(
        self,
        step: Step,
        page: str,
        operations: Sequence[Operation],
        reason: str,
        of: OnBehalf,
        guard: Callable[[Change], None] | None = None,
    ) -> Written:
        written = await self._graph.write(page, operations, Provenance(reason, of.turn, step.act, of.asker), guard)
        if written.commit and not written.entry.private:
            step.batch.log("commit", page=written.entry.name, commit=written.commit, reason=reason)
        return written

    async def note(self, step: Step, page: str, operations: Sequence[Operation], reason: str, of: OnBehalf) -> None:
        """For bookkeeping, which must not end a turn when the page refuses it."""
        try:
            await self.write(step, page, operations, reason, of)
        except RelayError as error:
            logger.warning("%s could not be updated: %s", page, error)
