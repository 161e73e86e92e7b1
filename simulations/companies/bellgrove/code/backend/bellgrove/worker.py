"""Takes events from the queue and delivers them. Run with `python -m bellgrove.worker`."""

import logging
import signal
import threading
from dataclasses import replace

from . import backoff, config, db, delivery, queue, store
from .emails import sender
from .models import Event, Source
from .recent import RecentKeys

log = logging.getLogger(__name__)
handled = RecentKeys(capacity=10_000)


def process(event: Event) -> None:
    if event.fingerprint in handled:
        log.info("skipping duplicate event %s", event.id)
        return

    source = store.get_source(event.source_id)
    if source is None:
        return

    results = [delivery.deliver(source, endpoint, event) for endpoint in store.list_endpoints(source.id)]
    if not all(results):
        retry(source, event)
        return
    handled.add(event.fingerprint)


def retry(source: Source, event: Event) -> None:
    if event.attempt < config.MAX_RETRIES:
        queue.enqueue_later(replace(event, attempt=event.attempt + 1), backoff.delay(event.attempt))
        return
    log.warning("giving up on event %s from source %s", event.id, source.id)
    queue.bury(event)
    sender.notify_failure(store.get_account(source.account_id), source)


def main() -> None:
    logging.basicConfig(level=logging.INFO)
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    db.pool.open()
    while not stopping.is_set():
        if event := queue.take():
            try:
                process(event)
            except Exception:
                log.exception("could not process event %s", event.id)
                queue.bury(event)


if __name__ == "__main__":
    main()
