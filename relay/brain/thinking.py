"""One model call as a step: the budgets before it, the bill after it, and a first look if it cannot be made."""

import asyncio
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, timedelta

from relay.brain.desk.first_look import awaits_an_answer, send_first_look
from relay.brain.work import Work
from relay.core.errors import Held, RelayError, Transient
from relay.core.waiting import first_of
from relay.engine.spend import record_spend
from relay.engine.turn import Paused, Step, Stopped
from relay.model.history import Answer, History, Prompt, Rejected
from relay.policy.budgets import OverBudget, TurnOverBudget

SILENCE_SECONDS = 8
"""How long the model's endpoint may say nothing before the asker gets a first look."""
NO_MODEL = "No model is set up: set ANTHROPIC_API_KEY."


def bill(work: Work, step: Step, answer: Answer) -> None:
    today = work.services.journal.clock.now().astimezone(UTC).date()
    record_spend(step.batch, work.turn.id, today, answer.model, work.asker, answer.usage)
    step.batch.log("model", model=answer.model, stop=answer.stop_reason, **asdict(answer.usage))


class Thinking:
    def __init__(self, work: Work) -> None:
        self._work = work
        self.seconds = 0.0
        """The turn's working time. Waiting for an outage to end does not count."""

    async def answer(self, name: str, prompt: Prompt, history: History, *, may_restart: bool) -> Answer:
        work, services = self._work, self._work.services

        async def call(step: Step) -> Answer:
            if not services.model:
                raise Held(NO_MODEL, retry_after=3600)
            services.budgets.check(work.turn.id, work.asker, work.spent)
            opened = asyncio.Event()
            watching = asyncio.create_task(self._break_silence(opened))
            remaining = services.config.turns.seconds - self.seconds
            try:
                answer = await work.turn.unless_stopped(services.model.answer(prompt, history, remaining, opened.set))
            except Rejected as error:
                if not may_restart:
                    raise
                step.batch.log("rejected", error=str(error))
                return Answer(stop_reason="rejected")
            finally:
                opened.set()
                await watching
            bill(work, step, answer)
            return answer

        try:
            answer = await work.turn.step(name, Answer, call)
        except (Held, TurnOverBudget) as error:
            await self._first_look(str(error))
            if isinstance(error, OverBudget):
                await self._announce(error)
            raise
        work.own_cost += answer.usage.counted
        self.seconds += answer.usage.seconds
        return answer

    async def _break_silence(self, opened: asyncio.Event) -> None:
        await first_of(opened.wait(), timeout=SILENCE_SECONDS)
        if not opened.is_set():
            with suppress(Transient, RelayError, Paused, Stopped):  # The call goes on, and its answer is paid for.
                await self._first_look("The model is not answering.")

    async def _first_look(self, why: str) -> None:
        work, first = self._work, self._work.turn.events[0]
        if awaits_an_answer(work.event):
            await send_first_look(work, work.event, why)
        elif work.services.outbox.is_answered_by(first):
            await send_first_look(work, first, why)  # A reply in Relay's own thread. What joins it later gets none.

    async def _announce(self, error: OverBudget) -> None:
        """Once per limit and day, however many events run into it."""
        services = self._work.services

        async def announce(step: Step) -> bool:
            if not services.journal.get("announced", error.limit):
                batch = services.journal.batch()
                batch.put("announced", error.limit, step.act.key, keep=timedelta(days=2))
                await services.journal.commit(batch)
            if first := services.journal.get("announced", error.limit) == step.act.key:
                await services.outbox.tell_admins(step, f"{error} Until then, events wait and askers get a first look.")
            return bool(first)

        await self._work.turn.step(f"announce.{error.limit}", bool, announce)
