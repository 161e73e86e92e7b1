"""The acts of a conversation."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta

from relay.acts.act import Act, Render
from relay.core.errors import RelayError
from relay.core.events import Event
from relay.core.messages import ActKey, ApprovalRequest, Links, Place, Posted
from relay.core.platforms import Platforms
from relay.core.surfaces import Surface, SurfaceKind, surface_kind
from relay.engine.journal import Batch
from relay.policy.surfaces import THREAD
from relay.workspace.config import ActKind

THREADS_KEPT = timedelta(days=30)


def room_of(place: Place) -> Surface:
    """A post in a thread is answered in that thread. One at the top of a room opens a thread whose key is not known."""
    surface = place.shown_in or place.surface
    return surface if surface_kind(surface) is SurfaceKind.THREAD else place.room or surface


@dataclass(frozen=True, kw_only=True)
class Post(Act[Platforms, Posted]):
    kind = ActKind.SEND_MESSAGE
    content = ("markdown", "approval")

    markdown: str
    links: Links = Links.TITLES
    approval: ApprovalRequest | None = None
    answering: Event | None = None
    replaces: Posted | None = None
    """An earlier message, which is edited instead if it is still there."""
    room: Surface = ""
    """Where replies to it would come. They wait until it is known to be Relay's: see `Outbox.is_sending`."""

    async def perform(self, via: Platforms, key: ActKey, render: Render) -> Posted:
        message = replace(render(self.markdown, self.links), approval=self.approval)
        if self.replaces:
            with suppress(RelayError):
                await via.of(self.surface).edit(self.replaces.id, message, key)
                return self.replaces
        return await via.of(self.surface).post(self.surface, message, key, self.answering)

    def log(self, receipt: Posted, batch: Batch) -> None:
        if receipt == self.replaces:
            batch.log("edit", surface=receipt.surface, url=receipt.url, text=self.markdown)
            return
        if receipt.thread:
            batch.put(THREAD, receipt.thread, receipt.surface, keep=THREADS_KEPT)
        batch.log("post", surface=self.surface, url=receipt.url, text=self.markdown)


@dataclass(frozen=True, kw_only=True)
class Rewrite(Act[Platforms, None]):
    kind = ActKind.SEND_MESSAGE
    content = ("markdown",)

    message: str
    markdown: str

    async def perform(self, via: Platforms, key: ActKey, render: Render) -> None:
        await via.of(self.surface).edit(self.message, render(self.markdown, Links.TITLES), key)


@dataclass(frozen=True, kw_only=True)
class Sign(Act[Platforms, None]):
    """How far Relay has got with an event, shown without a message."""

    kind = ActKind.SEND_MESSAGE
    needs_plan = False  # The event, which is stored, is all of it.

    event: Event


class Acknowledge(Sign):
    async def perform(self, via: Platforms, key: ActKey, render: Render) -> None:
        await via.of(self.surface).acknowledge(self.event)


class ShowProgress(Sign):
    async def perform(self, via: Platforms, key: ActKey, render: Render) -> None:
        await via.of(self.surface).show_progress(self.event, key)

    def log(self, receipt: None, batch: Batch) -> None:
        batch.log("progress", surface=self.surface)


class Dismiss(Sign):
    async def perform(self, via: Platforms, key: ActKey, render: Render) -> None:
        await via.of(self.surface).dismiss(self.event, key)
