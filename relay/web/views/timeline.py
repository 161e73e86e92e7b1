"""What was said to Relay and by it, and the turn behind each."""

from collections import Counter, defaultdict
from datetime import timedelta

from aiohttp import web

from relay.web.board import Screen
from relay.web.decisions import Turn
from relay.web.reader import zone_of
from relay.web.sources import Sources
from relay.web.views.query import WEEK, day_in, paged, today_of

MOST_TURNS_CHARTED = 2_000
MOST_LANES = 12


async def timeline(sources: Sources, request: web.Request) -> Screen:
    last = day_in(request, "until") or today_of(sources, zone_of(request))
    days = [last - timedelta(days=back) for back in range(6, -1, -1)]
    day, who, task = day_in(request, "day"), request.query.get("who"), request.query.get("task")

    def wanted(turn: Turn) -> bool:
        about = task in (None, turn.task, *(line["page"] for line in turn.of("commit")))
        return about and who in (None, turn.origin["who"])

    turns = await sources.decisions.turns(day or days[0], day or last, wanted, MOST_TURNS_CHARTED)
    lanes: defaultdict[str, defaultdict[str, list[Turn]]] = defaultdict(lambda: defaultdict(list))
    for one in reversed(turns):
        lanes[one.origin["who"]][one.origin["at"][:10]].append(one)
    busiest = Counter(one.origin["who"] for one in turns).most_common()
    return Screen(
        "timeline.html",
        {
            "days": days,
            "lanes": {name: lanes[name] for name, _ in busiest[:MOST_LANES]},
            "other_lanes": max(len(busiest) - MOST_LANES, 0),
            "capped": len(turns) == MOST_TURNS_CHARTED,
            "earlier": last - WEEK,
            "later": last + WEEK if last < today_of(sources, zone_of(request)) else None,
            "filters": [str(value) for value in (day, who, task) if value],
            **paged(turns, request),
        },
    )


async def turn(sources: Sources, request: web.Request) -> Screen:
    if not (found := await sources.decisions.turn(request.match_info["id"])):
        raise web.HTTPNotFound(text="The log has no such event. The timeline lists those that it has.")
    return Screen("turn.html", {"turn": found})
