"""Read-only access to the team's repositories, each at one pinned commit."""

from relay.code.history import BlameRun, Commit
from relay.code.library import Library
from relay.code.locate.rank import Candidate
from relay.code.owners import Author, Ownership
from relay.code.ranker import Findings
from relay.code.search import Match, Matches
from relay.code.snapshot import Snapshot
from relay.code.sources import Source, name_of
from relay.code.suspects.rank import Strength, Suspect
from relay.code.suspects.scope import Scope
from relay.code.suspects.window import PullRequest
from relay.code.symbols import Definition
from relay.code.tree import Tree

__all__ = [
    "Author",
    "BlameRun",
    "Candidate",
    "Commit",
    "Definition",
    "Findings",
    "Library",
    "Match",
    "Matches",
    "Ownership",
    "PullRequest",
    "Scope",
    "Snapshot",
    "Source",
    "Strength",
    "Suspect",
    "Tree",
    "name_of",
]
