"""What the server answers to requests that it must not act on."""

import asyncio
import json
import time
from urllib.parse import urlsplit

import aiohttp
import pytest

from relay.core import limits
from relay.sandbox.slack.delivery import signed_headers
from relay.sandbox.standin import signature
from tests.scripts import DANA


def signed(world, path, body):
    if "linear" in path:
        return {"Linear-Signature": signature(world.linear.webhooks.secret, body)}
    return signed_headers(body)


def unknown_event(path):
    if "linear" in path:
        return {"type": "Novelty", "action": "create", "data": {}, "webhookTimestamp": int(time.time() * 1000)}
    return {"type": "event_callback", "event_id": "Ev1", "event": {"type": "novelty"}}


@pytest.mark.parametrize("path", ["/slack/events", "/linear/webhook"])
async def test_each_kind_of_bad_request_gets_its_own_status(world, path):
    valid = json.dumps(unknown_event(path)).encode()
    async with aiohttp.ClientSession(world.relay.url, headers={"Content-Type": "application/json"}) as session:

        async def status(body, signed_body=None):
            async with session.post(path, data=body, headers=signed(world, path, signed_body or body)) as response:
                return response.status

        assert await status(valid, b"something else") == 401
        for malformed in (b"{", b"[]", b'{"a":' * 500 + b"1" + b"}" * 500):
            assert await status(malformed) == 400
        assert not world.log()
        assert await status(valid) == 200
    [line] = world.log()
    assert line["kind"] == "ignored"
    assert "novelty" in line["why"].lower()


async def test_a_sender_that_hangs_up_within_its_body_leaves_no_traceback(world, caplog):
    server = urlsplit(world.relay.url)
    reader, writer = await asyncio.open_connection(server.hostname, server.port)
    writer.write(b"POST /slack/events HTTP/1.1\r\nHost: relay\r\nExpect: 100-continue\r\nContent-Length: 9\r\n\r\n{")
    assert b"100 Continue" in await reader.readline()
    writer.close()
    await world.slack.say(DANA, "A normal one")
    await world.settled()
    assert not [record for record in caplog.records if record.exc_info]


async def test_a_message_past_the_limit_is_refused_in_words_and_costs_no_tokens(world):
    await world.linear.comment(world.linear_users["dana"], "BG-41", "@relay " + "word " * (limits.MESSAGE_CHARS // 4))
    await world.slack.say(DANA, "A normal one")
    await world.settled()
    assert f"at most {limits.MESSAGE_CHARS:,}" in world.linear.posts[0].readable
    assert [asked.events[0]["text"] for asked in world.model.asked] == ["A normal one"]
