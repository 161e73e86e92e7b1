"""Whatever an endpoint sends, through the real SDK, becomes an answer that can be sent back, or an outage."""

import asyncio
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from random import Random

import orjson
import pytest

from relay.core import retry
from relay.core.codec import from_json, to_json
from relay.core.errors import Held
from relay.model import watch
from relay.model.history import Answer, Prompt, Rejected, from_user
from relay.model.model import Model, Tries
from relay.sandbox.model import Fail, ModelStandIn, Say, Tampered
from relay.sandbox.model_rules import check_request, prefixes
from relay.workspace.config import Config
from relay.workspace.environment import Environment
from tests.model.wire import hanging, joined, lingering, mutated, replacing, whole
from tests.scripts import use

MAIN, FALLBACK = "claude-sonnet-5-6", "claude-opus-5-6"
PROMPT = Prompt(model=MAIN, effort=None, kernel="Be brief. " * 100, tools=[])
HISTORY = [from_user("Why?")]
CALLS = Say("Looking.", [use("read_pages", names=["li"]), use("search", query="pool")])
JSON = "application/json"


class Asking:
    def __init__(self, endpoint, model):
        self.endpoint, self.model, self.silences = endpoint, model, [0]
        self.tries = Tries(self.silences.append)

    async def __call__(self, move, *, may_fall_back=False):
        self.endpoint.script = lambda asked: move if asked.body["model"] == MAIN else "From the fallback."
        return await self.model.answer(PROMPT, HISTORY, 600, self.tries, may_fall_back=may_fall_back)


@pytest.fixture
async def ask(monkeypatch):
    monkeypatch.setattr(retry, "FIRST_DELAY", 0)
    async with ModelStandIn() as endpoint:
        model = Model(Config.model_validate({"model": {"fallback": FALLBACK}}), Environment(endpoint.environment()))
        yield Asking(endpoint, model)
        await model.close()


def check_sent_back(answer):
    content = [block for block in answer.message["content"] if block["type"] != "thinking"]
    results = [{"type": "tool_result", "tool_use_id": call["id"], "content": "OK"} for call in answer.calls]
    body = {"model": MAIN, "max_tokens": 1, "messages": HISTORY}
    signed = {"type": "thinking", "thinking": "", "signature": list(prefixes(body))[-1][0]}
    later = [{"role": "assistant", "content": [signed, *content]}, {"role": "user", "content": results or "Go on."}]
    check_request(orjson.loads(orjson.dumps(body | {"messages": HISTORY + later})))


async def test_any_mutation_of_a_stream_is_repaired_or_an_outage(ask, monkeypatch):
    monkeypatch.setattr("relay.model.model.QUICK_TRIES", 1)
    outcomes = Counter()
    for seed in range(400):
        try:
            answer = await ask(Tampered(CALLS, mutated(Random(seed))))
        except Held as outage:
            orjson.dumps(str(outage))
            outcomes["outage"] += 1
            continue
        outcomes["answer"] += 1
        assert from_json(Answer, orjson.loads(orjson.dumps(to_json(answer)))) == answer, seed
        assert 0 < answer.usage.counted < 0.1, seed
        assert all(call["input"] in ({}, *(one.arguments for one in CALLS.uses)) for call in answer.calls), seed
        check_sent_back(answer)
    assert min(outcomes["answer"], outcomes["outage"]) > 80


@pytest.mark.parametrize(
    "move",
    [
        Tampered("", lambda events: b"<html>Sign in to the proxy</html>", "text/html"),
        Tampered("", lambda events: b""),
        Tampered("", lambda events: b"", JSON),
        Tampered("", lambda events: b"event: message_start\ndata: {\n\n"),
        Tampered("", lambda events: b"event: error\ndata: oops\n\n"),
        Tampered("", lambda events: b"[" * 100_000, JSON),
        Tampered("", whole(None), JSON),
        Tampered("", whole({"error": {"message": "No upstream"}}), JSON),
        Tampered("", whole({"error": {"message": ["\ud83d"], "type": {}}}), JSON, 500),
        Tampered("", whole({"error": {"message": "\ud83d"}}), JSON, 503),
        Tampered("", lambda events: b"", status=204),
        Tampered("", lambda events: b"", status=405),
        Tampered(CALLS, lambda events: joined(events[:-3])),
        Tampered(CALLS, lambda events: joined(events[::-1])),
        Tampered("Hi.", lambda events: joined(each for each in events if each["type"] != "content_block_start")),
    ],
)
async def test_what_is_no_answer_is_tried_again_and_then_goes_to_the_fallback(ask, move):
    assert (await ask(move, may_fall_back=True)).text == "From the fallback."
    assert [asked.body["model"] for asked in ask.endpoint.asked] == [MAIN] * 3 + [FALLBACK]


@pytest.mark.parametrize("status", [400, 413, 422])
async def test_a_rejected_request_is_not_repeated_but_goes_to_the_fallback(ask, status):
    assert (await ask(Fail(status, "invalid_request_error"), may_fall_back=True)).model == FALLBACK
    with pytest.raises(Rejected):
        await ask(Fail(status, "invalid_request_error"))
    assert len(ask.endpoint.calls) == 3


@pytest.mark.parametrize(
    ("model", "complaint", "efforts"),
    [
        (MAIN, "This model does not support the effort parameter.", [True, False, False]),
        (MAIN, "Bad request", [True, False, True, False]),
        ("eu.anthropic.claude-haiku-4-5", "", [False, False]),
    ],
)
async def test_a_model_that_takes_no_effort_is_asked_without(ask, model, complaint, efforts):
    refusal = Fail(400, "invalid_request_error", message=complaint)
    ask.endpoint.script = lambda asked: refusal if "output_config" in asked.body else "Hi."
    prompt = replace(PROMPT, model=model, provider="anthropic", effort="max")
    for _ in range(2):
        answer = await ask.model.answer(prompt, HISTORY, 600, ask.tries)
        assert answer.text == "Hi."
    assert ["output_config" in asked.body for asked in ask.endpoint.asked] == efforts


async def test_a_fallback_that_takes_no_effort_still_answers(ask):
    down, refusal = Fail(404, "not_found"), Fail(400, "invalid_request_error", message="output_config: not permitted")
    ask.endpoint.script = lambda asked: (
        down if asked.body["model"] == MAIN else refusal if "output_config" in asked.body else "Hi."
    )
    answer = await ask.model.answer(replace(PROMPT, effort="high"), HISTORY, 600, ask.tries)
    assert (answer.model, answer.text) == (FALLBACK, "Hi.")


@pytest.mark.parametrize(
    ("move", "text"),
    [
        (Tampered("", whole({"content": None, "stop_reason": "end_turn"}), JSON), ""),
        (Tampered("", whole({"content": "Plain.", "usage": None}), JSON), "Plain."),
        (Tampered("", whole({"content": [None, {"type": "new"}, {"type": "text", "text": "Hi."}]}), JSON), "Hi."),
        (Tampered("", whole({"content": [{"type": "text", "text": "Hi."}], "stop_reason": "end_turn"}), JSON), "Hi."),
        (Tampered("Hi.", replacing(b'"usage"', b'"other"')), "Hi."),
        (Tampered("Hi.", replacing(b'"usage":', b'"usage":null,"other":')), "Hi."),
        (Tampered("Hi.", replacing(b'"text": ""', b'"text": null')), "Hi."),
        (Tampered("Hi.", replacing(b'"end_turn"', b"null")), "Hi."),
        (Tampered("Hi X.", replacing(b"X", rb"\ud83d")), "Hi \N{REPLACEMENT CHARACTER}."),
        (Tampered("Hi.", hanging(-1)), "Hi."),
    ],
)
async def test_an_answer_with_parts_missing_is_used_and_paid_for(ask, move, text):
    answer = await ask(move)
    assert (answer.text, answer.stop_reason, answer.model) == (text, "end_turn", MAIN)
    assert answer.usage.input + answer.usage.cache_write > len(PROMPT.kernel) / 4
    assert answer.usage.counted > 0


async def test_a_character_that_is_split_between_two_pieces_is_joined(ask):
    def send(events):
        halves = [events[5] | {"delta": {"type": "text_delta", "text": half}} for half in "\ud83d\udd25"]
        return joined([*events[:5], *halves, *events[6:]])

    assert (await ask(Tampered("Hi.", send))).text == "\N{FIRE}"


@pytest.mark.parametrize(
    "arguments",
    [
        '{"names": ["li"',
        '{"names": }',
        '{"query": disk full}',
        "[]",
        '{"n": NaN}',
        f'{{"n": {10**30}}}',
        '{"a":' * 99 + "1" + "}" * 99,
    ],
)
async def test_arguments_that_cannot_be_read_are_marked_and_never_half_used(ask, arguments):
    def send(events):
        events[8]["delta"]["partial_json"] = arguments
        return joined(events)

    answer = await ask(Tampered(CALLS, send))
    assert [call["input"] for call in answer.calls] == [{}, {"query": "pool"}]
    assert answer.garbled == [answer.calls[0]["id"]]


@pytest.mark.parametrize(("after", "pings"), [(0, False), (2, False), (8, False), (1, True), (2, True), (8, True)])
async def test_a_stalled_call_is_abandoned_and_the_fallback_is_asked_first_from_then_on(ask, monkeypatch, after, pings):
    monkeypatch.setattr(watch, "STALL_SECONDS", 0.5)
    monkeypatch.setattr(watch, "THINKING_SECONDS", 0.7)
    for _ in range(2):
        assert (await ask(Tampered(CALLS, hanging(after, pings=pings)), may_fall_back=True)).model == FALLBACK
    assert [asked.body["model"] for asked in ask.endpoint.asked] == [MAIN, FALLBACK, FALLBACK]
    assert (max(ask.silences) >= 0.3) is not pings
    assert len(ask.tries.wasted) == (after > 1)


async def test_hidden_thoughts_may_take_longer_than_a_stall(ask, monkeypatch):
    monkeypatch.setattr(watch, "STALL_SECONDS", 0.5)
    assert (await ask(Tampered("Thought through.", lingering(1, after=2)))).text == "Thought through."


async def test_an_answer_that_never_ends_is_cut_off(ask):
    async def send(events):
        yield joined(events[:5])
        while True:
            await asyncio.sleep(0.01)
            yield joined([events[5]])

    assert (await ask(Tampered("More. " * 10_000, send))).stop_reason == "max_tokens"


async def test_waiting_for_one_of_relays_own_threads_is_not_silence(ask):
    await ask.model.load()
    loop = asyncio.get_running_loop()
    loop.set_default_executor(ThreadPoolExecutor(1))
    busy = loop.run_in_executor(None, time.sleep, 1.5)
    assert (await ask("Hi.")).text == "Hi."
    await busy
    assert max(ask.silences) < 0.8
