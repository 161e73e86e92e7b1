"""Surface keys, and the repositories that Relay may touch."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from relay.core.errors import RelayError
from relay.core.surfaces import Surface

LOGIN = re.compile(r"[A-Za-z0-9][\w-]{0,38}", re.ASCII)
_REPOSITORY = re.compile(rf"{LOGIN.pattern}/(?!\.\.?$)[\w.-]{{1,100}}", re.ASCII)
_SURFACE = re.compile(r"github:pr:([^#]+)#([0-9]{1,9})")


@dataclass(frozen=True)
class Address:
    repository: str
    number: int

    @property
    def surface(self) -> Surface:
        return f"github:pr:{self.repository}#{self.number}"

    @property
    def root(self) -> str:
        return f"/repos/{self.repository}"

    @property
    def pull(self) -> str:
        return f"{self.root}/pulls/{self.number}"

    @property
    def conversation(self) -> str:
        return f"{self.root}/issues/{self.number}/comments"

    def thread(self, first_comment: int) -> str:
        return f"{self.surface}/{first_comment}"


class Repositories:
    """GitHub ignores letter case, so each has one spelling here: the configured one."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = {name.lower(): name for name in names}
        for name in self._names.values():
            if not _REPOSITORY.fullmatch(name):
                raise RelayError(f"{name!r} is not a GitHub repository: write it as owner/name.")

    def __iter__(self) -> Iterator[str]:
        return iter(self._names.values())

    def find(self, name: str) -> str | None:
        return self._names.get(name.lower())

    def require(self, name: str) -> str:
        if known := self.find(name):
            return known
        raise RelayError(f"Relay is not set up for {name} on GitHub. It works in: {', '.join(self) or 'none'}.")

    def address(self, surface: Surface) -> Address:
        if not (parts := _SURFACE.fullmatch(surface)):
            raise RelayError(f"`{surface}` is not a pull request: write it as github:pr:<owner>/<repo>#<number>.")
        return Address(self.require(parts[1]), int(parts[2]))
