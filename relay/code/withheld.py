"""Key and .env files, whose content is never shown."""

import fnmatch
import re
import threading
from collections.abc import Iterable

from relay.code.objects import Objects, decode

RENAME_HISTORY = 5000

_NAMES = (
    *(".env", ".env.*", ".env-*", ".env_*", "*.env", ".envrc"),
    *("*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx"),
    *("*.pem.*", "*.key.bak", "*.key.old", "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "ssh_host_*_key"),
    *(".netrc", ".pgpass", ".pypirc", ".npmrc", ".htpasswd", ".git-credentials", "credentials", "credentials.json"),
)
_SECRET = re.compile("|".join(map(fnmatch.translate, _NAMES)))
_HARMLESS = re.compile(r"(^|[._-])(example|sample|template|dist)(\.env)?$|\.pub$")
_RENAME = re.compile(r" R\d+\0([^\0]+)\0([^\0]+)\0")


def _name(path: str) -> str:
    return path.rpartition("/")[2].lower()


def has_secret_name(path: str) -> bool:
    return bool(_SECRET.match(_name(path))) and not _HARMLESS.search(_name(path))


class Withheld:
    """Paths with a secret's name, and every other name that such a file has had, before or since."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._aliases: set[str] = set()
        self._studied: list[str] = []
        self._lock = threading.Lock()

    def __contains__(self, path: str) -> bool:
        return path in self._aliases or has_secret_name(path)

    def study(self, commit: str) -> None:
        """Learn the renames that lead up to a commit. Call it before showing anything from that commit."""
        with self._lock:
            if commit in self._studied:
                return
            known = (f"^{studied}" for studied in self._studied)
            commits = self._objects.run("rev-list", f"--max-count={RENAME_HISTORY}", commit, *known)
            renames = self._renames(commits)
            while aliases := {
                path for pair in renames if any(map(self.__contains__, pair)) for path in self._new(pair)
            }:
                self._aliases |= aliases
                renames = self._renames(commits)
            self._studied = [*self._studied[-20:], commit]

    def _new(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if path not in self and not _HARMLESS.search(_name(path))]

    def _renames(self, commits: bytes) -> list[tuple[str, str]]:
        """Finding renames is slow, so it is done only for the rare commits that add or remove a withheld path."""
        walk = ("diff-tree", "--stdin", "-r", "-z")
        suspects, commit = set(), ""
        fields = iter(decode(self._objects.run(*walk, "--diff-filter=AD", stdin=commits)).split("\0"))
        for field in fields:
            if not field.startswith(":"):
                commit = field
            elif next(fields) in self:
                suspects.add(f"{commit}\n")
        if not suspects:
            return []
        changes = self._objects.run(*walk, "-M", "--no-rename-empty", stdin="".join(suspects).encode())
        return _RENAME.findall(decode(changes))
