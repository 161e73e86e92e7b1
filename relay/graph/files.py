"""The pages on disk. No symbolic link is ever followed."""

# ruff: noqa: PTH112, PTH114

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from relay.graph.names import GRAPH, is_markdown
from relay.graph.pages import FILE_BYTES, TOO_LARGE
from relay.graph.problems import BrokenPage

_LINKED = "This is a symbolic link or lies behind one, and Relay follows none: put the page itself here."


class Files:
    """Paths are relative to the workspace. They stay strings, since pathlib would double the time to load a graph."""

    def __init__(self, root: Path) -> None:
        self._root = f"{root}/"

    def read(self, path: str) -> bytes | None:
        """None if there is no such file."""
        if self._behind_link(path):
            raise BrokenPage(1, _LINKED)
        return self.read_found(path)

    def read_found(self, path: str) -> bytes | None:
        """Read a path that `under` gave, and so leads through no linked folder."""
        try:
            descriptor = os.open(self._root + path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            why = _LINKED if self._is_link(path) else f"The page cannot be opened ({error.strerror}): check its rights."
            raise BrokenPage(1, why) from None
        try:
            status = os.fstat(descriptor)
            if status.st_size > FILE_BYTES:
                raise BrokenPage(1, TOO_LARGE)
            return os.read(descriptor, status.st_size) if stat.S_ISREG(status.st_mode) else None
        finally:
            os.close(descriptor)

    def under(self, place: str) -> Iterator[str]:
        """The Markdown files at or below a path, and the linked folders, which are there to be reported."""
        if self._behind_link(place):
            return
        if os.path.isdir(self._root + place):
            yield from [place] if self._is_link(place) else self._walk(place)
        elif is_markdown(place) and os.path.lexists(self._root + place):
            yield place

    def attachments(self) -> set[str]:
        """The other files in the graph, which a page can embed or link to."""
        files = () if self._is_link(GRAPH) else self._children(GRAPH)
        return {path for path, _ in files if not is_markdown(path)}

    def _walk(self, folder: str) -> Iterator[str]:
        for path, child in self._children(folder):
            if is_markdown(path) or (child.is_symlink() and os.path.isdir(child)):
                yield path

    def _children(self, folder: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(self._root + folder) as children:
            for child in children:
                path = f"{folder}/{child.name}"
                if child.name.startswith("."):
                    continue
                if child.is_dir(follow_symlinks=False):
                    yield from self._children(path)
                else:
                    yield path, child

    def _behind_link(self, path: str) -> bool:
        while path := path.rpartition("/")[0]:
            if self._is_link(path):
                return True
        return False

    def _is_link(self, path: str) -> bool:
        return os.path.islink(self._root + path)
