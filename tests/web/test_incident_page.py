import html
import re
from datetime import timedelta

from relay.core.changes import Change, ChangeKind
from relay.core.charts import Curve
from relay.graph import SetField
from relay.web.plot import Plot, plot
from relay.web.wording import lasting
from tests.graph.workspace import by
from tests.people import say, wait
from tests.scripts import DANA, ENGINEERING, LI, MARCUS, NORA, SILENT, act, by_event, moves, open_task, use
from tests.web.support import get, signed_in

OAUTH = "Connecting Linear ends on a blank page after the OAuth callback"


def words(page, section=""):
    part = re.search(rf'id="{section}".*?</section>', page, re.DOTALL)[0] if section else page
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", part)).split())


async def test_a_live_incident_leads_the_front_page_and_has_its_own_in_the_readers_zone(world, client):
    world.model.script = moves(SILENT)
    await world.slack.command(LI, ENGINEERING, "declare sev2 Checkout <b>fails</b>")
    await world.settled()
    [name] = (one.name for one in world.relay.graph.index.incidents())
    await world.relay.graph.write(name, [SetField("commander", "marcus")], by("lead"))
    await wait(world, minutes=95)

    front = words(await get(client, "/"), "live-incidents")
    assert re.search("SEV2 Checkout <b>fails</b> active Open for 1 h 35 min Commander Marcus Webb", front)
    page = await get(client, f"/incidents/{name}", cookies={"relay_zone": "Asia/Tokyo"})
    assert "Open for 1 h 35 min" in words(page, "state") and "<b>fails" not in page
    story = words(page, "timeline")
    assert "18:00 Detected" in story and "Status: Active" in story and "Resolved" not in story
    assert "Status: Active" not in words(await get(client, f"/incidents/{name}?quiet=1"), "timeline")

    await world.relay.graph.write(name, [SetField("resolved", "2026-03-02 10:30 UTC")], by("end"))
    assert "live-incidents" not in (front := await get(client, "/")) and "Checkout" in words(front, "resolved")
    assert "To resolve 1 h 30 min" in words(await get(client, f"/incidents/{name}"), "state")
    assert "is a person" in await get(client, "/incidents/marcus", 404)


async def test_the_suspects_of_the_report_stay_with_its_task_through_other_talk_and_a_merge(world, client):
    for summary in ("oauth-callback-v2 turned on", "database-pool-cut turned on"):
        at = world.clock.now() - timedelta(hours=3)
        await world.relay.changes.add(Change(kind=ChangeKind.FLAG, service="", at=at, summary=summary, actor="li"))
    world.model.script = moves(open_task("blank", title="Blank page"), "Looking.")
    await say(world, LI, OAUTH)
    suspects = words(await get(client, "/incidents/blank"), "suspects")
    assert "oauth-callback-v2 turned on li Mon 2 Mar, 06:00" in suspects and "pool" not in suspects

    await wait(world, minutes=5)
    world.model.script = moves(use("read_pages", names=["blank"]), "No.")
    await say(world, NORA, "Do webhooks fail since the database pool was cut?")
    world.model.script = moves(
        [use("read_pages", names=["blank"]), use("what_changed", report="the database pool was cut")], "No."
    )
    await say(world, DANA, "confidential: is it the pool?")
    assert words(await get(client, "/incidents/blank"), "suspects") == suspects

    world.model.script = moves(open_task("onboarding", title="Onboarding stalls"), "Opened.")
    await say(world, MARCUS, "Stalls")
    await world.relay.graph.write("blank", [SetField("merged_into", "onboarding")], by("merge"))
    page = await get(client, "/incidents/blank")
    assert "<title>Onboarding stalls" in page and words(page, "suspects") == suspects
    assert OAUTH in words(page, "timeline")


async def test_a_private_incident_is_on_the_board_only_for_those_in_it(world):
    world.model.script = moves(SILENT)
    await world.slack.command(LI, ENGINEERING, "declare private sev3 Quokka keys were stolen")
    await world.settled()
    [(name, incident)] = world.relay.graph.private.all.items()
    asking = act("send_message", to="li", task=name, text="Rotate the quokka keys?", by="4h")
    world.model.script = by_event(mention=[asking, "The quokka matter is in hand."])
    await say(world, LI, "@Relay hold me to the quokka keys", incident.home.split(":")[2])

    async with signed_in(world, LI) as li:
        front, page = await get(li, "/"), await get(li, f"/incidents/{name}")
        assert "SEV3 Quokka keys were stolen private" in words(front, "live-incidents")
        assert "quokka" in words(front, "owed") and "quokka" in words(page, "commitments")
        assert "Declared by Li Zhou as SEV3" in words(page, "timeline")
    for user in (NORA, None):
        async with signed_in(world, user) as other:
            seen = await get(other, "/") + await get(other, "/owed")
            assert "quokka" not in seen.lower() and name not in seen and "Nothing is open" in seen
            assert "There is no task called" in await get(other, f"/incidents/{name}", 404)


async def test_a_wrong_address_gives_a_browser_a_way_back_and_nothing_of_the_team(world, stranger):
    for path, status in (("/nowhere", 404), ("/sign-out", 405), ("/slack/events", 405)):
        page = await get(stranger, path, status, headers={"Accept": "text/html"})
        assert '<a class="button" href="/">' in page and "Sign out" not in page and "banner" not in page
    assert "<html" not in await get(stranger, "/nowhere", 404)


def test_a_curve_breaks_at_gaps_and_keeps_zero_in_view():
    curve = Curve(name="", summary="", values=[1000, 2000, None, float("nan"), 4000])
    assert plot(curve) == Plot("M0.00 75.00L25.00 50.00h0M100.00 0.00h0", "0", "4k")
    assert plot(Curve(name="", summary="", values=[-0.25])) == Plot("M0.00 100.00h0", "-0.25", "0")


def test_a_span_has_its_two_largest_units():
    spans = (timedelta(seconds=-5), timedelta(hours=2), timedelta(hours=49, minutes=9))
    assert list(map(lasting, spans)) == ["0 min", "2 h", "2 d 1 h"]
