"""Commands that run Relay."""

import gc
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relay.cli import setting_up
from relay.cli.options import HERE, PersonOption, WorkspaceOption
from relay.core.errors import RelayError
from relay.workspace import Workspace

if TYPE_CHECKING:
    from relay.app.running import App

app = typer.Typer()
app.add_typer(setting_up.app)


@app.command()
def serve(
    workspace: WorkspaceOption = HERE,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on; 0 picks a free one.")] = 8080,
) -> None:
    """Answer Slack and Linear until stopped."""
    import asyncio

    asyncio.run(_serve(Workspace.existing(workspace), host, port))


async def _serve(workspace: Workspace, host: str, port: int) -> None:
    import asyncio
    import signal

    # The journal's thread needs the GIL back after each statement, and by default waits 5 ms for it every time.
    sys.setswitchinterval(0.0002)
    from relay.app.serving import serving
    from relay.core.clock import Clock
    from relay.workspace.environment import Environment

    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    if (environment := Environment(os.environ)).database_url:
        from relay.app.replica import Replica
        from relay.core.waiting import first_of

        async with (replica := Replica(workspace, environment, Clock())).serving(host, port) as running:
            _settle(replica.app)
            print(f"Relay is listening on {replica.url}", *replica.warnings(), sep="\n", flush=True)
            await first_of(stop.wait(), asyncio.wait([running]))
            print("Finishing the turns that are running.", flush=True)
        return
    async with serving(workspace, environment, Clock(), host, port) as relay:
        _settle(relay)
        print(f"Relay is listening on {relay.url}", *relay.warnings(), sep="\n", flush=True)
        await stop.wait()
        print("Finishing the turns that are running.", flush=True)


def _settle(relay: "App | None") -> None:
    """What a start made lives for good. A turn leaves garbage: taking it early keeps memory low and pauses short."""
    gc.freeze()
    gc.set_threshold(5_000)
    if relay and relay.model:
        relay.model.load().add_done_callback(lambda _: gc.freeze())


@app.command()
def ask(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="What to ask; - reads standard input.")],
    workspace: WorkspaceOption = HERE,
    repos: setting_up.Repos = None,
    person: PersonOption = "",
    provider: setting_up.ProviderOption = "",
    model: setting_up.ModelOption = "",
) -> None:
    """Run one turn here. Messages and issue changes are shown, not sent. With --repo, no workspace is needed."""
    import tempfile

    from relay.app.creating import create_workspace
    from relay.cli.conversation import converse
    from relay.core.clock import Clock
    from relay.workspace.starter import chosen_model, starter_settings

    text = (
        sys.stdin.buffer.read().decode(errors="replace") if text == "-" else os.fsencode(text).decode(errors="replace")
    )
    if not text.strip():
        raise RelayError("Say what is wrong: the text is empty.")
    if (provider or model) and not repos:
        raise RelayError("--provider and --model go with --repo. A workspace's model is set in its relay.toml.")
    if not repos:
        raise typer.Exit(converse(Workspace.existing(workspace), text, person))
    if workspace != HERE or person:
        raise RelayError("--repo runs without a workspace, so leave out --workspace and --as, or add it to relay.toml.")
    settings = starter_settings(model=chosen_model(provider, model))
    with tempfile.TemporaryDirectory(prefix="relay-") as folder:
        scratch = create_workspace(Path(folder), repos, Clock(), settings=settings)
        raise typer.Exit(converse(scratch, text, scratch=True))
