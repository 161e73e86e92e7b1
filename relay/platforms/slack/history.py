"""Reading conversations back: for context, and to catch up."""

import logging
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from pydantic import ValidationError

from relay.core.errors import RelayError, Transient
from relay.core.events import Event, File
from relay.core.messages import Message
from relay.core.surfaces import Surface
from relay.platforms.cache import Recent
from relay.platforms.slack import files, inbound, wire
from relay.platforms.slack.api import PAGE_SIZE, Api, Refused
from relay.platforms.slack.directory import Directory
from relay.platforms.slack.listing import Listing
from relay.platforms.slack.surfaces import address_of, thread_key, threads_by_channel
from relay.platforms.slack.text import Text, named

# A channel's history lists threads by their start, so new replies are found by looking back for roots.
DM_THREAD_AGE = timedelta(days=7)
CHANNEL_THREAD_AGE = timedelta(days=1)
REFUSED_AGE = timedelta(days=1)
"""How much further back a catch-up looks in a channel that refused the one before."""
_GONE = ("channel_not_found", "thread_not_found", "not_in_channel")

logger = logging.getLogger(__name__)


@dataclass
class _Progress:
    since: datetime
    listing: Listing
    messages: list[wire.Message] | None = None
    refusal: Refused | None = None


class History:
    def __init__(self, api: Api, directory: Directory) -> None:
        self._api = api
        self._directory = directory
        self._progress: dict[tuple[str, str | None], _Progress] = {}
        self._joined = Listing(api, "users.conversations", "channels", types="public_channel,private_channel,mpim,im")
        self._channels: list[wire.Channel] = []
        self._files = Recent[File](seconds=600)
        self._refused_since: dict[str, datetime] = {}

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
                text=named(text.markdown, text.references, names),
                at=wire.moment(message.ts),
                own=me.wrote(message.author, message.bot_id),
                event_key=inbound.message_key(channel, message.ts),
                thread="" if address.thread_ts else thread_key(channel, message.root),
                files=tuple([await self._described(file) for file in files.files_of(message)]),
            )
            for message, text in zip(chosen, texts, strict=True)
        ]

    async def _described(self, file: File) -> File:
        if not file.url:
            with suppress(Transient):  # The words matter more than a file's name.
                return await self._files.fetch(file.id, partial(files.described, self._api, file)) or file
        return file

    async def missed(self, since: datetime, surfaces: Sequence[Surface]) -> list[Event]:
        try:
            events = await self._missed(since, surfaces)
        except RelayError:
            self.forget_progress()
            raise
        self.forget_progress()
        return events

    async def _missed(self, since: datetime, surfaces: Sequence[Surface]) -> list[Event]:
        """A channel that refuses is left for the next time, and holds no other up."""
        me = await self._directory.identity()
        bound = threads_by_channel(surfaces)
        events: dict[str, Event] = {}
        refusals: dict[str, Refused] = {}
        channels = self._channels = self._channels or list(map(wire.Channel.model_validate, await self._joined.all()))
        starts = {channel: max(min(at, since), since - REFUSED_AGE) for channel, at in self._refused_since.items()}
        for channel in channels:
            start = starts.get(channel.id, since)
            for message in await self._said_in(channel, bound.get(channel.id, set()), start, refusals):
                event = inbound.message_event(channel.id, message, channel.is_im)
                if isinstance(event, Event) and event.at >= start and not me.wrote(message.author, message.bot_id):
                    events[event.key] = inbound.addressed(event, me.user_id)
        if refusals and len(refusals) == len(channels) and not events:
            raise next(iter(refusals.values()))
        for refused, refusal in refusals.items():
            logger.warning("Relay could not catch up with the channel %s: %s", refused, refusal)
        self._refused_since = {channel: starts.get(channel, since) for channel in refusals}
        return sorted(events.values(), key=lambda event: event.at)

    def forget_progress(self) -> None:
        self._progress.clear()
        self._channels = []

    async def _said_in(
        self, channel: wire.Channel, threads: set[str], since: datetime, refusals: dict[str, Refused]
    ) -> list[wire.Message]:
        async def read(thread_ts: str | None, since: datetime) -> list[wire.Message]:
            try:
                return await self._since(channel.id, thread_ts, since)
            except Refused as refusal:
                if refusal.code not in _GONE:
                    refusals[channel.id] = refusal
                return []

        roots = await read(None, since - (DM_THREAD_AGE if channel.is_im else CHANNEL_THREAD_AGE))
        active = {root.ts for root in roots if root.latest_reply and wire.moment(root.latest_reply) >= since}
        older = threads - {root.ts for root in roots}
        return roots + [reply for ts in sorted(active | older) for reply in await read(ts, since)]

    async def _since(self, channel: str, thread_ts: str | None, since: datetime) -> list[wire.Message]:
        """Kept until the catch-up ends: one that needs more calls than the rate limit allows must not start over."""
        progress = self._progress.get((channel, thread_ts))
        if not progress or progress.since > since:
            method, where = _history_of(channel, thread_ts)
            oldest = f"{max(since.timestamp(), 0):.6f}"
            listing = Listing(self._api, method, "messages", oldest=oldest, inclusive=True, **where)
            progress = self._progress[channel, thread_ts] = _Progress(since, listing)
        if progress.refusal:
            raise progress.refusal
        if progress.messages is None:
            try:
                listed = await progress.listing.all()
            except Refused as refusal:
                progress.refusal = refusal
                raise
            progress.messages = [message for fields in listed if (message := _parsed(fields, channel))]
        return progress.messages

    async def _latest(self, channel: str, limit: int) -> list[wire.Message]:
        latest: list[wire.Message] = []
        async for message in self.messages(channel, None, limit=min(limit + 1, PAGE_SIZE)):
            latest += [message] if message.spoken else []
            if len(latest) >= limit:
                break
        return latest[:limit][::-1]

    async def messages(self, channel: str, thread_ts: str | None, **options: Any) -> AsyncGenerator[wire.Message]:
        """A thread oldest first, or a channel newest first."""
        method, where = _history_of(channel, thread_ts)
        seen = set()  # Every page of a thread may repeat its root.
        async for fields in self._api.each(method, "messages", **where, **options):
            if (message := _parsed(fields, channel)) and message.ts not in seen:
                seen.add(message.ts)
                yield message


def _history_of(channel: str, thread_ts: str | None) -> tuple[str, dict[str, str]]:
    if thread_ts:
        return "conversations.replies", {"channel": channel, "ts": thread_ts}
    return "conversations.history", {"channel": channel}


def _parsed(fields: object, channel: str) -> wire.Message | None:
    try:
        return wire.Message.model_validate(fields)
    except ValidationError:
        logger.warning("A message in %s has a shape that Relay cannot read, and is left out.", channel)
        return None
