"""Replays, manual runs and live runs."""

import asyncio
import json

import pytest

from relay.brain import progress, thinking
from relay.brain.desk import gathered
from relay.core.errors import RelayError
from relay.incident.telemetry.survey import Surveyor
from relay.model import watch
from relay.sandbox.model import ModelStandIn
from relay.sandbox.scenario.manual import Manual
from relay.sandbox.scenario.play import played
from relay.sandbox.scenario.recording import Recording, Replay, load_recording
from relay.sandbox.scenario.scenario import load_scenario
from relay.sandbox.scenario.sources import Live
from tests.scripts import until, use

ASKED = "Mon 2026-03-02 09:00 dm on slack:dm:U0LI"


def read(path="backend/bellgrove/config.py", **arguments):
    return {"calls": [{"tool": "read_code", "input": {"path": path, **arguments}}]}


def recording(*moves, event=ASKED):
    return {"made": "scripted", "method": "For a test.", "turns": [{"event": event, "moves": list(moves)}]}


async def play(path, source):
    async with played(load_scenario(str(path)), source) as finished:
        return finished.run


@pytest.mark.parametrize(
    ("recorded", "complaint"),
    [
        (recording(read("gone.py"), {"text": "5"}), "read_code in move 1 now fails"),
        (recording({"text": "5, see BG-39."}), "move 1 cites BG-39, which its input does not hold"),
        (recording(read(end=3), {"text": "5, in config.py:6."}), "the reply in move 2 is now held back"),
        (
            recording({"calls": [{"tool": "send_fax"}]}),
            "out of date: .* the tool `send_fax`.* --model manual",
        ),
        (recording(read(lines="1-9"), {"text": "5"}), "out of date: .* the argument `lines` of `read_code`"),
        (recording(read()), "it runs out after 1 move"),
        (recording({"text": "5"}, {"text": "6"}), "the turn ended after 1 of its 2 moves"),
        (recording({"text": "5"}, event="another"), "it has no turn for this event"),
    ],
)
async def test_a_replay_that_no_longer_fits_fails_loudly(question, recorded, complaint):
    with pytest.raises(RelayError, match=complaint):
        await play(question, Replay(Recording.model_validate(recorded)))


async def test_a_slow_machine_does_not_change_a_replay(question, monkeypatch):
    class Slow(Replay):
        async def move(self, turn, asked, aliases):
            assert "<likely_code>" in asked.desk and "<not_gathered>" not in asked.desk
            await asyncio.sleep(1.3)
            return await super().move(turn, asked, aliases)

    limits = {thinking: "SILENCE_SECONDS", watch: "STALL_SECONDS", progress: "LONG_SECONDS", gathered: "SECONDS"}
    for module, limit in limits.items():
        monkeypatch.setattr(module, limit, 0.8)
    monkeypatch.setattr(Surveyor, "fill", lambda *_: asyncio.sleep(0.5))
    async with played(load_scenario(str(question)), Slow(Recording.model_validate(recording({"text": "5"})))) as done:
        assert [said.text for said in done.transcript.sent] == ["5"]
        assert not done.world.log("first_look", "progress", "waiting")


async def answer(folder, move):
    await until((folder / "request-1.md").exists, 30)
    shell = await asyncio.create_subprocess_exec("sh", folder / "answer.sh", stdin=-1, stdout=-1)
    return (await shell.communicate((move if isinstance(move, str) else json.dumps(move)).encode()))[0].decode()


async def test_a_manual_run_explains_mistakes_resumes_and_replays_with_its_failures(question, tmp_path, monkeypatch):
    monkeypatch.setattr(thinking, "SILENCE_SECONDS", 2)
    monkeypatch.setattr(Manual, "patience", 1)
    later = "  - {id: later, at: Mon 10:00, who: sam, text: Tell Marcus more.}\n"
    question.write_text(question.read_text() + later)
    out = tmp_path / "out"
    first, second = out / "events/001", out / "events/002"

    def tell(to):
        return {"calls": [{"tool": "send_message", "input": {"to": to, "text": "Hello.", "reason": "Greet"}}]}

    interrupted = asyncio.create_task(play(question, Manual(out)))
    assert "It is not JSON" in await answer(first, "five")
    assert "calls.0.tool: Field required" in await answer(first, {"calls": [{"name": "read_code"}]})
    assert (out / "status").read_text() == f"waiting {first}\n"
    await asyncio.sleep(2.1)  # Were the stream not open, Relay would give up on the model and post a first look.
    news = await answer(first, read("gone.py"))
    assert "ERROR from read_code" in news and "How big" not in news
    thread = (await answer(first, tell("marcus"))).split("arrive on ")[1].split()[0].rstrip(".")
    assert "END OF EVENT" in await answer(first, {"text": "It is 5."})
    await answer(second, tell(thread))
    interrupted.cancel()
    await asyncio.wait([interrupted])
    assert (out / "status").read_text().startswith("stopped")
    assert "Gives the size" not in "".join(path.read_text() for path in first.iterdir())
    assert json.loads((first / "request-1.json").read_text())["system"][0]["text"].startswith("You are Relay")

    resumed = asyncio.create_task(play(question, Manual(out, played_by="A test.")))
    assert "END OF EVENT" in await answer(second, {"text": "Done."})
    run, kept = await resumed, load_recording(out / "recording.yaml")
    assert (run.passed, kept.passed, run.messages, kept.made) == (1, 1, 4, "model-played")
    assert kept.turns[0].moves[0].calls[0].fails
    assert kept.turns[1].moves[0].calls[0].input["to"] == "slack:thread:<D0MARCUS 03-02 09:00 no.1>"
    assert (await play(question, Replay(kept))).transcript == run.transcript


async def test_a_live_run_stops_at_its_cap(question):
    async with ModelStandIn(lambda asked: use("search", query=f"page {asked.step}")) as model:
        with pytest.raises(RelayError, match="reaches the cap"):
            await play(question, Live(model.environment(), cap=0.0001))
        assert len(model.calls) == 1


async def test_a_live_run_with_a_wrong_key_says_so_at_once(question):
    async with ModelStandIn() as model:
        with pytest.raises(RelayError, match="check ANTHROPIC_API_KEY"):
            await play(question, Live(model.environment() | {"ANTHROPIC_API_KEY": "wrong-dummy-key"}, cap=1))


async def test_live_runs_give_pass_rates_and_compare_with_an_earlier_report(relay, question, tmp_path):
    question.with_name("question.recording.yaml").write_text(json.dumps(recording({"text": "It is 5."})))
    before = await asyncio.to_thread(relay, "simulate", question, "--out", tmp_path / "before")
    assert before.exit_code == 0 and "1 of 1" in before.stdout

    replies = iter(["It is 5.", "No idea."])
    options = ("--live", "--runs", 2, "--model", "claude-opus-5-6", "--json", "--out", tmp_path / "after")
    async with ModelStandIn(lambda asked: next(replies)) as model:
        earlier = ("--compare", tmp_path / "before/report.json")
        after = await asyncio.to_thread(relay, "simulate", question, *options, *earlier, **model.environment())
    report = json.loads(after.stdout)
    assert (after.exit_code, report["passed"], report["total"], report["made"]) == (1, 0, 1, "live")
    assert report["changes"] == [{"step": "question", "name": "Gives the size", "before": 1, "after": 0.5}]
    assert report["runs"][0]["models"] == ["claude-opus-5-6"]
