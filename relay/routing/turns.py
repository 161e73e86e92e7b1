"""Who handles a turn: code alone, or the brain. And who hears when it has to be parked."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from relay.acts.notices import Notices
from relay.acts.outbox import Outbox
from relay.core.details import DeferredCall
from relay.core.errors import RelayError, Transient
from relay.core.events import Audience, Decision, Intent, Notice, answered_in
from relay.core.viewpoint import inside
from relay.engine.turn import Step, Turn
from relay.policy.privacy import Privacy
from relay.policy.surfaces import Surfaces
from relay.routing.router import refusal
from relay.workspace.config import Guests

Run: TypeAlias = Callable[[Turn], Awaitable[str]]


@dataclass(frozen=True)
class Turns:
    by_code: Mapping[Intent, Run]
    brain: Run
    outbox: Outbox
    notices: Notices
    surfaces: Surfaces
    guests: Guests
    privacy: Privacy

    async def run(self, turn: Turn) -> str:
        with inside(self.privacy.viewpoint_of(turn.events[0])):
            return await self._run(turn)

    async def _run(self, turn: Turn) -> str:
        event = turn.events[0]
        if run := self.by_code.get(event.intent):
            return await run(turn)
        if not isinstance(event.detail, Decision | DeferredCall) and (line := refusal(event, self.guests)):
            await turn.once("refusal", lambda step: self.outbox.reply(step, event, line))
            return "declined"
        return await self.brain(turn)

    async def park(self, turn: Turn, error: Exception, occasion: int) -> None:
        event = self.surfaces.as_marked(answered_in(turn.events))
        if event.intent is Intent.NOTICE:  # Or each would lead to another.
            return
        why = str(error) if isinstance(error, RelayError | Transient) else "I ran into a fault of my own."
        apology = "I could not finish this." + (
            "" if event.external else f" {why} It is kept as event `{turn.id}`, and an admin can run it again."
        )

        async def tell_asker(step: Step) -> None:
            if event.addressed or event.intent is Intent.FIX or self.surfaces.is_answered_by(event):
                await self.notices.notify(step, Notice(markdown=apology, answering=event, as_reply=True))

        async def tell_admins(step: Step) -> None:
            # A service's error can quote what it was sent.
            cause = "" if event.audience is Audience.CONFIDENTIAL else f"{why} "
            await self.notices.tell_admins(
                step,
                f"Event `{turn.id}` on `{event.surface}` is parked. {cause}"
                f"`relay why {turn.id}` shows what happened; `retry {turn.id}` runs it again.",
                event,
            )

        await turn.once(f"parked.{occasion}.asker", tell_asker)
        await turn.once(f"parked.{occasion}.admins", tell_admins)
