"""The board's pages. Each gathers a bounded amount of data for its template."""

import asyncio
from collections import Counter, defaultdict
from datetime import UTC, date, timedelta
from typing import Any, Literal

from aiohttp import web

from relay.core.events import Approval, Audience
from relay.engine.spend import spend_report
from relay.graph import Entry, Kind
from relay.incident.overview import overview
from relay.policy.marks import is_marked
from relay.web.board import Board, Screen
from relay.web.decisions import Turn
from relay.web.picture import draw
from relay.web.sources import Sources

WEEK = timedelta(days=7)
MOST_ROWS = 50
MOST_TURNS_CHARTED = 2_000
MOST_LANES = 12
SPEND_DAYS = 30


def add_views(board: Board) -> None:
    board.add("/", front, "Overview")
    board.add("/timeline", timeline, "Timeline")
    board.add("/pages", page_list, "Pages")
    board.add("/graph", picture, "Graph")
    board.add("/spend", spend, "Spend")
    board.add("/pages/{name}", page)
    board.add("/turns/{id}", turn)


async def front(sources: Sources, request: web.Request) -> Screen:
    journal, now = sources.journal, sources.journal.clock.now()
    approvals, today = sources.approvals.pending(), _today(sources)
    hidden = {approval.id for approval in approvals[:20] if await _is_hidden(sources, approval)}
    return Screen(
        "front.html",
        {
            "week": await overview(sources.graph, now - WEEK, now),
            "approvals": approvals,
            "hidden": hidden,
            "parked": journal.jobs("parked"),
            "held": Counter(sources.dispatcher.held.values()).most_common(3),
            "days": await _spend(sources, "day", 7),
            "turns": await sources.decisions.turns(today - WEEK, today, lambda turn: True, 6),
        },
    )


async def _is_hidden(sources: Sources, approval: Approval) -> bool:
    origin = approval.origin
    if origin.audience is Audience.CONFIDENTIAL or is_marked(sources.journal, "confidential", origin):
        return True
    asked_in = await sources.decisions.turn(origin.id)
    return any("confidential" in line for line in (asked_in.of("approval") if asked_in else ()))


async def timeline(sources: Sources, request: web.Request) -> Screen:
    last = _day(request, "until") or _today(sources)
    days = [last - timedelta(days=back) for back in range(6, -1, -1)]
    day, who, task = _day(request, "day"), request.query.get("who"), request.query.get("task")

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
            "later": last + WEEK if last < _today(sources) else None,
            "filters": [str(value) for value in (day, who, task) if value],
            **_paged(turns, request),
        },
    )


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
        return tabs | _paged(shown, request)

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
        first = [task.name for task in week.in_flight.rows + week.waiting.rows + week.shipped.rows]
    drawn = await asyncio.to_thread(draw, sources.pages(), first, only_these=bool(centre))
    return Screen("graph.html", {"picture": drawn, "centre": centre})


async def turn(sources: Sources, request: web.Request) -> Screen:
    if not (found := await sources.decisions.turn(request.match_info["id"])):
        raise web.HTTPNotFound(text="The log has no such event. The timeline lists those that it has.")
    return Screen("turn.html", {"turn": found})


async def spend(sources: Sources, request: web.Request) -> Screen:
    spent = {row["day"]: row for row in await _spend(sources, "day", SPEND_DAYS)}
    days = [(_today(sources) - timedelta(days=back)).isoformat() for back in range(SPEND_DAYS - 1, -1, -1)]
    groups: tuple[Literal["task", "person", "model"], ...] = ("task", "person", "model")
    reports = {by: await _spend(sources, by, SPEND_DAYS) for by in groups}
    dearest = {by: sorted(rows, key=lambda row: -(row["cost"] or 0)) for by, rows in reports.items()}
    return Screen("spend.html", {"days": days, "spent": spent, "reports": dearest})


async def _spend(sources: Sources, by: Literal["day", "task", "person", "model"], days: int) -> list[dict[str, Any]]:
    since = _today(sources) - timedelta(days=days - 1)
    return await asyncio.to_thread(spend_report, sources.workspace.journal, by, since)


def _today(sources: Sources) -> date:
    return sources.journal.clock.now().astimezone(UTC).date()


def _day(request: web.Request, name: str) -> date | None:
    try:
        day = date.fromisoformat(request.query[name]) if name in request.query else None
        if day and not 2000 <= day.year < 3000:
            raise ValueError
    except ValueError:
        raise web.HTTPBadRequest(text=f"`{name}` must be a date such as 2026-03-04.") from None
    return day


def _paged(rows: list[Any], request: web.Request) -> dict[str, Any]:
    skip = request.query.get("skip", "0")
    if not (skip.isdecimal() and len(skip) < 10):
        raise web.HTTPBadRequest(text="`skip` must be a number of rows, such as 50.")
    start = int(skip)
    return {"rows": rows[start : start + MOST_ROWS], "skip": start, "step": MOST_ROWS, "total": len(rows)}
