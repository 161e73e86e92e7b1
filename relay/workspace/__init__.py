"""The team's folder: where things are in it, its settings and environment, and its starter files."""

from relay.workspace.folder import Workspace, WorkspaceBusy, bundled, is_url

__all__ = ["Workspace", "WorkspaceBusy", "bundled", "is_url"]
