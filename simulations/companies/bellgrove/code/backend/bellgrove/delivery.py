"""Sending one event to one endpoint."""

import logging
import time

import httpx

from . import config, signing, store
from .models import Endpoint, Event, Source

log = logging.getLogger(__name__)
client = httpx.Client(timeout=config.DELIVERY_TIMEOUT_SECONDS, headers={"User-Agent": "Bellgrove/1.0"})


def headers_for(endpoint: Endpoint, event: Event) -> dict[str, str]:
    timestamp = int(time.time())
    return {
        "Content-Type": event.content_type,
        "Bellgrove-Event-Id": event.id,
        "Bellgrove-Timestamp": str(timestamp),
        "Bellgrove-Signature": signing.sign(endpoint.signing_secret, timestamp, event.body),
    }


def deliver(source: Source, endpoint: Endpoint, event: Event) -> bool:
    started = time.monotonic()
    try:
        status = client.post(endpoint.url, content=event.body, headers=headers_for(endpoint, event)).status_code
    except httpx.HTTPError as error:
        log.info("endpoint %s did not answer: %r", endpoint.id, error)
        status = None
    store.record_delivery(source, endpoint, event, status, round((time.monotonic() - started) * 1000))
    return status is not None and 200 <= status < 300
