"""What a model call used."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Usage:
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    seconds: float = 0
    cost: float | None = None
    """In US dollars. None when the model's price is unknown."""
    counted: float = 0
    """What counts against the budgets: the cost, or a high estimate of it."""
