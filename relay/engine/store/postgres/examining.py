"""What the doctor asks of the database. It creates and changes nothing."""

import time
from contextlib import closing
from dataclasses import dataclass

from relay.core.errors import RelayError
from relay.engine.store.address import Address
from relay.engine.store.postgres.link import Connection, Link, results
from relay.engine.store.postgres.schema import stored_format
from relay.engine.store.postgres.seat import COMPANY

_FACTS = """
SELECT current_setting('server_version'), pg_is_in_recovery() OR current_setting('transaction_read_only')::bool,
       current_setting('fsync')::bool, (SELECT rolsuper FROM pg_roles WHERE rolname = current_user),
       coalesce((SELECT has_schema_privilege(oid, 'CREATE') AND has_schema_privilege(oid, 'USAGE')
                 FROM pg_namespace WHERE nspname = %s), has_database_privilege(current_database(), 'CREATE'))
"""


@dataclass(frozen=True)
class Examined:
    version: str
    milliseconds: float
    syncs_the_disk: bool
    is_superuser: bool
    company: tuple[int, int] | None
    """How many replicas serve, and how many processes lead. None if the workspace has no tables yet."""


def examine_database(address: Address) -> Examined:
    def look(db: Connection) -> Examined:
        [[(version, read_only, syncs, superuser, may_create)]] = results(db, _FACTS, [address.schema])
        if read_only:
            raise RelayError("The database is read-only. Point RELAY_DATABASE_URL at the primary server.")
        has_tables = stored_format(db, address.schema)
        if not (has_tables or may_create):
            raise RelayError(f"Relay may not make its tables. Run `CREATE SCHEMA {address.schema} AUTHORIZATION ROLE`.")
        company = results(db, COMPANY)[0][0] if has_tables else None
        return Examined(version.split()[0], min(_round_trip(db) for _ in range(5)), syncs, superuser, company)

    with closing(Link(address)) as link:
        return link.use(look)


def _round_trip(db: Connection) -> float:
    started = time.monotonic()
    results(db, "SELECT")
    return (time.monotonic() - started) * 1000
