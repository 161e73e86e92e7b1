"""What a provider does: one try at one call. Retries, time limits, repairs and the bill are the same for all."""

from dataclasses import dataclass
from importlib import import_module
from typing import Protocol, cast

from relay.core.errors import Held, RelayError
from relay.model.draft import Draft, brief
from relay.model.history import History, Prompt, Rejected
from relay.workspace.config import Config, ProviderName
from relay.workspace.environment import Environment

MISCONFIGURED_SECONDS = 300
"""A wrong key or a spending cap does not pass by itself, so events wait, and the endpoint is asked only rarely."""
LONGEST_WAIT_SECONDS = 3600
_SHORTEST_KEY = 8
"""Less is a placeholder, such as "ollama", which complaints use as a word."""


class Provider(Protocol):
    async def call(self, prompt: Prompt, history: History, draft: Draft) -> None:
        """Fill in the draft as the answer arrives, with no time limit: a call that takes too long is cancelled.

        It raises `Rejected` or `Held` for what it can name. Any other exception counts as an unusable answer.
        """

    async def close(self) -> None: ...


@dataclass(frozen=True)
class Known:
    module: str
    """It has `connect(name, config, environment) -> Provider`."""
    key: str = ""
    """The variable without which there is no model. A cloud has none, and signs in by itself."""
    keys_at: str = ""
    keyless_with: str = ""
    """The variable that names a server of the team's own, which may need no key."""


PROVIDERS: dict[ProviderName, Known] = {
    "anthropic": Known("relay.model.anthropic", "ANTHROPIC_API_KEY", "https://platform.claude.com"),
    "bedrock": Known("relay.model.anthropic"),
    "vertex": Known("relay.model.anthropic"),
    "openai": Known("relay.model.openai", "OPENAI_API_KEY", "https://platform.openai.com", "OPENAI_BASE_URL"),
}
VARIABLE_PREFIXES = ("ANTHROPIC_", "OPENAI_")
"""Of all that the SDKs read from the environment."""


def missing_key(provider: ProviderName, environment: Environment) -> str:
    """The variable that it needs and lacks, if any."""
    known = PROVIDERS[provider]
    return "" if environment[known.key] or environment[known.keyless_with] else known.key


def connect(name: ProviderName, config: Config, environment: Environment) -> Provider:
    """It blocks: an SDK takes over a second to import."""
    if key := missing_key(name, environment):
        raise RelayError(f"{key} is not set.")
    try:
        return cast(Provider, import_module(PROVIDERS[name].module).connect(name, config, environment))
    except Exception as error:  # Also a cloud SDK's own, for a profile or a file that it cannot find.
        raise RelayError(f'The provider "{name}" is not set up: {error}') from None


def quoted(said: object, key: str | None) -> str:
    """An endpoint's complaint, which may repeat the key. Once it is cut short, nothing would know the key's start."""
    if isinstance(said, str) and key and len(key) >= _SHORTEST_KEY:
        said = said.replace(key, "[redacted secret]")
    return brief(said)


def refusal(status: int, detail: str, retry_after: str, *, key: str, unknown_model: str) -> Held | Rejected:
    """What an HTTP status means. `key` and `unknown_model` tell an admin where to look."""
    detail = detail or f"HTTP {status}"
    if status in (400, 413, 422):
        return Rejected(detail)
    lasting = {
        401: f"The model refused the key: check {key}.",
        402: f"The model's account is out of credit: {detail}",
        403: f"The model refused the key: check {key}.",
        404: unknown_model,
    }
    if status in lasting:
        return Held(lasting[status], retry_after=MISCONFIGURED_SECONDS)
    seconds = min(float(retry_after), LONGEST_WAIT_SECONDS) if retry_after.replace(".", "", 1).isdecimal() else None
    return Held(f"The model is unavailable ({detail}).", retry_after=seconds)
