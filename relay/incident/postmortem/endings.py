"""Which tasks Relay has seen being resolved. One that was over when it came, or before an upgrade, was not."""

import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from relay.core.background import Background
from relay.core.codec import from_json, to_json
from relay.core.errors import Transient
from relay.core.viewpoint import EVERY, inside
from relay.engine.journal import Journal
from relay.graph import Entry, Index, Kind

_WATCHED = "watched task"


@dataclass(frozen=True)
class Watch:
    id: str
    """New each time that the task is opened."""
    ended: datetime | None = None


def is_resolved(task: Entry) -> bool:
    """A task that was cancelled or merged is not."""
    if task.merged_into or task.status in ("merged", "cancelled", "canceled"):
        return False
    return not task.is_live if task.is_incident else task.status == "resolved"


class Endings:
    """It is stored, so that a task which is resolved while Relay is down counts too."""

    def __init__(self, journal: Journal, index: Index) -> None:
        self._journal = journal
        self._index = index
        self._watched = from_json(dict[str, Watch], journal.records(_WATCHED))
        self._changed = index.watch()
        self._unsaved: set[str] = set()
        self._saving = Background()
        self.look()

    def look(self) -> None:
        with inside(EVERY):
            while self._changed:
                task = self._index.get(name := self._changed.pop())
                if not task or task.kind is not Kind.TASK:  # It may only be broken for a moment.
                    continue
                watch = self._watched.get(name)
                if task.open and not is_resolved(task):
                    if not watch or watch.ended:
                        self._set(name, Watch(uuid.uuid4().hex))
                elif watch and not watch.ended:
                    self._set(name, replace(watch, ended=self._journal.clock.now()) if is_resolved(task) else None)
        if self._unsaved:
            self._saving.start(self._save())

    def pending(self) -> Iterator[tuple[Entry, Watch]]:
        for name, watch in list(self._watched.items()):
            if watch.ended and (task := self._index.get(name)) and is_resolved(task):
                yield task, watch

    def ended(self, task: str) -> datetime | None:
        return watch.ended if (watch := self._watched.get(task)) else None

    async def forget(self, task: str, watch_id: str) -> None:
        if (watch := self._watched.get(task)) and watch.id == watch_id:
            self._set(task, None)
            await self._save()

    async def close(self) -> None:
        await self._saving.settled()

    def _set(self, task: str, watch: Watch | None) -> None:
        if watch:
            self._watched[task] = watch
        else:
            del self._watched[task]
        self._unsaved.add(task)

    async def _save(self) -> None:
        batch, saving = self._journal.batch(), {task: self._watched.get(task) for task in self._unsaved}
        for task, watch in saving.items():
            batch.put(_WATCHED, task, to_json(watch)) if watch else batch.delete(_WATCHED, task)
        with suppress(Transient):  # The next look tries again.
            if saving:
                await self._journal.commit(batch)
            self._unsaved -= {task for task, watch in saving.items() if self._watched.get(task) == watch}
