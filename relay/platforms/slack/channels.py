"""Making a channel and setting it up, so that a second try has no second effect."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from xml.sax.saxutils import escape

from relay.core.errors import RelayError
from relay.core.events import Audience
from relay.core.messages import ActKey, Place
from relay.core.surfaces import Surface
from relay.platforms.slack.api import Api, Refused
from relay.platforms.slack.directory import Directory
from relay.platforms.slack.mrkdwn import length
from relay.platforms.slack.surfaces import address_of, channel_key, channel_link
from relay.platforms.slack.wire import Channel

NAME_CHARS = 76
"""Slack takes 80, and a name that is taken gets a number."""
NAMES_TRIED = 10
TOPIC_CHARS = 250


def channel_name(wanted: str) -> str:
    """One that Slack takes. A name that loses something gains a hash, so that different names stay different."""
    unaccented = "".join(c for c in unicodedata.normalize("NFKD", wanted.casefold()) if not unicodedata.combining(c))
    name = "-".join(re.findall(r"[a-z0-9]+", unaccented))
    if name == wanted and 0 < len(name) <= NAME_CHARS:
        return name
    return f"{name[: NAME_CHARS - 5].rstrip('-')}-{hashlib.sha256(wanted.encode()).hexdigest()[:4]}".lstrip("-")


class Channels:
    def __init__(self, api: Api, directory: Directory) -> None:
        self._api = api
        self._directory = directory

    async def create(self, wanted: str, act: ActKey, *, private: bool) -> Place:
        """Slack has no key for this, but a name is only given out once, and every try goes through the same names."""
        base, me = channel_name(wanted), await self._directory.identity()
        for name in (base, *(f"{base}_{number}" for number in range(2, NAMES_TRIED + 1))):
            if channel := await self._made(name, act, private=private):
                self._directory.channel_changed(channel.id)
                return Place(
                    surface=channel_key(channel.id),
                    audience=Audience.CONFIDENTIAL if private else Audience.TEAM,
                    private=private,
                    room=channel_key(channel.id),
                    name=f"#{name}",
                    url=channel_link(me.url, channel.id),
                )
        raise RelayError(f"#{base} is taken, and so are {NAMES_TRIED - 1} names like it.")

    async def invite(self, surface: Surface, user: str) -> None:
        channel = address_of(surface).channel
        with _unless_done("already_in_channel"):
            await self._api.call("conversations.invite", channel=channel, users=user)
        self._directory.channel_changed(channel)

    async def set_topic(self, surface: Surface, topic: str) -> None:
        channel, topic = address_of(surface).channel, topic[:TOPIC_CHARS]
        while length(escape(topic)) > TOPIC_CHARS:
            topic = topic[:-1]
        old, me = await self._directory.topic(channel), await self._directory.identity()
        # Each setting leaves a line in the channel.
        if old.value == escape(topic) or (old.value and old.creator not in ("", me.user_id)):
            return
        await self._api.call("conversations.setTopic", channel=channel, topic=escape(topic))

    async def pin(self, posted_id: str) -> None:
        channel, _, ts = posted_id.split(":")
        with _unless_done("already_pinned"):
            await self._api.call("pins.add", channel=channel, timestamp=ts)

    async def _made(self, name: str, act: ActKey, *, private: bool) -> Channel | None:
        """None if the name is someone else's."""
        try:
            answer = await self._api.call("conversations.create", name=name, is_private=private)
        except Refused as refusal:
            if refusal.code != "name_taken":
                raise
            return await self._own(name, private=private) if act.repeat else None
        return Channel.model_validate(answer["channel"])

    async def _own(self, name: str, *, private: bool) -> Channel | None:
        me, kind = await self._directory.identity(), "private_channel" if private else "public_channel"
        async for listed in self._api.each("users.conversations", "channels", types=kind, exclude_archived=True):
            if (channel := Channel.model_validate(listed)).name == name and channel.creator == me.user_id:
                return channel
        return None


@contextmanager
def _unless_done(code: str) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        if refusal.code != code:
            raise
