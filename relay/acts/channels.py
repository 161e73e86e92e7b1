"""The acts that set a channel up."""

from dataclasses import dataclass

from relay.acts.act import Act, Render
from relay.core.messages import ActKey, Place
from relay.core.platforms import Platforms
from relay.engine.journal import Batch
from relay.workspace.config import ActKind


@dataclass(frozen=True, kw_only=True)
class CreateChannel(Act[Platforms, Place]):
    kind = ActKind.SEND_MESSAGE
    content = ("name",)

    chat: str
    name: str
    private: bool

    async def perform(self, via: Platforms, key: ActKey, render: Render) -> Place:
        return await via.channels(self.chat).create_channel(self.name, key, private=self.private)

    def log(self, receipt: Place, batch: Batch) -> None:
        batch.log("channel", surface=receipt.surface, url=receipt.url, text=f"Created {receipt.name}")


@dataclass(frozen=True, kw_only=True)
class Invite(Act[Platforms, None]):
    kind = ActKind.SEND_MESSAGE

    user: str

    async def perform(self, via: Platforms, key: ActKey, render: Render) -> None:
        await via.channels(self.surface).invite(self.surface, self.user)

    def log(self, receipt: None, batch: Batch) -> None:
        batch.log("channel", surface=self.surface, text=f"Invited {self.user}")


@dataclass(frozen=True, kw_only=True)
class SetTopic(Act[Platforms, None]):
    kind = ActKind.SEND_MESSAGE
    content = ("topic",)

    topic: str

    async def perform(self, via: Platforms, key: ActKey, render: Render) -> None:
        await via.channels(self.surface).set_topic(self.surface, self.topic)

    def log(self, receipt: None, batch: Batch) -> None:
        batch.log("channel", surface=self.surface, text=f"Set the topic: {self.topic}")


@dataclass(frozen=True, kw_only=True)
class Pin(Act[Platforms, None]):
    kind = ActKind.SEND_MESSAGE

    message: str
    """Its `Posted.id`."""

    async def perform(self, via: Platforms, key: ActKey, render: Render) -> None:
        await via.channels(self.surface).pin(self.message)

    def log(self, receipt: None, batch: Batch) -> None:
        batch.log("channel", surface=self.surface, text="Pinned a message")
