import io
import shutil
from datetime import timedelta

import aiohttp
import pytest
from rich.console import Console

from relay.sandbox.playground import playground
from relay.sandbox.playground.pages import Story
from relay.sandbox.playground.site import tour_site
from relay.sandbox.playground.terminal import Terminal
from relay.sandbox.playground.tour import touring
from relay.sandbox.scenario.recording import Replay, load_recording
from relay.sandbox.scenario.scenario import load_scenario
from relay.sandbox.scenario.transcript import Said
from tests.scripts import MARCUS, moves
from tests.web.support import get, play_incident
from tests.web.truth import check_the_board

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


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

    said = [Said(at=world.clock.now() + timedelta(days), who="li", where="DM", text=f"Day {days}") for days in (0, 1)]
    story = Story(load_scenario("week"), said, "It is scripted.")
    async with playground(world, live=False, story=story) as entrance, browser(entrance) as client:
        assert "open the link that" in await get(client, "/", 401)
        opening = await get(client, entrance[entrance.index("/enter") :])
        assert (
            opening.index("its beginning") < opening.index("Day 0") < opening.index("Day 1") < opening.rindex("--tour")
        )
        assert "Sign out" not in opening
        assert "composer" not in await get(client, "/conversations")
        assert (await client.post("/conversations", data=thread)).status == 405


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
async def test_in_a_browser_the_tour_reaches_its_end_though_the_visitor_resolves_the_incident_early():
    playwright = pytest.importorskip("playwright.async_api", reason="playwright is not installed")
    scenario, complaints = load_scenario("tour"), []
    terminal = Terminal(Console(file=(printed := io.StringIO()), width=200))
    seen = ("CafesCannotOrder", "src/cutoff.js:4", "Commander: Renata Alves", "Are you stuck?", "can order again")
    seen += ("Contributing factors", "Repeat cause: time zones")

    async def step_in(text):
        await page.fill("#text", text)
        async with page.expect_navigation():
            await page.press("#text", "Enter")
        await page.locator(".working").wait_for(state="detached")
        return await page.inner_text("#visit + ol")

    async def look_at(place):
        await page.click(f".places >> text={place}")
        await page.locator(".back").wait_for()
        text = await page.inner_text("main")
        await page.click("text=Back to the tour")
        await page.wait_for_url("**/tour")
        return text

    async with (
        touring(scenario, lambda: Replay(load_recording(scenario.recording)), terminal) as tour,
        tour_site(tour) as entrance,
        playwright.async_playwright() as driver,
    ):
        page = await (await driver.chromium.launch(executable_path=CHROMIUM)).new_page(reduced_motion="reduce")
        page.set_default_timeout(120_000)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        await page.goto(entrance)
        for number, words in enumerate(seen, 1):
            await page.locator(f"#chapter-{number}", has_text=words).wait_for()
            await page.locator(".working").wait_for(state="detached")
            assert await page.locator(".chart path").count() == (number > 1)
            assert "turns are scripted" in await page.inner_text("aside")
            for width in (360, 1280):
                await page.set_viewport_size({"width": width, "height": 700})
                assert await page.evaluate("document.documentElement.scrollWidth") == width, number
            if number == 1:
                answer = await step_in("<b>Why</b> are orders refused before the cutoff hour?")
                assert all(part in answer for part in ("<b>Why</b>", "No model is reading", "src/cutoff.js"))
            elif number == 3:
                assert not await page.locator(".note").count()  # A question changed nothing, so nothing was replayed.
                assert "Status: Active" in await step_in("/relay status")
                assert "takes your changes back" in await step_in("/relay resolved")
                assert tour.task.record.resolved
            elif number == 4:
                assert not tour.task.record.resolved and "Resolved" not in await look_at("The incident")
            if number < len(seen):
                async with page.expect_navigation():
                    await page.keyboard.press("Enter" if number == 2 else "ArrowRight")
        assert "pass" in await look_at("The post-mortem")
        table = await (await page.request.get(f"{entrance.partition('/enter')[0]}/reports.csv")).text()
        assert ",35,64," in table  # Of the story as it went on, not of the one that was taken back.
        await page.keyboard.press("ArrowLeft")
        await page.locator("#chapter-6").wait_for()
        assert tour.play.run.passed == tour.play.run.total and not complaints
        await check_the_board(tour.play)
    assert all(words in printed.getvalue() for words in seen)
