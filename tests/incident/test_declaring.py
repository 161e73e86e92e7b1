"""Declaring through the real server: the command, the form, and what code sets up."""

import asyncio
from collections import Counter

import aiohttp
import pytest
from aiohttp import web

from benchmarks.crashes.forker import SHIFTS
from benchmarks.crashes.server import THIS_CHECKOUT, Forker, company_server
from relay.core.viewpoint import EVERY, inside
from relay.sandbox.pagerduty import PagerDutyStandIn
from relay.sandbox.slack.methods import Methods
from relay.sandbox.slack.workspace import RELAY_USER
from relay.sandbox.standin import Fault
from tests.conftest import MONDAY
from tests.people import posted_to, results, say, turn, wait
from tests.scripts import DANA, ENGINEERING, LI, MARCUS, NORA, PRIYA, SAM, SILENT, Gate, act, moves, open_task, until

GENERAL, GUEST = "C0GENERAL", "U0GUEST"
ANNOUNCING = '[declaring]\nannounce = "#general"\n'


async def typed(world, user, text, channel=ENGINEERING):
    """Returns what only they are shown."""
    before = len(world.slack.shown_only_to(user))
    assert (await world.slack.command(user, channel, text)).outcomes == ["ok"]
    await world.settled()
    return "\n".join(world.slack.shown_only_to(user)[before:])


def made(world):
    return [channel for channel in world.slack.workspace.channels.values() if channel.creator == RELAY_USER]


def said_in(world, channel):
    return [post.readable for post in world.slack.posts if post.channel == channel]


def incidents(world):
    with inside(EVERY):
        return world.relay.graph.index.incidents()


def issues_called(world, title):
    return [issue for issue in world.linear.issues.values() if issue.title == title]


def write(world, page, text):
    (world.workspace.root / f"graph/{page}.md").write_text(text)


def add_fields(world, person, fields):
    write(
        world,
        f"team/{person}",
        (world.workspace.root / f"graph/team/{person}.md").read_text().replace("---\n", f"---\n{fields}\n", 1),
    )


def without_model(world):
    return {name: value for name, value in world.environment().items() if "ANTHROPIC" not in name}


@pytest.mark.settings(ANNOUNCING)
@pytest.mark.parametrize("socket_mode", [False, True])
async def test_one_command_sets_everything_up_once(unstarted, socket_mode):
    world, slack, title = unstarted, unstarted.slack, "Billing API fails for <b> & [[nora]] @here"
    write(world, "notes/billing", "---\nservice: billing-api\nowners: [marcus, priya, sam]\n---\n")
    add_fields(world, "marcus", "away_until: 2026-03-09\ncover: li")
    add_fields(world, "priya", "status: gone")
    slack.add_channel("C0OLD", "inc-2026-03-02-billing-api-fails-for-b-nora-here", with_relay=False).archived = True
    world.model.script = moves(lambda asked: "It looks like the pool." if made(world)[0].pins else "Too early.")
    async with PagerDutyStandIn() as pagerduty:
        pagerduty.add_user("Nora Hale", "nora@example.com", policy="Billing API")
        pagerduty.add_user("Priya Nair", "priya@example.com", policy="Billing API", level=2)
        pagerduty.add_user("Nobody Known", "web@example.com", policy="Web")
        paging = {"PAGERDUTY_API_KEY": pagerduty.api_key, "PAGERDUTY_API_URL": pagerduty.url}
        async with world.serving(world.environment(socket_mode=socket_mode) | paging):
            await until(lambda: slack.calls_to("auth.test") and (not socket_mode or slack.transport._sockets))
            delivery = await slack.command(DANA, ENGINEERING, f"  Declare   SEV 2: {title} ")
            await slack.redeliver(delivery)
            await world.settled()
            [task] = incidents(world)

    [channel], [issue] = made(world), issues_called(world, title)
    assert delivery.outcomes == ["ok", "ok"]
    assert (task.title, task.record.severity, task.record.detected) == (title, "sev2", MONDAY)
    assert task.record.services == ("billing-api",)
    assert task.surfaces == (f"slack:channel:{channel.id}", "linear:issue:BG-42")
    assert (channel.name, channel.kind) == ("inc-2026-03-02-billing-api-fails-for-b-nora-here_2", "channels")
    assert channel.members == [RELAY_USER, DANA, LI, SAM, NORA]
    assert channel.topic == "SEV2: Billing API fails for &lt;b&gt; &amp; [[nora]] @here"
    assert (issue.priority, channel.name in issue.description) == (2, True)
    for place in (ENGINEERING, GENERAL):
        [announcement] = [post for post in slack.posts if post.channel == place]
        assert title in announcement.readable and channel.name in announcement.readable
        assert not slack.pinged(announcement)
    [answer] = slack.shown_only_to(DANA)
    assert channel.name in answer and "I did not ask Priya Nair in: they have left" in answer
    [status] = channel.pins
    assert title in status.readable and "Commander" in status.readable
    assert [asked.events[0]["intent"] for asked in world.model.asked] == ["incident"]
    assert channel.timeline[-1].readable == "It looks like the pool."


async def test_the_form_declares_from_a_message_a_shortcut_or_half_a_command(world):
    slack = world.slack
    world.model.script = moves(SILENT)
    report = await say(world, SAM, "Logins <fail> since 9", ENGINEERING)
    form = await slack.modal_of(await slack.shortcut(DANA, "declare_from_message", report))
    submission = await slack.submit(form, title="Logins fail", severity="sev1", services="auth, web ,")
    await slack.redeliver(submission)
    await world.settled()
    [task] = incidents(world)
    assert (task.record.severity, task.record.services, task.surfaces[0]) == ("sev1", ("auth", "web"), report.thread)
    assert "since 9" in task.summary
    assert "#inc-2026-03-02-logins-fail" in report.replies[0].readable

    await slack.submit(
        await slack.modal_of(await slack.shortcut(LI, "declare_from_message", report)), "Again", severity="sev2"
    )
    await world.settled()
    assert "had been declared already" in slack.shown_only_to(LI)[0]
    assert (len(made(world)), incidents(world)[0].record.severity) == (1, "sev2")

    await slack.submit(await slack.modal_of(await slack.command(LI, ENGINEERING, "declare sev3")), title="Logins fail")
    await slack.submit(await slack.modal_of(await slack.shortcut(NORA, "declare")), title="  ", severity="sev4")
    await world.settled()
    assert world.relay.graph.index.get("logins-fail-2").record.severity == "sev3"
    assert "`logins-fail` is open too" in slack.shown_only_to(LI)[-1]
    assert "The title is empty" in posted_to(world, NORA)[-1]

    slack.faults = [Fault("down", "views.open")]
    await slack.command(SAM, ENGINEERING, "declare")
    assert "The form did not open" in (await until(lambda: slack.shown_only_to(SAM)))[0]


async def test_guests_and_outsiders_get_nothing(world):
    world.slack.add_user(GUEST, "Gus", guest=True)
    world.slack.add_user("U0OTHER", "Olga", external=True)
    for user in (GUEST, "U0OTHER"):
        await world.slack.shortcut(user, "declare")
        for text in ("declare sev1 Down", "declare", "list", "help"):
            assert await typed(world, user, text) == ""
    assert not (incidents(world) or world.slack.posts or world.slack.calls_to("views.open") or world.model.asked)


async def test_commands_keep_the_record_with_no_model(unstarted):
    world = unstarted
    world.slack.add_user("U0NEW", "Noor Aziz", "noor@example.com")
    world.slack.add_user(GUEST, "Gus", guest=True)
    async with world.serving(without_model(world)):
        assert await typed(world, DANA, "") == await typed(world, DANA, "HELP") != ""
        assert "No incident is open" in await typed(world, DANA, "resolved")
        await typed(world, DANA, "declare sev3 Slow exports")
        assert "is now SEV2" in await typed(world, LI, "severity 2", GENERAL)
        await typed(world, DANA, "declare sev1 Slow logins")
        here = made(world)[0].id
        [look] = (text for text in said_in(world, here) if "First look" in text)
        assert "slow-exports" not in look and made(world)[0].topic == "SEV2: Slow exports"
        listed = (await typed(world, LI, "list")).splitlines()
        assert ["slow-logins" in listed[0], "#inc-2026-03-02-slow-exports" in listed[1]] == [True, True]

        commits = world.git("rev-list", "--count", "HEAD")
        for text, cause in {
            "resolved": "Which incident?",
            "resolved soon": "No incident is called “soon”",
            "reslove": "“reslove” is not one of my commands",
            "severity high slow-logins": "“high” is not a severity",
            "declare sev5 Down": "“sev5” is not a severity",
            "declare sev1 " + "x" * 201: "201 characters",
            "commander slow-logins": "Which incident?",
            f"commander <@{GUEST}> slow-logins": "Only a member",
            f"commander <@{LI}> <@{SAM}> slow-logins": "one holder",
            "role scribe @zed slow-logins": "no one person called “zed”",
        }.items():
            assert cause in await typed(world, LI, text), text
        assert world.git("rev-list", "--count", "HEAD") == commits

        await wait(world, minutes=2)
        for text in (
            "Ack",
            "commander me",
            "role Comms Lead <@U0NEW|noor>",
            "role scribe Sam Rivera",
            "role ops li",
            "role ops nobody",
            "mitigated",
        ):
            await typed(world, MARCUS, text, here)
        mitigated = world.clock.now()
        assert world.relay.graph.index.get("slow-exports").status == "mitigated"
        await wait(world, minutes=2)
        assert "that time stands" in await typed(world, LI, "mitigated", here)
        assert "Marcus Webb" in await typed(world, LI, "status", here)
        await typed(world, LI, "RESOLVED bg-42")
        record = world.relay.graph.index.get("slow-exports").record
        assert (record.severity, record.commander) == ("sev2", "marcus")
        assert record.roles == {"comms lead": "noor-aziz", "scribe": "sam"}
        assert (record.acknowledged, record.mitigated, record.resolved) == (mitigated, mitigated, world.clock.now())
        assert not world.relay.graph.index.get("slow-exports").open
        assert "Resolved" in made(world)[0].pins[0].readable
        assert "slow-exports" not in await typed(world, LI, "list")
        assert made(world)[0].topic == "SEV2, resolved: Slow exports"
        assert not any("Just declared" in text for text in said_in(world, here))

        made(world)[0].topic, made(world)[0].topic_by = "Bridge: room 4", MARCUS
        await typed(world, LI, "reopen", here)
        page = await world.relay.graph.read("slow-exports")
        assert (page.entry.status, page.entry.record.mitigated, page.entry.record.resolved) == ("active", None, None)
        assert "It had been resolved at 2026-03-02 09:04" in page.text and made(world)[0].topic == "Bridge: room 4"
        await wait(world, minutes=6)
        await typed(world, LI, "resolved", here)
        assert "SEV2; resolved after 10 min\n" in (await world.relay.graph.read("postmortem-slow-exports")).text

        world.slack.faults = [Fault("down", "respond")]
        await typed(world, PRIYA, "list")
        assert "slow-logins" in posted_to(world, PRIYA)[-1]


@pytest.mark.settings(ANNOUNCING)
async def test_a_private_incident_is_known_only_in_its_channel(world):
    world.model.script = moves("I am on it.")
    await typed(world, NORA, "declare private sev3 Payroll leak")
    [channel], [task] = made(world), incidents(world)
    assert (channel.kind, channel.members, task.private) == ("groups", [RELAY_USER, NORA], True)
    assert {post.channel for post in world.slack.posts} == {channel.id}
    assert "Payroll leak" in channel.pins[0].readable and said_in(world, channel.id)[-1] == "I am on it."
    assert not issues_called(world, "Payroll leak")
    for text in ("list", "status", "resolved", f"status {task.name}"):
        assert "No incident is" in await typed(world, LI, text)
    assert "Payroll leak* is mitigated" in await typed(world, NORA, "mitigated", channel.id)
    assert "ayroll" not in world.git("log", "-p") + repr(world.log()) + channel.name


@pytest.mark.settings(ANNOUNCING)
async def test_an_app_without_the_new_scopes_uses_a_thread_and_says_what_it_lacks(unstarted):
    world, slack = unstarted, unstarted.slack
    slack.scopes -= {"channels:manage", "groups:write", "pins:write"}
    write(world, "notes/billing", "---\nservice: billing\nowners: [marcus]\n---\n")
    world.model.script = moves(SILENT)
    async with world.serving():
        assert "channels:manage" in await typed(world, DANA, "declare sev2 Billing is down")
        [root] = slack.workspace.channels[ENGINEERING].timeline
        assert incidents(world)[0].surfaces == (root.thread, "linear:issue:BG-42")
        thread = "\n".join(reply.readable for reply in root.replies)
        assert "Commander" in thread and "channels:manage" in thread
        assert slack.pinged(root.replies[0]) == {MARCUS}
        assert "channels:manage" in posted_to(world, NORA)[0]
        assert ["this thread" in text for text in said_in(world, GENERAL)] == [True]

        posts = len(slack.posts)
        await typed(world, LI, "declare private sev3 Payroll leak")
        assert {post.channel for post in slack.posts[posts:] if "Payroll" in post.readable} == {slack.dm_channel(LI)}
        assert "is mitigated" in await typed(world, DANA, "mitigated")
        [root] = slack.workspace.dm(LI).timeline
        assert sum("Commander" in reply.readable for reply in root.replies) == 1
        world.model.script = moves(act("incident", task=incidents(world)[-1].name, resolved="now"), "Closed.")
        await say(world, LI, "The payroll matter is over", None, root.ts)
        assert incidents(world)[-1].record.resolved and root.replies[-1].readable.startswith("Closed.")
        assert "ayroll" not in world.git("log", "-p") + repr(world.log())


async def test_a_step_that_is_refused_or_must_wait_holds_no_other_up(world, monkeypatch):
    monkeypatch.setattr("relay.core.retry.FIRST_DELAY", 0.02)
    slack = world.slack
    world.model.script = moves(SILENT)
    slack.scopes.remove("pins:write")
    slack.add_channel("C0FAR", "far", members=[DANA], with_relay=False)
    world.linear.faults = [Fault("down", "issueCreate", times=None)]
    answer = await typed(world, DANA, "declare sev2 Exports hang", "C0FAR")
    [channel] = made(world)
    assert "invite Relay to the channel" in answer and "The issue was not opened yet" in answer
    assert channel.topic and len(world.model.asked) == 1
    assert any("could not pin" in text and "pins:write" in text for text in said_in(world, channel.id))

    world.linear.faults = []
    world.relay.dispatcher.wake()
    await until(lambda: issues_called(world, "Exports hang"))
    await world.settled()
    assert sum("Not all of this incident" in text for text in said_in(world, channel.id)) == 1
    assert (len(slack.shown_only_to(DANA)), len(world.model.asked)) == (1, 1)


@pytest.mark.settings('[slack]\nshadow = "#general"\n')
async def test_shadow_mode_makes_only_the_task(world):
    world.model.script = moves(SILENT)
    await typed(world, DANA, "declare sev3 Exports hang")
    assert incidents(world) and not made(world) and not issues_called(world, "Exports hang")
    assert {post.channel for post in world.slack.posts} == {GENERAL}
    assert "Would create the incident's channel" in said_in(world, GENERAL)[0]


async def test_plain_words_declare_with_no_second_turn(world):
    world.model.script = moves(open_task(), act("incident", task="outage", severity="sev2"), "Declared.")
    report = await say(world, DANA, "@Relay webhooks are down, declare it", ENGINEERING)
    [channel] = made(world)
    assert channel.members == [RELAY_USER, DANA] and len(channel.pins) == 1
    assert sum(channel.name in reply.readable for reply in report.replies) == 1
    assert {asked.events[0]["intent"] for asked in world.model.asked} == {"mention"}


@pytest.mark.settings('[alerts]\nchannel = "#general"\n')
async def test_an_alert_that_is_judged_real_is_declared_in_its_thread(unstarted):
    world, alert = unstarted, {"id": "1", "title": "Billing is down", "status": "firing", "severity": "critical"}
    write(world, "notes/billing", "---\nservice: billing\nowners: [marcus]\n---\n")
    declare = act("incident", task="outage", severity="sev3", services=["billing"])
    world.model.script = moves(open_task(), declare, "This is real.")
    async with world.serving(world.environment() | {"RELAY_ALERT_TOKEN": "alert-token-for-tests"}) as relay:
        headers = {"Authorization": "Bearer alert-token-for-tests"}
        async with aiohttp.request("POST", f"{relay.url}/alerts/generic", json=alert, headers=headers):
            await wait(world, minutes=1)
    [channel], [root] = made(world), world.slack.workspace.channels[GENERAL].timeline
    assert channel.members == [RELAY_USER, MARCUS] and len(channel.pins) == 1
    assert [channel.name in reply.readable for reply in root.replies] == [True]


async def test_a_status_is_pinned_once_its_task_is_declared_and_waits_for_no_turn(world):
    write(world, "tasks/outage", f"---\nstatus: active\nsurfaces: [slack:channel:{ENGINEERING}]\n---\n")
    await world.relay.graph.refresh()
    for given in ({"now": "Looking."}, {"severity": "sev3"}):
        await turn(world, act("incident", task="outage", **given), channel=ENGINEERING)
    [status] = world.slack.workspace.channels[ENGINEERING].pins

    world.model.script = moves(slow := Gate(SILENT))
    await world.slack.say(DANA, "Any news?", ENGINEERING)
    await slow.reached.wait()
    await world.slack.command(LI, ENGINEERING, "sev4")
    await until(lambda: "SEV4" in status.readable)
    slow.opened.set()


async def test_a_channel_is_bound_whole_from_inside_a_thread(world):
    world.model.script = moves(open_task(), act("bind_surface", task="outage", surface="channel"), "Done.")
    root = await say(world, LI, "Morning", ENGINEERING)
    await say(world, LI, "@Relay use this channel for the outage", ENGINEERING, root.ts)
    assert f"slack:channel:{ENGINEERING} is bound" in results(world)[-1]
    world.model.script = moves(SILENT)
    await say(world, MARCUS, "I restarted it", ENGINEERING)
    assert (world.log("route")[-1]["text"], world.log("route")[-1]["task"]) == ("I restarted it", "outage")
    assert "which is no incident" in await typed(world, LI, "resolved")
    assert "Declared *SEV2: outage*, in #engineering" in await typed(world, LI, "sev2")
    assert world.slack.workspace.channels[ENGINEERING].pins and not made(world)


STEPS = ("conversations.create", "conversations.invite", "conversations.setTopic", "chat.postMessage", "pins.add")


def assert_all_once(world):
    [channel], [_] = made(world), issues_called(world, "Exports hang")
    assert (channel.members, len(channel.pins)) == ([RELAY_USER, DANA], 1)
    assert len(world.slack.calls_to("conversations.setTopic")) == 1
    posts = [post for post in world.slack.posts if "I will keep trying" not in post.readable]  # On a slow machine.
    assert Counter(post.channel for post in posts) == {ENGINEERING: 1, channel.id: 1}
    assert [path.name for path in world.workspace.root.glob("graph/tasks/exports*")] == ["exports-hang.md"]
    assert len(world.model.asked) == 1


async def test_a_slack_that_answers_tersely_is_enough(world, monkeypatch):
    def terse(name, kept):
        full = getattr(Methods, name)
        monkeypatch.setattr(Methods, name, lambda self, arguments: kept(full(self, arguments)))

    for name in ("conversations_create", "conversations_info"):
        terse(name, lambda answer: {"channel": {key: answer["channel"].get(key) for key in ("id", "name")}})
    for name in ("conversations_invite", "conversations_settopic"):
        terse(name, lambda answer: {})
    world.model.script = moves(SILENT)
    await typed(world, DANA, "declare sev3 Exports hang")
    assert_all_once(world)
    await typed(world, DANA, "mitigated")
    assert made(world)[0].topic == "SEV3, mitigated: Exports hang"


async def test_no_lost_answer_doubles_a_step(world, monkeypatch):
    monkeypatch.setattr("relay.core.retry.FIRST_DELAY", 0.01)
    world.model.script = moves(SILENT)
    world.slack.faults = [Fault("drop_answer", operation) for operation in STEPS]
    world.linear.faults = [Fault("drop_answer", "issueCreate")]
    await world.slack.command(DANA, ENGINEERING, "declare sev3 Exports hang")
    await until(lambda: world.model.asked and not world.relay.journal.jobs("pending"))
    await world.settled()
    assert not any(fault.times for fault in (*world.slack.faults, *world.linear.faults))
    assert_all_once(world)


async def test_no_kill_doubles_a_step(tmp_path):
    async with Forker.of(THIS_CHECKOUT) as forker, company_server(tmp_path, forker=forker) as server:
        world, traps = server.world, {*STEPS, "issueCreate"}

        def kill_after(moment, call):
            if moment == "after" and call.operation in traps:
                traps.remove(call.operation)
                server.signal()
                raise web.HTTPServiceUnavailable

        world.slack.observer = world.linear.observer = kill_after
        world.model.script = moves(SILENT)
        (tmp_path / "shifts").write_bytes(SHIFTS.pack(0, 0))
        assert await server.start()
        await world.slack.command(DANA, ENGINEERING, "declare sev3 Exports hang")
        async with asyncio.timeout(120):
            while traps or server.process.returncode is not None or not world.slack.events_url:
                await server.process.wait()
                await server.start()
        await until(lambda: any(line["outcome"] == "silent" for line in world.log("outcome")), 60)
        assert_all_once(world)
