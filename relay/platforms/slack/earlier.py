"""Looking for what an earlier try posted, by the id in its metadata."""

from collections.abc import Collection
from contextlib import aclosing
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from relay.platforms.cache import Recent
from relay.platforms.slack import wire
from relay.platforms.slack.directory import Directory
from relay.platforms.slack.history import History

MARGIN = timedelta(days=1)
"""How far before the first try a channel is read, since Relay's clock may have been ahead of Slack's."""


@dataclass
class _Search:
    found: dict[str, str] = field(default_factory=dict)
    first: str = ""
    """The `ts` of the first message that was read."""
    last: str = ""


class EarlierPosts:
    def __init__(self, directory: Directory, history: History) -> None:
        self._directory = directory
        self._history = history
        self._unfinished = Recent[_Search]()

    async def find(
        self, channel: str, thread_ts: str | None, ids: Collection[str], since: datetime | None
    ) -> dict[str, str]:
        """The `ts` of each that is there. A search that a rate limit cut short goes on from where it was."""
        name = f"{channel}:{thread_ts}:{min(ids)}"
        search = self._unfinished.get(name) or _Search()
        self._unfinished.put(name, search)
        resumed = bool(search.last)
        await self._read(search, channel, thread_ts, ids, since, {"oldest" if thread_ts else "latest": search.last})
        if resumed and not thread_ts:  # A channel is read backwards, so what has come since is still unseen.
            await self._read(_Search(search.found), channel, None, ids, since, {"oldest": search.first})
        self._unfinished.forget(name)
        return search.found

    async def _read(
        self,
        search: _Search,
        channel: str,
        thread_ts: str | None,
        ids: Collection[str],
        since: datetime | None,
        bounds: dict[str, str],
    ) -> None:
        me = await self._directory.identity()
        bounds = {name: ts for name, ts in bounds.items() if ts}
        async with aclosing(self._history.messages(channel, thread_ts, include_all_metadata=True, **bounds)) as listing:
            async for message in listing:
                if message.ts != thread_ts:  # Every listing of a thread begins with its root.
                    search.first, search.last = search.first or message.ts, message.ts
                post = str(message.metadata.event_payload.get("id"))
                if post in ids and me.wrote(message.author, message.bot_id):
                    search.found[post] = message.ts
                if len(search.found) == len(ids) or (not thread_ts and _too_old(search, since)):
                    return


def _too_old(search: _Search, since: datetime | None) -> bool:
    newest = wire.moment(search.first)
    return wire.moment(search.last) < min(newest, since or newest) - MARGIN
