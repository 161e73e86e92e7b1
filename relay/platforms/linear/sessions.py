"""Agent sessions: finding the one behind an event, greeting it, and answering it."""

import asyncio
from contextlib import aclosing
from datetime import datetime, timedelta

from relay.core.events import Event, Ignored
from relay.core.platforms import Inbox
from relay.platforms.cache import Recent
from relay.platforms.linear import queries
from relay.platforms.linear.api import Api, Node, client_id, id_of
from relay.platforms.linear.directory import Directory
from relay.platforms.linear.incoming import handle_of, noted, session_events
from relay.platforms.linear.payloads import SessionData

GREETING = "Looking into it."
PROGRESS = "Still working on it."
FAREWELL = "Nothing more to add here."

# How far from a mention or a delegation its session may be dated.
_EARLY, _LATE = timedelta(seconds=2), timedelta(minutes=1)
# The pauses between looks for a session that Linear has yet to create.
_PAUSES = (0.5, 1, 3.5)


class Sessions:
    def __init__(self, api: Api, directory: Directory, inbox: Inbox) -> None:
        self._api = api
        self._directory = directory
        self._inbox = inbox
        self._delivered = Recent[Event]()  # By the comment, or else the issue, that opened or prompted the session.
        self._greeted = Recent[bool]()
        self._closed = Recent[bool]()

    def note(self, event: Event) -> None:
        handle = handle_of(event)
        if "session" in handle and ("comment" in handle or handle["opens_session"]):
            self._delivered.put(handle.get("comment") or handle["issue"], event)

    def attach_delivered(self, event: Event) -> Event:
        """Add the session whose own delivery of this comment the journal dropped, if there was one."""
        return _joined(event, self._delivered.get(handle_of(event).get("comment", "")))

    async def attach(self, event: Event) -> Event:
        """Add the session that a mention opened, even if its webhook is still on the way."""
        if "session" in event.handle or not handle_of(event).get("may_open_session"):
            return event
        if "session" not in self.attach_delivered(event).handle:
            for opening in await self.opened_since(event.at - _EARLY):
                if opening.key == event.key:
                    return _joined(event, opening)
        return self.attach_delivered(event)

    async def attach_to_answer(self, event: Event) -> Event:
        event = await self.attach(event)
        if "session" not in event.handle and "comment" in event.handle and (await self._directory.me()).app:
            await self._inbox.remember(f"answered outside:{event.key}")
            event = self.attach_delivered(event)  # Its session may have come meanwhile, and found nothing remembered.
        return event

    async def opened_by_issue(self, event: Event) -> Event | None:
        """The session that a delegation, or a mention in a description, opened. They share no id, only a time."""
        me = await self._directory.me()
        if found := self._delivered_for_issue(event):
            return found
        for pause in (0, *_PAUSES) if me.has_sessions else _PAUSES[:1] if me.app else ():
            await asyncio.sleep(pause)
            if found := self._delivered_for_issue(event):
                return found
            for opening in await self.opened_since(event.at - _EARLY):
                if _opened_by(event, opening):
                    return opening
        return None

    async def opened_since(self, since: datetime) -> list[Event]:
        """The events that opened Relay's sessions, newest first, as their webhooks give them."""
        me = await self._directory.me()
        openings = []
        async with aclosing(self._api.pages(queries.SESSIONS)) as nodes:
            async for node in nodes:
                if (at := datetime.fromisoformat(node["createdAt"])) < since:
                    break
                session = SessionData.model_validate(node | {"sourceCommentId": id_of(node["sourceComment"])})
                if id_of(node["appUser"]) == me.id and not isinstance(
                    new := session_events(session, None, at), Ignored
                ):
                    openings.append(new[0])
        return openings

    async def greet(self, event: Event) -> None:
        """Send the first activity, once: its id comes from the message, however that was delivered."""
        handle = handle_of(event)
        key = f"greeting:{handle['session']}:{handle.get('shadow_of', event.key)}"
        if not handle.get("stop") and not self._greeted.get(key):
            self._closed.forget(handle["session"])
            await self._send(handle["session"], "thought", GREETING, key)
            self._greeted.put(key, True)

    async def greet_shadow(self, shadow: Event) -> None:
        await self.greet(shadow)
        if self._inbox.remembers(f"answered outside:{handle_of(shadow)['shadow_of']}"):
            await self.close(shadow, shadow.key)

    async def show_progress(self, event: Event) -> None:
        # A thought would reopen a session that a first look has answered.
        if not self._closed.get(session := handle_of(event)["session"]):
            await self._inbox.remember(key := _progress_key(event))
            await self._send(session, "thought", PROGRESS, key)

    async def _spend_thoughts(self, event: Event) -> None:
        """Uses up their ids, so that one which is delivered late cannot reopen the session."""
        await self.greet(event)
        if self._inbox.remembers(key := _progress_key(event)):
            await self._send(handle_of(event)["session"], "thought", PROGRESS, key)

    async def respond(self, event: Event, body: str, key: str) -> None:
        await self._spend_thoughts(event)
        await self.say(handle_of(event)["session"], body, key)

    async def close(self, event: Event, key: str) -> None:
        await self._spend_thoughts(event)
        if not self._closed.get(session := handle_of(event)["session"]):
            await self.say(session, FAREWELL, key)

    async def say(self, session: str, body: str, key: str) -> None:
        await self._send(session, "response", body, key)
        self._closed.put(session, True)

    async def _send(self, session: str, kind: str, body: str, key: str) -> None:
        values: Node = {"id": client_id(key), "agentSessionId": session, "content": {"type": kind, "body": body}}
        await self._api.create(queries.CREATE_ACTIVITY, "agentActivity", queries.ACTIVITY, values)

    def _delivered_for_issue(self, event: Event) -> Event | None:
        opening = self._delivered.get(handle_of(event)["issue"])
        return opening if opening and _opened_by(event, opening) else None


def _progress_key(event: Event) -> str:
    return f"progress:{handle_of(event)['session']}:{event.key}"


def _opened_by(event: Event, opening: Event) -> bool:
    same_time = event.at - _EARLY <= opening.at <= event.at + _LATE
    return opening.queue == event.queue and "comment" not in opening.handle and same_time


def _joined(event: Event, twin: Event | None) -> Event:
    if not twin:
        return event
    return noted(event, {"session": handle_of(twin)["session"], "session_thread": twin.thread})
