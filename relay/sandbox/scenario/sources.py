"""Where the model's moves come from."""

from collections.abc import Mapping
from typing import Any, ClassVar

from relay.core.errors import RelayError
from relay.model.provider import VARIABLE_PREFIXES
from relay.sandbox.model import Asked, ModelStandIn, Move
from relay.sandbox.scenario.aliases import Aliases
from relay.sandbox.scenario.transcript import Turn


class Source:
    """Serves one play. A `RelayError` from any method ends it."""

    made: str
    method: str
    estimated: ClassVar[bool] = True
    """No provider counted the tokens."""
    provider: ClassVar[str] = "anthropic"
    """Whose format the endpoint speaks."""
    patience: ClassVar[float] = 100
    """Its moves take no time, so whatever is slow is the machine, which must not change the story."""

    @property
    def label(self) -> str:
        """For whoever watches."""
        origin = "" if self.made == "scripted" else f" from a {self.made} recording"
        return f"The model's turns are scripted{origin} (--live calls a real model)."

    def settings(self) -> dict[str, dict[str, Any]]:
        """What it needs in relay.toml."""
        return {"model": dict.fromkeys(("provider", "fallback_provider", "second_provider"), self.provider)}

    def endpoint(self) -> ModelStandIn:
        return ModelStandIn()

    def environment(self, endpoint: ModelStandIn) -> dict[str, str]:
        return endpoint.environment()

    async def move(self, turn: Turn, asked: Asked, aliases: Aliases) -> Move:
        raise NotImplementedError

    def charge(self, dollars: float) -> None:
        """Told the cost of each model call."""

    async def turn_ended(self, turn: Turn) -> None: ...

    async def play_ended(self, passed: int) -> None: ...

    async def play_failed(self, why: str) -> None: ...


class Live(Source):
    """The user's own model. Unlike other sources it can serve several plays, which then share its cap."""

    made, method, estimated = "live", "The configured model answered.", False
    patience = 1

    def __init__(self, variables: Mapping[str, str], cap: float) -> None:
        self._variables = {name: value for name, value in variables.items() if name.startswith(VARIABLE_PREFIXES)}
        self._cap = cap
        self.spent = 0.0

    @property
    def label(self) -> str:
        return f"The model is live, and the run stops if it costs ${self._cap:.0f}."

    def settings(self) -> dict[str, dict[str, Any]]:
        return {}

    def environment(self, endpoint: ModelStandIn) -> dict[str, str]:
        return self._variables

    def charge(self, dollars: float) -> None:
        self.spent += dollars
        if not self.spent < self._cap:  # Written so that a cap of NaN stops it too.
            raise RelayError(f"Stopped at ${self.spent:.2f}, which reaches the cap of ${self._cap:.2f}. Raise --cap.")
