"""How far each job got, so that none is done twice: in files beside SQLite, and among replicas in the journal."""

import time
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Protocol

import orjson

from relay.core.files import write_whole
from relay.engine.journal import Journal

FIX_RECORD = "fix record"
KEPT = timedelta(days=30)


class Records(Protocol):
    def read(self, name: str) -> bytes | None: ...

    async def write(self, name: str, content: bytes, replacing: str = "") -> None: ...

    def sweep(self) -> None: ...


@dataclass(frozen=True)
class FileRecords:
    folder: Path

    def read(self, name: str) -> bytes | None:
        return path.read_bytes() if (path := self.folder / name).exists() else None

    async def write(self, name: str, content: bytes, replacing: str = "") -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        write_whole(self.folder / name, content)
        if replacing:
            (self.folder / replacing).unlink(missing_ok=True)

    def sweep(self) -> None:
        for record in self.folder.glob("*"):
            if record.stat().st_mtime < time.time() - KEPT.total_seconds():
                record.unlink()


@dataclass(frozen=True)
class JournalRecords:
    journal: Journal

    def read(self, name: str) -> bytes | None:
        return orjson.dumps(stored) if (stored := self.journal.get(FIX_RECORD, name)) else None

    async def write(self, name: str, content: bytes, replacing: str = "") -> None:
        batch = self.journal.batch()
        batch.put(FIX_RECORD, name, orjson.loads(content), keep=KEPT)
        if replacing:
            batch.delete(FIX_RECORD, replacing)
        await self.journal.commit(batch)

    def sweep(self) -> None:
        """They expire."""
