"""The workspace that a reading command looks at. Among replicas, its folder is only a copy."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from relay.core.errors import Transient
from relay.workspace import Workspace

if TYPE_CHECKING:
    from relay.engine.store.address import Location


def has_database() -> bool:
    return bool(os.environ.get("RELAY_DATABASE_URL", "").strip())


def journal_of(workspace: Workspace) -> "Location":
    from relay.engine.store.address import locate_journal
    from relay.engine.store.belonging import require_belonging
    from relay.workspace.config import load_config
    from relay.workspace.environment import Environment

    if not (has_database() or workspace.moved.exists()):
        return workspace.journal
    location = locate_journal(workspace, config := load_config(workspace.config), Environment(os.environ))
    if not isinstance(location, Path):
        require_belonging(location, workspace.root, config.graph.remote or "")
    return location


def up_to_date(root: Path, *, pages: bool = False) -> Workspace:
    """With the database's log, and perhaps pages. In an outage, what is here is worth more than an error."""
    workspace = Workspace.existing(root)
    if workspace.journal.exists() or not (has_database() or workspace.moved.exists()):
        return workspace
    try:
        if not has_database():
            raise Transient("RELAY_DATABASE_URL is not set.")
        _catch_up(workspace, pages=pages)
    except Transient as error:
        print(f"relay: This is the folder's copy, which may be behind. {error}", file=sys.stderr)
    return workspace


def _catch_up(workspace: Workspace, *, pages: bool) -> None:
    import asyncio

    from relay.engine.log_copy import copy_log
    from relay.workspace.environment import Environment

    address = journal_of(workspace)
    assert not isinstance(address, Path)
    if pages:
        from relay.app.visiting import follow_pages

        asyncio.run(follow_pages(workspace, Environment(os.environ)))
    else:
        copy_log(address, workspace)
