"""Chat Completions, through the real SDK, from servers that each bend it in their own way."""

import asyncio
import json
from collections import Counter
from dataclasses import replace
from random import Random

import orjson
import pytest

from relay.core import retry
from relay.core.codec import from_json, to_json
from relay.core.errors import Held
from relay.model import watch
from relay.model.chat_request import Dialect, request_for
from relay.model.history import Answer, Prompt, Rejected, Stop, from_tools, from_user, tool_definition
from relay.model.model import Model, Tries
from relay.sandbox.chat import ChatStandIn, frame
from relay.sandbox.model import Fail, Say, Tampered
from relay.setup.models import examine_models
from relay.workspace.config import Config
from relay.workspace.environment import Environment
from tests.model.wire import mutated, whole
from tests.scripts import use

SEARCH = tool_definition("search", "Finds pages.", {"type": "object"})
PROMPT = Prompt(model="gpt-4o", provider="openai", effort=None, kernel="Be brief. " * 100, tools=[SEARCH])
HISTORY = [from_user("Why?")]
CALLS = Say("Looking.", [use("read_pages", names=["li"]), use("search", query="pool")])
CONFIG = Config.model_validate({"model": {"provider": "openai", "name": "gpt-4o", "max_tokens": 500}})


@pytest.fixture
async def ask(monkeypatch):
    monkeypatch.setattr(retry, "FIRST_DELAY", 0)

    async def ask(move, history=HISTORY, seconds=600, **changes):
        endpoint.script = move if callable(move) else lambda asked: move
        return await model.answer(replace(PROMPT, **changes), history, seconds, Tries())

    async with ChatStandIn() as endpoint:
        model, ask.endpoint = Model(CONFIG, Environment(endpoint.environment())), endpoint
        yield ask
        await model.close()


def joined(events):
    return b"".join(map(frame, events))


def chunks(*deltas, finish="stop", **last):
    events = [{"choices": [{"delta": delta}]} for delta in deltas]
    return Tampered("", lambda _: joined([*events, {"choices": [{"finish_reason": finish}], **last}]))


def call(arguments, name="search", **fields):
    return {"tool_calls": [{"function": {"name": name, "arguments": arguments}, **fields}]}


def refused(message, status=400, code=""):
    return Fail(status, "invalid_request_error", code, message)


def after(answer):
    results = [each.result("No.", error=True) for each in answer.uses]
    return [*HISTORY, answer.message, from_tools(results) if results else from_user("Go on.")]


@pytest.mark.parametrize("streams", [True, False])
async def test_calls_and_reasoning_go_back_as_they_came_and_cached_tokens_cost_less(ask, streams):
    ask.endpoint.streams = streams
    first = await ask(CALLS)
    assert (first.text, [each.arguments for each in first.uses]) == ("Looking.", [{"names": ["li"]}, {"query": "pool"}])
    usage = (await ask("Done.", after(first))).usage
    assert [result["is_error"] for result in ask.endpoint.asked[-1].results] == [True, True]
    assert usage.cache_read == first.usage.input > usage.input > 0
    assert usage.cost == pytest.approx((usage.input * 2.5 + usage.cache_read * 1.25 + usage.output * 10) / 1e6)

    unpriced = (await ask("Done.", after(first), model="/models/house:8b.gguf")).usage
    assert unpriced.cost is None and unpriced.counted > 0
    own, other = (each.arguments["messages"][2] for each in ask.endpoint.calls[1:])
    assert [each["id"] for each in own["tool_calls"]] == [each.id for each in first.uses]
    assert "reasoning_details" in own and "reasoning_details" not in other


async def test_each_way_to_send_calls_or_end_an_answer_is_understood(ask):
    one, two = '{"query": "a"}', '{"query": "b"}'
    cases = [
        (chunks(call(one, index=0, id="x"), call(two, index=0, id="y")), Stop.CALLS, "ab"),
        (chunks(call(one, id="x"), call(two, id="y")), Stop.CALLS, "ab"),
        (chunks(call(one, index=0), call(two, index=1)), Stop.CALLS, "ab"),
        (chunks(call(one[:5], index=0, id="x"), call(one[5:], index=0, id="x")), Stop.CALLS, "a"),
        (chunks(call(one), call(two)), Stop.CALLS, "ab"),
        (chunks(call(one, index=0, id=""), call("", index=0), call(two, None, index=0)), Stop.CALLS, "ab"),
        (chunks(call("", index=0, id="x"), call(one[:5], None), call(one[5:], None)), Stop.CALLS, "a"),
        (chunks(call("{", id="x"), call(two, id="y"), call(one[1:], None, id="x")), Stop.CALLS, "ab"),
        (chunks(call(one[:5]), call(one[5:])), Stop.CALLS, "a"),
        (chunks(call("", "sea", index=0), call("", "rch", index=0), call(one, None, index=0)), Stop.CALLS, "a"),
        (chunks(call({"query": "a"}), call("", None)), Stop.CALLS, "a"),
        (chunks(call(one[:-3]), finish="tool_calls"), Stop.CALLS, "?"),
        (chunks(call(one), finish="tool_calls", usage={"completion_tokens": 500}), Stop.CUT_OFF, "a"),
        (chunks(call(one), finish="length"), Stop.CUT_OFF, "a"),
        (chunks({"reasoning_content": "Hm."}, {"reasoning": "Hm."}), Stop.EMPTY, ""),
        (chunks({"content": [{"type": "text", "text": "Hi."}]}), Stop.REPLY, ""),
        (chunks({"content": "It logs `<tool_call>` twice."}), Stop.REPLY, ""),
        (chunks({"content": 'Sure.\n<tool_call>\n{"name": "search"'}), Stop.MISFIT, ""),
        (chunks({"content": '```json\n{"name": "search", "arguments": {}}\n```'}), Stop.MISFIT, ""),
        (Fail(200, "server_error", message="Failed to parse input at pos 12"), Stop.MISFIT, ""),
        (chunks({"content": "<tool_response>\nIt is 5.\n</tool_response>"}), Stop.MISFIT, ""),
        (refused("The model produced output that does not match the expected peg-native format", 500), Stop.MISFIT, ""),
        (chunks({"refusal": "I cannot."}), Stop.REFUSED, ""),
        (Say("Half", stop_reason="refusal"), Stop.REFUSED, ""),
        (refused("The prompt was filtered", code="content_filter"), Stop.REFUSED, ""),
        (refused("Your input was flagged for violence", 403), Stop.REFUSED, ""),
        (chunks({"content": "Half"}, finish="abort"), Stop.UNKNOWN, ""),
    ]
    for number, (move, stop, queries) in enumerate(cases):
        answer = await ask(move)
        found = "".join("?" if each.garbled else each.arguments["query"] for each in answer.uses)
        assert (answer.stop, found) == (stop, queries), number
        assert answer.usage.counted > 0 and all(each.tool == "search" for each in answer.uses), number


async def test_an_id_that_relay_cannot_keep_still_goes_back_unchanged(ask):
    answer = await ask(chunks(call("{}", index=0, id="functions.search:0"), call("{}", index=1)))
    *_, said, first, second = request_for(PROMPT, after(answer), 1, Dialect())["messages"]
    assert [each["id"] for each in said["tool_calls"]] == [first["tool_call_id"], second["tool_call_id"]]
    assert (first["tool_call_id"], len(second["tool_call_id"])) == ("functions.search:0", 9)


@pytest.mark.parametrize(
    ("move", "failure", "words", "calls"),
    [
        (refused("Incorrect API key", 401), Held, "check OPENAI_API_KEY", 1),
        (refused("No such model", 404), Held, "OPENAI_BASE_URL ends in /v1", 1),
        (refused("No endpoints found matching your data policy", 404), Held, "It says: .* data policy", 1),
        (refused("The model `phi-4-multimodal` does not exist.", 404), Held, "does not know", 1),
        (refused("prompt is too long", code="invalid_prompt"), Rejected, "too long", 1),
        (refused("Over the cap", 429, "project_spend_limit_exceeded"), Held, "out of credit", 1),
        (refused("Request too large for gpt-4o on tokens per min (TPM)", 429), Rejected, "too large", 1),
        (refused("You exceeded your quota", 429, "insufficient_quota"), Held, "out of credit", 1),
        (chunks(error={"code": 402, "message": "Insufficient credits"}), Held, "out of credit", 1),
        (refused('"auto" tool choice requires --enable-auto-tool-choice'), Held, "served without tools", 1),
        (refused("tools param requires --jinja flag", 500), Held, "served without tools", 1),
        (refused("Slow down", 429), Held, "unavailable .Slow down", 3),
        (chunks({"content": "Half"}, finish="error"), Held, "failed in mid-answer", 3),
        (Tampered("", whole({"error": {"message": "No upstream"}}), "application/json"), Held, "No upstream", 3),
        (Tampered("", lambda _: b"<html>Sign in</html>", "text/html"), Held, "sent no answer", 3),
        (Say("Half", stop_reason=None), Held, "broke off", 3),
        (refused("Too long", code="context_length_exceeded"), Rejected, "Too long", 1),
        (Fail(200, "server_error", message="Context size has been exceeded."), Rejected, "Context size", 1),
        (refused("image input is not supported", 500), Rejected, "image input", 1),
    ],
)
async def test_a_failure_is_named_and_tried_again_only_if_it_may_pass(ask, move, failure, words, calls):
    with pytest.raises(failure, match=words):
        await ask(move)
    assert len(ask.endpoint.calls) == calls


@pytest.mark.parametrize(
    ("complaint", "accepts"),
    [
        ("Unknown field: max_completion_tokens", lambda body: body.get("max_tokens") == 500),
        ("'max_completion_tokens' is too large: 500", lambda body: not any("max" in key for key in body)),
        ("Extra inputs are not permitted: stream_options", lambda body: "stream_options" not in body),
        ("Function tools with reasoning_effort are not supported", lambda body: body["reasoning_effort"] == "none"),
        ("Unrecognized request argument supplied: reasoning_effort", lambda body: "reasoning_effort" not in body),
        ('think value "high" is not supported for this model', lambda body: "reasoning_effort" not in body),
    ],
)
async def test_what_a_server_refuses_is_learnt_once(ask, complaint, accepts):
    for _ in range(2):
        answer = await ask(lambda asked: "Hi." if accepts(asked.body) else refused(complaint), effort="high")
        assert answer.text == "Hi."
    assert len(ask.endpoint.calls) == 3


@pytest.mark.parametrize(
    "complaint",
    [refused("Unexpected role 'user' after role 'tool'"), refused("conversation roles must alternate user/", 500)],
)
async def test_news_after_a_tools_result_reaches_a_model_that_wants_roles_to_alternate(ask, complaint):
    def roles():
        return [message["role"] for message in ask.endpoint.calls[-1].arguments["messages"]]

    history = [*after(await ask(CALLS)), from_user("It is back.")]
    assert (await ask(lambda asked: complaint if roles()[-2] == "tool" else "Good.", history)).text == "Good."
    assert roles()[-3:] == ["tool", "assistant", "user"] and "It is back." in ask.endpoint.asked[-1].text


def test_what_is_known_of_a_server_needs_no_refusal():
    def sent(host, model, **changes):
        return request_for(replace(PROMPT, effort="low", **changes), HISTORY, 9, Dialect.expected(host, model))

    routed = sent("openrouter.ai", "openai/gpt-5.6")
    assert (routed["provider"], routed["reasoning_effort"]) == ({"require_parameters": True}, "low")
    assert sent("api.openai.com", "gpt-5.6")["reasoning_effort"] == "none"
    assert sent("api.openai.com", "gpt-5.6", tools=[])["reasoning_effort"] == "low"
    assert not sent("api.openai.com", "o3").keys() & {"max_tokens", "provider"}


async def test_a_server_that_ignores_the_limit_is_cut_off_and_then_given_the_older_one(ask):
    async def endless(events):
        while True:
            await asyncio.sleep(0.001)
            yield frame({"choices": [{"delta": {"content": "More. " * 50}}]})

    answer = await ask(Tampered("", endless))
    assert answer.stop is Stop.CUT_OFF and len(answer.text) < 4000
    await ask("Hi.")
    assert ask.endpoint.calls[-1].arguments["max_tokens"] == 500


async def test_with_no_other_model_a_silent_start_is_waited_for(ask, monkeypatch):
    monkeypatch.setattr(watch, "STALL_SECONDS", 0.2)
    assert (await ask(Say("Read it all.", stall=0.6))).text == "Read it all."
    monkeypatch.setattr(watch, "THINKING_SECONDS", 0.3)
    with pytest.raises(watch.Stalled):
        await ask(Say("Never.", stall=60))


async def test_a_silent_start_counts_against_the_turns_time(ask):
    async def slow(asked):
        await asyncio.sleep(3)
        return Say("Too late.", stall=2.7)

    assert (await ask(slow, seconds=3)).stop is Stop.OUT_OF_TIME


async def test_any_mutation_of_a_stream_is_repaired_or_an_outage(ask, monkeypatch):
    monkeypatch.setattr("relay.model.model.QUICK_TRIES", 1)
    outcomes = Counter()
    for seed in range(80):
        try:
            answer = await ask(Tampered(CALLS, mutated(Random(seed), joined)))
        except Held as outage:
            orjson.dumps(str(outage))
            outcomes["outage"] += 1
            continue
        outcomes["answer"] += 1
        assert from_json(Answer, orjson.loads(orjson.dumps(to_json(answer)))) == answer, seed
        assert 0 < answer.usage.counted < 0.1, seed
        assert all(each.arguments in ({}, *(one.arguments for one in CALLS.uses)) for each in answer.uses), seed
        orjson.dumps(request_for(PROMPT, after(answer), 1, Dialect()))
        assert (await ask("Hi.", after(answer), model="another")).text == "Hi.", seed
    assert min(outcomes["answer"], outcomes["outage"]) > 5


@pytest.mark.parametrize(
    ("counted", "statuses"),
    [
        (lambda body: len(json.dumps(body)) // 4, "ok ok ok"),
        (lambda body: len(json.dumps(body["messages"])) // 4, "ok FAIL ok"),
        (lambda body: min(len(json.dumps(body)) // 4, 4096), "ok ok FAIL"),
        (lambda body: None, "ok warn warn"),
    ],
)
async def test_the_doctor_finds_a_server_that_drops_tools_or_text_in_silence(counted, statuses):
    async with ChatStandIn(lambda asked: chunks({"content": "OK"}, usage={"prompt_tokens": counted(asked.body)})) as at:
        findings = [finding async for finding in examine_models(CONFIG, Environment(at.environment()))]
    assert " ".join(finding.status for finding in findings) == statuses


async def test_the_doctor_gets_its_count_from_a_server_that_reads_only_the_older_limit():
    def ollama(asked):
        brief = "max_tokens" in asked.body or not asked.tools
        return chunks({"content": "OK. " * (1 if brief else 99)}, usage={"prompt_tokens": 4096})

    async with ChatStandIn(ollama) as at:
        findings = [finding async for finding in examine_models(CONFIG, Environment(at.environment()))]
    assert [finding.status for finding in findings] == ["ok", "ok", "FAIL"]
