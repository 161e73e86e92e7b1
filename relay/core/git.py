"""Running git. It blocks, so async code calls it in a thread."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from relay.core.errors import RelayError

# An allow-list: Relay's secrets stay out of hooks and helpers, and a stray GIT_DIR cannot redirect a command.
_INHERITED = frozenset(
    {"PATH", "HOME", "XDG_CONFIG_HOME", "TMPDIR", "SYSTEMROOT", "SSH_AUTH_SOCK", "GIT_SSH_COMMAND", "GIT_SSL_CAINFO"}
    | {"SSL_CERT_FILE", "SSL_CERT_DIR", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "ALL_PROXY"}
)


class GitError(RelayError):
    """Git failed or ran out of time. The message is git's own complaint."""


def git_environment() -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name.upper() in _INHERITED}
    return inherited | {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C.UTF-8"}


def git(
    directory: Path,
    *arguments: str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    timeout: float | None = 60,
    ok: tuple[int, ...] = (0,),
) -> bytes:
    try:
        done = subprocess.run(
            ["git", "-C", str(directory), *arguments],
            input=stdin,
            capture_output=True,
            env=git_environment() | dict(env or {}),
            timeout=timeout,
        )
    except FileNotFoundError:
        raise GitError("Relay needs git: install it and put it on the PATH.") from None
    except subprocess.TimeoutExpired:
        raise GitError(f"git took longer than {timeout:g} s.") from None
    if done.returncode not in ok:
        raise GitError(done.stderr.decode(errors="replace").strip() or f"git exited with {done.returncode}.")
    return done.stdout
