"""Asking the model, whoever provides it: quick retries, then the fallback model."""

import asyncio
import itertools
import logging
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from relay.core.errors import Held, RelayError
from relay.core.retry import delay
from relay.core.usage import Usage
from relay.model.draft import Draft, brief
from relay.model.history import Answer, History, Prompt, Rejected, without
from relay.model.prices import priced
from relay.model.provider import MISCONFIGURED_SECONDS, Provider, connect
from relay.model.watch import Stalled, watch
from relay.workspace.config import Config, ProviderName
from relay.workspace.environment import Environment

logger = logging.getLogger(__name__)

QUICK_TRIES, QUICK_RETRY_SECONDS = 3, 4
AVOIDED_SECONDS = 300
"""After a stall the fallback is asked first, or each call of a turn would wait for the same stall."""
_TAKES_NO_EFFORT = re.compile("claude-(3|haiku-4|sonnet-4-5)")
_ABOUT_EFFORT = re.compile("effort|output_config|(reasoning|think) value|support thinking", re.IGNORECASE)


@dataclass(frozen=True)
class Tries:
    """What the caller learns besides the answer."""

    silent: Callable[[float], None] = lambda seconds: None
    """Told, again and again, for how long the endpoint has sent nothing."""
    wasted: list[tuple[str, Usage]] = field(default_factory=list)
    """Each model that began an answer and did not end it, with what that used."""
    patience: float = 1
    """The clock's."""


class _Where(NamedTuple):
    """One model can be at two providers, which fail apart."""

    provider: ProviderName
    model: str


@dataclass(frozen=True)
class _Question:
    where: _Where
    prompt: Prompt
    history: History
    seconds: float
    tries: Tries
    last_resort: bool


class Model:
    withheld = ""
    """Why it is not to be asked, and no event is to wait for it. A replay has no answer to a visitor."""

    def __init__(self, config: Config, environment: Environment) -> None:
        self._config = config
        self._environment = environment
        self._loading: dict[ProviderName, asyncio.Task[Provider]] = {}
        self._resting: dict[_Where, tuple[float, str]] = {}
        """The models that must not be called before a certain time, and why."""
        self._avoided_until: dict[_Where, float] = {}
        self._refused_efforts: set[tuple[_Where, str]] = set()
        self.fault = ""
        """Why the last call failed, if it did."""

    def load(self, provider: ProviderName | None = None) -> "asyncio.Task[Provider]":
        """An SDK is slow to import, which neither a start nor the event loop should wait for."""
        name = provider or self._config.model.provider
        if name not in self._loading:
            self._loading[name] = asyncio.create_task(asyncio.to_thread(connect, name, self._config, self._environment))
        return self._loading[name]

    async def close(self) -> None:
        for loading in list(self._loading.values()):
            await asyncio.wait([loading])
            if not loading.exception():
                await loading.result().close()

    async def answer(
        self, prompt: Prompt, history: History, seconds: float, tries: Tries, *, may_fall_back: bool = True
    ) -> Answer:
        """If no model answers, it raises the chosen one's failure, which is `Held` or `Rejected`."""
        settings, chosen = self._config.model, self._chosen(prompt)
        places = {chosen: None}
        if may_fall_back and settings.fallback:
            places[_Where(settings.fallback_provider or settings.provider, settings.fallback)] = None
        order = sorted(places, key=lambda where: self._avoided_until.get(where, 0) > time.monotonic())
        failures: dict[_Where, Held | Rejected] = {}
        for where in order:
            question = _Question(where, replace(prompt, model=where.model), history, seconds, tries, where == order[-1])
            stands_in = where != chosen and not isinstance(failures.get(chosen), Rejected)
            try:
                answer = await (self._ask_with_any_history if stands_in else self._ask_with_any_effort)(question)
            except Rejected as rejection:
                failures[where] = rejection
                if stands_in:
                    logger.warning("The fallback cannot stand in. %s", rejection)
            except Held as outage:
                if str(outage) != self.fault:
                    logger.warning("%s", outage)
                failures[where], self.fault = outage, str(outage)
            else:
                self.fault = ""
                return answer
        raise failures[chosen]

    def _chosen(self, prompt: Prompt) -> _Where:
        """A turn that waited while relay.toml was changed goes on with the model that is there now."""
        settings = self._config.model
        known = prompt.provider or prompt.model in settings.for_turns
        return _Where(prompt.provider or settings.provider, prompt.model if known else settings.name)

    async def _ask_with_any_history(self, question: _Question) -> Answer:
        """In an outage, a fallback that takes no images, or no thoughts of another's, is better than no answer."""
        try:
            return await self._ask_with_any_effort(question)
        except Rejected:
            if (plain := without(question.history, "image", "thinking", "redacted_thinking")) == question.history:
                raise
        return await self._ask_with_any_effort(replace(question, history=plain))

    async def _ask_with_any_effort(self, question: _Question) -> Answer:
        """The effort was chosen for one model. A fallback or an intent's model may take none, or not that one."""
        where, effort = question.where, question.prompt.effort
        if effort and (where, effort) not in self._refused_efforts and not _TAKES_NO_EFFORT.search(where.model):
            try:
                return await self._ask(question)
            except Rejected as rejection:
                if _ABOUT_EFFORT.search(rejection.detail):
                    logger.warning('%s does not take effort = "%s", so it is asked without.', where.model, effort)
                    self._refused_efforts.add((where, effort))
        return await self._ask(replace(question, prompt=replace(question.prompt, effort=None)))

    async def _ask(self, question: _Question) -> Answer:
        """The tries are counted and not timed, so a busy machine gets as many as an idle one."""
        until, why = self._resting.get(question.where, (0, ""))
        if (remaining := until - time.monotonic()) > QUICK_RETRY_SECONDS:
            raise Held(why, retry_after=remaining)
        pause = remaining
        for number in itertools.count(1):
            if pause > 0:
                await asyncio.sleep(pause)
            try:
                return await self._try(question)
            except Stalled:
                self._avoided_until[question.where] = time.monotonic() + AVOIDED_SECONDS
                raise
            except Held as outage:
                if outage.retry_after:
                    self._resting[question.where] = time.monotonic() + outage.retry_after, str(outage)
                if number == QUICK_TRIES or (pause := delay(number, outage)) > QUICK_RETRY_SECONDS:
                    raise
        raise AssertionError("unreachable")

    async def _try(self, question: _Question) -> Answer:
        prompt, history, tries = question.prompt, question.history, question.tries
        provider, draft, started = await self._provider(question.where.provider), Draft(), time.monotonic()

        async def bill() -> tuple[str, Usage]:
            model, usage = brief(draft.model) or prompt.model, draft.usage(prompt, history, time.monotonic() - started)
            return model, await priced(usage, (model, prompt.model), self._config.prices)

        try:
            call = provider.call(prompt, history, draft)
            await watch(
                call, draft, question.seconds, tries.silent, patient=question.last_resort, slowed=tries.patience
            )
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

    async def _provider(self, name: ProviderName) -> Provider:
        try:
            return await asyncio.shield(self.load(name))
        except RelayError as error:
            raise Held(str(error), retry_after=MISCONFIGURED_SECONDS) from None
