"""The stand-in is only worth testing against if it refuses what Slack refuses."""

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from slack_sdk.errors import SlackApiError
from slack_sdk.signature import SignatureVerifier
from slack_sdk.web.async_client import AsyncWebClient


@pytest.fixture
def client(slack):
    settings = slack.environment()
    return AsyncWebClient(settings["SLACK_BOT_TOKEN"], settings["SLACK_API_URL"])


def section(text):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text}}


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"blocks": [section("x" * 3_001)]}, "invalid_blocks"),
        ({"blocks": [section("")]}, "invalid_blocks"),
        ({"blocks": [section("x")] * 51}, "invalid_blocks"),
        ({"blocks": [section("x" * 3_000)] * 5}, "msg_blocks_too_long"),
        ({"channel": "C0NOPE"}, "channel_not_found"),
        ({"token": "xoxb-wrong"}, "invalid_auth"),
    ],
)
async def test_bad_posts_are_refused(slack, client, arguments, error):
    with pytest.raises(SlackApiError, match=error):
        await client.chat_postMessage(**{"channel": "C0OPS", "text": "x"} | arguments)
    assert slack.posts == []


async def test_long_text_is_split_when_posted_and_refused_as_an_update(slack, client):
    await client.chat_postMessage(channel="U0ANA", text="x" * 4_001)
    assert [len(post.text) for post in slack.posts] == [4_000, 1]
    with pytest.raises(SlackApiError, match="msg_too_long"):
        await client.chat_update(channel="D0ANA", ts=slack.posts[0].ts, text="x" * 4_001)


async def test_metadata_needs_a_plain_type_and_is_returned_only_on_request(client):
    for kind in ("good_type", "bad.type"):
        await client.chat_postMessage(channel="C0OPS", text="x", metadata={"event_type": kind, "event_payload": {}})
    bad, good = (await client.conversations_history(channel="C0OPS", include_all_metadata=True))["messages"]
    assert ("metadata" in bad, "event_payload" in good["metadata"]) == (False, True)
    assert "event_payload" not in (await client.conversations_history(channel="C0OPS"))["messages"][1]["metadata"]


async def test_careless_markup_pings(slack, client):
    await client.chat_postMessage(channel="C0OPS", text="<!channel> @everyone", blocks=[section("@here <@U0ANA|a>")])
    assert slack.pinged(slack.posts[0]) == {"channel", "here", "U0ANA"}


async def test_a_failed_delivery_is_signed_and_retried_three_times(slack):
    verifier, seen = SignatureVerifier(slack.environment()["SLACK_SIGNING_SECRET"]), []

    async def refuse(request):
        signed = verifier.is_valid_request(await request.read(), request.headers)
        seen.append((signed, request.headers.get("X-Slack-Retry-Num"), request.headers.get("X-Slack-Retry-Reason")))
        return web.Response(status=500)

    app = web.Application()
    app.router.add_post("/", refuse)
    async with TestServer(app) as server:
        slack.events_url, slack.transport.retry_delays = str(server.make_url("/")), (0, 0, 0)
        await slack.say("U0ANA", "hi")
        await slack.settled()
    assert seen == [(True, None, None), *((True, number, "http_error") for number in "123")]
    message = await slack.say("U0ANA", "anyone?")
    await slack.settled()
    assert slack.deliveries(message)[0].outcomes == ["connection_failed"] * 4
