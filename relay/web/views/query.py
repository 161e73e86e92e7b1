"""What an address asks for: days and batches of rows."""

from datetime import date, timedelta, tzinfo
from typing import Any

from aiohttp import web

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


def paged(rows: list[Any], request: web.Request) -> dict[str, Any]:
    skip = request.query.get("skip", "0")
    if not (skip.isdecimal() and len(skip) < 10):
        raise web.HTTPBadRequest(text="`skip` must be a number of rows, such as 50.")
    start = int(skip)
    return {"rows": rows[start : start + MOST_ROWS], "skip": start, "step": MOST_ROWS, "total": len(rows)}
