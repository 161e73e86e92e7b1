"""The Web API methods that Relay uses. `chat.postMessage` is `chat_postmessage`, and so on."""

import asyncio
import mimetypes
import time
import uuid
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import orjson

from relay.sandbox.slack import rules
from relay.sandbox.slack.feed import Feed
from relay.sandbox.slack.rules import SlackError, require
from relay.sandbox.slack.workspace import RELAY_USER, TEAM, SlackChannel, SlackFile, SlackMessage, Workspace
from relay.sandbox.standin import Json

TRIGGER_SECONDS = 3
_TYPES = {"public_channel": "channels", "private_channel": "groups", "im": "im", "mpim": "mpim"}


@dataclass
class Trigger:
    """The one chance of a click, command or shortcut to open a form."""

    issued: float = field(default_factory=time.monotonic)
    opened: asyncio.Event = field(default_factory=asyncio.Event)
    view: Json = field(default_factory=dict)


class Methods:
    def __init__(self, workspace: Workspace, feed: Feed, scopes: set[str], site: Callable[[], str]) -> None:
        self._workspace = workspace
        self._feed = feed
        self._scopes = scopes
        self._site = site
        self.page_size = 50
        """The most that a page holds, whatever the caller asked for."""
        self.enterprise_id: str | None = None
        self.triggers: dict[str, Trigger] = {}
        self.uploads: dict[str, SlackFile] = {}
        """Those that were begun and not completed."""

    def run(self, method: str, arguments: Json) -> Json:
        needed = rules.METHOD_SCOPES[method]
        if needed and self._scopes.isdisjoint(needed):
            raise SlackError("missing_scope", needed=",".join(needed))
        answer: Json = getattr(self, method.replace(".", "_").lower())(arguments)
        return answer

    def auth_test(self, arguments: Json) -> Json:
        return {
            "url": "https://sandbox.slack.com/",
            "team_id": TEAM,
            "user": "relay",
            "user_id": RELAY_USER,
            "bot_id": self._workspace.users[RELAY_USER].bot_id,
            "enterprise_id": self.enterprise_id,
        }

    def chat_postmessage(self, arguments: Json) -> Json:
        if arguments.get("channel") in self._workspace.users:
            arguments = arguments | self.conversations_open({"users": arguments["channel"]})
            arguments["channel"] = arguments["channel"]["id"]
        channel = self._writable(arguments)
        text, blocks = _content(arguments)
        # Slack posts a reply to an unknown message at the top level, and says nothing.
        root = self._workspace.by_ts.get((channel.id, arguments.get("thread_ts", "")))
        thread_ts = (root.thread_ts or root.ts) if root else None
        metadata = _decoded(arguments.get("metadata"), "invalid_metadata_format")
        usable = rules.usable_metadata(metadata)
        # Long text without blocks is split into several messages.
        for piece in [text[:40_000]] if blocks else [text[at : at + 4_000] for at in range(0, len(text), 4_000)][:10]:
            message = self._workspace.add(channel.id, RELAY_USER, piece, thread_ts, blocks, {})
            message.metadata = metadata if usable else None
            message.link_names = _flag(arguments.get("link_names")) or arguments.get("parse") == "full"
            self._feed.echo(self._feed.said(message))
        warning = {"warning": "invalid_metadata_schema"} if metadata and not usable else {}
        return {"channel": channel.id, "ts": message.ts, "message": message.wire(), **warning}

    def chat_update(self, arguments: Json) -> Json:
        message = self._message(self._writable(arguments), arguments.get("ts"), "message_not_found")
        require(message.user == RELAY_USER, "cant_update_message")
        text, blocks = _content(arguments)
        require(len(text.encode(errors="surrogatepass")) <= 4_000, "msg_too_long")
        before = message.wire()
        message.text, message.blocks = text, blocks if "blocks" in arguments else message.blocks
        message.link_names = _flag(arguments.get("link_names")) or arguments.get("parse") == "full"
        message.extra = message.extra | {"edited": {"user": RELAY_USER, "ts": self._workspace.next_ts()}}
        self._feed.echo(self._feed.changed(message, before))
        return {"channel": message.channel, "ts": message.ts, "text": text}

    def reactions_add(self, arguments: Json) -> Json:
        message = self._message(self._writable(arguments), arguments.get("timestamp"), "message_not_found")
        require(arguments.get("name"), "invalid_name")
        require(arguments["name"] not in message.reactions, "already_reacted")
        message.reactions.append(arguments["name"])
        return {}

    def conversations_open(self, arguments: Json) -> Json:
        user = self._workspace.users.get(arguments.get("users", ""))
        if user is None:
            raise SlackError("user_not_found")
        require(not user.bot, "cannot_dm_bot")
        require(not user.extra.get("deleted"), "user_disabled")
        return {"channel": {"id": self._workspace.dm(user.id).id}}

    def conversations_create(self, arguments: Json) -> Json:
        name, kind = arguments.get("name", ""), "groups" if _flag(arguments.get("is_private")) else "channels"
        self._may_manage(kind)
        require(not self._workspace.only_admins_create_channels, "restricted_action")
        rules.check_channel_name(name)
        channels = self._workspace.channels
        require(all(channel.name != name for channel in channels.values()), "name_taken")
        id = f"C1{len(channels):08}"
        channels[id] = SlackChannel(id, name, kind, [RELAY_USER], creator=RELAY_USER)
        return {"channel": channels[id].wire()}

    def conversations_invite(self, arguments: Json) -> Json:
        channel, ids = self._writable(arguments), list(filter(None, arguments.get("users", "").split(",")))
        self._may_manage(channel.kind)
        require(ids, "no_user")
        require(len(ids) <= 100, "too_many_users")
        for id in ids:
            user = self._workspace.users.get(id)
            require(user and not user.external and not user.extra.get("deleted"), "user_not_found")
            require(id != RELAY_USER, "cant_invite_self")
            require(id not in channel.members, "already_in_channel")
        for id in ids:
            channel.members.append(id)
            self._feed.echo(self._feed.event("member_joined_channel", {"user": id, "channel": channel.id}, channel))
        return {"channel": channel.wire()}

    def conversations_settopic(self, arguments: Json) -> Json:
        channel = self._writable(arguments)
        self._may_manage(channel.kind)
        require(rules.length(arguments.get("topic", "")) <= 250, "too_long")
        channel.topic, channel.topic_by = arguments.get("topic", ""), RELAY_USER
        return {"channel": channel.wire()}

    def pins_add(self, arguments: Json) -> Json:
        channel = self._writable(arguments)
        message = self._message(channel, arguments.get("timestamp"), "message_not_found")
        require(message not in channel.pins, "already_pinned")
        channel.pins.append(message)
        return {}

    def conversations_info(self, arguments: Json) -> Json:
        return {"channel": self._channel(arguments, "read").wire()}

    def conversations_members(self, arguments: Json) -> Json:
        return self._page("members", self._channel(arguments, "read").members, arguments)

    def conversations_list(self, arguments: Json) -> Json:
        visible = [c for c in self._of_types(arguments) if c.kind == "channels" or RELAY_USER in c.members]
        return self._page("channels", [channel.wire() for channel in visible], arguments)

    def users_conversations(self, arguments: Json) -> Json:
        return self._page(
            "channels", [c.wire() for c in self._of_types(arguments) if RELAY_USER in c.members], arguments
        )

    def conversations_history(self, arguments: Json) -> Json:
        timeline = self._joined(self._channel(arguments, "history")).timeline
        first, end = _window(timeline, arguments)
        end = min(end, _cursor(arguments, end))
        start = max(first, end - self._size(arguments))
        return _messages(timeline[start:end][::-1], start if start > first else None, arguments)

    def conversations_replies(self, arguments: Json) -> Json:
        channel = self._joined(self._channel(arguments, "history"))
        root = self._message(channel, arguments.get("ts"), "thread_not_found")
        first, last = _window(root.replies, arguments)
        start = max(first, _cursor(arguments, first))
        end = min(last, start + self._size(arguments))
        return _messages([root, *root.replies[start:end]], end if end < last else None, arguments)

    def files_getuploadurlexternal(self, arguments: Json) -> Json:
        require(arguments.get("filename") and str(arguments.get("length")).isdecimal(), "invalid_arguments")
        require(rules.length(arguments.get("alt_txt", "")) <= 1_000, "alt_txt_too_large")
        id = f"F{uuid.uuid4().hex[:10].upper()}"
        media_type = mimetypes.guess_type(arguments["filename"])[0] or "application/octet-stream"
        self.uploads[id] = SlackFile(arguments["filename"], b"", media_type, id, f"{self._site()}/files/{id}")
        return {"file_id": id, "upload_url": f"{self._site()}/upload/{id}"}

    def files_completeuploadexternal(self, arguments: Json) -> Json:
        channel = self._writable({"channel": arguments.get("channel_id")})
        named = _decoded(arguments.get("files"), "invalid_arguments")
        require(
            named and all(one["id"] in self.uploads and self.uploads[one["id"]].content for one in named),
            "file_not_found",
        )
        self._workspace.files |= {one["id"]: self.uploads.pop(one["id"]) for one in named}
        files = [self._workspace.files[one["id"]].wire() | one for one in named]
        root = self._workspace.by_ts.get((channel.id, arguments.get("thread_ts", "")))
        message = self._workspace.add(channel.id, RELAY_USER, "", root.ts if root else None, [], {"files": files})
        self._feed.echo(self._feed.said(message))
        return {"files": named}

    def files_info(self, arguments: Json) -> Json:
        require(arguments.get("file") in self._workspace.files, "file_not_found")
        return {"file": self._workspace.files[arguments["file"]].wire()}

    def users_info(self, arguments: Json) -> Json:
        require(arguments.get("user") in self._workspace.users, "user_not_found")
        return {"user": self._workspace.users[arguments["user"]].wire(with_email="users:read.email" in self._scopes)}

    def users_list(self, arguments: Json) -> Json:
        page = self._page("members", [u.id for u in self._workspace.users.values() if not u.external], arguments)
        return page | {"members": [self.users_info({"user": user})["user"] for user in page["members"]]}

    def users_lookupbyemail(self, arguments: Json) -> Json:
        for user in self._workspace.users.values():
            if user.email.lower() == arguments.get("email") and not user.external:
                return {"user": user.wire()}
        raise SlackError("users_not_found")

    def views_open(self, arguments: Json) -> Json:
        require(arguments.get("trigger_id") in self.triggers, "invalid_trigger_id")
        trigger = self.triggers[arguments["trigger_id"]]
        require(not trigger.opened.is_set(), "exchanged_trigger_id")
        require(time.monotonic() - trigger.issued <= TRIGGER_SECONDS, "expired_trigger_id")
        view = _decoded(arguments.get("view"), "invalid_arguments") or {}
        rules.check_view(view)
        trigger.view = view | {"id": f"V{uuid.uuid4().hex[:10].upper()}"}
        trigger.opened.set()
        return {"view": trigger.view}

    def views_publish(self, arguments: Json) -> Json:
        require(arguments.get("user_id") in self._workspace.users, "invalid_arguments")
        view = _decoded(arguments.get("view"), "invalid_arguments") or {}
        rules.check_home(view)
        self._workspace.homes[arguments["user_id"]] = view["blocks"]
        return {"view": view}

    def _channel(self, arguments: Json, access: str | None = None) -> SlackChannel:
        channel = self._workspace.channels.get(arguments.get("channel", ""))
        if channel is None or (channel.kind != "channels" and RELAY_USER not in channel.members):
            raise SlackError("channel_not_found")
        require(access is None or f"{channel.kind}:{access}" in self._scopes, "missing_scope")
        return channel

    def _may_manage(self, kind: str) -> None:
        require(kind in rules.MANAGE_SCOPES, "method_not_supported_for_channel_type")
        if rules.MANAGE_SCOPES[kind] not in self._scopes:
            raise SlackError("missing_scope", needed=rules.MANAGE_SCOPES[kind])

    def _joined(self, channel: SlackChannel) -> SlackChannel:
        require(RELAY_USER in channel.members, "not_in_channel")
        return channel

    def _writable(self, arguments: Json) -> SlackChannel:
        channel = self._joined(self._channel(arguments))
        require(not channel.archived, "is_archived")
        return channel

    def _message(self, channel: SlackChannel, ts: Any, error: str) -> SlackMessage:
        require((channel.id, ts) in self._workspace.by_ts, error)
        return self._workspace.by_ts[channel.id, ts]

    def _of_types(self, arguments: Json) -> list[SlackChannel]:
        kinds = {_TYPES.get(name) for name in arguments.get("types", "public_channel").split(",")}
        require(None not in kinds, "invalid_types")
        require(all(f"{kind}:read" in self._scopes for kind in kinds), "missing_scope")
        hide = _flag(arguments.get("exclude_archived"))
        return [c for c in self._workspace.channels.values() if c.kind in kinds and not (hide and c.archived)]

    def _size(self, arguments: Json) -> int:
        limit = str(arguments.get("limit", 100))
        require(limit.isdecimal() and 0 < int(limit) <= 1_000, "invalid_limit")
        return min(int(limit), self.page_size)

    def _page(self, name: str, items: list[Any], arguments: Json) -> Json:
        start = _cursor(arguments, 0)
        end = start + self._size(arguments)
        return {name: items[start:end]} | _next(end if end < len(items) else None)


def _content(arguments: Json) -> tuple[str, list[Json]]:
    text, blocks = arguments.get("text", ""), _decoded(arguments.get("blocks"), "invalid_blocks_format") or []
    require(text or blocks, "no_text")
    rules.check_message_blocks(blocks)
    return text, blocks


def _decoded(value: Any, error: str) -> Any:
    try:
        return orjson.loads(value) if isinstance(value, str) else value
    except orjson.JSONDecodeError:
        raise SlackError(error) from None


def _flag(value: object) -> bool:
    return value in (True, "1", "true")


def _window(messages: list[SlackMessage], arguments: Json) -> tuple[int, int]:
    after, before = (bisect_left, bisect_right) if _flag(arguments.get("inclusive")) else (bisect_right, bisect_left)
    return (
        after(messages, float(arguments.get("oldest", 0)), key=lambda message: float(message.ts)),
        before(messages, float(arguments.get("latest", "inf")), key=lambda message: float(message.ts)),
    )


def _cursor(arguments: Json, default: int) -> int:
    position = (arguments.get("cursor") or f"at-{default}").removeprefix("at-")
    require(position.isdecimal(), "invalid_cursor")
    return int(position)


def _next(position: int | None) -> Json:
    return {"response_metadata": {"next_cursor": "" if position is None else f"at-{position}"}}


def _messages(page: list[SlackMessage], position: int | None, arguments: Json) -> Json:
    wired = [message.wire(with_metadata=_flag(arguments.get("include_all_metadata"))) for message in page]
    return {"messages": wired, "has_more": position is not None} | _next(position)
