import asyncio
import time

import aiohttp
import orjson
import pytest

from relay.core import limits
from relay.core.errors import RelayError, Transient
from relay.core.events import Intent
from relay.core.messages import ActKey, ApprovalRequest, Outgoing
from relay.sandbox.slack.delivery import Delivery, signed_headers
from relay.sandbox.standin import Fault

DM = {"type": "message", "channel": "D0ANA", "channel_type": "im", "user": "U0ANA", "ts": "17.000100", "text": "hi"}


def callback(event):
    return orjson.dumps({"type": "event_callback", "event": event})


async def send(slack, body, headers=None):
    headers = signed_headers(body) if headers is None else headers
    async with aiohttp.ClientSession() as session, session.post(slack.events_url, data=body, headers=headers) as reply:
        return reply.status, await reply.text()


async def test_an_event_is_stored_with_no_api_call_even_if_never_started(slack, connect, inbox, monkeypatch):
    monkeypatch.setenv("SLACK_CLIENT_ID", "1.2")
    monkeypatch.setenv("SLACK_CLIENT_SECRET", "secret")
    platform = await connect()
    assert await send(slack, callback(DM)) == (200, "")
    assert slack.calls == []
    assert (await platform.inspect(inbox.last)).text == "hi"


async def test_the_url_challenge_is_echoed(slack, platform):
    status, text = await send(slack, b'{"type": "url_verification", "challenge": "abc"}')
    assert (status, orjson.loads(text)) == (200, {"challenge": "abc"})


async def test_bad_signatures_get_401(slack, platform, inbox):
    body = callback(DM)
    good = signed_headers(body)
    for headers in (
        {},
        signed_headers(b"another body"),
        signed_headers(body, int(time.time()) - 400),
        signed_headers(body, int(time.time()) + 400),
        good | {"X-Slack-Request-Timestamp": "soon"},
        good | {"X-Slack-Request-Timestamp": "9" * 400},
        good | {"X-Slack-Signature": "v0=é"},
    ):
        assert (await send(slack, body, headers))[0] == 401, headers
    assert inbox.events == inbox.ignored == []


async def test_without_a_signing_secret_every_webhook_gets_401(slack, connect):
    await connect(socket_mode=True)
    assert (await send(slack, callback(DM)))[0] == 401


async def test_malformed_bodies_get_400(slack, platform, inbox):
    wrong = [{"text": 7}, {"ts": "soon"}, {"ts": 17.1}, {"ts": "9" * 30}, {"channel": None}, {"channel": "a:b"}]
    wrong += [{"user": []}, {"blocks": "x"}, {"files": [1]}, {"subtype": "message_changed"}, {"type": {}}]
    bodies = [b"", b"{", b"[]", b"{}", b'{"type": 1}', b'{"type": "event_callback"}', b'{"type": "url_verification"}']
    bodies += [b"payload=%7B", b"payload=%FF", b'payload={"type":"block_actions"}', b'{"a":' * 99 + b"1" + b"}" * 99]
    for body in [*bodies, callback("text"), *(callback(DM | fields) for fields in wrong)]:
        assert (await send(slack, body))[0] == 400, body
    assert inbox.events == []


async def test_unknown_but_valid_payloads_get_200_and_a_log_line(slack, platform, inbox):
    bodies = [callback({"type": "emoji_changed"}), b'{"type": "app_rate_limited"}', b'payload={"type":"shortcut"}']
    for body in [*bodies, callback(DM | {"subtype": "channel_topic"})]:
        assert (await send(slack, body))[0] == 200
    assert (len(inbox.ignored), inbox.events) == (4, [])
    assert "emoji_changed" in inbox.ignored[0]


async def test_a_failing_inbox_gets_503(slack, platform, inbox):
    inbox.failures = 1
    assert (await send(slack, callback(DM)))[0] == 503


@pytest.mark.parametrize(("socket_mode", "failure"), [(False, "http_error"), (True, "http_timeout")])
async def test_what_was_not_stored_is_not_acknowledged_and_comes_again(slack, connect, inbox, socket_mode, failure):
    await (await connect(socket_mode)).start()
    inbox.failures, slack.transport.ack_seconds = 1, 0.3
    message = await slack.say("U0ANA", "hi")
    await slack.settled()
    assert slack.deliveries(message)[0].outcomes == [failure, "ok"]
    assert [event.text for event in inbox.events] == ["hi"]


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("SLACK_BOT_TOKEN", "xoxb-wrong"),
        ("SLACK_BOT_TOKEN", "xapp-sandbox"),
        ("SLACK_APP_TOKEN", "xapp-wrong"),
        ("SLACK_APP_TOKEN", "xoxb-sandbox"),
        ("SLACK_API_URL", "not an address"),
    ],
)
async def test_a_wrong_setting_is_named(connect, variable, value):
    platform = await connect(socket_mode=True, **{variable: value})
    with pytest.raises(RelayError, match=variable):
        await platform.start()


async def test_an_address_that_is_not_the_api_is_named(slack, connect):
    with pytest.raises(RelayError, match="SLACK_API_URL"):
        await (await connect(SLACK_API_URL=slack.url)).start()


@pytest.mark.parametrize("method", ["auth.test", "apps.connections.open"])
async def test_start_can_be_tried_again_after_an_outage(slack, connect, inbox, reconnected, method):
    platform = await connect(socket_mode=True)
    slack.faults.append(Fault("down", method))
    with pytest.raises(Transient):
        await platform.start()
    await platform.start()
    await slack.say("U0ANA", "hi")
    assert inbox.last.text == "hi"
    assert not reconnected.is_set()


@pytest.mark.parametrize("warn", [True, False])
async def test_after_a_reconnect_what_was_lost_can_be_caught_up(slack, connect, inbox, clock, reconnected, warn):
    platform = await connect(socket_mode=True)
    await platform.start()
    slack.faults.append(Fault("slow", "apps.connections.open", seconds=0.05))
    await slack.disconnect(warn=warn)
    await slack.say("U0ANA", "lost")
    await asyncio.wait_for(reconnected.wait(), 10)
    await slack.say("U0ANA", "heard")
    assert [event.text for event in inbox.events] == ["heard"]
    assert [event.text for event in await platform.missed(clock.now(), [])] == ["lost", "heard"]


async def test_a_socket_address_that_fails_is_replaced(slack, connect, reconnected, monkeypatch):
    await (await connect(socket_mode=True)).start()
    monkeypatch.setattr(limits, "SERVICE_SECONDS", 0.3)

    def spoil_first_ticket(moment, call):
        if moment == "after" and len(slack.calls_to("apps.connections.open")) == 2:
            slack.transport.tickets.clear()

    slack.observer = spoil_first_ticket
    await slack.disconnect()
    await asyncio.wait_for(reconnected.wait(), 4)
    assert len(slack.calls_to("apps.connections.open")) >= 3


async def test_a_malformed_envelope_is_logged_and_acknowledged(slack, connect, inbox):
    await (await connect(socket_mode=True)).start()
    delivery = Delivery({"type": "event_callback", "event": DM | {"ts": 1}})
    await slack.redeliver(delivery)
    assert delivery.acknowledged
    assert "malformed" in inbox.ignored[0]


async def test_clicks_and_forms_work_over_the_socket(slack, connect, inbox):
    platform = await connect(socket_mode=True)
    await platform.start()
    await platform.post(
        "slack:dm:U0ANA", Outgoing("May I?", approval=ApprovalRequest(id="3f", act="send", draft="a")), ActKey("k")
    )
    await slack.submit(await slack.open_modal("U0ANA", slack.posts[0]), "b")
    await slack.click("U0ANA", slack.posts[0], "Deny")
    assert [event.text for event in inbox.events if event.intent is Intent.COMMAND] == ["edit 3f b", "deny 3f"]
