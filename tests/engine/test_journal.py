from datetime import UTC, datetime, timedelta

import pytest

from relay.core.events import Event, Intent
from relay.engine.journal import KEYS_KEPT, Job, Journal
from relay.engine.log import log_files, read_log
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
    batch.finish(Job([event("done")], NOW))
    await journal.commit(batch)
    await journal.prune()
    assert not await journal.accept(event("done"))
    journal.clock.move_to(NOW + KEYS_KEPT + timedelta(seconds=1))
    await journal.prune()
    assert [await journal.accept(event(key)) for key in ("done", "pending")] == [True, False]
    assert [line["seq"] for line in read_log(tmp_path / "log")] == [1, 2, 3, 4, 5]


async def test_a_turn_keeps_its_id_when_an_older_event_has_joined_it(journal):
    older, newer, batch = event("older"), event("newer"), journal.batch()
    for each in (older, newer):
        await journal.accept(each)
        batch.join(each, newer.id)
    await journal.commit(batch)
    assert [job.events for job in journal.jobs("pending")] == [[newer, older]]
