"""Slack as a `Platform`."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import datetime

from aiohttp import web

from relay.core.charts import Picture
from relay.core.clock import Clock
from relay.core.events import Audience, Event, File, Ignored, Intent, Sender
from relay.core.messages import ActKey, Message, Outgoing, Place, Posted, Profile
from relay.core.platforms import Inbox, Tell
from relay.core.surfaces import Surface
from relay.platforms.slack import commands, files, inbound
from relay.platforms.slack.api import Api, Refused
from relay.platforms.slack.channels import Channels
from relay.platforms.slack.directory import Directory
from relay.platforms.slack.history import History
from relay.platforms.slack.poster import Poster
from relay.platforms.slack.receiver import Home, Receiver
from relay.platforms.slack.socket_mode import Socket
from relay.platforms.slack.surfaces import address_of, permalink
from relay.platforms.slack.text import named, without_mention


class SlackPlatform:
    name = "slack"

    def __init__(
        self,
        inbox: Inbox,
        *,
        bot_token: str,
        signing_secret: str | None,
        app_token: str | None,
        api_url: str | None,
        team_channels: Collection[str],
        on_reconnect: Callable[[], None],
        home: Home | None = None,
        clock: Clock | None = None,
        tell: Tell | None = None,
    ) -> None:
        self._api = Api(bot_token, api_url)
        self._directory = Directory(self._api, team_channels)
        self._history = History(self._api, self._directory)
        self._poster = Poster(self._api, self._directory, self._history)
        self._receiver = Receiver(inbox, self._api, self._directory, signing_secret, home, clock or Clock(), tell)
        self.heed = self._receiver.heed
        self._channels = Channels(self._api, self._directory)
        self._app_token = app_token
        self._on_reconnect = on_reconnect
        self._socket: Socket | None = None

    async def start(self) -> None:
        await self._directory.identity()
        if self._app_token:
            await self._close_socket()
            self._socket = Socket(self._api, self._app_token, self._receiver, self._reconnected)
            await self._socket.open()

    async def close(self) -> None:
        await self._close_socket()
        await self._receiver.close()
        await self._api.close()

    async def webhook(self, request: web.Request) -> web.Response:
        return await self._receiver.webhook(request)

    async def inspect(self, event: Event) -> Event | Ignored:
        if event.intent is Intent.DEPARTURE:
            if await self._directory.sender(event.actor) is not Sender.MEMBER:
                return Ignored("the deactivated account was not a member's")
            return replace(event, sender=Sender.MACHINE, audience=Audience.TEAM)
        if commands.PRIVATE in event.handle:
            sender = await self._directory.sender(event.actor)
            # Nobody else saw it typed, and it may name a private incident.
            return replace(event, sender=sender, audience=Audience.CONFIDENTIAL)
        me, handle = await self._directory.identity(), event.handle
        if me.wrote(event.actor, handle.get("bot_id", "")):
            return Ignored("Relay's own message")
        sender = Sender.MACHINE if handle.get("bot_id") else await self._directory.sender(event.actor)
        if handle["direct"] and sender is not Sender.MACHINE:
            self._directory.remember_dm(event.actor, handle["channel"])
        own, references = f"@{me.user_id}", handle.get("references", ())
        # One that is only in a forwarded message is named like any other.
        called = own in references and (
            handle["direct"] or own in handle.get("calls", ()) or event.intent is Intent.EDIT
        )
        text = without_mention(event.text, me.user_id) if called else event.text
        names = await self._directory.names(reference for reference in references if not (called and reference == own))
        room = await self._room(event, sender)
        return replace(
            inbound.addressed(event, me.user_id),
            text=named(text, references, names),
            files=tuple([await files.described(self._api, file) for file in event.files]),
            sender=sender,
            audience=room.audience if room else Audience.OUTSIDERS,
            room_name=room.name if room and room.is_open else "",
            url=permalink(me.url, handle["channel"], handle["ts"], handle["root"]),
        )

    async def acknowledge(self, event: Event) -> None:
        await self._react(event, "eyes")

    async def show_progress(self, event: Event, act: ActKey) -> None:
        await self._react(event, "mag")

    async def _react(self, event: Event, emoji: str) -> None:
        if "ts" not in event.handle:
            return
        try:
            await self._api.call(
                "reactions.add", channel=event.handle["channel"], timestamp=event.handle["ts"], name=emoji
            )
        except Refused as refusal:
            if refusal.code not in ("already_reacted", "message_not_found"):
                raise

    async def dismiss(self, event: Event, act: ActKey) -> None:
        """Nothing in Slack waits for a reply."""

    async def place(self, address: str) -> Place:
        return await self._directory.place(address)

    async def post(self, surface: Surface, message: Outgoing, act: ActKey, answering: Event | None = None) -> Posted:
        address = answering.handle.get(commands.PRIVATE) if answering else None
        if address and await commands.answer_privately(self._api, address, message):
            return Posted(id="", surface=surface)
        return await self._poster.post(surface, message, act, is_answer=answering is not None)

    async def edit(self, posted_id: str, message: Outgoing, act: ActKey) -> None:
        await self._poster.edit(posted_id, message, act)

    async def create_channel(self, name: str, act: ActKey, *, private: bool) -> Place:
        return await self._channels.create(name, act, private=private)

    async def invite(self, channel: Surface, user_id: str) -> None:
        await self._channels.invite(channel, user_id)

    async def set_topic(self, channel: Surface, topic: str) -> None:
        await self._channels.set_topic(channel, topic)

    async def pin(self, posted_id: str) -> None:
        await self._channels.pin(posted_id)

    async def read(self, surface: Surface, limit: int) -> list[Message]:
        return await self._history.read(surface, limit)

    async def profile(self, user_id: str) -> Profile | None:
        return await self._directory.profile(user_id)

    async def find_users(self, query: str) -> list[Profile]:
        return await self._directory.find_users(query)

    async def users(self) -> list[Profile]:
        """The workspace's active members: no guests or bots."""
        return await self._directory.members()

    async def download(self, file: File, most_bytes: int) -> bytes:
        return await files.download(self._api, file, most_bytes)

    async def upload(self, surface: Surface, picture: Picture) -> None:
        address = address_of(surface)
        await files.upload(self._api, await self._directory.channel_of(address), address.thread_ts, picture)

    async def team_id(self) -> str:
        return (await self._directory.identity()).team_id

    async def scopes(self) -> set[str] | None:
        return await self._api.scopes()

    async def hears(self, channel: str) -> bool:
        return await self._directory.hears(channel)

    async def check_app_token(self) -> None:
        """Without connecting: a second connection would take events from a running Relay."""
        await self._api.call("apps.connections.open", app_token=self._app_token)

    async def missed(self, since: datetime, surfaces: Sequence[Surface]) -> list[Event]:
        return await self._history.missed(since, surfaces)

    async def _room(self, event: Event, sender: Sender) -> Place | None:
        # The event itself may know better than the cache.
        if sender is Sender.GUEST or event.handle.get("shared"):
            return None
        try:
            return await self._directory.place(event.room)
        except Refused:
            return None

    def _reconnected(self) -> None:
        self._history.forget_progress()
        self._on_reconnect()

    async def _close_socket(self) -> None:
        if self._socket:
            await self._socket.close()  # type: ignore[no-untyped-call]
            self._socket = None
