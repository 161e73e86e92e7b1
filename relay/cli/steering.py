"""Commands that steer Relay with no model involved. All but `repair`, `move` and `purge` also work in chat."""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from relay.cli.options import HERE, WorkspaceOption
from relay.cli.places import journal_of
from relay.core.errors import RelayError
from relay.workspace import Workspace

app = typer.Typer()

EventId = Annotated[str, typer.Argument(metavar="EVENT", help="An event's id, from `relay log`.")]
ApprovalId = Annotated[str, typer.Argument(metavar="APPROVAL", help="An approval's id, from `relay backlog`.")]
Approver = Annotated[str, typer.Option("--as", metavar="PERSON", help="The approver, by page name.")]
SurfaceKey = Annotated[str, typer.Argument(metavar="SURFACE", help="A surface's key, or #channel.")]


def _say(workspace: Path, *words: str, person: str = "") -> None:
    from relay.cli.conversation import converse

    raise typer.Exit(converse(Workspace.existing(workspace), " ".join(words), person, command=True))


@app.command()
def backlog(workspace: WorkspaceOption = HERE) -> None:
    """List waiting and parked events, and pending approvals."""
    _say(workspace, "backlog")


@app.command()
def retry(event: EventId, workspace: WorkspaceOption = HERE) -> None:
    """Run a parked event again, from where it stopped."""
    _say(workspace, "retry", event)


@app.command()
def approve(
    approval: ApprovalId,
    person: Approver,
    text: Annotated[str, typer.Option(help="Approve it with this text instead of Relay's.")] = "",
    workspace: WorkspaceOption = HERE,
) -> None:
    """Approve an act that is waiting."""
    _say(workspace, "edit" if text else "approve", approval, text, person=person)


@app.command()
def deny(approval: ApprovalId, person: Approver, workspace: WorkspaceOption = HERE) -> None:
    """Deny an act that is waiting."""
    _say(workspace, "deny", approval, person=person)


@app.command()
def pause(workspace: WorkspaceOption = HERE) -> None:
    """Hold every turn and send. Events are still accepted."""
    _say(workspace, "pause")


@app.command()
def resume(workspace: WorkspaceOption = HERE) -> None:
    """Carry on after a pause."""
    _say(workspace, "resume")


@app.command()
def quiet(surface: SurfaceKey, workspace: WorkspaceOption = HERE) -> None:
    """Keep Relay silent on a surface."""
    _say(workspace, "quiet", surface)


@app.command()
def unquiet(surface: SurfaceKey, workspace: WorkspaceOption = HERE) -> None:
    """Let Relay speak on a surface again."""
    _say(workspace, "unquiet", surface)


@app.command()
def lift(
    event: Annotated[str, typer.Argument(metavar="[EVENT]", help="Lift this turn's budget instead.")] = "",
    workspace: WorkspaceOption = HERE,
) -> None:
    """Lift today's per-person and per-day budgets."""
    _say(workspace, "lift", event)


@app.command()
def undo(event: EventId, workspace: WorkspaceOption = HERE) -> None:
    """Revert a turn's changes to the graph, and list what it sent."""
    _say(workspace, "undo", event)


@app.command()
def repair(workspace: WorkspaceOption = HERE) -> None:
    """Rebuild a damaged journal from what can be read, and list what is lost. Stop Relay first."""
    from relay.core.clock import Clock
    from relay.engine import repair as repairing

    place = Workspace.existing(workspace)
    if not place.journal.exists() and not isinstance(address := journal_of(place), Path):
        from relay.engine.log_copy import copy_log

        copy_log(address, place)
        print("The journal is in PostgreSQL, which answers. Nothing was changed: for damage there, restore a backup.")
        return
    with place.held():
        print(*repairing.repair(place.journal, place.log, Clock().now()), sep="\n")


@app.command()
def move(workspace: WorkspaceOption = HERE) -> None:
    """Move the journal and the log from SQLite to RELAY_DATABASE_URL, with the work in flight. Stop Relay first."""
    import asyncio

    from relay.core.clock import Clock
    from relay.engine.store.address import address_of
    from relay.graph.remote import unshared_settings
    from relay.graph.repository import Repository
    from relay.workspace.config import load_config
    from relay.workspace.environment import Environment

    config = load_config((place := Workspace.existing(workspace)).config)
    if not (address := address_of(config, Environment(os.environ))):
        raise RelayError("Set RELAY_DATABASE_URL to the database that the workspace is to move to.")
    from relay.app import moving

    with place.held():
        if asyncio.run(moving.move(place, address, config.graph.remote or "", Clock())):
            print(f"Moved to the schema {address.schema}. Start Relay here, and in clones of the graph's remote.")
            print(f"The old journal is kept as {place.moved_journal}. It holds messages: delete it once all is well.")
            if unshared := unshared_settings(Repository(place.root, Clock())):
                print(unshared)
        else:
            print("This folder has no journal in SQLite, so there is nothing to move. Start Relay.")


@app.command()
def purge(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The exact text; - reads it from standard input.")],
    yes: Annotated[bool, typer.Option("--yes", help="Remove it without asking.")] = False,
    workspace: WorkspaceOption = HERE,
) -> None:
    """Remove a text from the pages, their history, the log and the journal. With SQLite, stop Relay first."""
    from relay.policy import purge as purging

    place, text = Workspace.existing(workspace), sys.stdin.read().strip("\r\n") if text == "-" else text
    if isinstance(journal_of(place), Path):
        with place.held():
            found, _ = _purge(partial(purging.purge, place, text), yes=yes)
        if found:
            print("Removed. Copies remain in the graph's remote and clones, in backups, and wherever it was posted.")
        return
    import asyncio

    from relay.app import visiting
    from relay.workspace.environment import Environment

    run = partial(visiting.purge, place, Environment(os.environ), text)
    found, remaining = _purge(lambda dry_run: asyncio.run(run(dry_run=dry_run)), yes=yes)
    if found:
        print("Removed. Each replica drops it at once, or else at its next start.", *remaining, sep="\n")
        print("Copies remain in people's clones, in backups, and wherever it was posted.")


def _purge(run: Callable[..., list[str]], *, yes: bool) -> tuple[list[str], list[str]]:
    """What the look says, and what the removal does."""
    from relay.policy.purge import REPLACEMENT

    found = run(dry_run=True)
    print(*found or ["No page, commit, log line or open record holds that text."], sep="\n")
    if found:
        print(f"It will be replaced by {REPLACEMENT}. Commits get new ids, and this cannot be undone.")
        if not yes and not (sys.stdin.isatty() and typer.confirm("Go ahead?")):
            raise RelayError("Nothing was removed. Add --yes to remove it.")
    # Even if nothing was found: the journal's file keeps the bytes of finished events until it is compacted.
    return found, run(dry_run=False)
