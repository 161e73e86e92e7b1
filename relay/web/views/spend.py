"""What the model's calls cost."""

from datetime import UTC, date, timedelta

from aiohttp import web

from relay.engine.journal import SPEND_KEPT
from relay.engine.spend import Row
from relay.engine.store.protocol import Grouping
from relay.policy.spending import NO_TASK, spender, spending, total
from relay.web import scales, wording
from relay.web.board import Screen
from relay.web.sources import Sources
from relay.web.views.query import period_in, today_of

MOST_NAMED = 20
_GROUPS: tuple[Grouping, ...] = ("task", "person", "model")


async def spend(sources: Sources, request: web.Request) -> Screen:
    period, today = period_in(request, usual_days=7), today_of(sources, UTC)
    first = today - timedelta(days=period.days - 1) if period.days else period.first
    last = period.last or max(today, first or today)

    async def spent(by: Grouping) -> list[Row]:
        return await spending(sources.journal.location, sources.graph.index, by, first or date.min, last)

    days = [(date.fromisoformat(row["day"]), row) for row in await spent("day")]
    first = first or (days[0][0] if days else last)
    unit, spans = scales.over_time(first, last, days)
    sums = [total(span.items) for span in spans]
    groups = {}
    for by in _GROUPS:
        rows = sorted(await spent(by), key=lambda row: -(row["cost"] or 0))
        groups[by] = rows[:MOST_NAMED], len(rows[MOST_NAMED:]), total(rows[MOST_NAMED:])
    return Screen(
        "spend.html",
        {
            "period": period,
            "first": first,
            "last": last,
            "between": scales.days_between(first, last),
            "total": total([row for _, row in days]),
            "unit": unit,
            "spans": spans,
            "sums": sums,
            "scale": scales.linear(max(row["cost"] or 0 for row in sums), 0.01, _tick),
            "groups": groups,
            "spender": spender,
            "days_kept": SPEND_KEPT.days,
            "no_task": NO_TASK,
        },
    )


async def spent_by(sources: Sources, by: Grouping, days: int) -> list[Row]:
    today = today_of(sources, UTC)
    return await spending(sources.journal.location, sources.graph.index, by, today - timedelta(days=days - 1), today)


def _tick(dollars: float) -> str:
    return wording.money(dollars).removesuffix(".00")
