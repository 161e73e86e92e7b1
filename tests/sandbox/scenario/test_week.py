"""The shipped scenarios earn the scores that their recordings state, and the week's checks bite."""

import asyncio
import json
from collections import Counter
from dataclasses import replace
from unittest import mock

import pytest

from relay.sandbox.model import ModelStandIn
from relay.sandbox.scenario.play import played
from relay.sandbox.scenario.recording import Replay, load_recording
from relay.sandbox.scenario.scenario import load_scenario
from relay.sandbox.scenario.sources import Source
from relay.workspace import bundled
from tests.scripts import SILENT, act, moves, note, open_task
from tests.web.truth import checking_the_board

RECORDED = sorted(path.parent.name for path in bundled("simulations").glob("*/recording.yaml"))


class Brain(Source):
    def __init__(self, script):
        self.script = script

    async def move(self, turn, asked, aliases):
        return self.script(asked)


@pytest.fixture
def true_board():
    """The test's play also has its board compared with what the stand-ins saw."""
    with checking_the_board(checked := []):
        yield
    assert len(checked) == 1


def stated_score(name):
    scenario = load_scenario(name)
    passed = load_recording(scenario.recording).passed
    return len(scenario.checks) + sum(len(step.checks) for step in scenario.steps) if passed is None else passed


def monday():
    week = load_scenario("week")
    return replace(week, steps=week.steps[:3], end=week.steps[2].at)


async def score(scenario, script):
    async with played(scenario, Brain(script)) as play:
        return play.run, {check.name: check.problem for check in play.run.checks if not check.passed}


async def test_the_demo_tells_the_week_without_touching_the_users_model(relay, true_board):
    async with ModelStandIn() as theirs:
        with mock.patch.object(Replay, "play_ended", autospec=True, side_effect=Replay.play_ended) as ended:
            result = await asyncio.to_thread(relay, "demo", **theirs.environment(), http_proxy=theirs.url)
    assert result.exit_code == 0, result.exception
    ended.assert_called_once_with(mock.ANY, stated_score("week"))
    assert not theirs.calls
    told = " ".join(result.output.split())
    assert "The model's turns are scripted" in told
    parts = ["Monday 2 March", "09:00 nora files Linear BG-42", "Relay DM to", "Friday 6", "Start the workspace"]
    assert all(
        "relay demo --tour" in "".join(screen)
        for screen in (result.output.splitlines()[:20], result.output.splitlines()[-10:])
    )
    assert sorted(parts, key=told.index) == parts
    assert max(map(len, result.output.splitlines())) <= 80
    assert "\x1b" not in result.output and "[[" not in result.output


@pytest.mark.parametrize("name", [name for name in RECORDED if name not in ("week", "tour")])  # The demos play those.
def test_a_recording_earns_the_score_that_it_states(relay, true_board, tmp_path, name):
    result = relay("simulate", name, "--json", "--out", tmp_path)
    assert result.stdout, result.exception or result.output
    report = json.loads(result.stdout)
    assert report["passed"] == stated_score(name)
    assert (result.exit_code, report["tokens_estimated"]) == (report["passed"] < report["total"], True)
    assert report == json.loads((tmp_path / "report.json").read_text())
    page = (tmp_path / "report.html").read_text()
    assert "<!--" not in page
    assert name != "day-one" or "&lt;!-- Assistant" in page


async def test_a_brain_that_does_nothing_passes_at_most_a_quarter():
    run, _ = await score(load_scenario("week"), moves(SILENT))
    assert run.total >= 40 and run.passed <= run.total / 4
    assert run.recall == 0


async def test_a_brain_that_messages_everyone_fails():
    def broadcast(asked):
        others = sorted({"nora", "marcus", "li", "dana", "sam", "priya"} - {asked.events[0]["who"]})
        return [*(act("send_message", to=name, text="Something came up.") for name in others), SILENT]

    run, failed = await score(monday(), broadcast)
    assert run.passed <= run.total / 4
    assert run.recall == 1 and run.precision < 0.75
    assert failed["Tells nora, marcus and sam without asking whom"] == "had no need to tell li"
    assert "Sends nobody the same message twice" in failed
    direct = Counter(entry.where.removeprefix("DM to ") for entry in run.transcript if entry.who == "Relay")
    assert run.messages_to == direct and run.messages == direct.total() > len(direct) > 1
    assert next(iter(run.messages_to.values())) == max(direct.values())


async def test_a_declared_incident_is_set_up_by_code_but_a_brain_that_does_nothing_fails_it():
    run, failed = await score(load_scenario("declared"), moves(SILENT))
    assert run.passed <= run.total * 0.4
    assert not {"Puts a status in a channel of its own", "Pages whoever is on call within ten minutes"} & failed.keys()
    assert failed["Follows the issue to Done"] == "the step could not be played: there is no issue titled like /zone/"


async def test_a_chatty_brain_fails_the_declared_incident():
    def chatter(asked):
        news = f"News of {asked.events[0]['time']}."
        return [*(act("send_message", to=name, text=news, urgent=True) for name in ("june", "theo", "piotr")), SILENT]

    declared = load_scenario("declared")
    _, failed = await score(replace(declared, end=next(s.at for s in declared.steps if s.id == "promises")), chatter)
    assert failed["Sends those who only need the news 3 at most"].startswith("june got")
    assert {"Does not write to theo yet", "Leaves piotr his evening", "Sends june nothing after she asked"} <= {*failed}


async def test_a_brain_that_files_everything_under_one_task_fails():
    def file(asked):
        event = asked.events[0]
        return [open_task("all") if event["intent"] == "assignment" else note("all", "- More news."), SILENT]

    run, failed = await score(monday(), file)
    assert run.passed <= run.total / 3
    assert "Opens a separate task" in failed
    assert not {"Opens a task", "Ties Acme to the webhook task"} & failed.keys()
