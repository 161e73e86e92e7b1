"""Moving the branch and its files to another commit. Every function blocks.

Git's own checkout lets a reader find a page half written, and after a crash its work looks like hand edits.
"""

import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from relay.core.files import write_whole
from relay.graph.files import Files
from relay.graph.names import is_markdown
from relay.graph.problems import BrokenPage
from relay.graph.repository import Repository

logger = logging.getLogger(__name__)

_ABSENT = "000000"


class _Difference(NamedTuple):
    path: str
    old_mode: str
    mode: str
    old_blob: str
    blob: str

    @property
    def is_plain_page(self) -> bool:
        return is_markdown(self.path) and {self.old_mode, self.mode} <= {_ABSENT, "100644"}


def move(repository: Repository, start: str, end: str) -> list[str]:
    """Gives the Markdown files that differ. A file with an uncommitted edit is left as it is."""
    write_whole(_intent(repository), f"{repository.require_branch()} {start} {end}".encode())
    return _carry_out(repository, repository.require_branch(), start, end)


def finish_move(repository: Repository) -> list[str]:
    if not _intent(repository).exists():
        return []
    branch, start, end = _intent(repository).read_text().split()
    if (repository.branch(), repository.head()) == (branch, start):
        return _carry_out(repository, branch, start, end)
    _intent(repository).unlink()
    return []


def _intent(repository: Repository) -> Path:
    return repository.git_dir / "relay-moving"


def _carry_out(repository: Repository, branch: str, start: str, end: str) -> list[str]:
    rows = repository.paths("diff-tree", "-r", "-z", start, end)
    differences = [_Difference(path, *about[1:].split()[:4]) for about, path in zip(rows[::2], rows[1::2], strict=True)]
    differences.sort(key=lambda each: each.mode != _ABSENT)  # A file that goes may make room for a folder.
    others = _unedited(repository, [each for each in differences if not each.is_plain_page])
    entries = "".join(f"{each.mode} {each.blob}\t{each.path}\0" for each in differences)
    repository.git("update-index", "-z", "--index-info", stdin=os.fsencode(entries))
    for each in others:
        if each.mode == _ABSENT:
            _delete(repository.root / each.path)
    _move_pages(repository, [each for each in differences if each.is_plain_page])
    if paths := "".join(f"{each.path}\0" for each in others if each.mode != _ABSENT):
        repository.git("checkout-index", "--force", "--index", "-z", "--stdin", stdin=os.fsencode(paths), ok=(0, 1))
    repository.git("update-ref", branch, end, start)
    _intent(repository).unlink()
    repository.tidy_after(end)
    return [each.path for each in differences if is_markdown(each.path)]


def _move_pages(repository: Repository, pages: list[_Difference]) -> None:
    files = Files(repository.root)
    for page, content in zip(pages, repository.contents([page.blob for page in pages]), strict=True):
        with suppress(BrokenPage):
            saved = files.read(page.path)
            if not (page.old_mode == _ABSENT if saved is None else repository.blob_id(saved) == page.old_blob):
                continue
            file = repository.root / page.path
            if content is None:
                _delete(file)
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                write_whole(file, content)


def _unedited(repository: Repository, differences: list[_Difference]) -> list[_Difference]:
    if not differences:
        return []
    edited = set(repository.paths("diff", "--name-only", "--no-renames", "-z", "HEAD"))
    new = (each.path for each in differences if each.old_mode == _ABSENT)
    edited.update(path for path in new if (repository.root / path).is_file())
    if kept := sorted(edited.intersection(each.path for each in differences)):
        logger.warning("Changed elsewhere, but left as edited in this folder (see `git diff`): %s", ", ".join(kept))
    return [each for each in differences if each.path not in edited]


def _delete(file: Path) -> None:
    with suppress(IsADirectoryError):  # A submodule.
        file.unlink(missing_ok=True)
    with suppress(OSError):
        file.parent.rmdir()
