"""The pages of reports and spend say what the commands and the API say."""

import asyncio
import csv
import html
import io
import json
import re
from datetime import date, timedelta

import aiohttp
import pytest
from typer.testing import CliRunner

from relay.cli import app
from relay.core.usage import Usage
from relay.engine.spend import record_spend
from relay.graph import SetField
from relay.web import scales
from relay.web.wording import lasting, money
from tests.graph.workspace import by
from tests.incident.test_report import write
from tests.people import say
from tests.policy.test_private_incident import Incident
from tests.scripts import (
    DANA,
    ENGINEERING,
    LI,
    MARCUS,
    NORA,
    PRIYA,
    SAM,
    SILENT,
    Gate,
    act,
    by_event,
    moves,
    note,
    open_task,
    use,
)
from tests.web.support import TOKEN, get

RECENT = {
    "weeks": "severity: sev2\nstarted: 2026-02-05 10:00\nmitigated: 2026-02-05 10:04\nresolved: 2026-02-27 12:00",
    "midnight": "severity: sev1\nstarted: 2026-03-01 23:30\nresolved: 2026-03-01 23:50",
    "no-date": "severity: sev4\nstarted: 0001-01-01 00:00",
    "a-day": "severity: sev4\nstarted: 2026-02-20",
}


def table(page, name):
    body = re.search(rf'id="{name}".*?<tbody>(.*?)</tbody>', page, re.DOTALL)[1]
    rows = (re.findall(r"<t[hd]\b.*?</t[hd]>", row, re.DOTALL) for row in body.split("</tr>")[:-1])
    return [[" ".join(html.unescape(re.sub("<.*?>", "", cell)).split()) for cell in row] for row in rows]


def listed(page):
    return re.findall(r'href="/incidents/(.*?)"', page.partition('id="incidents"')[2])


async def relay(world, *arguments):
    result = await asyncio.to_thread(CliRunner().invoke, app, [*arguments, "--workspace", str(world.workspace.root)])
    return result.stdout


async def test_the_page_the_command_and_the_api_give_one_report(unstarted, monkeypatch):
    world = unstarted
    write(world.workspace.root)
    for name, fields in RECENT.items():
        (world.workspace.root / f"graph/tasks/{name}.md").write_text(f"---\nstatus: resolved\n{fields}\n---\n")
    monkeypatch.setattr("relay.core.clock.Clock.now", lambda _: world.clock.now())

    def took(minutes):
        return "unknown" if minutes is None else lasting(timedelta(minutes=minutes))

    async with (
        world.serving(world.environment() | {"RELAY_API_TOKEN": TOKEN}),
        aiohttp.ClientSession(world.relay.url, headers={"Authorization": f"Bearer {TOKEN}"}) as client,
    ):
        for days, count in (("7", 1), ("30", 3), ("all", 9)):
            options, query = ([], {}) if days == "all" else (["--days", days], {"days": days})
            found, page = await get(client, "/v1/report", params=query), await get(client, f"/reports?days={days}")
            assert json.loads(await relay(world, "report", "--json", *options)) == found
            assert listed(page) == [one["name"] for one in found["incidents"]] and len(listed(page)) == count
            assert [row[1:] for row in table(page, "incidents")] == [
                [one["severity"].upper(), took(one["minutes_to_mitigate"]), took(one["minutes_to_resolve"])]
                for one in found["incidents"]
            ]
            for group, name in (("severity", str.upper), ("service", str)):
                assert table(page, f"by-{group}") == [
                    [
                        name(row["name"] or "None given"),
                        str(row["count"]),
                        *(took(row[key]) for key in row if "median" in key),
                    ]
                    for row in found[f"by_{group}"]
                ]
            assert sum(int(row[1]) for row in table(page, "by-owner")) == len(found["overdue_actions"]) == 1
            assert page.partition('id="warnings"')[2].count("<li>") == len(found["warnings"])
            download = await get(client, html.unescape(re.search(r'href="(/reports.csv.*?)"', page)[1]))
            assert download == await relay(world, "report", "--csv", *options)
            assert download == await get(client, "/v1/report", params=query | {"format": "csv"})
        assert [(row[0], row[-1]) for row in table(page, "counts")] == [
            ("2 Mar to 31 Dec 2020", "4"),
            ("1 Jan to 2 Mar 2026", "3"),
        ]
        assert "for lack of a real date: 2 incidents." in page
        assert table(page, "to-resolve")[1][1:] == ["2", "20 min", "11 d 1 h", "22 d 2 h"]

        for zone, names in (("UTC", []), ("Asia/Tokyo", ["midnight"])):
            query = {"params": {"from": "2026-03-02", "to": "2026-03-02"}, "cookies": {"relay_zone": zone}}
            assert listed(await get(client, "/reports", **query)) == names
            rows = csv.DictReader(io.StringIO(await get(client, "/reports.csv", **query)))
            assert [row["name"] for row in rows] == names
        for day, names in (("19", []), ("20", ["a-day"])):
            query = {"from": f"2026-02-{day}", "to": f"2026-02-{day}"}
            assert (
                listed(await get(client, "/reports", params=query, cookies={"relay_zone": "America/Denver"})) == names
            )
        assert listed(await get(client, "/reports?from=&to=2020-03-31")) == ["certificate"]
        for path in ("/reports", "/reports.csv", "/spend"):
            for query in ("days=0", "days=%C2%B2", "from=soon", "from=2026-03-02&to=2026-03-01"):
                await get(client, f"{path}?{query}", 400)
            for query in ("days=100000", "from=2999-12-31", "to=2000-01-01", "from=2000-01-01&to=2999-12-31"):
                await get(client, f"{path}?{query}")
        async with aiohttp.ClientSession(world.relay.url) as stranger, stranger.get("/reports.csv?days=all") as answer:
            assert "certificate" not in await answer.text()


@pytest.mark.parametrize("days", [1, 36, 37, 182, 183, 1090, 1130, 20_000])
def test_every_day_is_in_one_span_of_a_plot(days):
    every = [date(2020, 2, 29) + timedelta(days=day) for day in range(days)]
    _, spans = scales.over_time(every[0], every[-1], zip(every, every, strict=True))
    assert len(spans) <= scales.MOST_SPANS and [day for span in spans for day in span.items] == every
    assert all(span.name == scales.days_between(span.items[0], span.items[-1]) for span in spans)


@pytest.mark.parametrize("minutes", [[], [0], [60], [4, 31_800], [10**7]])
def test_any_durations_fit_their_scale(minutes):
    scale = scales.durations(minutes)
    assert all(0 <= scale.height(one) <= 100 for one in minutes) and len(scale.ticks) > 1


async def test_each_cost_is_under_the_task_and_the_people_that_its_turn_was_about(world, client):
    expected = {"task": {}, "person": {}}

    def bill(task, *people):
        """The calls since the last bill."""
        cost = sum(line["cost"] for line in world.log("model")) - sum(expected["task"].values())
        assert cost > 1e-6
        expected["task"][task] = expected["task"].get(task, 0) + cost
        for person in people:
            expected["person"][person] = expected["person"].get(person, 0) + cost / len(people)

    async def turn(user, *steps, channel=None, **where):
        world.model.script = moves(*steps, "Done.")
        return await say(world, user, "@Relay look", *filter(None, [channel]), **where)

    for name in ("outage", "billing"):
        await turn(DANA, open_task(name))
        bill(name, "dana")
    await turn(NORA, use("read_pages", names=["outage", "billing"]))
    bill("", "nora")
    await turn(LI, use("read_pages", names=["outage"]), note("billing", "It is not the outage."))
    bill("billing", "li")

    # The thread's task is opened only by a later turn, and is merged after that.
    asked = await turn(SAM, channel=ENGINEERING)
    await turn(SAM, open_task("twin"), channel=ENGINEERING, thread_ts=asked.ts)
    await world.relay.graph.write("twin", [SetField("merged_into", "outage")], by())
    bill("outage", "sam")

    await world.relay.dispatcher.set_paused(True)
    for user, text in ((LI, "@Relay why?"), (MARCUS, "@Relay when?"), (PRIYA, "Coffee")):
        await world.slack.say(user, text, ENGINEERING, thread_ts=asked.ts)
    await world.settled()
    await world.relay.dispatcher.set_paused(False)
    await world.settled()
    bill("outage", "li", "marcus")

    gate = Gate("Never sent.")
    world.model.script = moves(act("commitment", task="billing", by="1h", what="Look"), gate)
    await world.slack.say(MARCUS, "Remind me")
    await gate.reached.wait()
    await say(world, MARCUS, "stop")
    gate.opened.set()
    assert world.log("outcome")[-1]["outcome"] != "replied"
    bill("billing", "marcus")

    world.model.script = by_event(follow_up=[SILENT])
    world.clock.move_to(world.clock.now() + timedelta(hours=2))
    await world.settled()
    bill("billing", "timer")

    private = await Incident(world).declare()
    bill(private.name, "li")
    assert private.name not in await relay(world, "usage", "--days", "100000") + await get(client, "/spend")
    await say(world, LI, "@Relay make public", private.channel)

    groups = [option for group in ("day", "task", "person", "model") for option in ("--by", group)]
    usage = json.loads(await relay(world, "usage", "--json", "--days", "100000", *groups))
    page, calls = await get(client, "/spend"), world.log("model")
    for group, rows in usage.items():
        if group in expected:
            assert {row[group]: row["cost"] for row in rows} == pytest.approx(expected[group], abs=1e-5)
        assert sum(row["calls"] for row in rows) == len(calls)
        for key in ("cost", "output", "cache_read", "cache_write"):
            assert sum(row[key] for row in rows) == pytest.approx(sum(call[key] for call in calls), abs=1e-5)
        dearest = sorted(rows, key=lambda row: -row["cost"])
        assert [row[1:] for row in table(page, f"by-{group}")] == [
            [str(row["calls"]), money(row["cost"])] for row in dearest
        ]
    assert "24 Feb to 2 Mar 2026" in page and "Relay&#39;s follow-ups" in page
    assert "was not called" in await get(client, "/spend?to=2026-03-01")

    batch = world.relay.journal.batch()  # As stored before she had a page.
    record_spend(batch, "early", date(2026, 1, 5), "model", Usage(cost=1), asker=f"slack:{DANA}", sharing=[])
    await world.relay.journal.commit(batch)
    assert table(await get(client, "/spend?to=2026-01-05"), "by-person") == [["Dana Okafor", "1", "$1.00"]]
