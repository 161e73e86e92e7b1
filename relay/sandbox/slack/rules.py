"""What Slack refuses: missing scopes, and blocks, views and metadata that break its rules."""

import re
from typing import Any

from relay.sandbox.slack.markup import nodes
from relay.sandbox.standin import Json

_KINDS = ("channels", "groups", "im", "mpim")
_READ = tuple(f"{kind}:read" for kind in _KINDS)
_HISTORY = tuple(f"{kind}:history" for kind in _KINDS)
MANAGE_SCOPES = {"channels": "channels:manage", "groups": "groups:write"}
_MANAGE = tuple(MANAGE_SCOPES.values())

METHOD_SCOPES: dict[str, tuple[str, ...]] = {
    "apps.connections.open": (),
    "auth.test": (),
    "chat.postMessage": ("chat:write",),
    "chat.update": ("chat:write",),
    "conversations.create": _MANAGE,
    "conversations.history": _HISTORY,
    "conversations.info": _READ,
    "conversations.invite": _MANAGE,
    "conversations.list": _READ,
    "conversations.members": _READ,
    "conversations.open": ("im:write",),
    "conversations.replies": _HISTORY,
    "conversations.setTopic": _MANAGE,
    "files.completeUploadExternal": ("files:write",),
    "files.getUploadURLExternal": ("files:write",),
    "files.info": ("files:read",),
    "pins.add": ("pins:write",),
    "reactions.add": ("reactions:write",),
    "users.conversations": _READ,
    "users.info": ("users:read",),
    "users.list": ("users:read",),
    "users.lookupByEmail": ("users:read.email",),
    "views.open": (),
    "views.publish": (),
}
"""Where a method has several, it needs the one for the kind of conversation that it is asked about."""

EVENT_SCOPES = {
    "app_home_opened": "",
    "app_mention": "app_mentions:read",
    **{f"message.{kind}": f"{kind}:history" for kind in _KINDS},
    "member_joined_channel": "channels:read",
    "member_left_channel": "channels:read",
    "channel_shared": "channels:read",
    "team_join": "users:read",
    "user_change": "users:read",
}

MANIFEST_SCOPES = frozenset(filter(None, EVENT_SCOPES.values())).union(["commands"], *METHOD_SCOPES.values())
TAKES_JSON = (
    "chat.",
    "views.",
    "auth.",
    "apps.",
    "reactions.",
    "pins.",
    *(f"conversations.{name}" for name in ("open", "create", "invite", "setTopic")),
)

_BLOCK_TYPES = {"section", "rich_text", "actions", "context", "divider", "header", "input", "markdown", "image"}
_TEXT_CHARS = {"mrkdwn": 3_000, "plain_text": 3_000, "text": 12_000, "markdown": 12_000}
_FIELD_CHARS = {"block_id": 255, "action_id": 255, "value": 2_000, "initial_value": 3_000, "url": 3_000}
_MESSAGE_CHARS = 12_000


class SlackError(Exception):
    """An `ok: false` answer. The message is its `error`."""

    def __init__(self, error: str, **more: str) -> None:
        super().__init__(error)
        self.more = more


def require(condition: object, error: str) -> None:
    if not condition:
        raise SlackError(error)


def length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def check_message_blocks(blocks: Any) -> None:
    _check_blocks(blocks, 50, "invalid_blocks")
    total = sum(length(node["text"]) for node in nodes(blocks) if isinstance(node.get("text"), str))
    require(total <= _MESSAGE_CHARS, "msg_blocks_too_long")


def check_view(view: Json) -> None:
    _check_blocks(view.get("blocks"), 100, "invalid_arguments")
    has_input = any(block["type"] == "input" for block in view["blocks"])
    require(
        view.get("type") == "modal" and "title" in view and ("submit" in view or not has_input), "invalid_arguments"
    )
    labels = [view[part]["text"] for part in ("title", "submit", "close") if part in view]
    require(max(map(length, labels)) <= 24 and length(view.get("private_metadata", "")) <= 3_000, "invalid_arguments")


def check_channel_name(name: str) -> None:
    require(name, "invalid_name_required")
    require(len(name) <= 80, "invalid_name_maxlength")
    require(re.fullmatch(r"[a-z0-9_-]+", name), "invalid_name_specials")
    require(name.strip("_-"), "invalid_name_punctuation")


def check_home(view: Json) -> None:
    _check_blocks(view.get("blocks"), 100, "invalid_arguments")
    require(view.get("type") == "home", "invalid_arguments")


def usable_metadata(metadata: Any) -> bool:
    """Slack posts the message without unusable metadata, and only warns."""
    match metadata:
        case {"event_type": str(kind), "event_payload": dict()}:
            return bool(re.fullmatch(r"[A-Za-z0-9_-]{1,255}", kind))
    return False


def _check_blocks(blocks: Any, most: int, error: str) -> None:
    require(isinstance(blocks, list) and len(blocks) <= most, error)
    require(all(isinstance(block, dict) and block.get("type") in _BLOCK_TYPES for block in blocks), error)
    ids = [block["block_id"] for block in blocks if "block_id" in block]
    require(len(ids) == len(set(ids)), error)
    for node in nodes(blocks):
        if limit := _TEXT_CHARS.get(node.get("type", "")):
            require(isinstance(node.get("text"), str) and 0 < length(node["text"]) <= limit, error)
        require(all(0 < length(node[name]) <= chars for name, chars in _FIELD_CHARS.items() if name in node), error)
        require(node.get("elements", True), error)
        if node.get("type") in ("static_select", "checkboxes"):
            chosen = node.get("initial_options", [node["initial_option"]] if "initial_option" in node else None)
            require(node.get("options") and chosen != [] and all(one in node["options"] for one in chosen or ()), error)
            require(all(length(option["text"]["text"]) <= 75 for option in node["options"]), error)
        if node.get("type") == "button":
            require(node["text"]["type"] == "plain_text" and length(node["text"]["text"]) <= 75, error)
        if node.get("type") == "actions":
            actions = [element.get("action_id") for element in node["elements"]]
            require(len(set(actions)) == len(actions) <= 25, error)
