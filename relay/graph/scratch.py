"""The database behind a search."""

import sqlite3
from functools import cached_property
from threading import Lock


class ScratchDatabase:
    """It is made at its first use. Threads share it, under `_lock`."""

    def __init__(self, tables: str) -> None:
        self._tables = tables
        self._lock = Lock()

    def close(self) -> None:
        with self._lock:
            if "_database" in vars(self):
                self._database.close()

    @cached_property
    def _database(self) -> sqlite3.Connection:
        # An empty name gives a private temporary file, which keeps a large graph out of memory.
        database = sqlite3.connect("", check_same_thread=False)
        database.executescript(self._tables)
        return database
