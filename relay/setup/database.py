"""The doctor's look at PostgreSQL."""

import asyncio
from collections.abc import AsyncIterator

from relay.engine.store.address import address_of, locate_journal
from relay.engine.store.belonging import require_belonging
from relay.setup.findings import Finding
from relay.workspace import Workspace
from relay.workspace.config import Config
from relay.workspace.environment import Environment

FAR_MILLISECONDS = 10


async def examine_database(workspace: Workspace, config: Config, environment: Environment) -> AsyncIterator[Finding]:
    if address := address_of(config, environment):
        from relay.engine.store.postgres import examining

        found = await asyncio.to_thread(examining.examine_database, address)
        text = f"PostgreSQL {found.version} answers in {found.milliseconds:.1f} ms."
        if found.milliseconds > FAR_MILLISECONDS:
            yield Finding("warn", "database", f"{text} Each read waits that long: run Relay nearer to it.")
        else:
            yield Finding("ok", "database", text)
        if not found.syncs_the_disk:
            yield Finding("warn", "database", "`fsync` is off there, so a power cut loses what Relay has acknowledged.")
        if found.is_superuser:
            yield Finding("warn", "database", "Relay's role is a superuser. Give it one that owns only its schema.")
        if found.company:
            await asyncio.to_thread(require_belonging, address, workspace.root, config.graph.remote or "")
            serving, leading = found.company
            who = f"{serving} replica(s) serve it, and {'one leads' if leading else 'none leads'}"
            yield Finding("ok", "database", f"The schema {address.schema} is Relay's. {who}.")
        else:
            yield Finding("ok", "database", f"The schema {address.schema} is unused, and Relay can make its tables.")
    locate_journal(workspace, config, environment)
