"""A forwarded message is an attachment, and so is the preview of a link to a message. Either can hold more of them."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from relay.platforms.slack.wire import Json, Upload


def is_message(attachment: Json) -> bool:
    return any(attachment.get(mark) for mark in ("is_share", "is_msg_unfurl", "is_reply_unfurl"))


def within(forward: Json, field: str) -> list[Json]:
    """Its `blocks`, `attachments` or `files`. Slack gives them beside its text, or in a copy of the message."""
    copies = _objects([entry.get("message") for entry in _objects(forward.get("message_blocks"))])
    return _objects(forward.get(field)) or [item for copy in copies for item in _objects(copy.get(field))]


def uploads_of(forward: Json) -> Iterator[Upload]:
    for fields in within(forward, "files"):
        with suppress(ValidationError):
            yield Upload.model_validate(fields)


def uploads_in(attachments: list[Json]) -> Iterator[Upload]:
    for forward in filter(is_message, attachments):
        yield from uploads_of(forward)
        yield from uploads_in(within(forward, "attachments"))


def _objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
