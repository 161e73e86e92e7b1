"""The report on incidents over a period, as a page and as a CSV file."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any

from aiohttp import web

from relay.core.severity import Severity
from relay.graph import Entry
from relay.incident.live.status import state_of
from relay.incident.report import Incident, OverdueAction, Report, as_csv, date_of, report, summary
from relay.web import scales
from relay.web.board import Screen
from relay.web.reader import zone_of
from relay.web.sources import Sources
from relay.web.views.query import Period, paged, period_in, today_of

USUAL_DAYS = 30
_REAL_YEARS = range(1971, 3000)
"""A slip in a year must not stretch the plots over centuries."""


@dataclass(frozen=True)
class Times:
    """How long some incidents took, of those for which it is known."""

    median: int | None
    known: list[int]


async def reports(sources: Sources, request: web.Request) -> Screen:
    period, zone = period_in(request, USUAL_DAYS), zone_of(request)
    found = await _report(sources, period, zone)
    plotted = await asyncio.to_thread(_plotted, found, sources.pages(), period, today_of(sources, zone), zone)
    values = {"period": period, "report": found, "state_of": state_of}
    return Screen("reports.html", values | plotted | paged(found.incidents, request))


async def reports_csv(sources: Sources, request: web.Request) -> web.Response:
    period, zone = period_in(request, USUAL_DAYS), zone_of(request)
    text = await asyncio.to_thread(as_csv, await _report(sources, period, zone))
    name = "-".join(["incidents", *(part for pair in period.query.items() for part in pair)])
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return web.Response(body=text.encode(errors="replace"), content_type="text/csv", charset="utf-8", headers=headers)


async def _report(sources: Sources, period: Period, zone: tzinfo) -> Report:
    since = datetime.combine(period.first, time(), zone) if period.first else None
    before = datetime.combine(period.last + timedelta(days=1), time(), zone) if period.last else None
    pages, commitments = sources.pages().values(), list(sources.graph.index.commitments())
    now = sources.journal.clock.now()
    return await asyncio.to_thread(report, pages, commitments, now, period.days, since=since, before=before)


def _plotted(found: Report, pages: Mapping[str, Entry], period: Period, today: date, zone: tzinfo) -> dict[str, Any]:
    began: dict[str, date] = {}
    for one in found.incidents:
        if (page := pages.get(one.name)) and (at := date_of(page.record, zone)) and at.year in _REAL_YEARS:
            began[one.name] = at.astimezone(zone).date()
    first = found.since.astimezone(zone).date() if found.since else min([period.last or today, *began.values()])
    last = period.last or max([today, first, *began.values()])
    dated = ((min(max(began[one.name], first), last), one) for one in found.incidents if one.name in began)
    unit, spans = scales.over_time(first, last, dated)
    counts = [Counter(one.severity or "none" for one in span.items) for span in spans]
    times = _times(found.incidents)
    return {
        "first": first,
        "last": last,
        "between": scales.days_between(first, last),
        "began": began,
        "unit": unit,
        "spans": spans,
        "severities": [*Severity, *["none"] * any(group.name is None for group in found.by_severity)],
        "counts": counts,
        "count_scale": scales.linear(max(2, *(count.total() for count in counts)), 1, "{:,}".format),
        "times": times,
        "span_times": [_times(span.items) for span in spans],
        "time_scale": scales.durations(minutes for each in times.values() for minutes in each.known),
        "owing": _by_owner(found.overdue_actions, first, last, zone),
    }


def _times(incidents: Sequence[Incident]) -> dict[str, Times]:
    medians = summary(incidents)
    to_mitigate = sorted(one.minutes_to_mitigate for one in incidents if one.minutes_to_mitigate is not None)
    to_resolve = sorted(one.minutes_to_resolve for one in incidents if one.minutes_to_resolve is not None)
    return {
        "mitigate": Times(medians.median_minutes_to_mitigate, to_mitigate),
        "resolve": Times(medians.median_minutes_to_resolve, to_resolve),
    }


def _by_owner(actions: Sequence[OverdueAction], first: date, last: date, zone: tzinfo) -> list[tuple[str, int, int]]:
    """Each owner, with how many are overdue and how many of those fell due in the period. The most first."""
    owed: defaultdict[str, list[bool]] = defaultdict(list)
    for action in actions:
        owed[action.owner].append(first <= action.due.astimezone(zone).date() <= last)
    return sorted(((owner, len(due), sum(due)) for owner, due in owed.items()), key=lambda row: (-row[1], row[0]))
