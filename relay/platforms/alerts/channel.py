"""Where Relay's answers to alerts go: one thread per storm, in a chat channel."""

from dataclasses import replace
from datetime import timedelta

from relay.core.events import Event, File
from relay.core.messages import ActKey, Message, Outgoing, Place, Posted
from relay.core.platforms import Platform
from relay.core.surfaces import Surface
from relay.engine.journal import Journal
from relay.platforms.local import Local


class AlertChannel(Local):
    name = "alert"

    def __init__(self, chat: Platform, channel: str, journal: Journal) -> None:
        self._chat = chat
        self._channel = channel
        self._journal = journal

    async def place(self, address: str) -> Place:
        root = self._journal.get("alert thread", address)
        thread = root["thread"] if root else ""
        return replace(await self._chat.place(thread or self._channel), surface=address, private=False, shown_in=thread)

    async def post(self, surface: Surface, message: Outgoing, act: ActKey, answering: Event | None = None) -> Posted:
        root = self._journal.get("alert thread", surface)
        # A post that went to the channel is looked for there, even if another has opened the thread since.
        if root and root["act"] != act.key and not self._journal.get("alert opener", act.key):
            return await self._chat.post(root["thread"], message, act)
        await self._keep("alert opener", act.key, True)
        posted = await self._chat.post((await self._chat.place(self._channel)).surface, message, act)
        if not self._journal.get("alert thread", surface):
            await self._keep("alert thread", surface, {"thread": posted.surface, "act": act.key})
        return posted

    async def _keep(self, kind: str, key: str, value: object) -> None:
        batch = self._journal.batch()
        batch.put(kind, key, value, keep=timedelta(days=90))
        await self._journal.commit(batch)

    async def read(self, surface: Surface, limit: int) -> list[Message]:
        root = self._journal.get("alert thread", surface)
        return await self._chat.read(root["thread"], limit) if root else []

    async def download(self, file: File, most_bytes: int) -> bytes:
        return await self._chat.download(file, most_bytes)
