"""An incident on a chat platform that Relay has never heard of, with no Slack at all. The model is scripted."""

import re
from pathlib import Path

import pytest

import relay
from relay.app.connections import Connections
from tests.people import wait
from tests.platforms.second_chat.platform import Parley
from tests.scripts import SILENT, act, by_event, open_task


@pytest.fixture
async def parley(unstarted, monkeypatch):
    world, connect, made = unstarted, Connections.connect, []
    users = {f"p-{person.handle}": (person.name, person.email) for person in world.company.people}

    def with_parley(self, *arguments):
        made.append(Parley(self.inbox, world.clock, users | {"p-new": ("Kit Rowe", "kit@example.com")}))
        self.add_chat(made[0])  # The one line of wiring.
        connect(self, *arguments)

    monkeypatch.setattr(Connections, "connect", with_parley)
    async with world.serving(world.model.environment() | world.linear.environment(False)):
        yield made[0]


async def test_an_incident_runs_on_it(unstarted, parley):
    world = unstarted

    async def say(*arguments):
        await parley.say(*arguments)
        await world.settled()

    def said_in(room):
        return [(thread, text) for where, thread, text in parley.posts.values() if where == room]

    def status(impact):
        return act("incident", task="outage", customers=impact, now="The pool")

    ask = act("send_message", to="marcus", task="outage", text="Can you widen the pool?", urgent=True)
    kept = act("commitment", task="outage", id="C1", state="kept")
    world.model.script = by_event(
        down=[
            open_task(),
            [act("bind_surface", task="outage", surface="#ops"), status("All"), ask],
            "On it, [[dana]].",
        ],
        follow_up=[ask, SILENT],
        widened=[[status("Fine"), kept, act("write_issue", key="BG-41", state="canceled")], "Thanks."],
    )
    await say("p-dana", "@relay Webhooks are down", "ops")
    assert world.model.asked[0].events[0]["who"] == "dana"
    assert "parley_user_id: p-dana" in (await world.relay.graph.read("dana")).text
    assert said_in("ops")[-1][1].startswith("On it, @p-dana.")

    await wait(world, minutes=31)
    [(top, _), (thread, nudge)] = said_in("with-p-marcus")
    assert (top, nudge) == ("", "Can you widen the pool?")

    await say("p-marcus", "It is widened", "with-p-marcus", thread)
    assert [line["task"] for line in world.log("route") if line["text"] == "It is widened"] == ["outage"]
    assert not world.relay.graph.index.commitments()
    assert [text.count("**Customers:** Fine") for thread, text in said_in("ops") if not thread] == [1]

    [(_, request)] = said_in("with-p-nora")
    await say("p-nora", "Hello", "with-p-nora")
    await say("p-nora", request.rpartition("Say: ")[2], "with-p-nora")
    assert world.linear.issues["BG-41"].state.name == "Canceled"
    assert said_in("with-p-nora")[0][1].startswith("**Approved by Nora Hale**")

    await say("p-new", "confidential: a word", "with-p-new")
    assert (world.log("route")[-1]["audience"], world.relay.directory.person("p-new").name) == (
        "confidential",
        "kit-rowe",
    )
    assert not world.log("parked", "failed")
    assert not world.relay.graph.index.problems()


def test_no_core_code_tests_a_platform_s_name():
    root = Path(relay.__file__).parent
    tests_a_name = re.compile(r"""["'](slack|linear|github)(:\S*)?["']""")
    core = (path for path in root.rglob("*.py") if path.relative_to(root).parts[0] not in OWN_THE_NAMES)
    assert {str(path.relative_to(root)) for path in core if tests_a_name.search(path.read_text())} == {
        "graph/pages.py"  # The keys of a person's page, which are its format.
    }


OWN_THE_NAMES = ("platforms", "setup", "sandbox", "app")
