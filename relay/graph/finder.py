"""Search as people use it: every word must be there, if only its beginning, and all hits are counted.

The model's search keeps only stems, in which `deploym` cannot find `deployment`. So this has a table of its own.
"""

import itertools
import re
import sqlite3
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager

from relay.core.errors import RelayError
from relay.core.limits import SEARCH_SECONDS
from relay.graph.frontmatter import texts
from relay.graph.pages import Entry, Page
from relay.graph.scratch import ScratchDatabase
from relay.graph.search import GAP, WORD, spaced
from relay.graph.text import FILLER

_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_MARKS = re.compile(f"[{_OPEN}{_CLOSE}]")
_SNIPPET_CHARS, _LEAD_CHARS, _MATCHES_WEIGHED = 220, 60, 50
_SHARED_LETTERS = 3
"""The forms of a word are looked for among those that begin alike."""
_SYNTAX = re.compile(
    r"!?\[\[(?:[^\[\]|\n]{1,200}\|)?|\]\]|\*\*|`++|\[![\w-]{1,30}\][+-]?"
    r"|^[ \t>]*+(?:#{1,6}(?: |$)|[-*+] (?:\[.\] )?)?",
    re.MULTILINE,
)
_TABLES = """
    CREATE VIRTUAL TABLE pages USING fts5(title, body, fields, tokenize='unicode61 remove_diacritics 2');
    CREATE VIRTUAL TABLE words USING fts5vocab(pages, row);
    CREATE VIRTUAL TABLE forms USING fts5(word, tokenize='porter unicode61 remove_diacritics 2');
"""


class Finder(ScratchDatabase):
    """Every method blocks. `pages` is never changed, and a page that was edited has a new entry."""

    def __init__(self, read: Callable[[Entry], Page | None]) -> None:
        super().__init__(_TABLES)
        self._read = read
        self._pages: Mapping[str, Entry] = {}
        self._rows: dict[int, Entry] = {}
        self._waiting: list[Entry] = []
        self._numbers = itertools.count(1)

    def prepare(self, pages: Mapping[str, Entry], seconds: float) -> bool:
        """Takes in pages for this long, and says whether it has them all."""
        with self._lock:
            return self._take_in(pages, time.monotonic() + seconds)

    def find(self, pages: Mapping[str, Entry], query: str) -> list[Entry]:
        """All hits, best first."""
        with self._searching(pages):
            if not (match := self._match(query)):
                return []
            ranked = "SELECT rowid FROM pages WHERE pages MATCH ? ORDER BY bm25(pages, 10, 1, 1), rowid"
            hits = [self._rows[row] for (row,) in self._database.execute(ranked, (match,))]
        exact = query.strip('" ').casefold()
        return sorted(hits, key=lambda hit: exact not in (hit.stem, hit.title.casefold()))

    def snippets(self, pages: Mapping[str, Entry], query: str, names: Collection[str]) -> dict[str, list[str]]:
        """Of these hits. Each is text and match by turns."""
        with self._searching(pages):
            rows = ",".join(str(row) for row, entry in self._rows.items() if entry.name in names)
            if not rows:
                return {}
            # With the plus, the words are looked up once and not for each row.
            found = self._database.execute(
                "SELECT rowid, highlight(pages, 1, :open, :close), highlight(pages, 2, :open, :close) FROM pages "
                f"WHERE pages MATCH :match AND +rowid IN ({rows})",
                {"open": _OPEN, "close": _CLOSE, "match": self._match(query)},
            )
            return {
                self._rows[row].name: _snippet(fields if _OPEN in fields and _OPEN not in body else body)
                for row, body, fields in found
            }

    @contextmanager
    def _searching(self, pages: Mapping[str, Entry]) -> Iterator[None]:
        with self._lock:
            deadline = time.monotonic() + SEARCH_SECONDS
            if not self._take_in(pages, deadline):
                raise RelayError("Relay is still reading the pages for its search: try again in a moment.")
            self._database.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
            try:
                yield
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_INTERRUPT:
                    raise
                raise RelayError(f"The search took longer than {SEARCH_SECONDS} s: try fewer, rarer words.") from None
            finally:
                self._database.set_progress_handler(None, 0)

    def _take_in(self, pages: Mapping[str, Entry], deadline: float) -> bool:
        with self._database as database:
            if pages is not self._pages:
                for row in [row for row, entry in self._rows.items() if pages.get(entry.name) is not entry]:
                    database.execute("DELETE FROM pages WHERE rowid = ?", (row,))
                    del self._rows[row]
                held = {entry.name for entry in self._rows.values()}
                self._pages, self._waiting = pages, [entry for entry in pages.values() if entry.name not in held][::-1]
            while self._waiting and time.monotonic() < deadline:
                entry, row = self._waiting.pop(), next(self._numbers)
                page = self._read(entry) or Page(entry, "")
                columns = (f"{entry.name} {entry.title}", page.body, " · ".join(texts(list(page.fields.values()))))
                values = (row, *map(_storable, columns))
                database.execute("INSERT INTO pages (rowid, title, body, fields) VALUES (?, ?, ?, ?)", values)
                self._rows[row] = entry
        return not self._waiting

    def _match(self, query: str) -> str:
        parts = query.lower().split('"')
        phrases = [" ".join(words) for part in parts[1::2] if (words := WORD.findall(part))]
        words = list(dict.fromkeys(WORD.findall(" ".join(parts[::2]))))
        # The last may be the beginning of a longer word.
        words = [word for word in words if word == words[-1] or not FILLER.fullmatch(word)]
        return " AND ".join([*(f'"{spaced(phrase)}"' for phrase in phrases), *map(self._any_form, words)])

    def _any_form(self, word: str) -> str:
        """The whole word matches twice, so it ranks above those that only begin with it."""
        forms = [f'"{spaced(word)}"', *[f'"{spaced(word)}"*'] * (len(word) > 1)]
        if len(word) >= _SHARED_LETTERS and word.isascii() and word.isalpha():
            with self._database as database:
                start = word[:_SHARED_LETTERS]
                database.execute(
                    "INSERT INTO forms SELECT term FROM words WHERE term >= ?1 AND term < ?1 || '{'", [start]
                )
                alike = database.execute("SELECT word FROM forms WHERE forms MATCH ?", (f'"{word}"',))
                forms += [f'"{form}"' for (form,) in alike if not form.startswith(word)]
                database.rollback()
        return f"({' OR '.join(forms)})"


def _storable(text: str) -> str:
    """A file's name need not be valid Unicode."""
    return text if text.isascii() else spaced(_MARKS.sub("", text.encode(errors="replace").decode()))


def _snippet(marked: str) -> list[str]:
    """Around the place where the most different words match."""
    matches = list(itertools.islice(re.finditer(f"{_OPEN}[^{_CLOSE}]*+", marked), _MATCHES_WEIGHED))

    def variety(at: int) -> int:
        return len({match[0].lower() for match in matches if 0 <= match.start() - at < _SNIPPET_CHARS - _LEAD_CHARS})

    best = max((match.start() for match in matches), key=variety, default=0)
    start = max(best - _LEAD_CHARS, 0)
    if start:
        start = max(start, marked.find(" ", start, best), marked.rfind(_CLOSE, start, best) + 1)
    end = start + _SNIPPET_CHARS
    if end < len(marked) and (space := marked.rfind(" ", end - 30, end)) > 0:
        end = space
    text = " ".join(_SYNTAX.sub(_without_syntax, marked[start:end].replace("]](", " (")).replace(GAP, "").split())
    return _MARKS.split("…" * bool(start) + text + "…" * bool(marked[end:].strip()))


def _without_syntax(found: re.Match[str]) -> str:
    """A link's target stays if it is what matched."""
    return found[0].lstrip("![") if _MARKS.search(found[0]) else ""
