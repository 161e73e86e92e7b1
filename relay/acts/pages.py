"""Writing to the graph as part of a step: once, and logged."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from relay.core.errors import RelayError
from relay.core.viewpoint import viewpoint
from relay.engine.turn import Step
from relay.graph import Graph, Kind, Operation, Provenance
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
        """A guard decides whether the change may be made. With none, nothing leaves a private incident."""
        by = Provenance(reason, of.turn, step.act, of.asker)
        written = await self._graph.write(page, operations, by, guard or self._keep_private)
        if written.commit and not written.entry.private:
            step.batch.log("commit", page=written.entry.name, commit=written.commit, reason=reason)
        return written

    def _keep_private(self, change: Change) -> None:
        entry = change.after.entry
        # Code notes only who a person is, and whether they are here.
        if viewpoint() in self._graph.private.all and not entry.private and entry.kind is not Kind.PERSON:
            raise RelayError("The whole team can read that page, and this comes from a private incident.")

    async def note(self, step: Step, page: str, operations: Sequence[Operation], reason: str, of: OnBehalf) -> bool:
        """For bookkeeping, which must not end a turn when the page refuses it. Returns whether it was written."""
        try:
            await self.write(step, page, operations, reason, of)
        except RelayError as error:
            logger.warning("%s could not be updated: %s", page, error)
            return False
        return True
