"""Bedrock and Vertex, through the SDK's own clients, against a loopback endpoint with a fixed token."""

import base64
import struct
import zlib
from functools import partial
from unittest.mock import Mock

import anthropic
import orjson
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from botocore.exceptions import ProfileNotFound, TokenRetrievalError

from relay.core.errors import RelayError
from tests.people import posted_to, say
from tests.scripts import MARCUS

MESSAGE = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude-sonnet-5-6", "content": []}
STREAM = [
    {"type": "message_start", "message": MESSAGE | {"usage": {"input_tokens": 1000, "output_tokens": 1}}},
    {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
    {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Hello."}},
    {"type": "content_block_stop", "index": 0},
    {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 100}},
    {"type": "message_stop"},
]


def server_sent(event):
    return b"event: %b\ndata: %b\n\n" % (event["type"].encode(), orjson.dumps(event))


def aws_frame(event):
    fields = {b":message-type": b"event", b":event-type": b"chunk", b":content-type": b"application/json"}
    headers = b"".join(bytes([len(k)]) + k + struct.pack(">BH", 7, len(v)) + v for k, v in fields.items())
    payload = orjson.dumps({"bytes": base64.b64encode(orjson.dumps(event)).decode()})

    def summed(data):
        return data + struct.pack(">I", zlib.crc32(data))

    return summed(summed(struct.pack(">II", 16 + len(headers) + len(payload), len(headers))) + headers + payload)


VERTEX_PATH = "/projects/acme/locations/here/publishers/anthropic/models/claude-sonnet-5-6:streamRawPredict"


@pytest.mark.parametrize(
    ("provider", "path", "frame"),
    [
        pytest.param(provider, *rest, id=provider, marks=pytest.mark.settings(f'[model]\nprovider = "{provider}"\n'))
        for provider, *rest in (
            ("bedrock", "/model/claude-sonnet-5-6/invoke-with-response-stream", aws_frame),
            ("vertex", VERTEX_PATH, server_sent),
        )
    ],
)
async def test_a_cloud_provider_answers_and_gets_only_its_own_token(unstarted, monkeypatch, provider, path, frame):
    world, requests, cloud = unstarted, [], web.Application()

    async def answer(request):
        requests.append(request.headers)
        return web.Response(body=b"".join(map(frame, STREAM)))

    cloud.router.add_post(path, answer)
    variables = {"AWS_REGION": "here", "CLOUD_ML_REGION": "here", "ANTHROPIC_VERTEX_PROJECT_ID": "acme"}
    for name, value in (variables | {"AWS_BEARER_TOKEN_BEDROCK": "cloud-token"}).items():
        monkeypatch.setenv(name, value)
    # With a token in hand, the SDK does not go looking for Google's credentials.
    vertex = partial(anthropic.AsyncAnthropicVertex, access_token="cloud-token")
    monkeypatch.setattr("relay.model.anthropic.anthropic.AsyncAnthropicVertex", vertex)
    async with TestServer(cloud, host="127.0.0.1") as server:
        endpoint = {f"ANTHROPIC_{provider.upper()}_BASE_URL": str(server.make_url(""))}
        async with world.serving(world.environment() | endpoint):
            await say(world, MARCUS, "hello")

    assert posted_to(world, MARCUS) == ["Hello."]
    assert world.log("model")[0]["cost"] == pytest.approx(0.003)
    [headers] = requests
    assert headers["Authorization"] == "Bearer cloud-token"
    assert "x-api-key" not in headers
    assert not world.model.calls


def failing_bedrock(world, monkeypatch, method, error):
    monkeypatch.setenv("AWS_REGION", "here")
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "cloud-token")
    monkeypatch.setattr(anthropic.AsyncAnthropicBedrock, method, Mock(side_effect=error))
    return world.serving(world.environment() | {"ANTHROPIC_BEDROCK_BASE_URL": world.model.url})


@pytest.mark.settings('[model]\nprovider = "bedrock"\n')
async def test_a_failed_cloud_sign_in_holds_the_event_and_is_named(unstarted, monkeypatch):
    world, expired = unstarted, TokenRetrievalError(provider="sso", error_msg="expired")
    async with failing_bedrock(world, monkeypatch, "_prepare_request", expired) as relay:
        await say(world, MARCUS, "hello")
        assert relay.health()["model"] == f"Signing in to the model's cloud failed: {expired}"
    [look] = posted_to(world, MARCUS)
    assert "First look" in look
    assert str(expired) in look
    assert not world.log("failed", "parked", "outcome")


@pytest.mark.settings('[model]\nprovider = "bedrock"\n')
async def test_a_cloud_profile_that_is_missing_stops_the_start_by_name(unstarted, monkeypatch):
    with pytest.raises(RelayError, match=r"is not set up: .*oncall"):
        async with failing_bedrock(unstarted, monkeypatch, "__init__", ProfileNotFound(profile="oncall")):
            pass
