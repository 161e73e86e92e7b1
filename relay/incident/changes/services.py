"""Where a service's code is: by a note, by a setting, or else by its name."""

import asyncio
from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from relay.code import Tree
from relay.code.history import covers
from relay.core.changes import service_key
from relay.graph import LOGIN, Index, Kind
from relay.workspace.config import ServiceSettings

MOST_FOLDERS = 5
_SUFFIXES = ("-service", "service", "-svc")
_SHELVES = frozenset({"services", "apps", "cmd"})
_BORROWED = frozenset({"node_modules", "vendor", "third_party", "test", "tests", "docs", "examples"})
_FOLDERS: WeakKeyDictionary[Tree, dict[str, list[str]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Service:
    name: str
    repository: str = ""
    """Its name in relay.toml. Empty if nothing says which it is."""
    paths: tuple[str, ...] = ()
    """Files, folders and globs. With none, it is the whole repository."""
    owners: tuple[str, ...] = ()
    """Page names, or whatever else the note calls them."""
    note: str = ""
    """The page that describes it."""

    def covers(self, path: str) -> bool:
        return not self.paths or any(covers(pattern, path) for pattern in self.paths)

    def ships(self, touched: Set[str]) -> bool:
        """Whether its deploy brings a commit live, given `services_touched`. What is nobody's goes out with any."""
        return not self.paths or not touched or service_key(self.name) in touched

    @property
    def places(self) -> list[str]:
        """As `Scope.paths` takes them."""
        return ["/".join(filter(None, (self.repository, path))) for path in self.paths or [""] if self.repository]


@dataclass(frozen=True)
class ServiceMap:
    index: Index
    settings: Sequence[ServiceSettings]

    def described(self) -> dict[str, Service]:
        """By `service_key`. A note comes before a setting, field by field."""
        found = {
            service_key(each.name): Service(each.name, each.repository, _paths(each.paths)) for each in self.settings
        }
        for entry in self.index.entries(Kind.NOTE):
            if not (noted := entry.service):
                continue
            for name in noted.names or [entry.stem]:
                known = found.get(service_key(name), Service(name))
                repository, paths = noted.repository or known.repository, _paths(noted.paths) or known.paths
                owners = tuple(map(self._owner, noted.owners))
                found[service_key(name)] = Service(name, repository, paths, owners, entry.name)
        return found

    def _owner(self, written: str) -> str:
        page = self.index.person_for(LOGIN, written[1:]) if written.startswith("@") else self.index.get(written)
        return page.name if page else written

    async def find(self, name: str, trees: Sequence[Tree]) -> Service:
        return (await self.find_all([name], trees))[name]

    async def find_all(self, names: Sequence[str], trees: Sequence[Tree]) -> dict[str, Service]:
        described = self.described()
        return await asyncio.to_thread(
            lambda: {name: _placed(described.get(service_key(name), Service(name)), trees) for name in names}
        )


def services_touched(paths: Sequence[str], services: Sequence[Service]) -> set[str]:
    """By `service_key`. Beside `services/cart`, `services/mail` is taken for a service, even if none is known there."""
    divided = [service for service in services if service.paths]
    touched = {service_key(service.name) for service in divided if any(map(service.covers, paths))}
    homes = (own.rpartition("/") for service in divided for own in service.paths)
    shelves = {parent for parent, _, _ in homes if parent.rpartition("/")[2] in _SHELVES}
    inner = (path.removeprefix(f"{shelf}/") for shelf in shelves for path in paths if covers(shelf, path))
    return touched or {service_key(path.partition("/")[0]) for path in inner if "/" in path}


def repository_called(name: str, trees: Sequence[Tree]) -> Tree | None:
    """By its name in relay.toml, or as its host has it: `owner/name`, or an address."""
    tail = "/" + name.strip("/").removesuffix(".git").casefold()
    hosted = (tree for tree in trees if tree.history.website and f"/{tree.history.website.url}".lower().endswith(tail))
    named = (tree for tree in trees if service_key(tree.name) == service_key(tail.rpartition("/")[2]))
    return (next(hosted, None) or next(named, None)) if name else None


def _paths(written: Sequence[str]) -> tuple[str, ...]:
    paths = (path.strip().removeprefix("./").strip("/") for path in written)
    return tuple(path for path in paths if path not in ("", "."))


def _placed(service: Service, trees: Sequence[Tree]) -> Service:
    if service.repository:
        tree = repository_called(service.repository, trees)
        return replace(service, repository=tree.name) if tree else service
    stem = _stem(service.name)
    alike = (tree for tree in trees if _stem(tree.name) == stem)
    if tree := repository_called(service.name, trees) or next(alike, None):
        return replace(service, repository=tree.name)
    if service.paths:
        holders = [tree for tree in trees if any(map(service.covers, tree.entries))]
    else:
        holders = [tree for tree in trees if stem in _folders_by_name(tree)]
    if len(holders) == 1:
        paths = service.paths or tuple(_folders_by_name(holders[0])[stem][:MOST_FOLDERS])
        return replace(service, repository=holders[0].name, paths=paths)
    return service


def _stem(name: str) -> str:
    """`cartservice` and `cart-svc` are kept in `cart/`, and the other way round."""
    key = service_key(name)
    return next((key.removesuffix(end) for end in _SUFFIXES if key.endswith(end) and key != end), key)


def _folders_by_name(tree: Tree) -> dict[str, list[str]]:
    """The outermost first."""
    if tree in _FOLDERS:
        return _FOLDERS[tree]
    found: dict[str, list[str]] = {}
    for folder in sorted(tree.folders - {""}, key=lambda folder: (folder.count("/"), folder)):
        if _BORROWED.isdisjoint(folder.split("/")[:-1]):
            namesakes = found.setdefault(_stem(folder.rpartition("/")[2]), [])
            if not any(covers(outer, folder) for outer in namesakes[:MOST_FOLDERS]):
                namesakes.append(folder)
    _FOLDERS[tree] = found
    return found
