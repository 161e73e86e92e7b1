"""The acts on an issue tracker, a pager, a status page and an MCP server."""

from dataclasses import dataclass
from typing import Any

from relay.acts.act import Act, Render
from relay.core.issues import Issue, IssueChange, Tracker
from relay.core.messages import ActKey, Links
from relay.core.platforms import Paged, Pager, Toolbox
from relay.core.status_page import PublicIncident, PublicUpdate, StatusPage
from relay.engine.journal import Batch
from relay.workspace.config import ActKind


@dataclass(frozen=True, kw_only=True)
class CreateIssue(Act[Tracker, Issue]):
    kind = ActKind.EDIT_ISSUE
    content = ("title", "description")

    team: str | None
    title: str
    description: str
    links: Links
    change: IssueChange

    async def perform(self, via: Tracker, key: ActKey, render: Render) -> Issue:
        return await via.create_issue(self.team, self.title, render(self.description, self.links), self.change, key)

    def log(self, receipt: Issue, batch: Batch) -> None:
        batch.log("issue", surface=receipt.surface, url=receipt.url, text=f"Created: {receipt.title}")


@dataclass(frozen=True, kw_only=True)
class UpdateIssue(Act[Tracker, Issue]):
    kind = ActKind.EDIT_ISSUE

    issue: str
    change: IssueChange
    summary: str
    """The change in words, for the log."""

    async def perform(self, via: Tracker, key: ActKey, render: Render) -> Issue:
        return await via.update_issue(self.issue, self.change)

    def log(self, receipt: Issue, batch: Batch) -> None:
        batch.log("issue", surface=receipt.surface, url=receipt.url, text=f"Updated: {self.summary}")


@dataclass(frozen=True, kw_only=True)
class RewordIssue(UpdateIssue):
    """An update that also has words, which outsiders may be able to read."""

    content = ("title", "description", "summary")

    title: str | None
    description: str | None
    links: Links

    async def perform(self, via: Tracker, key: ActKey, render: Render) -> Issue:
        description = None if self.description is None else render(self.description, self.links)
        return await via.update_issue(self.issue, self.change, self.title, description)


@dataclass(frozen=True, kw_only=True)
class PagePerson(Act[Pager, Paged]):
    kind = ActKind.PAGE
    content = ("text",)

    email: str
    text: str
    requester: str

    async def perform(self, via: Pager, key: ActKey, render: Render) -> Paged:
        title = self.text.strip().splitlines()[0][:200]
        return await via.page(self.email, title, self.text, key, requester=self.requester)

    def log(self, receipt: Paged, batch: Batch) -> None:
        batch.log("issue", surface=receipt.surface, url=receipt.url, text=f"Paged {self.email}: {self.text}")


@dataclass(frozen=True, kw_only=True)
class Publish(Act[StatusPage, PublicIncident]):
    kind = ActKind.TELL_CUSTOMERS
    content = ("update",)

    update: PublicUpdate

    async def perform(self, via: StatusPage, key: ActKey, render: Render) -> PublicIncident:
        return await via.post_update(self.update, key)

    def log(self, receipt: PublicIncident, batch: Batch) -> None:
        text = f"Told customers ({self.update.stage}): {self.update.text}"
        batch.log("issue", surface=f"statuspage:incident:{receipt.id}", url=receipt.url, text=text)


@dataclass(frozen=True, kw_only=True)
class CallTool(Act[Toolbox, str]):
    kind = ActKind.OUTSIDE_TOOL
    content = ("arguments",)
    repeatable = False

    tool: str
    arguments: dict[str, Any]

    async def perform(self, via: Toolbox, key: ActKey, render: Render) -> str:
        return await via.call(self.tool, self.arguments)
