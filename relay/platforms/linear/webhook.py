"""Checking that a delivery is Linear's own, and recent."""

import time

from relay.platforms.bodies import is_signed, parse_body, validated
from relay.platforms.linear.payloads import CommentEvent, Envelope, IssueEvent, SessionEvent

# Linear's last retry comes about seven hours after the first try, perhaps with the first try's timestamp.
MAX_AGE_HOURS = 8

_MODELS: dict[tuple[str, str], type[Envelope]] = {
    ("Issue", "create"): IssueEvent,
    ("Issue", "update"): IssueEvent,
    ("Comment", "create"): CommentEvent,
    ("Comment", "update"): CommentEvent,
    ("Comment", "remove"): CommentEvent,
    ("AgentSessionEvent", "created"): SessionEvent,
    ("AgentSessionEvent", "prompted"): SessionEvent,
}


class Unverified(Exception):
    """Answered with a 401."""


def verified_payload(raw: bytes, signature: str, secret: str) -> Envelope:
    if not is_signed(raw, signature, secret):
        raise Unverified("Linear-Signature does not match: set LINEAR_WEBHOOK_SECRET to this webhook's signing secret.")
    body = parse_body(raw)
    envelope = validated(Envelope, body)
    if abs(time.time() - envelope.webhook_timestamp / 1000) > MAX_AGE_HOURS * 3600:
        raise Unverified(f"webhookTimestamp is over {MAX_AGE_HOURS} hours from now: check this machine's clock.")
    return validated(_MODELS.get((envelope.type, envelope.action), Envelope), body)
