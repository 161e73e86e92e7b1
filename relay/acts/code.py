"""The acts on code: a review, and the three that make a fix."""

from dataclasses import dataclass

from relay.acts.act import Act, Render
from relay.core.events import Event
from relay.core.messages import ActKey, Links, Posted
from relay.core.platforms import Inbox
from relay.core.pulls import CodeHost, GitRemote, LineComment, PullRequest, Side
from relay.engine.journal import Batch
from relay.workspace.config import ActKind


@dataclass(frozen=True, kw_only=True)
class Remark:
    path: str
    line: int
    side: Side
    markdown: str


@dataclass(frozen=True, kw_only=True)
class Review(Act[CodeHost, Posted]):
    kind = ActKind.SEND_MESSAGE
    content = ("summary", "remarks")

    head: str
    summary: str
    remarks: list[Remark]

    async def perform(self, via: CodeHost, key: ActKey, render: Render) -> Posted:
        comments = [
            LineComment(path=one.path, line=one.line, side=one.side, body=render(one.markdown, Links.TITLES))
            for one in self.remarks
        ]
        return await via.review(self.surface, self.head, render(self.summary, Links.TITLES), comments, key)

    def log(self, receipt: Posted, batch: Batch) -> None:
        remarks = (f"{one.path}:{one.line}: {one.markdown}" for one in self.remarks)
        batch.log("post", surface=self.surface, url=receipt.url, text="\n\n".join([self.summary, *remarks]))


@dataclass(frozen=True, kw_only=True)
class StartFix(Act[Inbox, None]):
    """The job runs as an event of its own, outside the turn."""

    kind = ActKind.FIX

    job: Event

    async def perform(self, via: Inbox, key: ActKey, render: Render) -> None:
        await via.accept(self.job)


@dataclass(frozen=True, kw_only=True)
class Push(Act[GitRemote, None]):
    kind = ActKind.FIX

    commit: str
    branch: str

    async def perform(self, via: GitRemote, key: ActKey, render: Render) -> None:
        await via.push(self.commit, self.branch)


@dataclass(frozen=True, kw_only=True)
class OpenDraft(Act[CodeHost, PullRequest]):
    kind = ActKind.FIX
    content = ("title", "body")

    repository: str
    branch: str
    base: str | None
    title: str
    body: str

    async def perform(self, via: CodeHost, key: ActKey, render: Render) -> PullRequest:
        return await via.open_draft(
            self.repository, self.branch, self.base, self.title, render(self.body, Links.TITLES)
        )

    def log(self, receipt: PullRequest, batch: Batch) -> None:
        batch.log("post", surface=receipt.surface, url=receipt.url, text=self.body)
