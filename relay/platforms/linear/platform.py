"""Linear as a platform: the webhook, and what Relay says and reads on issues."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from aiohttp import web

from relay.core.codec import from_json, to_json
from relay.core.details import Detail
from relay.core.errors import RelayError
from relay.core.events import Event, File, Ignored, Sender
from relay.core.messages import ActKey, Message, Outgoing, Place, Posted, Profile
from relay.core.platforms import Inbox, Tell
from relay.core.surfaces import Surface
from relay.platforms.bodies import MalformedBody
from relay.platforms.linear import api, queries
from relay.platforms.linear.api import Api, Node
from relay.platforms.linear.catchup import missed_comments, missed_issues
from relay.platforms.linear.credentials import credentials
from relay.platforms.linear.directory import Directory, issue_address, no_such_issue, profile_of
from relay.platforms.linear.files import Files
from relay.platforms.linear.history import messages_of
from relay.platforms.linear.incoming import events_of, handle_of, surface_of
from relay.platforms.linear.inspection import Inspector
from relay.platforms.linear.payloads import Envelope, IssueEvent
from relay.platforms.linear.sessions import Sessions
from relay.platforms.linear.tracker import LinearTracker
from relay.platforms.linear.webhook import Unverified, verified_payload

logger = logging.getLogger(__name__)


class LinearPlatform(LinearTracker):
    name = "linear"

    def __init__(
        self,
        inbox: Inbox,
        *,
        webhook_secret: str | None = None,
        api_key: str | None = None,
        client_id: str | None = None,
        client_secret: str | None = None,
        api_url: str | None = None,
        default_team: str | None = None,
        trusted_guests: Sequence[str] = (),
        tell: Tell | None = None,
    ) -> None:
        self._tell = tell
        self._inbox = inbox
        self._webhook_secret = (webhook_secret or "").strip()
        self.polling = not self._webhook_secret
        """No webhook brings events, so `missed` must be called often."""
        url = api_url or api.API_URL
        signed_in = credentials(api_key, client_id, client_secret, url)
        client, self._files = Api(url, signed_in), Files(url, signed_in)
        super().__init__(client, Directory(client, client_id if client_secret else None, trusted_guests), default_team)
        self._sessions = Sessions(client, self._directory, inbox)
        self._inspector = Inspector(client, self._directory, self._sessions, inbox)

    async def start(self) -> None:
        await self._directory.me()

    async def close(self) -> None:
        await self._api.close()

    async def webhook(self, request: web.Request) -> web.Response:
        if self.polling:  # Anyone could sign with an empty secret.
            return web.Response(status=401, text="Relay takes no webhooks until LINEAR_WEBHOOK_SECRET is set.")
        signature = request.headers.get("Linear-Signature", "")
        try:
            payload = verified_payload(await request.read(), signature, self._webhook_secret)
        except Unverified as error:
            return web.Response(status=401, text=str(error))
        except MalformedBody as error:
            return web.Response(status=400, text=str(error))
        try:
            await self._receive(payload)
        except Exception as error:
            logger.error("A Linear event could not be stored, so Linear was asked to send it again: %r", error)
            return web.Response(status=503, text="The event could not be stored: send it again.")
        return web.Response()

    async def inspect(self, event: Event) -> Event | Ignored:
        seen = await self._inspector.inspect(event) if "issue" in event.handle else event
        return seen if isinstance(seen, Ignored) else replace(seen, files=self._files.of(seen))

    async def acknowledge(self, event: Event) -> None:
        handle = handle_of(event := await self._sessions.attach(event))
        if "session" in handle:
            await (self._sessions.greet_shadow if handle.get("only_shadows") else self._sessions.greet)(event)
        else:
            await self._react(event, "eyes", f"reaction:{event.key}")

    async def show_progress(self, event: Event, act: ActKey) -> None:
        if "session" in (event := await self._sessions.attach(event)).handle:
            await self._sessions.show_progress(event)
        else:
            await self._react(event, "mag", act.key)

    async def _react(self, event: Event, emoji: str, key: str) -> None:
        if event.addressed and "issue" in (handle := handle_of(event)):
            target = {"commentId": handle["comment"]} if "comment" in handle else {"issueId": handle["issue"]}
            values = {"id": api.client_id(key), "emoji": emoji} | target
            with suppress(RelayError):  # It is there already, or the comment is gone.
                await self._api.call(queries.CREATE_REACTION, input=values)

    async def dismiss(self, event: Event, act: ActKey) -> None:
        event = await self._sessions.attach_to_answer(event)
        if "session" in event.handle:
            await self._sessions.close(event, act.key)

    async def place(self, address: str) -> Place:
        issue = await self._issue_at(address, fresh=True)
        return Place(surface=surface_of(issue["identifier"]), audience=await self._directory.audience(issue))

    async def post(self, surface: Surface, message: Outgoing, act: ActKey, answering: Event | None = None) -> Posted:
        body = await self._directory.markdown(message)
        if not (answering and "issue" in answering.handle and surface in (answering.surface, *answering.former)):
            issue = await self._issue_at(surface)
            return await self._comment(surface_of(issue["identifier"]), issue["id"], None, body, act)
        event = await self._sessions.attach_to_answer(answering)
        handle = handle_of(event)
        if "session" in handle:
            # An earlier try may have answered with a comment, before the session existed.
            unsure = act.repeat and handle.get("may_open_session")
            if not (unsure and await self._api.find(queries.COMMENT, api.client_id(act.key))):
                await self._sessions.respond(event, body, act.key)
                posted_id = f"session:{handle['session']}:{api.client_id(act.key)}"
                return Posted(id=posted_id, surface=event.surface, thread=handle["session_thread"], url=event.url)
            await self._sessions.close(event, f"{act.key}:close")
        return await self._comment(event.surface, handle["issue"], handle.get("parent"), body, act)

    async def edit(self, posted_id: str, message: Outgoing, act: ActKey) -> None:
        body = await self._directory.markdown(message)
        kind, entity_id, *_ = posted_id.split(":")
        if kind == "session":  # Activities cannot be edited, so the new text follows the old.
            await self._sessions.say(entity_id, body, f"{posted_id}:{body}")
        else:
            await self._api.call(queries.UPDATE_COMMENT, id=entity_id, input={"body": body})

    async def read(self, surface: Surface, limit: int) -> list[Message]:
        said = await messages_of(self._api, await self._directory.me(), await self._issue(_key_in(surface)), limit)
        return [replace(message, files=self._files.linked(message.text)) for message in said]

    async def download(self, file: File, most_bytes: int) -> bytes:
        return await self._files.download(file, most_bytes)

    async def profile(self, user_id: str) -> Profile | None:
        user = await self._directory.user(user_id)
        return profile_of(user) if user else None

    async def find_users(self, query: str) -> list[Profile]:
        return [profile_of(user) for user in await self._directory.find_users(query)]

    async def users(self) -> list[Profile]:
        """The workspace's active members: no guests or apps, and not Relay."""
        me = await self._directory.me()
        everyone = [profile_of(user) async for user in self._api.pages(queries.EVERYONE)]
        return [user for user in everyone if user.sender is Sender.MEMBER and user.id != me.id]

    async def own_profile(self) -> Profile:
        return profile_of(await self._api.call(queries.VIEWER))

    async def missed(self, since: datetime, surfaces: Sequence[Surface]) -> list[Event]:
        me = await self._directory.me()
        events = [event async for event in missed_comments(self._api, me, since, surfaces)]
        # History and webhooks may date a change differently, so only one of them may report it.
        async for event in missed_issues(self._api, me, since, surfaces if self.polling else ()):
            self._directory.issue_changed(handle_of(event)["issue"])
            events.append(event)
        return sorted(events, key=lambda event: event.at)

    def heed(self, note: str | dict[str, Any]) -> None:
        """An issue has changed, or a session was delivered."""
        if isinstance(note, str):
            self._directory.issue_changed(note)
        else:
            self._sessions.note(from_json(Event, note))

    async def _receive(self, payload: Envelope) -> None:
        if isinstance(payload, IssueEvent):
            self._directory.issue_changed(payload.data.id)
            if self._tell:
                await self._tell(payload.data.id)
        events = events_of(payload)
        if isinstance(events, Ignored):
            await self._inbox.ignore(self.name, events.why)
            return
        self._sessions.note(events[0])
        for event in events:
            await self._inbox.accept(event)
        if self._tell and "session" in events[0].handle:  # Its key is taken by now, so the note needs no text.
            await self._tell(to_json(replace(events[0], text="", files=(), detail=Detail())))

    async def _issue_at(self, surface: Surface, *, fresh: bool = False) -> Node:
        key = _key_in(surface)
        if issue := await self._directory.issue(issue_address(key), fresh=fresh):
            return issue
        raise no_such_issue(key)

    async def _comment(self, surface: Surface, issue_id: str, parent: str | None, body: str, act: ActKey) -> Posted:
        values = {"id": api.client_id(act.key), "issueId": issue_id, "body": body}
        self._directory.created.put(values["id"], True)
        reply = {"parentId": parent} if parent else {}
        comment = await self._api.create(queries.CREATE_COMMENT, "comment", queries.COMMENT, values | reply)
        thread = parent or comment["id"]
        return Posted(id=f"comment:{comment['id']}", surface=surface, thread=thread, url=comment["url"])


def _key_in(surface: Surface) -> str:
    kind, _, key = surface.strip().rpartition(":")
    if kind.lower() != "linear:issue" or not key:
        raise RelayError(f"{surface!r} is not a Linear surface: write it like linear:issue:ENG-42.")
    return key
