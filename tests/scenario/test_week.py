"""The shipped scenarios replay in full, and the week's checks bite."""

import asyncio
import json

from relay.sandbox.model import ModelStandIn
from relay.sandbox.scenario.play import played
from relay.sandbox.scenario.recording import Replay, load_recording
from relay.sandbox.scenario.scenario import load_scenario
from relay.sandbox.scenario.sources import Source
from tests.scripts import SILENT, act, moves, note, open_task


class Brain(Source):
    def __init__(self, script):
        self.script = script

    async def move(self, turn, asked, aliases):
        return self.script(asked)


async def score(script):
    async with played(load_scenario("week"), Brain(script)) as play:
        return play.run, {check.name: check.problem for check in play.run.checks if not check.passed}


async def test_the_demo_tells_the_week_without_touching_the_users_model(relay):
    async with ModelStandIn() as theirs:
        result = await asyncio.to_thread(relay, "demo", **theirs.environment(), http_proxy=theirs.url)
    assert result.exit_code == 0, result.exception
    assert not theirs.calls
    told = " ".join(result.output.split())
    assert "The model's turns are scripted" in told
    parts = ["Monday 2 March", "09:00 nora files Linear BG-42", "Relay DM to", "Friday 6", "Start the workspace"]
    assert sorted(parts, key=told.index) == parts
    assert max(map(len, result.output.splitlines())) <= 80
    assert "\x1b" not in result.output and "[[" not in result.output


async def test_the_recorded_week_passes_and_its_people_react():
    week = load_scenario("week")
    async with played(week, Replay(load_recording(week.recording))) as play:
        run = play.run
        assert play.world.relay.health()["journal"] == "ok"
    assert run.total >= 40 and run.passed >= 0.9 * run.total
    assert "follow_up" in [event.intent for event in run.events]
    assert {"pull-request", "callback-owner", "deploy-answer"} <= {event.step for event in run.events}


def test_day_one_replays_and_reports(relay, tmp_path):
    result = relay("simulate", "day-one", "--json", "--out", tmp_path)
    report = json.loads(result.stdout)
    assert (result.exit_code, report["passed"], report["tokens_estimated"]) == (0, report["total"], True)
    assert report == json.loads((tmp_path / "report.json").read_text())
    page = (tmp_path / "report.html").read_text()
    assert "&lt;!-- Assistant" in page and "<!--" not in page


async def test_a_brain_that_does_nothing_passes_at_most_a_quarter():
    run, _ = await score(moves(SILENT))
    assert run.passed <= run.total / 4
    assert run.recall == 0


async def test_a_brain_that_messages_everyone_fails():
    def broadcast(asked):
        others = sorted({"nora", "marcus", "li", "dana", "sam", "priya"} - {asked.events[0]["who"]})
        return [*(act("send_message", to=name, text="Something came up.") for name in others), SILENT]

    run, failed = await score(broadcast)
    assert run.passed <= run.total / 4
    assert run.recall > 0.9 and run.precision < 0.5
    assert failed["Troubles nobody else for a summary"] == "had no need to tell dana, li, marcus, priya, sam"
    assert "Sends nobody the same message twice" in failed


async def test_a_brain_that_files_everything_under_one_task_fails():
    def file(asked):
        event = asked.events[0]
        return [open_task("all") if event["intent"] == "assignment" else note("all", "- More news."), SILENT]

    run, failed = await score(file)
    assert run.passed <= run.total / 3
    assert {"Opens a separate task", "Opens a separate task for the duplicates"} <= failed.keys()
    assert not {"Opens a task", "Ties Acme to the webhook task"} & failed.keys()
