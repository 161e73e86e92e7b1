"""The parts of Linear's webhook payloads that Relay reads. Other fields and unknown values pass."""

from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, StrictFloat
from pydantic.alias_generators import to_camel

# Bounded, so that arithmetic on a date cannot overflow.
Moment = Annotated[AwareDatetime, Field(ge=datetime(1970, 1, 1, tzinfo=UTC), lt=datetime(9000, 1, 1, tzinfo=UTC))]

_PLACEHOLDER = "This thread is for an agent session"


class Payload(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, frozen=True, defer_build=True)


class Envelope(Payload):
    type: str
    action: str = ""
    webhook_timestamp: StrictFloat
    created_at: Moment | None = None
    url: str | None = None


class Named(Payload):
    id: str = ""
    name: str = ""


class Actor(Named):
    type: str = "user"


class IssueRef(Payload):
    id: str
    identifier: str | None = None
    """Older payloads have none."""
    previous_identifiers: list[str] = []
    title: str = ""
    description: str | None = None
    url: str = ""


class IssueFields(Payload):
    """The fields whose changes matter. In `updatedFrom`, one that is present has changed, even if it was null."""

    title: str | None = None
    description: str | None = None
    priority: float | None = None
    due_date: str | None = None
    state_id: str | None = None
    assignee_id: str | None = None
    delegate_id: str | None = None
    team_id: str | None = None
    label_ids: list[str] | None = None


class IssueData(IssueFields):
    id: str
    identifier: str
    previous_identifiers: list[str] = []
    url: str = ""
    state: Named | None = None
    assignee: Named | None = None
    delegate: Named | None = None
    labels: list[Named] = []
    creator_id: str | None = None
    external_user_creator_id: str | None = None
    created_at: Moment | None = None
    updated_at: Moment | None = None


class IssueEvent(Envelope):
    actor: Actor | None = None
    data: IssueData
    updated_from: IssueFields | None = None


class CommentData(Payload):
    id: str
    body: str = ""
    issue_id: str | None = None
    issue: IssueRef | None = None
    parent_id: str | None = None
    user_id: str | None = None
    external_user_id: str | None = None
    bot_actor: Any = None
    synced_with: Any = None
    is_artificial_agent_session_root: bool | None = None
    created_at: Moment | None = None
    updated_at: Moment | None = None
    edited_at: Moment | None = None

    @property
    def placeholder(self) -> bool:
        """Linear wrote it, to root a session's thread. Not every webhook says so: inspection then asks the API."""
        if self.is_artificial_agent_session_root is None:
            return not self.user_id and self.body.startswith(_PLACEHOLDER)
        return self.is_artificial_agent_session_root


class CommentEvent(Envelope):
    actor: Actor | None = None
    data: CommentData
    updated_from: dict[str, Any] | None = None


class SessionData(Payload):
    id: str
    issue_id: str | None = None
    issue: IssueRef | None = None
    comment_id: str | None = None
    comment: CommentData | None = None
    source_comment_id: str | None = None
    creator_id: str | None = None
    creator: Named | None = None
    created_at: Moment | None = None

    @property
    def root(self) -> str:
        """The comment that its thread hangs from."""
        return self.comment_id or (self.comment.id if self.comment else "")

    @property
    def opener(self) -> str:
        """The comment that mentioned Relay. There is none when the issue itself was delegated, or holds the mention."""
        generated = self.comment and self.comment.placeholder
        return self.source_comment_id or ("" if generated else self.root)


class Content(Payload):
    body: str = ""


class ActivityData(Payload):
    id: str
    content: Content = Field(default_factory=Content)
    signal: str | None = None
    source_comment_id: str | None = None
    user_id: str | None = None
    created_at: Moment | None = None


class SessionEvent(Envelope):
    agent_session: SessionData
    agent_activity: ActivityData | None = None
