"""Updates for customers: approved by a person, posted as shown, and never twice."""

import json

import pytest

from relay.acts.pages import Pages
from relay.brain.tools.customers import TellCustomers
from relay.core import limits
from relay.core.errors import RelayError, Transient
from relay.core.messages import ActKey
from relay.core.status_page import PublicUpdate
from relay.platforms.statuspage import Statuspage
from relay.sandbox.standin import Fault
from relay.sandbox.statuspage import StatuspageStandIn
from relay.workspace.config import load_config
from tests.people import approval_requests, click, command, results, say
from tests.scripts import DANA, NORA, SILENT, act, by_event, until

TEXT = "Some *webhooks* are late & we're on it: <1% of accounts."


@pytest.fixture
async def page(unstarted):
    task = "---\ntitle: Pool exhausted\nstatus: active\nseverity: sev2\n---\n"
    (unstarted.workspace.root / "graph/tasks/outage.md").write_text(task)
    async with (
        StatuspageStandIn(unstarted.clock) as page,
        unstarted.serving(unstarted.environment() | page.environment()),
    ):
        yield page


def tell(status, text, **more):
    return act("tell_customers", task="outage", status=status, text=text, **more)


async def draft(world, *calls):
    world.model.script = by_event(decision=[SILENT], Draft=[list(calls), SILENT])
    await say(world, DANA, "Draft it")
    return approval_requests(world)


def sent(page):
    return [(update["status"], update["body"]) for update in page.notified]


async def test_each_update_is_approved_posted_as_shown_and_joins_the_same_incident(unstarted, page):
    world, first = unstarted, tell("investigating", TEXT, title="Late webhooks")
    one, twin = await draft(world, first, tell("investigating", f"{TEXT} ", title="Late webhooks"))
    shown = json.dumps(one.blocks)
    assert all(part in shown for part in (TEXT, "Title: Late webhooks", "Status: investigating", "Impact: major"))
    await click(world, DANA, one)
    assert not page.incidents
    await click(world, NORA, one)
    await click(world, NORA, twin)
    assert sent(page) == [("investigating", TEXT)]

    stale, over = await draft(world, tell("monitoring", "A fix is out."), tell("resolved", "Over."))
    await command(world, f"edit {over.blocks[-1]['elements'][0]['value']} All is well.", "nora")
    await click(world, NORA, stale)
    [again] = approval_requests(world)
    assert "resolved: All is well." in json.dumps(again.blocks)
    await click(world, NORA, again, "Deny")
    assert sent(page) == [("investigating", TEXT), ("resolved", "All is well.")]
    [incident] = page.incidents
    assert (incident["name"], incident["impact_override"]) == ("Late webhooks", "major")
    assert "outage" not in json.dumps(incident)
    task = await world.relay.graph.read("outage")
    assert (task.fields["statuspage"], task.section("Timeline").count("Told customers")) == (incident["id"], 2)

    assert not await draft(world, tell("resolved", "Ask [[marcus]]."), tell("resolved", " "))
    assert ["[[link]]" in results(world)[0], "Give the text" in results(world)[1]] == [True, True]


async def test_a_lost_answer_and_a_turn_that_runs_again_post_nothing_twice(unstarted, page, monkeypatch):
    world, write, failures = unstarted, Pages.write, [Transient("The disk is busy.", retry_after=0)]
    monkeypatch.setattr(limits, "WRITE_SECONDS", 0.3)

    async def fail_after_writing(*arguments):
        written = await write(*arguments)
        if failures:
            raise failures.pop()
        return written

    monkeypatch.setattr(Pages, "write", fail_after_writing)
    page.faults += [Fault("drop_answer", "POST incidents"), Fault("drop_request", "PATCH incident")]
    page.faults.append(Fault("drop_answer", "PATCH incident"))
    for call in (tell("resolved", "It was brief.", title="Late webhooks"), tell("identified", "It is back.")):
        [request] = await draft(world, call)
        await click(world, NORA, request)
        await until(lambda: not world.relay.dispatcher.jobs(), 30)
    assert sent(page) == [("resolved", "It was brief."), ("identified", "It is back.")]
    assert (len(page.incidents), approval_requests(world), failures) == (1, [], [])
    assert len(page.calls_to("PATCH incident")) == 2


async def test_the_client_says_what_is_wrong_and_lets_a_newer_update_stand(clock):
    async with StatuspageStandIn(clock) as page:
        for key, page_id, cause in (("no", page.page_id, "API_KEY"), (page.api_key, "no", "PAGE_ID")):
            client = Statuspage(key, page_id, f"{page.url}/v1")
            with pytest.raises(RelayError, match=cause):
                await client.page_name()
            await client.close()
        client = Statuspage(page.api_key, page.page_id, f"{page.url}/v1")
        page.faults.append(Fault("rate_limit", seconds=7))
        with pytest.raises(Transient) as limited:
            await client.page_name()
        assert (limited.value.retry_after, await client.page_name()) == (7, page.name)
        with pytest.raises(RelayError, match="only the incident's id"):
            await client.public_incident("outage", "https://example.com/incidents/a")

        theirs = page.post({"name": "By hand", "body": "Looking."})
        follows = await client.public_incident("outage", theirs["id"])
        update = PublicUpdate(subject="outage", follows=follows, title="T", stage="identified", impact=None, text="A.")
        page.post({"status": "resolved", "body": "Over."}, theirs)
        with pytest.raises(RelayError, match="another update"):
            await client.post_update(update, ActKey("late", repeat=True))
        await client.close()


async def test_the_tool_is_small_is_offered_only_when_set_up_and_cannot_be_allowed(world):
    await say(world, DANA, "Hello")
    assert "tell_customers" not in world.model.asked[-1].tools
    assert len(json.dumps(TellCustomers.definition(), separators=(",", ":"))) <= 450
    world.workspace.config.write_text('[approvals.rules]\ntell_customers = "allow"')
    with pytest.raises(RelayError, match="`tell_customers` can be `ask` or `deny`"):
        load_config(world.workspace.config)
