"""Asking the model, whoever provides it: quick retries, then the fallback model."""

import asyncio
import itertools
import logging
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from relay.core.errors import Held, RelayError
from relay.core.retry import delay
from relay.core.usage import Usage
from relay.model.draft import Draft, brief
from relay.model.history import Answer, History, Prompt, Rejected
from relay.model.prices import priced
from relay.model.provider import MISCONFIGURED_SECONDS, Provider, connect
from relay.model.watch import Stalled, watch
from relay.workspace.config import Config
from relay.workspace.environment import Environment

logger = logging.getLogger(__name__)

QUICK_TRIES, QUICK_RETRY_SECONDS = 3, 4
AVOIDED_SECONDS = 300
"""After a stall the fallback is asked first, or each call of a turn would wait for the same stall."""
_TAKES_NO_EFFORT = re.compile("claude-(3|haiku-4|sonnet-4-5)")
_ABOUT_EFFORT = re.compile("effort|output_config", re.IGNORECASE)


@dataclass(frozen=True)
class Tries:
    """What the caller learns besides the answer."""

    silent: Callable[[float], None] = lambda seconds: None
    """Told, again and again, for how long the endpoint has sent nothing."""
    wasted: list[tuple[str, Usage]] = field(default_factory=list)
    """Each model that began an answer and did not end it, with what that used."""


class Model:
    def __init__(self, config: Config, environment: Environment) -> None:
        self._config = config
        self._environment = environment
        self._loading: asyncio.Task[Provider] | None = None
        self._resting: dict[str, tuple[float, str]] = {}
        """The models that must not be called before a certain time, and why."""
        self._avoided_until: dict[str, float] = {}
        self._refused_efforts: set[tuple[str, str]] = set()
        self.fault = ""
        """Why the last call failed, if it did."""

    def load(self) -> "asyncio.Task[Provider]":
        """An SDK is slow to import, which neither a start nor the event loop should wait for."""
        self._loading = self._loading or asyncio.create_task(
            asyncio.to_thread(connect, self._config, self._environment)
        )
        return self._loading

    async def close(self) -> None:
        if self._loading:
            await asyncio.wait([self._loading])
            if not self._loading.exception():
                await self._loading.result().close()

    async def answer(
        self, prompt: Prompt, history: History, seconds: float, tries: Tries, *, may_fall_back: bool = True
    ) -> Answer:
        """If no model answers, it raises the chosen one's failure, which is `Held` or `Rejected`."""
        fallback = self._config.model.fallback if may_fall_back else None
        models = list(dict.fromkeys([prompt.model, fallback or prompt.model]))
        failures: dict[str, Held | Rejected] = {}
        for model in sorted(models, key=lambda model: self._avoided_until.get(model, 0) > time.monotonic()):
            try:
                answer = await self._ask_with_any_effort(replace(prompt, model=model), history, seconds, tries)
            except Rejected as rejection:
                failures[model] = rejection
            except Held as outage:
                if str(outage) != self.fault:
                    logger.warning("%s", outage)
                failures[model], self.fault = outage, str(outage)
            else:
                self.fault = ""
                return answer
        raise failures[prompt.model]

    async def _ask_with_any_effort(self, prompt: Prompt, history: History, seconds: float, tries: Tries) -> Answer:
        """The effort was chosen for one model. A fallback or an intent's model may take none, or not that one."""
        model, effort = prompt.model, prompt.effort
        if effort and (model, effort) not in self._refused_efforts and not _TAKES_NO_EFFORT.search(model):
            try:
                return await self._ask(prompt, history, seconds, tries)
            except Rejected as rejection:
                if _ABOUT_EFFORT.search(rejection.detail):
                    logger.warning('%s does not take effort = "%s", so it is asked without.', model, effort)
                    self._refused_efforts.add((model, effort))
        return await self._ask(replace(prompt, effort=None), history, seconds, tries)

    async def _ask(self, prompt: Prompt, history: History, seconds: float, tries: Tries) -> Answer:
        """The tries are counted and not timed, so a busy machine gets as many as an idle one."""
        until, why = self._resting.get(prompt.model, (0, ""))
        if (remaining := until - time.monotonic()) > QUICK_RETRY_SECONDS:
            raise Held(why, retry_after=remaining)
        pause = remaining
        for number in itertools.count(1):
            if pause > 0:
                await asyncio.sleep(pause)
            try:
                return await self._try(prompt, history, seconds, tries)
            except Stalled:
                self._avoided_until[prompt.model] = time.monotonic() + AVOIDED_SECONDS
                raise
            except Held as outage:
                if outage.retry_after:
                    self._resting[prompt.model] = time.monotonic() + outage.retry_after, str(outage)
                if number == QUICK_TRIES or (pause := delay(number, outage)) > QUICK_RETRY_SECONDS:
                    raise
        raise AssertionError("unreachable")

    async def _try(self, prompt: Prompt, history: History, seconds: float, tries: Tries) -> Answer:
        provider, draft, started = await self._provider(), Draft(), time.monotonic()

        async def bill() -> tuple[str, Usage]:
            model, usage = brief(draft.model) or prompt.model, draft.usage(prompt, history, time.monotonic() - started)
            return model, await priced(usage, (model, prompt.model), self._config.prices)

        try:
            await watch(provider.call(prompt, history, draft), draft, seconds, tries.silent)
            if not draft.stop_reason:
                raise Held("The model's answer broke off." if draft.blocks else "The model's endpoint sent no answer.")
            answer = draft.answer(history)
        except Exception as error:
            if draft.blocks:
                tries.wasted.append(await bill())
            if isinstance(error, Held | Rejected):
                raise
            why = brief(f"{type(error).__name__}: {error}")
            raise Held(f"The model's endpoint gave no usable answer ({why}).") from error
        model, usage = await bill()
        return replace(answer, model=model, usage=usage)

    async def _provider(self) -> Provider:
        try:
            return await asyncio.shield(self.load())
        except RelayError as error:
            raise Held(str(error), retry_after=MISCONFIGURED_SECONDS) from None
