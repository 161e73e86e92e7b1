"""Where the journal is kept. `protocol.py` says what a store does, and each store is one file."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from relay.engine.store.protocol import Store
from relay.engine.store.sqlite import SqliteStore


def open_store(location: Path) -> Store:
    """Makes an empty one if there is none. Raises `RelayError` if a newer Relay wrote it."""
    return SqliteStore(location)


def rewrite_values(location: Path, change: Callable[[bytes], bytes], *, dry_run: bool) -> int:
    """Only while no Relay runs, since one would keep old values in its cache."""
    with closing(open_store(location)) as store:
        return store.rewrite(change, dry_run=dry_run)
