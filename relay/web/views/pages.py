"""The graph's pages: finding one, reading one, and a picture of their links."""

import asyncio
from collections import Counter
from typing import Any

from aiohttp import web

from relay.graph import Entry, Kind
from relay.incident.overview import overview
from relay.web.board import Screen
from relay.web.picture import draw
from relay.web.sources import Sources
from relay.web.views.query import MOST_ROWS, WEEK, paged


async def page_list(sources: Sources, request: web.Request) -> Screen:
    pages, words = sources.pages(), request.query.get("q", "").strip()[:200]
    kind, status = request.query.get("kind", ""), request.query.get("status", "")
    found = [hit.entry for hit in await sources.graph.search(words, limit=MOST_ROWS)] if words else None

    def gather() -> dict[str, Any]:
        kinds = (Kind.TASK, Kind.PERSON, Kind.RUNBOOK, Kind.NOTE)
        listed = sorted(pages.values(), key=lambda x: 2 * kinds.index(x.kind) - x.open) if found is None else found
        counts = Counter(entry.kind for entry in listed)
        statuses = Counter(entry.status for entry in listed if entry.kind == kind and entry.status)
        shown = [entry for entry in listed if kind in ("", entry.kind) and status in ("", entry.status)]
        tabs = {"kinds": {one: counts[one] for one in kinds}, "statuses": dict(statuses.most_common(8))}
        return tabs | paged(shown, request)

    return Screen("pages.html", await asyncio.to_thread(gather) | {"words": words, "kind": kind, "status": status})


async def page(sources: Sources, request: web.Request) -> Screen:
    graph = sources.graph
    found = await graph.read(request.match_info["name"])
    name = found.entry.name
    return Screen(
        "page.html",
        {
            "page": found,
            "backlinks": await sources.backlinks(name),
            "faults": sorted(graph.index.faults([found.entry.path])),
            "history": await graph.history(name, MOST_ROWS + 1),
            "most": MOST_ROWS,
        },
    )


async def picture(sources: Sources, request: web.Request) -> Screen:
    centre: Entry | None = None
    if around := request.query.get("around"):
        centre = sources.graph.index.require(around)
        linking = await sources.backlinks(centre.name)
        first = [centre.name, *(link.target for link in centre.links), *linking]
    else:
        now = sources.journal.clock.now()
        week = await overview(sources.graph, now - WEEK, now)
        first = [task.name for task in week.in_flight.rows + week.waiting.rows + week.resolved.rows]
    drawn = await asyncio.to_thread(draw, sources.pages(), first, only_these=bool(centre))
    return Screen("graph.html", {"picture": drawn, "centre": centre})
