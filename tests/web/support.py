import json

import aiohttp

from relay.core.sign_in import Identity
from relay.web.access import COOKIE
from tests.scripts import INGRESS, SILENT, act, by_event, open_task, use

TOKEN = "a-long-token-for-the-board"
VIEWS = ("/", "/owed", "/timeline", "/pages", "/pages/marcus", "/graph", "/graph?around=marcus", "/spend", "/reports")


def cookies_of(world, user=None):
    """Of a browser that has signed in as that Slack user, or else with the token."""
    return {COOKIE: world.relay.access.session_for(Identity("slack", user) if user else None)}


def signed_in(world, user=None):
    """`async with signed_in(world, DANA) as dana: await get(dana, "/")`"""
    return aiohttp.ClientSession(world.relay.url, cookies=cookies_of(world, user))


async def get(client, path, status=200, **options):
    async with client.get(path, **options) as answer:
        text = await answer.text()
        assert answer.status == status, (path, text)
        return json.loads(text) if answer.content_type == "application/json" else text


async def submit(client, key="key", **body):
    async with client.post("/v1/events", json=body, headers={"Idempotency-Key": key}) as answer:
        return answer.status, await answer.json()


def streamed(text):
    return [json.loads(row.removeprefix("data: ")) for row in text.splitlines() if row.startswith("data: ")]


async def play_incident(world, text="Webhooks fail"):
    """Gives the turn's id."""
    world.model.script = by_event(
        assignment=[
            [use("read_code", path=INGRESS)],
            [
                open_task("webhooks", title="Webhooks fail at peak", body="## Now\nLookups block the enqueue."),
                act("send_message", to="marcus", task="webhooks", text="Can you raise the pool?", by="4h"),
            ],
            "[[marcus]] is on it.",
        ],
        follow_up=[SILENT],
    )
    await world.linear.create_issue(world.linear_users["nora"], "BG", text, assignee=world.linear.relay)
    await world.settled()
    return world.log("route")[0]["turn"]
