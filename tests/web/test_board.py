import re

import aiohttp

from tests.scripts import NORA, act, moves
from tests.web.support import TOKEN, VIEWS, get, play_incident, streamed


async def test_an_incident_shows_in_every_view_and_every_link_works(world, client):
    turn = await play_incident(world)

    front = await get(client, "/")
    assert "Webhooks fail at peak" in front and "Lookups block the enqueue." in front
    assert re.search(r"Who owes what.*Marcus Webb.*due <time[^>]*>Mon 2 Mar, 13:00", front, re.DOTALL)
    assert re.search("Can you raise the pool.*is on it", await get(client, "/timeline?task=webhooks"), re.DOTALL)
    assert "No messages on these days" in await get(client, "/timeline?who=li")
    behind = await get(client, f"/turns/{turn}")
    assert all(part in behind for part in ("&lt;event&gt;", "read_code", "Because of create_page", "Committed", "$0."))
    assert f"/turns/{turn}" in await get(client, "/pages/webhooks")
    assert re.search("Linked from.*/pages/webhooks", await get(client, "/pages/marcus"), re.DOTALL)
    assert 'data-from="webhooks" data-to="marcus"' in await get(client, "/graph")
    assert "/pages/webhooks" in await get(client, "/pages?q=enqueue")
    assert "/incidents/webhooks" in await get(client, "/spend")

    pages = [await get(client, path) for path in (*VIEWS, f"/turns/{turn}", "/pages/webhooks")]
    for link in {link for page in pages for link in re.findall(r'(?:href|src)="(/[^"]*)"', page)}:
        await get(client, link.replace("&amp;", "&"))

    for path, status, advice in (
        ("/pages/markus", 404, "the nearest are marcus"),
        ("/turns/nothing", 404, "no such event"),
        ("/timeline?until=soon", 400, "2026-03-04"),
        ("/timeline?until=0001-01-01", 400, "2026-03-04"),
        ("/pages?skip=-1", 400, "number of rows"),
    ):
        assert advice in await get(client, path, status)


async def test_the_token_or_its_cookie_is_needed(world, stranger):
    for path in (*VIEWS, "/turns/0123456789ab"):
        page = await get(stranger, path, 401)
        assert "Sign in" in page and "Marcus Webb" not in page
    await get(stranger, "/", 401, headers={"Authorization": "Bearer wrông"})

    async def sign_in(token, then="/spend"):
        async with stranger.post("/sign-in", data={"token": token, "then": then}, allow_redirects=False) as answer:
            return answer

    refused = await sign_in(TOKEN[:-1])
    assert refused.status == 401 and not refused.cookies
    for elsewhere in ("//example.com", "/\\example.com", "https://example.com", "/\t/example.com"):
        assert (await sign_in(TOKEN, elsewhere)).headers["Location"] == "/"
    admitted = await sign_in(f" {TOKEN}\n")
    [cookie] = admitted.cookies.values()
    assert admitted.headers["Location"] == "/spend"
    assert cookie["httponly"] and cookie["samesite"] == "Lax" and TOKEN not in cookie.value
    await get(stranger, "/", cookies={cookie.key: cookie.value})
    await get(stranger, "/", 401, cookies={cookie.key: f"9{cookie.value}"})
    await get(stranger, "/v1/tasks", 401, cookies={cookie.key: cookie.value})


async def test_without_a_token_nothing_is_shown_and_the_fix_is_named(unstarted):
    async with unstarted.serving() as relay, aiohttp.ClientSession(relay.url) as client:
        for path in (*VIEWS, "/v1", "/v1/tasks", "/v1/openapi.json"):
            for offered in ("Bearer", "Bearer None"):
                answer = str(await get(client, path, 403, headers={"Authorization": offered}))
                assert "set RELAY_API_TOKEN" in answer and len(answer) < 150
        async with client.post("/sign-in", data={"token": ""}) as answer:
            assert answer.status == 403


async def test_no_view_or_stream_shows_a_surface_that_is_confidential_now(world, client):
    async def everything():
        turns = [line["turn"] for line in world.log("route")]
        paths = [*VIEWS, "/v1/decisions", *(f"{root}/turns/{turn}" for turn in turns for root in ("", "/v1"))]
        paths += [f"/v1/decisions?kind={kind}&limit=50" for kind in ("post", "tool", "desk", "approval")]
        return {path: str(await get(client, path)) for path in paths}

    world.model.script = moves(act("write_issue", key="BG-40", state="canceled", reason="layoffs"), "About layoffs")
    world.linear.add_issue(next(iter(world.linear.issues.values())).team, "Old", "", world.linear_users["nora"], 40)
    await world.slack.say(NORA, "Plan the layoffs")
    await world.settled()
    assert len([path for path, text in (await everything()).items() if "layoffs" in text]) >= 7
    assert "Waiting for approval" in (front := await get(client, "/")) and "BG-40" in front

    await world.slack.say(NORA, "confidential: more layoffs")
    await world.settled()
    assert [path for path, text in (await everything()).items() if "layoffs" in text or "BG-40" in text] == []
    lines = streamed(await get(client, f"/v1/turns/{world.log('route')[0]['turn']}"))
    assert lines[-1]["kind"] == "outcome" and all(line["confidential"] for line in lines[1:])
