"""What each released format stored must open whole. The folders under formats/ are never edited, only added to."""

import hashlib
import shutil
import sqlite3
from contextlib import asynccontextmanager, closing
from datetime import date, timedelta
from pathlib import Path

import pytest

from relay.app.replica import Replica
from relay.core.errors import RelayError
from relay.core.git import git
from relay.core.viewpoint import inside
from relay.engine.spend import stored_spend
from relay.workspace import Workspace
from relay.workspace.environment import Environment
from tests.engine.fleet import PATIENCE
from tests.people import command, posted_to, say, wait
from tests.scripts import ENGINEERING, LI, MARCUS, PRIYA, SAM, SILENT, act, by_event, until

FORMATS = Path(__file__).parent / "formats"
IDS = ["01c979a8", "3577e698", "a2d19ade"]
"""As format 1 computed them, for the open follow-ups in formats/1-waiting."""


def restore(world, name):
    stored = FORMATS / name
    shutil.copytree(stored, world.workspace.root, dirs_exist_ok=True)
    world.workspace.state.mkdir()
    with closing(sqlite3.connect(world.workspace.journal)) as journal:
        journal.executescript((stored / "journal.sql").read_text())
    return world


async def test_a_workspace_of_format_1_carries_on_where_it_stopped(unstarted):
    """It holds a half-done turn, a pending approval, a follow-up, a confidential DM, spend and a log."""
    world = restore(unstarted, "1")
    world.model.script = by_event(slow=[SILENT, "Noted."])

    async with world.serving() as relay:
        await world.settled()
        assert posted_to(world, MARCUS) == ["Noted."]
        assert world.model.asked[0].step == 1
        [approval] = relay.approvals.pending()
        await command(world, f"approve {approval.id}", "nora")
        assert world.linear.issues["BG-41"].state.name == "Canceled"
        await say(world, SAM, "Between us")
        await wait(world, days=1)

    assert [(line["intent"], line["audience"]) for line in world.log("route")[-2:]] == [
        ("dm", "confidential"),
        ("follow_up", "team"),
    ]
    assert [line["seq"] for line in world.log()] == list(range(1, len(world.log()) + 1))
    assert sum(row["calls"] for row in stored_spend(world.workspace.journal, "day", date.min, date.max)) == len(
        world.log("model")
    )
    assert (world.workspace.root / "graph/tasks/outage.md").read_text().count("It is slow too") == 1


async def test_calls_that_waited_in_format_1_run_under_todays_names_and_nobody_is_asked_again(unstarted):
    """Five wait for Sam's leave to disclose, and two for Linear."""
    world = restore(unstarted, "1-waiting")
    world.clock.move_to(world.clock.now() + timedelta(minutes=50))
    world.model.script = by_event()

    async with world.serving() as relay:
        await until(lambda: sum(line["tool"] == "write_issue" for line in world.log("tool")) == 2)
        waiting = relay.approvals.pending()
        assert len(waiting) == 5
        for approval in waiting:
            await command(world, f"approve {approval.id}", "sam")
        assert not relay.approvals.pending()
        owed = [(each.owner, each.what, f"{each.due:%d %H:%M}") for each in relay.graph.index.commitments()]

    assert len(world.log("approval")) == 5
    assert all(line["ok"] for line in world.log("tool"))
    assert {("dana", "Send the logs", "04 09:31"), ("marcus", "Is it raised?", "04 09:50")} <= set(owed)
    assert [text for text in posted_to(world, MARCUS) if "Is it raised?" in text]
    assert "All fail" in [post for post in world.slack.posts if post.channel == ENGINEERING][-1].readable
    titles, issue = [issue.title for issue in world.linear.issues.values()], world.linear.issues["BG-41"]
    assert (titles.count("Raise the pool"), titles.count("Add an alert")) == (1, 1)
    assert (issue.priority, [label.name for label in issue.labels]) == (1, ["Feature", "Bug"])


async def test_the_follow_ups_of_format_1_each_fire_once_and_keep_their_meaning(unstarted):
    """One was in its turn. The others: a wait after a nudge, a status update and a message held overnight."""
    world = restore(unstarted, "1-waiting")
    world.clock.move_to(world.clock.now() + timedelta(minutes=50))
    world.model.script = by_event(
        owns=[[act("send_message", to=name, task="outage", text="Who owns it?") for name in ("li", "marcus")], SILENT],
        launch=[act("send_message", to="priya", task="outage", text="The launch has slipped."), SILENT],
    )

    async with world.serving() as relay:
        assert [each.id for each in relay.graph.index.commitments()] == IDS
        for hours in (1, 2, 5, 14):
            await wait(world, hours=hours)

    woken = [asked.events[0] for asked in world.model.asked if asked.step == 0]
    rate, nudged, update, held = (event["text"] for event in woken if event["intent"] == "follow_up")
    assert (rate, update) == ("Read the error rate", "Update the status message.")
    assert "You have nudged them" in nudged
    assert "The launch may slip." in held
    assert [len(posted_to(world, user)) for user in (LI, MARCUS, PRIYA)] == [0, 1, 1]
    keys = [line["key"] for line in world.log("accepted") if line["key"].startswith("follow-up:")]
    assert keys[2:] == [f"follow-up:{each}" for each in IDS]


async def carries_on_with_its_incidents(world, start):
    """A half-done turn, an approval, a private incident, a commitment, a change, kept suspects, spend and a log."""
    world.slack.add_channel("C100000005", "incident-4922b0b4", private=True, members=[LI, MARCUS])
    world.clock.move_to(world.clock.now() + timedelta(minutes=5))
    world.model.script = by_event(slow=[SILENT, "Noted."])
    async with start() as relay:
        await world.settled()
        assert not relay.dispatcher.paused
        assert (posted_to(world, MARCUS), [asked.step for asked in world.model.asked]) == (["Noted."], [1])
        assert (await relay.graph.read("outage")).text.count("It is slow too") == 1

        [approval] = relay.approvals.pending()
        await command(world, f"approve {approval.id}", "nora")
        assert world.linear.issues["BG-41"].state.name == "Canceled"

        [private] = relay.graph.private.all
        assert not relay.graph.index.get(private)
        with inside(private):
            assert "The quokka keys are rotated" in (await relay.graph.read(private)).text

        found = relay.evidence.under(["outage"]).finding
        assert [(each.sha[:8], each.subject) for each in found.commits] == [("5762c26c", "Rename a constant")]
        flags = relay.changes.between(world.clock.now() - timedelta(hours=1), world.clock.now())
        assert [each.change for each in found.changes] == flags and flags[0].summary == "signature-header-v2 turned on"

        await wait(world, hours=2)
        woken = [asked.events[0] for asked in world.model.asked if asked.events[0]["intent"] == "follow_up"]
        assert sum("Send the logs" in event["text"] for event in woken) == 1
        assert not relay.journal.jobs("parked") and not world.log("problem")
        spent = stored_spend(relay.journal.location, "day", date.min, date.max)
    assert sum(row["calls"] for row in spent) == len(world.log("model"))
    assert [line["seq"] for line in world.log()] == list(range(1, len(world.log()) + 1))


async def test_the_incidents_of_format_1_carry_on(unstarted):
    await carries_on_with_its_incidents(restore(unstarted, "1-incidents"), unstarted.serving)


async def test_the_schema_of_format_1_carries_on_in_a_new_clone_and_pushes_what_the_remote_lacks(unstarted, postgres):
    world, stored, remote = unstarted, FORMATS / "1-postgresql", unstarted.workspace.root.with_name("remote.git")
    postgres.start()
    postgres.run((stored / "dump.sql").read_text())
    git(remote.parent, "init", "--quiet", "--bare", "--initial-branch=main", remote.name)
    git(remote, "fast-import", "--quiet", stdin=(stored / "remote.fast-import").read_bytes())
    git(remote.parent, "clone", "--quiet", remote.name, "clone")
    world.workspace = Workspace(remote.with_name("clone"))
    assert "It is slow too" not in world.git("show", "main:graph/tasks/outage.md")

    @asynccontextmanager
    async def start():
        environment = Environment(world.environment() | {"RELAY_DATABASE_URL": postgres.url})
        async with (replica := Replica(world.workspace, environment, world.clock)).serving("127.0.0.1", 0):
            world.relay = replica.app
            world.deliver_to(replica.url)
            yield replica.app
            await until(lambda: not replica.app.graph.waiting, PATIENCE)

    await carries_on_with_its_incidents(world, start)
    assert git(remote, "show", "main:graph/tasks/outage.md").count(b"It is slow too") == 1
    assert b"quokka" not in git(remote, "log", "--patch").lower()


async def test_a_newer_journal_is_refused(unstarted):
    unstarted.workspace.state.mkdir()
    with closing(sqlite3.connect(unstarted.workspace.journal)) as journal:
        journal.execute("PRAGMA user_version = 99")
    with pytest.raises(RelayError, match="Upgrade Relay"):
        async with unstarted.serving():
            pass


async def test_an_approval_has_the_id_that_format_1_gave_it(world):
    """Or a turn that was killed while asking would, after an upgrade, ask a second time."""
    world.model.script = by_event(close=[act("write_issue", key="BG-41", state="canceled"), SILENT])
    await say(world, SAM, "close it")
    [approval] = world.relay.approvals.pending()
    assert approval.id == hashlib.sha256(f"{approval.origin.id}/tool.1.1.1".encode()).hexdigest()[:8]
