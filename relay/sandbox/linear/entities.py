"""What a Linear workspace holds. Attributes are the schema's fields, in snake case."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

SITE = "https://linear.app/sandbox"
PRIORITIES = ("none", "urgent", "high", "medium", "low")


@dataclass(kw_only=True, eq=False)
class Entity:
    id: str
    created_at: datetime


@dataclass(kw_only=True, eq=False)
class User(Entity):
    name: str
    display_name: str
    email: str
    title: str | None = None
    timezone: str | None = None
    guest: bool = False
    app: bool = False
    external: bool = False
    """No user of the workspace: someone who writes through a synced thread."""
    supports_agent_sessions: bool = False

    @property
    def url(self) -> str:
        return f"{SITE}/profiles/{self.display_name}"

    def mentioned_in(self, markdown: str) -> bool:
        prose = re.sub(r"(`+).*?(?<!`)\1(?!`)", "", markdown, flags=re.DOTALL)
        mention = rf"({re.escape(self.url)}|(?<![\w/])@{re.escape(self.display_name)})(?![\w-]|\.\w)"
        return bool(re.search(mention, prose, re.IGNORECASE))


@dataclass(kw_only=True, eq=False)
class State(Entity):
    name: str
    type: str
    position: float


@dataclass(kw_only=True, eq=False)
class Team(Entity):
    key: str
    name: str
    visibility: str
    next_number: int
    states: list[State]
    members: list[User] = field(default_factory=list)


@dataclass(kw_only=True, eq=False)
class Label(Entity):
    name: str
    team: Team | None
    is_group: bool = False


@dataclass(kw_only=True, eq=False)
class HistoryEntry(Entity):
    actor: User | None
    from_state_id: str | None = None
    to_state_id: str | None = None
    from_title: str | None = None
    to_title: str | None = None
    from_team_id: str | None = None
    to_team_id: str | None = None
    updated_description: bool | None = None
    from_priority: int | None = None
    to_priority: int | None = None
    from_due_date: str | None = None
    to_due_date: str | None = None
    from_assignee_id: str | None = None
    to_assignee_id: str | None = None
    from_delegate: User | None = None
    to_delegate: User | None = None
    added_labels: list[Label] | None = None
    removed_labels: list[Label] | None = None
    bot_actor: None = None

    @property
    def updated_at(self) -> datetime:
        return self.created_at

    @property
    def added_label_ids(self) -> list[str] | None:
        return [label.id for label in self.added_labels or ()] or None

    @property
    def removed_label_ids(self) -> list[str] | None:
        return [label.id for label in self.removed_labels or ()] or None


@dataclass(kw_only=True, eq=False)
class Issue(Entity):
    team: Team
    number: int
    title: str
    state: State
    updated_at: datetime
    description: str | None = None
    priority: int = 0
    due_date: str | None = None
    creator: User | None = None
    assignee: User | None = None
    delegate: User | None = None
    labels: list[Label] = field(default_factory=list)
    previous_identifiers: list[str] = field(default_factory=list)
    shared_with_users: list[User] = field(default_factory=list)
    comments: list["Comment"] = field(default_factory=list, repr=False)
    history: list[HistoryEntry] = field(default_factory=list, repr=False)
    external_user_creator: None = None

    @property
    def identifier(self) -> str:
        return f"{self.team.key}-{self.number}"

    key = identifier

    @property
    def url(self) -> str:
        return f"{SITE}/issue/{self.identifier}"

    @property
    def priority_name(self) -> str:
        return PRIORITIES[self.priority]

    @property
    def shared_access(self) -> dict[str, list[User]]:
        return {"sharedWithUsers": self.shared_with_users}


@dataclass(kw_only=True, eq=False)
class Comment(Entity):
    issue: Issue = field(repr=False)
    body: str
    author: User | None
    """None for an integration, and for Linear itself."""
    parent: "Comment | None" = None
    edited_at: datetime | None = None
    external_thread: dict[str, str] | None = None
    agent_session: "Session | None" = field(default=None, repr=False)
    synced_with: None = None
    is_artificial_agent_session_root: bool = False

    @property
    def url(self) -> str:
        return f"{self.issue.url}#comment-{self.id[:8]}"

    @property
    def updated_at(self) -> datetime:
        return self.edited_at or self.created_at

    @property
    def parent_id(self) -> str | None:
        return self.parent.id if self.parent else None

    @property
    def user(self) -> User | None:
        return self.author if self.author and not self.author.external else None

    @property
    def external_user(self) -> User | None:
        return self.author if self.author and self.author.external else None

    @property
    def bot_actor(self) -> dict[str, str] | None:
        return None if self.author else {"name": "Integration"}


@dataclass(kw_only=True, eq=False)
class Session(Entity):
    issue: Issue = field(repr=False)
    app_user: User
    creator: User | None
    comment: Comment
    source_comment: Comment | None = None
    status: str = "pending"


@dataclass(kw_only=True, eq=False)
class Activity(Entity):
    session: Session = field(repr=False)
    user: User
    content: dict[str, Any]
    signal: str | None = None
    source_comment: Comment | None = None

    @property
    def type(self) -> str:
        return str(self.content["type"])

    @property
    def body(self) -> str:
        return str(self.content.get("body", ""))


@dataclass(kw_only=True, eq=False)
class Reaction(Entity):
    emoji: str
    target: Issue | Comment


@dataclass(frozen=True, kw_only=True)
class Post:
    """Something that Relay said: a comment, or a response in an agent session."""

    comment: Comment = field(repr=False)
    session: Session | None = field(repr=False)
    issue: str
    """The issue's key at the time."""
    at: datetime
    body: str
    pinged: tuple[User, ...]

    @property
    def readable(self) -> str:
        """The body as Linear shows it: mentions by name, and no escapes."""
        text = re.sub(rf"{re.escape(SITE)}/profiles/", "@", self.body).replace("\N{ZERO WIDTH SPACE}", "")
        return re.sub(r"(`+).*?\1|\\([^\w\s]|_)", lambda match: match[2] or match[0], text, flags=re.DOTALL)
