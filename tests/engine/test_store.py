"""The contract of a store. A new one joins `STORES`, with a way to open the same place again."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import date
from typing import get_args

import orjson
import pytest

from relay.core.usage import Usage
from relay.engine.store import open_store
from relay.engine.store import protocol as p

STORES = {"sqlite": lambda fixture: fixture("tmp_path") / "journal.db", "postgres": lambda fixture: fixture("address")}
MONDAY, TUESDAY = date(2026, 3, 2), date(2026, 3, 3)


@pytest.fixture(params=STORES)
def connect(request):
    with ExitStack() as stack:

        def opened():
            stack.callback((store := open_store(STORES[request.param](request.getfixturevalue))).close)
            return store

        yield opened


@pytest.fixture
def store(connect):
    return connect()


def event(name, accepted=10.0, body=b'"body"'):
    return p.AddEvent(name, accepted, body, b'"new"', b'"again"')


def spend(turn="t", day=MONDAY, model="large", person="li", cost=0.5):
    usage = Usage(1, 2, 3, 4, seconds=1.5, cost=cost, counted=1)
    return p.AddSpend(turn, day, model, person, 1, usage), p.UseBudget(day, person, usage.counted)


def prune(events=0, records=0, spend=date.min, lines=0):
    return p.Prune(events, records, spend, lines)


def ids(store, state="pending"):
    return [row.id for row in store.events(state)]


def keys(store, now=0, **options):
    return [record.key for record in store.records("kind", now, **options)]


def contents(store):
    return (
        [store.events(state) for state in ("pending", "parked")],
        [store.knows(name) for name in ("a", "b", "c", "d")],
        (store.steps("a"), store.records("kind", 0), store.lines(0), store.last_line_number()),
        (store.spent_on(MONDAY), store.spend_report("task", date.min, date.max)),
    )


EVERY_WRITE = [
    *map(event, "abc"),
    p.RememberEvent("d", 10),
    p.JoinTurn("a", b'"screened"', "a", "", "2026-03-02T09:00:00+00:00"),
    p.MarkEvent("b", "parked", 3, 11),
    p.FinishEvent("c"),
    p.PutStep("a", "desk", b'"step"'),
    p.PutRecord("kind", "key", b'"record"', 99),
    p.ShareRecord("kind", "shared", b'"shared"'),
    p.DeleteRecord("kind", "other"),
    p.NumberLinesAfter(40),
    p.AddLine(b'"line"'),
    p.ReplaceLine(1, b'"replaced"'),
    *spend(),
    p.ChargeTurn("t", "outage"),
    prune(),
]


def test_every_kind_of_write_survives_reopening(connect):
    assert set(map(type, EVERY_WRITE)) == set(get_args(p.Write))
    store = connect()
    empty = contents(store)
    assert store.write(EVERY_WRITE) == [True] * len(EVERY_WRITE)
    written = contents(store)
    store.close()
    reopened = connect()
    assert contents(reopened) == written != empty
    reopened.verify()


def test_a_write_that_fails_undoes_all_before_it(store):
    before = contents(store)
    with pytest.raises(Exception, match=r"(?i)null"):
        store.write([*EVERY_WRITE, p.PutStep("a", "broken", None)])
    assert contents(store) == before
    assert store.write([event("a")]) == [True]


def test_a_reader_sees_all_of_a_commit_or_none(store):
    def write():
        for number in range(30):
            store.write([p.PutRecord("kind", key, b"%d" % number) for key in "abcdefgh"])

    with ThreadPoolExecutor(1) as thread:
        writing = thread.submit(write)
        while not writing.done():
            seen = [record.value for record in store.records("kind", 0)]
            assert seen == seen[:1] * 8
        writing.result()


def test_an_id_is_accepted_once(store):
    assert store.write([event("a"), event("a", 20, b'"other"')]) == [True, False]
    assert store.events("pending") == [p.EventRow("a", 10, None, None, "", 0, b'"body"')]
    assert store.write([p.FinishEvent("a"), event("a")]) == [True, False]
    assert (ids(store), store.knows("a"), store.knows("b")) == ([], True, False)
    assert [line for _, line in store.lines(0)] == [b'"new"', b'"again"', b'"again"']


def test_remembering_an_id_leaves_a_waiting_event_alone(store):
    store.write([event("a"), p.RememberEvent("a", 5), p.RememberEvent("b", 5)])
    assert store.write([event("b")]) == [False]
    assert ids(store) == ["a"]


def test_events_keep_their_order_whatever_happens_to_them(store):
    store.write([event("z", 30), event("a", 20), event("m", 10)])
    store.write([p.JoinTurn("a", b'"joined"', "z", "model.2", "then"), p.MarkEvent("z", "parked", 3, 40)])
    assert (ids(store), ids(store, "parked")) == (["a", "m"], ["z"])
    store.write([p.MarkEvent("z", "pending", 3, 50)])
    assert store.events("pending") == [
        ("z", 50, None, None, "", 3, b'"body"'),
        ("a", 20, "then", "z", "model.2", 0, b'"joined"'),
        ("m", 10, None, None, "", 0, b'"body"'),
    ]


def test_steps_belong_to_their_turn_and_end_with_it(store):
    store.write([p.PutStep(*step) for step in [("a", "x", b"1"), ("a", "y", b"2"), ("a", "x", b"3"), ("b", "x", b"4")]])
    assert store.steps("a") == {"x": b"3", "y": b"2"}
    store.write([p.FinishEvent("a")])
    assert (store.steps("a"), store.steps("b")) == ({}, {"x": b"4"})


def test_records_come_latest_first_and_writes_apply_in_order(store):
    store.write([*(p.PutRecord("kind", key, b"1") for key in ("b", "", "c", "b")), p.PutRecord("other", "c", b"2")])
    assert (keys(store), keys(store, limit=2), keys(store, key="")) == (["b", "c", ""], ["b", "c"], [""])
    store.write([p.DeleteRecord("kind", "b"), p.PutRecord("kind", "b", b"5"), p.DeleteRecord("kind", "c")])
    assert store.records("kind", 0) == [("b", None, b"5"), ("", None, b"1")]
    assert store.records("other", 0, key="c") == [("c", None, b"2")]


def test_a_name_is_only_text(store):
    long = "".join(str(number**7) for number in range(1000))
    for name in ["it's", '"; --', "%", "%(key)s", "\\x41\\", "Straße 🔥", "KEY", "key\0", long]:
        store.write([p.PutRecord(kind, each, b"1") for each in (name, "key") for kind in ("kind", name)])
        store.write(
            [p.PutStep("a", name, orjson.dumps(name)), *spend(model=name, person=name), p.ChargeTurn("t", name)]
        )
        assert keys(store, key=name) == [name]
        assert len(store.records(name, 0)) == 2
        assert orjson.loads(store.steps("a")[name]) == name
        assert [row["task"] for row in store.spend_report("task", date.min, date.max)] == [name]


def test_a_shared_record_can_leave_the_first_value_until_that_expires(store):
    def share(value, now):
        store.write([p.ShareRecord("kind", "key", value, 10, now)])
        return store.records("kind", 0)[0].value

    assert [share(b"1", 0), share(b"2", 9), share(b"3", 10), share(b"4", None)] == [b"1", b"1", b"3", b"4"]


def test_a_record_expires_at_its_time(store):
    at = 1_772_442_000.25
    store.write([p.PutRecord("kind", "kept", b"1"), p.PutRecord("kind", "brief", b"1", at)])
    assert keys(store, at - 0.125) == ["brief", "kept"]
    assert (keys(store, at), keys(store, at, limit=1), keys(store, at, key="brief")) == (["kept"], ["kept"], [])
    store.write([p.PutRecord("kind", "brief", b"1")])
    assert keys(store, at * 2) == ["brief", "kept"]


def test_a_line_number_is_never_used_twice(connect):
    store = connect()
    store.write([p.NumberLinesAfter(7), p.AddLine(b"1"), p.NumberLinesAfter(2), p.AddLine(b"2")])
    assert (store.lines(0), store.lines(8)) == ([(8, b"1"), (9, b"2")], [(9, b"2")])
    store.write([prune(lines=9)])
    store.close()
    store = connect()
    assert store.last_line_number() == 9
    store.write([p.AddLine(b"3")])
    assert store.lines(0) == [(10, b"3")]


def test_spend_adds_up(store):
    store.write([*spend(), *spend(), *spend("u", person="sam"), *spend("v", TUESDAY, "unknown", cost=None)])
    store.write([p.ChargeTurn("t", "outage")])
    assert (store.spent_on(MONDAY), store.spent_on(TUESDAY)) == ({"li": 2, "sam": 1}, {"li": 1})
    sums = {"calls": 2, "input": 2, "output": 4, "cache_read": 6, "cache_write": 8, "seconds": 3}
    assert store.spend_report("task", MONDAY, date.max) == [
        {"task": "", **sums, "cost": 0.5, "unpriced_calls": 1},
        {"task": "outage", **sums, "cost": 1, "unpriced_calls": 0},
    ]
    assert [(row["day"], row["cost"]) for row in store.spend_report("day", TUESDAY, date.max)] == [("2026-03-03", None)]
    assert [(row["person"], row["calls"]) for row in store.spend_report("person", MONDAY, date.max)] == [
        ("li", 3),
        ("sam", 1),
    ]
    assert [row["model"] for row in store.spend_report("model", MONDAY, date.max)] == ["large", "unknown"]


def test_pruning_drops_only_what_is_finished_and_old(store):
    store.write([event("old", 1), event("waiting", 1), event("parked", 1), event("recent", 5)])
    store.write([p.FinishEvent("old"), p.FinishEvent("recent"), p.MarkEvent("parked", "parked", 3, 1)])
    store.write([p.PutRecord("kind", key, b"1", at) for key, at in (("old", 4), ("live", 6), ("kept", None))])
    store.write([*spend(), *spend(day=TUESDAY), prune(5, 5, TUESDAY, 3)])
    assert [store.knows(name) for name in ("old", "waiting", "parked", "recent")] == [False, True, True, True]
    assert (keys(store), [seq for seq, _ in store.lines(0)]) == (["kept", "live"], [4])
    assert (store.spent_on(MONDAY), [row["day"] for row in store.spend_report("day", date.min, date.max)]) == (
        {},
        ["2026-03-03"],
    )


def test_rewriting_reaches_every_value_and_keeps_the_order(store):
    value = b'"a secret"'
    store.write([event("a", body=value), event("done"), p.FinishEvent("done"), p.PutStep("a", "x", value)])
    store.write([p.AddLine(value), p.PutRecord("kind", "first", value), p.PutRecord("kind", "second", b"1")])
    before = contents(store)

    def change(stored):
        return stored.replace(b"secret", b"word")

    assert (store.rewrite(change, dry_run=True), contents(store)) == (4, before)
    assert store.rewrite(change, dry_run=False) == 4
    assert repr(contents(store)) == repr(before).replace("secret", "word")
