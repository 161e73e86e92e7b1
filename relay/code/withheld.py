"""Key and .env files, whose content is never shown."""

import fnmatch
import re
import threading
from functools import partial

from relay.code.objects import Objects, decode
from relay.core.git import GitError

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
        self.newest: str | None = None  # An older commit's file may have become a secret since.
        self._objects = objects
        self._aliases: set[str] = set()
        self._studied: list[str] = []
        self._lock = threading.Lock()

    def __contains__(self, path: str) -> bool:
        return path in self._aliases or has_secret_name(path)

    def study(self, commit: str) -> None:
        """Learn the renames that lead up to a commit. Call it before showing anything from that commit."""
        with self._lock:
            for tip in (self.newest, commit):
                if tip and tip not in self._studied:
                    self._learn(tip)

    def _learn(self, tip: str) -> None:
        known = (f"^{studied}" for studied in self._studied)
        commits = self._objects.run("rev-list", f"--max-count={RENAME_HISTORY}", tip, *known)
        while aliases := {path for pair in self._renames(commits) for path in self._aliases_in(pair)}:
            self._aliases |= aliases
        self._studied = [*self._studied[-20:], tip]

    def _aliases_in(self, rename: tuple[str, str]) -> list[str]:
        others = [path for path in rename if path not in self]
        return others if len(others) == 1 and not _HARMLESS.search(_name(others[0])) else []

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
        compare = partial(self._objects.run, *walk, "--no-rename-empty", stdin="".join(suspects).encode())
        try:
            return _RENAME.findall(decode(compare("-M")))
        except GitError:  # A partial clone lacks old content, which exact renames do not need.
            return _RENAME.findall(decode(compare("-M100%")))
