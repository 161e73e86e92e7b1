"""Limits on what the model may cost, checked before each call. Days are UTC days."""

from datetime import UTC, datetime, time, timedelta

from relay.core.errors import Held, RelayError
from relay.engine.journal import KEYS_KEPT, Batch, Journal
from relay.workspace.config import Budget


class TurnOverBudget(RelayError):
    """Waiting would not help, so the turn is parked and its surface moves on."""


class OverBudget(Held):
    def __init__(self, message: str, limit: str, retry_after: float) -> None:
        super().__init__(message, retry_after=retry_after)
        self.limit = limit


class Budgets:
    def __init__(self, journal: Journal, budget: Budget) -> None:
        self._journal = journal
        self._budget = budget

    def check(self, turn: str, person: str, spent_in_turn: float) -> None:
        if spent_in_turn >= self._budget.turn and not self._journal.get("lifted", turn):
            raise TurnOverBudget(
                f"This turn has used its budget of ${self._budget.turn:.2f}. An admin can say `lift {turn}`."
            )
        now = self._journal.clock.now().astimezone(UTC)
        if self._journal.get("lifted", f"{now:%F}"):
            return
        spent = self._journal.spent_on(now.date())
        midnight = datetime.combine(now.date() + timedelta(days=1), time(), UTC)
        for whose, used, limit in (
            ("Today's", sum(spent.values()), self._budget.day),
            (f"{person}'s daily", spent.get(person, 0), self._budget.person),
        ):
            if used >= limit:
                message = (
                    f"{whose} budget of ${limit:.2f} is used up. It resets at 00:00 UTC, or an admin can say `lift`."
                )
                raise OverBudget(message, f"{now:%F} {whose}", min((midnight - now).total_seconds(), 600))

    def lift(self, batch: Batch, turn: str | None = None) -> None:
        """For one turn, or else the per-person and per-day limits for the rest of today."""
        batch.put("lifted", turn or f"{self._journal.clock.now().astimezone(UTC):%F}", True, keep=KEYS_KEPT)
