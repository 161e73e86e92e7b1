"""Commands that steer Relay with no model involved. All but `repair` and `purge` can also be said to it in chat."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from relay.cli.options import HERE, WorkspaceOption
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
    with place.held():
        print(*repairing.repair(place.journal, place.log, Clock().now()), sep="\n")


@app.command()
def purge(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The exact text; - reads it from standard input.")],
    yes: Annotated[bool, typer.Option("--yes", help="Remove it without asking.")] = False,
    workspace: WorkspaceOption = HERE,
) -> None:
    """Remove a text from the pages, their history, the log and the journal. Stop Relay first."""
    from relay.policy import purge as purging

    place, text = Workspace.existing(workspace), sys.stdin.read().strip("\r\n") if text == "-" else text
    with place.held():
        found = purging.purge(place, text, dry_run=True)
        print(*found or ["No page, commit, log line or open record holds that text."], sep="\n")
        if found:
            print(f"It will be replaced by {purging.REPLACEMENT}. Commits get new ids, and this cannot be undone.")
            if not yes and not (sys.stdin.isatty() and typer.confirm("Go ahead?")):
                raise RelayError("Nothing was removed. Add --yes to remove it.")
        # Even if nothing was found: the journal's file keeps the bytes of finished events until it is compacted.
        purging.purge(place, text, dry_run=False)
    if found:
        print("Removed. Copies remain in the graph's remote and clones, in backups, and wherever it was posted.")
