"""Commands that only read. They work while Relay is running."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Annotated

import orjson
import typer

from relay.cli.lines import describe, printable, shared_view
from relay.cli.options import HERE, JsonOption, WorkspaceOption
from relay.cli.places import journal_of, up_to_date
from relay.core.errors import RelayError
from relay.engine.log import Line, read_log
from relay.workspace import Workspace

app = typer.Typer()

_ROUTINE = ("accepted", "duplicate", "desk")


@app.command()
def log(
    workspace: WorkspaceOption = HERE,
    lines: Annotated[int, typer.Option("--lines", "-n", min=1, help="How many of the latest lines.")] = 50,
    as_json: JsonOption = False,
) -> None:
    """Show the latest decisions."""
    latest = []
    for line in read_log(up_to_date(workspace).log, newest_first=True):
        latest.append(line)
        # Far enough back to hold the start of every turn that is shown.
        if len(latest) >= lines * 3 + 2000:
            break
    shown = [line for line in shared_view(reversed(latest)) if as_json or line["kind"] not in _ROUTINE][-lines:]
    by_event = defaultdict(list)
    for line in latest:
        by_event[line.get("event")].append(line)
    for line in shown:
        turn = by_event[line.get("turn")] if "turn" in line else ()
        print(_json(line) if as_json else f"{_time(line)}  {line.get('event', ''):12}  {describe(line, turn=turn)}")
    if not shown and not as_json:
        print("Nothing has been decided yet.")


@app.command()
def why(
    subject: Annotated[str, typer.Argument(metavar="EVENT_OR_TASK", help="An event's id, or a task's name.")],
    workspace: WorkspaceOption = HERE,
    desk: Annotated[bool, typer.Option("--desk", help="Also show what the model was given.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Show the turn behind an event, or every turn of a task."""
    from relay.engine.log_index import LogIndex
    from relay.engine.log_view import LogView

    place, task = up_to_date(workspace), subject.strip("[]").rpartition("/")[2].removesuffix(".md").casefold()

    def find(log: LogView) -> dict[str, list[Line]]:
        by_id = log.events_beginning(subject.lower()) if len(subject) >= 4 else []
        found, marks = log.turns([*by_id, *log.events_about(task, subject)]), log.marks()
        return {turn: shared_view(lines, marks) for turn, lines in found.items()}

    if not (task and (turns := LogIndex(place.log, place.log_index).read(find))):
        raise RelayError(f"The log has no event or task called {subject}. `relay log` shows the ids.")
    for turn, steps in turns.items():
        print(*map(_json, steps) if as_json else [_turn(turn, steps, desk=desk)], sep="\n")


def _turn(turn: str, steps: list[Line], *, desk: bool) -> str:
    rows = [f"Event {turn}, {_time(steps[0])}"]
    for line in steps:
        text = (
            printable(line.get("text", ""))
            if desk and line["kind"] == "desk"
            else describe(line, whole=True, turn=steps)
        )
        if desk or line["kind"] not in _ROUTINE:
            rows.append("  " + text.replace("\n", "\n      "))
    return "\n".join([*rows, ""])


@app.command()
def check(workspace: WorkspaceOption = HERE) -> None:
    """Name each broken page, dead link and doubly claimed surface."""
    from relay import graph
    from relay.workspace.config import load_config

    place = Workspace.existing(workspace)
    problems = graph.check(place.root)
    for problem in problems:
        print(printable(str(problem)))
    load_config(place.config)
    place.read_kernel()
    if not all(problem.warning for problem in problems):
        raise typer.Exit(1)
    print("Nothing is broken, but see the warnings." if problems else "No problems found.")


@app.command()
def board(
    workspace: WorkspaceOption = HERE,
    days: Annotated[int, typer.Option(min=1, max=3660, help="How far back.")] = 7,
) -> None:
    """Show live incidents, open and resolved tasks, and who owes what. No model is used."""
    import asyncio

    from relay.cli.conversation import print_markdown
    from relay.core.clock import Clock
    from relay.graph import Graph
    from relay.incident.overview import as_markdown, overview

    root = up_to_date(workspace, pages=True).root

    async def read() -> str:
        clock = Clock()
        graph = await Graph.open(root, clock, read_only=True)
        return as_markdown(await overview(graph, clock.now() - timedelta(days=days), clock.now()))

    print_markdown(asyncio.run(read()))


class Grouping(StrEnum):
    DAY = "day"
    TASK = "task"
    PERSON = "person"
    MODEL = "model"


@app.command()
def usage(
    workspace: WorkspaceOption = HERE,
    by: Annotated[list[Grouping] | None, typer.Option(help="Default: day, task and person.")] = None,
    days: Annotated[int, typer.Option(min=1, max=100_000, help="How far back.")] = 30,
    as_json: JsonOption = False,
) -> None:
    """Show the model's calls, tokens and cost."""
    import asyncio

    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    from relay.core.clock import Clock
    from relay.engine.spend import Row
    from relay.graph import Graph
    from relay.policy.spending import NO_TASK, spender, spending

    place, since = up_to_date(workspace, pages=True), datetime.now(UTC).date() - timedelta(days=days - 1)
    journal = place.journal if place.journal.exists() else journal_of(place)
    groups = by or [Grouping.DAY, Grouping.TASK, Grouping.PERSON]

    async def read() -> dict[str, list[Row]]:
        index = (await Graph.open(place.root, Clock(), read_only=True)).index
        return {group.value: await spending(journal, index, group.value, since) for group in groups}

    reports = (
        asyncio.run(read())
        if journal != place.journal or place.journal.exists()
        else {group.value: [] for group in groups}
    )
    if as_json or not any(reports.values()):
        print(_json(reports) if as_json else f"No model calls in the last {days} days.")
        return
    counts = {"calls": "Calls", "input": "Input", "cache_read": "Cached", "cache_write": "To cache", "output": "Output"}
    for group, rows in reports.items():
        columns = (Column(title, justify="right") for title in (*counts.values(), "Seconds", "Cost"))
        table = Table(group.capitalize(), *columns, box=None)
        for row in rows:
            known = [] if row["cost"] is None else [f"${row['cost']:.2f}"]
            cost = " + ".join(known + ["unknown"] * bool(row["unpriced_calls"] or not known))
            name = spender(row[group]) if group == "person" else row[group] or NO_TASK
            table.add_row(Text(name), *(f"{row[key]:,}" for key in counts), f"{row['seconds']:.0f}", cost)
        Console().print(table, "")
    if any(row["unpriced_calls"] for rows in reports.values() for row in rows):
        print("A model's price is unknown. `--by model` names it; give its price under [prices] in relay.toml.")


def _time(line: Line) -> str:
    return str(line["at"][:19].replace("T", " "))


def _json(value: object) -> str:
    return orjson.dumps(value).decode()
