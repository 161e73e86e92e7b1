"""What the journal asks of a database. Times are in Unix seconds, and every `bytes` is JSON."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

from relay.core.errors import Transient
from relay.core.usage import Usage

Unfinished: TypeAlias = Literal["pending", "parked"]
Grouping: TypeAlias = Literal["day", "task", "person", "model"]


class Damaged(Transient):
    """What is stored cannot be trusted. Work waits, as in an outage, until someone has repaired it."""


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
class DeleteRecord:
    kind: str
    key: str


@dataclass(frozen=True)
class AddLine:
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
    | DeleteRecord
    | AddLine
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

    def lines(self, after: int) -> list[tuple[int, bytes]]:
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
