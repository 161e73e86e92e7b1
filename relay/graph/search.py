"""Ranked full-text search. The table is filled at the first search, so that opening a graph need not wait for it."""

import asyncio
import re
import sqlite3
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from relay.core.errors import RelayError
from relay.core.limits import SEARCH_SECONDS
from relay.graph.names import Kind
from relay.graph.pages import Entry, Page
from relay.graph.scratch import ScratchDatabase
from relay.graph.text import FILLER, one_line

_WORDS = 40
WORD = re.compile(r"[^\W_]+(?:[-_.:/'][^\W_]+)*")
# These scripts put no spaces between words, so each character counts as one and a word as a phrase.
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
GAP = "\u200b"
_TABLES = """CREATE VIRTUAL TABLE pages USING fts5
    (path UNINDEXED, kind UNINDEXED, title, text, tokenize='porter unicode61 remove_diacritics 2')"""
_SEARCH = """SELECT path, snippet(pages, 3, '', '', '…', 32) FROM pages
    WHERE pages MATCH ? AND rank MATCH 'bm25(0, 0, 6, 1)' AND kind LIKE ? ORDER BY rank LIMIT ?"""


@dataclass(frozen=True)
class Hit:
    entry: Entry
    snippet: str


class Search(ScratchDatabase):
    def __init__(self, read: Callable[[str], Page | None]) -> None:
        super().__init__(_TABLES)
        self._read = read
        self._stale: set[str] = set()
        self._rows: dict[str, int] = {}

    def changed(self, paths: Iterable[str]) -> None:
        self._stale.update(paths)

    async def find(self, query: str, kind: Kind | None, limit: int) -> list[tuple[str, str]]:
        """Paths and snippets, best first."""
        words = WORD.findall(query[:2_000].lower())
        parts = [part for word in words for part in re.findall(r"[^\W_]{2,}", word)]
        terms = list(dict.fromkeys([*words, *parts]))
        terms = ([term for term in terms if not FILLER.fullmatch(term)] or terms)[:_WORDS]
        if not terms or limit < 1:
            return []
        match = " OR ".join(f'"{spaced(term)}"' for term in terms)
        return await asyncio.to_thread(self._find, match, kind or "%", limit, time.monotonic() + SEARCH_SECONDS)

    def _find(self, match: str, kind: str, limit: int, deadline: float) -> list[tuple[str, str]]:
        with self._lock:
            with self._database:
                while self._stale and time.monotonic() < deadline:
                    self._update(self._stale.pop())
            self._database.set_progress_handler(lambda: time.monotonic() > deadline, 1_000)
            try:
                if time.monotonic() < deadline:
                    rows = self._database.execute(_SEARCH, (match, kind, limit)).fetchall()
                    return [(path, one_line(snippet.replace(GAP, ""))[:400]) for path, snippet in rows]
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_INTERRUPT:
                    raise
            finally:
                self._database.set_progress_handler(None, 0)
        raise RelayError(f"The search took longer than {SEARCH_SECONDS} s: try again with fewer, rarer words.")

    def _update(self, path: str) -> None:
        if row := self._rows.pop(path, None):
            self._database.execute("DELETE FROM pages WHERE rowid = ?", (row,))
        if page := self._read(path):
            entry = page.entry
            values = (path, entry.kind, spaced(f"{entry.name} {entry.title}"), spaced(page.text))
            self._rows[path] = self._database.execute("INSERT INTO pages VALUES (?, ?, ?, ?)", values).lastrowid or 0


def spaced(text: str) -> str:
    return text if text.isascii() else _UNSPACED.sub(rf"{GAP}\g<0>{GAP}", text)
