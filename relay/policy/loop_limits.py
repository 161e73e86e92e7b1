"""No endless loop: how many turns in a row something other than a teammate may cause."""

from dataclasses import dataclass
from datetime import timedelta

from relay.core.events import Event, Intent, Sender
from relay.engine.journal import Batch, Journal


@dataclass(frozen=True)
class _Chain:
    key: str
    most: int
    rest: timedelta
    """After this long without a turn, the count starts again."""


def _chains(event: Event, task: str) -> list[_Chain]:
    if event.intent is Intent.FOLLOW_UP:
        return [_Chain(task, 12, timedelta(days=6))]
    # The API never calls back, so its events cannot form a loop with Relay's replies.
    if event.internal or event.sender is Sender.MEMBER or event.platform == "api":
        return []
    return [
        _Chain(event.surface, 5, timedelta(hours=1)),
        # A bot can also answer each time on a new surface.
        _Chain(f"{event.platform}:{event.actor}", 20, timedelta(minutes=10)),
    ]


def broken_chain(journal: Journal, event: Event, task: str) -> str | None:
    """Why the event must not get a turn, if it must not."""
    for chain in _chains(event, task):
        if (journal.get("chain", chain.key) or 0) >= chain.most:
            return f"{chain.most} turns in a row for {chain.key}, with no word from a teammate"
    return None


def extend_chains(journal: Journal, event: Event, task: str, batch: Batch) -> None:
    for chain in _chains(event, task):
        batch.put("chain", chain.key, (journal.get("chain", chain.key) or 0) + 1, keep=chain.rest)
    if event.sender is Sender.MEMBER and not event.internal:
        for key in filter(None, (event.surface, task)):
            batch.delete("chain", key)
