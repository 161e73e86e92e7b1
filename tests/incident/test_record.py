"""The record's chores: the status message, its pace, who must hear, and the ladder."""

import json
from contextlib import asynccontextmanager
from datetime import timedelta

import pytest

from relay.brain.tools.incident import Incident
from relay.core.messages import ActKey, Outgoing
from relay.core.viewpoint import EVERY, inside
from relay.graph import Bind, Create, Kind, Provenance
from relay.incident.home import home_of
from relay.incident.overview import as_markdown, overview
from relay.sandbox.model import Fail
from relay.sandbox.pagerduty import PagerDutyStandIn
from relay.sandbox.standin import Fault
from tests.conftest import MONDAY
from tests.people import approval_requests, command, posted_to, results, say, set_fields, turn, wait
from tests.scripts import (
    DANA,
    ENGINEERING,
    LI,
    MARCUS,
    NORA,
    PLANNING,
    PRIYA,
    SAM,
    SILENT,
    act,
    by_event,
    moves,
    open_task,
)

DETECTED = "detected: 2026-03-02 09:00 UTC\n"
CHANNEL = f"surfaces: [slack:channel:{ENGINEERING}]\n"
NO_LADDER = pytest.mark.settings("[severities.sev1]\nladder_minutes = 0\n")


def path_of(world, name):
    return world.workspace.root / "graph" / f"{name}.md"


async def saved(world):
    await world.relay.graph.refresh()
    await world.settled()


async def write(world, fields, name="outage"):
    path_of(world, f"tasks/{name}").write_text(f"---\ntitle: Checkout is down\n{fields}---\n## Now\nLooking.\n")
    if world.relay:
        await saved(world)


async def edit(world, old, new, name="tasks/outage"):
    text = path_of(world, name).read_text()
    assert old in text
    path_of(world, name).write_text(text.replace(old, new, 1))
    await saved(world)


def record(world, name="outage"):
    return world.relay.graph.index.task(name).record


def posts_in(world, channel):
    return [post.readable for post in world.slack.posts if post.channel == channel]


def called(world):
    people = {world.slack.dm_channel(user): user for user in (NORA, MARCUS, LI, DANA, SAM, PRIYA)}
    return [people[post.channel] for post in world.slack.posts if "Can you take it" in post.readable]


@asynccontextmanager
async def paging(world):
    async with PagerDutyStandIn() as pagerduty:
        pagerduty.add_user("Marcus Webb", "marcus@example.com", policy="Checkout")
        pagerduty.add_user("Sam", "sam@example.com", policy="Billing")
        secrets = {"PAGERDUTY_API_KEY": pagerduty.api_key, "PAGERDUTY_API_URL": pagerduty.url}
        async with world.serving(world.environment() | secrets):
            yield pagerduty


def test_the_tool_stays_small():
    assert len(json.dumps(Incident.definition(), separators=(",", ":"))) <= 850


@NO_LADDER
async def test_the_status_follows_hand_edits_moves_closes_and_reopens_with_no_model(world):
    await write(world, f"status: active\nseverity: SEV-1\n{DETECTED}{CHANNEL}")
    [status] = posts_in(world, ENGINEERING)
    assert "SEV1: Checkout is down" in status and "Next update: Mon 09:30 UTC" in status.replace("*", "")

    for now in ("x" * 700 + " one", "x" * 700 + " two", "x" * 700 + " one"):
        await edit(world, (await world.relay.graph.read("outage")).section("Now"), now)
        assert [post.endswith(now) for post in posts_in(world, ENGINEERING)] == [True]

    await edit(world, "next_update:", "commander: marcus\nwas:")
    assert f"{record(world).next_update:%H:%M}" == "09:30"
    await edit(world, "commander: marcus", "commander: Li Zhou")
    assert ["You are now commander" in text for text in posted_to(world, LI)] == [True]
    assert record(world).commander == "li"

    await edit(world, ENGINEERING, f"{ENGINEERING}, slack:channel:{PLANNING}")
    [old], [new] = posts_in(world, ENGINEERING), posts_in(world, PLANNING)
    assert "has moved" in old and "Checkout" not in old and "Li Zhou" in new

    await wait(world, minutes=20)
    await edit(world, "status: active", "status: resolved")
    assert (f"{record(world).resolved:%H:%M}", record(world).next_update) == ("09:20", None)
    closed = posts_in(world, PLANNING)[0]
    assert (
        "detected Mon 2 Mar 09:00 UTC, acknowledged 09:00 UTC, resolved 09:20 UTC" in closed
        and "Next update" not in closed
    )

    await edit(world, "status: resolved", "status: active")
    assert (record(world).resolved, f"{record(world).next_update:%H:%M}") == (None, "09:50")
    assert "Active" in posts_in(world, PLANNING)[0]
    assert not [line for line in world.log("route") if line["intent"] == "update"]

    posts = len(world.slack.posts)
    path_of(world, "tasks/outage").rename(path_of(world, "tasks/checkout"))
    await edit(world, "status: active", "status: mitigated", "tasks/checkout")
    assert len(world.slack.posts) == posts and "Mitigated" in posts_in(world, PLANNING)[0]


@NO_LADDER
async def test_an_update_wakes_the_brain_once_and_without_news_reaches_nobody(world):
    tell = act("send_message", to="li", task="outage", text="Still down.", urgent=True)
    world.model.script = moves(tell, SILENT)
    await write(world, f"severity: sev1\n{DETECTED}{CHANNEL}")
    for _ in range(2):
        await wait(world, minutes=20)
    assert [line["intent"] for line in world.log("route")].count("update") == 1
    assert "no news" in results(world)[0]
    [status] = world.slack.posts
    assert "Mon 10:10 UTC" in status.readable

    world.model.script = moves(act("incident", task="outage", now="Half are back."), tell, SILENT)
    await wait(world, minutes=30)
    assert "Half are back." in world.slack.posts[0].readable and posted_to(world, LI)

    await edit(world, "severity: sev1", "severity: sev1\nresolved: 2026-03-02 10:10 UTC")
    await wait(world, hours=5)
    assert [line["intent"] for line in world.log("route")].count("update") == 2


@pytest.mark.settings(
    '[severities.sev3]\nnotify = ["li", "#planning", "typo"]\n'
    '[severities.sev1]\nnotify = ["li", "sam"]\nladder_minutes = 0\n'
)
async def test_who_must_hear_is_told_once_for_each_severity_and_at_a_decent_hour(world):
    await edit(world, "---\n", "---\nhours: 12:00-18:00\n", "team/li")
    await edit(world, "---\n", "---\naway_until: 2026-04-01\ncover: dana\n", "team/sam")
    await write(world, f"severity: sev3\n{DETECTED}{CHANNEL}")
    assert len(posts_in(world, PLANNING)) == 1 and not posted_to(world, LI)
    assert "typo was not told" in posted_to(world, NORA)[0]
    await wait(world, hours=3)
    for old, new in (("sev3", "sev1"), ("sev1", "sev3"), ("sev3", "sev1")):
        await edit(world, f"severity: {old}", f"severity: {new}")
    assert [text.strip("*")[:4] for text in posted_to(world, LI)] == ["SEV3", "SEV1"]
    assert [len(posted_to(world, user)) for user in (DANA, SAM, NORA)] == [1, 0, 1]
    assert len(posts_in(world, PLANNING)) == 1


@pytest.mark.parametrize("page", [True, False])
async def test_the_default_ladder_climbs_by_code_alone_and_says_when_it_runs_out(unstarted, page):
    world = unstarted
    with world.workspace.config.open("a") as config:
        config.write(f"\n[severities.sev1]\nupdate_minutes = 0\npage = {str(page).lower()}\n")
    path_of(world, "notes").with_suffix("").mkdir(exist_ok=True)
    path_of(world, "notes/checkout").write_text("---\nservice: checkout\nowners: [priya, li, marcus]\n---\n")
    async with paging(world) as pagerduty:
        await edit(world, "---\n", "---\nstatus: gone\n", "team/priya")
        await edit(world, "---\n", "---\naway_until: 2026-04-01\ncover: dana\n", "team/li")
        await write(world, f"severity: sev1\nservices: checkout\n{DETECTED}{CHANNEL}")
        for count in range(4):
            assert called(world) == [MARCUS, DANA, NORA][:count]
            await wait(world, minutes=5)
        await wait(world, hours=1)
        assert called(world) == [MARCUS, DANA, NORA]
        assert [incident["title"] for incident in pagerduty.incidents] == ["SEV1: Checkout is down"] * page
        assert ["nobody left to call" in post for post in posts_in(world, ENGINEERING)] == [False, True]
        assert not world.model.asked and not approval_requests(world)

        world.model.script = by_event(page=[act("page_on_call", email="sam@example.com", text="Down"), SILENT])
        await say(world, LI, "@Relay page Sam", ENGINEERING)
        assert (len(pagerduty.incidents), bool(approval_requests(world))) == (2 * page, not page)


@pytest.mark.settings('[severities.sev1]\nladder = ["marcus", "li", "nora"]\n')
@pytest.mark.parametrize("how", ["channel", "thread", "dm", "command"])
async def test_an_acknowledgement_stops_the_ladder_even_while_the_model_is_away(world, how):
    world.model.script = lambda asked: Fail(401, "authentication_error")
    await write(world, f"severity: sev1\nroles: ['reporter: dana']\n{DETECTED}{CHANNEL}")
    await say(world, DANA, "Anyone?", ENGINEERING)
    await wait(world, minutes=5)
    assert called(world) == [MARCUS] and not record(world).acknowledged
    if how == "command":
        await edit(world, "severity: sev1", "severity: sev1\ncommander: sam")
    elif how == "channel":
        await say(world, SAM, "Looking", ENGINEERING)
    else:
        [summons] = (post for post in world.slack.posts if "Can you take it" in post.readable)
        await say(world, MARCUS, "On it", thread_ts=summons.ts if how == "thread" else None)
    await wait(world, minutes=10)
    assert called(world) == [MARCUS]
    assert f"{record(world).acknowledged:%H:%M}" == "09:05"


@pytest.mark.settings('[severities.sev1]\nladder = ["marcus", "sam"]\npage = true\nupdate_minutes = 0\n')
@pytest.mark.parametrize("restart", [False, True])
async def test_acknowledging_the_page_stops_the_ladder(unstarted, restart):
    world = unstarted
    async with PagerDutyStandIn() as pagerduty:
        pagerduty.add_user("Marcus Webb", "marcus@example.com")
        environment = world.environment() | pagerduty.environment()
        async with world.serving(environment):
            await write(world, f"severity: sev1\n{DETECTED}{CHANNEL}")
            await wait(world, minutes=5)
            await wait(world, minutes=1)
            assert not record(world).acknowledged
            pagerduty.acknowledge(pagerduty.incidents[0], "marcus@example.com", world.clock.now())
            if not restart:
                await wait(world, minutes=1)
                assert "acknowledged 09:06" in posts_in(world, ENGINEERING)[0]
        world.clock.move_to(MONDAY + timedelta(hours=2))
        async with world.serving(environment):
            await world.settled()
            assert (called(world), f"{record(world).acknowledged:%H:%M}") == ([MARCUS], "09:06")


@NO_LADDER
async def test_the_status_and_the_time_of_mitigation_follow_whichever_was_edited(world):
    await write(world, f"status: active\nseverity: sev2\n{DETECTED}{CHANNEL}")
    for old, new, status, mitigated in (
        ("status: active", "status: mitigated", "mitigated", True),
        ("status: mitigated", "status: active", "active", False),
        ("severity: sev2", "severity: sev1\nmitigated: 2026-03-02 09:00", "mitigated", True),
        ("mitigated: 2026-03-02 09:00\n", "", "active", False),
        ("status: active", "status: monitoring\nmitigated: 2026-03-02 09:00", "monitoring", True),
    ):
        await edit(world, old, new)
        assert (world.relay.graph.index.task("outage").status, bool(record(world).mitigated)) == (status, mitigated)
    timeline = (await world.relay.graph.read("outage")).section("Timeline")
    assert timeline.count("No longer mitigated") == 2 and "Changed from SEV2 to SEV1" in timeline


@NO_LADDER
async def test_the_timers_look_at_no_closed_incident_until_its_page_changes(world, monkeypatch):
    await write(world, f"severity: sev2\nstatus: resolved\n{DETECTED}imported: x\n", "imported")
    await write(world, f"status: active\nseverity: sev2\n{DETECTED}{CHANNEL}")
    await edit(world, "status: active", "status: resolved")
    index, looked = world.relay.graph.index, []
    with monkeypatch.context() as patch:
        patch.setattr(index, "get", lambda name, get=index.get: looked.append(name) or get(name))
        patch.setattr(index, "incidents", lambda: looked.append("all") or [])
        await world.relay.timers.fire_due()
    assert not {"outage", "imported", "all"} & set(looked)
    await edit(world, "severity: sev2", "severity: sev2\ncause: a full disk")
    assert "a full disk" in posts_in(world, ENGINEERING)[0]


@pytest.mark.settings('[severities.sev2]\nnotify = ["li", "#planning"]\n')
async def test_old_and_imported_pages_trigger_nothing_and_an_old_status_is_still_edited(unstarted):
    world = unstarted
    await write(world, f"status: active\nseverity: sev2\ncommander: marcus\n{CHANNEL}")
    async with world.serving():
        channel = f"slack:channel:{ENGINEERING}"
        posted = await world.relay.connections.platforms.of(channel).post(channel, Outgoing("As it was"), ActKey("k"))
        batch = world.relay.journal.batch()
        batch.put("status", "outage", {"place": channel, "posted": vars(posted), "as_of": 1.0})
        await world.relay.journal.commit(batch)
    async with world.serving():
        await write(world, "severity: sev2\n", "copied")
        await write(world, "severity: sev2\ndetected: 2025-01-05 10:00 UTC\nnext_update: 2025-01-06\n", "long-past")
        await write(world, f"severity: sev2\nstatus: resolved\n{DETECTED}", "closed")
        head = world.git("rev-parse", "HEAD")
        await wait(world, hours=3)
        assert [post.readable for post in world.slack.posts] == ["As it was"]
        assert world.git("rev-parse", "HEAD") == head

        await edit(world, "Looking.", "Found it.")
        await wait(world, hours=3)
        assert [post.readable.endswith("Found it.") for post in world.slack.posts] == [True]
        assert not world.model.asked


@pytest.mark.settings('[severities.sev1]\nnotify = ["li", "#planning"]\nladder = ["marcus"]\npage = true\n')
async def test_a_private_incident_stays_in_its_channel(unstarted):
    world = unstarted
    world.slack.add_channel("C0WAR", "war-room", private=True, members=[MARCUS, DANA])
    async with paging(world) as pagerduty:
        fields = {"title": "Stolen laptop", "severity": "sev1", "detected": "2026-03-02 09:00 UTC"}
        with inside(EVERY):
            page = [Create(Kind.TASK, fields, "## Now\nThe laptop is gone.", private=True), Bind("slack:channel:C0WAR")]
            await world.relay.graph.write("p-1", page, Provenance("Declare", "e", ActKey("k")))
        world.model.script = moves(SILENT)
        for minutes in (5, 5, 25):
            await wait(world, minutes=minutes)
        assert {post.channel for post in world.slack.posts} == {"C0WAR"} and not pagerduty.incidents
        status, summons, end = world.slack.posts
        assert "10:05" in status.readable and "nobody left" in end.readable
        assert list(world.slack.pinged(summons)) == [MARCUS]
        assert "laptop" in world.model.asked[0].desk
        assert "laptop" not in str(world.log()) + world.git("log", "-p")


async def test_the_tool_refuses_what_cannot_be_right_and_a_rehearsal_changes_nothing(world):
    await write(world, f"status: active\n{CHANNEL}")
    wrong = [
        ({"severity": "high"}, "not sev1"),
        ({"resolved": "2026-03-03T09:00Z"}, "in the future"),
        ({"started": "03/02/2026"}, "day first or month first"),
        ({"started": "now", "mitigated": "2026-03-01T09:00Z"}, "would come after"),
        ({"roles": "li"}, "scribe=li"),
        ({"commander": "nobody-at-all"}, "no person"),
    ]
    sneak = act("edit_page", name="outage", edits=[{"field": "severity", "text": "sev1"}])
    world.model.script = moves([*(act("incident", task="outage", **given) for given, _ in wrong), sneak], SILENT)
    head = world.git("rev-parse", "HEAD")
    await say(world, DANA, "Set it")
    for result, expected in zip(results(world), [*(why for _, why in wrong), "with `incident`"], strict=True):
        assert expected in result

    world.model.script = moves(act("incident", task="outage", severity="sev1"), SILENT)
    assert [line async for line in world.relay.converse("Declare it", "dana", command=False)]
    await wait(world, minutes=10)
    assert "rehearsal" in results(world)[0]
    assert world.git("rev-parse", "HEAD") == head and not world.slack.posts


@pytest.mark.settings('[slack]\nshadow = "#planning"\n[severities.sev1]\nnotify = ["li"]\npage = true\n')
async def test_shadow_mode_and_pause_hold_the_chores(unstarted):
    world = unstarted
    async with paging(world) as pagerduty:
        await command(world, "pause")
        await write(world, f"severity: sev1\n{DETECTED}{CHANNEL}")
        assert not world.slack.posts
        await command(world, "resume")
        await wait(world, minutes=5)
        assert {post.channel for post in world.slack.posts} == {PLANNING} and not pagerduty.incidents
        assert any("Would page" in post for post in posts_in(world, PLANNING))


@pytest.mark.settings('[severities.sev1]\nnotify = ["sam"]\nladder = ["li"]\n')
@pytest.mark.parametrize("by", ["tool", "command"])
async def test_a_declared_incident_has_one_pinned_status_and_an_absent_commander_is_called_first(world, by):
    async def slash(user, text):
        await world.slack.command(user, ENGINEERING, text)
        await world.settled()

    declare = act("incident", task="outage", severity="sev1", commander="marcus")
    world.model.script = by_event(broken=[[open_task(), declare], SILENT])
    if by == "tool":
        await say(world, DANA, "@Relay all is broken", ENGINEERING)
        assert "Declared" in results(world)[1] and "Code tells sam" in results(world)[1]
    else:
        await slash(DANA, "declare sev1 outage")
        await slash(DANA, "commander marcus")
        assert "You are now commander." in posted_to(world, MARCUS)[0]
    [channel] = (channel for channel in world.slack.workspace.channels.values() if channel.pins)
    [status] = (post for post in world.slack.posts if "Commander:" in post.readable and post.channel[0] != "D")
    assert channel.name.startswith("inc-") and channel.pins == [status]
    assert "Follow its status" in posted_to(world, SAM)[0]

    await say(world, DANA, "Anyone?", channel.id)
    await wait(world, minutes=5)
    assert called(world) == [MARCUS]
    await slash(MARCUS, "commander me" if by == "tool" else "ack")
    await wait(world, minutes=5)
    assert called(world) == [MARCUS] and record(world).acknowledged

    await slash(MARCUS, "resolved")
    assert world.relay.graph.index.task("outage").status == "resolved"
    assert "Resolved" in posts_in(world, channel.id)[0]


@pytest.mark.settings('[severities.sev1]\nnotify = ["sam"]\nladder = ["marcus", "li"]\nupdate_minutes = 0\n')
@pytest.mark.parametrize("singly", [0, 200], ids=["large graph", "small graph"])
async def test_a_restart_repeats_nothing_and_the_climb_goes_on(unstarted, monkeypatch, singly):
    monkeypatch.setattr("relay.incident.live.status.LOOKED_UP_SINGLY", singly)
    world = unstarted
    await write(world, f"severity: sev1\n{DETECTED}{CHANNEL}")
    for expected in ([MARCUS], [MARCUS, LI]):
        async with world.serving():
            await wait(world, minutes=5)
            assert called(world) == expected
    assert len(posts_in(world, ENGINEERING)) == len(posted_to(world, SAM)) == 1


@pytest.mark.settings('[severities.sev1]\npage = true\nladder = ["marcus", "sam"]\n')
async def test_the_ladder_pages_while_slack_is_down(unstarted):
    world = unstarted
    async with paging(world) as pagerduty:
        await write(world, f"severity: sev1\n{DETECTED}{CHANNEL}")
        world.slack.choose_fault = lambda call: Fault("rate_limit", call.operation, seconds=600)
        for count in (1, 2):
            await wait(world, minutes=5)
            assert len(pagerduty.incidents) == count


async def test_a_task_with_no_severity_has_a_status_and_lists_show_an_incidents_commander(world):
    world.model.script = by_event(
        begin=[[open_task(), act("incident", task="outage", roles="Scribe=li", next_update="20m")], SILENT]
    )
    await say(world, DANA, "@Relay begin", ENGINEERING)
    [status] = world.slack.posts
    assert status.thread_ts and "Scribe:* Li Zhou" in status.readable and "09:20" in status.readable
    for _ in range(2):
        await wait(world, minutes=20)
    assert [line["intent"] for line in world.log("route")].count("update") == 1
    assert "when something changes" in world.slack.posts[0].readable

    await edit(world, "status: active", "status: active\nseverity: sev2\ncommander: sam")
    assert (f"{record(world).detected:%H:%M}", f"{record(world).next_update:%H:%M}") == ("09:40", "10:40")
    await edit(world, "severity: sev2", "severity: sev1")
    assert f"{record(world).next_update:%H:%M}" == "10:10"

    await say(world, DANA, "What is open?")
    relay, now = world.relay, world.clock.now()
    home = home_of("slack", SAM, relay.graph, relay.directory, relay.approvals).markdown
    for listing in (world.model.asked[-1].desk, home, as_markdown(await overview(relay.graph, now, now))):
        assert "(active, SEV1, commander [[sam]]" in listing


async def test_the_model_pages_anyone_but_who_has_left_or_is_covered(unstarted):
    async with paging(world := unstarted):
        await set_fields(world, "li", "away_until: 2026-03-09\ncover: sam")
        await set_fields(world, "priya", "status: gone")
        await set_fields(world, "sam", "timezone: America/Los_Angeles")
        calls = (act("page_on_call", email=f"{name}@example.com", text="Down") for name in ("li", "priya", "sam"))
        away, gone, asleep = await turn(world, *calls)
    assert "[[sam]] covers" in away and "has left" in gone and "needs the approval" in asleep
