"""What people and the API can do on the GitHub stand-in. Each act delivers its signed webhooks, once."""

import asyncio
import itertools
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import orjson

from relay.core.background import Background
from relay.core.clock import Clock
from relay.sandbox.github.entities import Comment, Pull, Repository, Review, Spot, user_json
from relay.sandbox.github.storage import Storage
from relay.sandbox.standin import Json, post_webhook, signature

LOGIN = "relay-bot"
WEBHOOK_SECRET = "sandbox-github-webhook-secret"
_ANSWER_SECONDS = 10


@dataclass(eq=False)
class Delivery:
    event: str
    payload: Json
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    statuses: list[int | None] = field(default_factory=list)
    """One per try. None is no answer."""


class Hub:
    def __init__(self, clock: Clock) -> None:
        self.webhook_url: str | None = None
        """While None, deliveries are only recorded. As on GitHub, nothing is sent again unasked."""
        self.deliveries: list[Delivery] = []
        self.repositories: dict[str, Repository] = {}
        self._clock = clock
        self._ids = itertools.count(1001)
        self._sending = Background()
        self._in_order = asyncio.Lock()

    async def add_repository(
        self, name: str, source: Path, folder: Path, *, members: Iterable[str] = (), private: bool = True
    ) -> Repository:
        """`folder` becomes a bare clone of `source`, and is where Relay fetches and pushes."""
        storage = Storage(folder)
        repository = Repository(name, storage, await storage.clone(source), private, {LOGIN, *members})
        self.repositories[name.lower()] = repository
        return repository

    async def push(
        self, by: str, repository: Repository, branch: str, files: Mapping[str, str | None], message: str = "Change"
    ) -> None:
        storage = repository.storage
        parent = await storage.tip(branch) or await storage.tip(repository.default_branch)
        await storage.commit(branch, parent, files, by, self._clock.now(), message)
        for pull in repository.pulls:
            if pull.branch == branch and not pull.closed:
                before, pull.head = pull.head, await storage.tip(branch)
                self._changed(by, pull, "synchronize", before=before, after=pull.head)

    async def open_pull(
        self,
        by: str,
        repository: Repository,
        branch: str,
        title: str,
        body: str = "",
        *,
        base: str = "",
        draft: bool = False,
    ) -> Pull:
        base, now = base or repository.default_branch, self._clock.now()
        head, base_commit = await repository.storage.tip(branch), await repository.storage.tip(base)
        pull = Pull(
            repository=repository,
            number=len(repository.pulls) + 1,
            author=by,
            title=title,
            body=body,
            branch=branch,
            base=base,
            head=head,
            base_commit=base_commit,
            draft=draft,
            created=now,
            updated=now,
        )
        repository.pulls.append(pull)
        self._changed(by, pull, "opened")
        return pull

    def edit(self, by: str, pull: Pull, body: str) -> None:
        before, pull.body = pull.body, body
        self._changed(by, pull, "edited", changes={"body": {"from": before}})

    def mark_ready(self, by: str, pull: Pull) -> None:
        pull.draft = False
        self._changed(by, pull, "ready_for_review")

    def close_pull(self, by: str, pull: Pull) -> None:
        pull.closed = self._clock.now()
        self._changed(by, pull, "closed")

    async def merge(self, by: str, pull: Pull) -> None:
        if pull.draft or pull.closed or by not in pull.repository.members:
            raise ValueError("Only a member can merge, and only an open pull request that is ready for review.")
        pull.merge_commit = await pull.repository.storage.merge(pull.base, pull.head, f"Merge #{pull.number}")
        pull.merged_by = by
        self.close_pull(by, pull)

    def comment(self, by: str, pull: Pull, body: str) -> Comment:
        pull.comments.append(comment := Comment(next(self._ids), pull, by, body, self._clock.now()))
        issue = {"number": pull.number, "title": pull.title, "pull_request": {"html_url": pull.url}}
        self._send(by, pull, "issue_comment", "created", issue=issue, comment=comment.json())
        return comment

    def review(
        self, by: str, pull: Pull, body: str = "", state: str = "COMMENTED", comments: Iterable[tuple[Spot, str]] = ()
    ) -> Review:
        pull.reviews.append(review := Review(next(self._ids), pull, by, body, self._clock.now(), state))
        sent = review.json() | {"state": state.lower(), "body": body or None}
        self._send(by, pull, "pull_request_review", "submitted", pull_request=pull.json(), review=sent)
        for spot, text in comments:
            self._on_line(Comment(next(self._ids), pull, by, text, self._clock.now(), spot))
        return review

    def reply(self, by: str, to: Comment, body: str) -> Comment:
        """In a review thread. GitHub wraps each reply in an empty review."""
        self.review(by, to.pull)
        reply = Comment(next(self._ids), to.pull, by, body, self._clock.now(), to.spot, to.reply_to or to.id)
        self._on_line(reply)
        return reply

    def deploy(self, by: str, repository: Repository, sha: str, environment: str, state: str = "success") -> None:
        deployment = {"id": next(self._ids), "sha": sha, "ref": repository.default_branch, "task": "deploy"}
        deployment |= {"environment": environment, "description": None, "creator": user_json(by), "payload": {}}
        status = {"id": next(self._ids), "state": state, "environment": environment, "created_at": self._clock.now()}
        self._announce(by, repository, "deployment_status", "created", deployment=deployment, deployment_status=status)

    def release(self, by: str, repository: Repository, tag: str, *, prerelease: bool = False) -> None:
        release = {"id": next(self._ids), "tag_name": tag, "name": None, "prerelease": prerelease}
        release |= {"html_url": f"https://github.com/{repository.name}/releases/tag/{tag}"}
        release |= {"target_commitish": repository.default_branch, "published_at": self._clock.now()}
        for action in ("created", "published", "prereleased" if prerelease else "released"):
            self._announce(by, repository, "release", action, release=release)

    def run_workflow(self, by: str, repository: Repository, name: str, sha: str, **changed: object) -> None:
        number = next(self._ids)
        run = {"id": number, "run_attempt": 1, "name": name, "path": ".github/workflows/main.yml", "event": "push"}
        run |= {"head_sha": sha, "head_branch": repository.default_branch, "conclusion": "success"}
        run |= {"html_url": f"https://github.com/{repository.name}/actions/runs/{number}"}
        run |= {"updated_at": self._clock.now()}
        self._announce(by, repository, "workflow_run", "completed", workflow_run=run | changed)

    async def deliver(self, delivery: Delivery) -> None:
        body = orjson.dumps(delivery.payload)
        headers = {
            "Content-Type": "application/json",
            "X-GitHub-Event": delivery.event,
            "X-GitHub-Delivery": delivery.id,
            "X-Hub-Signature-256": f"sha256={signature(WEBHOOK_SECRET, body)}",
        }
        async with self._in_order:
            delivery.statuses.append(await post_webhook(self.webhook_url or "", body, headers, _ANSWER_SECONDS))

    async def settled(self) -> None:
        await self._sending.settled()

    def _on_line(self, comment: Comment) -> None:
        (pull := comment.pull).comments.append(comment)
        event = "pull_request_review_comment"
        self._send(comment.author, pull, event, "created", pull_request=pull.json(), comment=comment.json())

    def _changed(self, by: str, pull: Pull, action: str, **more: object) -> None:
        pull.updated = self._clock.now()
        self._send(by, pull, "pull_request", action, number=pull.number, pull_request=pull.json(), **more)

    def _send(self, by: str, pull: Pull, event: str, action: str, /, **parts: object) -> None:
        pull.updated = self._clock.now()
        self._announce(by, pull.repository, event, action, **parts)

    def _announce(self, by: str, repository: Repository, event: str, action: str, /, **parts: object) -> None:
        payload = {"action": action, "repository": repository.json(), "sender": user_json(by), **parts}
        self.deliveries.append(delivery := Delivery(event, payload))
        if self.webhook_url:
            self._sending.start(self.deliver(delivery))
