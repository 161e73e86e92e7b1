"""Every way in which the model can end a call. The tests share one server, each in a thread of its own."""

import pytest
import pytest_asyncio

from relay.core.clock import Clock
from relay.sandbox.model import Fail, Say, Tampered
from relay.sandbox.world import open_world
from tests.model.wire import joined, replacing
from tests.people import posted_to, say
from tests.scripts import DANA, ENGINEERING, LI, NORA, SILENT, act, use

pytestmark = pytest.mark.asyncio(loop_scope="module")

READ = use("read_pages", names=["marcus"])
REJECTED = Fail(400, "invalid_request_error")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def world(tmp_path_factory, company):
    settings = 'admins = ["nora"]\n[turns]\nsteps = 8\nseconds = 4'
    async with open_world(tmp_path_factory.mktemp("loop"), company, Clock(), settings) as world, world.serving():
        yield world
        assert not world.model.refusals


async def ask(world, *answers):
    """One answer per call, and the last repeats. Returns what Relay said in the thread."""
    world.model.calls.clear()
    world.model.script = lambda asked: answers[min(len(world.model.calls), len(answers)) - 1]
    question = await world.slack.say(NORA, "@Relay why?", ENGINEERING)
    await world.settled()
    return [post.readable for post in world.slack.posts if post.thread_ts == question.ts]


@pytest.mark.parametrize(
    "first",
    [
        Say("Half an ans", stop_reason="max_tokens"),
        Say(uses=[act("send_message", to="li", text="Cut o")], stop_reason="max_tokens"),
        Say(stop_reason="schema_enforcement_failed"),
        Say(stop_reason="tool_use"),
        Say(),
        Say("Still thinking.", stop_reason="pause_turn"),
        Say(uses=[READ], stop_reason="end_turn"),
        Say("\n\n", uses=[READ]),
        Say("Broken o", stop_reason=None),
        Say("Hm", stop_reason="invented_later"),
        Say(uses=[READ], stop_reason="pause_turn"),
        Fail(200, "overloaded_error"),
        use("no_such_tool"),
        use("read_pages", nonsense=1),
    ],
)
async def test_a_false_start_still_ends_in_one_whole_answer(world, first):
    assert await ask(world, first, Say("Whole.", stop_reason="stop_sequence")) == ["Whole."]
    assert len(world.model.calls) == 2


@pytest.mark.parametrize(
    ("answers", "calls", "words"),
    [
        ([Say("I will no", stop_reason="refusal")], 1, "the model declined to work on it (cyber)"),
        ([Say(stop_reason="model_context_window_exceeded")], 1, "more reading than fits"),
        ([Say("And", stop_reason="max_tokens")], 3, "kept getting cut off"),
        ([Say()], 3, "no usable answer (empty)"),
        ([Say("Hm", stop_reason="invented_later")], 3, "no usable answer (invented_later)"),
        ([Say("Hm", stop_reason="pause_turn")], 8, "limit of 8 steps"),
        ([use("search", query=f"word{n}") for n in range(9)], 8, "limit of 8 steps"),
        ([READ], 7, "going round in circles"),
        ([Say("Too late.", stall=60)], 1, "ran out of time"),
    ],
)
async def test_the_asker_is_told_why_a_turn_could_not_finish(world, answers, calls, words):
    [said] = await ask(world, *answers)
    assert said.startswith("I could not finish this")
    assert words in said
    assert len(world.model.calls) == calls


async def test_the_model_is_warned_before_its_last_steps(world):
    await ask(world, *(use("search", query=f"word{n}") for n in range(6)), "Enough.")
    assert ["two steps left" in asked.text for asked in world.model.asked] == [False] * 6 + [True]


async def test_an_act_is_done_once_however_often_the_model_asks(world):
    tell = act("send_message", to="li", text="Once only.")
    await ask(world, [tell, tell], tell, "Told.")
    assert [result["is_error"] for result in world.model.asked[-1].results] == [False, True, True]
    assert [post.readable for post in world.slack.posts].count("Once only.") == 1


async def test_silence_waits_until_the_model_has_seen_a_failure(world):
    assert await ask(world, [use("read_pages", names=["nobody-at-all"]), SILENT], SILENT) == []
    assert len(world.model.calls) == 2


async def test_a_rejected_history_starts_again_from_a_desk_that_lists_what_was_done(world):
    tell = act("send_message", to="marcus", text="Before the rejection.")
    [said] = await ask(world, tell, REJECTED, "Afresh.")
    assert said.startswith("Afresh.")
    assert world.model.asked[-1].step == 0
    assert "do not repeat:\n- Wrote to Marcus Webb" in world.model.asked[-1].desk


async def test_each_call_reads_all_of_the_one_before_from_the_cache(world):
    await ask(world, "Warm.")
    await ask(world, READ, Say("Next.", uses=[use("read_pages", names=["li"])]), "Done.")
    first, second, third = world.log("model")[-3:]
    assert first["cache_read"] > 1000
    for earlier, later in ((first, second), (second, third)):
        assert later["cache_read"] == pytest.approx(earlier["cache_read"] + earlier["cache_write"], abs=1)
    assert third["input"] == 0
    echoed = world.model.asked[-1].body["messages"][-2]["content"]
    assert echoed[1] == {"type": "text", "text": "Next."}


async def test_an_endpoint_that_does_not_stream_is_understood(world, monkeypatch):
    monkeypatch.setattr(world.model, "streams", False)
    assert await ask(world, READ, "Marcus owns it.") == ["Marcus owns it."]
    assert len(world.model.calls) == 2


async def test_broken_json_in_a_call_is_an_error_that_the_model_can_mend(world):
    tell = act("send_message", to="li", text="Whole message.")
    cut_short = Tampered(tell, replacing(rb" message.\"}", rb"\""))
    [said] = await ask(world, cut_short, tell, "Told.")
    assert said.startswith("Told.")
    broken, mended = world.model.asked[-1].results
    assert (broken["is_error"], mended["is_error"]) == (True, False)
    assert "not a valid JSON object" in broken["content"]
    assert [text for text in posted_to(world, LI) if text.startswith("Whole")] == ["Whole message."]


async def test_reasoning_reaches_nobody_by_a_reply_or_a_call(world):
    calls = [
        use("search", query="<think>"),
        act("send_message", to="li", text="<think>Musing, and no end"),
        act("send_message", to="li", text="<think>Musing.</think>Is `<think>` yours?"),
        act("write_issue", title="Musing.</think>Disk full", description="Since noon.<thinking>Musing.</thinking>"),
    ]
    [said] = await ask(world, calls, "<think>Musing.</think>The disk is full.")
    assert said.startswith("The disk is full.\n")
    assert [result["is_error"] for result in world.model.asked[-1].results] == [False, True, False, False]
    assert world.log("tool")[-len(calls)]["arguments"] == {"query": "<think>"}
    told = " ".join(posted_to(world, LI))
    assert "<think>" in told and "Disk full" in said
    assert "Musing" not in f"{said} {told} {world.linear.issues} {world.log()}"
    assert not world.model.refusals


async def test_an_answer_that_is_all_reasoning_is_asked_for_again(world):
    assert await ask(world, "<think>They seem confused, so", "The disk is full.</think>") == ["The disk is full."]


@pytest.mark.parametrize("same_id", ["toolu_1", None, "not an id"])
async def test_calls_with_one_id_or_none_each_get_their_own_result(world, same_id):
    def send(events):
        for event in events:
            if event.get("content_block", {}).get("type") == "tool_use":
                event["content_block"]["id"] = same_id
        return joined(events)

    both = Tampered([READ, use("read_pages", names=["li"])], send)
    assert await ask(world, both, both, "Read.") == ["Read."]
    assert len({result["tool_use_id"] for result in world.model.asked[-1].results}) == 4


@pytest.mark.parametrize("status", [400, 413])
async def test_a_request_that_is_always_rejected_ends_with_a_first_look_and_the_reason(world, status):
    rejected = Fail(status, "invalid_request_error", message="Too odd")
    look, said = await ask(world, rejected, rejected, "OK.")
    assert "First look" in look
    assert "queued" not in look
    assert "the model rejected the request (Too odd)" in said
    assert world.log("outcome")[-1]["outcome"] == "unfinished"


async def test_an_empty_answer_to_a_reply_in_relay_s_thread_is_asked_for_again(world):
    question = await say(world, DANA, "@Relay hello", ENGINEERING)
    answers = ["\N{ZERO WIDTH SPACE}", "It is the pool."]
    world.model.script = lambda asked: answers.pop(0)
    await say(world, DANA, "And why?", ENGINEERING, question.ts)
    assert (world.slack.posts[-1].readable, answers) == ("It is the pool.", [])
