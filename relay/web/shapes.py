"""What the API takes and gives. The OpenAPI document is made from these."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, StringConstraints

from relay.core import limits
from relay.graph import Kind

Limit = Annotated[int, Field(ge=1, le=500, description="How many items")]
After = Annotated[str, Field(description="The `next` of the previous answer")]


class Asked(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class Given(BaseModel):
    model_config = ConfigDict(from_attributes=True, defer_build=True)


class Submission(Asked):
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.MESSAGE_CHARS)] = (
        Field(description="What happened, as Markdown")
    )
    source: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,40}$")] = Field(
        default="script", description="A name for the sender, such as `deploy`"
    )
    task: str | None = Field(default=None, description="The task that the event belongs to")


class TaskQuery(Asked):
    status: str = Field(
        default="", description="Only tasks with this status; `open` for all that are not closed or merged"
    )
    after: After = ""
    limit: Limit = 100


class PageQuery(Asked):
    kind: Kind | None = None
    after: After = ""
    limit: Limit = 100


class DecisionQuery(Asked):
    kind: Annotated[str, StringConstraints(pattern=r"^[a-z_]{1,40}$")] | None = Field(
        default=None, description="Only lines of this kind, such as `post`"
    )
    before: Annotated[int, Field(ge=1)] | None = Field(default=None, description="The `next` of the previous answer")
    limit: Limit = 100


class ReportQuery(Asked):
    days: Annotated[int, Field(ge=1, le=limits.REPORT_DAYS)] | None = Field(
        default=None, description="Only incidents that began in so many days before now"
    )
    format: Literal["json", "csv"] = "json"


class Failure(Given):
    error: str = Field(description="What is wrong, and how to recover")


class Receipt(Given):
    id: str = Field(description="The event's id, for `/v1/turns/{id}`")
    duplicate: bool


class Summary(Given):
    name: str
    kind: Kind
    title: str
    status: str
    summary: str


class FollowUp(Given):
    due: datetime
    note: str = Field(validation_alias=AliasChoices("note", "what"))
    waiting_for: str = Field(
        validation_alias=AliasChoices("waiting_for", "owner"), description="Who owes it. Empty for Relay"
    )


class Task(Summary):
    surfaces: list[str]
    merged_into: str
    follow_ups: list[FollowUp] = Field(
        validation_alias=AliasChoices("follow_ups", "deadlines"), description="The open commitments that have a date"
    )


class Page(Summary):
    path: str
    text: str = Field(description="The file, with its front matter")
    links: dict[str, str] = Field(description="The pages that it links to, each with the link's reason")
    backlinks: dict[str, str]


class Decision(Given):
    """A line of the decision log. Its other fields depend on its kind."""

    model_config = ConfigDict(extra="allow")
    seq: int
    at: str
    kind: str


class Tasks(Given):
    items: list[Task]
    next: str | None


class Pages(Given):
    items: list[Summary]
    next: str | None


class Decisions(Given):
    items: list[Decision]
    next: int | None
