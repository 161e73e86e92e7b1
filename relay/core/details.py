"""What an event says beyond its text, by its intent. These are stored: add fields with defaults, and rename none."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import Field

from relay.core.citations import Citation
from relay.core.severity import Severity


@dataclass(frozen=True, kw_only=True)
class Detail:
    task: str = ""
    """The task that the event is for, whatever its surface is bound to."""
    asked: bool = False
    """It reports on work that began with someone addressing Relay."""

    def redacted(self, redact: Callable[[str], str]) -> Self:
        """A detail that holds text from outside is stored without its secrets, as the event's text is."""
        return self


@dataclass(frozen=True, kw_only=True)
class FollowUpDue(Detail):
    follow_up: str
    waiting_for: str = ""
    nudged: bool = False
    action: bool = False


@dataclass(frozen=True, kw_only=True)
class ChoreDue(Detail):
    chore: str
    subject: str
    version: str


@dataclass(frozen=True, kw_only=True)
class Declaration(Detail):
    """With no task, one is made."""

    title: str
    severity: Severity
    private: bool = False
    services: tuple[str, ...] = ()
    summary: str = ""
    origin: str = ""
    """The conversation that it came from, if that is not its event's surface."""
    by_command: bool = False
    """The brain has not seen it, and gets a turn once it is set up."""

    def redacted(self, redact: Callable[[str], str]) -> Self:
        services = tuple(map(redact, self.services))
        return replace(self, title=redact(self.title), services=services, summary=redact(self.summary))


@dataclass(frozen=True, kw_only=True)
class SlashCommand(Detail):
    origin: str
    """Where it was typed. Its event's surface is the sender's DM, since nobody else sees it or its answer."""
    people: tuple[str, ...] = ()
    """The ids of those that it mentions."""


@dataclass(frozen=True, kw_only=True)
class Edited(Detail):
    written: datetime
    """When the message was first sent."""


@dataclass(frozen=True, kw_only=True)
class OverviewDue(Detail):
    channel: str


AlertSeverity: TypeAlias = Literal["critical", "warning", "info", ""]


@dataclass(frozen=True, kw_only=True)
class AlertFacts:
    """What a source says of an alert. Whatever it does not say is empty."""

    name: str = ""
    """Its rule's name, which like alerts share; the title, where the source has no such name."""
    title: str = ""
    severity: AlertSeverity = ""
    service: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    query: str = ""
    """The PromQL expression that fired."""
    runbook_url: str = ""
    started: datetime | None = None
    about: str = ""
    """What its source wrote of it, without labels and links."""
    error_id: str = ""
    """The id of its issue in the error tracker, which has the stack trace."""


@dataclass(frozen=True, kw_only=True)
class AlertState(Detail):
    status: Literal["firing", "resolved"]
    identity: str
    """The same for every episode of one alert."""
    facts: AlertFacts = field(default_factory=AlertFacts)
    incident: str = ""
    """A key for its episode that outlasts a change of identity, as by a new title."""

    def redacted(self, redact: Callable[[str], str]) -> Self:
        texts: dict[str, Any] = {key: redact(text) for key, text in vars(self.facts).items() if isinstance(text, str)}
        # A label's name can be all that shows its value to be a secret.
        labels = (redact(f"{name}={value}").partition("=") for name, value in self.facts.labels.items())
        return replace(self, facts=replace(self.facts, **texts, labels={name: value for name, _, value in labels}))


@dataclass(frozen=True, kw_only=True)
class StormDigest(Detail):
    storm: str
    digest: str
    """Which kind. Like the text and the alerts, it is set when the event is screened."""
    alerts: tuple[AlertFacts, ...] = ()
    """The most severe few that it reports as firing, worst first, and no two alike."""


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
    woken_by: FollowUpDue | None = None
    """So that a nudge which had to wait still counts as one."""


@dataclass(frozen=True, kw_only=True)
class DeferredCall(Detail):
    call: ToolCall
    act: str
    """The key that the call had, and keeps."""
    not_before: float
    wait: float = 0
    """The seconds that the service asked for. More than that is left only if the clock was set back."""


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
