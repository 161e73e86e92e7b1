import html
import re
from datetime import timedelta
from functools import partial

from relay.core.changes import Change, ChangeKind
from relay.core.charts import Curve
from relay.graph import SetField
from relay.web.plot import Plot, plot
from relay.web.wording import lasting
from tests.graph.workspace import by
from tests.people import say, wait
from tests.scripts import DANA, ENGINEERING, LI, MARCUS, NORA, SILENT, act, by_event, moves, open_task, use
from tests.web.support import TOKEN, get, signed_in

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


BY_HAND = {
    "Disk 100% Füll": "severity: SEV1\ncommander: Li Zhou\nroles: {scribe: Nora Hale}\nstarted: 2026-03-02\n---\n"
    "## Now\nIt is ==hot==. %%aside%%\n\n## Timeline\n- 08:10 ==Filled==",
    "planned": "severity: sev3\nstarted: 2026-03-09 10:00\n---",
    "exported": "severity: sev4\ncommander: li\nstarted: 0001-01-01T00:00:00Z\nresolved: 9999-12-31T23:59:59Z\n---",
    "ended": "status: active\nseverity: sev2\nstarted: 2026-02-27\nresolved: 2026-03-01\n---",
    "held": "status: active\n---\n## Commitments\n- [ ] C1 [[li]], by 2026-03-01, escalated, next 9999-12-31: Look\n"
    "- [ ] C2 [[li]], by 9999-12-31: Rest",
    "broken": "title: [unclosed\nseverity: sev1\n---",
}


async def test_pages_written_by_hand_or_by_an_export_claim_no_more_than_they_say(unstarted):
    for name, text in BY_HAND.items():
        (unstarted.workspace.root / f"graph/tasks/{name}.md").write_text(f"---\n{text}\n")
    unstarted.model.script = moves(SILENT)
    async with (
        unstarted.serving(unstarted.environment() | {"RELAY_API_TOKEN": TOKEN}),
        signed_in(unstarted) as client,
    ):
        for zone in ("America/Los_Angeles", "Asia/Tokyo"):
            look = partial(get, client, cookies={"relay_zone": zone})
            front = await look("/")
            live = words(front, "live-incidents")
            assert "It is hot . Open since Mon 2 Mar Commander Li Zhou" in live
            assert "planned active Starts Mon 9 Mar" in live and "exported active Open for unknown" in live
            assert "resolved Sun 1 Mar" in words(front, "resolved") and "1 page cannot be read" in words(front)
            page = await look(re.search('class="title" href="(.*?)"', front)[1])
            assert "Open since Mon 2 Mar Commander Li Zhou Scribe Nora Hale" in words(page, "state")
            assert "<mark>Filled</mark>" in page
            assert "what an export writes for no time" in await look("/incidents/exported")
            assert "held waiting" in words(front, "waiting") and "held waiting" in words(await look("/incidents/held"))
            assert "commander · active · began Mon 2 Mar SEV4" in words(await look("/people/li"), "roles")
            assert "ended 27 Feb 2026 · resolved" in words(await look("/reports"))


async def test_the_link_to_an_incidents_earlier_messages_finds_them_after_quiet_weeks(world, client):
    world.model.script = moves(open_task("blank", title="Blank page"), "Looking.")
    await say(world, LI, OAUTH)
    world.model.script = moves(SILENT)
    await wait(world, days=15)
    batch = world.relay.journal.batch()
    for number in range(40):
        batch.log("post", surface="linear:issue:BG-41", task="blank", to=[], text=f"Update {number}")
    await world.relay.journal.commit(batch)
    page = await get(client, "/incidents/blank")
    assert "Of its 42 messages, the latest 40 are here" in page and OAUTH not in page and "Update 0" in page
    assert OAUTH in await get(client, html.unescape(re.search('href="([^"]*)">See earlier', page)[1]))
