"""What Relay says on its own account: warnings to admins, answers to commands, apologies."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from relay.acts.messages import Post
from relay.acts.outbox import Outbox
from relay.core import limits
from relay.core.errors import RelayError, Transient
from relay.core.events import Audience, Event, Intent, Notice, Sender
from relay.core.messages import ActKey, Links
from relay.core.surfaces import SurfaceKind
from relay.engine.dispatcher import Dispatcher
from relay.engine.journal import Journal
from relay.engine.turn import Step, Turn
from relay.policy.directory import Directory
from relay.policy.redaction import Redactor

logger = logging.getLogger(__name__)

NOTICE_SECONDS = 5


@dataclass(frozen=True)
class Notices:
    outbox: Outbox
    journal: Journal
    dispatcher: Dispatcher
    directory: Directory
    redactor: Redactor

    async def tell_admins(self, step: Step, markdown: str, about: Event | None = None) -> None:
        logger.warning("%s", self.redactor.text(markdown))
        if about and about.where is SurfaceKind.TERMINAL:
            return  # Whoever ran the command has been told, and nobody else hears of a rehearsal.
        for admin in self.directory.admins(step.batch.now):
            await self.notify(step.part(admin.name), Notice(markdown=markdown, admin=admin.name))

    async def notify(self, step: Step, notice: Notice) -> None:
        """It holds nothing up for long: if its service is away, it waits in the journal as an event of its own."""
        late = _late(replace(notice, markdown=self.redactor.text(notice.markdown)), step)
        # After a crash it may be waiting already. And it must not overtake an earlier one.
        if not self.journal.knows(late) and not self.dispatcher.jobs(late.queue):
            with suppress(Transient, TimeoutError):
                async with asyncio.timeout(limits.SERVICE_SECONDS):
                    return await step.retrying(partial(self._give, notice), within=NOTICE_SECONDS)
        await self.dispatcher.accept(late)
        return None

    async def give_late(self, turn: Turn) -> str:
        notice = turn.events[0].detail_as(Notice)

        async def give(step: Step) -> None:
            await self._give(notice, replace(step, act=ActKey(notice.act, repeat=True)))

        await turn.once("notice", give)
        return "done"

    async def _give(self, notice: Notice, step: Step) -> None:
        """A refusal is only logged: it must not hide what the notice was meant to report."""
        event, markdown = notice.answering, notice.markdown
        try:
            if not event:
                surface = await self.directory.dm(self.directory.reachable(notice.admin))
                await self.outbox.send(step, Post(surface=surface, markdown=markdown), None)
            elif not markdown:
                await self.outbox.dismiss(step, event)
            elif notice.as_reply:
                await self.outbox.reply(step, event, markdown)
            else:
                links = Links.TITLES if notice.titles else Links.AS_TYPED
                post = Post(surface=event.surface, markdown=markdown, links=links, answering=event)
                await self.outbox.send(step, post, None)
        except RelayError as error:
            logger.warning("A notice for %s could not be given: %s", event.surface if event else notice.admin, error)
            if event and markdown:
                step.batch.log("unsent", surface=event.surface, error=str(error), text=markdown)


def _late(notice: Notice, step: Step) -> Event:
    about = notice.answering
    return Event(
        key=f"notice:{step.act.key}",
        surface=f"{SurfaceKind.TIMER}:notice",
        queue=f"notice:{about.surface if about else notice.admin}",
        intent=Intent.NOTICE,
        text="",
        at=step.batch.now,
        sender=Sender.MACHINE,
        audience=about.audience if about else Audience.TEAM,
        detail=replace(notice, act=step.act.key, answering=about and replace(about, text="")),
    )
