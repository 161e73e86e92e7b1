"""What is on fire, and who owes what."""

from collections import Counter

from aiohttp import web

from relay.core.events import Approval, Audience
from relay.incident.overview import overview
from relay.policy.marks import is_marked
from relay.web.board import Screen
from relay.web.reader import zone_of
from relay.web.sources import Sources
from relay.web.views.query import WEEK, today_of
from relay.web.views.spend import spent_by


async def front(sources: Sources, request: web.Request) -> Screen:
    journal, now = sources.journal, sources.journal.clock.now()
    approvals, today = sources.approvals.pending(), today_of(sources, zone_of(request))
    hidden = {approval.id for approval in approvals[:20] if await _is_hidden(sources, approval)}
    return Screen(
        "front.html",
        {
            "week": await overview(sources.graph, now - WEEK, now),
            "approvals": approvals,
            "hidden": hidden,
            "parked": journal.jobs("parked"),
            "held": Counter(sources.dispatcher.held.values()).most_common(3),
            "days": await spent_by(sources, "day", 7),
            "turns": await sources.decisions.turns(today - WEEK, today, lambda turn: True, 6),
        },
    )


async def _is_hidden(sources: Sources, approval: Approval) -> bool:
    origin = approval.origin
    if origin.audience is Audience.CONFIDENTIAL or is_marked(sources.journal, "confidential", origin):
        return True
    asked_in = await sources.decisions.turn(origin.id)
    return any("confidential" in line for line in (asked_in.of("approval") if asked_in else ()))
