"""A SQLite journal with bad pages: Relay notices, acknowledges nothing more, and `relay repair` is the way back."""

import asyncio
import shutil
import sqlite3
import threading
from contextlib import closing, suppress
from datetime import timedelta

import aiohttp
import pytest
from typer.testing import CliRunner

from relay.cli import app
from relay.core.errors import RelayError
from relay.core.usage import Usage
from relay.engine import database
from relay.engine.repair import repair
from relay.engine.spend import record_spend
from relay.engine.store.protocol import Damaged
from relay.engine.store.sqlite import SqliteStore
from tests.engine.test_journal import NOW, event, opened
from tests.people import command, posted_to
from tests.scripts import NORA, moves, until

PAGE = 4096
WAITING, HANDLED = [event(f"waiting {n}") for n in range(60)], [event(f"handled {n}") for n in range(20)]


@pytest.fixture(autouse=True)
def patient_start(monkeypatch):
    monkeypatch.setattr(database, "VERIFY_AT_START_SECONDS", 60)


@pytest.fixture
async def folder(tmp_path):
    journal = opened(tmp_path)
    await asyncio.gather(*map(journal.accept, WAITING + HANDLED))
    batch = journal.batch()
    for job in journal.jobs("pending")[len(WAITING) :]:
        batch.finish(job, "replied")
    batch.store_step(WAITING[0].id, "desk", b'"%s"' % (b"x" * 3 * PAGE))
    batch.put("confidential", "slack:dm:U1", True, keep=timedelta(days=1))
    record_spend(batch, "turn", NOW.date(), "model", Usage(counted=1), asker="li", sharing=[])
    await journal.commit(batch)
    await journal.close()
    return tmp_path


def overwrite(path, page, byte=b"\0"):
    with path.open("r+b") as file:
        file.seek((page - 1) * PAGE)
        file.write(byte * PAGE)


def root_page(path, name):
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return db.execute("SELECT rootpage FROM sqlite_schema WHERE name = ?", (name,)).fetchone()[0]


async def repaired(folder):
    """How many events still wait, having checked that each loss was named and that nothing will run twice."""
    with pytest.raises(RelayError, match="run `relay repair`"):
        opened(folder)
    report = "\n".join(repair(folder / "journal.db", folder / "log", NOW))
    journal = opened(folder)
    waiting = [job.events[0] for job in journal.jobs("pending")]
    assert waiting == [each for each in WAITING if each.id not in report]
    assert all(map(journal.knows, HANDLED))
    kept = journal.get("confidential", "slack:dm:U1") and journal.steps(WAITING[0].id) and journal.spent_on(NOW.date())
    assert (kept and waiting == WAITING) or (journal.get("paused") and "relay resume" in report)
    assert await journal.accept(event("new"))
    await journal.close()
    return len(waiting)


@pytest.mark.parametrize("byte", [b"\0", b"\xa5"])
async def test_any_bad_page_stops_the_start_and_can_be_repaired(folder, tmp_path_factory, byte):
    counts = []
    for page in range(1, (folder / "journal.db").stat().st_size // PAGE + 1):
        copy = shutil.copytree(folder, tmp_path_factory.mktemp("page"), dirs_exist_ok=True)
        overwrite(copy / "journal.db", page, byte)
        counts.append(await repaired(copy))
    # Only the file's first page and the table's root take all events with them. A leaf takes just its own.
    assert counts[:2] == [0, 0]
    assert len(WAITING) - 20 <= min(counts[2:]) < max(counts) == len(WAITING)


async def test_a_file_that_was_cut_short_keeps_its_start(folder):
    path = folder / "journal.db"
    path.write_bytes(path.read_bytes()[: -2 * PAGE])
    assert await repaired(folder) > 0


@pytest.mark.parametrize(("table", "column"), [("events", "body"), ("steps", "result")])
async def test_an_event_outlives_the_turn_that_it_joined(folder, table, column):
    journal = opened(folder)
    batch = journal.batch()
    batch.join(WAITING[0], WAITING[0].id)
    batch.join(WAITING[1], WAITING[0].id, "model.1.2")
    await journal.commit(batch)
    await journal.close()
    with closing(sqlite3.connect(folder / "journal.db")) as db, db:
        db.execute(f"UPDATE {table} SET {column} = zeroblob(9) WHERE rowid = 1")
    assert await repaired(folder) == len(WAITING) - (table == "events")


async def test_a_sound_journal_is_left_alone(folder):
    before = (folder / "journal.db").read_bytes()
    assert repair(folder / "journal.db", folder / "log", NOW) == ["The journal is sound. Nothing was changed."]
    assert (folder / "journal.db").read_bytes() == before


@pytest.mark.parametrize(
    ("name", "use"),
    [
        ("events", lambda journal: journal.jobs("pending")),
        ("sqlite_autoindex_events_1", lambda journal: journal.knows(WAITING[0])),
        ("unfinished", lambda journal: journal.accept(event("new"))),
        ("steps", lambda journal: journal.steps(WAITING[0].id)),
        ("records", lambda journal: journal.get("confidential", "slack:dm:U1")),
        ("log", lambda journal: journal.log("note")),
        ("daily_spend", lambda journal: journal.spent_on(NOW.date())),
        ("spend", lambda journal: journal.prune()),
    ],
)
async def test_damage_that_a_read_or_write_meets_ends_all_acknowledging(folder, name, use):
    journal = opened(folder)
    overwrite(folder / "journal.db", root_page(folder / "journal.db", name))
    with pytest.raises(Damaged):
        await use(journal)
    with pytest.raises(Damaged):
        await journal.accept(event("later"))
    assert "relay repair" in journal.fault
    await journal.close()


async def test_a_long_check_does_not_hold_up_the_start(folder, monkeypatch):
    overwrite(folder / "journal.db", root_page(folder / "journal.db", "spend"))
    started, verify = threading.Event(), SqliteStore.verify
    monkeypatch.setattr(database, "VERIFY_AT_START_SECONDS", 0.01)
    monkeypatch.setattr(SqliteStore, "verify", lambda store: started.wait(30) and verify(store))
    journal = opened(folder)
    assert not journal.fault
    started.set()
    await until(lambda: "relay repair" in journal.fault)
    await journal.close()


async def test_a_journal_that_lost_its_last_commits_says_so(folder, caplog):
    older, journal = (folder / "journal.db").read_bytes(), opened(folder)
    await journal.accept(event("late"))
    await journal.close()
    assert not caplog.text
    (folder / "journal.db").write_bytes(older)
    await opened(folder).close()
    assert "from line 101 to 101" in caplog.text


async def test_damage_shows_in_health_and_the_waiting_message_is_answered_after_a_repair(unstarted, monkeypatch):
    world, path = unstarted, unstarted.workspace.journal
    world.model.script = moves("Here.")
    async with world.serving() as relay, aiohttp.ClientSession(relay.url) as client:
        await command(world, "pause", "nora")
        await world.slack.say(NORA, "Anyone there?")
        await world.settled()
        overwrite(path, root_page(path, "sqlite_autoindex_events_1"))
        monkeypatch.setattr(database, "VERIFY_EVERY_SECONDS", 0)
        with suppress(Damaged):
            await relay.sources.journal.prune()
        await until(lambda: relay.sources.journal.fault)
        health = await client.get("/healthz")
        assert (health.status, (await health.json())["journal"]) == (503, "failing")
    result = await asyncio.to_thread(CliRunner().invoke, app, ["repair", "--workspace", str(world.workspace.root)])
    assert "Nothing was lost" in result.output
    async with world.serving():
        await command(world, "resume", "nora")
        await world.settled()
    assert posted_to(world, NORA).count("Here.") == 1
