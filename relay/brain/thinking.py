"""One model call as a step: the budgets before it, the bill after it, and a first look if it cannot be made."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, timedelta

from relay.acts.outbox import Outbox
from relay.brain.desk.first_look import FirstLook
from relay.brain.work import Work
from relay.core.errors import Held, RelayError, Transient
from relay.core.waiting import first_of
from relay.engine.journal import Journal
from relay.engine.spend import record_spend
from relay.engine.turn import Paused, Step, Stopped
from relay.model.history import Answer, History, Prompt, Rejected
from relay.model.model import Model
from relay.policy.budgets import Budgets, OverBudget, TurnOverBudget

SILENCE_SECONDS = 8
"""How long the model's endpoint may say nothing before the asker gets a first look."""
NO_MODEL = "No model is set up: set ANTHROPIC_API_KEY."


@dataclass(frozen=True)
class Thinking:
    model: Model | None
    budgets: Budgets
    first_look: FirstLook
    outbox: Outbox
    journal: Journal
    turn_seconds: float

    async def answer(self, work: Work, name: str, prompt: Prompt, history: History) -> Answer:
        async def call(step: Step) -> Answer:
            opened = asyncio.Event()
            watching = asyncio.create_task(self._break_silence(work, opened))
            try:
                return await self.ask(work, step, prompt, history, self.turn_seconds - work.seconds, opened.set)
            except Rejected as error:
                if work.restarted:
                    raise
                step.batch.log("rejected", error=str(error))
                return Answer(stop_reason="rejected")
            finally:
                opened.set()
                await watching

        try:
            answer = await work.turn.step(name, Answer, call)
        except (Held, TurnOverBudget) as error:
            await self.first_look.send(work, str(error))
            if isinstance(error, OverBudget):
                await self._announce(work, error)
            raise
        work.own_cost += answer.usage.counted
        work.seconds += answer.usage.seconds
        return answer

    async def ask(
        self,
        work: Work,
        step: Step,
        prompt: Prompt,
        history: History,
        seconds: float,
        opened: Callable[[], None] = lambda: None,
        *,
        may_fall_back: bool = True,
    ) -> Answer:
        if not self.model:
            raise Held(NO_MODEL, retry_after=3600)
        self.budgets.check(work.turn.id, work.asker, work.spent)
        asking = self.model.answer(prompt, history, seconds, opened, may_fall_back=may_fall_back)
        answer = await work.turn.unless_stopped(asking)
        today = self.journal.clock.now().astimezone(UTC).date()
        record_spend(step.batch, work.turn.id, today, answer.model, work.asker, answer.usage)
        step.batch.log("model", model=answer.model, stop=answer.stop_reason, **asdict(answer.usage))
        return answer

    async def _break_silence(self, work: Work, opened: asyncio.Event) -> None:
        await first_of(opened.wait(), timeout=SILENCE_SECONDS)
        if not opened.is_set():
            with suppress(Transient, RelayError, Paused, Stopped):  # The call goes on, and its answer is paid for.
                await self.first_look.send(work, "The model is not answering.")

    async def _announce(self, work: Work, error: OverBudget) -> None:
        """Once per limit and day, however many events run into it."""

        async def announce(step: Step) -> bool:
            if not self.journal.get("announced", error.limit):
                batch = self.journal.batch()
                batch.put("announced", error.limit, step.act.key, keep=timedelta(days=2))
                await self.journal.commit(batch)
            if first := self.journal.get("announced", error.limit) == step.act.key:
                await self.outbox.tell_admins(step, f"{error} Until then, events wait and askers get a first look.")
            return bool(first)

        await work.turn.step(f"announce.{error.limit}", bool, announce)
