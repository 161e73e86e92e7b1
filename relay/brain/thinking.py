"""One model call as a step: the budgets before it, the bill after it, and a first look if it cannot be made."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime, timedelta

from relay.acts.notices import Notices
from relay.brain.desk.first_look import FirstLook
from relay.brain.progress import Progress
from relay.brain.work import Effects, Work
from relay.core.errors import Held, RelayError, Transient, Withheld
from relay.core.limits import SERVICE_SECONDS
from relay.core.surfaces import SurfaceKind
from relay.core.usage import Usage
from relay.engine.journal import Batch, Journal
from relay.engine.spend import charge_to_task, record_spend
from relay.engine.turn import Paused, Step, Stopped
from relay.model.history import Answer, History, Prompt, Rejected, Stop, from_user
from relay.model.model import Model, Tries
from relay.model.provider import MISCONFIGURED_SECONDS
from relay.policy.budgets import Budgets, OverBudget, TurnOverBudget

SILENCE_SECONDS = 8
"""How long the model's endpoint may send nothing before the asker gets a first look."""
STALE_CLOCK = timedelta(minutes=5)


@dataclass(frozen=True)
class Thinking:
    model: Model | None
    missing_key: str
    """The variable to set, if there is no model."""
    budgets: Budgets
    first_look: FirstLook
    progress: Progress
    notices: Notices
    journal: Journal
    turn_seconds: float

    async def answer(
        self, work: Work, name: str, prompt: Prompt, history: History, stored_with: Callable[[Answer], str]
    ) -> Answer:
        async def call(step: Step) -> Answer:
            now, known = step.batch.now, work.told_time or work.outlook.at
            told_time = now if known and now - known > STALE_CLOCK else None
            try:
                answer = await self.ask(
                    work, step, prompt, history + _clock(told_time), self.turn_seconds - work.seconds
                )
                return replace(answer, told_time=told_time)
            except Rejected as error:
                if work.restarted:
                    await self._hold_if_all_is_rejected(work, step, prompt.model)
                step.batch.log("rejected", error=str(error))
                return Answer(stop_reason=Stop.REJECTED.value, category=error.detail)

        try:
            answer = await work.turn.step(name, Answer, call, stored_with=stored_with)
        except (Held, TurnOverBudget) as error:
            await self.first_look.send(work, str(error), queued=not isinstance(error, Withheld))
            if isinstance(error, OverBudget) and work.event.where is not SurfaceKind.TERMINAL:
                await self._announce(work, error)
            raise
        if answer.stop is Stop.REJECTED and work.restarted and not work.event.external:
            await self.first_look.send(work, "The model rejected the request.", queued=False)
        history += _clock(answer.told_time)
        work.told_time = answer.told_time or work.told_time
        work.own_cost += answer.usage.counted
        work.seconds += answer.usage.seconds
        return answer

    async def ask(
        self, work: Work, step: Step, prompt: Prompt, history: History, seconds: float, *, may_fall_back: bool = True
    ) -> Answer:
        if not self.model:
            raise Held(f"No model is set up: set {self.missing_key}.", retry_after=3600)
        if self.model.withheld:
            raise Withheld(self.model.withheld)
        self.budgets.check(work.turn.id, work.asker, work.spent)
        looking: list[asyncio.Task[None]] = []

        def silent(seconds: float) -> None:
            if seconds >= SILENCE_SECONDS and not looking:
                looking.append(asyncio.create_task(self._break_silence(work)))

        tries = Tries(silent, patience=self.journal.clock.patience)
        try:
            asking = self.model.answer(prompt, history, seconds, tries, may_fall_back=may_fall_back)
            answer = await work.turn.unless_stopped(asking)
        finally:
            await asyncio.gather(*looking)
            await self._charge_for_waste(work, tries)
        self._charge(work, step.batch, answer.model, answer.stop_reason, answer.usage)
        return answer

    def _charge(self, work: Work, batch: Batch, model: str, stop: str, usage: Usage) -> None:
        turn, day = work.turn.id, self.journal.clock.now().astimezone(UTC).date()
        record_spend(batch, turn, day, model, usage, asker=work.asker, sharing=work.askers)
        charge_to_task(batch, turn, work.charged_to(Effects()))
        batch.log("model", model=model, stop=stop, **asdict(usage))

    async def _charge_for_waste(self, work: Work, tries: Tries) -> None:
        """Apart from the step, which may never end: answers that keep breaking off must run into the budgets too."""
        if tries.wasted:
            batch = self.journal.batch(work.turn.events[0])
            for model, usage in tries.wasted:
                self._charge(work, batch, model, "broke_off", usage)
            with suppress(Transient):  # An answer that has been paid for is not given up over this.
                await self.journal.commit(batch)

    async def _hold_if_all_is_rejected(self, work: Work, step: Step, model: str) -> None:
        """An endpoint that takes no request at all is an outage. A request that it will never take must not wait."""
        bare = Prompt(model=model, effort=None, kernel="", tools=[])
        try:
            await self.ask(work, step, bare, [from_user("Say OK.")], SERVICE_SECONDS, may_fall_back=False)
        except Rejected as error:
            why = f"The model rejects every request ({error.detail})."
            raise Held(why, retry_after=MISCONFIGURED_SECONDS) from None

    async def _break_silence(self, work: Work) -> None:
        with suppress(Transient, RelayError, Paused, Stopped):  # The call goes on, and its answer is paid for.
            await self.first_look.send(work, "The model is not answering.")

    async def _announce(self, work: Work, error: OverBudget) -> None:
        """Once per limit and day, however many events run into it."""

        async def announce(step: Step) -> None:
            if not self.journal.get("announced", error.limit):
                batch = self.journal.batch()
                batch.put("announced", error.limit, step.act.key, keep=timedelta(days=2))
                await self.journal.commit(batch)
            if self.journal.get("announced", error.limit) == step.act.key:
                await self.notices.tell_admins(step, f"{error} Until then, events wait and askers get a first look.")

        await work.turn.once(f"announce.{error.limit}", announce)


def _clock(now: datetime | None) -> History:
    return [from_user(f"This turn was held up. It is now {now:%a %Y-%m-%dT%H:%MZ}.")] if now else []
