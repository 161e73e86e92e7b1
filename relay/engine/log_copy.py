"""A replica's files of the decision log, which are a copy of the database's rows. Every method blocks."""

import fcntl
import os
import shutil
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass

import orjson

from relay.core.errors import RelayError
from relay.core.files import write_whole
from relay.engine.log import Line, LogWriter, log_files, read_log
from relay.engine.log_index import delete_index
from relay.engine.store import open_shared_store
from relay.engine.store.address import Address
from relay.engine.store.protocol import LINES_AT_ONCE, Head, SharedStore
from relay.workspace import Workspace

SET_ASIDE = "not-in-database"
PATIENCE_SECONDS = 10
_COMPARED = 2000
"""How far back a line is sought that the files and the database have in common."""


@dataclass
class _Note:
    """What the processes that write one folder tell each other."""

    writer: str = ""
    edited: int = 0
    purged: int = 0


class LogCopy:
    def __init__(self, workspace: Workspace, store: SharedStore) -> None:
        self._workspace, self._folder = workspace, workspace.log
        self._store = store
        self._id = uuid.uuid4().hex
        self._writer = LogWriter(self._folder)

    def catch_up(self, head: Head, known: Sequence[tuple[int, bytes]] = (), patience: float = PATIENCE_SECONDS) -> None:
        """`known` are consecutive lines, which need not be fetched again."""
        with self._locked(patience) as note:
            if not (position := self._writer.position()):
                note.edited = head.edited
            if known and known[0][0] <= position + 1:
                self._writer.append(row for row in known if row[0] > position)
            while (at := self._writer.position()) < head.seq and (rows := self._store.lines(at, LINES_AT_ONCE)):
                self._writer.append(rows)
            after = 0
            while note.edited < head.edited and (rows := self._store.edited_lines(note.edited, after)):
                self._replace(dict(rows))
                after = rows[-1][0]
            if note.purged < head.purged:
                delete_index(self._workspace.log_index)  # A name or a key in it may hold the text.
                self._workspace.moved_journal.unlink(missing_ok=True)
                shutil.rmtree(self._folder / SET_ASIDE, ignore_errors=True)
            note.edited, note.purged = max(note.edited, head.edited), max(note.purged, head.purged)

    def surplus(self) -> list[Line] | None:
        """The lines that the database has lost, as by a restore. None if the files are of some other log."""
        lost: list[Line] = []
        with self._locked():
            self._writer.position()
            last, compared = self._store.last_line_number(), 0
            for line in read_log(self._folder, newest_first=True):
                if line["seq"] <= last:
                    if self._is_stored(line):
                        return lost[::-1]
                    if (compared := compared + 1) > _COMPARED:
                        break
                lost.append(line)
        return None if lost and last else lost[::-1]

    def set_aside(self) -> None:
        with self._locked():
            (aside := self._folder / SET_ASIDE / self._id[:8]).mkdir(parents=True, exist_ok=True)
            for path in log_files(self._folder):
                path.replace(aside / path.name)
            self._writer = LogWriter(self._folder)

    def _is_stored(self, line: Line) -> bool:
        """By what neither a purge nor the expiry of texts changes."""
        rows = [orjson.loads(row) | {"seq": seq} for seq, row in self._store.lines(line["seq"] - 1, 1)]
        return bool(rows) and all(rows[0].get(name) == line.get(name) for name in ("seq", "at", "kind", "event"))

    def _replace(self, lines: dict[int, bytes]) -> None:
        for path in reversed(log_files(self._folder)):
            with path.open("rb") as file:
                first = _number(file.readline())
            if first and first <= max(lines):
                rows = [
                    orjson.dumps({"seq": seq} | orjson.loads(lines[seq])) if (seq := _number(row)) in lines else row
                    for row in path.read_bytes().split(b"\n")
                ]
                write_whole(path, b"\n".join(rows))
                if first <= min(lines):
                    return

    @contextmanager
    def _locked(self, patience: float = PATIENCE_SECONDS) -> Iterator[_Note]:
        self._folder.mkdir(exist_ok=True)
        with os.fdopen(os.open(self._folder / ".copied", os.O_RDWR | os.O_CREAT, 0o666), "r+b", buffering=0) as file:

            def save() -> None:
                os.pwrite(file.fileno(), orjson.dumps(note).ljust(128), 0)

            _lock(file.fileno(), patience)
            note = _Note()
            with suppress(ValueError, TypeError):
                note = _Note(**orjson.loads(file.read()))
            if note.writer != self._id:
                note.writer, self._writer = self._id, LogWriter(self._folder)
                save()
            before = note.edited, note.purged
            yield note
            if (note.edited, note.purged) != before:
                save()


def copy_log(address: Address, workspace: Workspace) -> None:
    """Files that disagree with the database are left for the next start, which also has to tell the admins."""
    with closing(open_shared_store(address)) as store, suppress(RelayError, OSError):
        if (copy := LogCopy(workspace, store)).surplus() == []:
            copy.catch_up(store.head())


def row_of(line: Line) -> bytes:
    return orjson.dumps({name: value for name, value in line.items() if name != "seq"})


def _lock(file: int, patience: float) -> None:
    """A command that someone has suspended may hold it for days."""
    deadline = time.monotonic() + patience
    while True:
        with suppress(BlockingIOError):
            return fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if time.monotonic() > deadline:
            raise TimeoutError("another process is writing the files of the log")
        time.sleep(0.002)


def _number(row: bytes) -> int:
    """0 for a row that Relay did not write so."""
    digits = row[:30].removeprefix(b'{"seq":').partition(b",")[0]
    return int(digits) if digits.isdigit() else 0
