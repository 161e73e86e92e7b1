"""A CSV export of incidents."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import islice

from relay.core.text import cut
from relay.graph.names import letters
from relay.setup.importing.facts import TIMES, Facts, Outcome, Past, Skip, meanings
from relay.setup.importing.spelling import Spelling

_LINES_ABOVE_HEADER = 20
_DATES = {*TIMES, "date"}
_OPEN = "open new triggered acknowledged active live ongoing triage investigating identified fixing monitoring"
_OPEN += " started detected inprogress onhold todo paused reopened mitigated stable"
_NO_INCIDENT = "cancelled canceled declined merged duplicate falsealarm falsepositive test scheduled"


def read_export(name: str, text: str, spelling: Spelling, outcome: Outcome) -> Iterator[Past]:
    """Raises ValueError if no row can be read."""
    delimiter, header = _header(text)
    rows = list(_rows(text, delimiter))
    rows = [(number, row) for number, row in rows[[row for _, row in rows].index(header) :] if row != header]
    dated = [column for column, label in enumerate(header) if _DATES & meanings(label).keys()]
    spelling = spelling.settled_by(row[column] for _, row in rows for column in dated if column < len(row))
    if others := [label for label in header if label and not meanings(label)]:
        outcome.notes.append(f"{name}: these columns are kept as text, outside the record: {', '.join(others)}.")
    for number, row in rows:
        where = f"{name}, row {number}"
        try:
            yield _incident(where, header, row, spelling)
        except Skip as why:
            outcome.skipped.append(f"{where}: {why}.")
        except ValueError as why:
            outcome.unread.append(f"{where}: {why}.")
    if not rows:
        outcome.skipped.append(f"{name}: it has no rows below its header.")


def _header(text: str) -> tuple[str, list[str]]:
    """The first line that names a title and a date. A report's own title may stand above it."""
    lines = list(islice(filter(str.strip, io.StringIO(text)), _LINES_ABOVE_HEADER))
    for line in lines:
        for delimiter in ",;\t|":
            cells = _tidy(next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True)))
            named = {name for cell in cells for name in meanings(cell)}
            if "title" in named and named & _DATES:
                return delimiter, cells
    raise ValueError(
        "it has no header with a column for the title (title, name, summary) and one for a date (started, created, "
        f"date): rename those columns. It begins with {cut(lines[0], 120)!r}"
        if lines
        else "it is empty"
    )


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Numbered as a spreadsheet shows them."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    number = 0
    try:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
        for number, row in enumerate(reader, 1):
            if cells := _tidy(row):
                yield number, cells
    except csv.Error as why:
        raise ValueError(f"a quotation mark in row {number + 1} is stray or never closed ({why}): mend it") from None


def _tidy(row: Sequence[str]) -> list[str]:
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _incident(where: str, header: list[str], row: list[str], spelling: Spelling) -> Past:
    if len(row) > len(header):
        raise ValueError(f"it has {len(row)} cells under {len(header)} columns: quote a cell that holds a separator")
    facts = Facts(list(zip(header, row, strict=False)), spelling, strict=True)
    facts.refuse_private()
    status = facts.peek("status")
    if letters(status) in _NO_INCIDENT.split():
        raise Skip(f"its status is {status}")
    title, times = facts.take("title"), facts.times()
    if letters(status) in _OPEN.split() and "resolved" not in times:
        raise Skip(f"its status is {status}, so it is not over. Declare it, or import it once it is resolved")
    if not (title and times):
        raise ValueError(f"it has no {'date' if title else 'title'}")
    past = facts.past("row", where, title, times)
    past.mark(past.first.day, *([past.reference] if past.reference else [past.first.clock, title, *past.services]))
    return past
