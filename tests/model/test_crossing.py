"""Two providers behind one Relay, each of which refuses whatever is the other's."""

import pytest

from benchmarks.wires import ChatReplay, replay
from relay.core import retry
from relay.model import watch
from relay.model.history import Prompt, Rejected, from_user, image_block
from relay.model.model import Model, Tries
from relay.sandbox.chat import ChatStandIn
from relay.sandbox.model import API_KEY, Fail, ModelStandIn, Say
from relay.sandbox.scenario.recording import load_recording
from relay.sandbox.scenario.scenario import load_scenario
from relay.sandbox.slack import SlackFile
from relay.sandbox.standin import Fault
from relay.workspace.config import Config
from relay.workspace.environment import Environment
from tests.people import posted_to, say
from tests.scripts import DANA, INGRESS, MARCUS, act, moves, open_task, use

DOWN = Fail(503, "overloaded_error")
SHOT = SlackFile("graph.png", b"\x89PNG\r\n\x1a\n....", "image/png")
PICTURE = image_block("image/png", "iVBORw0KGgo=")
READ = use("read_code", path=INGRESS, start=23, end=28)


def crossing(first, other):
    return pytest.mark.settings(
        f'[model]\nprovider = "{first}"\nname = "same"\nfallback = "same"\nfallback_provider = "{other}"\n'
        f'second = "critic"\nsecond_provider = "{other}"\n'
    )


@pytest.fixture
async def chat(monkeypatch):
    monkeypatch.setattr(retry, "FIRST_DELAY", 0)
    async with ChatStandIn() as endpoint:
        yield endpoint


def images(asked):
    return sum(block["type"] == "image" for message in asked.body["messages"] for block in message["content"])


@pytest.mark.parametrize(
    "chat_first",
    [
        pytest.param(False, marks=crossing("anthropic", "openai")),
        pytest.param(True, marks=crossing("openai", "anthropic")),
    ],
)
async def test_a_turn_crosses_to_the_other_provider_and_back(unstarted, chat, chat_first):
    world = unstarted
    first, other = (chat, world.model) if chat_first else (world.model, chat)
    opinion = act("second_opinion", task="outage", claim=f"The lookups in {INGRESS}:23-28 block.")
    tell = act("send_message", to="marcus", text="It is down.")
    script = moves([READ, use("read_code", path="gone.py")], [open_task(), tell], opinion, READ, "Marcus knows.")
    first.script = lambda asked: DOWN if asked.step in (1, 3) else script(asked)
    other.script = lambda asked: script(asked) if asked.tools else "It holds.\nVERDICT: AGREED"
    async with world.serving(world.environment() | chat.environment()) as relay:
        await say(world, DANA, f"Webhooks are down, and the key is {API_KEY}", files=[SHOT])
        assert relay.health()["model"] == "ok"

    assert posted_to(world, MARCUS) == ["It is down."]
    [reply] = posted_to(world, DANA)
    assert reply.startswith("Marcus knows.") and "second opinion: agreed" in reply
    assert first.refusals == other.refusals == []
    assert [(asked.body["model"], asked.step) for asked in other.asked] == [("same", 1), ("critic", 0), ("same", 3)]
    for last in (first.asked[-1], other.asked[-1]):
        assert [result["is_error"] for result in last.results[:5]] == [False, True, False, False, False]
        assert images(last) == 1 and API_KEY not in last.text


@crossing("anthropic", "openai")
async def test_a_fallback_that_sees_no_images_and_needs_no_key_stands_in(unstarted, chat, monkeypatch):
    world = unstarted
    monkeypatch.setattr("relay.sandbox.model.API_KEY", "none")
    monkeypatch.setenv("OPENAI_API_KEY", "not-in-the-environment-given-to-relay")
    world.model.faults.append(Fault("down", times=None))
    chat.script = lambda asked: Fail(500, "x", message="image input is not supported") if images(asked) else "Seen."
    async with world.serving(world.environment() | {"OPENAI_BASE_URL": f"{chat.url}/v1"}):
        await say(world, DANA, "Webhooks are down", files=[SHOT])
    assert posted_to(world, DANA) == ["Seen."]
    assert "An image is left out" in chat.asked[-1].text


@crossing("anthropic", "openai")
async def test_a_turn_that_waits_goes_on_with_the_provider_that_an_admin_changes_to(unstarted, chat):
    world = unstarted
    script = moves(act("send_message", to="marcus", text="It is down."), "Marcus knows.")
    world.model.script, chat.script = lambda asked: DOWN if asked.step else script(asked), script
    async with world.serving() as relay:
        assert "OPENAI_API_KEY is not set, so critic cannot be asked." in relay.warnings()
        await say(world, DANA, "Webhooks are down")
    config = world.workspace.config
    config.write_text(config.read_text().replace('"anthropic"\nname = "same"', '"openai"\nname = "house"'))
    async with world.serving(world.slack.environment() | chat.environment()):
        await world.settled()
    assert (posted_to(world, MARCUS), posted_to(world, DANA)[-1][:13]) == (["It is down."], "Marcus knows.")
    assert [(asked.body["model"], asked.step) for asked in chat.asked] == [("house", 1)]


@pytest.fixture
async def pair(chat):
    """A model at Anthropic's stand-in, whose fallback is at `chat`."""
    config = Config.model_validate({"model": {"name": "same", "fallback": "house", "fallback_provider": "openai"}})
    async with ModelStandIn() as messages:
        model = Model(config, Environment(messages.environment() | chat.environment()))
        yield model, messages
        await model.close()


async def test_a_fallback_that_sees_no_images_stands_in_for_as_long_as_a_stall_is_avoided(pair, chat, monkeypatch):
    async def stalled(call, *others, **options):
        monkeypatch.setattr("relay.model.model.watch", watch.watch)
        call.close()
        raise watch.Stalled

    model, messages = pair
    monkeypatch.setattr("relay.model.model.watch", stalled)
    messages.script = lambda asked: DOWN
    chat.script = lambda asked: Fail(400, "x", message="No images") if images(asked) else Say("Seen.")
    prompt, history = Prompt(model="same", effort=None, kernel="", tools=[]), [from_user("Look", PICTURE)]
    assert [(await model.answer(prompt, history, 600, Tries())).text for _ in range(2)] == ["Seen.", "Seen."]
    assert messages.asked == []


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
async def test_no_part_of_a_key_is_kept_from_a_complaint_that_repeats_it(pair, chat, provider):
    model, messages = pair
    prompt = Prompt(model="same", provider=provider, effort=None, kernel="", tools=[])
    messages.script = chat.script = lambda asked: Fail(400, "x", message="." * (302 - len(API_KEY)) + API_KEY)
    with pytest.raises(Rejected, match="redacted") as raised:
        await model.answer(prompt, [from_user("Hi")], 600, Tries(), may_fall_back=False)
    assert API_KEY[:6] not in str(raised.value)


async def test_a_shipped_scenario_replays_through_chat_completions():
    recording, played = load_recording(load_scenario("day-one").recording), await replay("day-one", ChatReplay)
    assert played["checks passed"] == recording.passed
    assert (played["model calls"], played["refused requests"]) == (sum(len(turn.moves) for turn in recording.turns), 0)
