"""Where the journal is kept. `protocol.py` says what a store does, and each store is one file."""

from collections.abc import Callable
from contextlib import closing

from relay.engine.store.address import Address, Location
from relay.engine.store.protocol import SharedStore, Store
from relay.engine.store.sqlite import SqliteStore


def open_store(location: Location) -> Store:
    """Makes an empty one if there is none. Raises `RelayError` if a newer Relay wrote it."""
    return open_shared_store(location) if isinstance(location, Address) else SqliteStore(location)


def open_shared_store(address: Address) -> SharedStore:
    from relay.engine.store.postgres.store import PostgresStore

    return PostgresStore(address)


def rewrite_values(location: Location, change: Callable[[bytes], bytes], *, dry_run: bool) -> int:
    """Only while no Relay runs turns, since one would keep old values in its cache."""
    with closing(open_store(location)) as store:
        return store.rewrite(change, dry_run=dry_run)
