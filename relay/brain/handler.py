"""A turn from end to end: who handles it, and how its ending reaches the people concerned."""

from contextlib import suppress
from functools import partial

from relay.brain.loop import Ending, converse
from relay.brain.services import Services
from relay.brain.stored_calls import run_decided, run_deferred
from relay.brain.work import Work
from relay.control.commands import Commands
from relay.control.outbox import NOTICE_SECONDS
from relay.control.router import refusal
from relay.engine.spend import charge_to_task
from relay.engine.turn import Held, Step, Turn
from relay.errors import RelayError, Transient
from relay.events import Act, Audience, Event, Intent
from relay.links import LINK


class Brain:
    def __init__(self, services: Services, commands: Commands) -> None:
        self._services = services
        self._commands = commands

    async def run(self, turn: Turn) -> str:
        work, event, news = Work(self._services, turn), turn.events[0], ""
        if event.intent is Intent.COMMAND:
            return await self._commands.run(turn)
        if event.intent is Intent.DECISION:
            news = await run_decided(work)
        elif event.intent is Intent.DEFERRED:
            if not (news := await run_deferred(work)):
                return "done"
        elif line := refusal(event, self._services.config):
            await turn.step("reply", bool, lambda step: self._services.outbox.reply(step, event, line))
            return "declined"
        try:
            ending = await converse(work, news)
        except Held:
            if event.platform != "terminal":
                raise
            return "no model"  # Whoever asked will be gone by the time it is back.
        await turn.step("reply", bool, lambda step: self._finish(work, step, ending))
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
                return work.event.addressed and await step.retrying(reply, within=NOTICE_SECONDS)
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

    async def _finish(self, work: Work, step: Step, ending: Ending) -> bool:
        services, event = self._services, work.event
        charge_to_task(step.batch, work.turn.id, work.task)
        replied = ending.outcome != "silent" and await self._reply(work, step, ending)
        if ending.outcome == "unfinished" and not replied:
            await services.outbox.tell_admins(step, f"I could not finish event `{work.turn.id}`: {ending.text}.")
        if work.effects.commits and services.outbox.rehearses(event):
            recorded = "\n".join(f"- {commit}" for commit in work.effects.commits)
            await services.outbox.review(step.part("recorded"), event, f"**Recorded in the graph**\n\n{recorded}")
        for other in work.turn.events:
            if not other.internal and not (replied and other is event):
                await self._dismiss(other, step.part(other.id).act)
        return replied

    async def _reply(self, work: Work, step: Step, ending: Ending) -> bool:
        directory, text = self._services.directory, ending.text
        if ending.outcome == "unfinished":
            text = f"I could not finish this: {text}. Tell me to carry on, or give me a narrower question."
        if work.effects.done:
            text += "\n\n**Already done**\n" + "\n".join(f"- {act}" for act in work.effects.done)
        # A reply is no way round the limit on how many people one turn may ping.
        pinged = {*work.effects.told, *directory.people(match["target"] for match in LINK.finditer(text))} - {
            work.asker
        }
        mention = directory.label if len(pinged) > self._services.config.approvals.many else directory.mention
        return await self._services.outbox.reply(step, work.event, text, None if work.sealed else mention)

    async def _dismiss(self, event: Event, act: Act) -> None:
        with suppress(RelayError):
            await self._services.platforms[event.platform].dismiss(event, act)
