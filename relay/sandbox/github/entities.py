"""What the GitHub stand-in holds, and how GitHub writes each thing."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from relay.sandbox.github.storage import Storage
from relay.sandbox.standin import Json

WEB = "https://github.example.com"


def _time(moment: datetime | None) -> str | None:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}" if moment else None


def user_json(login: str) -> Json:
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


@dataclass(eq=False)
class Repository:
    name: str
    storage: Storage
    default_branch: str
    private: bool
    members: set[str]
    pulls: list["Pull"] = field(default_factory=list)

    def json(self) -> Json:
        return {"full_name": self.name, "private": self.private, "default_branch": self.default_branch}


@dataclass(eq=False, kw_only=True)
class Pull:
    repository: Repository = field(repr=False)
    number: int
    author: str
    title: str
    body: str
    branch: str
    base: str
    head: str
    base_commit: str
    draft: bool
    created: datetime
    updated: datetime
    closed: datetime | None = None
    merged_by: str | None = None
    merge_commit: str | None = None
    comments: list["Comment"] = field(default_factory=list)
    """Those of the conversation and those on lines."""
    reviews: list["Review"] = field(default_factory=list)

    @property
    def surface(self) -> str:
        return f"github:pr:{self.repository.name}#{self.number}"

    @property
    def url(self) -> str:
        return f"{WEB}/{self.repository.name}/pull/{self.number}"

    def json(self) -> Json:
        return {
            "number": self.number,
            "title": self.title,
            "body": self.body or None,
            "html_url": self.url,
            "state": "closed" if self.closed else "open",
            "draft": self.draft,
            "user": user_json(self.author),
            "head": {"ref": self.branch, "sha": self.head},
            "base": {"ref": self.base, "sha": self.base_commit},
            "created_at": _time(self.created),
            "updated_at": _time(self.updated),
            "closed_at": _time(self.closed),
            "merged": bool(self.merged_by),
            "merged_at": _time(self.closed) if self.merged_by else None,
            "merged_by": user_json(self.merged_by) if self.merged_by else None,
            "merge_commit_sha": self.merge_commit,
        }


@dataclass(frozen=True)
class Spot:
    path: str
    line: int
    side: str = "RIGHT"


@dataclass(eq=False)
class Comment:
    id: int
    pull: Pull = field(repr=False)
    author: str
    body: str
    created: datetime
    spot: Spot | None = None
    reply_to: int | None = None
    reactions: set[str] = field(default_factory=set)

    def json(self) -> Json:
        anchor = f"discussion_r{self.id}" if self.spot else f"issuecomment-{self.id}"
        common = {"id": self.id, "body": self.body, "user": user_json(self.author), "created_at": _time(self.created)}
        reply = {"in_reply_to_id": self.reply_to} if self.reply_to else {}
        return common | {"html_url": f"{self.pull.url}#{anchor}"} | (vars(self.spot) if self.spot else {}) | reply


@dataclass(eq=False)
class Review:
    id: int
    pull: Pull = field(repr=False)
    author: str
    body: str
    submitted: datetime
    state: str
    """In capitals, as the API has it. Webhooks use lower case."""

    def json(self) -> Json:
        return {
            "id": self.id,
            "body": self.body,
            "user": user_json(self.author),
            "state": self.state,
            "submitted_at": _time(self.submitted),
            "html_url": f"{self.pull.url}#pullrequestreview-{self.id}",
        }
