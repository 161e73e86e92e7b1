"""The Slack stand-in: its server, and what the people in it can do."""

import asyncio
import re
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from aiohttp import web

from relay.core.clock import Clock
from relay.sandbox.slack import markup, rules
from relay.sandbox.slack.delivery import SIGNING_SECRET, Delivery, Transport
from relay.sandbox.slack.feed import Feed
from relay.sandbox.slack.methods import TRIGGER_SECONDS, Methods, Trigger
from relay.sandbox.slack.rules import SlackError, require
from relay.sandbox.slack.workspace import RELAY_USER, TEAM, SlackChannel, SlackFile, SlackMessage, SlackUser, Workspace
from relay.sandbox.standin import Call, Json, StandIn

BOT_TOKEN = "xoxb-sandbox"
APP_TOKEN = "xapp-sandbox"


@dataclass(frozen=True)
class Modal:
    """A form, open on a user's screen."""

    user: str
    view: Json

    @property
    def text(self) -> str:
        return str(self.view["blocks"][0]["element"].get("initial_value", ""))

    @property
    def inputs(self) -> dict[str, Json]:
        """By block id."""
        return {block["block_id"]: block for block in self.view["blocks"] if block["type"] == "input"}


@dataclass
class Responder:
    """What stands behind a `response_url`."""

    user: str
    channel: str
    expires: datetime
    uses: int = 5


class SlackStandIn(StandIn):
    """What a person does returns once Slack has tried to deliver it. Retries and echoes go on in the background."""

    def __init__(self, clock: Clock) -> None:
        super().__init__()
        self.scopes = set(rules.MANIFEST_SCOPES)
        self.workspace = Workspace(clock)
        self.transport = Transport()
        self._feed = Feed(self.workspace, self.transport, self.scopes)
        self.api = Methods(self.workspace, self._feed, self.scopes, lambda: self.url)
        self.messages = self.workspace.messages
        self.posts = self.workspace.posts
        self.ephemerals: list[tuple[str, SlackMessage]] = []
        """The answers that only one user saw, each with that user."""
        self._clock = clock
        self._responders: dict[str, Responder] = {}
        self._app.router.add_post("/respond/{id}", self._take_response)
        self._app.router.add_route("*", "/api/{method}", self._serve_api)
        self._app.router.add_get("/files/{id}", self._serve_file)
        self._app.router.add_post("/upload/{id}", self._take_upload)
        self._app.router.add_get("/socket", self.transport.serve_socket)

    async def __aexit__(self, *exception: object) -> None:
        await super().__aexit__(*exception)
        await self.transport.close()

    @property
    def events_url(self) -> str | None:
        return self.transport.url

    @events_url.setter
    def events_url(self, url: str | None) -> None:
        self.transport.url = url

    def environment(self, socket_mode: bool = False) -> dict[str, str]:
        """Relay's settings. This also chooses the transport, as the switch in a real app's settings does."""
        self.transport.socket_mode = socket_mode
        transport = {"SLACK_APP_TOKEN": APP_TOKEN} if socket_mode else {"SLACK_SIGNING_SECRET": SIGNING_SECRET}
        return {"SLACK_BOT_TOKEN": BOT_TOKEN, "SLACK_API_URL": f"{self.url}/api/"} | transport

    def add_user(
        self,
        id: str,
        name: str,
        email: str = "",
        title: str = "",
        guest: bool = False,
        external: bool = False,
        bot: bool = False,
        timezone: str = "",
    ) -> SlackUser:
        self.workspace.users[id] = SlackUser(id, name, email, title, guest, external, bot, timezone)
        return self.workspace.users[id]

    def add_channel(
        self,
        id: str,
        name: str,
        private: bool = False,
        shared: bool = False,
        members: Iterable[str] = (),
        group_dm: bool = False,
        with_relay: bool = True,
    ) -> SlackChannel:
        kind = "mpim" if group_dm else "groups" if private else "channels"
        everyone = list(dict.fromkeys([*members, *([RELAY_USER] if with_relay else [])]))
        self.workspace.channels[id] = SlackChannel(id, name.removeprefix("#"), kind, everyone, shared)
        return self.workspace.channels[id]

    def dm_channel(self, user: str) -> str:
        return self.workspace.dm(user).id

    def pinged(self, message: SlackMessage) -> set[str]:
        return markup.pings(message.text, message.blocks, link_names=message.link_names)

    def deliveries(self, message: SlackMessage) -> list[Delivery]:
        """Every event sent about the message, with how each try went."""
        return self._feed.about[message]

    async def settled(self) -> None:
        await self.transport.sending.settled()

    async def say(
        self,
        user: str,
        text: str,
        channel: str | None = None,
        thread_ts: str | None = None,
        *,
        broadcast: bool = False,
        files: Sequence[SlackFile | str] = (),
        blocks: Sequence[Json] = (),
        attachments: Sequence[Json] = (),
    ) -> SlackMessage:
        """`@Relay` and tokens such as `<@U1>` are mentions. Whoever speaks in a channel joins it first."""
        channel = channel or self.dm_channel(user)
        if user not in self.workspace.channels[channel].members:
            await self.join(user, channel)
        extra: Json = {"attachments": list(attachments)} if attachments else {}
        if files:
            extra |= {"subtype": "file_share", "files": [self._upload(file, channel) for file in files]}
        if broadcast:
            extra["subtype"] = "thread_broadcast"
        text, composed = self._compose(user, text)
        message = self.workspace.add(channel, user, text, thread_ts, list(blocks) or composed, extra)
        await self._feed.send(self._feed.said(message))
        return message

    async def edit(self, message: SlackMessage, text: str, *, attachments: Sequence[Json] = ()) -> None:
        before = message.wire()
        message.extra = message.extra | ({"attachments": list(attachments)} if attachments else {})
        message.text, message.blocks = self._compose(message.user, text)
        message.extra = message.extra | {"edited": {"user": message.user, "ts": self.workspace.next_ts()}}
        await self._feed.send(self._feed.changed(message, before))

    async def unfurl(self, message: SlackMessage, url: str, title: str) -> None:
        before = message.wire()
        message.extra = message.extra | {"attachments": [{"from_url": url, "title": title, "title_link": url}]}
        await self._feed.send(self._feed.changed(message, before))

    async def delete(self, message: SlackMessage) -> None:
        before = message.wire()
        self.workspace.remove(message)
        await self._feed.send(self._feed.deleted(message, before))

    async def join(self, user: str, channel: str) -> None:
        room = self.workspace.channels[channel]
        room.members.append(user)
        await self._feed.send(self._feed.event("member_joined_channel", {"user": user, "channel": channel}, room))

    async def leave(self, user: str, channel: str) -> None:
        room = self.workspace.channels[channel]
        room.members.remove(user)
        await self._feed.send(self._feed.event("member_left_channel", {"user": user, "channel": channel}, room))

    async def share(self, channel: str) -> None:
        room = self.workspace.channels[channel]
        room.shared = True
        await self._feed.send(self._feed.event("channel_shared", {"channel": channel}, room))

    async def change_user(self, user: str, **changes: Any) -> None:
        changed = self.workspace.users[user] = replace(self.workspace.users[user], **changes)
        await self._feed.send(self._feed.event("user_change", {"user": changed.wire()}))

    async def deactivate(self, user: str) -> None:
        extra = self.workspace.users[user].extra | {"deleted": True, "updated": int(float(self.workspace.next_ts()))}
        await self.change_user(user, extra=extra)

    async def open_home(self, user: str, tab: str = "home") -> None:
        opened = {"user": user, "channel": self.dm_channel(user), "tab": tab}
        await self._feed.send(self._feed.event("app_home_opened", opened))

    def home(self, user: str) -> str:
        """What the user's Home tab shows. Relay publishes it some time after `open_home` returns."""
        blocks = self.workspace.homes.get(user, ())
        return "\n".join(markup.shown_block(block, self.workspace.name_of) for block in blocks)

    async def click(self, user: str, message: SlackMessage, label: str) -> Delivery:
        """Presses the button with that label, such as `Approve`."""
        buttons = {n["text"]["text"].lower(): n for n in markup.nodes(message.blocks) if n.get("type") == "button"}
        return await self._interact(
            "block_actions",
            user,
            trigger_id=self._trigger(),
            channel={"id": message.channel},
            container={"type": "message", "channel_id": message.channel, "message_ts": message.ts},
            message=message.wire(),
            actions=[buttons[label.lower()] | {"action_ts": self.workspace.next_ts()}],
        )

    async def command(self, user: str, channel: str | None, text: str) -> Delivery:
        """Types `/relay TEXT` there, or with no channel in the DM with Relay. The `/relay` may be left out."""
        require("commands" in self.scopes, "The app has no commands.")
        channel = channel or self.dm_channel(user)
        delivery = Delivery(
            {
                "team_id": self.workspace.users[user].team,
                "channel_id": channel,
                "user_id": user,
                "command": "/relay",
                "text": markup.typed(re.sub(r"^/relay\b ?", "", text)),
                "response_url": self._response_url(user, channel),
                "trigger_id": self._trigger(),
            }
        )
        await self.transport.deliver(delivery)
        return delivery

    async def shortcut(self, user: str, callback_id: str, message: SlackMessage | None = None) -> Delivery:
        """From a message's menu, or with none a global one."""
        require("commands" in self.scopes, "The app has no shortcuts.")
        if not message:
            return await self._interact("shortcut", user, callback_id=callback_id, trigger_id=self._trigger())
        return await self._interact(
            "message_action",
            user,
            callback_id=callback_id,
            trigger_id=self._trigger(),
            channel={"id": message.channel},
            message=message.wire(),
            message_ts=message.ts,
            response_url=self._response_url(user, message.channel),
        )

    def shown_only_to(self, user: str) -> list[str]:
        return [message.readable for reader, message in self.ephemerals if reader == user]

    async def modal_of(self, delivery: Delivery) -> Modal:
        """Waits for the form that a click, command or shortcut opens."""
        trigger = self.api.triggers[delivery.payload["trigger_id"]]
        await asyncio.wait_for(trigger.opened.wait(), TRIGGER_SECONDS)
        return Modal(delivery.payload.get("user_id") or delivery.payload["user"]["id"], trigger.view)

    async def open_modal(self, user: str, message: SlackMessage, label: str = "Edit") -> Modal:
        return await self.modal_of(await self.click(user, message, label))

    async def submit(self, modal: Modal, text: str | None = None, **answers: str | bool) -> Delivery:
        """`text` is for the first input, and the others go by block id. What is not given stays as it was shown."""
        answers |= {} if text is None else {next(iter(modal.inputs)): text}
        require(answers.keys() <= modal.inputs.keys(), "The form has no such input.")
        values = {
            id: {block["element"]["action_id"]: _filled(block, answers.get(id))} for id, block in modal.inputs.items()
        }
        return await self._interact("view_submission", modal.user, view=modal.view | {"state": {"values": values}})

    async def redeliver(self, what: SlackMessage | Delivery) -> None:
        await self._feed.send([what] if isinstance(what, Delivery) else list(self.deliveries(what)))

    async def disconnect(self, *, warn: bool = True) -> None:
        """Ends the Socket Mode connections. What happens before the app is back is never delivered."""
        await self.transport.disconnect(warn=warn)

    def _trigger(self) -> str:
        """The same in every run of a scenario, since a command's event and its channel's name derive from it."""
        trigger = uuid.uuid5(uuid.NAMESPACE_OID, f"{self._clock.now()} {len(self.api.triggers)}").hex
        self.api.triggers[trigger] = Trigger()
        return trigger

    def _response_url(self, user: str, channel: str) -> str:
        self._responders[id := uuid.uuid4().hex] = Responder(user, channel, self._clock.now() + timedelta(minutes=30))
        return f"{self.url}/respond/{id}"

    async def _take_response(self, request: web.Request) -> web.StreamResponse:
        body = await request.json() if request.content_type == "application/json" else {}

        async def operate() -> web.Response:
            to = self._responders.get(request.match_info["id"])
            try:
                require(body.get("text") and body.get("response_type", "ephemeral") == "ephemeral", "invalid_payload")
                rules.check_message_blocks(blocks := body.get("blocks", []))
            except SlackError as error:
                return web.Response(status=400, text=str(error))
            if not to or not to.uses or self._clock.now() > to.expires:
                return web.Response(status=404, text="expired_url")
            to.uses -= 1
            ts, name_of = self.workspace.next_ts(), self.workspace.name_of
            shown = SlackMessage(to.channel, ts, RELAY_USER, body["text"], name_of, blocks=blocks)
            self.ephemerals.append((to.user, shown))
            return web.Response(text="ok")

        return await self._perform(request, Call("respond", body), operate)

    def _compose(self, user: str, text: str) -> tuple[str, list[Json]]:
        text = markup.typed(re.sub(r"(?<![\w<])@Relay\b", f"<@{RELAY_USER}>", text))
        return text, [markup.rich_text(text)] if text and not self.workspace.users[user].bot else []

    def _upload(self, file: SlackFile | str, channel: str) -> Json:
        file, id = SlackFile(file) if isinstance(file, str) else file, f"F{len(self.workspace.files):08}"
        file = self.workspace.files[id] = replace(file, id=id, url=file.url or f"{self.url}/files/{id}")
        return {"id": id, "file_access": "check_file_info"} if self.workspace.channels[channel].shared else file.wire()

    async def _serve_file(self, request: web.Request) -> web.StreamResponse:
        async def operate() -> web.Response:
            if request.headers.get("Authorization") != f"Bearer {BOT_TOKEN}" or "files:read" not in self.scopes:
                return web.Response(text="<!DOCTYPE html><title>Sign in to Slack</title>", content_type="text/html")
            file = self.workspace.files.get(request.match_info["id"])
            return web.Response(body=file.content, content_type=file.media_type) if file else web.Response(status=404)

        return await self._perform(request, Call("download", dict(request.match_info)), operate)

    async def _take_upload(self, request: web.Request) -> web.StreamResponse:
        async def operate() -> web.Response:
            if not (file := self.api.uploads.get(request.match_info["id"])):
                return web.Response(status=404)
            file.content = await request.read()
            return web.Response(text=f"OK - {len(file.content)}")

        return await self._perform(request, Call("upload", dict(request.match_info)), operate)

    async def _interact(self, kind: str, user: str, **fields: Any) -> Delivery:
        who = {"id": user, "team_id": self.workspace.users[user].team}
        delivery = Delivery({"type": kind, "team": {"id": TEAM}, "user": who} | fields)
        await self.transport.deliver(delivery)
        return delivery

    def _rate_limited(self, seconds: float) -> web.Response:
        headers = {"Retry-After": str(round(seconds))}
        return web.json_response({"ok": False, "error": "ratelimited"}, status=429, headers=headers)

    async def _serve_api(self, request: web.Request) -> web.StreamResponse:
        method = request.match_info["method"]
        arguments: Json = {**request.query, **await request.post()}
        if request.content_type == "application/json" and request.body_exists and method.startswith(rules.TAKES_JSON):
            arguments |= await request.json()
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")

        async def operate() -> web.Response:
            try:
                granted = {"x-oauth-scopes": ",".join(sorted(self.scopes))}
                return web.json_response({"ok": True} | self._answer(method, token, arguments), headers=granted)
            except SlackError as error:
                return web.json_response({"ok": False, "error": str(error)} | error.more)

        return await self._perform(request, Call(method, arguments), operate)

    def _answer(self, method: str, token: str, arguments: Json) -> Json:
        require(method in rules.METHOD_SCOPES, "unknown_method")
        require(token, "not_authed")
        require(token in (BOT_TOKEN, APP_TOKEN), "invalid_auth")
        require((token == APP_TOKEN) == (method == "apps.connections.open"), "not_allowed_token_type")
        if token == BOT_TOKEN:
            return self.api.run(method, arguments)
        ticket = uuid.uuid4().hex
        self.transport.tickets.add(ticket)
        return {"url": f"{self.url.replace('http', 'ws', 1)}/socket?ticket={ticket}"}


def _filled(block: Json, answer: str | bool | None) -> Json:
    """An input's state. Slack sends no form while a required one is empty."""
    element = block["element"]
    match element["type"]:
        case "static_select":
            picked = next((option for option in element["options"] if option["value"] == answer), None)
            name, value = "selected_option", element.get("initial_option") if answer is None else picked
        case "checkboxes":
            ticked = element["options"] if answer else []
            name, value = "selected_options", element.get("initial_options", []) if answer is None else ticked
        case _:
            name, value = "value", (element.get("initial_value") if answer is None else answer) or None
    require(value or block.get("optional"), f"{block['block_id']} is required.")
    return {"type": element["type"], name: value}
