"""Bubblewrap: a command sees the system's programs and the folders that it is given, and no other file or process."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from relay.fixer.process import run

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
# Not all of /etc: services keep their secrets there.
_ETC = (
    *("alternatives", "ld.so.cache", "passwd", "group", "localtime", "os-release"),
    *("hosts", "resolv.conf", "nsswitch.conf", "services", "protocols"),
    *("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates", "pki/ca-trust", "pki/tls/certs"),
)
_PROBE_SECONDS = 30


@dataclass(frozen=True)
class Confinement:
    readable: Sequence[Path]
    hidden: Sequence[Path]
    """Covered up even where they lie inside something readable."""

    def around(self, command: Sequence[str], writable: Sequence[Path], *, network: bool) -> list[str]:
        """It runs in the first writable folder."""
        shown = [*map(Path, _SYSTEM), *(Path("/etc", name) for name in _ETC), *self.readable]
        mounts = [(path, ["--ro-bind-try", str(path), str(path)]) for path in shown if not self._is_hidden(path)]
        for secret in (path.resolve() for path in self.hidden if path.is_dir() and path.resolve() != Path("/")):
            places = (path / secret.relative_to(path.resolve()) for path in shown if path.resolve() in secret.parents)
            mounts += [(place, ["--tmpfs", str(place)]) for place in places]
        return [
            *("bwrap", "--unshare-all", *(["--share-net"] if network else [])),
            *("--die-with-parent", "--new-session", "--cap-drop", "ALL", "--tmpfs", "/tmp"),
            *(word for _, mount in sorted(mounts, key=lambda mount: len(mount[0].parts)) for word in mount),
            *("--proc", "/proc", "--dev", "/dev"),
            *(word for path in writable for word in ("--bind", str(path), str(path))),
            *("--chdir", str(writable[0]) if writable else "/", "--", *command),
        ]

    async def obstacle(self) -> str | None:
        """Why commands cannot be confined here, if they cannot."""
        if not shutil.which("bwrap"):
            return "bubblewrap is not installed"
        # Nothing configured takes part, so that a wrong setting fails a job rather than setting it free.
        command = Confinement((), ()).around(["/bin/sh", "-c", ":"], [], network=False)
        ran = await run(command, Path("/"), {"PATH": os.environ["PATH"]}, seconds=_PROBE_SECONDS, most_bytes=2**16)
        return None if ran.status == 0 else f"bubblewrap does not work here ({ran.output or ran.status})"

    def _is_hidden(self, path: Path) -> bool:
        return any(path.resolve() == secret.resolve() for secret in self.hidden)
