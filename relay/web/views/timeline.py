"""What was said to Relay and by it, and the turn behind each."""

import asyncio
from datetime import datetime, time, timedelta
from itertools import groupby

from aiohttp import web

from relay.web.board import Screen
from relay.web.messages import Message, occasion, waking, withheld
from relay.web.reader import READER, zone_of
from relay.web.sources import Sources
from relay.web.views.query import MOST_ROWS, WEEK, day_in, paged, today_of

MOST_LANES = 12


async def timeline(sources: Sources, request: web.Request) -> Screen:
    reader, zone = request[READER], zone_of(request)
    today, day = today_of(sources, zone), day_in(request, "day")
    last = day_in(request, "until") or (day if day and not today - WEEK < day <= today else today)
    days = [last - timedelta(days=back) for back in range(6, -1, -1)]
    who, task = request.query.get("who") or None, request.query.get("task") or None
    bounds = [datetime.combine(each, time(), zone) for each in (*days, last + timedelta(days=1))]
    since = datetime.combine(day, time(), zone) if day else bounds[0]
    until, skip = since + timedelta(days=1) if day else bounds[-1], paged([], request)["skip"]
    found, traffic = await asyncio.gather(
        sources.decisions.messages(
            reader, person=who, task=task, since=since, until=until, triggers=not who, skip=skip, limit=MOST_ROWS
        ),
        sources.decisions.traffic(reader, bounds, task=task),
    )
    busiest = sorted(traffic, key=lambda name: (name != who, -sum(each.total() for each in traffic[name]), name))
    by_day = groupby(found.rows, key=lambda message: message.at.astimezone(zone).date())
    return Screen(
        "timeline.html",
        {
            "days": days,
            "day": day,
            "who": who,
            "task": task,
            "lanes": {name: traffic[name] for name in busiest[:MOST_LANES]},
            "other_lanes": max(len(busiest) - MOST_LANES, 0),
            "earlier": last - WEEK,
            "later": last + WEEK if last < today else None,
            "exchanges": [(each, _by_turn(list(messages))) for each, messages in by_day],
            "skip": skip,
            "step": MOST_ROWS,
            "total": found.total,
        },
    )


def _by_turn(messages: list[Message]) -> list[list[Message]]:
    """The latest turn first, and each one's messages in the order in which they came."""
    turns: dict[str | int, list[Message]] = {}
    for message in messages:
        turns.setdefault(message.turn or message.seq, []).insert(0, message)
    return list(turns.values())


async def turn(sources: Sources, request: web.Request) -> Screen:
    if not (found := await sources.decisions.turn(request[READER], request.match_info["id"])):
        raise web.HTTPNotFound(text="The log has no such event. The timeline lists those that it has.")
    return Screen("turn.html", {"turn": found, "withheld": withheld, "occasion": occasion, "waking": waking})
