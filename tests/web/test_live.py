"""A page that is edited by hand while a browser has it open."""

import shutil

import pytest

from tests.web.support import TOKEN
from tests.web.test_wiki import save

playwright = pytest.importorskip("playwright.async_api", reason="playwright is not installed")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

TEXT = "---\nseen: 2026-03-01 20:00 UTC\n---\n{}Keep this {}.\n\n- [{}] Ask [[li]]\n\n> [!note]- More\n> Inside\n"
SELECT = "(p) => getSelection().setBaseAndExtent(p.firstChild, 0, p.firstChild, 9)"


async def test_an_open_page_follows_its_file_and_keeps_what_the_reader_is_doing(world):
    await save(world, {"notes/plan": TEXT.format("", "draft", " ")})
    async with playwright.async_playwright() as driver:
        browser = await driver.chromium.launch(executable_path=CHROMIUM)
        headers = {"Authorization": f"Bearer {TOKEN}"}
        page = await browser.new_page(timezone_id="Asia/Calcutta", extra_http_headers=headers)
        page.set_default_timeout(30_000)
        errors = []
        page.on("pageerror", errors.append)

        async def shows(text, within="main"):
            # As when the reader comes back to the tab, which spares the wait for the next look.
            await page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
            await page.locator(within, has_text=text).wait_for()

        await page.goto(f"{world.relay.url}/pages/plan")
        await shows("02 Mar 2026 01:30 IST")
        await page.click("summary")
        await page.focus("article a")
        await page.locator("article > p").evaluate(SELECT)
        await save(world, {"notes/plan": TEXT.format("A new opening.\n\n", "draft, edited", "x")})
        await page.get_by_text("draft, edited").wait_for()
        assert await page.is_checked("article input") and await page.get_by_text("Inside").is_visible()
        assert await page.evaluate("[`${getSelection()}`, document.activeElement.pathname]") == [
            "Keep this",
            "/pages/li",
        ]

        await save(world, {"notes/plan": "---\nnever closed"})
        await shows("last readable version")
        await save(world, {"notes/plan": None})
        await shows("There is no page called 'plan'")
        await save(world, {"notes/plan": "It is back, with a zeppelin."})
        await shows("It is back")

        await page.goto(f"{world.relay.url}/pages?q=zeppelin")
        await page.fill("#words", "half typ")
        await save(world, {"notes/bad": "---\n", "notes/second": "Another zeppelin"})
        await shows("2 pages match")
        await page.keyboard.type("ed")
        assert await page.input_value("#words") == "half typed"

        gone = '<main data-version="">Gone</main>'
        for answer, state in (({"status": 500}, "out of date"), ({"status": 404, "body": gone}, "paused")):
            await page.route("**/pages?*", lambda route, _, answer=answer: route.fulfill(**answer))
            await shows(state, "#live")
        await page.unroute_all()
        await shows("live", "#live")
        assert await page.input_value("#words") == "half typed"

        await page.set_viewport_size({"width": 360, "height": 700})
        await page.goto(f"{world.relay.url}/graph")
        await page.locator(".node:visible").first.focus()
        assert (
            await page.evaluate("(card => card.scrollWidth - card.clientWidth)(document.getElementById('picture'))")
            == 0
        )
        await page.keyboard.press("Enter")
        await page.wait_for_url("**/pages/*")
        assert not errors
