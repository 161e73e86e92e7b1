"""Reading conversations back: for context, and to catch up."""

import logging
from collections.abc import AsyncGenerator, Sequence
from datetime import datetime, timedelta
from typing import Any

from pydantic import ValidationError

from relay.core.events import Event
from relay.core.messages import Message
from relay.core.surfaces import Surface
from relay.platforms.slack import inbound, wire
from relay.platforms.slack.api import PAGE_SIZE, Api, Refused
from relay.platforms.slack.directory import Directory
from relay.platforms.slack.surfaces import address_of, thread_key, threads_by_channel
from relay.platforms.slack.text import Text, named

# A channel's history lists threads by their start, so new replies are found by looking back for roots.
DM_THREAD_AGE = timedelta(days=7)
CHANNEL_THREAD_AGE = timedelta(days=1)
_GONE = ("channel_not_found", "thread_not_found", "not_in_channel")

logger = logging.getLogger(__name__)


class History:
    def __init__(self, api: Api, directory: Directory) -> None:
        self._api = api
        self._directory = directory
        self._progress: dict[tuple[str, str | None], tuple[datetime, list[wire.Message]]] = {}

    async def read(self, surface: Surface, limit: int) -> list[Message]:
        address = address_of(surface)
        channel = await self._directory.channel_of(address)
        if address.thread_ts:
            thread = [message async for message in self.messages(channel, address.thread_ts) if message.spoken]
            replies = [message for message in thread if message.ts != message.root]
            chosen = [message for message in thread if message.ts == message.root] + replies[::-1][:limit][::-1]
        else:
            chosen = await self._latest(channel, limit)
        me = await self._directory.identity()
        texts = [Text(message) for message in chosen]
        authors = [f"@{message.user}" for message in chosen if message.user]
        names = await self._directory.names([*authors, *(ref for text in texts for ref in text.references)])
        return [
            Message(
                actor=message.author,
                name=message.username or message.bot_profile.name or names.get(f"@{message.user}", "")[1:] or "unknown",
                text=_with_file_names(named(text.markdown, text.references, names), message),
                at=wire.moment(message.ts),
                own=me.wrote(message.author, message.bot_id),
                event_key=inbound.message_key(channel, message.ts),
                thread="" if address.thread_ts else thread_key(channel, message.root),
            )
            for message, text in zip(chosen, texts, strict=True)
        ]

    async def missed(self, since: datetime, surfaces: Sequence[Surface]) -> list[Event]:
        me = await self._directory.identity()
        bound = threads_by_channel(surfaces)
        events: dict[str, Event] = {}
        joined = self._api.each("users.conversations", "channels", types="public_channel,private_channel,mpim,im")
        for channel in [wire.Channel.model_validate(channel) async for channel in joined]:
            for message in await self._said_in(channel, bound.get(channel.id, set()), since):
                event = inbound.message_event(channel.id, message, channel.is_im)
                if isinstance(event, Event) and event.at >= since and not me.wrote(message.author, message.bot_id):
                    events[event.key] = inbound.addressed(event, me.user_id)
        self.forget_progress()
        return sorted(events.values(), key=lambda event: event.at)

    def forget_progress(self) -> None:
        self._progress.clear()

    async def _said_in(self, channel: wire.Channel, threads: set[str], since: datetime) -> list[wire.Message]:
        roots = await self._since(channel.id, None, since - (DM_THREAD_AGE if channel.is_im else CHANNEL_THREAD_AGE))
        active = {root.ts for root in roots if root.latest_reply and wire.moment(root.latest_reply) >= since}
        older = threads - {root.ts for root in roots}
        return roots + [reply for ts in sorted(active | older) for reply in await self._since(channel.id, ts, since)]

    async def _since(self, channel: str, thread_ts: str | None, since: datetime) -> list[wire.Message]:
        """Kept until the catch-up ends: one that needs more calls than the rate limit allows must not start over."""
        key = (channel, thread_ts)
        if key not in self._progress or self._progress[key][0] > since:
            listing = self.messages(channel, thread_ts, oldest=f"{max(since.timestamp(), 0):.6f}", inclusive=True)
            try:
                self._progress[key] = (since, [message async for message in listing])
            except Refused as refusal:
                if refusal.code not in _GONE:
                    raise
                self._progress[key] = (since, [])
        return self._progress[key][1]

    async def _latest(self, channel: str, limit: int) -> list[wire.Message]:
        latest: list[wire.Message] = []
        async for message in self.messages(channel, None, limit=min(limit + 1, PAGE_SIZE)):
            latest += [message] if message.spoken else []
            if len(latest) >= limit:
                break
        return latest[:limit][::-1]

    async def messages(self, channel: str, thread_ts: str | None, **options: Any) -> AsyncGenerator[wire.Message]:
        """A thread oldest first, or a channel newest first."""
        if thread_ts:
            listing = self._api.each("conversations.replies", "messages", channel=channel, ts=thread_ts, **options)
        else:
            listing = self._api.each("conversations.history", "messages", channel=channel, **options)
        seen = set()  # Every page of a thread may repeat its root.
        async for fields in listing:
            try:
                message = wire.Message.model_validate(fields)
            except ValidationError:
                logger.warning("A message in %s has a shape that Relay cannot read, and is left out.", channel)
                continue
            if message.ts not in seen:
                seen.add(message.ts)
                yield message


def _with_file_names(text: str, message: wire.Message) -> str:
    return "\n".join([text, *(f"[Attached file, not read: {file.label}]" for file in message.files)]).strip()
