"""The parts of GitHub's objects that Relay reads. Webhooks and the REST API share them."""

from typing import Annotated, Any

from pydantic import AwareDatetime, BaseModel, BeforeValidator


class User(BaseModel):
    login: str
    name: str | None = None
    email: str | None = None


Text = Annotated[str, BeforeValidator(lambda text: "" if text is None else text)]
Author = Annotated[User, BeforeValidator(lambda user: user or {"login": "ghost"})]
"""A deleted account leaves null."""


class Repository(BaseModel):
    full_name: str
    private: bool
    default_branch: str


class Branch(BaseModel):
    ref: str
    sha: str


class Pull(BaseModel):
    number: int
    title: str
    body: Text
    html_url: str
    state: str
    draft: bool = False
    user: Author
    head: Branch
    base: Branch
    created_at: AwareDatetime
    updated_at: AwareDatetime
    closed_at: AwareDatetime | None = None
    merged_at: AwareDatetime | None = None
    merged_by: User | None = None
    merge_commit_sha: str | None = None
    changed_files: int = 0


class Issue(BaseModel):
    number: int
    pull_request: dict[str, Any] | None = None


class Comment(BaseModel):
    id: int
    body: Text
    html_url: str
    user: Author
    created_at: AwareDatetime
    path: str | None = None
    """Only in a review thread."""
    line: int | None = None
    in_reply_to_id: int | None = None


class Review(BaseModel):
    id: int
    body: Text
    html_url: str
    user: Author
    state: str
    submitted_at: AwareDatetime | None = None


class File(BaseModel):
    filename: str
    status: str
    changes: int
    patch: str | None = None
    previous_filename: str | None = None


class Delivery(BaseModel):
    action: str
    repository: Repository
    sender: User


class PullDelivery(Delivery):
    pull_request: Pull


class ReviewDelivery(PullDelivery):
    review: Review


class ReviewCommentDelivery(PullDelivery):
    comment: Comment


class CommentDelivery(Delivery):
    issue: Issue
    comment: Comment


class Deployment(BaseModel):
    id: int
    sha: str
    ref: Text = ""
    environment: Text = ""
    description: Text = ""
    creator: User | None = None
    payload: Any = None
    """Whatever its creator put there."""


class DeploymentStatus(BaseModel):
    state: str
    created_at: AwareDatetime
    environment: Text = ""
    log_url: Text = ""
    target_url: Text = ""


class DeploymentDelivery(Delivery):
    deployment: Deployment
    deployment_status: DeploymentStatus


class Release(BaseModel):
    id: int
    tag_name: str
    name: Text = ""
    html_url: str
    prerelease: bool = False
    published_at: AwareDatetime | None = None


class ReleaseDelivery(Delivery):
    release: Release


class Run(BaseModel):
    id: int
    run_attempt: int = 1
    name: Text = ""
    path: Text = ""
    display_title: Text = ""
    event: Text = ""
    conclusion: Text = ""
    head_branch: Text = ""
    head_sha: str
    html_url: str
    updated_at: AwareDatetime


class RunDelivery(Delivery):
    workflow_run: Run
