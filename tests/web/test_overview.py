from datetime import UTC, datetime, timedelta

import pytest

from relay.graph import Graph
from relay.incident.overview import MOST_ROWS, Related, as_markdown, overview
from relay.sandbox.clock import SimulatedClock

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
OWED = "## Commitments\n- [{}] C1 {}, by 2026-03-10 10:00 UTC: the logs\n"


def task(status, body=""):
    return f"---\nstatus: {status}\n---\n{body}"


@pytest.fixture
def week(tmp_path):
    """Saves pages on the given days after the start, and gives the overview of days 7 to 14."""

    async def play(first, later=None):
        def save(pages):
            for name, text in pages.items():
                path = tmp_path / "graph" / (f"{name}.md" if "/" in name else f"tasks/{name}.md")
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text)

        save(first)
        graph = await Graph.open(tmp_path, clock := SimulatedClock(START))
        for day, pages in (later or {}).items():
            clock.move_to(START + timedelta(days=day))
            save(pages)
            await graph.refresh()
        found = await overview(graph, START + timedelta(days=7), START + timedelta(days=14))
        await graph.close()
        return found

    return play


async def test_resolved_is_what_was_resolved_in_the_period(week):
    names = ("early", "fixed", "déjà vu", "reopened", "dropped")
    found = await week(
        dict.fromkeys(names, task("active")) | {"imported": task("resolved")},
        {
            2: {"early": task("resolved")},
            8: {"fixed": task("resolved"), "reopened": task("resolved"), "dropped": task("cancelled")},
            9: {"déjà vu": task('"Done"').replace("\n", "\r\n"), "early": task("resolved", "A postmortem.")},
            13: {"reopened": task("active"), "fixed": task("closed")},
        },
    )
    assert [(row.name, (row.at - START).days) for row in found.resolved.rows] == [("déjà vu", 9), ("fixed", 8)]
    assert [row.name for row in found.in_flight.rows] == ["reopened"]


async def test_it_says_who_owes_what_and_which_facts_stand_out(week):
    now = "The queue is full. " * 12 + "A fix is in review."
    found = await week(
        {
            "team/li": "",
            "team/omar": task("gone"),
            "quiet": task("blocked", "[[late]] and [[late]](needs its fix), with [[omar]]"),
        },
        {
            12: dict.fromkeys(("unheeded", "answered"), task("active", OWED.format(" ", "[[li]], nudged")))
            | {"late": task("monitoring", f"## Now\n{now}\n" + OWED.format(" ", "Relay"))},
            13: {"answered": task("active", OWED.format("x", "[[li]], nudged"))},
        },
    )
    assert [(worry.kind, worry.task) for worry in found.worries.rows] == [("gone", "quiet"), ("untouched", "quiet")]
    assert [(row.name, row.late) for row in found.waiting.rows] == [("unheeded", ["li"]), ("quiet", [])]
    assert [row.name for row in found.in_flight.rows] == ["answered", "late"]
    assert found.waiting.rows[1].related.rows == [Related("late", "needs its fix")]
    text = as_markdown(found)
    assert now in text and "## Resolved\nNone." in text
    assert "[[li]], by Tue 10 Mar 10:00 UTC, overdue, nudged, on [[unheeded]]: the logs" in text
    assert "Relay, by Tue 10 Mar 10:00 UTC, overdue, on [[late]]: the logs" in text
    assert (found.owed.total, found.overdue) == (2, 2)


async def test_incidents_go_by_their_record_and_the_worst_comes_first(week):
    def incident(severity, more="", status="active", body=""):
        return task(f"{status}\nseverity: {severity}\nstarted: 2026-03-09 09:00 UTC\n{more}", body)

    found = await week(
        {
            "team/li": "---\naway_until: 2026-04-01\n---\n",
            "small": incident("sev3", "commander: li"),
            "held": incident("sev1", "commander: li\nmitigated: 2026-03-09 10:00 UTC"),
            "large": incident("sev2"),
            "over": incident("sev1", "resolved: 2026-03-10 09:00 UTC", body=OWED.format(" ", "[[li]], action item")),
            "long-over": incident("sev1", "resolved: 2026-03-01 09:00 UTC"),
            "mistake": incident("sev1", "resolved: 2026-03-10 09:00 UTC", "cancelled"),
        },
        {13: {"long-over": incident("sev1", "resolved: 2026-03-01 09:00 UTC", "resolved")}},
    )
    assert [(row.name, row.state) for row in found.live.rows] == [
        ("large", "active"),
        ("small", "active"),
        ("held", "mitigated"),
    ]
    assert [(row.name, row.at.day) for row in found.resolved.rows] == [("over", 10)]
    assert not found.in_flight.rows and not found.waiting.rows
    assert [(one.kind, one.task) for one in found.worries.rows[:2]] == [("no commander", "large"), ("away", "over")]
    assert "(active, SEV2, no commander, since Mon 09 Mar 09:00 UTC)" in as_markdown(found)


async def test_it_is_bounded_and_says_what_it_left_out(week):
    body = (
        f"## Now\n{'word ' * 500}\n" + " ".join(f"[[t{n}]](why)" for n in range(60)) + "\n" + OWED.format(" ", "[[li]]")
    )
    found = await week({f"t{n}": task("active", body) for n in range(60)}, {13: {"t59": task("monitoring", body)}})
    assert found.waiting.rows[0].name == "t59"
    assert (len(found.waiting.rows), found.waiting.total, found.owed.total) == (MOST_ROWS, 60, 60)
    text = as_markdown(found)
    assert "and 40 more, left out" in text and "and 54 more links" in text and len(text) < 16_000
