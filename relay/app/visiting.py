"""What a command does with a workspace in PostgreSQL. It goes through the database, never to a replica."""

import asyncio
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any

from relay.app.sharing import Sharing
from relay.core.clock import Clock
from relay.core.errors import RelayError, Transient
from relay.core.git import git
from relay.core.waiting import first_of
from relay.engine.dispatcher import Dispatcher
from relay.engine.log import Line
from relay.engine.log_copy import copy_log
from relay.engine.store.belonging import remote_location
from relay.engine.store.postgres.seat import FROZEN_SECONDS, Seat
from relay.graph.purge import find_text
from relay.platforms.terminal import terminal_event
from relay.policy.purge import REPLACEMENT, purge_rows, require_purgeable
from relay.policy.redaction import Redactor
from relay.workspace import Workspace, WorkspaceBusy
from relay.workspace.environment import Environment

LEADERLESS_SECONDS = FROZEN_SECONDS + 5


@asynccontextmanager
async def _visiting(sharing: Sharing) -> AsyncIterator[tuple[Seat, AsyncExitStack]]:
    async with sharing.seated(serving=False) as seat, AsyncExitStack() as stack:
        stack.push_async_callback(sharing.close)
        yield seat, stack


async def converse(
    workspace: Workspace,
    environment: Environment,
    text: str,
    person: str,
    *,
    command: bool,
    show: Callable[[Line], None],
    run_here: Callable[[Sharing], Coroutine[Any, Any, None]],
) -> None:
    """The leader runs it. Only where no replica serves does this process lead, for that one event."""
    sharing, redactor = Sharing(workspace, environment, clock := Clock()), Redactor(environment.secrets)
    async with _visiting(sharing) as (seat, stack):
        if not (await seat.company())[0]:
            stack.enter_context(workspace.held())
            if not await seat.claim():
                raise RelayError("Another command leads this workspace for the moment. Try again shortly.")
            await run_here(sharing)
            return
        stack.push_async_callback((journal := await sharing.open_journal(redactor.value)).close)
        event = terminal_event(text, person, clock.now(), command=command)

        async def follow() -> None:
            async for line in Dispatcher(journal, redactor.text).run_and_follow(event):
                show(line)

        following, *_ = await first_of(follow(), sharing.ended(), _leaderless(seat))
        if not following.done():
            raise RelayError(
                "Relay lost touch with the leader before the answer. If the event was stored, the next leader runs it: "
                f"see `relay why {event.id}`."
            )
        following.result()


async def _leaderless(seat: Seat) -> None:
    led = time.monotonic()
    while time.monotonic() - led < LEADERLESS_SECONDS:
        await asyncio.sleep(1)
        try:
            led = time.monotonic() if (await seat.company())[1] else led
        except Transient:
            return


async def follow_pages(workspace: Workspace, environment: Environment) -> None:
    """Bring this folder's pages up to date, unless a replica that runs here does."""
    with ExitStack() as held:
        try:
            held.enter_context(workspace.held())
        except WorkspaceBusy:
            return
        async with _visiting(sharing := Sharing(workspace, environment, Clock())) as (_, stack):
            stack.push_async_callback((await sharing.open_journal(_as_it_is)).close)
            await (await sharing.open_graph()).follow()


async def purge(workspace: Workspace, environment: Environment, text: str, *, dry_run: bool) -> list[str]:
    """Gives where the text is, or after a real run what remains to be done.

    A real run takes the lead, so no turn runs meanwhile, and every replica opens the journal anew after it.
    """
    require_purgeable(text)
    sharing = Sharing(workspace, environment, Clock())
    with _a_clone_to_work_in(workspace, sharing):
        async with _visiting(sharing) as (seat, stack):
            if not dry_run:
                await seat.seize()
            stack.push_async_callback((await sharing.open_journal(_as_it_is)).close)
            await (graph := await sharing.open_graph()).follow()
            if dry_run:
                found = await asyncio.to_thread(find_text, sharing.clone, text)
                return found + await asyncio.to_thread(purge_rows, seat.address, text, dry_run=True)
            remaining = []
            await graph.purge(text, REPLACEMENT)
            await sharing.require_belonging(enrol=True)  # The first commit may be a new one.
            try:
                await graph.sync(sharing.remote)
            except (Transient, RelayError) as error:
                remaining.append(f"The remote keeps the old history until the leader can replace it. {error}")
            await asyncio.to_thread(purge_rows, seat.address, text, dry_run=False)
            await asyncio.to_thread(copy_log, seat.address, workspace)
            return remaining


@contextmanager
def _a_clone_to_work_in(workspace: Workspace, sharing: Sharing) -> Iterator[None]:
    """The folder's own, or one for the occasion if a replica runs there. That one then follows like any other."""
    with ExitStack() as stack:
        try:
            stack.enter_context(workspace.held())
        except WorkspaceBusy:
            sharing.clone = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="relay-purge-")))
            sharing.remote = remote_location(workspace.root, sharing.remote)
            git(workspace.root, "clone", "--quiet", "--no-local", ".", str(sharing.clone), timeout=None)
            git(sharing.clone, "remote", "remove", "origin")
        yield


def _as_it_is(value: Any) -> Any:
    return value
