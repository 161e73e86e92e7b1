"""The shapes that Slack sends. Unknown fields are skipped; a known field of the wrong type is an error."""

from datetime import UTC, datetime
from typing import Annotated, Any, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, model_validator

ID = r"[A-Za-z0-9_-]{1,64}"
TS = r"[0-9]{1,11}(?:\.[0-9]{1,9})?"
SLACKBOT, SYSTEM = "USLACKBOT", "USLACK"
"""Slack's own accounts. It does not call them bots."""
_OBJECTS = {
    "message",
    "previous_message",
    "edited",
    "bot_profile",
    "metadata",
    "event_payload",
    "profile",
    "enterprise_user",
}
"""Slack writes one that it does not have as null, `{}` or `[]`."""

Json: TypeAlias = dict[str, Any]
Id: TypeAlias = Annotated[str, Field(pattern=f"^{ID}$")]
Ts: TypeAlias = Annotated[str, Field(pattern=f"^{TS}$")]
Seconds: TypeAlias = Annotated[int, Field(ge=0, lt=10**11)]


def moment(ts: str) -> datetime:
    return datetime.fromtimestamp(float(ts), UTC)


class Shape(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_means_absent(cls, fields: Any) -> Any:
        if isinstance(fields, dict):
            return {
                name: value
                for name, value in fields.items()
                if value is not None and not (name in _OBJECTS and value in ([], {}))
            }
        return fields


class Named(Shape):
    id: str = ""
    name: str = ""


class Upload(Shape):
    id: str = ""
    name: str = ""
    mimetype: str = ""
    size: int = 0
    url_private: str = ""
    mode: str = ""

    @property
    def deleted(self) -> bool:
        return self.mode == "tombstone"

    @property
    def label(self) -> str:
        return self.name or "unnamed"


class Metadata(Shape):
    event_type: str = ""
    event_payload: Json = Field(default_factory=dict)


class Message(Shape):
    ts: Ts
    thread_ts: Ts | None = None
    subtype: str = ""
    user: Id | None = None
    bot_id: str = ""
    username: str = ""
    bot_profile: Named = Named()
    text: str = ""
    # Slack adds kinds of blocks freely, so their insides are read leniently.
    blocks: list[Json] = Field(default_factory=list)
    attachments: list[Json] = Field(default_factory=list)
    files: list[Upload] = Field(default_factory=list)
    edited: Json | None = None
    latest_reply: Ts | None = None
    metadata: Metadata = Metadata()

    @property
    def author(self) -> str:
        return self.user or self.bot_id

    @property
    def root(self) -> str:
        return self.thread_ts or self.ts

    @property
    def spoken(self) -> bool:
        """Said by someone, unlike a notice of a join or a new topic."""
        return self.subtype in ("", "file_share", "thread_broadcast", "bot_message", "me_message")


class MessageEvent(Message):
    type: str
    channel: Id
    channel_type: str = ""
    message: Message | None = None
    previous_message: Message | None = None


class Authorization(Shape):
    user_id: str = ""
    is_bot: bool = False


class Callback(Shape):
    event: Json
    event_time: Seconds = 0
    authorizations: list[Authorization] = Field(default_factory=list)
    is_ext_shared_channel: bool = False


class Typed(Shape):
    type: str


class Challenge(Shape):
    challenge: str


class Ref(Shape):
    id: Id


class Account(Ref):
    deleted: bool = False
    updated: Seconds = 0


class UserEvent(Shape):
    user: Account


class HomeEvent(Shape):
    user: Id
    tab: str = ""


class ChannelEvent(Shape):
    channel: Id


class Action(Shape):
    action_id: str
    action_ts: Ts
    value: str = ""


class Click(Shape):
    user: Ref
    actions: list[Action] = Field(min_length=1)
    channel: Ref | None = None
    message: Message | None = None
    trigger_id: str = ""


class Command(Shape):
    command: str
    user_id: Id
    channel_id: Id
    trigger_id: str = Field(min_length=1)
    text: str = ""
    response_url: str = ""


class Shortcut(Shape):
    callback_id: str
    user: Ref
    trigger_id: str = Field(min_length=1)
    channel: Ref | None = None
    message: Message | None = None
    response_url: str = ""


class Option(Shape):
    value: str = ""


class Input(Shape):
    value: str = ""
    selected_option: Option = Option()
    selected_options: list[Option] = Field(default_factory=list)


class State(Shape):
    values: dict[str, dict[str, Input]] = Field(default_factory=dict)


class View(Shape):
    id: str
    callback_id: str = ""
    private_metadata: str = ""
    state: State = State()


class Submission(Shape):
    user: Ref
    view: View


class Identity(Shape):
    user_id: str
    bot_id: str = ""
    team_id: str = ""
    enterprise_id: str = ""
    url: str = "https://slack.com/"

    def wrote(self, author: str, bot_id: str) -> bool:
        return author == self.user_id or (bot_id != "" and bot_id == self.bot_id)


class UserProfile(Shape):
    real_name: str = ""
    display_name: str = ""
    email: str = ""
    title: str = ""


class GridUser(Shape):
    enterprise_id: str = ""


class User(Shape):
    id: str
    name: str = ""
    real_name: str = ""
    team_id: str = ""
    tz: str = ""
    profile: UserProfile = UserProfile()
    enterprise_user: GridUser = GridUser()
    deleted: bool = False
    is_bot: bool = False
    is_restricted: bool = False
    is_ultra_restricted: bool = False
    is_stranger: bool = False

    @property
    def names(self) -> list[str]:
        """Best first."""
        known = (self.profile.real_name, self.real_name, self.profile.display_name, self.name, self.id)
        return [name for name in known if name]


class Topic(Shape):
    value: str = ""
    creator: str = ""


class Channel(Shape):
    id: str
    name: str = ""
    user: str = ""
    creator: str = ""
    topic: Topic = Topic()
    is_member: bool = False
    is_archived: bool = False
    is_im: bool = False
    is_mpim: bool = False
    is_group: bool = False
    is_private: bool = False
    is_shared: bool = False
    is_org_shared: bool = False
    is_ext_shared: bool = False
    is_pending_ext_shared: bool = False

    @property
    def private(self) -> bool:
        return self.is_private or self.is_group or self.is_mpim or self.is_im

    @property
    def external(self) -> bool:
        return self.is_ext_shared or self.is_pending_ext_shared or (self.is_shared and not self.is_org_shared)
