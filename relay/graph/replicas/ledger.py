"""What the journal holds of the graph."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from relay.core.codec import from_json, to_json
from relay.core.errors import Transient

T = TypeVar("T")
PARCELS_KEPT = 2000
"""Of those that have reached the remote, so that a clone that is behind can catch up while it is down."""


class Records(Protocol):
    def get(self, key: str) -> Any: ...

    async def save(self, values: Mapping[str, Any]) -> None:
        """All or nothing, and only for the leader. None deletes."""


@dataclass(frozen=True)
class Head:
    number: int
    """Of its parcel."""
    commit: str
    branch: str
    purge: str = ""
    """The commit that ended the latest purge."""


@dataclass(frozen=True)
class Parcel:
    """The objects that lead from some commits to the next head. A purge cannot read it, so it drops them all."""

    needs: list[str]
    pack: str
    """A thin git pack, in base64."""


@dataclass(frozen=True)
class Pushed:
    number: int = 0
    commits: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Purged:
    """Ids of commits from before the purges, by which their history is known without their text."""

    first: list[str] = field(default_factory=list)
    """Each commit that was rewritten is one of these, or descends from one."""
    replaced: list[str] = field(default_factory=list)
    """Where the remote's branch can stand and be overwritten, since the new history has all of their work."""


class Ledger:
    def __init__(self, records: Records) -> None:
        self._records = records
        self._in_doubt: tuple[Head | None, dict[str, Any]] | None = None

    def head(self) -> Head | None:
        return self._get(Head, "head")

    def pushed(self) -> Pushed:
        return self._get(Pushed, "pushed") or Pushed()

    def purged(self) -> Purged:
        return self._get(Purged, "purged") or Purged()

    def waiting(self) -> int:
        return max(head.number - self.pushed().number, 0) if (head := self.head()) else 0

    def parcels(self, head: Head) -> Iterator[Parcel]:
        """Newest first, as far back as they are kept."""
        for number in range(head.number, 0, -1):
            if not (parcel := self._get(Parcel, str(number))):
                return
            yield parcel

    async def advance(self, before: Head | None, head: Head, parcel: Parcel, purged: Purged | None = None) -> None:
        if before != self.head():  # The write began before this replica lost the lead and got it again.
            raise Transient("Another leader has changed the graph meanwhile.")
        values: dict[str, Any] = {}
        if purged:
            pushed = self.pushed()
            values = dict.fromkeys(map(str, range(max(pushed.number - PARCELS_KEPT, 1), head.number)))
            values |= {"purged": to_json(purged), "pushed": to_json(Pushed(pushed.number, parcel.needs))}
        values |= {str(head.number): to_json(parcel), "head": to_json(head)}
        self._in_doubt = before, values
        await self._records.save(values)
        self._in_doubt = None

    async def end_doubt(self) -> None:
        """A save that failed may yet take effect, and a standby may see it. So nothing else takes its number."""
        if self._in_doubt and self._in_doubt[0] == self.head():
            await self._records.save(self._in_doubt[1])
        self._in_doubt = None

    def forget_doubt(self) -> None:
        self._in_doubt = None

    async def mark_pushed(self, head: Head) -> None:
        if (before := self.pushed().number) < head.number:
            old = map(str, range(max(before - PARCELS_KEPT, 1), head.number - PARCELS_KEPT))
            await self._records.save(dict.fromkeys(old) | {"pushed": to_json(Pushed(head.number, [head.commit]))})

    def _get(self, kind: type[T], key: str) -> T | None:
        return None if (stored := self._records.get(key)) is None else from_json(kind, stored)
