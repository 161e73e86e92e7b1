"""A tour in the terminal."""

import asyncio
import os
import re
import sys
from collections.abc import AsyncIterator
from dataclasses import replace

from rich.console import Console
from rich.table import Table

from relay.core.errors import RelayError
from relay.incident.report import Report
from relay.sandbox.playground.tour import VISIT, Item, Note, Told, Tour, folded
from relay.sandbox.scenario.screen import Conversation, safe, styled
from relay.sandbox.scenario.transcript import Did
from relay.web.wording import minutes

_AS_PERSON = re.compile(r"(\w+):\s+(\S.*)")


class Terminal:
    def __init__(self, screen: Console) -> None:
        self._screen = screen
        self._conversation = Conversation(screen, days=False)
        self._asking = self._at_prompt = False

    def began(self, tour: Tour, told: Told) -> None:
        self._leave_prompt()
        self._conversation.heading(f"{told.number} of {len(tour.scenario.chapters)}: {safe(told.chapter.title)}")
        self._conversation.paragraph(safe(told.chapter.caption))

    def saw(self, item: Item) -> None:
        self._leave_prompt()
        if isinstance(item, Note):
            self._screen.print()
            self._conversation.wrapped(styled(safe(item.text), "yellow"))
        elif isinstance(item, Did):
            self._conversation.show(replace(item, text=item.gist))
        else:
            opening, rest = (item.text, "") if item.step == VISIT else folded(item.text)
            more = f"\n\n_({len(rest.splitlines())} more lines)_" * bool(rest)
            self._conversation.show(replace(item, text=opening + more))

    def rested(self, tour: Tour, *, after_visit: bool) -> None:
        if (report := tour.told[-1].report) and not after_visit:
            self._report(report)
        if self._asking:
            self._prompt(tour)

    async def converse(self, tour: Tour) -> None:
        """Until the visitor leaves."""
        self._asking = True
        self._prompt(tour)
        async for line in _typed():
            self._at_prompt = False
            if line.lower() in ("q", "quit", "exit") or (tour.over and not line and not tour.busy):
                return
            if not line:
                tour.go_on(len(tour.told))
            else:
                self._write(tour, line)
            await tour.rest()

    def _write(self, tour: Tour, line: str) -> None:
        named = _AS_PERSON.fullmatch(line)
        handles = {person.handle.lower(): person.handle for person in tour.scenario.company.people}
        who = handles.get(named[1].lower()) if named else None
        try:
            tour.write(who or tour.speaker, named[2] if who and named else line)
        except RelayError as error:
            self.saw(Note(str(error)))
            self._prompt(tour)

    def _prompt(self, tour: Tour) -> None:
        told = tour.told[-1]
        other = next((one.handle for one in tour.scenario.company.people if one.handle != tour.speaker), "")
        hint = "That is the end. **Enter** leaves." if tour.over else "**Enter** goes on, and **q** leaves."
        hint += f" Or write to Relay as {tour.speaker}."
        if not told.visit:
            hint += f" To be {other}, begin with “{other}:”." * bool(other and told.number == 1)
            hint += f" Try: `{told.chapter.suggests}`" * bool(told.chapter.suggests)
        self._screen.print()
        self._conversation.wrapped(styled(safe(hint), "dim"))
        self._screen.print("> ", end="")
        self._at_prompt = True

    def _leave_prompt(self) -> None:
        """The browser has moved on."""
        if self._at_prompt:
            self._screen.print()
        self._at_prompt = False

    def _report(self, report: Report) -> None:
        table = Table("Incident", "Severity", "To mitigate", "To resolve", box=None, pad_edge=False)
        for one in report.incidents:
            spans = (
                "-" if span is None else minutes(span) for span in (one.minutes_to_mitigate, one.minutes_to_resolve)
            )
            table.add_row(safe(one.title), (one.severity or "-").upper(), *spans)
        self._screen.print()
        self._screen.print(table)
        for cause in report.repeat_causes:
            self._screen.print(f"\nRepeat cause: {safe(cause.name or '')}, {cause.count} incidents")


async def _typed() -> AsyncIterator[str]:
    """Not in a thread, which Ctrl-C could not end. A terminal gives a line at a time."""
    loop, descriptor, ready = asyncio.get_running_loop(), sys.stdin.fileno(), asyncio.Event()
    while True:
        ready.clear()
        loop.add_reader(descriptor, ready.set)
        try:
            await ready.wait()
        finally:
            loop.remove_reader(descriptor)
        try:
            line = os.read(descriptor, 65_536)
        except OSError:  # The terminal is gone.
            return
        if not line:
            return
        yield line.decode(errors="replace").strip()
