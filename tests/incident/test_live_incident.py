"""From the alert to the incident channel: storms, the status message, hand-overs, files and paging."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from relay.incident.alerts.storm import LULL
from relay.sandbox.alerts import AlertSender, SampleAlert
from relay.sandbox.model import Fail
from relay.sandbox.pagerduty import PagerDutyStandIn
from relay.sandbox.slack.workspace import SlackFile
from relay.sandbox.standin import Fault
from tests.people import approval_requests, click, posted_to, results, say, wait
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
    until,
    use,
)

TOKEN = "an-alert-token"
ALERTS = pytest.mark.settings('[alerts]\nchannel = "#engineering"\n')
BIND = [open_task(), act("bind_surface", task="outage", surface="#engineering")]


def status(**changes):
    facts = {"customers": "3% fail", "commander": "marcus", "now": "The pool. [[marcus]] raises it"}
    return act("incident", task="outage", **facts | changes)


@pytest.fixture
async def alerted(unstarted):
    async with unstarted.serving(unstarted.environment() | {"RELAY_ALERT_TOKEN": TOKEN}) as relay:
        yield unstarted, AlertSender(relay.url, TOKEN)


@ALERTS
async def test_a_storm_of_forty_is_one_task_three_turns_and_one_thread(alerted):
    world, sender = alerted
    world.model.script = lambda asked: (
        "Still on it." if "[[outage]]" in asked.desk else moves(open_task(), "Looking.")(asked)
    )
    alerts = []
    for number in range(40):
        alerts.append(SampleAlert(f"Errors{number}", world.clock.now(), labels={"service": "ingress"}))
        await sender.send(("alertmanager", "grafana")[number % 2], alerts[-1], alerts[number % 2])
        await wait(world, seconds=20)
    await wait(world, minutes=30)
    for number, source in enumerate(("alertmanager", "grafana")):
        await sender.send(source, *(replace(alert, ended=world.clock.now()) for alert in alerts[number::2]))
    await wait(world, minutes=31)

    assert [line["task"] for line in world.log("route")] == ["", "outage", "outage"]
    first, *later = world.slack.posts
    assert first.channel == ENGINEERING
    assert [post.thread_ts for post in later] == [first.ts] * 2
    await say(world, MARCUS, "It was the deploy", ENGINEERING, first.ts)
    assert world.log("route")[-1]["task"] == "outage"


@ALERTS
async def test_a_critical_alert_reaches_the_model_while_another_storm_s_turn_is_running(alerted):
    world, sender = alerted
    gate = Gate(SILENT)
    world.model.script = lambda asked: SILENT if "CheckoutDown" in asked.desk else gate(asked)
    for number, (name, severity) in enumerate((("DiskFilling", "warning"), ("CheckoutDown", "critical")), 1):
        await sender.send("generic", SampleAlert(name, world.clock.now(), "", {"service": name, "severity": severity}))
        await until(lambda: len(world.relay.journal.records("storm")) == number)  # noqa: B023
        world.clock.move_to(world.clock.now() + LULL)
        await until(lambda: len(world.model.asked) == number)  # noqa: B023
    assert "CheckoutDown" in world.model.asked[1].events[0]["text"]
    gate.opened.set()
    await world.settled()


@ALERTS
async def test_the_brain_splits_a_storm_and_each_task_has_its_own_alerts(alerted):
    world, sender = alerted

    def alert(name, service):
        return SampleAlert(name, world.clock.now(), labels={"service": service, "severity": "critical"})

    tasks = [act("create_page", kind="task", name=name, title=name, body="", covers=[name]) for name in ("db", "mail")]
    widen = act("edit_page", name="mail", edits=[{"field": "covers", "text": "mail, digests"}])
    world.model.script = moves(tasks, [widen, act("commitment", task="mail", by="10m", what="Look")], "Two faults.")
    await sender.send("alertmanager", *(alerts := [alert("Down", "db"), alert("Bounces", "mail")]))
    await wait(world, seconds=3)
    world.model.script = moves(SILENT)
    await sender.send("alertmanager", late := alert("Late", "digests"))
    await wait(world, minutes=11)
    assert "critical: Late on digests" in world.model.asked[-1].desk
    assert "Down on db" not in world.model.asked[-1].desk
    await sender.send("alertmanager", *(replace(each, ended=world.clock.now()) for each in (*alerts, late)))
    await wait(world, minutes=31)
    assert sorted(line["task"] for line in world.log("route") if line["intent"] == "alert") == ["", "db", "mail"]


@ALERTS
@pytest.mark.parametrize(("answer", "last"), [(SILENT, "It has not cleared"), ("Watching it.", "has resolved")])
async def test_a_storm_that_was_answered_gets_an_all_clear_and_any_other_a_reminder(alerted, answer, last):
    world, sender = alerted
    world.model.script = moves(answer)
    await sender.send("alertmanager", alert := SampleAlert("Blip", world.clock.now()))
    await wait(world, seconds=3)
    await wait(world, minutes=6)
    await sender.send("alertmanager", replace(alert, ended=world.clock.now()))
    await wait(world, minutes=31)
    assert [last in line["text"] for line in world.log("route")] == [False, True]


@ALERTS
async def test_an_alert_that_returns_is_shown_its_task_with_the_fix_and_what_was_left_undone(alerted):
    world, sender = alerted
    body = "## Fix\nRotated the certificate.\n## Actions\n- [ ] Automate the rotation\n- [x] Apologise"
    resolve = act("edit_page", name="tls", edits=[{"field": "status", "text": "resolved"}])
    world.model.script = moves([open_task("tls", body=body), resolve], "Done.")
    alert = SampleAlert("HandshakeErrors", world.clock.now())
    await sender.send("alertmanager", alert)
    await wait(world, seconds=3)
    world.model.script = moves(SILENT)
    await sender.send("alertmanager", replace(alert, ended=world.clock.now()))
    await wait(world, days=20)

    await sender.send("alertmanager", replace(alert, started=world.clock.now()))
    await wait(world, seconds=3)
    past = world.model.asked[-1].desk.partition("<similar_past_incidents>")[2]
    assert "[[tls]] tls: Rotated the certificate.\n  Unfinished: Automate the rotation\n" in past


@pytest.mark.settings('[slack]\nwatch = ["#engineering"]\n')
async def test_a_bots_alert_gets_a_first_look_in_its_thread_and_its_repeats_nothing(world):
    world.slack.add_user("U0BOT", "Monitor", bot=True)
    world.model.faults.append(Fault("rate_limit", seconds=600))
    first = await say(world, "U0BOT", "FIRING: ingress webhook errors at 3%", ENGINEERING)
    await wait(world, seconds=3)
    await say(world, "U0BOT", "FIRING: ingress webhook errors at 4%", ENGINEERING)
    await wait(world, minutes=30)
    [look] = world.slack.posts
    assert look.thread_ts == first.ts
    assert "ingress.py" in look.readable
    assert len(world.log("route")) == 1


async def test_a_crowded_channel_never_leaves_relay_more_than_a_turn_behind(world):
    world.model.script = moves(BIND, SILENT)
    await say(world, MARCUS, "@Relay this is the incident channel", ENGINEERING)
    people, turns = (MARCUS, LI, NORA, PRIYA, SAM), len(world.log("desk"))
    # Each model call takes as long as twenty messages do.
    for burst in range(6):
        gate = Gate(SILENT)
        world.model.script = gate
        for number in range(20):
            await world.slack.say(people[number % 5], f"Message {burst}.{number}", ENGINEERING)
            await gate.reached.wait()
        world.model.script = moves(SILENT)
        gate.opened.set()
        await world.settled()
        assert len(world.log("desk")) - turns <= 2 * (burst + 1)

    heard = {event["text"] for asked in world.model.asked for event in asked.events}
    assert {f"Message {burst}.{number}" for burst in range(6) for number in range(20)} <= heard
    assert "Message 4.19" in world.model.asked[-2].desk.partition("<earlier_here>")[2]
    assert not world.slack.posts


async def test_two_questions_in_a_channel_are_each_answered_in_their_own_thread(world):
    world.model.script = moves(BIND, SILENT)
    await say(world, MARCUS, "@Relay this is the incident channel", ENGINEERING)
    world.model.script = gate = Gate("An answer.")
    questions = [await world.slack.say(person, "@Relay what now?", ENGINEERING) for person in (LI, NORA)]
    gate.opened.set()
    await world.settled()
    assert [post.thread_ts for post in world.slack.posts] == [question.ts for question in questions]


@pytest.mark.parametrize("singly", [0, 200], ids=["large graph", "small graph"])
async def test_there_is_one_status_message_edited_in_place(world, monkeypatch, singly):
    monkeypatch.setattr("relay.incident.live.status.LOOKED_UP_SINGLY", singly)
    world.model.script = by_event(
        begin=[[*BIND, status(next_update="30m")], SILENT],
        worse=[status(customers="All fail", next_update="30m"), SILENT],
    )
    await say(world, MARCUS, "@Relay begin", ENGINEERING)
    await wait(world, minutes=10)
    await say(world, LI, "It is worse", ENGINEERING)

    [message] = world.slack.posts
    assert not message.thread_ts
    assert not world.slack.pinged(message)
    for expected in ("All fail", "Marcus Webb", "The pool", "Mon 09:40 UTC"):
        assert expected in message.readable


@pytest.mark.settings('[approvals]\napprovers = ["marcus"]\n')
async def test_a_hand_over_briefs_the_new_commander_and_moves_what_the_old_one_held(world):
    owed = act("commitment", task="outage", by="1h", what="Is the pool raised", owner="marcus")
    close = act("write_issue", key="BG-41", state="Canceled")
    world.model.script = by_event(begin=[[*BIND, status(), owed, close], SILENT], over=[status(commander="li"), SILENT])
    await say(world, MARCUS, "@Relay begin", ENGINEERING)
    await say(world, LI, "I take over", ENGINEERING)
    assert not posted_to(world, LI)

    await click(
        world,
        MARCUS,
        next(
            post
            for post in approval_requests(world)
            if post.channel == world.slack.dm_channel(MARCUS) and "hand over" in post.readable
        ),
    )
    request, brief = posted_to(world, LI)
    assert "You are now commander" in brief
    assert "You, by Mon 10:00 UTC: Is the pool raised" in brief
    assert "BG-41" in request
    assert [item.owner for item in world.relay.graph.index.commitments()] == ["li"]

    await click(world, MARCUS, approval_requests(world)[0])
    assert world.linear.issues["BG-41"].state.name == "Backlog"
    await click(world, LI, approval_requests(world)[-1])
    assert world.linear.issues["BG-41"].state.name == "Canceled"


async def test_screenshots_and_snippets_reach_the_model_and_the_rest_is_owned_up_to(world):
    key = "xoxb-" + "1234567890-1234567890123-abcdefghijklmnopqrstuvwx"
    files = [
        SlackFile("graph.png", b"\x89PNG\r\n\x1a\n....", "image/png"),
        SlackFile("trace.txt", f"KeyError in worker with {key}".encode()),
        SlackFile("report.pdf", b"%PDF", "application/pdf"),
        SlackFile("fake.png", b"<html>", "image/png"),
    ]
    await say(world, DANA, "Look at these", files=files)
    _, image, snippet = world.model.asked[0].body["messages"][0]["content"]
    assert image["source"]["media_type"] == "image/png"
    assert "KeyError in worker" in snippet["text"]
    assert key not in snippet["text"]
    assert "I could not read report.pdf, fake.png." in world.slack.posts[0].readable


async def test_relay_knows_who_is_on_call_and_pages_only_with_approval(unstarted):
    world = unstarted
    async with PagerDutyStandIn() as pagerduty:
        pagerduty.add_user("Marcus Webb", "marcus@example.com", policy="Backend")
        async with world.serving(
            world.environment() | {"PAGERDUTY_API_KEY": pagerduty.api_key, "PAGERDUTY_API_URL": pagerduty.url}
        ):
            page = act("page_on_call", email="marcus@example.com", text="Webhooks are down")
            world.model.script = by_event(down=[[act("page_on_call"), page], SILENT])
            await say(world, DANA, "All is down")
            assert results(world)[0] == "- Backend, level 1: [[marcus]], marcus@example.com"
            assert not pagerduty.incidents
            world.model.script = moves(SILENT)
            await click(world, NORA, approval_requests(world)[0])
    assert [incident["title"] for incident in pagerduty.incidents] == ["Webhooks are down"]


@pytest.mark.settings(f"""[[mcp]]
name = "ops"
command = ["{sys.executable}", "{Path(__file__).parents[1] / "platforms/mcp" / "mcp_server.py"}"]
tools = ["logs.search", "rollback"]
read_only = ["logs.search"]
timeout = 60
[[mcp]]
name = "dead"
command = ["false"]
tools = ["anything"]
""")
async def test_outside_tools_take_the_same_path_and_one_that_writes_needs_approval(world):
    await world.relay.toolbox.settle(60)

    def calls(asked):
        search = next(name for name in asked.tools if "search" in name and name.startswith("ops"))
        return [use(search, query="timeout"), use(search), use("ops__unlisted"), act("ops__rollback")]

    world.model.script = by_event(logs=[calls, "Asked."])
    await say(world, DANA, "Check the logs")
    found, invalid, unlisted, rollback = world.model.asked[-1].results
    assert "timeout" in found["content"]
    assert [result["is_error"] for result in (found, invalid, unlisted)] == [False, True, True]
    assert "needs the approval of Nora Hale" in rollback["content"]

    world.model.script = moves("Rolled back.")
    await click(world, NORA, approval_requests(world)[0])
    assert "ops reports that the call failed" in world.model.asked[-1].events[0]["text"]  # As that server's does.
    assert not world.model.refusals


async def later_digest(world, sender, *said):
    """An alert is answered, people say that in its thread, and the alert ends. Returns the alert's surface."""
    world.model.script = by_event(alert=["About the alert."])
    alert = SampleAlert("HandshakeErrors", world.clock.now())
    await sender.send("alertmanager", alert)
    await wait(world, seconds=3)
    for text in said:
        await say(world, MARCUS, text, world.slack.posts[0].channel, world.slack.posts[0].ts)
    await sender.send("alertmanager", replace(alert, ended=world.clock.now()))
    await wait(world, minutes=31)
    return world.log("route")[0]["surface"]


@ALERTS
async def test_quiet_in_an_alerts_thread_holds_for_its_later_digests(alerted):
    world, sender = alerted
    await later_digest(world, sender, "@Relay quiet")
    assert [post.readable for post in world.slack.posts].count("About the alert.") == 1


@ALERTS
async def test_an_alerts_thread_that_is_marked_confidential_stays_out_of_the_log(alerted):
    world, sender = alerted
    await later_digest(world, sender, "@Relay confidential", "It was Sam's laptop")
    assert "laptop" in world.model.asked[-1].desk
    assert "laptop" not in str(world.log())


@pytest.mark.settings('[alerts]\nchannel = "#war-room"\n[slack]\nteam_channels = ["#war-room"]\n')
async def test_an_alerts_key_does_not_open_its_private_channel(alerted):
    world, sender = alerted
    world.slack.add_channel("C0WAR", "war-room", private=True, members=[MARCUS])
    surface = await later_digest(world, sender, "It was Sam's laptop")
    world.model.script = moves(use("read_surface", surface=surface), SILENT)
    await say(world, DANA, "What do they say?")
    assert "is private" in results(world)[0]


@pytest.mark.settings('[slack]\nwatch = ["#war-room"]\n')
async def test_a_private_channels_alerts_are_not_shown_to_its_tasks_other_turns(world):
    world.slack.add_user("U0BOT", "Monitor", bot=True)
    world.slack.add_channel("C0WAR", "war-room", private=True, members=[MARCUS, "U0BOT"])
    world.model.script = by_event(alert=[open_task(), SILENT], begin=[BIND[1], SILENT])
    await say(world, "U0BOT", "FIRING: login from Sam's laptop", "C0WAR")
    await wait(world, seconds=3)
    await click(world, NORA, approval_requests(world)[0])
    await say(world, MARCUS, "@Relay begin", ENGINEERING)
    await say(world, LI, "What now?", ENGINEERING)
    assert world.log("route")[-1]["task"] == "outage"
    assert "laptop" not in str(world.log())


@pytest.mark.settings('[approvals]\napprovers = ["marcus"]\n')
async def test_a_hand_over_leaves_an_approval_from_a_confidential_conversation_where_it_is(world):
    world.model.script = by_event(
        begin=[[*BIND, status()], SILENT],
        write=[use("read_pages", names=["outage"]), note("outage", "Sam's laptop", "Decision Authority"), SILENT],
        takes=[status(commander="li"), SILENT],
    )
    await say(world, MARCUS, "@Relay begin", ENGINEERING)
    await say(world, DANA, "confidential: write it down")
    await click(world, DANA, approval_requests(world)[0])
    assert "laptop" in posted_to(world, MARCUS)[0]
    await say(world, MARCUS, "Li takes over", ENGINEERING)
    for request in [request for request in approval_requests(world) if "hand over" in request.readable][:1]:
        await click(world, MARCUS, request)
    assert "You are now commander" in posted_to(world, LI)[0]
    assert "laptop" not in str(world.log()) + str(posted_to(world, LI))


async def test_a_hand_over_whose_brief_may_not_be_sent_changes_nothing(world):
    world.model.script = by_event(begin=[[*BIND, status()], SILENT], over=[status(commander="li"), SILENT])
    await say(world, MARCUS, "@Relay begin", ENGINEERING)
    await say(world, LI, "quiet")
    await say(world, MARCUS, "Li takes over", ENGINEERING)
    assert "keep quiet" in results(world)[0]
    assert len(posted_to(world, LI)) == 1
    assert "Li Zhou" not in world.slack.posts[0].readable


async def test_a_confidential_message_in_an_incident_channel_is_left_out_of_its_history(world):
    world.model.script = by_event(begin=[BIND, SILENT], now=[use("read_surface", surface="#engineering"), SILENT])
    await say(world, MARCUS, "@Relay begin", ENGINEERING)
    await say(world, MARCUS, "@Relay confidential: it was Sam's laptop", ENGINEERING)
    await say(world, LI, "What now?", ENGINEERING)
    assert "begin" in results(world)[0]
    assert "laptop" not in world.model.asked[-1].desk + results(world)[0] + str(world.log())


async def test_a_status_that_waited_for_slack_does_not_undo_a_newer_one(world, monkeypatch):
    monkeypatch.setattr("relay.brain.calls.execution.RETRY_SECONDS", 0)
    world.model.script = by_event(
        begin=[[*BIND, status()], SILENT],
        worse=[status(customers="All fail"), SILENT],
        better=[status(customers="None fail", commander="li"), SILENT],
    )
    await say(world, MARCUS, "@Relay begin", ENGINEERING)
    world.slack.faults.append(Fault("rate_limit", "chat.update", seconds=2))
    await say(world, LI, "It is worse", ENGINEERING)
    await wait(world, minutes=1)
    await say(world, LI, "It is better, and mine", ENGINEERING)
    await until(lambda: not world.relay.dispatcher.jobs())
    assert "None fail" in world.slack.posts[0].readable
    assert not posted_to(world, MARCUS)


@ALERTS
async def test_a_status_that_opens_an_alerts_thread_binds_it(alerted):
    world, sender = alerted
    world.model.script = by_event(alert=[[open_task(), status()], SILENT])
    await sender.send("alertmanager", SampleAlert("HandshakeErrors", world.clock.now()))
    await wait(world, seconds=3)
    await say(world, MARCUS, "It was the deploy", ENGINEERING, world.slack.posts[0].ts)
    assert world.log("route")[-1]["task"] == "outage"


async def test_the_status_does_not_settle_in_someones_dm(world):
    ask = act("send_message", to="li", task="outage", text="How bad?")
    world.model.script = by_event(begin=[[open_task(), ask], SILENT], bad=[status(), SILENT])
    await say(world, MARCUS, "begin")
    await say(world, LI, "It is bad", thread_ts=world.slack.posts[0].ts)
    assert "needs a channel" in results(world)[0]


async def test_an_image_that_the_api_refuses_is_owned_up_to_and_the_turn_goes_on(world):
    world.model.script = lambda asked: (
        Fail(400, "invalid_request_error") if '"image"' in json.dumps(asked.body["messages"]) else "Hm."
    )
    await say(world, DANA, "Look", files=[SlackFile("huge.png", b"\x89PNG", "image/png")])
    assert "I could not read huge.png." in world.slack.posts[0].readable


async def test_a_task_opened_in_an_incident_channel_does_not_take_its_thread(world):
    world.model.script = by_event(begin=[BIND, SILENT], later=[open_task("clean-up"), SILENT])
    await say(world, MARCUS, "@Relay begin", ENGINEERING)
    await say(world, MARCUS, "@Relay a job for later", ENGINEERING)
    assert not world.relay.graph.index.require("clean-up").surfaces
