"""Where a workspace's journal is."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from relay.core.errors import RelayError
from relay.workspace import Workspace
from relay.workspace.config import Config
from relay.workspace.environment import Environment

SYNC_MEMORY = "sync memory"
"""The record that takes the place of `Workspace.sync_memory`."""


@dataclass(frozen=True)
class Address:
    """A schema in PostgreSQL."""

    url: str = field(repr=False)
    schema: str
    epoch: int | None = None
    """The fencing number, for the process that leads."""


Location: TypeAlias = Path | Address


def address_of(config: Config, environment: Environment) -> Address | None:
    if not (url := environment.database_url):
        return None
    if not config.graph.remote:
        raise RelayError(
            "Replicas share the graph through git: set `graph.remote` in relay.toml for RELAY_DATABASE_URL."
        )
    return Address(url, config.workspace)


def locate_journal(workspace: Workspace, config: Config, environment: Environment) -> Location:
    """Refuses to open one journal while the workspace's work is in the other."""
    if address := address_of(config, environment):
        if workspace.journal.exists():
            raise RelayError(
                f"RELAY_DATABASE_URL is set, but the journal is still {workspace.journal}. Run `relay move`."
            )
        return address
    return local_journal(workspace)


def local_journal(workspace: Workspace) -> Path:
    if workspace.moved.exists():
        unfinished = ", and run `relay move` again to finish" * workspace.journal.exists()
        raise RelayError(f"This workspace's journal is in PostgreSQL. Set RELAY_DATABASE_URL{unfinished}.")
    return workspace.journal
