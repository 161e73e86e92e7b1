"""The doctor's checks of every model that relay.toml names."""

from collections.abc import AsyncIterator
from dataclasses import replace
from functools import partial

from relay.core.errors import RelayError, Transient
from relay.core.limits import SERVICE_SECONDS
from relay.model.draft import CHARS_PER_TOKEN
from relay.model.history import Prompt, Rejected, Stop, from_user, request_chars, tool_definition
from relay.model.model import Model, Tries
from relay.model.provider import PROVIDERS, missing_key
from relay.model.watch import THINKING_SECONDS
from relay.setup.findings import Finding, tried
from relay.workspace.config import Config
from relay.workspace.environment import Environment

TOOL_WORDS, CONTEXT_WORDS = 150, 9_000
"""Each word is at least a token, so a server that counts fewer has dropped some."""
CHAT_TOKENS = 16
"""Some servers refuse a lower limit."""
_MORE_CONTEXT = "Give it 32,000 tokens or more: OLLAMA_CONTEXT_LENGTH, --ctx-size or --max-model-len."


async def examine_models(config: Config, environment: Environment) -> AsyncIterator[Finding]:
    settings = config.model
    for provider in dict.fromkeys(provider for provider, _ in settings.in_use):
        if key := missing_key(provider, environment):
            known = PROVIDERS[provider]
            own = f", or set {known.keyless_with} to your own server" * bool(known.keyless_with)
            yield Finding("FAIL", "model", f"{key} is not set. Set it to a key from {known.keys_at}{own}.")
            continue
        frugal = settings.model_copy(update={"max_tokens": CHAT_TOKENS if provider == "openai" else 1})
        model = Model(config.model_copy(update={"model": frugal}), environment)
        try:
            for name in (name for its_provider, name in settings.in_use if its_provider == provider):
                prompt = Prompt(model=name, provider=provider, effort=None, kernel="", tools=[])
                at = f" at {provider}" * (provider != settings.provider)
                answer = model.answer(prompt, [from_user("Hi")], SERVICE_SECONDS, Tries(), may_fall_back=False)
                yield (finding := await tried("model", answer, f"{name}{at} answers."))
                takes_turns = name in (*settings.for_turns, settings.fallback)
                if provider == "openai" and finding.status == "ok" and takes_turns:
                    yield await _reads_tools(model, prompt)
                    if environment["OPENAI_BASE_URL"]:
                        yield await _reads_a_desk(model, prompt)
        finally:
            await model.close()


async def _reads_tools(model: Model, prompt: Prompt) -> Finding:
    tool = tool_definition("unused", " word" * TOOL_WORDS, {"type": "object"})
    fix = "Serve a model whose chat template has tools; for llama-server, with --jinja."
    return await _reads(model, replace(prompt, tools=[tool]), "", TOOL_WORDS, "its tools", fix)


async def _reads_a_desk(model: Model, prompt: Prompt) -> Finding:
    what = f"a request of {CONTEXT_WORDS:,} tokens"
    return await _reads(model, prompt, " word" * CONTEXT_WORDS, CONTEXT_WORDS, what, _MORE_CONTEXT)


async def _reads(model: Model, prompt: Prompt, filler: str, tokens: int, what: str, fix: str) -> Finding:
    """Ollama cuts a long request, and llama.cpp may leave the tools out. Only their counts of tokens show it."""
    history, name = [from_user(f"{filler}\nSay OK.")], prompt.model
    estimate = request_chars(prompt, history) // CHARS_PER_TOKEN
    ask = partial(model.answer, prompt, history, THINKING_SECONDS, Tries(), may_fall_back=False)
    try:
        answer = await ask()
        if answer.stop is Stop.CUT_OFF and answer.usage.input == estimate:
            answer = await ask()  # Relay hung up before the count. It now sends the limit that Ollama reads.
    except Rejected as error:
        return Finding("FAIL", "model", f"{name} refuses {what} ({error.detail}). {fix}")
    except (RelayError, Transient) as error:
        return Finding("FAIL", "model", f"{name} was given {what}. {error}")
    if (usage := answer.usage).input == estimate:
        return Finding("warn", "model", f"{name} counts no tokens, so it is not known whether it reads {what}.")
    if usage.input + usage.cache_read + usage.cache_write < tokens:
        return Finding("FAIL", "model", f"{name} does not read all of {what}, and does not say so. {fix}")
    return Finding("ok", "model", f"{name} reads {what}.")
