import json

import aiohttp
import pytest

from relay.core import limits
from relay.web import server

BODY = b" " * (limits.BODY_BYTES + 1)


async def chunks():
    yield BODY


@pytest.mark.parametrize("body", [lambda: BODY, chunks], ids=["declared", "chunked"])
async def test_a_413_is_logged_on_every_route(world, client, caplog, body):
    routes = ["/slack/events", "/linear/webhook", "/v1/events", "/sign-in"]
    for route in routes:
        async with client.post(route, data=body(), headers={"Idempotency-Key": "k"}) as answer:
            assert answer.status == 413
    control = json.loads(world.workspace.control.read_text())
    async with aiohttp.request(
        "POST", control["url"], data=body(), headers={"Authorization": control["token"]}
    ) as answer:
        assert answer.status == 413
    lines, warnings = world.log("ignored"), [record for record in caplog.records if "413" in record.message]
    for route, line, warning in zip([*routes, "/"], lines, warnings, strict=True):
        assert f"sent to {route}, refused with 413" in line["why"]
        assert (warning.levelname, warning.message) == ("WARNING", f"Ignored {line['why']}.")


async def test_a_stranger_can_neither_word_nor_flood_the_log(unstarted, monkeypatch):
    monkeypatch.setattr(server, "REFUSALS_LOGGED", 2)
    async with unstarted.serving(), aiohttp.ClientSession(unstarted.relay.url) as stranger:
        for _ in range(4):
            async with stranger.post("/their-words", data=BODY) as answer:
                assert answer.status == 413
        assert ["an unknown route" in line["why"] for line in unstarted.log("ignored")] == [True, True]
