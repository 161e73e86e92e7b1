"""What goes into a job, and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

from relay.code import Source


@dataclass(frozen=True, kw_only=True)
class Settings:
    agent: str = ""
    """A shell command. It gets the brief on standard input, and edits its working directory."""
    agent_environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    agent_home: Path | None = None
    """A folder that is copied to be the agent's home, for its own configuration."""
    readable: Sequence[Path] = ()
    """What confined commands may read besides the system's programs."""
    protected: Sequence[str] = ()
    test_network: bool = False
    seconds: float = 1800
    """For the agent, the tests and the repairs together."""
    output_bytes: int = 5_000_000
    diff_bytes: int = 500_000


@dataclass(frozen=True, kw_only=True)
class Job:
    source: Source
    """Where the base is fetched from, and the branch is pushed to."""
    base: str
    """A full commit hash."""
    title: str
    """The commit's subject, for anyone who can read the repository."""
    test: str | None = None


@dataclass(frozen=True)
class ChangedFile:
    path: str
    added: int
    removed: int


@dataclass(frozen=True, kw_only=True)
class Pushed:
    kind: Literal["pushed"] = "pushed"
    branch: str
    commit: str
    files: tuple[ChangedFile, ...]
    tests: Literal["passed", "not run"]
    test_output: str
    repairs: int
    agent_said: str
    """Its own account, which nothing has checked."""
    unresolved: tuple[str, ...]
    confined: bool


@dataclass(frozen=True, kw_only=True)
class Failed:
    kind: Literal["failed"] = "failed"
    reason: str
    evidence: str
    confined: bool


Outcome: TypeAlias = Pushed | Failed


class Failure(Exception):
    """Ends a job as `Failed`."""

    def __init__(self, reason: str, evidence: str = "") -> None:
        super().__init__(reason)
        self.evidence = evidence
