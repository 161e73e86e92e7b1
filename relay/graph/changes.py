"""A write as its caller sees it: who wants it, what it would do, and what it did."""

from dataclasses import dataclass
from difflib import unified_diff

from relay.events import Act
from relay.graph.pages import Entry, Page
from relay.graph.repository import commit_message


@dataclass(frozen=True)
class Provenance:
    reason: str
    event: str
    act: Act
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
