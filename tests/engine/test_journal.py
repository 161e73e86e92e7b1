import asyncio
import gc
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest

from relay.core.errors import Transient
from relay.core.events import Event, Intent
from relay.core.waiting import first_of, shielded
from relay.engine import database
from relay.engine.journal import KEYS_KEPT, RARE, Job, Journal
from relay.engine.log import log_files, read_log
from relay.engine.store.sqlite import SqliteStore
from relay.engine.turn import Paused, Turn
from relay.sandbox.clock import SimulatedClock

NOW = datetime(2026, 3, 2, tzinfo=UTC)


def event(key):
    return Event(key=key, surface="slack:dm:U1", intent=Intent.DM, text=key, at=NOW)


def opened(folder):
    return Journal(folder / "journal.db", folder / "log", SimulatedClock(NOW), lambda value: value)


@pytest.fixture
async def journal(tmp_path):
    yield (journal := opened(tmp_path))
    await journal.close()


async def test_work_that_outlasts_its_journal_is_refused_and_neither_hangs_nor_logs_a_traceback(tmp_path, caplog):
    journal, closed, ended = opened(tmp_path), asyncio.Event(), asyncio.Event()

    async def write_late():
        await closed.wait()
        try:
            await journal.log("late")
        finally:
            asyncio.get_running_loop().call_soon(ended.set)

    await first_of(shielded(write_late()), timeout=0.01)
    await journal.close()
    closed.set()
    await asyncio.wait_for(ended.wait(), 30)
    gc.collect()
    assert caplog.records == []
    with pytest.raises(Transient, match="closed"):
        await journal.lines(0, 1)


@pytest.mark.parametrize("lost", [1, 30, 200, 10_000])
async def test_a_log_that_lost_its_end_is_made_whole(tmp_path, lost):
    journal = opened(tmp_path)
    for key in "abc":
        await journal.accept(event(key))
    await journal.close()
    [file] = log_files(tmp_path / "log")
    whole = file.read_bytes()
    file.write_bytes(whole[:-lost])
    await opened(tmp_path).close()
    assert file.read_bytes() == whole


async def test_pruning_forgets_only_what_is_done_and_old(journal, tmp_path):
    for key in ("done", "pending"):
        await journal.accept(event(key))
    batch = journal.batch()
    batch.finish(Job([event("done")], NOW), "replied")
    await journal.commit(batch)
    await journal.prune()
    assert not await journal.accept(event("done"))
    journal.clock.move_to(NOW + KEYS_KEPT + timedelta(seconds=1))
    await journal.prune()
    assert [await journal.accept(event(key)) for key in ("done", "pending")] == [True, False]
    assert [line["seq"] for line in read_log(tmp_path / "log")] == [1, 2, 3, 4, 5, 6]


async def test_a_turn_keeps_its_id_when_an_older_event_has_joined_it(journal):
    older, newer, batch = event("older"), event("newer"), journal.batch()
    for each in (older, newer):
        await journal.accept(each)
        batch.join(each, newer.id)
    await journal.commit(batch)
    assert [job.events for job in journal.jobs("pending")] == [[newer, older]]


async def put(journal, key, value, **options):
    batch = journal.batch()
    batch.delete("mark", key) if value is None else batch.put("mark", key, value, **options)
    await journal.commit(batch)


@pytest.fixture
def reads(monkeypatch):
    keys, records = [], SqliteStore.records

    def counted(*arguments, key, limit):
        keys.append(key)
        return records(*arguments, key=key, limit=limit)

    monkeypatch.setattr(SqliteStore, "records", counted)
    return keys


async def test_a_record_is_read_once_until_it_changes_or_expires(journal, reads):
    for value in (None, [1], [2], None, [3]):
        await put(journal, "a", value, keep=timedelta(hours=1))
        reads.clear()
        for _ in range(3):
            assert (journal.get("mark", "a"), journal.records("mark")) == (value, {"a": value} if value else {})
        assert reads == ["a", None]
    journal.get("mark", "a").append("only the caller's copy")
    assert journal.get("mark", "a") == [3]
    journal.clock.move_to(NOW + timedelta(hours=1))
    assert (journal.get("mark", "a"), journal.records("mark")) == (None, {})


async def test_a_read_during_a_commit_leaves_nothing_stale(journal):
    for value in range(1, 30):
        writing = asyncio.create_task(put(journal, "a", value))
        while not writing.done():
            journal.get("mark", "a")
            await asyncio.sleep(0)
        assert journal.get("mark", "a") == value


async def test_the_cache_is_bounded(journal, reads, monkeypatch):
    monkeypatch.setattr(database, "CACHE_BYTES", 10_000)
    for key in (*map(str, range(100)), "0"):
        journal.get("mark", key)
    assert reads.count("0") == 2


async def test_a_faulty_batch_fails_alone(journal):
    faulty = journal.batch()
    faulty.put("mark", "faulty", True)
    faulty.store_step("turn", "step", None)
    failure, new = await asyncio.gather(journal.commit(faulty), journal.accept(event("a")), return_exceptions=True)
    assert (isinstance(failure, Exception), new, journal.records("mark"), journal.fault) == (True, True, {}, "")


async def test_a_full_disk_is_a_fault_until_a_write_succeeds(journal):
    journal._store._writer.execute("PRAGMA max_page_count = 1")
    with pytest.raises(Transient):
        await put(journal, "a", "x" * 100_000)
    assert ("Check the disk" in journal.fault, journal.get("mark", "a")) == (True, None)
    await put(journal, "a", "small")
    assert (journal.fault, journal.get("mark", "a")) == ("", "small")


@pytest.mark.parametrize("interrupted", [False, True])
async def test_a_step_shares_the_next_ones_commit_and_is_stored_even_if_that_fails(journal, tmp_path, interrupted):
    async def ask(step):
        step.batch.log("model")
        return 1

    async def read(step):
        assert not journal.steps(turn.id)
        if interrupted:
            raise Paused
        step.batch.log("tool")
        return 2

    turn = Turn(Job([event("a")], NOW), "", journal, None, resumed=False)
    with suppress(Paused):
        async with turn.sharing_commits():
            await turn.step("model", int, ask, stored_with=lambda _: "tool")
            await turn.step("tool", int, read)
    kept = {"model": b"1"} if interrupted else {"model": b"1", "tool": b"2"}
    assert journal.steps(turn.id) == kept and [line["kind"] for line in read_log(tmp_path / "log")] == list(kept)


async def test_a_rare_record_is_found_however_many_there_come_to_be(journal):
    for keys in (["first"], map(str, range(RARE))):
        assert journal.get_rare("mark", "0") is None
        batch = journal.batch()
        for key in keys:
            batch.put("mark", key, True)
        await journal.commit(batch)
        assert journal.get_rare("mark", "first")
    assert journal.get_rare("mark", "0") and journal.get_rare("mark", "other") is None
