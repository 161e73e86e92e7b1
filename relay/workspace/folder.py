"""Where things are in a workspace, and the lock by which one process holds it."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from relay.core.errors import RelayError


class WorkspaceBusy(RelayError):
    pass


def bundled(name: str) -> Path:
    """A file that ships with Relay: inside the package once installed, beside it in a checkout."""
    package = Path(__file__).parents[1]
    return (package / "bundled" if (package / "bundled").is_dir() else package.parent) / name


def is_url(location: str) -> bool:
    """As git decides it: a colon before any slash."""
    return ":" in location.partition("/")[0]


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.config = self.root / "relay.toml"
        self.kernel = self.root / "kernel.md"
        self.log = self.root / "log"
        self.state = self.root / ".relay"
        self.journal = self.state / "journal.db"
        self.moved = self.state / "in-postgresql"
        """Says that the journal is there, so that no other is opened by mistake."""
        self.moved_journal = self.state / "moved.db"
        self.log_index = self.state / "log-index.db"
        self.page_cache = self.state / "pages.cache"
        self.mirrors = self.state / "code"
        self.sync_memory = self.state / "sync.json"
        self.fixes = self.state / "fixes"
        self.witness = self.root / ".git" / "relay-has-run"
        """Says that there was a journal, also after `git clean` has removed both it and the log."""
        self.control = self.state / "control.json"

    @classmethod
    def existing(cls, root: Path) -> "Workspace":
        workspace = cls(root)
        if not workspace.config.is_file():
            raise RelayError(
                f"{workspace.root} is not a Relay workspace. Pass --workspace DIR, or make one with `relay init DIR`."
            )
        return workspace

    def locate(self, location: str) -> str:
        """A relative path in relay.toml starts at the workspace."""
        return location if is_url(location) else str(self.root / Path(location).expanduser())

    def read_kernel(self) -> str:
        try:
            return self.kernel.read_text(encoding="utf-8-sig").strip()
        except (OSError, UnicodeDecodeError):
            raise RelayError(
                f"{self.kernel} is missing or not UTF-8. Restore it with `git restore kernel.md`."
            ) from None

    @contextmanager
    def held(self) -> Iterator[None]:
        self.state.mkdir(mode=0o700, exist_ok=True)
        with ExitStack() as stack:
            # The folder itself, which outlives `.relay/`; and the file, which is all that earlier releases lock.
            for path, flags in ((self.root, os.O_RDONLY), (self.state / "lock", os.O_WRONLY | os.O_CREAT)):
                stack.callback(os.close, lock := os.open(path, flags, 0o600))
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    raise WorkspaceBusy(f"Another Relay process holds {self.root}. Stop it first.") from None
            yield
