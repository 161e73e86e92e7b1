"""Where a repository comes from, and where people browse it."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote

# Not urlsplit: people paste passwords with an unescaped "/" or "#", and those must still count as credentials.
_URL = re.compile(r"(?P<scheme>[A-Za-z][\w+.-]*)://(?:(?!/)(?P<login>.*)@)?(?P<host>[^/]*)(?P<path>.*)", re.DOTALL)
_SCP = re.compile(r"(?:[^@/]+@)?(?P<host>[^:/]{2,}):(?P<path>.*)")


@dataclass(frozen=True)
class Source:
    name: str
    location: str = field(repr=False)  # A path or a URL, which may hold credentials.
    branch: str | None = None  # Any revision. None is the default branch.
    web_url: str | None = None


@dataclass(frozen=True)
class Remote:
    url: str  # Safe to show.
    scheme: str
    host: str
    path: str
    login: tuple[str, str] | None = field(default=None, repr=False)

    @classmethod
    def parse(cls, location: str) -> "Remote | None":
        """None for a folder on this machine."""
        if url := _URL.fullmatch(location):
            scheme, host, path = url["scheme"].lower(), url["host"].lower(), url["path"]
            user, _, password = (url["login"] or "").partition(":")
            if user and scheme in ("http", "https"):
                return cls(f"{scheme}://{host}{path}", scheme, host, path, (unquote(user), unquote(password)))
            return cls(f"{scheme}://{user + '@' if user else ''}{host}{path}", scheme, host, path)
        if scp := _SCP.fullmatch(location):
            return cls(location, "ssh", scp["host"].lower(), scp["path"])
        return None


def name_of(location: str) -> str:
    remote = Remote.parse(location)
    path = f"{remote.host}/{remote.path}" if remote else os.fspath(Path(location).expanduser().resolve())
    return path.rstrip("/").removesuffix(".git").rstrip("/").rpartition("/")[2]


def web_url_of(location: str, github_host: str) -> str | None:
    remote = Remote.parse(location)
    if remote is None:
        return None
    host = remote.host if remote.scheme == "https" else remote.host.partition(":")[0]
    if host not in (github_host, "bitbucket.org") and not host.startswith(("github.", "gitlab.")):
        return None
    return f"https://{host}/{remote.path.strip('/').removesuffix('.git')}"


@dataclass(frozen=True)
class Website:
    """Links in the form that the repository's host uses. An unknown host gets GitHub's."""

    url: str

    def commit(self, sha: str) -> str:
        return f"{self.url}/{self._form('commit', '-/commit', 'commits')}/{sha}"

    def pull_request(self, number: int) -> str:
        return f"{self.url}/{self._form('pull', '-/merge_requests', 'pull-requests')}/{number}"

    def file(self, sha: str, path: str, start: int | None, end: int | None) -> str:
        link = f"{self.url}/{self._form('blob', '-/blob', 'src')}/{sha}/{quote(path)}"
        if start is None:
            return link
        if path.lower().endswith((".md", ".markdown", ".rst")):  # A rendered page has no line anchors.
            link += self._form("?plain=1", "?plain=1", "")
        link += f"#{self._form('L', 'L', 'lines-')}{start}"
        return link if end in (None, start) else f"{link}{self._form('-L', '-', ':')}{end}"

    def _form(self, github: str, gitlab: str, bitbucket: str) -> str:
        return gitlab if "://gitlab." in self.url else bitbucket if "://bitbucket.org/" in self.url else github
