"""Every kind of act takes the one way out. A new kind fails here until it has a sample and uses the outbox."""

import ast
import asyncio
import inspect
import re
import sys
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from pathlib import Path

import pytest

import relay
from relay.acts import channels, charts, code, messages, operations
from relay.acts.act import Act, Cause, Overtaken, Rehearsed
from relay.core.charts import Chart
from relay.core.errors import RelayError, Transient
from relay.core.events import Audience, Event, Intent, Sender
from relay.core.issues import IssueChange, Tracker
from relay.core.messages import ActKey, Links
from relay.core.platforms import Channels, Chat, Pager, Toolbox
from relay.core.pulls import CodeHost, GitRemote
from relay.core.status_page import PublicUpdate, StatusPage
from relay.engine.turn import Paused, Step
from relay.policy.permits import Proposal
from relay.sandbox.pagerduty import PagerDutyStandIn
from relay.workspace.config import ActKind
from tests.conftest import MONDAY
from tests.github import on_github
from tests.people import command
from tests.scripts import DANA, ENGINEERING, SILENT, Gate, act, moves, until

SECRET = "xoxb-" + "1234567890-1234567890123-abcdefghijklmnopqrstuvwx"
CHANNEL, PULL = f"slack:channel:{ENGINEERING}", "github:pr:bellgrove/bellgrove#1"
EVENT = Event(
    key="k",
    surface=f"slack:dm:{DANA}",
    intent=Intent.DM,
    text="",
    at=MONDAY,
    sender=Sender.MEMBER,
    audience=Audience.TEAM,
)
SAMPLES = [
    messages.Post(surface=CHANNEL, markdown=SECRET),
    messages.Rewrite(surface=CHANNEL, message="1", markdown=SECRET),
    messages.Acknowledge(surface=CHANNEL, event=EVENT),
    messages.ShowProgress(surface=CHANNEL, event=EVENT),
    messages.Dismiss(surface=CHANNEL, event=EVENT),
    charts.PostChart(surface=CHANNEL, chart=Chart(title=SECRET, start=MONDAY, end=MONDAY, onset=MONDAY, curves=[])),
    channels.CreateChannel(chat="slack", name=SECRET, private=False),
    channels.Invite(surface=CHANNEL, user=DANA),
    channels.SetTopic(surface=CHANNEL, topic=SECRET),
    channels.Pin(surface=CHANNEL, message="1"),
    operations.CreateIssue(team=None, title="T", description=SECRET, links=Links.TITLES, change=IssueChange()),
    operations.UpdateIssue(surface="linear:issue:BG-41", issue="BG-41", change=IssueChange(), summary=""),
    operations.RewordIssue(
        issue="BG-41", change=IssueChange(), summary=SECRET, title=SECRET, description=SECRET, links=Links.TITLES
    ),
    operations.Publish(
        update=PublicUpdate(subject="s", follows=None, title=SECRET, stage="resolved", impact=None, text=SECRET)
    ),
    operations.PagePerson(email="a@example.com", text=SECRET, requester=""),
    operations.CallTool(tool="t", arguments={"text": SECRET}),
    code.Review(surface=PULL, head="a", summary=SECRET, remarks=[]),
    code.StartFix(job=EVENT),
    code.Push(commit="a", branch="b"),
    code.OpenDraft(repository="a/b", branch="b", base=None, title="T", body=SECRET),
]
CALLS = {
    messages.Post: [act("send_message", to="marcus", text="Look.", urgent=True)],
    operations.CreateIssue: [act("write_issue", title="T", description="D")],
    operations.UpdateIssue: [act("write_issue", key="BG-41", priority="urgent")],
    operations.RewordIssue: [act("write_issue", key="BG-41", title="T")],
    operations.PagePerson: [act("page_on_call", email="marcus@example.com", text="Down")],
    operations.CallTool: [act("ops__rollback")],
    code.Review: [
        act(
            "review_pull",
            surface=PULL,
            head="a",
            comments=[{"path": "retry.py", "line": 2, "text": "No.", "source": "pool is too small"}],
        )
    ],
    code.StartFix: [act("write_fix", task="webhooks", title="T", brief="B")],
}
"""How the model asks for each kind that it can ask for."""
GUARDS = ("nothing", "shadow mode", "relay ask", "pause", "denial", "correction")
MCP_SERVER = Path(__file__).parents[1] / "platforms/mcp/mcp_server.py"


def every_kind(base=Act):
    return {kind for child in base.__subclasses__() for kind in (child, *every_kind(child))} - {messages.Sign}


def settings(guard):
    kinds = [kind for kind in ActKind if kind not in (ActKind.MESSAGE_OUTSIDER, ActKind.TELL_CUSTOMERS)]
    rules = (f'{kind} = "{"deny" if guard == "denial" else "allow"}"' for kind in kinds)
    return "\n".join(
        [
            '[fix]\nagent = "true"',
            '[[mcp]]\nname = "ops"\ntools = ["rollback"]\ntimeout = 60',
            f'command = ["{sys.executable}", "{MCP_SERVER}"]',
            '[slack]\nshadow = "#planning"' * (guard == "shadow mode"),
            "[approvals.rules]",
            'tell_customers = "deny"' * (guard == "denial"),
            *rules,
        ]
    )


def intercept(monkeypatch, keys):
    """The acts with such a key that reach their service, which then refuses them."""
    reached = []

    def watching(perform):
        async def watched(self, via, key, render):
            if not re.search(keys, key.key):
                return await perform(self, via, key, render)
            reached.append(self)
            raise RelayError("Refused.")

        return watched

    for kind in every_kind():
        monkeypatch.setattr(kind, "perform", watching(kind.perform))
    return reached


@pytest.mark.parametrize("guard", GUARDS)
async def test_every_guard_holds_for_every_kind_of_act(unstarted, monkeypatch, guard):
    assert {type(sample) for sample in SAMPLES} == every_kind()
    world, reached = unstarted, intercept(monkeypatch, r"^sample-\d+$|/tool[.\d]+$")
    async with AsyncExitStack() as stack:
        pagerduty = await stack.enter_async_context(PagerDutyStandIn())
        site = await stack.enter_async_context(on_github(world, settings(guard)))
        paging = {"PAGERDUTY_API_KEY": pagerduty.api_key, "PAGERDUTY_API_URL": pagerduty.url}
        monkeypatch.setattr(site, "environment", lambda plain=site.environment: plain() | paging)
        task = world.workspace.root / "graph/tasks/webhooks.md"
        task.write_text(task.read_text().replace("surfaces: [", f"surfaces: [{CHANNEL}, "))
        world.model.script = moves(SILENT)
        await stack.enter_async_context(site.serving())
        await site.open_pull()
        await world.relay.toolbox.settle(60)

        for number, sample in enumerate(SAMPLES):
            await hand_to_the_outbox(world, sample, f"sample-{number}", guard)
        assert list(map(type, reached)) == (list(map(type, SAMPLES)) if guard == "nothing" else [])
        assert SECRET not in repr(reached)

        for kind, call in ((kind, call) for kind, calls in CALLS.items() for call in calls):
            reached.clear()
            await have_the_model_call(world, call, guard, reached)
            assert list(map(type, reached)) == ([kind] if guard in ("nothing", "pause") else []), call


async def hand_to_the_outbox(world, sample, key, guard):
    def check():
        if guard == "pause":
            raise Paused

    async def overtaken():
        return guard == "correction"

    event = replace(EVENT, surface="terminal:run:1") if guard == "relay ask" else EVENT
    always_asks = sample.kind is ActKind.TELL_CUSTOMERS  # So it stands for an act that has been approved.
    cause = Cause(event, proposal=None if always_asks else Proposal("do it"), overtaken=overtaken)
    held_by = {"shadow mode": Rehearsed, "relay ask": Rehearsed, "pause": Paused, "correction": Overtaken}
    with pytest.raises(
        held_by.get(guard, RelayError), match={"denial": "Not allowed", "nothing": "Refused"}.get(guard)
    ):
        await world.relay.outbox.do(Step(ActKey(key), world.relay.journal.batch(), check), sample, None, cause)


async def have_the_model_call(world, call, guard, reached):
    gate = Gate(call)
    world.model.script = moves(gate, SILENT)

    async def ask():
        if guard == "relay ask":
            return [line async for line in world.relay.converse("Act", "dana", command=False)]
        return await world.slack.say(DANA, "Act")

    asking = asyncio.create_task(ask())
    await until(gate.reached.is_set, 30)
    if guard == "pause":
        await world.relay.dispatcher.set_paused(True)
    if guard == "correction":
        await world.slack.say(DANA, "Wait, no")
    gate.opened.set()
    await asking
    await world.settled()
    if guard == "pause":
        assert not reached
        await command(world, "resume")
    expected = {"shadow mode": "rehearsal", "relay ask": "rehearsal", "denial": "Not allowed", "correction": "Not run"}
    assert expected.get(guard, "Refused") in world.model.asked[-1].results[0]["content"], call


async def test_a_plan_is_stored_before_the_first_try_and_a_retry_follows_it(world, monkeypatch):
    outbox, journal, tried = world.relay.outbox, world.relay.journal, []

    async def perform(self, via, key, render):
        tried.append((self, journal.get("plan", key.key) is not None))
        raise Transient("No answer.")

    for number, sample in enumerate(sample for sample in SAMPLES if sample.needs_plan):
        tried.clear()
        monkeypatch.setattr(type(sample), "perform", perform)
        for repeat, chosen in ((False, sample), (True, replace(sample, surface="slack:channel:CELSEWHERE"))):
            with suppress(Transient, RelayError):
                await outbox.do(Step(ActKey(f"plan-{number}", repeat), journal.batch()), chosen, None, None)
        assert [(one.surface, stored) for one, stored in tried] == [(sample.surface, True)] * (1 + sample.repeatable)


READS = {
    *("start", "close", "inspect", "place", "read", "profile", "find_users", "missed", "download"),
    *("issue", "team_keys", "search_issues", "team_audience", "closes", "changed_by_people"),
    *("audience", "pull", "diff", "on_call", "answered", "tools", "page_name", "public_incident"),
}
MAY_WRITE = ("acts/", "platforms/", "sandbox/")
ARE_GIVEN_NO_SERVICE = ("engine/", "graph/", "code/", "model/")
ALSO_NOUNS = {"page", "call", "review"}
"""A mere reference to one of these is usually a field."""
NAMESAKES = {
    ("brain/tools/mcp.py", "toolbox.call"),  # Only a tool that relay.toml lists as read-only.
    ("app/watched.py", "self._platform.post"),  # It stands in for the platform.
    ("fixer/orders.py", "self.fixes.open_draft"),
    ("web/markup.py", "state.push"),
    ("web/markup.py", "self.core.ruler.push"),
    ("web/obsidian.py", "state.push"),
    ("web/obsidian.py", "parser.inline.ruler.push"),
    ("routing/router.py", "inspected.acknowledge"),
}


def test_nothing_but_an_act_writes_to_a_service():
    protocols = (Chat, Channels, Tracker, CodeHost, GitRemote, Pager, StatusPage, Toolbox)
    methods = {name for one in protocols for name, _ in inspect.getmembers(one, inspect.isfunction) if name[0] != "_"}
    writes, root, uses = methods - READS | {"perform"}, Path(relay.__file__).parent, set()
    for path in root.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        called = {node.func for node in nodes if isinstance(node, ast.Call)}
        for node in nodes:
            if (
                isinstance(node, ast.Attribute)
                and node.attr in writes
                and (node in called or node.attr not in ALSO_NOUNS)
            ):
                uses.add((str(path.relative_to(root)), ast.unparse(node)))

    assert {use.rpartition(".")[2] for path, use in uses if path.startswith("acts/")} == writes
    elsewhere = {(path, use) for path, use in uses if not path.startswith(MAY_WRITE + ARE_GIVEN_NO_SERVICE)}
    assert {(path, use) for path, use in elsewhere if "outbox." not in use} == NAMESAKES
