import copy
import time

import aiohttp
import orjson
import pytest

from relay.core.events import Ignored
from relay.platforms.bodies import MalformedBody
from relay.platforms.linear.incoming import events_of
from relay.platforms.linear.webhook import Unverified, verified_payload
from relay.sandbox.standin import Fault, signature


def stamped(payload, hours_ago=0):
    return orjson.dumps({"webhookTimestamp": (time.time() - hours_ago * 3600) * 1000} | payload)


async def send(world, raw, headers=None):
    headers = {"Linear-Signature": signature(world.settings["webhook_secret"], raw)} if headers is None else headers
    async with aiohttp.request("POST", world.linear.webhook_url, data=raw, headers=headers) as response:
        return response.status


COMMENT = {"type": "Comment", "action": "create", "data": {"id": "c1", "issue": {"id": "i1", "identifier": "BG-1"}}}


async def test_a_bad_signature_gets_401(world):
    raw = stamped(COMMENT)
    assert await send(world, raw, {}) == 401
    for wrong in ("", "zz", "é" * 64, signature("another secret", raw), signature("lin_wh_sandbox", raw + b" ")):
        assert await send(world, raw, {"Linear-Signature": wrong}) == 401
    assert not world.accepted


async def test_a_body_as_old_as_the_last_retry_passes_and_an_older_one_gets_401(world):
    assert await send(world, stamped(COMMENT, hours_ago=9)) == 401
    assert await send(world, stamped(COMMENT, hours_ago=7.1)) == 200
    assert list(world.accepted) == ["linear:comment:c1"]


@pytest.mark.parametrize("missing", [{}, {"identifier": None}])
async def test_a_comment_in_the_older_shape_is_handled_on_the_issue_of_its_id(world, missing):
    issue = {"id": world.issue.id, "title": "Webhooks fail"} | missing
    data = {"id": "c1", "body": "@relay any news?", "userId": world.nora.id, "issue": issue}
    assert await send(world, stamped(COMMENT | {"data": data})) == 200
    event = await world.event()
    assert (event.surface, event.former, event.url) == ("linear:issue:BG-42", (), world.issue.url)
    assert (event.intent, event.sender, event.text) == ("mention", "member", "any news?")


async def test_a_malformed_body_gets_400(world):
    wrong = [
        {"type": 3},
        {"webhookTimestamp": "now"},
        {"data": []},
        {"data": {"id": 7}},
        {"data": {"id": "c1", "body": ["x"]}},
        {"actor": "nora"},
        {"createdAt": "0001-01-01T00:00:00+05:00"},
    ]
    for raw in (b"", b"{", b"[]", b"\xff", b"{}", *(stamped(COMMENT | change) for change in wrong)):
        assert await send(world, raw) == 400, raw
    assert not world.accepted


@pytest.mark.parametrize(
    "payload",
    [
        {"type": "Cycle", "action": "create", "data": 1},
        {"type": "Issue", "action": "archive", "data": {}},
        {"type": "Comment", "action": "create", "data": {"id": "c1", "projectUpdateId": "p1"}},
        COMMENT | {"action": "update", "updatedFrom": {"reactionData": []}},
        COMMENT | {"data": COMMENT["data"] | {"body": "@relay, go", "isArtificialAgentSessionRoot": True}},
        {
            "type": "Issue",
            "action": "update",
            "data": {"id": "i", "identifier": "A-1"},
            "updatedFrom": {"sortOrder": 1},
        },
    ],
)
async def test_a_valid_event_of_no_use_gets_200_and_a_reason(world, payload):
    assert await send(world, stamped(payload)) == 200
    assert (len(world.ignored), world.accepted) == (1, {})


async def test_an_event_is_stored_while_the_api_is_down(agent):
    agent.linear.faults.append(Fault("down", times=None))
    await agent.linear.comment(agent.nora, "BG-42", "@relay help")
    assert [delivery.statuses for delivery in agent.linear.deliveries] == [[200], [200]]
    assert agent.accepted and agent.linear.calls == []


@pytest.mark.parametrize("restamp", [False, True])
async def test_a_full_disk_gets_503_and_retries_give_one_event(world, restamp):
    world.linear.webhooks.restamp_retries = restamp
    world.disk_full = True
    await world.linear.comment(world.nora, "BG-42", "@relay help")
    world.disk_full = False
    await world.linear.redeliver()
    await world.linear.redeliver()
    assert world.linear.deliveries[0].statuses == [503] * 4 + [200] * 2
    assert len(await world.events()) == 1


def damaged(payload):
    """The payload with each field in turn missing, null or of another type."""
    for name, value in payload.items():
        yield {other: payload[other] for other in payload if other != name}
        for junk in (None, 1e300, "?", [None], {}):
            yield payload | {name: junk}
        if isinstance(value, dict):
            yield from (payload | {name: inner} for inner in damaged(copy.deepcopy(value)))


async def test_no_damaged_field_is_an_internal_error(agent):
    await agent.linear.create_issue(agent.nora, "BG", "Slow", delegate=agent.linear.relay)
    await agent.linear.update(agent.nora, "BG-43", state="Done", labels=["Bug"], priority=1, assignee=agent.nora)
    await agent.linear.edit_comment(await agent.linear.prompt(agent.nora, "BG-43", "Well?"), "Now?")
    outcomes = set()
    for delivery in agent.linear.deliveries:
        for payload in damaged(orjson.loads(delivery.body)):
            raw = orjson.dumps(payload)
            try:
                outcomes.add(type(events_of(verified_payload(raw, signature("s", raw), "s"))))
            except (MalformedBody, Unverified) as error:
                outcomes.add(type(error))
    assert outcomes == {list, Ignored, MalformedBody, Unverified}
