"""A journal that was deleted, cut short or restored may have lost a switch, so Relay waits for an admin."""

import asyncio
import logging
from datetime import datetime

from relay.engine.database import INCOMPLETE
from relay.engine.journal import Journal
from relay.engine.log import read_log
from relay.policy.marks import set_mark
from relay.workspace import Workspace

logger = logging.getLogger(__name__)

LOST = (
    "Relay is paused, because its journal in `.relay/` was deleted, damaged or restored. The `confidential` and "
    "`quiet` marks that the decision log shows are back; any older ones, pending approvals and events that were "
    "waiting may be lost. Set what is missing again, then say `resume`, or run `relay resume`."
)


async def fail_closed_after_loss(journal: Journal, workspace: Workspace) -> None:
    """Before any event is taken."""
    batch, witnessed = journal.batch(), journal.get("witnessed")
    if journal.get(INCOMPLETE) or (workspace.witness.exists() and not witnessed):
        for line in await asyncio.to_thread(lambda: [one for one in read_log(workspace.log) if "mark" in one]):
            on, at = line["kind"] == "marked", datetime.fromisoformat(line["at"])
            set_mark(batch, line["mark"], line["scope"], on=on, by=line["event"], at=at)
        batch.put("paused", "", LOST)
        batch.delete(INCOMPLETE, "")
        batch.log("problem", page=".relay/journal.db", line=0, why=LOST)
    if not witnessed:
        batch.put("witnessed", "", True)
    if batch.writes:
        await journal.commit(batch)
    if workspace.witness.parent.is_dir():
        workspace.witness.touch()
    if is_paused_by_loss(journal):
        logger.warning(LOST)


def is_paused_by_loss(journal: Journal) -> bool:
    return isinstance(journal.get("paused"), str)
