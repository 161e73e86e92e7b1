"""What comes back from an approval's buttons and its Edit form."""

import hashlib

from pydantic import AliasChoices, Field

from relay.core.events import Event, Ignored, Intent
from relay.platforms.slack.layout import DRAFT_BLOCK, plain
from relay.platforms.slack.surfaces import channel_key, thread_key
from relay.platforms.slack.wire import Click, Id, Json, Shape, Submission, Ts, moment

_EDIT_FORM = "edit_draft"


class Press(Shape):
    """A press of one of Relay's buttons. The Edit form carries it along, so nothing is kept between the two."""

    button: str
    approval: Id = Field(validation_alias=AliasChoices("approval", "ballot"))  # A form may outlive an upgrade.
    channel: Id
    ts: Ts
    root: Ts
    pressed: Ts


def press_of(click: Click) -> Press | Ignored:
    action = click.actions[0]
    if action.action_id not in ("approve", "edit", "deny") or not click.channel or not click.message:
        return Ignored("a click on something other than an approval")
    return Press(
        button=action.action_id,
        approval=action.value,
        channel=click.channel.id,
        ts=click.message.ts,
        root=click.message.root,
        pressed=action.action_ts,
    )


def decision(press: Press, user: str) -> Event:
    key = f"slack:click:{press.channel}:{press.ts}:{user}:{press.button}:{press.pressed}"
    return _command(key, press, user, f"{press.button} {press.approval}")


def edit_form(press: Press, click: Click) -> Json:
    field = {"type": "plain_text_input", "action_id": DRAFT_BLOCK, "multiline": True}
    for block in click.message.blocks if click.message else ():
        match block:
            case {"elements": [{"elements": list(spans)}]} if block.get("block_id") == DRAFT_BLOCK:
                field["initial_value"] = "".join(map(_words, spans))
    return {
        "type": "modal",
        "callback_id": _EDIT_FORM,
        "private_metadata": press.model_dump_json(),
        "title": plain("Edit the draft"),
        "submit": plain("Approve"),
        "close": plain("Cancel"),
        "blocks": [{"type": "input", "block_id": DRAFT_BLOCK, "label": plain("Draft"), "element": field}],
    }


def edited(submission: Submission) -> Event | Ignored:
    view = submission.view
    field = view.state.values.get(DRAFT_BLOCK, {}).get(DRAFT_BLOCK)
    if view.callback_id != _EDIT_FORM or field is None:
        return Ignored("a form other than an approval's")
    press = Press.model_validate_json(view.private_metadata)
    # A form whose submission seemed to fail stays open, and may be sent again with other words.
    key = f"slack:form:{view.id}:{hashlib.sha256(field.value.encode()).hexdigest()[:12]}"
    return _command(key, press, submission.user.id, f"edit {press.approval} {field.value}")


def _words(span: object) -> str:
    match span:
        case {"text": str(words)} | {"url": str(words)}:
            return words
    return ""


def _command(key: str, press: Press, user: str, text: str) -> Event:
    thread = thread_key(press.channel, press.root)
    return Event(
        key=key,
        surface=thread,
        intent=Intent.COMMAND,
        text=text,
        at=moment(press.pressed),
        actor=user,
        room=channel_key(press.channel),
        thread=thread if press.root != press.ts else "",
        handle={"channel": press.channel, "ts": press.ts, "root": press.root, "direct": press.channel.startswith("D")},
    )
