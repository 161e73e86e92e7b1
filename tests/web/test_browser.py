import shutil

import pytest

from relay.sandbox.playground import playground
from tests.scripts import NORA, moves, open_task
from tests.web.support import TOKEN, VIEWS, play_incident

playwright = pytest.importorskip("playwright.async_api", reason="playwright is not installed")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

ODD = '<img src=x onerror="alert(1)"><script>alert(2)</script> [a](javascript:alert(3)) ![b](http://127.0.0.1/b.png)'


async def test_in_a_browser_the_board_signs_in_updates_fits_a_phone_and_keeps_text_as_text(world):
    turn, url, requested, complaints = await play_incident(world, ODD), world.relay.url, [], []
    async with playwright.async_playwright() as driver:
        page = await (await driver.chromium.launch(executable_path=CHROMIUM)).new_page()
        page.set_default_timeout(30_000)
        await page.goto(f"{url}/turns/{turn}")
        page.on("request", lambda request: requested.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        await page.fill("#token", TOKEN)
        await page.click("text=Sign in")
        await page.get_by_text("<script>alert(2)</script>").first.wait_for()
        assert await page.evaluate("document.cookie") == "relay_zone=UTC"

        await page.goto(url)
        world.model.script = moves(open_task("odd", title=ODD, body=f"## Now\n{ODD}{'x' * 300}"), "Opened.")
        await world.slack.say(NORA, ODD)
        await page.locator(".task header", has_text="onerror").wait_for()

        await page.set_viewport_size({"width": 360, "height": 700})
        for path in (*VIEWS, "/pages/odd", "/incidents/odd", "/people/nora", "/reports", "/nowhere", f"/turns/{turn}"):
            await page.goto(url + path)
            assert (
                await page.locator("main :is(img:not([src='/static/icon.svg']), script, [href^=javascript])").count()
                == 0
            ), path
            assert await page.evaluate("document.documentElement.scrollWidth") == 360, path
        ground = "getComputedStyle(document.body).backgroundColor"
        light = await page.evaluate(ground)
        await page.emulate_media(color_scheme="dark")
        assert await page.evaluate(ground) != light
        assert [one for one in complaints if "404" not in one] == []
        assert all(address.startswith(url) for address in requested)

        world.model.script = moves("Glad to help.")
        async with playground(world, live=True) as entrance:
            await page.goto(entrance)
            await page.click("text=Conversations")
            await page.click("nav >> text=Dana")
            await page.fill("#text", "Thanks")
            await page.press("#text", "Enter")
            await page.locator(".message", has_text="Glad to help.").get_by_text("why").click()
            await page.get_by_text("woke Relay").wait_for()
