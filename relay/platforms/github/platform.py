"""A pull request as a surface."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from aiohttp import web

from relay.core.changes import Change, ChangeSink
from relay.core.errors import RelayError
from relay.core.events import Audience, Event, File, Ignored, Sender
from relay.core.messages import ActKey, Message, Outgoing, Place, Posted, Profile
from relay.core.platforms import Inbox
from relay.core.surfaces import Surface
from relay.platforms.bodies import MalformedBody
from relay.platforms.github import incoming, payloads
from relay.platforms.github.addresses import LOGIN, Address
from relay.platforms.github.api import Refused
from relay.platforms.github.client import marked
from relay.platforms.github.files import Files, repository_of
from relay.platforms.github.pulls import GitHubPulls
from relay.platforms.github.render import render

logger = logging.getLogger(__name__)


class GitHubPlatform(GitHubPulls):
    name = "github"

    def __init__(
        self,
        inbox: Inbox,
        *,
        token: str,
        webhook_secret: str,
        repositories: Iterable[str],
        api_url: str | None = None,
        changes: ChangeSink | None = None,
        deploy_workflows: Sequence[str] = (),
    ) -> None:
        super().__init__(token, repositories, api_url)
        self._files = Files(token, api_url)
        self._inbox = inbox
        self._webhook_secret = webhook_secret
        self._changes = changes
        self._deploy_workflows = deploy_workflows

    async def start(self) -> None:
        await self._me()

    async def webhook(self, request: web.Request) -> web.Response:
        raw = await request.read()
        if not incoming.is_signed(raw, request.headers.get("X-Hub-Signature-256", ""), self._webhook_secret):
            return web.Response(
                status=401, text="X-Hub-Signature-256 does not match: give the webhook GITHUB_WEBHOOK_SECRET as secret."
            )
        try:
            event = incoming.delivered(
                request.headers.get("X-GitHub-Event", ""), raw, self._repositories, self._deploy_workflows
            )
        except MalformedBody as error:
            return web.Response(status=400, text=str(error))
        try:
            await self._store(event)
        except Exception as error:
            logger.error("A GitHub event could not be stored, and GitHub does not send it again by itself: %r", error)
            return web.Response(status=503, text="The event could not be stored: send it again.")
        return web.Response()

    async def _store(self, news: Event | Change | Ignored) -> None:
        if isinstance(news, Event):
            await self._inbox.accept(news)
        elif isinstance(news, Ignored):
            await self._inbox.ignore(self.name, news.why)
        elif self._changes:
            await self._changes.add(news)

    async def inspect(self, event: Event) -> Event | Ignored:
        me, repository = await self._me(), self._repositories.address(event.surface).repository
        if event.actor == me:
            return Ignored("Relay's own echo")
        sender = await self._sender(event.actor, [repository])
        event = replace(event, files=self._files.linked(repository, event.text))
        return replace(incoming.addressed_to(me, event), sender=sender, audience=await self.audience(repository))

    async def acknowledge(self, event: Event) -> None:
        if event.addressed and "comment" in event.handle:
            root = self._repositories.address(event.surface).root
            await self._api.call("POST", f"{root}/{event.handle['comment']}/reactions", content="eyes")

    async def show_progress(self, event: Event, act: ActKey) -> None:
        """GitHub has no fitting reaction."""

    async def dismiss(self, event: Event, act: ActKey) -> None:
        """Nothing on GitHub waits for a reply."""

    async def place(self, address: str) -> Place:
        found = self._repositories.address(address)
        await self._pull(found)
        return Place(surface=found.surface, audience=await self.audience(found.repository))

    async def post(self, surface: Surface, message: Outgoing, act: ActKey, answering: Event | None = None) -> Posted:
        address, body = self._repositories.address(surface), marked(render(message), act)
        first = answering.handle.get("reply_to") if answering and answering.surface == address.surface else None
        listed = f"{address.pull}/comments" if first else address.conversation
        if not (comment := await self._earlier(payloads.Comment, listed, act)):
            async with act.writing("comment"):
                path = f"{listed}/{first}/replies" if first else listed
                comment = await self._api.one(payloads.Comment, "POST", path, body=body)
        return Posted(
            id=f"PATCH {address.root}/{'pulls' if first else 'issues'}/comments/{comment.id} {act.key}",
            surface=address.surface,
            thread=address.thread(first) if first else "",
            url=comment.html_url,
        )

    async def edit(self, posted_id: str, message: Outgoing, act: ActKey) -> None:
        method, path, key = posted_id.split(" ", 2)
        await self._api.call(method, path, body=marked(render(message), ActKey(key)))

    async def read(self, surface: Surface, limit: int) -> list[Message]:
        address, me = self._repositories.address(surface), await self._me()
        pull, said = await self._pull(address), await self._said(address)
        opening = f"{pull.title}\n\n{incoming.text_of(pull.body)}".strip()
        author = pull.user.login
        messages = [
            Message(actor=author, name=author, text=opening, at=pull.created_at, own=author == me),
            *(
                Message(actor=e.actor, name=e.actor, text=e.text, at=e.at, own=e.actor == me, event_key=e.key)
                for e in said[max(0, len(said) - limit) :]
            ),
        ]
        return [replace(each, files=self._files.linked(address.repository, each.text)) for each in messages]

    async def download(self, file: File, most_bytes: int) -> bytes:
        private = await self.audience(repository_of(file)) is not Audience.OUTSIDERS
        return await self._files.download(file, most_bytes, private=private)

    async def profile(self, user_id: str) -> Profile | None:
        if not (LOGIN.fullmatch(user_id) and await self._exists(f"/users/{user_id}")):
            return None
        user = await self._api.one(payloads.User, "GET", f"/users/{user_id}")
        sender = await self._sender(user.login, self._repositories)
        return Profile(
            platform=self.name, id=user.login, name=user.name or user.login, email=user.email or "", sender=sender
        )

    async def find_users(self, query: str) -> list[Profile]:
        """By login only: GitHub has no directory of a team's names or addresses."""
        found = await self.profile(query.strip().removeprefix("@"))
        return [found] if found and found.sender is Sender.MEMBER else []

    async def missed(self, since: datetime, surfaces: Sequence[Surface]) -> list[Event]:
        events: list[Event] = []
        for surface in surfaces:
            try:
                address = self._repositories.address(surface)
                pull = await self._pull(address)
                if pull.updated_at >= since:
                    events += await self._said(address)
                if pull.state == "closed":
                    events.append(incoming.changed(address, pull, "closed", pull.merged_by))
            except RelayError as error:
                logger.warning("Relay could not catch up with %s: %s", surface, error)
        return sorted((event for event in events if event.at >= since), key=lambda event: event.at)

    async def _said(self, address: Address) -> list[Event]:
        comments = await self._api.every(payloads.Comment, address.conversation)
        comments += await self._api.every(payloads.Comment, f"{address.pull}/comments")
        reviews = await self._api.every(payloads.Review, f"{address.pull}/reviews")
        events = [incoming.commented(address, comment) for comment in comments]
        events += filter(None, (incoming.reviewed(address, review) for review in reviews))
        return sorted(events, key=lambda event: event.at)

    async def _sender(self, login: str, repositories: Iterable[str]) -> Sender:
        if not login or login.endswith("[bot]"):
            return Sender.MACHINE
        # Not `author_association`: it describes the author, who need not be whoever acted.
        for repository in repositories:
            if LOGIN.fullmatch(login) and await self._exists(f"/repos/{repository}/collaborators/{login}"):
                return Sender.MEMBER
        return Sender.GUEST

    async def _exists(self, path: str) -> bool:
        try:
            await self._api.call("GET", path)
        except Refused as refusal:
            if refusal.status == 404:
                return False
            raise
        return True
