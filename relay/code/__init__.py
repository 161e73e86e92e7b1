"""Read-only access to the team's repositories, each at one pinned commit."""

from relay.code.history import BlameRun, Commit
from relay.code.library import Library
from relay.code.locate.rank import Candidate
from relay.code.owners import Author, Ownership
from relay.code.search import Match, Matches
from relay.code.snapshot import Snapshot
from relay.code.sources import Source, name_of
from relay.code.tree import Tree

__all__ = [
    "Author",
    "BlameRun",
    "Candidate",
    "Commit",
    "Library",
    "Match",
    "Matches",
    "Ownership",
    "Snapshot",
    "Source",
    "Tree",
    "name_of",
]
