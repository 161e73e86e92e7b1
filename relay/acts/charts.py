"""Showing a chart in a conversation."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from importlib.util import find_spec

from relay.acts import drawing
from relay.acts.act import Act, Cause, Rehearsed, Render
from relay.acts.outbox import Outbox
from relay.core.charts import Chart, Marks, Picture
from relay.core.errors import RelayError, Transient
from relay.core.events import Event
from relay.core.messages import ActKey, Links
from relay.core.platforms import Platforms
from relay.core.surfaces import Surface, platform_of
from relay.engine.journal import Batch, Journal
from relay.engine.turn import Step, Stopped
from relay.policy.surfaces import Surfaces
from relay.workspace.config import ActKind

logger = logging.getLogger(__name__)

CHARTED = "charted"
"""The journal's records of the conversations that have just had a chart."""
REST = timedelta(minutes=30)


@dataclass(frozen=True, kw_only=True)
class PostChart(Act[Platforms, None]):
    kind = ActKind.SEND_MESSAGE
    content = ("chart",)
    repeatable = False  # An upload carries no key, and shows in the history only some time later.

    chart: Chart

    @property
    def words(self) -> str:
        return drawing.sparklines(self.chart)

    async def perform(self, via: Platforms, key: ActKey, render: Render) -> None:
        chat, chart = via.chats[platform_of(self.surface)], self.chart
        if png := await asyncio.to_thread(_drawn, chart):
            described = "; ".join(f"{curve.name} {curve.summary}".strip() for curve in chart.curves)
            try:
                return await chat.upload(self.surface, Picture(title=chart.title, description=described, png=png))
            except RelayError as error:
                logger.info("A chart is posted as text: %s", error)
        await chat.post(self.surface, render(self.words, Links.AS_TYPED), key)
        return None

    def log(self, receipt: None, batch: Batch) -> None:
        batch.log("post", surface=self.surface, url="", text=self.words, reason="A chart for the reply")


def _drawn(chart: Chart) -> bytes | None:
    try:
        return drawing.png(chart) if find_spec("matplotlib") else None
    except Exception:
        logger.exception("A chart could not be drawn, and is posted as text.")
        return None


@dataclass(frozen=True)
class Charts:
    outbox: Outbox
    surfaces: Surfaces
    journal: Journal
    marks: Marks

    async def show(self, step: Step, event: Event, surface: Surface, chart: Chart) -> None:
        """A chart only illustrates a reply, so whatever holds it back or fails is let go."""
        now, charted = self.journal.clock.now().timestamp(), self.journal.get(CHARTED, surface)
        if not self.surfaces.is_chat(surface) or (charted and now - charted < REST.total_seconds()):
            return
        try:
            post = PostChart(surface=surface, chart=chart.marked(self.marks))
            with suppress(Rehearsed):
                await self.outbox.send(step, post, Cause(event, would=f"post a chart on {event.url or surface}"))
        except (RelayError, Transient, Stopped) as error:
            logger.info("No chart was posted on %s: %s", surface, error)
        else:
            step.batch.put(CHARTED, surface, now, keep=REST)
