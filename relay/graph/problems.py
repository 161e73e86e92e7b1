"""What can be wrong with a page, or with a request about one."""

from collections.abc import Collection
from dataclasses import dataclass

from relay.core.errors import RelayError, Transient


@dataclass(frozen=True, order=True)
class Problem:
    path: str
    line: int
    message: str
    warning: bool = False
    """The page may well be meant as it is, so this fails no check and refuses no write."""

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {'Warning: ' * self.warning}{self.message}"


def wait_for(problems: Collection[Problem]) -> None:
    """Put off a change to the workspace for as long as a person has one of these to mend."""
    if problems:
        raise Transient(" ".join(["The graph waits for a person.", *map(str, sorted(problems)[:3])]))


class BrokenPage(RelayError):
    """The text cannot be read as a page."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


class NoSuchPage(RelayError):
    pass


class BadEdit(RelayError):
    """The operation does not fit the page, or would break it."""


class Conflict(RelayError):
    """Someone else got there first: a name, surface or id is taken, or the lines have changed since."""
