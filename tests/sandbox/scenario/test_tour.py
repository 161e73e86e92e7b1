"""The tour in a terminal and with none, on a small story. tests/web/test_playground.py plays the real one."""

import asyncio
import io
import json
import os
import sys

import pytest
from rich.console import Console

from relay.sandbox.model import ModelStandIn
from relay.sandbox.playground.terminal import Terminal
from relay.sandbox.playground.tour import touring
from relay.sandbox.scenario import scenario as scenarios
from relay.sandbox.scenario.recording import Replay, load_recording
from relay.sandbox.scenario.sources import Live

MORE = """\
  - {id: again, at: Mon 10:00, who: li, text: And the retries, checks: [{name: Counts them, expect: says, has: three}]}
settings: {admins: [nora]}
chapters:
  - {title: The pool, until: Mon 09:30, caption: Li asks.}
  - {title: The retries, until: Mon 10:00, caption: Li asks again.}
"""


@pytest.fixture
def story(question):
    question.write_text(question.read_text() + MORE)
    answers = {"09:00": "It is 5.", "10:00": "There are three."}
    turns = [
        {"event": f"Mon 2026-03-02 {at} dm on slack:dm:U0LI", "moves": [{"text": text}]} for at, text in answers.items()
    ]
    recording = {"made": "scripted", "method": "For a test.", "turns": turns}
    question.with_name("question.recording.yaml").write_text(json.dumps(recording))
    return scenarios.load_scenario(str(question))


async def typing(monkeypatch, story, source, *lines):
    """What the terminal shows to someone who types these."""
    keys, tty = os.openpty()
    terminal = Terminal(Console(file=(shown := io.StringIO()), width=80))
    with os.fdopen(keys, "wb", buffering=0) as keyboard, os.fdopen(tty) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        keyboard.write("".join(f"{line}\n" for line in lines).encode())
        async with touring(story, source, terminal) as tour:
            await terminal.converse(tour)
    return " ".join(shown.getvalue().replace("│", "").split())


def in_order(text, *parts):
    rest = text
    for part in parts:
        assert part in rest, (part, text)
        rest = rest.partition(part)[2]


async def test_with_no_terminal_it_plays_through_and_asks_nothing(relay, story, monkeypatch):
    monkeypatch.setattr(scenarios, "load_scenario", {"tour": story}.get)
    result = await asyncio.to_thread(relay, "demo", "--tour")
    assert result.exit_code == 0, result.exception
    in_order(
        " ".join(result.output.split()), "scripted", "1 of 2: The pool", "It is 5.", "There are three.", "relay init"
    )
    assert "Enter" not in result.output and "http" not in result.output


async def test_at_a_terminal_a_visitor_hears_that_no_model_reads_and_cannot_stop_the_story(story, monkeypatch):
    lines = ("marcus: Where is the pool's size set?", "/relay declare", "pause", "nora: pause", "Hello?", "", "")
    shown = await typing(monkeypatch, story, lambda: Replay(load_recording(story.recording)), *lines)
    in_order(
        shown,
        *("It is 5.", "Enter goes on", "DM to marcus", "No model is reading", "config.py", "opens a form"),
        *("Only an admin", "takes your changes back", "That waits", "as it was before", "There are three.", "the end"),
    )
    assert shown.count("It is 5.") == 1 and "queued" not in shown and "not answering" not in shown


async def test_a_story_that_fails_after_a_visit_that_seemed_harmless_is_played_again(story, monkeypatch):
    whole = load_recording(story.recording)
    sources = iter([Replay(whole.model_copy(update={"turns": whole.turns[:1]})), Replay(whole)])
    shown = await typing(monkeypatch, story, lambda: next(sources), "/relay list", "", "")
    in_order(shown, "No incident is open", "as it was before", "There are three.", "the end")


async def test_live_the_model_answers_the_visitor_and_the_tour_says_where_it_left_the_captions(story, monkeypatch):
    async with ModelStandIn(lambda asked: f"You said: {asked.events[0]['text']}") as model:
        live = Live(model.environment(), cap=1)
        shown = await typing(monkeypatch, story, lambda: live, "Who is there?", "pause", "", "")
    in_order(shown, "You said: Who is there?", "You said: And the retries", "Not seen: Counts them.", "the end")
    assert "No model" not in shown and "as it was before" not in shown
