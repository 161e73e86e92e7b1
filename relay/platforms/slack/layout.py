"""Laying an outgoing message out as one or more Slack messages."""

from dataclasses import dataclass
from xml.sax.saxutils import escape

from relay.core.errors import RelayError
from relay.core.messages import ApprovalRequest, Outgoing
from relay.platforms.slack.mrkdwn import SECTION_CHARS, byte_length, cut, length, render
from relay.platforms.slack.wire import Json

DRAFT_BLOCK = "draft"
_INPUT_CHARS = 3_000
_VIEW_BLOCKS = 100
_JOINED_CHARS = 4_000
_FALLBACK_BYTES = 4_000
_SLICE_CHARS = SECTION_CHARS // 2  # Fits even if every character counts twice.


@dataclass(frozen=True)
class Part:
    blocks: list[Json]
    text: str

    @property
    def fallback(self) -> str:
        """What notifications and search show. `chat.update` counts it in bytes; the blocks hold the whole text."""
        return next(cut(self.text, _FALLBACK_BYTES, byte_length)) or "…"


def lay_out(message: Outgoing) -> list[Part]:
    parts = [Part([_section(piece)], piece) for piece in render(message)]
    if message.approval:
        parts += _approval(message.approval)
        if sum(length(part.text) for part in parts) <= _JOINED_CHARS - len(parts):
            parts = [Part([block for part in parts for block in part.blocks], "\n".join(part.text for part in parts))]
    if not parts:
        raise RelayError("The message is empty: give it some text.")
    return parts


def home_view(content: Outgoing) -> Json:
    sections = [_section(piece) for piece in render(content)]
    if len(sections) > _VIEW_BLOCKS:
        sections[_VIEW_BLOCKS - 1 :] = [_section("The rest does not fit here.")]
    return {"type": "home", "blocks": sections}


def plain(text: str) -> Json:
    return {"type": "plain_text", "text": text, "emoji": False}


def _approval(approval: ApprovalRequest) -> list[Part]:
    """The buttons come last, in one message with the draft that Edit reads back."""
    editable = 0 < length(approval.draft) <= _INPUT_CHARS
    buttons = [
        _button("Approve", approval) | {"style": "primary"},
        *([_button("Edit", approval)] if editable else []),
        _button("Deny", approval) | {"style": "danger"},
    ]
    actions = {"type": "actions", "elements": buttons}
    if editable:
        blocks = [_section("Draft:"), _verbatim(approval.draft) | {"block_id": DRAFT_BLOCK}, actions]
        return [*_slices(approval.act), Part(blocks, escape(approval.draft))]
    draft = [Part([_section("Draft (too long to edit here):")], "Draft:"), *_slices(approval.draft)]
    return [*_slices(approval.act), *(draft if approval.draft else []), Part([actions], "Approve or deny?")]


def _slices(text: str) -> list[Part]:
    slices = (text[start : start + _SLICE_CHARS] for start in range(0, len(text), _SLICE_CHARS))
    return [Part([_verbatim(piece)], escape(piece)) for piece in slices]


def _section(mrkdwn: str) -> Json:
    # Without `verbatim`, Slack turns a plain `@here` into a ping.
    return {"type": "section", "text": {"type": "mrkdwn", "text": mrkdwn, "verbatim": True}, "expand": True}


def _verbatim(text: str) -> Json:
    code = {"type": "rich_text_preformatted", "elements": [{"type": "text", "text": text}]}
    return {"type": "rich_text", "elements": [code]}


def _button(label: str, approval: ApprovalRequest) -> Json:
    return {"type": "button", "text": plain(label), "action_id": label.lower(), "value": approval.id}
