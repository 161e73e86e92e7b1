"""A play and its scorecard in the terminal."""

import errno
import io
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date

from rich.console import Console
from rich.table import Table
from rich.text import Text

from relay.sandbox.scenario.report import Report, dollars, percent
from relay.sandbox.scenario.transcript import RELAY, Did, Entry, Said

WIDTH = 100
INDENT = " " * 7
INLINE = re.compile(r"`(?P<code>[^`\n]+)`|\*\*(?P<bold>.+?)\*\*|(?<!\w)_(?P<italic>[^_\n]+)_(?!\w)")
_STYLES = {"code": "cyan", "bold": "bold", "italic": "italic"}
_MARGIN = re.compile(r" *(?:(?P<quote>> ?)|(?P<bullet>[-*•◦] +)|\d+\. +)?")


class _Screen(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit from whichever task is printing, and leave the others to fail."""
        with suppress(SystemExit):
            super().on_broken_pipe()
        raise BrokenPipeError(errno.EPIPE, "Nothing reads the output any more")


def console(*, stderr: bool = False) -> Console:
    screen = _Screen(stderr=stderr, highlight=False, markup=False, emoji=False)
    if isinstance(screen.file, io.TextIOWrapper):
        screen.file.reconfigure(errors="replace")
    screen.width = min(screen.width, WIDTH) if screen.is_terminal else 80
    return screen


def safe(text: str) -> str:
    """People's text must not be able to drive the terminal."""
    return "".join(char if char.isprintable() or char == "\n" else " " for char in text)


def styled(line: str, style: str = "") -> Text:
    text, position = Text(style=style), 0
    for found in INLINE.finditer(line):
        kind = found.lastgroup or ""
        text.append(line[position : found.start()])
        text.append(Text(found[kind], _STYLES[kind]) if kind == "code" else styled(found[kind], _STYLES[kind]))
        position = found.end()
    return text.append(line[position:])


class Conversation:
    def __init__(self, screen: Console, *, days: bool = True) -> None:
        self._screen, self._days = screen, days
        self._day: date | None = None
        self._time = ""

    def heading(self, title: str) -> None:
        self._time = ""
        self._screen.print()
        self._screen.print(Text.assemble((title, "bold"), " ", ("─" * (self._screen.width - len(title) - 1), "dim")))

    def paragraph(self, markdown: str) -> None:
        self._screen.print()
        self.wrapped(styled(markdown))

    def show(self, entry: Entry) -> None:
        if self._days and entry.at.date() != self._day:
            self._day = entry.at.date()
            self.heading(f"{entry.at:%A} {entry.at.day} {entry.at:%B}")
        time, self._time = "" if f"{entry.at:%H:%M}" == self._time else f"{entry.at:%H:%M}", f"{entry.at:%H:%M}"
        self._screen.print()
        if isinstance(entry, Did):
            self.wrapped(Text(safe(entry.text), "dim"), f"{time:<7}· ", f"{INDENT}  ")
        else:
            self._message(entry, time)

    def wrapped(self, text: Text, first: str = "", rest: str = "") -> None:
        for number, line in enumerate(text.wrap(self._screen, max(self._screen.width - len(first), 10))):
            row = Text.assemble((rest if number else first, "dim"), line)
            row.rstrip()
            self._screen.print(row, soft_wrap=True)

    def _message(self, said: Said, time: str) -> None:
        name = (said.who, "bold magenta" if said.who == RELAY else "bold green")
        self.wrapped(Text.assemble(name, (f"  {safe(said.where)}", "yellow")), f"{time:<7}", INDENT)
        bar = f"{INDENT}│ "
        for line in safe(said.text).splitlines():
            margin = _MARGIN.match(line)
            assert margin
            first = "  ▎ " if margin["quote"] else re.sub(r"[-*] +", "• ", margin[0])
            rest = first if margin["quote"] else " " * len(first)
            self.wrapped(styled(line[margin.end() :]), bar + first, bar + rest)


def progress(screen: Console) -> Callable[[Entry], None]:
    """One line for each thing that a person does."""

    def show(entry: Entry) -> None:
        if isinstance(entry, Said) and entry.who != RELAY:
            line = Text(safe(f"{entry.at:%a %H:%M}  {entry.who}: {' '.join(entry.text.split())}"), "dim")
            screen.print(line, no_wrap=True, overflow="ellipsis")

    return show


def show_report(screen: Console, report: Report, earlier: Report | None) -> None:
    screen.print(Text(safe(report.scenario), "bold"))
    screen.print(Text(safe(f"{report.made.capitalize()}. {report.method}"), "dim"))
    checks, several = _table("", "Step", "Check"), len(report.runs) > 1
    for check in report.checks:
        mark = percent(check.pass_rate) if several else "FAIL" if check.problem else "ok"
        name = Text.assemble(safe(check.name), (f"\n{safe(check.problem)}".rstrip(), "red"))
        checks.add_row(Text(mark, "red" if check.problem else "green"), safe(check.step), name)
    events = _table("Event", "", "Calls", "Tokens in", "out", "Cost", "Seconds")
    for event in report.runs[0].events:
        tokens = (f"{count:,}" for count in (event.model_calls, event.input_tokens, event.output_tokens))
        events.add_row(event.at, safe(event.step or event.intent), *tokens, dollars(event.cost), f"{event.seconds:.1f}")
    for column in events.columns[2:]:
        column.justify = "right"
    notes = ["The first run."] * several + ["Tokens and cost are estimates."] * report.tokens_estimated
    events.caption = " ".join(notes)
    figures = _table("", "This report", "Earlier") if earlier else _table("", "")
    figures.show_header = bool(earlier)
    before = list(earlier.figures().values()) if earlier else []
    for number, (label, value) in enumerate(report.figures().items()):
        figures.add_row(label, value, *before[number : number + 1])
    changes = _table("Before", "Now", "Step", "Changed check")
    for change in report.changes or ():
        changes.add_row(percent(change.before), percent(change.after), safe(change.step), safe(change.name))
    people = _table("Person", "Messages")
    for person, counts in report.received().items():
        people.add_row(safe(person), counts)
    for table in (checks, events, people, figures, changes):
        if table.row_count:
            screen.print()
            screen.print(table)
    if report.changes == []:
        screen.print("\nNo check changed.")


def _table(*headers: str) -> Table:
    return Table(*headers, box=None, pad_edge=False, caption_justify="left")
