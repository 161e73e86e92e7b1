"""The decision log as one reader may see it. It is read through its index, off the event loop.

Every line leaves through `_Reading.shown`, so no view or stream can forget who is looking.
"""

import asyncio
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import pairwise, takewhile
from typing import TypeAlias, TypeVar

from relay.core.surfaces import Surface, SurfaceKind, surface_kind
from relay.engine.journal import Journal
from relay.engine.log import Line
from relay.engine.log_facts import Room, is_trigger, outcome_of, room_around, task_of
from relay.engine.log_index import LogIndex
from relay.engine.log_view import Found, LogView, Wanted
from relay.graph import Entry, Kind
from relay.graph.private import Incidents
from relay.policy.marks import marked_until
from relay.policy.secrecy import Member, outside, rooms_in, shared
from relay.web.messages import Message, Messages, occasion, withheld
from relay.web.names import Names, aliases_of
from relay.web.reader import Reader

T = TypeVar("T")

UPDATE_SECONDS = 30

Traffic: TypeAlias = dict[str, list[Counter[str]]]
"""By person and then by period, how many messages they `said` and were `sent`."""


@dataclass(frozen=True)
class Turn:
    """The lines of one turn, oldest first; or those of an event that has none."""

    id: str
    lines: list[Line]
    places: Mapping[int, str] = field(default_factory=dict, kw_only=True)
    """Where each line happened, in words, by its `seq`."""
    task: str = field(default="", kw_only=True)
    messages: Mapping[int, Message] = field(default_factory=dict, kw_only=True)
    """Those of its lines that are messages or triggers, by `seq`."""

    def of(self, *kinds: str) -> list[Line]:
        return [line for line in self.lines if line["kind"] in kinds]

    @property
    def origin(self) -> Line:
        return (self.of("route") or self.lines)[0]

    @property
    def state(self) -> str:
        """The outcome, or `ignored`, `parked`, `waiting` or `running`."""
        last = next((line for line in reversed(self.lines) if line["kind"] != "duplicate"), self.lines[-1])
        last = (self.of("outcome", "ignored") or [last])[-1]
        if not self.over and last["kind"] != "waiting":
            return "running"
        return outcome_of(last.get("outcome") or last["kind"], self.lines)

    @property
    def over(self) -> bool:
        endings = self.of("outcome", "ignored", "parked", "retried")
        return bool(endings) and endings[-1]["kind"] != "retried"

    @property
    def cost(self) -> float | None:
        costs = [line["cost"] for line in self.of("model")]
        return None if None in costs else sum(costs)


class _Cast:
    """The people and merged tasks among one version of the pages."""

    def __init__(self, pages: Mapping[str, Entry]) -> None:
        self.pages = pages
        self.names = Names(entry for entry in pages.values() if entry.kind is Kind.PERSON)
        self._merged = {entry.name: entry.merged_into for entry in pages.values() if entry.merged_into in pages}

    def survivor(self, task: str) -> str:
        chain = [task]
        while (into := self._merged.get(chain[-1])) and into not in chain:
            chain.append(into)
        return min(chain[chain.index(into) :]) if into else chain[-1]

    def tasks_in(self, task: str) -> set[str]:
        survivor = self.survivor(task)
        return {survivor, *(name for name in self._merged if self.survivor(name) == survivor)}


class Decisions:
    def __init__(
        self, index: LogIndex, journal: Journal, pages: Callable[[], Mapping[str, Entry]], private: Incidents
    ) -> None:
        self._index = index
        self._journal = journal
        self._pages = pages
        self._private = private
        self._cast = _Cast({})

    async def latest(
        self, reader: Reader, limit: int, before: int | None = None, kind: str | None = None
    ) -> list[Line]:
        """Newest first."""
        return await self._read(reader, lambda log: log.latest(limit, before, kind))

    async def turn(self, reader: Reader, event_id: str) -> Turn | None:
        """The turn that the event began or joined."""
        known = re.fullmatch("[0-9a-f]{12}", event_id)
        return await self._read(reader, lambda log: log.turn(event_id)) if known else None

    async def messages(
        self,
        reader: Reader,
        *,
        person: str | None = None,
        task: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        triggers: bool = False,
        skip: int = 0,
        limit: int = 50,
    ) -> Messages:
        """What was said to Relay and by it. With `triggers`, also the timers and alerts that began a turn.

        A person's are all that they said and were sent. A task's include those of the tasks merged into it.
        """
        wanted = Wanted(since=since, until=until, triggers=triggers)
        return await self._read(reader, lambda log: log.messages(log.narrowed(wanted, person, task), skip, limit))

    async def sent_to(self, reader: Reader, person: str, limit: int) -> list[Message]:
        """The latest, however long ago."""
        return await self._read(reader, lambda log: log.sent_to(person, limit))

    async def traffic(self, reader: Reader, bounds: Sequence[datetime], *, task: str | None = None) -> Traffic:
        """For the period between each bound and the next."""
        return await self._read(reader, lambda log: log.traffic(log.narrowed(Wanted(), None, task), bounds))

    async def keep_current(self) -> None:
        """So that no reader waits for the index. A file at a time, so that a stop does not wait either."""
        while True:
            await asyncio.sleep(UPDATE_SECONDS)
            for day in await asyncio.to_thread(self._index.behind):
                await asyncio.to_thread(self._index.update, day)

    async def _read(self, reader: Reader, look: Callable[["_Reading"], T]) -> T:
        pages, marked, private = self._pages(), marked_until(self._journal), set(self._private.all)

        def read(view: LogView) -> T:
            cast = self._cast = self._cast if self._cast.pages is pages else _Cast(pages)
            return look(_Reading(view, reader, marked, cast, private))

        return await asyncio.to_thread(self._index.read, read)


class _Reading:
    def __init__(
        self, log: LogView, reader: Reader, marked: Mapping[str, str], cast: _Cast, private: Collection[str]
    ) -> None:
        self._log, self._reader, self._marked, self._cast = log, reader, marked, cast
        self._rooms: dict[Surface, Room] = {}
        # One that has been made public has a page. But any page can borrow the name of one that has not.
        self._hidden = {name for name in log.incidents() if name in private or name not in cast.pages}
        self._hidden -= reader.incidents

    def shown(self, lines: Sequence[Line]) -> list[Line]:
        """The one way out. A line is judged with its whole turn, so `lines` are one turn's, or one line of none."""
        self._learn(rooms_in(lines))
        visible = [outside(line, self._hidden) for line in shared(lines, lines, self._marked)]
        reader = self._reader
        return visible if reader.has_token else Member(reader.person, reader.dms, self._rooms).shown(visible, lines)

    def turn(self, event: str) -> Turn | None:
        if not (turn := next(iter(self._turns([event])), None)):
            return None
        wanted = Wanted(turn=turn.id, triggers=True, hidden=self._hidden)
        found = {one.line["seq"]: one for one in self._log.messages(wanted, 0, len(turn.lines))}
        self._learn(room_around(party) for one in found.values() for party in one.to)
        said = (line for line in turn.lines if line["seq"] in found)
        return replace(turn, messages={line["seq"]: self._message(found[line["seq"]], line, turn) for line in said})

    def _turns(self, events: Iterable[str]) -> list[Turn]:
        found = self._log.turns(events)
        self._learn(rooms_in(line for lines in found.values() for line in lines))
        return [self._turn(turn, lines) for turn, lines in found.items()]

    def latest(self, limit: int, before: int | None, kind: str | None) -> list[Line]:
        return [line for line, _ in self._in_their_turns(self._log.latest(limit, before, kind))]

    def narrowed(self, wanted: Wanted, person: str | None, task: str | None) -> Wanted:
        parties = None
        if person is not None:
            aliases = aliases_of(page) if (page := self._cast.pages.get(person)) else set()
            parties = {person, *aliases, *self._log.rooms_of(aliases)}
        tasks = None if task is None else self._cast.tasks_in(task)
        return replace(wanted, parties=parties, tasks=tasks, hidden=self._hidden)

    def messages(self, wanted: Wanted, skip: int, limit: int) -> Messages:
        return Messages(self._messages(self._log.messages(wanted, skip, limit)), self._log.count(wanted))

    def sent_to(self, person: str, limit: int) -> list[Message]:
        return self._messages(self._log.sent_to(self.narrowed(Wanted(), person, None), limit))

    def _messages(self, found: Sequence[Found]) -> list[Message]:
        self._learn(room_around(party) for one in found for party in one.to)
        shown = self._in_their_turns([one.line for one in found])
        return [self._message(one, line, turn) for one, (line, turn) in zip(found, shown, strict=True)]

    def traffic(self, wanted: Wanted, bounds: Sequence[datetime]) -> Traffic:
        traffic: Traffic = defaultdict(lambda: [Counter() for _ in bounds[1:]])
        for number, (since, until) in enumerate(pairwise(bounds)):
            counted = self._log.count_by_party(replace(wanted, since=since, until=until))
            self._learn(room_around(party) for party, _, _ in counted)
            for party, said, sent in counted:
                if name := self._named(party, linked=not said):
                    traffic[name][number].update(said=said, sent=sent)
        return dict(traffic)

    def _learn(self, rooms: Iterable[Surface]) -> None:
        if unknown := {room for room in rooms if room and room not in self._rooms}:
            self._rooms |= self._log.rooms(unknown)

    def _named(self, party: str, *, linked: bool) -> str:
        """Empty for a recipient who is nobody: an earlier release's line has only its links to go by."""
        name = self._cast.names.person(party, self._rooms)
        is_id = (":" in name or "@" in name) and surface_kind(name) is not SurfaceKind.CHANNEL
        return name if not linked or is_id or self._cast.names.is_person(name) else ""

    def _turn(self, turn: str, written: Sequence[Line]) -> Turn:
        lines, pages = self.shown(written), self._cast.pages
        places = {line["seq"]: self._cast.names.where(line, self._rooms) for line in lines if "surface" in line}
        # It may have come to its task only as it worked.
        routes = [line for line in lines if line["kind"] == "route"]
        routed = (line.get("incident") or line.get("task") for line in routes)
        replied = (line.get("task") for line in lines if line.get("reply"))
        worked = (line.get("task") or line.get("page", "") for line in lines if line["kind"] in ("post", "commit"))
        touched = (name for name in (*map(task_of, routes), *worked) if name in pages and pages[name].kind is Kind.TASK)
        task = next(filter(None, (*routed, *replied, *touched)), "")
        return Turn(turn, lines, places=places, task=self._cast.survivor(task))

    def _in_their_turns(self, lines: Sequence[Line]) -> list[tuple[Line, Turn]]:
        turns = self._turns({line["event"] for line in lines if "event" in line})
        turns += [self._turn("", [line]) for line in lines if "event" not in line]
        shown = {(line["seq"], line.get("at")): (line, turn) for turn in turns for line in turn.lines}
        return [shown[line["seq"], line.get("at")] for line in lines]

    def _message(self, found: Found, line: Line, turn: Turn) -> Message:
        spoken = line["kind"] == "route"
        return Message(
            seq=line["seq"],
            at=datetime.fromisoformat(line["at"]),
            sender=self._named(line["who"], linked=False) if spoken else "",
            to=tuple(dict.fromkeys(filter(None, (self._named(party, linked=True) for party in found.to)))),
            where=turn.places[line["seq"]],
            surface=line["surface"],
            url=line.get("url", ""),
            text=line.get("text", ""),
            withheld="" if "text" in line else withheld(line),
            turn=turn.id,
            state=turn.state if turn.id else "",
            task=self._cast.survivor(line.get("task", "")) or turn.task,
            why=occasion(line) if spoken else self._why(line, turn),
            is_trigger=is_trigger(line),
        )

    def _why(self, line: Line, turn: Turn) -> str:
        """The reason that Relay gave, if the reader may have it. Otherwise what it was answering or acting on."""
        later = (other for other in turn.lines if other["seq"] > line["seq"])
        # An earlier release logged it only with the tool call, which follows its act and that act's commits.
        call = next((x for x in takewhile(lambda x: x["kind"] in ("commit", "tool"), later) if "tool" in x), {})
        if reason := line.get("reason") or ("to" not in line and call.get("reason")):
            return f"{reason[0].upper()}{reason[1:]}"
        routes = [route for route in turn.of("route") if route["seq"] < line["seq"]]
        if not routes:
            return "A notice of Relay's own"
        here = [route for route in routes if route["surface"] == line["surface"]]
        if happened := occasion(route := (here or routes)[-1]):
            return happened
        name = self._named(route["who"], linked=False)
        who = page.title if (page := self._cast.pages.get(name)) else name
        return f"In answer to {who}" if line.get("reply", here and "to" not in line) else f"After a message from {who}"
