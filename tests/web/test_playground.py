import aiohttp

from relay.sandbox.playground import playground
from tests.scripts import MARCUS, moves
from tests.web.support import get, play_incident


def browser(entrance):
    return aiohttp.ClientSession(entrance.partition("/enter")[0], cookie_jar=aiohttp.CookieJar(unsafe=True))


async def test_anyone_of_the_company_can_write_in_a_thread_or_an_issue_but_only_when_live(world):
    turn = await play_incident(world)
    world.model.script = moves("Thank you.")
    thread = {"in": world.slack.dm_channel(MARCUS), "as": "marcus", "thread": world.slack.posts[0].ts, "text": "Done"}
    async with playground(world, live=True) as entrance, browser(entrance) as client:
        await get(client, "/enter/wrong", 401)
        assert (await client.post("/conversations", data=thread)).status == 401
        await get(client, entrance[entrance.index("/enter") :])
        assert f"/turns/{turn}" in await get(client, "/conversations?in=BG-42")
        assert (await client.post("/conversations", data=thread | {"as": "li"})).status == 400
        for form in (thread, {"in": "BG-42", "as": "li", "text": "I can help"}):
            assert (await client.post("/conversations", data=form)).ok
            await world.settled()
            assert "Thank you." in await get(client, f"/conversations?in={form['in']}")
    assert [(line["who"], line["task"]) for line in world.log("route")[1:]] == [
        ("marcus", "webhooks"),
        ("li", "webhooks"),
    ]

    async with playground(world, live=False) as entrance, browser(entrance) as client:
        await get(client, entrance[entrance.index("/enter") :])
        assert "composer" not in await get(client, "/conversations")
        assert (await client.post("/conversations", data=thread)).status == 405
