"""What is on fire, and who owes what."""

from collections import Counter

from aiohttp import web

from relay.core.events import Approval, Audience
from relay.incident.overview import debts, overview
from relay.policy.marks import is_marked
from relay.web.board import Screen
from relay.web.reader import READER, Reader
from relay.web.sources import Sources
from relay.web.views.query import WEEK, paged
from relay.web.views.spend import spent_by

MOST_APPROVALS = 20


async def front(sources: Sources, request: web.Request) -> Screen:
    reader, now = request[READER], sources.journal.clock.now()
    approvals = [one for one in sources.approvals.pending() if _private_to(sources, one) <= reader.incidents]
    hidden = {one.id for one in approvals[:MOST_APPROVALS] if await _is_hidden(sources, reader, one)}
    week = await overview(sources.graph, now - WEEK, now, reader.incidents)
    return Screen(
        "front.html",
        {
            "week": week,
            "leaders": sources.leaders(task.record for task in week.live.rows),
            "approvals": approvals,
            "most": MOST_APPROVALS,
            "hidden": hidden,
            "unreadable": len(sources.graph.index.broken()),
            "parked": sources.journal.jobs("parked"),
            "held": Counter(sources.dispatcher.held.values()).most_common(3),
            "days": await spent_by(sources, "day", 7),
        },
    )


async def owed(sources: Sources, request: web.Request) -> Screen:
    return Screen("owed.html", paged(debts(sources.graph, request[READER].incidents), request))


def _private_to(sources: Sources, approval: Approval) -> set[str]:
    """The private incident that it comes from, if any."""
    incidents, origin = sources.graph.private, approval.origin
    home = incidents.at_home(origin.room, origin.surface)
    return {home.name} if home else {approval.task} & incidents.all.keys()


async def _is_hidden(sources: Sources, reader: Reader, approval: Approval) -> bool:
    origin = approval.origin
    if origin.audience is Audience.CONFIDENTIAL or is_marked(sources.journal, "confidential", origin):
        return True
    if any(surface in reader.dms for surface, _ in approval.requests):
        return False
    asked_in = await sources.decisions.turn(reader, origin.id)
    return not any("text" in line for line in (asked_in.of("approval") if asked_in else ()))
