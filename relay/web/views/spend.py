"""What the model's calls cost."""

import asyncio
from datetime import UTC, timedelta
from typing import Any, Literal

from aiohttp import web

from relay.engine.spend import spend_report
from relay.web.board import Screen
from relay.web.sources import Sources
from relay.web.views.query import today_of

SPEND_DAYS = 30


async def spend(sources: Sources, request: web.Request) -> Screen:
    spent = {row["day"]: row for row in await spent_by(sources, "day", SPEND_DAYS)}
    days = [(today_of(sources, UTC) - timedelta(days=back)).isoformat() for back in range(SPEND_DAYS - 1, -1, -1)]
    groups: tuple[Literal["task", "person", "model"], ...] = ("task", "person", "model")
    reports = {by: await spent_by(sources, by, SPEND_DAYS) for by in groups}
    dearest = {by: sorted(rows, key=lambda row: -(row["cost"] or 0)) for by, rows in reports.items()}
    return Screen("spend.html", {"days": days, "spent": spent, "reports": dearest})


async def spent_by(sources: Sources, by: Literal["day", "task", "person", "model"], days: int) -> list[dict[str, Any]]:
    since = today_of(sources, UTC) - timedelta(days=days - 1)
    return await asyncio.to_thread(spend_report, sources.workspace.journal, by, since)
