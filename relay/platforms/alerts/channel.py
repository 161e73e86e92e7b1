"""Where Relay's answers to alerts go: one thread per storm, in a Slack channel."""

from dataclasses import replace
from datetime import timedelta

from relay.core.events import Event, Surface
from relay.core.messages import ActKey, Message, Outgoing, Place, Posted
from relay.core.platforms import Platform
from relay.engine.journal import Journal
from relay.platforms.local import Local


class AlertChannel(Local):
    name = "alert"

    def __init__(self, slack: Platform, channel: str, journal: Journal) -> None:
        self._slack = slack
        self._channel = channel
        self._journal = journal

    async def place(self, address: str) -> Place:
        root = self._journal.get("alert thread", address)
        thread = root["thread"] if root else ""
        return replace(
            await self._slack.place(thread or self._channel), surface=address, private=False, shown_in=thread
        )

    async def post(self, surface: Surface, message: Outgoing, act: ActKey, answering: Event | None = None) -> Posted:
        root = self._journal.get("alert thread", surface)
        # The post that opened the thread is looked for where it went, should it be repeated.
        target = root["thread"] if root and root["act"] != act.key else (await self._slack.place(self._channel)).surface
        posted = await self._slack.post(target, message, act)
        if not root:
            batch = self._journal.batch()
            batch.put("alert thread", surface, {"thread": posted.surface, "act": act.key}, keep=timedelta(days=90))
            await self._journal.commit(batch)
        return posted

    async def read(self, surface: Surface, limit: int) -> list[Message]:
        root = self._journal.get("alert thread", surface)
        return await self._slack.read(root["thread"], limit) if root else []
