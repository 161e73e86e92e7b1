"""The decision log: one JSON line per decision, one file per day, written from the journal's rows in sequence."""

import os
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, TypeAlias

import orjson

from relay.core.errors import RelayError

Line: TypeAlias = dict[str, Any]

CONTENT_FIELDS = frozenset({"text", "reason", "arguments", "result", "error", "problems"})
"""The fields that can hold what people or the model wrote."""


def without_content(line: Line) -> Line:
    return {name: value for name, value in line.items() if name not in CONTENT_FIELDS}


def log_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("????-??-??.jsonl"))


def read_log(folder: Path, *, newest_first: bool = False) -> Iterator[Line]:
    order = -1 if newest_first else 1
    for path in log_files(folder)[::order]:
        # What follows the last newline is still being written.
        rows = list(enumerate(path.read_bytes().split(b"\n")[:-1], 1))
        for number, row in rows[::order]:
            try:
                yield orjson.loads(row)
            except orjson.JSONDecodeError:
                raise RelayError(f"{path}:{number} is not JSON. Remove that line, or move the file away.") from None


class LogWriter:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._day = ""
        self._written: int | None = None
        self._unsynced: set[Path] = set()

    def position(self) -> int:
        """The last sequence number on disk. After a start or a failed write, a torn line is cut off first."""
        if self._written is None:
            self._folder.mkdir(exist_ok=True)
            for path in log_files(self._folder)[-1:]:
                os.truncate(path, path.read_bytes().rfind(b"\n") + 1)
                self._day = path.stem
                self._unsynced.add(path)
            self._written = next((line["seq"] for line in read_log(self._folder, newest_first=True)), 0)
        return self._written

    def append(self, rows: Iterable[tuple[int, bytes]]) -> None:
        for path, dated in groupby(map(self._placed, rows), key=lambda pair: pair[0]):
            lines = [line for _, line in dated]
            self._written = None
            with path.open("ab") as file:
                file.write(b"".join(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE) for line in lines))
            self._written = lines[-1]["seq"]
            self._unsynced.add(path)

    def _placed(self, row: tuple[int, bytes]) -> tuple[Path, Line]:
        line = {"seq": row[0]} | orjson.loads(row[1])
        # A clock that is set back must not put a line into an earlier file.
        self._day = max(self._day, line["at"][:10])
        return self._folder / f"{self._day}.jsonl", line

    def sync(self) -> int:
        """The last sequence number that would survive a power cut."""
        position = self.position()
        for path in filter(Path.exists, self._unsynced):
            with path.open("ab") as file:
                os.fsync(file.fileno())
        self._unsynced.clear()
        return position
