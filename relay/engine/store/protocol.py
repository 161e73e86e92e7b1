"""What the journal asks of a database. Times are in Unix seconds, and every `bytes` is JSON."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

from relay.core.errors import Transient
from relay.core.usage import Usage

Unfinished: TypeAlias = Literal["pending", "parked"]
Grouping: TypeAlias = Literal["day", "task", "person", "model"]

LINES_AT_ONCE = 500


class Damaged(Transient):
    """What is stored cannot be trusted. Work waits, as in an outage, until someone has repaired it."""


class Deposed(Transient):
    def __init__(self, message: str = "This replica does not lead, so it cannot store that.") -> None:
        super().__init__(message)


@dataclass(frozen=True)
class AddEvent:
    """Logs `line` if the id is new. If it is not, the event stays as it is and `repeat_line` is logged."""

    id: str
    accepted: float
    body: bytes
    line: bytes
    repeat_line: bytes


@dataclass(frozen=True)
class RememberEvent:
    """Makes the id known, as that of a finished event, unless it is known already."""

    id: str
    accepted: float


@dataclass(frozen=True)
class JoinTurn:
    id: str
    body: bytes
    turn: str
    joined_at: str
    began: str


@dataclass(frozen=True)
class MarkEvent:
    id: str
    state: Unfinished
    failures: int
    accepted: float


@dataclass(frozen=True)
class FinishEvent:
    """Only the id stays, to recognise a redelivery. The steps of the turn that has this id go too."""

    id: str


@dataclass(frozen=True)
class PutStep:
    turn: str
    name: str
    result: bytes


@dataclass(frozen=True)
class PutRecord:
    kind: str
    key: str
    value: bytes
    expires: float | None = None


@dataclass(frozen=True)
class ShareRecord:
    """A record that any replica may write. With `now`, it leaves alone one that has not expired by then."""

    kind: str
    key: str
    value: bytes
    expires: float | None = None
    now: float | None = None


@dataclass(frozen=True)
class DeleteRecord:
    kind: str
    key: str


@dataclass(frozen=True)
class AddLine:
    line: bytes


@dataclass(frozen=True)
class ReplaceLine:
    seq: int
    line: bytes


@dataclass(frozen=True)
class NumberLinesAfter:
    """No later line gets this number or a lower one."""

    seq: int


@dataclass(frozen=True)
class AddSpend:
    turn: str
    day: date
    model: str
    person: str
    calls: int
    usage: Usage


@dataclass(frozen=True)
class UseBudget:
    day: date
    person: str
    counted: float


@dataclass(frozen=True)
class ChargeTurn:
    turn: str
    task: str


@dataclass(frozen=True)
class Prune:
    """Drops finished events, expired records and spend from before these times, and log lines up to this number."""

    events_before: float
    records_before: float
    spend_before: date
    lines_through: int


Write: TypeAlias = (
    AddEvent
    | RememberEvent
    | JoinTurn
    | MarkEvent
    | FinishEvent
    | PutStep
    | PutRecord
    | ShareRecord
    | DeleteRecord
    | AddLine
    | ReplaceLine
    | NumberLinesAfter
    | AddSpend
    | UseBudget
    | ChargeTurn
    | Prune
)


class EventRow(NamedTuple):
    id: str
    accepted: float
    began: str | None
    turn: str | None
    joined_at: str
    failures: int
    body: bytes


class Record(NamedTuple):
    key: str
    expires: float | None
    value: bytes


class Head(NamedTuple):
    stamp: int
    """It rises with each commit."""
    epoch: int
    """The stamp at which the latest leader began."""
    seq: int
    """Of the log's last line."""
    edited: int
    """The stamp at which a line was last replaced."""
    purged: int


class News(NamedTuple):
    head: Head
    lines: list[tuple[int, bytes]]
    """Up to `LINES_AT_ONCE`."""
    events: list[EventRow]
    """Those that wait, of the ones that a standby added."""
    shared: list[tuple[str, bytes]]
    """The kind and value of each `ShareRecord`."""


class Store(Protocol):
    """Every method blocks. One thread writes while another reads and a third verifies, and no read waits for a write.

    Any of them raises `Transient` while the database is out of reach, and `Damaged` on meeting damage.
    """

    def write(self, writes: Sequence[Write]) -> list[bool]:
        """All in order or none, and durable on return. For each, False if it is an `AddEvent` of a known id."""

    def knows(self, event_id: str) -> bool: ...

    def events(self, state: Unfinished) -> list[EventRow]:
        """In the order in which they were added."""

    def steps(self, turn: str) -> dict[str, bytes]: ...

    def records(self, kind: str, now: float, *, key: str | None = None, limit: int | None = None) -> list[Record]:
        """Those that expire after `now`, the latest written first."""

    def lines(self, after: int, limit: int | None = None) -> list[tuple[int, bytes]]:
        """With their numbers, which rise with the commits and are never used twice. For the thread that writes."""

    def last_line_number(self) -> int:
        """Even if that line has been pruned."""

    def spent_on(self, day: date) -> dict[str, float]:
        """What counts against the budgets, by person."""

    def spend_report(self, by: Grouping, first: date, last: date) -> list[dict[str, Any]]: ...

    def rewrite(self, change: Callable[[bytes], bytes], *, dry_run: bool) -> int:
        """Pass each stored JSON value through `change`, leaving no trace of the old ones. Returns how many differ."""

    def verify(self) -> None:
        """Look for damage everywhere, however long it takes. `close` cuts it short."""

    def close(self) -> None: ...


class SharedStore(Store, Protocol):
    """One that replicas share. A leader's `write` raises `Deposed` once there is a later leader."""

    def head(self) -> Head: ...

    def news(self, stamp: int, seq: int) -> News:
        """What followed that stamp and that line, as of one moment."""

    def edited_lines(self, since: int, after: int) -> list[tuple[int, bytes]]:
        """Up to `LINES_AT_ONCE` of those after that line which were replaced since that stamp."""
