"""What each released format stored must open whole. The folders under formats/ are never edited, only added to."""

import hashlib
import shutil
import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

from relay.core.errors import RelayError
from relay.engine.spend import spend_report
from tests.people import command, posted_to, say, wait
from tests.scripts import MARCUS, SAM, SILENT, act, by_event


async def test_a_workspace_of_format_1_carries_on_where_it_stopped(unstarted):
    """It holds a half-done turn, a pending approval, a follow-up, a confidential DM, spend and a log."""
    world, stored = unstarted, Path(__file__).parent / "formats" / "1"
    shutil.copytree(stored, world.workspace.root, dirs_exist_ok=True)
    world.workspace.state.mkdir()
    with closing(sqlite3.connect(world.workspace.journal)) as journal:
        journal.executescript((stored / "journal.sql").read_text())
    world.model.script = by_event(slow=[SILENT, "Noted."])

    async with world.serving() as relay:
        await world.settled()
        assert posted_to(world, MARCUS) == ["Noted."]
        assert world.model.asked[0].step == 1
        [approval] = relay.approvals.pending()
        await command(world, f"approve {approval.id}", "nora")
        assert world.linear.issues["BG-41"].state.name == "Canceled"
        await say(world, SAM, "Between us")
        await wait(world, days=1)

    assert [(line["intent"], line["audience"]) for line in world.log("route")[-2:]] == [
        ("dm", "confidential"),
        ("follow_up", "team"),
    ]
    assert [line["seq"] for line in world.log()] == list(range(1, len(world.log()) + 1))
    assert sum(row["calls"] for row in spend_report(world.workspace.journal, "day", date.min)) == len(
        world.log("model")
    )
    assert (world.workspace.root / "graph/tasks/outage.md").read_text().count("It is slow too") == 1


async def test_a_newer_journal_is_refused(unstarted):
    unstarted.workspace.state.mkdir()
    with closing(sqlite3.connect(unstarted.workspace.journal)) as journal:
        journal.execute("PRAGMA user_version = 99")
    with pytest.raises(RelayError, match="Upgrade Relay"):
        async with unstarted.serving():
            pass


async def test_an_approval_has_the_id_that_format_1_gave_it(world):
    """Or a turn that was killed while asking would, after an upgrade, ask a second time."""
    world.model.script = by_event(close=[act("write_issue", key="BG-41", state="canceled"), SILENT])
    await say(world, SAM, "close it")
    [approval] = world.relay.approvals.pending()
    assert approval.id == hashlib.sha256(f"{approval.origin.id}/tool.1.1.1".encode()).hexdigest()[:8]
