"""What a model call costs."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace

from relay.core.usage import Usage
from relay.workspace.config import Price

# The models that genai-prices does not list.
_LISTED = {
    "claude-sonnet-5-6": Price(input=2, output=10, cache_read=0.10),
    "claude-opus-5-6": Price(input=4, output=20, cache_read=0.20),
}
_HIGH_ESTIMATE = Price(input=8, output=40)
"""An unknown price counts against the budgets at this rate, so that they still hold."""


async def priced(usage: Usage, models: tuple[str, ...], overrides: Mapping[str, Price]) -> Usage:
    """`models` are the names that the call went by: the one that answered, then the one asked for."""
    prices = _LISTED | dict(overrides)
    price = next((prices[model] for model in models if model in prices), None)
    cost = _cost(usage, price) if price else await asyncio.to_thread(_published_cost, usage, models[0])
    return replace(usage, cost=cost, counted=_cost(usage, _HIGH_ESTIMATE) if cost is None else cost)


def _cost(usage: Usage, price: Price) -> float:
    cache_read = price.input * 0.1 if price.cache_read is None else price.cache_read
    cache_write = price.input * 1.25 if price.cache_write is None else price.cache_write
    uncached = usage.input * price.input + usage.output * price.output
    return (uncached + usage.cache_read * cache_read + usage.cache_write * cache_write) / 1e6


def _published_cost(usage: Usage, model: str) -> float | None:
    import genai_prices  # Slow to import, and the default model does not need it.

    tokens = genai_prices.Usage(
        input_tokens=usage.input + usage.cache_read + usage.cache_write,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
        output_tokens=usage.output,
    )
    try:
        return float(genai_prices.calc_price(tokens, model).total_price)
    except LookupError:
        return None
