"""The decision log as the team may see it. It is read backwards, a block at a time, off the event loop.

Every line leaves through `shared`, so no view or stream can show what was said on a confidential surface.
"""

import asyncio
import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import islice
from pathlib import Path

import orjson

from relay.engine.journal import Journal
from relay.engine.log import Line, log_files
from relay.policy.marks import marked_until
from relay.policy.secrecy import ORIGINS, shared, tells_provenance

logger = logging.getLogger(__name__)

BLOCK_BYTES = 256 * 1024
_IN_A_SUMMARY = ("route", "post", "issue", "commit", "model", "outcome", "parked", "waiting", "retried")


@dataclass(frozen=True)
class Turn:
    """The lines of one turn, oldest first; or those of an event that has none."""

    id: str
    lines: list[Line]

    def of(self, *kinds: str) -> list[Line]:
        return [line for line in self.lines if line["kind"] in kinds]

    @property
    def origin(self) -> Line:
        return (self.of("route") or self.lines)[0]

    @property
    def task(self) -> str:
        return str(self.origin.get("task", ""))

    @property
    def state(self) -> str:
        """The outcome, or `ignored`, `parked`, `waiting` or `running`."""
        last = next((line for line in reversed(self.lines) if line["kind"] != "duplicate"), self.lines[-1])
        last = (self.of("outcome", "ignored") or [last])[-1]
        return str(last.get("outcome") or last["kind"]) if self.over or last["kind"] == "waiting" else "running"

    @property
    def over(self) -> bool:
        endings = self.of("outcome", "ignored", "parked", "retried")
        return bool(endings) and endings[-1]["kind"] != "retried"

    @property
    def cost(self) -> float | None:
        costs = [line["cost"] for line in self.of("model")]
        return None if None in costs else sum(costs)


class Decisions:
    def __init__(self, folder: Path, journal: Journal) -> None:
        self._folder = folder
        self._journal = journal

    async def latest(self, limit: int, before: int | None = None, kind: str | None = None) -> list[Line]:
        """Newest first."""

        def read(marked: Mapping[str, str]) -> list[Line]:
            lines = self._backwards(holding=f'"kind":"{kind}"' if kind else "", before=before)
            found = list(islice((line for line in lines if kind in (None, line["kind"])), limit))
            return shared(found, self._origins(found), marked)

        return await asyncio.to_thread(read, self._marked())

    async def turn(self, event_id: str) -> Turn | None:
        """The turn that the event began or joined."""

        def read(marked: Mapping[str, str]) -> Turn | None:
            lines = self._about(event_id)
            turn_id = next((line["turn"] for line in lines if line["kind"] == "route"), event_id)
            if turn_id != event_id:
                lines = sorted({x["seq"]: x for x in lines + self._about(turn_id)}.values(), key=lambda x: x["seq"])
            return Turn(turn_id, shared(lines, lines, marked)) if lines else None

        return await asyncio.to_thread(read, self._marked()) if re.fullmatch("[0-9a-f]{12}", event_id) else None

    async def turns(self, first: date, last: date, wanted: Callable[[Turn], bool], limit: int) -> list[Turn]:
        """Those that began on these days, newest first, with only the lines that say what was asked and done."""

        def read(marked: Mapping[str, str]) -> Iterator[Turn]:
            unfinished: defaultdict[str, list[Line]] = defaultdict(list)
            # A turn can run past midnight.
            for line in self._backwards(days=(first, last + timedelta(days=1))):
                if (line["kind"] in _IN_A_SUMMARY or "drew_on" in line) and "event" in line:
                    unfinished[line.get("turn") or line["event"]].append(line)
                    if line["kind"] == "route" and line["turn"] == line["event"]:
                        lines = unfinished.pop(line["turn"])[::-1]
                        turn = Turn(
                            line["turn"], shared((x for x in lines if x["kind"] in _IN_A_SUMMARY), lines, marked)
                        )
                        if line["at"][:10] <= last.isoformat() and wanted(turn):
                            yield turn

        return await asyncio.to_thread(list, islice(read(self._marked()), limit))

    def _marked(self) -> Mapping[str, str]:
        return marked_until(self._journal)

    def _about(self, event_id: str) -> list[Line]:
        lines = []
        for line in self._backwards(holding=event_id):
            if event_id in (line.get("event"), line.get("turn")):
                lines.append(line)
                if line["kind"] == "accepted":
                    break
        return lines[::-1]

    def _origins(self, lines: list[Line]) -> list[Line]:
        """The lines that say where these lines' events happened and what their turns read, however far back."""
        events = {line["event"] for line in lines if "event" in line}
        unknown, origins = set(events), []
        for line in self._backwards(before=lines[0]["seq"] + 1) if events else ():
            if tells_provenance(line) and not events.isdisjoint((line["event"], line.get("turn"))):
                origins.append(line)
                unknown -= {line["event"]} if line["kind"] in ORIGINS else set()
                if not unknown:
                    break
        return origins

    def _backwards(
        self, *, holding: str = "", before: int | None = None, days: tuple[date, date] = (date.min, date.max)
    ) -> Iterator[Line]:
        needle = holding.encode()
        for path in reversed(log_files(self._folder)):
            for block in _blocks(path) if days[0].isoformat() <= path.stem <= days[1].isoformat() else ():
                oldest = _parsed(path, [block[: block.index(b"\n")]]) if before else ()
                if needle in block and not any(line["seq"] >= before for line in oldest):
                    rows = (row for row in reversed(block.split(b"\n")) if row.strip() and needle in row)
                    yield from (line for line in _parsed(path, rows) if not before or line["seq"] < before)


def _blocks(path: Path) -> Iterator[bytes]:
    """Runs of whole lines, from the end of the file. What follows the last newline is still being written."""
    with path.open("rb") as file:
        position, rest = file.seek(0, 2), b""
        while position:
            size = min(position, BLOCK_BYTES)
            position = file.seek(position - size)
            block = file.read(size) + rest
            block = block[: block.rfind(b"\n") + 1]
            start = block.find(b"\n") + 1 if position else 0
            rest = block[:start]
            if start < len(block):
                yield block[start:]


def _parsed(path: Path, rows: Iterable[bytes]) -> Iterator[Line]:
    for row in rows:
        try:
            yield orjson.loads(row)
        except orjson.JSONDecodeError:
            logger.warning("%s has a line that is not JSON, and is left out. `relay log` names it.", path)
