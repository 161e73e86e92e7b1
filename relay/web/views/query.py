"""What an address asks for: days, periods and batches of rows."""

from dataclasses import dataclass
from datetime import date, timedelta, tzinfo
from typing import Any

from aiohttp import web

from relay.core.limits import REPORT_DAYS
from relay.web.sources import Sources

WEEK = timedelta(days=7)
MOST_ROWS = 50


def today_of(sources: Sources, zone: tzinfo) -> date:
    return sources.journal.clock.now().astimezone(zone).date()


def day_in(request: web.Request, name: str) -> date | None:
    try:
        day = date.fromisoformat(request.query[name]) if name in request.query else None
        if day and not 2000 <= day.year < 3000:
            raise ValueError
    except ValueError:
        raise web.HTTPBadRequest(text=f"`{name}` must be a date such as 2026-03-04.") from None
    return day


@dataclass(frozen=True)
class Period:
    """The last so many days, or else from one day to another, both included. An end that is not given is open."""

    days: int | None = None
    first: date | None = None
    last: date | None = None

    @property
    def query(self) -> dict[str, str]:
        ends = {name: str(day) for name, day in (("from", self.first), ("to", self.last)) if day}
        return ends or {"days": str(self.days or "all")}


def period_in(request: web.Request, usual_days: int) -> Period:
    # A form sends a date that was left empty, too.
    first, last = (day_in(request, name) if request.query.get(name) else None for name in ("from", "to"))
    if first and last and first > last:
        raise web.HTTPBadRequest(text=f"The period would end on {last}, before it begins on {first}. Swap the two.")
    days = request.query.get("days", "all" if "from" in request.query else str(usual_days))
    if first or last or days == "all":
        return Period(None, first, last)
    if not (days.isdecimal() and len(days) < 10 and 1 <= int(days) <= REPORT_DAYS):
        raise web.HTTPBadRequest(text=f"`days` must be `all`, or a number from 1 to {REPORT_DAYS}.")
    return Period(int(days))


def paged(rows: list[Any], request: web.Request) -> dict[str, Any]:
    skip = request.query.get("skip", "0")
    if not (skip.isdecimal() and len(skip) < 10):
        raise web.HTTPBadRequest(text="`skip` must be a number of rows, such as 50.")
    start = int(skip)
    return {"rows": rows[start : start + MOST_ROWS], "skip": start, "step": MOST_ROWS, "total": len(rows)}
