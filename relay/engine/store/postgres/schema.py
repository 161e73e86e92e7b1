"""A workspace's tables. Texts are bytes there, as the type `text` refuses NUL, and long ones are indexed by hash."""

from psycopg import errors, sql

from relay.core.errors import RelayError
from relay.engine.store.postgres.link import Connection, results

FORMAT = 1
OLDEST_SERVER = 14
LOCKS = 0x52454C00
"""The first half of the key of each advisory lock is this, plus what it is for."""
CHANNEL = "'relay_' || 'head'::regclass::oid"
"""For notifications. Like the second half of a lock's key, it is a number that no other workspace has."""
DEPOSED, REPEATED = "RL001", "RL002"
JSON_COLUMNS = {"events": "body", "steps": "result", "log": "line", "records": "value"}

# Every write begins by locking the one row of `head`, so all numbers rise in the order of the commits.
_TABLES = f"""
CREATE TABLE head (
    format int NOT NULL,
    stamp bigint NOT NULL DEFAULT 0,
    epoch bigint NOT NULL DEFAULT 0,
    seq bigint NOT NULL DEFAULT 0,
    edited bigint NOT NULL DEFAULT 0,
    purged bigint NOT NULL DEFAULT 0,
    moved_from text NOT NULL DEFAULT ''
) WITH (fillfactor = 10);
INSERT INTO head VALUES ({FORMAT});
CREATE TABLE writers (id text PRIMARY KEY, number bigint NOT NULL, repeats int[] NOT NULL, at timestamptz NOT NULL);
CREATE TABLE events (
    seq bigserial,
    id bytea PRIMARY KEY,
    accepted float8 NOT NULL,
    state text NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'parked', 'done')),
    body bytea,
    turn bytea,
    began bytea,
    joined_at bytea NOT NULL DEFAULT '',
    failures int NOT NULL DEFAULT 0,
    handed_over bigint
);
CREATE INDEX ON events (state, handed_over) WHERE state != 'done';
CREATE INDEX ON events (accepted) WHERE state = 'done';
CREATE TABLE steps (seq bigserial, turn bytea NOT NULL, name bytea NOT NULL, result bytea NOT NULL);
CREATE UNIQUE INDEX ON steps (turn, sha256(name));
CREATE TABLE log (seq bigint PRIMARY KEY, line bytea NOT NULL, edited bigint);
CREATE INDEX ON log (edited) WHERE edited IS NOT NULL;
CREATE TABLE records (
    seq bigserial, kind bytea NOT NULL, key bytea NOT NULL, value bytea NOT NULL, expires float8, shared bigint
);
CREATE UNIQUE INDEX ON records (sha256(kind), sha256(key));
CREATE INDEX ON records (shared) WHERE shared IS NOT NULL;
CREATE INDEX ON records (expires) WHERE expires IS NOT NULL;
CREATE TABLE spend (
    turn bytea, day date, model bytea, person bytea, task bytea,
    calls bigint, input bigint, output bigint, cache_read bigint, cache_write bigint, seconds float8,
    cost float8, counted float8
);
CREATE UNIQUE INDEX ON spend (turn, day, sha256(model), sha256(person));
CREATE INDEX ON spend (day);
CREATE TABLE daily_spend (day date, person bytea, counted float8);
CREATE UNIQUE INDEX ON daily_spend (day, sha256(person));
CREATE FUNCTION begin_write(writer text, its_number bigint, its_epoch bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE latest bigint;
BEGIN
    UPDATE head SET stamp = stamp + 1 RETURNING epoch INTO latest;
    INSERT INTO writers VALUES (writer, its_number, '{{}}', now())
    ON CONFLICT (id) DO UPDATE SET number = its_number, repeats = '{{}}', at = now() WHERE writers.number < its_number;
    IF NOT FOUND THEN RAISE 'This write is stored already' USING ERRCODE = '{REPEATED}'; END IF;
    IF its_epoch != latest THEN RAISE 'Another replica leads' USING ERRCODE = '{DEPOSED}'; END IF;
END $$
"""


def stored_format(db: Connection, schema: str) -> int | None:
    """None if the workspace has no tables yet. Raises `RelayError` for what this Relay cannot use."""
    if db.info.server_version < OLDEST_SERVER * 10_000:
        raise RelayError(f"Relay needs PostgreSQL {OLDEST_SERVER} or later. Upgrade the server.")
    if not results(db, "SELECT FROM pg_tables WHERE schemaname = %s AND tablename = 'head'", [schema])[0]:
        return None
    try:
        [[(version,)]] = results(db, sql.SQL("SELECT format FROM {}.head").format(sql.Identifier(schema)).as_string())
    except errors.UndefinedColumn:
        raise _taken(schema) from None
    if version > FORMAT:
        raise RelayError(
            f"The schema {schema} has format {version}, and this Relay reads up to {FORMAT}. Upgrade Relay."
        )
    return int(version)


def prepare(db: Connection, schema: str) -> None:
    if stored_format(db, schema):
        return
    # A role that was given its schema may not create one, not even with IF NOT EXISTS.
    exists = results(db, "SELECT FROM pg_namespace WHERE nspname = %s", [schema])[0]
    create = "SET LOCAL search_path = {0};" if exists else "CREATE SCHEMA IF NOT EXISTS {0};"
    first = sql.SQL("SELECT pg_advisory_xact_lock({1}, hashtext({2}));" + create)
    try:
        results(db, first.format(sql.Identifier(schema), LOCKS, schema).as_string() + _TABLES)
    except (errors.DuplicateTable, errors.DuplicateSchema, errors.UniqueViolation):
        if not stored_format(db, schema):  # Or else another replica was quicker.
            raise _taken(schema) from None


def _taken(schema: str) -> RelayError:
    return RelayError(f"The schema {schema} has tables that are not Relay's. Set another `workspace` in relay.toml.")
