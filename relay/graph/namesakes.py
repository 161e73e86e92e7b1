"""Which page a name means, and what each page is called, when several files have one name."""

import posixpath
from collections.abc import Collection
from dataclasses import dataclass, field

from relay.graph.names import Kind, address, kind_of, name_of, place_of, stem_of


def is_identity(path: str) -> bool:
    """The journal and relay.toml know tasks and people by their bare names, so those never change."""
    return kind_of(path) in (Kind.TASK, Kind.PERSON)


@dataclass
class Namesakes:
    _paths: dict[str, set[str]] = field(default_factory=dict)
    _endings: dict[str, dict[str, list[str]]] = field(default_factory=dict, compare=False)
    """For each shared name that was asked for, the paths by every ending that they have."""

    def add(self, stem: str, path: str) -> None:
        self._paths.setdefault(stem, set()).add(path)
        self._endings.pop(stem, None)

    def remove(self, stem: str, path: str) -> None:
        self._paths[stem].remove(path)
        self._endings.pop(stem, None)
        if not self._paths[stem]:
            del self._paths[stem]

    def of(self, stem: str) -> Collection[str]:
        return self._paths.get(stem, ())

    def is_unique(self, name: str) -> bool:
        return len(self._paths.get(name, ())) == 1

    def meant_by(self, reference: str, origin: str = "") -> list[str]:
        """The paths that a name, or a link on the page at `origin`, can mean."""
        paths = self.of(stem := name_of(reference))
        if len(paths) < 2:
            return list(paths)
        wanted, endings = address(reference), self._endings_of(stem)
        fitting = endings.get(ending_of(wanted)) or endings[stem]
        folders = place_of(origin).split("/")[:-1] if origin else []
        # From the page's own folder up to the workspace.
        above = (posixpath.normpath("/".join(["", *folders[:depth], wanted])) for depth in range(len(folders), -1, -1))
        own, *outer = (endings.get(place) for place in above)
        return own or list(filter(is_identity, fitting)) or next(filter(None, outer), fitting)

    def name(self, path: str) -> str:
        """The shortest that means this page alone."""
        stem = stem_of(path)
        if len(self.of(stem)) < 2 or is_identity(path):
            return stem
        endings = self._endings_of(stem)
        return next((ending.lstrip("/") for ending in _endings(path) if endings.get(ending) == [path]), stem)

    def _endings_of(self, stem: str) -> dict[str, list[str]]:
        if stem not in self._endings:
            found = self._endings[stem] = {}
            for path in sorted(self._paths[stem]):
                for ending in _endings(path):
                    found.setdefault(ending, []).append(path)
        return self._endings[stem]


def ending_of(wanted: str) -> str:
    """`../search/restart` gives `search/restart`."""
    return posixpath.normpath(f"/{wanted}").lstrip("/")


def _endings(path: str) -> list[str]:
    """Shortest first. The last is the whole path, which begins with a slash."""
    parts = ["", *place_of(path).split("/")]
    return ["/".join(parts[start:]) for start in reversed(range(len(parts)))]
