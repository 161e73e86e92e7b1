"""What only PostgreSQL's store has: fencing, lost answers, silence and neighbours."""

import asyncio
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack, closing
from dataclasses import replace

import pytest

from relay.core.errors import RelayError, Transient
from relay.engine.store import open_store
from relay.engine.store import protocol as p
from relay.engine.store.address import Address, address_of
from relay.engine.store.postgres import store as postgres_store
from relay.engine.store.postgres.seat import Seat
from relay.workspace.config import Config
from relay.workspace.environment import Environment
from tests.engine.test_store import MONDAY, event, ids, spend


@pytest.fixture
async def stack():
    async with AsyncExitStack() as stack:
        yield stack


async def seated(stack, address):
    await (seat := stack.enter_context(closing(Seat(address)))).take(serving=True)
    return seat


def opened(stack, address):
    return stack.enter_context(closing(open_store(address)))


async def test_a_seizure_gets_the_lead_before_a_standby_that_keeps_trying(stack, address):
    async def is_overtaken():
        standby, command = await seated(stack, address), await seated(stack, address)
        seizing, overtaken = asyncio.create_task(command.seize()), False
        while not seizing.done():
            await asyncio.sleep(0.03)
            overtaken = await standby.claim()
        assert command.address.epoch
        return overtaken

    await (await seated(stack, address)).claim()
    # On a busy machine a standby can get in before the command has joined the queue.
    assert not all([await is_overtaken() for _ in range(3)])


async def test_one_leads_and_the_one_before_can_store_nothing(stack, address):
    first, second = await asyncio.gather(seated(stack, address), seated(stack, address))
    assert (await first.claim(), await second.claim(), await second.company()) == (True, False, (2, True))
    deposed, standby = opened(stack, first.address), opened(stack, address)
    deposed.write([event("a")])
    await second.seize()
    with pytest.raises(p.Deposed):
        deposed.write([p.FinishEvent("a"), event("b")])
    with pytest.raises(Transient):
        await first.listen()
    standby.write([event("c")])
    assert ids(standby) == ["a", "c"]
    assert [row.id for row in opened(stack, second.address).news(0, 0).events] == ["c"]


async def test_a_commit_whose_answer_is_lost_is_stored_once_and_still_answered(stack, address, wire):
    store = opened(stack, replace(address, url=wire.url))
    store.write([event("known")])
    cuts = iter([True])
    wire.loses_answer = lambda sent: b"COMMIT" in sent and next(cuts, False)
    assert store.write([event("new"), event("known"), *spend()]) == [True, False, True, True]
    assert next(cuts, "made") == "made"
    assert (store.spent_on(MONDAY), store.last_line_number()) == ({"li": 1}, 3)


def test_no_reader_misses_a_line_while_replicas_write(address):
    with ExitStack() as stack, ThreadPoolExecutor(3) as threads:
        reader, *writers = [opened(stack, address) for _ in range(4)]
        writing = [threads.submit(lambda s: [s.write([p.AddLine(b"1")] * 2) for _ in range(25)], s) for s in writers]
        seen = [0]
        while not all(each.done() for each in writing):
            seen += [seq for seq, _ in reader.lines(seen[-1])]
        assert seen + [seq for seq, _ in reader.lines(seen[-1])] == list(range(151))


async def test_a_silent_database_costs_one_wait_and_not_one_for_each_read(stack, address, wire):
    store = opened(stack, replace(address, url=wire.url))
    store.write([p.PutRecord("kind", "\ud800", b"1")])
    assert [record.key for record in store.records("kind", 0)] == ["\ud800"]
    wire.flowing.clear()
    started = time.monotonic()
    for _ in range(20):
        with pytest.raises(Transient, match="does not answer"):
            store.knows("a")
    assert time.monotonic() - started < 4 * postgres_store.READ_SECONDS
    wire.flowing.set()
    async with asyncio.timeout(60):
        while True:
            try:
                assert not store.knows("a")
                break
            except Transient:
                await asyncio.sleep(0.05)


async def test_workspaces_with_a_role_each_share_nothing(stack, address, postgres):
    addresses = []
    for name in (f"{address.schema}-a", f"{address.schema}-B"):
        postgres.run(f"""CREATE ROLE "{name}" LOGIN PASSWORD 'own'; CREATE SCHEMA "{name}" AUTHORIZATION "{name}" """)
        addresses.append(Address(postgres.url.replace(f"relay:{postgres.password}", f"{name}:own"), name))
    seats = [await seated(stack, each) for each in addresses]
    assert [await seat.claim() for seat in seats] == [True, True]
    assert [await seat.company() for seat in seats] == [(1, True)] * 2
    ours, theirs = (opened(stack, each) for each in addresses)
    ours.write([event("a")])
    assert (theirs.knows("a"), theirs.lines(0)) == (False, [])
    heard = [await seat._do(lambda db: len(list(db.notifies(timeout=0.5)))) for seat in seats]
    assert heard == [1, 0]
    with pytest.raises(RelayError, match="permission denied"):
        open_store(replace(addresses[0], schema=addresses[1].schema))


def test_a_schema_that_this_relay_cannot_use_is_left_alone(address, postgres):
    open_store(address).close()
    postgres.run(f'UPDATE "{address.schema}".head SET format = 2')
    with pytest.raises(RelayError, match=r"has format 2.*Upgrade Relay"):
        open_store(address)
    postgres.run(f'DROP TABLE "{address.schema}".head')
    with pytest.raises(RelayError, match="tables that are not Relay's"):
        open_store(address)


def test_each_mistake_in_the_set_up_names_its_fix_and_never_the_password(monkeypatch):
    def address(url, **settings):
        return address_of(Config.model_validate(settings), Environment({"RELAY_DATABASE_URL": url}))

    url, remote = "postgresql://relay:s3cret%2Fword@127.0.0.1/relay", {"remote": "origin"}
    assert "s3cret" not in repr(address(url, graph=remote))
    assert Environment({"RELAY_DATABASE_URL": url}).secrets == ["s3cret%2Fword", "s3cret/word"]
    with pytest.raises(RelayError, match=r"graph\.remote"):
        address(url)
    for wrong in (url.replace("%2F", "/"), url.replace("%2F", "@"), url.replace("%2F", "%zz"), "mysql" + url[10:]):
        with pytest.raises(RelayError, match="postgresql://USER") as refusal:
            open_store(address(wrong, graph=remote))
        assert "s3cret" not in str(refusal.value)
    for name in ('a"; DROP', "", "pg_temp", "$user", "a" * 64):
        with pytest.raises(ValueError, match="letters, digits"):
            address(url, workspace=name)
    for module in [name for name in sys.modules if name.startswith("relay.engine.store.postgres")]:
        monkeypatch.delitem(sys.modules, module)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(RelayError, match=r"pip install .\.\[postgres\]"):
        open_store(address(url, graph=remote))
