"""Plans and what they cost."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Plan:
    monthly_cents: int
    included_events: int
    cents_per_extra_thousand: int | None


PLANS = {
    "starter": Plan(0, 10_000, None),
    "team": Plan(40_000, 1_000_000, 50),
    "business": Plan(200_000, 10_000_000, 30),
}


def over_limit(plan_name: str, events: int) -> bool:
    """Paid plans are charged for extra events; the free plan stops."""
    plan = PLANS[plan_name]
    return plan.cents_per_extra_thousand is None and events >= plan.included_events


def invoice_cents(plan_name: str, events: int) -> int:
    plan = PLANS[plan_name]
    extra_thousands = math.ceil(max(0, events - plan.included_events) / 1000)
    return plan.monthly_cents + extra_thousands * (plan.cents_per_extra_thousand or 0)
