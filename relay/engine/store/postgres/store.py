"""Reading and writing a workspace's tables."""

import itertools
import uuid
from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import date
from functools import partial
from typing import Any

import psycopg

from relay.engine.store import protocol as p
from relay.engine.store.address import Address
from relay.engine.store.postgres.link import ANSWER_SECONDS, Connection, Link, Rows, results
from relay.engine.store.postgres.schema import CHANNEL, DEPOSED, JSON_COLUMNS, REPEATED, prepare
from relay.engine.store.protocol import (
    LINES_AT_ONCE,
    Deposed,
    EventRow,
    Grouping,
    Head,
    News,
    Record,
    Unfinished,
    Write,
)

READ_SECONDS = 2
"""The longest that the event loop waits for a read."""
BULK_SECONDS = 30
_SUMS = ("calls", "input", "output", "cache_read", "cache_write", "seconds", "cost", "counted")
_STAMP = "(SELECT stamp FROM head)"
_HEAD = "SELECT stamp, epoch, seq, edited, purged FROM head"
_EVENT = "SELECT id, accepted, began, turn, joined_at, failures, body FROM events"
_LINES = "SELECT seq, line FROM log WHERE seq > %s ORDER BY seq LIMIT %s"
_NUMBERED = "numbered AS (UPDATE head SET seq = seq + 1 RETURNING seq) INSERT INTO log SELECT seq,"
_RECORD = """INSERT INTO records (kind, key, value, expires, shared)
             VALUES (%(kind)s, %(key)s, %(value)s, %(expires)s, {}) ON CONFLICT (sha256(kind), sha256(key)) DO UPDATE
             SET seq = excluded.seq, value = excluded.value, expires = excluded.expires, shared = excluded.shared"""

# The parameters are the write's fields, with its place among the writes, and who makes them.
_STATEMENTS: dict[type[Write], str] = {
    p.AddEvent: f"""
        WITH added AS (
            INSERT INTO events (id, accepted, body, handed_over)
            VALUES (%(id)s, %(accepted)s, %(body)s, CASE WHEN %(standby)s THEN {_STAMP} END)
            ON CONFLICT DO NOTHING RETURNING 1
        ), repeated AS (
            UPDATE writers SET repeats = repeats || %(place)s WHERE id = %(writer)s AND NOT EXISTS (TABLE added)
        ), {_NUMBERED} CASE WHEN EXISTS (TABLE added) THEN %(line)s ELSE %(repeat_line)s END FROM numbered""",
    p.RememberEvent: """
        INSERT INTO events (id, accepted, state) VALUES (%(id)s, %(accepted)s, 'done') ON CONFLICT DO NOTHING""",
    p.JoinTurn: """
        UPDATE events SET body = %(body)s, turn = %(turn)s, joined_at = %(joined_at)s, began = %(began)s
        WHERE id = %(id)s""",
    p.MarkEvent: """
        UPDATE events SET state = encode(%(state)s, 'escape'), failures = %(failures)s, accepted = %(accepted)s
        WHERE id = %(id)s""",
    p.FinishEvent: """
        DELETE FROM steps WHERE turn = %(id)s; UPDATE events SET state = 'done', body = NULL WHERE id = %(id)s""",
    p.PutStep: """
        INSERT INTO steps (turn, name, result) VALUES (%(turn)s, %(name)s, %(result)s)
        ON CONFLICT (turn, sha256(name)) DO UPDATE SET result = excluded.result""",
    p.PutRecord: _RECORD.format("NULL"),
    p.ShareRecord: _RECORD.format(_STAMP) + " WHERE %(now)s IS NULL OR records.expires <= %(now)s",
    p.DeleteRecord: "DELETE FROM records WHERE sha256(kind) = sha256(%(kind)s) AND sha256(key) = sha256(%(key)s)",
    p.AddLine: f"WITH {_NUMBERED} %(line)s FROM numbered",
    p.ReplaceLine: f"""
        UPDATE log SET line = %(line)s, edited = {_STAMP} WHERE seq = %(seq)s;
        UPDATE head SET edited = stamp WHERE edited != stamp""",
    p.NumberLinesAfter: "UPDATE head SET seq = greatest(seq, %(seq)s)",
    p.AddSpend: """
        INSERT INTO spend VALUES (%(turn)s, %(day)s, %(model)s, %(person)s, '', %(calls)s, %(input)s, %(output)s,
                                  %(cache_read)s, %(cache_write)s, %(seconds)s, %(cost)s, %(counted)s)
        ON CONFLICT (turn, day, sha256(model), sha256(person)) DO UPDATE SET """
    + ", ".join(f"{column} = spend.{column} + excluded.{column}" for column in _SUMS),
    p.UseBudget: """
        INSERT INTO daily_spend VALUES (%(day)s, %(person)s, %(counted)s)
        ON CONFLICT (day, sha256(person)) DO UPDATE SET counted = daily_spend.counted + excluded.counted""",
    p.ChargeTurn: "UPDATE spend SET task = %(task)s WHERE turn = %(turn)s",
    p.Prune: """
        DELETE FROM events WHERE state = 'done' AND accepted < %(events_before)s;
        DELETE FROM records WHERE expires < %(records_before)s;
        DELETE FROM spend WHERE day < %(spend_before)s;
        DELETE FROM daily_spend WHERE day < %(spend_before)s;
        DELETE FROM log WHERE seq <= %(lines_through)s;
        DELETE FROM writers WHERE at < now() - interval '7 days'""",
}


class PostgresStore:
    """With an epoch in its address it is the leader's, and stores nothing once a later epoch has begun."""

    def __init__(self, address: Address) -> None:
        self._epoch = address.epoch
        self._writer, self._reader = Link(address), Link(address)
        self._id, self._numbers = uuid.uuid4().hex, itertools.count(1)
        try:
            self._writer.use(partial(prepare, schema=address.schema))
        except Exception:
            self.close()
            raise

    def write(self, writes: Sequence[Write]) -> list[bool]:
        def statements(cursor: psycopg.ClientCursor[Any]) -> list[str]:
            own = {"writer": self._id, "standby": self._epoch is None}
            return [
                cursor.mogrify(_STATEMENTS[type(write)], _fields(write) | own | {"place": place})
                for place, write in enumerate(writes)
            ]

        repeats = self._commit(statements, ANSWER_SECONDS + len(writes) / 500)
        return [place not in repeats for place in range(len(writes))]

    def _commit(self, statements: Callable[[psycopg.ClientCursor[Any]], list[str]], seconds: float) -> set[int]:
        """Each commit has a number, so one whose answer was lost can be sent again, and is still stored once."""
        begin = f"BEGIN; SELECT begin_write('{self._id}', {next(self._numbers)}, {self._epoch or 'NULL'})"
        outcome = f"SELECT repeats FROM writers WHERE id = '{self._id}'"
        # After the commit: within it, a notification would make all workspaces wait for each other's disk syncs.
        notify = f"SELECT FROM pg_notify({CHANNEL}, '{'leader' * bool(self._epoch)}')"

        def send(db: Connection) -> set[int]:
            message = ";".join([begin, *statements(psycopg.ClientCursor(db)), outcome, "COMMIT", notify])
            try:
                return set(results(db, message)[-2][0][0])
            except psycopg.Error as error:
                if error.sqlstate == DEPOSED:
                    raise Deposed from None
                if error.sqlstate != REPEATED:
                    raise
            return set(results(db, outcome)[0][0][0])

        return self._writer.use(send, seconds)

    def knows(self, event_id: str) -> bool:
        return bool(self._read("SELECT 1 FROM events WHERE id = %s", event_id))

    def events(self, state: Unfinished) -> list[EventRow]:
        return _events(
            self._read(f"{_EVENT} WHERE state = encode(%s, 'escape') AND state != 'done' ORDER BY seq", state)
        )

    def steps(self, turn: str) -> dict[str, bytes]:
        rows = self._read("SELECT name, result FROM steps WHERE turn = %s", turn)
        return {_text(name): result for name, result in rows}

    def records(self, kind: str, now: float, *, key: str | None = None, limit: int | None = None) -> list[Record]:
        which = "%s IS NULL" if key is None else "sha256(key) = sha256(%s)"
        query = f"""SELECT key, expires, value FROM records WHERE sha256(kind) = sha256(%s) AND {which}
                    AND (expires IS NULL OR expires > %s) ORDER BY seq DESC LIMIT %s"""
        return [Record(_text(name), *rest) for name, *rest in self._read(query, kind, key, now, limit)]

    def lines(self, after: int, limit: int | None = None) -> list[tuple[int, bytes]]:
        return self._writer.ask(_LINES, after, limit, seconds=BULK_SECONDS)

    def edited_lines(self, since: int, after: int) -> list[tuple[int, bytes]]:
        query = "SELECT seq, line FROM log WHERE edited > %s AND seq > %s ORDER BY seq LIMIT %s"
        return self._writer.ask(query, since, after, LINES_AT_ONCE, seconds=BULK_SECONDS)

    def last_line_number(self) -> int:
        return self.head().seq

    def head(self) -> Head:
        return Head(*self._writer.ask(_HEAD)[0])

    def news(self, stamp: int, seq: int) -> News:
        query = f"""BEGIN ISOLATION LEVEL REPEATABLE READ; {_HEAD}; {_LINES};
                    {_EVENT} WHERE state = 'pending' AND handed_over > %s ORDER BY seq;
                    SELECT kind, value FROM records WHERE shared > %s ORDER BY seq; COMMIT"""
        values = (seq, LINES_AT_ONCE, stamp, stamp)
        [head], lines, events, shared = self._writer.use(partial(results, query=query, values=values))
        return News(Head(*head), lines, _events(events), [(_text(kind), value) for kind, value in shared])

    def spent_on(self, day: date) -> dict[str, float]:
        rows = self._read("SELECT person, counted FROM daily_spend WHERE day = %s", day)
        return {_text(person): counted for person, counted in rows}

    def spend_report(self, by: Grouping, first: date, last: date) -> list[dict[str, Any]]:
        counts = ", ".join(f"sum({column})::bigint" for column in _SUMS[:5])
        query = f"""SELECT {"day::text::bytea" if by == "day" else by}, {counts},
                           round(sum(seconds)::numeric, 1)::float8, round(sum(cost)::numeric, 6)::float8,
                           sum(CASE WHEN cost IS NULL THEN calls ELSE 0 END)::bigint
                    FROM spend WHERE day BETWEEN %s AND %s GROUP BY 1 ORDER BY 1"""
        names, rows = (by, *_SUMS[:-1], "unpriced_calls"), self._reader.ask(query, first, last, seconds=BULK_SECONDS)
        return [dict(zip(names, (_text(group), *sums), strict=True)) for group, *sums in rows]

    def rewrite(self, change: Callable[[bytes], bytes], *, dry_run: bool) -> int:
        """In many short commits, between which standbys go on storing events."""
        count = sum(self._rewrite(table, change, dry_run=dry_run) for table in JSON_COLUMNS)
        if not dry_run:
            self._commit(lambda _: ["UPDATE head SET purged = stamp"], ANSWER_SECONDS)
            # Old values stay in a table's file until it is written anew.
            self._writer.ask(f"VACUUM FULL {', '.join(JSON_COLUMNS)}", seconds=None)
        return count

    def _rewrite(self, table: str, change: Callable[[bytes], bytes], *, dry_run: bool) -> int:
        column, count, after = JSON_COLUMNS[table], 0, 0
        query = f"SELECT seq, {column} FROM {table} WHERE seq > %s AND {column} IS NOT NULL ORDER BY seq LIMIT %s"
        update = f"UPDATE {table} SET {column} = %(line)s WHERE seq = %(seq)s"
        update = _STATEMENTS[p.ReplaceLine] if table == "log" else update
        while rows := self._writer.ask(query, after, LINES_AT_ONCE, seconds=BULK_SECONDS):
            changed = [{"seq": seq, "line": new} for seq, old in rows if (new := change(old)) != old]
            if changed and not dry_run:
                self._commit(partial(_each, update, changed), BULK_SECONDS)
            count, after = count + len(changed), rows[-1][0]
        return count

    def verify(self) -> None:
        """The server watches over its own files."""

    def close(self) -> None:
        self._reader.close()
        self._writer.close()

    def _read(self, query: str, *values: Any) -> Rows:
        return self._reader.ask(query, *map(stored, values), seconds=READ_SECONDS)


def stored(value: Any) -> Any:
    return value.encode(errors="surrogatepass") if isinstance(value, str) else value


def _text(value: Any) -> Any:
    return value.decode(errors="surrogatepass") if isinstance(value, bytes) else value


def _fields(write: Write) -> dict[str, Any]:
    fields = vars(write) | (asdict(write.usage) if isinstance(write, p.AddSpend) else {})
    return {name: stored(value) for name, value in fields.items()}


def _events(rows: Rows) -> list[EventRow]:
    return [EventRow._make([*map(_text, rest), body]) for *rest, body in rows]


def _each(statement: str, parameters: list[dict[str, Any]], cursor: psycopg.ClientCursor[Any]) -> list[str]:
    return [cursor.mogrify(statement, each) for each in parameters]
