"""How a command writes many pages at once, whether or not Relay is running."""

import uuid
from collections.abc import Mapping
from contextlib import ExitStack

from relay.core.errors import Transient
from relay.core.files import write_whole
from relay.graph.problems import wait_for
from relay.graph.repository import commit_message
from relay.graph.store import Edit, Overtaken, Store
from relay.workspace import Workspace, WorkspaceBusy


def write_pages(workspace: Workspace, store: Store, edits: Mapping[str, Edit], command: str, subject: str) -> bool:
    """One commit. If a server holds the workspace, only the files, which it commits as hand edits: that gives True."""
    try:
        with ExitStack() as stack:
            try:
                stack.enter_context(workspace.held())
            except WorkspaceBusy:
                _save(workspace, store, edits)
                return True
            wait_for(store.commit_hand_edits(list(edits)))
            store.publish(edits, commit_message(subject, {"Step": f"{command}/{uuid.uuid4().hex[:12]}"}))
            return False
    except Overtaken:
        raise Transient(f"A page changed during the {command}, so nothing was written. Run it again.") from None


def _save(workspace: Workspace, store: Store, edits: Mapping[str, Edit]) -> None:
    if any(store.files.read(path) != edit.before for path, edit in edits.items()):
        raise Overtaken
    for path, edit in edits.items():
        (workspace.root / path).parent.mkdir(parents=True, exist_ok=True)
        write_whole(workspace.root / path, edit.after or b"")
