"""The address that senders post webhooks to."""

import hashlib
import uuid

from flask import Blueprint, request

from . import billing, queue, store
from .models import Event

routes = Blueprint("ingress", __name__)

ID_HEADERS = ("Webhook-Id", "Idempotency-Key", "X-GitHub-Delivery", "Linear-Delivery")


def fingerprint(source_id: str, body: bytes) -> str:
    sender_id = next((request.headers[name] for name in ID_HEADERS if name in request.headers), None)
    return f"{source_id}:{sender_id or hashlib.sha256(body).hexdigest()}"


@routes.post("/in/<source_id>")
def receive_webhook(source_id: str):
    source = store.get_source(source_id)
    if source is None or source.paused:
        return {"error": "unknown or paused source"}, 404

    account = store.get_account(source.account_id)
    if billing.over_limit(account.plan, store.events_this_month(account.id)):
        return {"error": "monthly event limit reached"}, 402

    body = request.get_data()
    event = Event(
        id=str(uuid.uuid4()),
        source_id=source_id,
        fingerprint=fingerprint(source_id, body),
        content_type=request.content_type or "application/json",
        body=body,
    )
    queue.enqueue(event)
    return {"id": event.id}, 202
