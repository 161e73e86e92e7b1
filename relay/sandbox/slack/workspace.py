"""The stand-in's users, channels and messages, and their shapes on the wire."""

from collections.abc import Callable
from dataclasses import dataclass, field

from relay.core.clock import Clock
from relay.sandbox.slack import markup
from relay.sandbox.standin import Json

TEAM = "T0SANDBOX"
APP = "A0RELAY"
RELAY_USER = "U0RELAY"


@dataclass
class SlackUser:
    id: str
    name: str
    email: str = ""
    title: str = ""
    guest: bool = False
    external: bool = False
    bot: bool = False
    timezone: str = ""
    extra: Json = field(default_factory=dict)
    """Further fields of `users.info`, such as `deleted` or `enterprise_user`."""

    @property
    def bot_id(self) -> str:
        return f"B{self.id[1:]}"

    @property
    def team(self) -> str:
        return "T0ELSEWHERE" if self.external else TEAM

    def wire(self, *, with_email: bool = True) -> Json:
        profile = {"real_name": self.name, "display_name": "", "title": self.title}
        return {
            "id": self.id,
            "team_id": self.team,
            "name": self.name.lower().replace(" ", "."),
            "real_name": self.name,
            "tz": self.timezone or None,
            "deleted": False,
            "is_bot": self.bot,
            "is_restricted": self.guest,
            "is_ultra_restricted": False,
            "profile": profile | ({"email": self.email} if self.email and with_email else {}),
        } | self.extra


@dataclass
class SlackFile:
    name: str
    content: bytes = field(default=b"", repr=False)
    media_type: str = "text/plain"
    id: str = ""
    url: str = ""
    """Where it is kept. The stand-in serves it, unless this is set."""

    def wire(self) -> Json:
        size = len(self.content)
        return {"id": self.id, "name": self.name, "mimetype": self.media_type, "size": size, "url_private": self.url}


@dataclass(eq=False)
class SlackMessage:
    channel: str
    ts: str
    user: str
    text: str
    name_of: Callable[[str], str] = field(repr=False)
    thread_ts: str | None = None
    blocks: list[Json] = field(default_factory=list, repr=False)
    extra: Json = field(default_factory=dict, repr=False)
    """Further fields on the wire: `subtype`, `attachments`, `files`, `edited` and so on."""
    metadata: Json | None = field(default=None, repr=False)
    link_names: bool = field(default=False, repr=False)
    reactions: list[str] = field(default_factory=list)
    replies: list["SlackMessage"] = field(default_factory=list, repr=False)
    deleted: bool = False

    @property
    def thread(self) -> str:
        """The surface key of the thread that it roots or sits in."""
        return f"slack:thread:{self.channel}:{self.thread_ts or self.ts}"

    @property
    def readable(self) -> str:
        blocks = [markup.shown_block(block, self.name_of) for block in self.blocks]
        attached = [part.get(key, "") for part in self.extra.get("attachments", ()) for key in ("title", "text")]
        shown = [markup.shown(text, self.name_of) for text in ["" if blocks else self.text, *attached]]
        return "\n".join(filter(None, [*blocks, *shown]))

    def wire(self, *, with_metadata: bool = False) -> Json:
        fields: Json = {"type": "message", "ts": self.ts, "user": self.user, "text": self.text} | self.extra
        if self.blocks:
            fields["blocks"] = self.blocks
        if self.thread_ts:
            fields["thread_ts"] = self.thread_ts
        if self.replies:
            fields |= {"thread_ts": self.ts, "reply_count": len(self.replies), "latest_reply": self.replies[-1].ts}
        if self.metadata:
            fields["metadata"] = self.metadata if with_metadata else {"event_type": self.metadata["event_type"]}
        if fields.get("subtype") == "bot_message":
            del fields["user"]
        return fields


@dataclass
class SlackChannel:
    id: str
    name: str
    kind: str
    """`channels`, `groups`, `im` or `mpim`, as scopes and events spell it."""
    members: list[str]
    shared: bool = False
    archived: bool = False
    creator: str = ""
    topic: str = ""
    topic_by: str = ""
    pins: list[SlackMessage] = field(default_factory=list, repr=False)
    timeline: list[SlackMessage] = field(default_factory=list, repr=False)

    def wire(self) -> Json:
        fields = {"id": self.id, "is_im": self.kind == "im", "is_archived": self.archived}
        if self.kind == "im":
            return fields | {"user": self.members[0]}
        return fields | {
            "name": self.name,
            "creator": self.creator,
            "topic": {"value": self.topic, "creator": self.topic_by},
            "is_private": self.kind != "channels",
            "is_mpim": self.kind == "mpim",
            "is_member": RELAY_USER in self.members,
            "is_shared": self.shared,
            "is_ext_shared": self.shared,
            "is_org_shared": False,
        }


class Workspace:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._last_microsecond = 0
        self.users = {RELAY_USER: SlackUser(RELAY_USER, "Relay", bot=True)}
        self.channels: dict[str, SlackChannel] = {}
        self.files: dict[str, SlackFile] = {}
        self.only_admins_create_channels = False
        self.homes: dict[str, list[Json]] = {}
        self.by_ts: dict[tuple[str, str], SlackMessage] = {}
        self.messages: list[SlackMessage] = []
        self.posts: list[SlackMessage] = []

    def next_ts(self) -> str:
        self._last_microsecond = max(self._last_microsecond + 1, round(self._clock.now().timestamp() * 1e6))
        seconds, microseconds = divmod(self._last_microsecond, 10**6)
        return f"{seconds:010}.{microseconds:06}"

    def name_of(self, id: str) -> str:
        known = self.users.get(id) or self.channels.get(id)
        return known.name if known else id

    def dm(self, user: str) -> SlackChannel:
        id = f"D{self.users[user].id[1:]}"
        if id not in self.channels:
            self.channels[id] = SlackChannel(id, "", "im", [user, RELAY_USER], shared=self.users[user].external)
        return self.channels[id]

    def add(
        self, channel: str, user: str, text: str, thread_ts: str | None, blocks: list[Json], extra: Json
    ) -> SlackMessage:
        author = self.users[user]
        if author.bot:
            extra = {"bot_id": author.bot_id, "bot_profile": {"id": author.bot_id, "name": author.name}} | extra
        message = SlackMessage(
            channel, self.next_ts(), user, text, self.name_of, thread_ts, blocks, {"team": author.team} | extra
        )
        for listing in self._listings(message):
            listing.append(message)
        self.by_ts[channel, message.ts] = message
        self.messages.append(message)
        if user == RELAY_USER:
            self.posts.append(message)
        return message

    def remove(self, message: SlackMessage) -> None:
        message.deleted = True
        if message.replies:
            message.user, message.text, message.blocks = "USLACKBOT", "This message was deleted.", []
            message.extra = {"subtype": "tombstone", "hidden": True}
            return
        del self.by_ts[message.channel, message.ts]
        for listing in self._listings(message):
            listing.remove(message)

    def _listings(self, message: SlackMessage) -> list[list[SlackMessage]]:
        timeline = self.channels[message.channel].timeline
        if message.thread_ts is None:
            return [timeline]
        thread = self.by_ts[message.channel, message.thread_ts].replies
        return [thread, timeline] if message.extra.get("subtype") == "thread_broadcast" else [thread]
