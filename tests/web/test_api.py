import asyncio
import re

import jsonschema
import pytest
from aiohttp import web
from prometheus_client.parser import text_string_to_metric_families

from relay.core import limits
from relay.platforms.api import api_event
from relay.sandbox.standin import Fault
from relay.web.site import mount_site
from tests.scripts import MARCUS, NORA, Gate, act, moves, until
from tests.web.support import get, play_incident, streamed, submit


async def test_an_event_runs_once_acts_for_real_and_can_be_followed(world, client):
    gate = Gate(act("send_message", to="marcus", text="Version 12 is out."))
    world.model.script = moves(gate, "Noted.")
    sent = await asyncio.gather(*(submit(client, text="Deployed v12", source="deploy") for _ in range(3)))
    assert sorted(status for status, _ in sent) == [200, 200, 202]
    [event] = {receipt["id"] for _, receipt in sent}
    assert (await submit(client, text="Deployed v13", source="deploy"))[0] == 409

    await gate.reached.wait()
    async with client.get(f"/v1/turns/{event}") as stream:
        early = await stream.content.readuntil(b'"desk"')
        gate.opened.set()
        lines = streamed((early + await stream.content.read()).decode())
    assert lines == [line for line in world.log() if line.get("event") == event]
    [route] = world.log("route")
    assert (route["sender"], route["audience"], route["who"]) == ("machine", "team", "api:deploy")
    assert [post.channel for post in world.slack.posts] == [world.slack.dm_channel(MARCUS)]
    assert lines[-2]["text"].startswith("Noted.") and lines[-1]["outcome"] == "replied"

    def resumed(after, status=200):
        return get(client, f"/v1/turns/{event}", status, headers={"Last-Event-ID": str(after)})

    assert streamed(await get(client, f"/v1/turns/{event}")) == lines
    assert re.findall(r"^id: (\d+)", await resumed(lines[-3]["seq"]), re.M) == [str(x["seq"]) for x in lines[-2:]]
    await resumed(lines[-1]["seq"], 204)
    await resumed("soon", 400)


async def test_an_event_can_name_its_task(world, client):
    await play_incident(world)
    await submit(client, text="Deployed the fix", task="[[Webhooks]]")
    await world.settled()
    assert world.log("route")[-1]["task"] == "webhooks"


async def test_bad_input_is_refused_with_its_cause_and_stores_nothing(world, client, stranger):
    for key, body, status, cause in (
        ("", b'{"text": "x"}', 400, "Idempotency-Key"),
        ("k" * 201, b'{"text": "x"}', 400, "Idempotency-Key"),
        ("k", b"text=x", 400, "JSON"),
        ("k", b"\xff", 400, "JSON"),
        ("k", b"[" * 5000, 400, "JSON"),
        ("k", b"[]", 400, "object"),
        ("k", b'{"text": " "}', 400, "text:"),
        ("k", b'{"text": "\\ud800"}', 400, "JSON"),
        ("k", b'{"text": "x", "sender": "member"}', 400, "sender:"),
        ("k", b'{"text": "x", "source": "a:b"}', 400, "source:"),
        ("k", b'{"text": "x", "task": "marcus"}', 404, "not a task"),
        ("k", b'{"text": "%s"}' % (b"x" * (limits.MESSAGE_CHARS + 1)), 400, "50000"),
    ):
        async with client.post("/v1/events", data=body, headers={"Idempotency-Key": key}) as answer:
            assert answer.status == status and cause in (await answer.json())["error"], body[:40]
    for path, status, cause in (
        ("/v1/tasks?limit=0", 400, "limit:"),
        ("/v1/tasks?state=open", 400, "state:"),
        ("/v1/pages?kind=people", 400, "'person'"),
        ("/v1/decisions?before=x", 400, "before:"),
        ("/v1/pages/..%2Frelay.toml", 404, "no page"),
        ("/v1/turns/0123456789ab", 404, "no such event"),
        ("/v1/task", 404, "openapi.json"),
        ("/v1/events", 405, "openapi.json"),
    ):
        assert cause in (await get(client, path, status))["error"]
    assert (await submit(stranger, text="x"))[0] == 401
    assert not world.log("accepted")


async def test_the_document_matches_the_routes_and_their_answers(world, client):
    turn = await play_incident(world)
    document = await get(client, "/v1/openapi.json")
    mount_site(world.relay.sources, world.relay.access, api_event, app := web.Application())
    routes = {(route.method.lower(), route.resource.canonical) for route in app.router.routes()}
    described = {(method, path) for path, methods in document["paths"].items() for method in methods}
    assert described == {route for route in routes if route[1].startswith("/v1")}
    for name in re.findall(r"#/components/schemas/(\w+)", str(document)):
        assert name in document["components"]["schemas"]
    for method, path in described:
        url = path.format(id=turn, name="webhooks")
        async with client.request(method, url, json={"text": "x"}, headers={"Idempotency-Key": "k"}) as answer:
            promised = document["paths"][path][method]["responses"][str(answer.status)]["content"][answer.content_type]
            assert answer.ok
            if "schema" in promised:
                jsonschema.validate(await answer.json(), promised["schema"] | {"components": document["components"]})

    async def walked(path, cursor):
        batch = await get(client, path)
        items = batch["items"]
        while batch["next"]:
            batch = await get(client, f"{path}&{cursor}={batch['next']}")
            items += batch["items"]
        return items

    await world.settled()
    assert await walked("/v1/decisions?limit=7", "before") == world.log()[::-1]
    people = [page["name"] for page in await walked("/v1/pages?kind=person&limit=2", "after")]
    assert people == sorted(person.handle for person in world.company.people)
    [task] = await walked("/v1/tasks?status=open", "after")
    [owed] = task["follow_ups"]
    assert (owed["waiting_for"], owed["note"]) == ("marcus", "Can you raise the pool?")
    schemas = (await get(client, "/v1/openapi.json"))["components"]["schemas"]
    assert list(owed) == list(schemas["FollowUp"]["properties"]) == ["due", "note", "waiting_for"]
    assert "follow_ups" in schemas["Task"]["required"]
    assert await walked("/v1/tasks?status=resolved", "after") == []
    assert "webhooks" in (await get(client, "/v1/pages/marcus"))["backlinks"]


async def test_health_and_metrics_are_open_truthful_and_name_nothing(world, stranger):
    async def metrics():
        text = await get(stranger, "/metrics")
        assert not re.search("nora|marcus|webhooks", text)
        samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
        return {" ".join([sample.name, *sample.labels.values()]): sample.value for sample in samples}

    await play_incident(world)
    assert set((await get(stranger, "/healthz")).values()) == {"ok"}
    numbers, calls = await metrics(), world.log("model")
    assert numbers["relay_turn_seconds_count"] == 1 and numbers["relay_queue_depth"] == 0
    assert numbers["relay_tokens_total output"] == sum(call["output"] for call in calls) > 0
    assert numbers["relay_cost_dollars_total"] == pytest.approx(sum(call["cost"] for call in calls))

    world.model.script = moves("Hello.")
    world.slack.faults.append(Fault("down", "chat.postMessage", times=None))
    await world.slack.say(NORA, "Hello")
    await until(lambda: world.relay.dispatcher.held, 30)
    world.clock.move_to(world.clock.now().replace(minute=1))
    health, numbers = await get(stranger, "/healthz"), await metrics()
    assert (health["status"], health["slack"], health["linear"]) == ("degraded", "failing", "ok")
    assert [numbers[f"relay_{name}"] for name in ("up slack", "queue_depth", "queue_age_seconds")] == [0, 1, 60]
    world.slack.faults.clear()
    await until(lambda: len(world.log("outcome")) == 2, 30)
    assert (await get(stranger, "/healthz"))["status"] == "ok"

    await world.settled()  # Any write that succeeds clears the fault.
    world.relay.journal._database._outage = "The journal /srv/acme cannot be written."
    health = await get(stranger, "/healthz", 503)
    assert health["journal"] == "failing" and "acme" not in str(health)
