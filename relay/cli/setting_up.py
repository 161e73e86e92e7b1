"""Commands that get a workspace ready."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relay.cli.options import HERE, WorkspaceOption
from relay.cli.places import has_database, journal_of, up_to_date
from relay.core.errors import RelayError
from relay.workspace import Workspace

if TYPE_CHECKING:
    from relay.setup.roster import Doubt, Person
    from relay.setup.sync import Outcome

app = typer.Typer()

Repos = Annotated[
    list[str] | None,
    typer.Option("--repo", metavar="PATH_OR_URL", help="A git repository to read. Repeat for several."),
]
ProviderOption = Annotated[
    str, typer.Option(metavar="NAME", help="anthropic, bedrock, vertex, or openai for any Chat Completions server.")
]
ModelOption = Annotated[str, typer.Option(metavar="NAME", help="The model, as its provider spells it.")]
_NAMES_SHOWN = 10
_COLOURS = {"ok": "green", "warn": "yellow", "FAIL": "red"}


@app.command()
def init(
    folder: Annotated[Path | None, typer.Argument(metavar="DIR", show_default=False)] = None,
    repos: Repos = None,
    admins: Annotated[
        list[str] | None, typer.Option("--admin", metavar="EMAIL", help="Who approves. Repeat for several.")
    ] = None,
    shadow: Annotated[
        str | None, typer.Option(metavar="CHANNEL", help="Start in shadow mode, with this review channel.")
    ] = None,
    provider: ProviderOption = "",
    model: ModelOption = "",
    manifest: Annotated[bool, typer.Option("--manifest", help="Only print the Slack app's manifest.")] = False,
) -> None:
    """Make a workspace, and show how to connect Slack and Linear."""
    from relay.setup.guide import init_guided, init_quietly
    from relay.setup.manifest import manifest_text
    from relay.workspace.starter import chosen_model

    if manifest and (folder or repos or admins or shadow or provider or model):
        raise RelayError("--manifest only prints the manifest, so give it alone.")
    if manifest:
        print(manifest_text())
    elif folder:
        make = init_guided if _at_terminal() else init_quietly
        make(folder, repos or [], admins or [], shadow, chosen_model(provider, model))
    else:
        raise RelayError("Name a new folder for the workspace: `relay init DIR`.")


@app.command()
def sync(workspace: WorkspaceOption = HERE) -> None:
    """Draft and refresh team pages from Slack, Linear and git. What people wrote stays."""
    import asyncio

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    from relay.core.clock import Clock
    from relay.setup import sync as team
    from relay.workspace.config import load_config
    from relay.workspace.environment import Environment

    # A new workspace has no remote yet, and so no database.
    shared = has_database() and load_config(Workspace.existing(workspace).config).graph.remote
    place = up_to_date(workspace, pages=True) if shared else Workspace.existing(workspace)
    journal = journal_of(place) if (shared or place.moved.exists()) and not place.journal.exists() else place.journal
    database = None if isinstance(journal, Path) else journal
    columns = BarColumn(), TimeElapsedColumn(), TextColumn("Reading {task.description}", markup=False)
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("")

        def show(what: str, done: int, total: int) -> None:
            bar.update(task, description=what, completed=done, total=total)

        sources = asyncio.run(team.read_sources(place, Environment(os.environ), show))
    # Not asyncio.run, whose handler would swallow a Ctrl-C at a question.
    loop = asyncio.new_event_loop()
    try:
        outcome = loop.run_until_complete(
            team.sync(place, sources, _ask if _at_terminal() else lambda _: False, Clock(), database)
        )
    finally:
        loop.close()
    _summarise(outcome)
    if outcome.problems:
        raise typer.Exit(1)


@app.command()
def doctor(
    workspace: WorkspaceOption = HERE,
    report: Annotated[
        bool, typer.Option("--report", help="For a bug report: adds versions, and has no secrets or message text.")
    ] = False,
) -> None:
    """Check tokens, channels, repositories, the model and the graph, with a fix for each failure."""
    import asyncio

    place = Workspace.existing(workspace)
    if report:
        print(*_about_this_machine(), sep="\n", end="\n\n")
    if failures := asyncio.run(_examine(place, report)):
        print(f"\n{failures} check(s) failed.")
        raise typer.Exit(1)
    print("\nNo check failed.")


async def _examine(workspace: Workspace, report: bool) -> int:
    from relay.cli.lines import printable
    from relay.core.clock import Clock
    from relay.policy.redaction import Redactor
    from relay.setup.doctor import examine
    from relay.workspace.environment import SECRETS, Environment

    secrets = [*(os.environ.get(name, "") for name in SECRETS), *Environment(os.environ).database_passwords]
    redactor, failures = Redactor(secrets), 0
    async for finding in examine(workspace, Environment(os.environ), Clock()):
        failures += finding.status == "FAIL"
        text = f"\n{'':17}".join([finding.text, *(() if report else finding.quotes)])
        status = typer.style(f"{finding.status:<5}", fg=_COLOURS[finding.status])
        typer.echo(f"{status} {finding.part:<10} {printable(redactor.text(text))}")
    return failures


def _about_this_machine() -> list[str]:
    import platform
    from importlib.metadata import version

    from relay.core.git import git
    from relay.workspace.environment import SECRETS

    packages = ", ".join(
        f"{name} {version(name)}" for name in ("relay-teammate", "anthropic", "openai", "slack-sdk", "gql")
    )
    endpoints = (
        "ANTHROPIC_BASE_URL",
        "OPENAI_BASE_URL",
        "SLACK_API_URL",
        "LINEAR_API_URL",
        "GITHUB_API_URL",
        "HTTPS_PROXY",
    )
    return [
        packages,
        f"Python {platform.python_version()}, {git(HERE, '--version').decode().strip()}, {platform.platform()}",
        f"Set: {', '.join(name for name in (*SECRETS, *endpoints) if os.environ.get(name)) or 'nothing'}",
    ]


def _at_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _ask(doubt: "Doubt") -> "Person | bool":
    from relay.cli.lines import printable

    options: dict[str, Person | bool] = {str(number): person for number, person in enumerate(doubt.candidates, 1)}
    print(printable(f"\n{doubt.who} may be:"))
    for number, person in enumerate(doubt.candidates, 1):
        print(printable(f"  {number}. {person.label}"))
    options |= {"n": True, "": False}
    question = "A number, n for someone else, or Enter to skip"
    while (answer := typer.prompt(question, default="", show_default=False).strip().lower()) not in options:
        pass
    return options[answer]


def _summarise(outcome: "Outcome") -> None:
    from relay.cli.lines import printable

    def some(names: list[str]) -> str:
        return ", ".join(names[:_NAMES_SHOWN]) + (" and more" if names[_NAMES_SHOWN:] else "")

    changes = {"Drafted": outcome.created, "Refreshed": outcome.updated}
    lines = [f"{verb} {len(names)} page(s) in graph/team: {some(names)}." for verb, names in changes.items() if names]
    lines = lines or ["No page changed."]
    if outcome.left_to_server:
        lines.append("The running Relay picks them up and commits them.")
    if outcome.created:
        lines.append("Next, correct each Owns section and fill in Decision Authority: only people write that.")
    if outcome.strangers:
        lines.append(f"No page has these code owners as its `github` or `email`: {some(outcome.strangers)}.")
    if outcome.doubts:
        lines.append("Left open; `relay sync` at a terminal asks about these:")
    for doubt in outcome.doubts:
        lines.append(f"  {doubt.who} may be {' or '.join(p.label for p in doubt.candidates)}. If so, {doubt.fix}.")
    print(printable("\n".join(lines)))
    for problem in outcome.problems:
        print(printable(f"relay: {problem}"), file=sys.stderr)
