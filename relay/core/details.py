"""What an event says beyond its text, by its intent. These are stored: add fields with defaults, and rename none."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from relay.core.citations import Citation


@dataclass(frozen=True, kw_only=True)
class Detail:
    task: str = ""
    """The task that the event is for, whatever its surface is bound to."""
    asked: bool = False
    """It reports on work that began with someone addressing Relay."""


@dataclass(frozen=True, kw_only=True)
class FollowUpDue(Detail):
    follow_up: str
    waiting_for: str = ""
    nudged: bool = False


@dataclass(frozen=True, kw_only=True)
class OverviewDue(Detail):
    channel: str


@dataclass(frozen=True, kw_only=True)
class AlertState(Detail):
    status: Literal["firing", "resolved"]
    identity: str
    """The same for every episode of one alert."""


@dataclass(frozen=True, kw_only=True)
class StormDigest(Detail):
    storm: str
    digest: str


@dataclass(frozen=True, kw_only=True)
class PullChange(Detail):
    action: str
    """`opened`, `edited`, `pushed`, `ready`, `reopened`, `closed` or `merged`."""
    head: str
    draft: bool
    issues: tuple[str, ...] = ()
    """The issue keys that the pull request names."""
    merge_commit: str | None = None


@dataclass(frozen=True)
class ToolCall:
    """Stored, it can run later with no model: after an approval, or when its service is back."""

    tool: str
    arguments: dict[str, Any]
    granted: list[str] = field(default_factory=list)
    reads: list[Citation] = field(default_factory=list)
    recipients: Annotated[list[str], Field(alias="told")] = field(default_factory=list)
    began: datetime | None = None
    task: str = ""


@dataclass(frozen=True, kw_only=True)
class DeferredCall(Detail):
    call: ToolCall
    act: str
    """The key that the call had, and keeps."""
    not_before: float


@dataclass(frozen=True)
class FixOrder:
    task: str
    source: str
    """The repository's name in relay.toml."""
    repository: str
    """Its name on the code host."""
    base: str
    title: str
    brief: str
    context: str = ""
    """From the task's page."""
    revert: str = ""
    public: bool = False

    @property
    def kind(self) -> str:
        return "revert" if self.revert else "fix"

    @property
    def plain_title(self) -> str:
        """It says nothing that the graph knows."""
        return f"Revert {self.revert[:10]}" if self.revert else "Proposed fix"


@dataclass(frozen=True, kw_only=True)
class FixOrdered(Detail):
    order: FixOrder


@dataclass(frozen=True, kw_only=True)
class FixEnded(Detail):
    ends_job: bool
