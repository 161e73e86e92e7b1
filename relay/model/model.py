"""Asking the model: quick retries, then the fallback model."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from relay.core.errors import Held, RelayError
from relay.core.retry import retrying
from relay.model.history import Answer, History, Prompt
from relay.workspace.config import Config
from relay.workspace.environment import Environment

if TYPE_CHECKING:
    from relay.model.anthropic import Endpoint

logger = logging.getLogger(__name__)

QUICK_RETRY_SECONDS = 4


class Model:
    def __init__(self, config: Config, environment: Environment) -> None:
        self._config = config
        self._environment = environment
        self._loading: asyncio.Task[Endpoint] | None = None
        self.fault = ""
        """Why the last call failed, if it did."""

    def load(self) -> "asyncio.Task[Endpoint]":
        """The SDK takes over a second to import, which neither a start nor the event loop should wait for."""

        def load() -> "Endpoint":
            from relay.model.anthropic import Endpoint

            return Endpoint(self._config, self._environment)

        self._loading = self._loading or asyncio.create_task(asyncio.to_thread(load))
        return self._loading

    async def close(self) -> None:
        if self._loading:
            with suppress(RelayError):
                await (await self._loading).close()

    async def answer(
        self,
        prompt: Prompt,
        history: History,
        seconds: float,
        opened: Callable[[], None],
        *,
        may_fall_back: bool = True,
    ) -> Answer:
        """Raises `Held` while no model can be reached. `opened` is told when one starts to answer."""
        endpoint = await asyncio.shield(self.load())

        async def ask(model: str) -> Answer:
            call = partial(endpoint.call, model, prompt, history, seconds, opened)
            try:
                answer = await retrying(lambda _: call(), within=QUICK_RETRY_SECONDS, tries=3)
            except Held as outage:
                if str(outage) != self.fault:
                    logger.warning("%s", outage)
                self.fault = str(outage)
                raise
            self.fault = ""
            return answer

        try:
            return await ask(prompt.model)
        except Held:
            fallback = self._config.model.fallback
            if not (may_fall_back and fallback) or fallback == prompt.model:
                raise
        return await ask(fallback)
