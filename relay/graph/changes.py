"""A write as its caller sees it: who wants it, what it would do, and what it did."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import unified_diff
from typing import Protocol

from relay.core.messages import ActKey
from relay.graph.operations import Create, Operation, apply_all
from relay.graph.pages import Entry, Page, parse
from relay.graph.problems import BadEdit, BrokenPage, Conflict, NoSuchPage, Problem
from relay.graph.repository import Repository, commit_message
from relay.graph.store import Edit


@dataclass(frozen=True)
class Provenance:
    reason: str
    event: str
    act: ActKey
    asked_by: str = ""

    def message(self, undoes: str = "") -> str:
        trailers = {"Event": self.event, "Step": self.act.key, "Asked-by": self.asked_by, "Undoes": undoes}
        return commit_message(self.reason, trailers)


@dataclass(frozen=True)
class Change:
    path: str
    before: Page | None
    after: Page
    diff: str

    @classmethod
    def between(cls, before: Page | None, after: Page) -> "Change":
        path = after.entry.path
        old, new = (page.text.removesuffix("\n").split("\n") if page else [] for page in (before, after))
        return cls(path, before, after, "\n".join(unified_diff(old, new, path, path, n=2, lineterm="")))


@dataclass(frozen=True)
class Written:
    entry: Entry
    commit: str
    """Empty if nothing changed."""
    diff: str


class Readable(Protocol):
    def read(self, path: str) -> bytes | None: ...


def draft(files: Readable, path: str, operations: Sequence[Operation]) -> tuple[Change, Edit]:
    try:
        saved = files.read(path)
        before = None if saved is None else parse(path, saved)
    except BrokenPage as why:
        raise BadEdit(f"A person must repair this page first. {Problem(path, why.line, str(why))}") from None
    creates = bool(operations) and isinstance(operations[0], Create)
    if creates and before:
        raise Conflict(f"{path} already exists: edit it, or choose another name.")
    if not creates and not before:
        raise NoSuchPage(f"{path} was just moved or deleted: search for it, or create it.")
    edited = apply_all(path, saved or b"", operations)
    return Change.between(before, parse_result(path, edited)), Edit(saved, edited)


def written_by(repository: Repository, step: str) -> Written | None:
    for commit in repository.marked("Step", step):
        for path in repository.touched(commit.sha):
            versions = repository.contents([f"{commit.sha}^:{path}", f"{commit.sha}:{path}"])
            before, after = (None if saved is None else parse(path, saved) for saved in versions)
            if after:
                return Written(after.entry, commit.sha, Change.between(before, after).diff)
    return None


def parse_result(path: str, content: bytes) -> Page:
    try:
        return parse(path, content)
    except BrokenPage as why:
        raise BadEdit(f"That would break {path} at line {why.line}. {why}") from None
