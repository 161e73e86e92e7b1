"""The events that Slack sends about what happens in the workspace."""

from itertools import count

from relay.sandbox.slack.delivery import Delivery, Transport
from relay.sandbox.slack.markup import pings
from relay.sandbox.slack.rules import EVENT_SCOPES
from relay.sandbox.slack.workspace import APP, RELAY_USER, TEAM, SlackChannel, SlackMessage, Workspace
from relay.sandbox.standin import Json

_CHANNEL_TYPES = {"channels": "channel", "groups": "group", "im": "im", "mpim": "mpim"}


class Feed:
    """Each method builds its payloads at once, so that they show the workspace as it was at that moment."""

    def __init__(self, workspace: Workspace, transport: Transport, scopes: set[str]) -> None:
        self._workspace = workspace
        self._transport = transport
        self._scopes = scopes
        self._ids = count(1)
        self._mentions = count()
        self.about: dict[SlackMessage, list[Delivery]] = {}

    async def send(self, deliveries: list[Delivery]) -> None:
        for delivery in deliveries:
            await self._transport.deliver(delivery)

    def echo(self, deliveries: list[Delivery]) -> None:
        self._transport.sending.start(self.send(deliveries))

    def said(self, message: SlackMessage) -> list[Delivery]:
        deliveries = self._in_channel(message, message.wire())
        if mention := self._mention(message):
            deliveries = mention + deliveries if next(self._mentions) % 2 else deliveries + mention
        root = self._workspace.by_ts.get((message.channel, message.thread_ts or ""))
        if root and len(root.replies) == 1:
            before = {name: value for name, value in root.wire().items() if "reply" not in name}
            return deliveries + self.changed(root, before)
        return deliveries

    def changed(self, message: SlackMessage, before: Json) -> list[Delivery]:
        event = self._hidden("message_changed") | {"message": message.wire(), "previous_message": before}
        return self._in_channel(message, event) + (self._mention(message) if message.text != before["text"] else [])

    def deleted(self, message: SlackMessage, before: Json) -> list[Delivery]:
        if message.replies:
            return self.changed(message, before)
        event = self._hidden("message_deleted") | {"deleted_ts": message.ts, "previous_message": before}
        return self._in_channel(message, event)

    def event(self, subscription: str, event: Json, channel: SlackChannel | None = None) -> list[Delivery]:
        if EVENT_SCOPES[subscription] not in {"", *self._scopes} or (channel and RELAY_USER not in channel.members):
            return []
        payload = {
            "type": "event_callback",
            "team_id": TEAM,
            "api_app_id": APP,
            "event_id": f"Ev{next(self._ids):08}",
            "event_time": int(float(self._workspace.next_ts())),
            "authorizations": [{"enterprise_id": None, "team_id": TEAM, "user_id": RELAY_USER, "is_bot": True}],
            "is_ext_shared_channel": bool(channel and channel.shared),
            "event": {"type": subscription.partition(".")[0]} | event,
        }
        return [Delivery(payload)]

    def _hidden(self, subtype: str) -> Json:
        return {"subtype": subtype, "hidden": True, "ts": self._workspace.next_ts()}

    def _in_channel(self, message: SlackMessage, event: Json) -> list[Delivery]:
        channel = self._workspace.channels[message.channel]
        where = {"channel": channel.id, "channel_type": _CHANNEL_TYPES[channel.kind], "event_ts": event["ts"]}
        return self._record(message, self.event(f"message.{channel.kind}", event | where, channel))

    def _mention(self, message: SlackMessage) -> list[Delivery]:
        channel = self._workspace.channels[message.channel]
        if channel.kind == "im" or RELAY_USER not in pings(message.text, message.blocks, link_names=False):
            return []
        event = message.wire() | {"type": "app_mention", "channel": channel.id, "event_ts": message.ts}
        return self._record(message, self.event("app_mention", event, channel))

    def _record(self, message: SlackMessage, deliveries: list[Delivery]) -> list[Delivery]:
        self.about.setdefault(message, []).extend(deliveries)
        return deliveries
