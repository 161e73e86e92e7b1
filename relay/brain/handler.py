"""A turn from end to end: who handles it, and how its ending reaches the people concerned."""

from contextlib import suppress
from functools import partial

from relay.acts.outbox import NOTICE_SECONDS
from relay.brain.loop import Ending, converse
from relay.brain.reply import finish
from relay.brain.services import Services
from relay.brain.stored_calls import run_decided, run_deferred
from relay.brain.work import Work
from relay.core.errors import Held, RelayError, Transient
from relay.core.events import Audience, Event, Intent
from relay.engine.turn import Step, Turn
from relay.fixer.orders import run_fix
from relay.incident.departure import record_departure
from relay.routing.commands import Commands
from relay.routing.router import refusal


class Brain:
    def __init__(self, services: Services, commands: Commands) -> None:
        self._services = services
        self._commands = commands

    async def run(self, turn: Turn) -> str:
        work, event, news = Work(self._services, turn), turn.events[0], ""
        if event.intent is Intent.COMMAND:
            return await self._commands.run(turn)
        if event.intent is Intent.DEPARTURE:
            await turn.step("departure", bool, partial(record_departure, work))
            return "done"
        if event.intent is Intent.FIX:
            return await run_fix(work)
        if event.intent is Intent.DECISION:
            news = await run_decided(work)
        elif event.intent is Intent.DEFERRED:
            if not (news := await run_deferred(work)):
                return "done"
        elif line := refusal(event, self._services.config):
            await turn.step("refusal", bool, partial(self._decline, event, line))
            return "declined"
        return await self._answer(work, news)

    async def _answer(self, work: Work, news: str) -> str:
        event = work.turn.events[0]
        # How a job ended reaches whoever asked for it, whatever the model makes of it.
        owed = event.text if event.internal and event.detail.get("ends_job") else ""
        if owed and work.sealed:
            owed = ""
            news = "A job of yours has ended. People outside the team can now read this, so its outcome is on its task."
        try:
            ending = await converse(work, news)
        except Held:
            if event.platform != "terminal":
                raise
            return "no model"  # Whoever asked will be gone by the time it is back.
        if owed and ending.outcome == "silent":
            ending = Ending("replied", owed)
        elif owed:
            work.effects.done.insert(0, owed.partition("\n\n")[0])
        await work.turn.step("reply", bool, partial(finish, work, ending=ending))
        return ending.outcome

    async def park(self, turn: Turn, error: Exception, occasion: int) -> None:
        work, outbox = Work(self._services, turn), self._services.outbox
        why = str(error) if isinstance(error, RelayError | Transient) else "I ran into a fault of my own."
        apology = "I could not finish this." + (
            "" if work.sealed else f" {why} It is kept as event `{turn.id}`, and an admin can run it again."
        )

        async def tell_asker(step: Step) -> bool:
            reply = partial(outbox.reply, event=work.event, markdown=apology)
            with suppress(RelayError, Transient):
                waits = work.event.addressed or work.event.intent is Intent.FIX or outbox.is_answered_by(work.event)
                return waits and bool(await step.retrying(reply, within=NOTICE_SECONDS))
            return False

        async def tell_admins(step: Step) -> bool:
            # A service's error can quote what it was sent.
            cause = "" if work.event.audience is Audience.CONFIDENTIAL else f"{why} "
            await outbox.tell_admins(
                step,
                f"Event `{turn.id}` on `{work.event.surface}` is parked. {cause}"
                f"`relay why {turn.id}` shows what happened; `retry {turn.id}` runs it again.",
            )
            return True

        await turn.step(f"parked.{occasion}.asker", bool, tell_asker)
        await turn.step(f"parked.{occasion}.admins", bool, tell_admins)

    async def _decline(self, event: Event, line: str, step: Step) -> bool:
        return bool(await self._services.outbox.reply(step, event, line))
