"""A journal that was deleted, cut short or restored may have lost a switch, so Relay waits for an admin."""

import asyncio
import logging
from datetime import datetime
from pathlib import Path

from relay.engine.database import INCOMPLETE
from relay.engine.journal import Journal
from relay.engine.log import Line, read_log
from relay.policy.marks import set_mark
from relay.workspace import Workspace

logger = logging.getLogger(__name__)

LAST_HEARD = "last heard"
"""The record of the time from which a new journal has to catch up."""
LOST = (
    "Relay is paused, because its journal was deleted, damaged or restored. The `confidential` and "
    "`quiet` marks that the decision log shows are back; any older ones, pending approvals, events that were "
    "waiting and the pages of private incidents may be lost. Set what is missing again, then say `resume`, or run "
    "`relay resume`."
)


async def fail_closed_after_loss(journal: Journal, workspace: Workspace) -> None:
    """Before any event is taken."""
    if journal.is_shared:
        workspace.moved.touch()
        if not journal.leads:
            return
        # A standby has found it out. The next term begins here again.
        journal.on_shared[INCOMPLETE] = lambda _: journal.end_term("The database has lost some of the journal.")
    batch, witnessed = journal.batch(), journal.get("witnessed")
    if journal.get(INCOMPLETE) or (workspace.witness.exists() and not witnessed):
        marks, last_heard = await asyncio.to_thread(_logged, workspace.log)
        if last_heard:
            batch.put(LAST_HEARD, "", last_heard)
        for line in marks:
            on, at = line["kind"] == "marked", datetime.fromisoformat(line["at"])
            set_mark(batch, line["mark"], line["scope"], on=on, by=line["event"], at=at)
        batch.put("paused", "", LOST)
        batch.delete(INCOMPLETE, "")
        batch.log("problem", page="the database" if journal.is_shared else ".relay/journal.db", line=0, why=LOST)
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


def _logged(folder: Path) -> tuple[list[Line], str]:
    """The marks, and when the last event was accepted."""
    marks, last_heard = [], ""
    for line in read_log(folder):
        marks += [line] if "mark" in line else []
        last_heard = line["at"] if line["kind"] == "accepted" else last_heard
    return marks, last_heard
