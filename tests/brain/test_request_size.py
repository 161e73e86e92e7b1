"""A request to the model stays within its stated size, however much is said or read, and the asker is answered."""

import pytest

from relay.core.limits import REQUEST_CHARS
from relay.model.history import json_chars
from tests.people import posted_to, say
from tests.scripts import MARCUS, open_task, until, use

pytestmark = pytest.mark.settings("[budget]\nturn = 100\n")


def largest_request(world):
    return max(json_chars(call.arguments) for call in world.model.calls)


async def test_many_long_messages_are_all_answered_over_several_turns(world):
    await world.relay.dispatcher.set_paused(True)
    for number in range(25):
        await world.slack.say(MARCUS, f"part{number}" + " log line" * 5399)
    await world.settled()
    await world.relay.dispatcher.set_paused(False)
    await until(lambda: not world.relay.dispatcher.jobs(), 120)
    shown = [event["text"] for asked in world.model.asked for event in asked.events]
    assert [text.split()[0] for text in shown] == [f"part{number}" for number in range(25)]
    assert min(map(len, shown)) > 48_000
    assert largest_request(world) < REQUEST_CHARS / 3
    assert posted_to(world, MARCUS) == ["OK."] * len(world.model.calls)


@pytest.mark.parametrize("obeys", [True, False])
async def test_reading_ends_before_the_context_is_full(unstarted, obeys):
    world = unstarted
    for number in range(25):
        page = f"---\ntitle: Long {number}\n---\n" + "Restart the worker, and wait.\n" * 600
        (world.workspace.root / f"graph/runbooks/long-{number}.md").write_text(page)

    def script(asked):
        if obeys and "no room for more reading" in asked.text:
            return open_task() if asked.results[-1]["is_error"] else "What I have."
        return [use("read_pages", names=[f"long-{number}"] * (asked.step + 1)) for number in range(25)]

    world.model.script = script
    async with world.serving():
        await say(world, MARCUS, "Read everything")
    [said] = posted_to(world, MARCUS)
    assert said.startswith("What I have." if obeys else "I could not finish this: it needs more reading")
    assert (world.workspace.root / "graph/tasks/outage.md").exists() is obeys
    assert REQUEST_CHARS / 2 < largest_request(world) < REQUEST_CHARS
    assert not world.model.refusals
