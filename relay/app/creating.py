"""Making a workspace: its starter files, as a git repository."""

from collections.abc import Sequence
from pathlib import Path

from relay.core.clock import Clock
from relay.core.errors import RelayError
from relay.core.git import GitError, git
from relay.graph import initialise
from relay.policy.redaction import Redactor
from relay.workspace import Workspace
from relay.workspace.folder import is_url
from relay.workspace.starter import lay_out, require_unused


def create_workspace(
    root: Path, repos: Sequence[str], clock: Clock, *, settings: str | None = None, pages: Path | None = None
) -> Workspace:
    require_unused(root)
    workspace = lay_out(root, list(map(repo_location, repos)), settings=settings, pages=pages)
    initialise(workspace.root, clock)
    return workspace


def repo_location(repo: str) -> str:
    if is_url(repo):
        if Redactor().text(repo) != repo:
            raise RelayError("That URL holds a credential, and relay.toml is committed. Set GITHUB_TOKEN, or use SSH.")
        return repo
    path = Path(repo).expanduser().resolve()
    try:
        bare = git(path, "rev-parse", "--is-bare-repository").strip() == b"true"
        return str(path) if bare else git(path, "rev-parse", "--show-toplevel").decode().rstrip("\n")
    except GitError:
        raise RelayError(f"{path} is not a git repository. Give the path of a clone, or a URL.") from None
