"""Commands about past incidents. Both work while Relay is running."""

import os
import sys
from collections.abc import Iterable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relay.cli.lines import printable
from relay.cli.options import HERE, JsonOption, WorkspaceOption
from relay.cli.places import up_to_date
from relay.core.limits import REPORT_DAYS

if TYPE_CHECKING:
    from relay.incident.report import Group, Report

app = typer.Typer()

_CELL_CHARS = 60


@app.command()
def report(
    workspace: WorkspaceOption = HERE,
    days: Annotated[int | None, typer.Option(min=1, max=REPORT_DAYS, help="How far back. Default: all.")] = None,
    as_json: JsonOption = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, with a row for each incident.")] = False,
) -> None:
    """Show incidents by severity and service, their times, repeat causes and overdue actions. No model is used."""
    import asyncio

    from relay.core.clock import Clock
    from relay.graph import Graph, Kind
    from relay.incident import report as reports

    if as_json and as_csv:
        raise typer.BadParameter("give --json or --csv, not both.")
    clock = Clock()
    index = asyncio.run(Graph.open(up_to_date(workspace, pages=True).root, clock, read_only=True)).index
    found = reports.report(index.entries(Kind.TASK), index.commitments(), clock.now(), days)
    if as_json:
        print(found.model_dump_json(ensure_ascii=True))
    else:
        print(reports.as_csv(found) if as_csv else _tables(found), end="")
        for doubt in found.warnings:
            _say(f"{doubt.task}: {doubt.why}", aside=True)
    for problem in index.broken():
        _say(f"A page is broken, so it counts as it last made sense, or not at all. {problem}", aside=True)


def _say(text: str, *, aside: bool = False) -> None:
    print(printable(" ".join(text.split())), file=sys.stderr if aside else sys.stdout)


def _tables(report: "Report") -> str:
    def groups(title: str, rows: Iterable["Group"]) -> str:
        return _table(
            (title, "Incidents", "Median to mitigate", "Median to resolve", "Latest"),
            [
                (
                    row.name or "(none)",
                    str(row.count),
                    _duration(row.median_minutes_to_mitigate),
                    _duration(row.median_minutes_to_resolve),
                    row.incidents[0],
                )
                for row in rows
            ],
        )

    incidents = [
        (
            one.name,
            one.severity or "",
            f"{began:%Y-%m-%d}" if (began := one.started or one.detected) else "",
            _duration(one.minutes_to_mitigate),
            _duration(one.minutes_to_resolve),
            one.status,
            one.title,
        )
        for one in report.incidents
    ]
    actions = [
        (one.what, one.owner or "Relay", f"{one.due:%Y-%m-%d}", str(one.days_overdue), one.issue, one.task)
        for one in report.overdue_actions
    ]
    count, period = len(incidents), f" since {report.since:%Y-%m-%d %H:%M} UTC" if report.since else ""
    parts = [
        f"{count:,} incident{'s' * (count > 1)}{period}."
        if count
        else f"No incidents{period}. A task with a severity is one, and `relay import` brings in past ones.",
        _table(("Incident", "Severity", "Began", "To mitigate", "To resolve", "Status", "Title"), incidents),
        groups("Severity", report.by_severity),
        groups("Service", report.by_service),
        groups("Repeat cause", report.repeat_causes) or "No cause repeats." * bool(count),
        _table(("Overdue action", "Owner", "Due", "Days late", "Issue", "Task"), actions) or "No action is overdue.",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _table(titles: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Not wrapped to the terminal, so that each row is one line and names stay whole."""
    from rich.cells import cell_len

    from relay.core.text import cut

    lines = [titles, *([printable(cut(cell, 2 * _CELL_CHARS)) or "-" for cell in row] for row in rows)] if rows else []
    widths = [min(max(map(cell_len, column)), _CELL_CHARS) for column in zip(*lines, strict=True)]
    padded = (
        (cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)) for line in lines
    )
    return "\n".join("  ".join(line).rstrip() for line in padded)


def _duration(minutes: int | None) -> str:
    if minutes is None:
        return ""
    return f"{minutes} min" if minutes < 120 else f"{minutes // 60} h {minutes % 60:02} min"


class Order(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


@app.command("import")
def import_(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Folders, Markdown files and CSV files.")],
    workspace: WorkspaceOption = HERE,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would happen, and write nothing.")] = False,
    dates: Annotated[Order | None, typer.Option(help="How to read 03/04/2026.")] = None,
    timezone: Annotated[str, typer.Option(metavar="ZONE", help="The zone of times that name none.")] = "UTC",
    severity: Annotated[
        list[str] | None, typer.Option(metavar="WORD=SEV", help="What one of your severities means: major=sev1.")
    ] = None,
) -> None:
    """Bring in past incidents, from post-mortems and from CSV exports. Nothing is sent or overwritten."""
    import asyncio

    from relay.core.clock import Clock
    from relay.policy.redaction import Redactor
    from relay.setup.importing.importing import import_incidents
    from relay.setup.importing.spelling import Spelling
    from relay.workspace.environment import SECRETS

    try:
        spelling = Spelling.given(None if dates is None else dates is Order.DAY_FIRST, timezone, severity or [])
    except ValueError as why:
        raise typer.BadParameter(f"{why}.") from None
    redactor = Redactor(os.environ.get(name, "") for name in SECRETS)
    place = up_to_date(workspace, pages=True)
    outcome = asyncio.run(import_incidents(place, paths, spelling, redactor, Clock(), dry_run=dry_run))
    verb = "Would import" if dry_run else "Imported"
    for label, lines in ((verb, outcome.imported), ("Skipped", outcome.skipped), ("Note on", outcome.notes)):
        for line in lines:
            _say(f"{label} {line}")
    for line in outcome.unread:
        _say(f"Could not read {redactor.text(line)}", aside=True)
    _say(
        f"{verb} {outcome.incidents:,} incident{'s' * (outcome.incidents != 1)}. "
        f"Rows and files: {len(outcome.imported):,} taken, {len(outcome.skipped):,} skipped, "
        f"{len(outcome.unread):,} not read." + " The running Relay commits the pages." * outcome.left_to_server
    )
    if outcome.unread:
        raise typer.Exit(1)
