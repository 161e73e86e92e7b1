"""Checking that a delivery is Linear's own, and recent."""

import hashlib
import hmac
import time

from pydantic import ValidationError

from relay.platforms.bodies import MalformedBody, parse_body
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
    expected = hmac.new(secret.encode(), raw, hashlib.sha256).hexdigest()
    if not (signature.isascii() and hmac.compare_digest(expected, signature)):
        raise Unverified("Linear-Signature does not match: set LINEAR_WEBHOOK_SECRET to this webhook's signing secret.")
    body = parse_body(raw)
    try:
        envelope = Envelope.model_validate(body)
        if abs(time.time() - envelope.webhook_timestamp / 1000) > MAX_AGE_HOURS * 3600:
            raise Unverified(f"webhookTimestamp is over {MAX_AGE_HOURS} hours from now: check this machine's clock.")
        return _MODELS.get((envelope.type, envelope.action), Envelope).model_validate(body)
    except ValidationError as error:
        first = error.errors()[0]
        raise MalformedBody(f"{'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
