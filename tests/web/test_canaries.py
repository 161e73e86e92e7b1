"""Each reader follows the board's links, and must meet the canary words that are theirs and no others.

The model is scripted. What it writes on a public page is the team's, so it writes no canary there.
"""

import html
import re
from datetime import timedelta

import aiohttp
from yarl import URL

from relay.core.changes import Change, ChangeKind
from tests.people import say
from tests.scripts import DANA, ENGINEERING, LI, MARCUS, NORA, SAM, SILENT, act, moves, open_task, use
from tests.web.support import TOKEN, cookies_of, get, signed_in

GUEST = "U0GUEST"


def browser_of(world, user):
    headers = {"Accept": "text/html"} | ({} if user else {"Authorization": f"Bearer {TOKEN}"})
    return aiohttp.ClientSession(world.relay.url, cookies=cookies_of(world, user), headers=headers)


async def crawl(world, user, *also):
    """With no user, as the token."""
    turns = {f"/turns/{line['turn']}" for line in world.log("route")}
    waiting, found = ["/", "/pages?q=canary", "/v1/decisions?limit=500", *turns, *also], set()
    known = {sort_of(URL(path)) for path in waiting}
    async with browser_of(world, user) as client:
        for path in waiting:
            async with client.get(path) as answer:
                page = html.unescape(await answer.text())
                assert answer.status < 500, (path, page)
            found.update(re.findall("canary([a-z]+)", page.casefold()))
            for link in re.findall(r'href="(/(?!static)[^"#]*)', page):
                if (sort := sort_of(URL(link))) not in known:
                    known.add(sort)
                    waiting.append(link)
    return found


def sort_of(link):
    """Every turn and task is visited, and each other view once."""
    view = link.parts[1:2]
    return link.path if view in (("turns",), ("incidents",)) else (view, len(link.parts))


async def hears(world, user, text, *steps, **where):
    world.model.script = moves(*steps, SILENT)
    return await say(world, user, text, **where)


async def flag(world, summary):
    at = world.clock.now() - timedelta(hours=1)
    await world.relay.changes.add(Change(kind=ChangeKind.FLAG, service="", at=at, summary=summary))


async def test_a_conversation_shows_only_to_those_in_it(world):
    slack, linear, in_the_open = world.slack, world.linear, {"channel": ENGINEERING}
    slack.add_user(GUEST, "Gus", "gus@example.com", guest=True)
    slack.add_channel("G0GROUP", "mpdm-li--sam-1", group_dm=True, members=[LI, SAM])
    slack.add_channel("G0BOARD", "board", private=True, members=[NORA])
    slack.add_channel("G0VENDOR", "vendor", private=True, members=[NORA, GUEST])
    linear.add_team("SEC", "Security", private=True)
    linear.add_team("LAW", "Legal", private=True, members=[linear.add_user("gus", "Gus", guest=True)])
    secret = linear.add_issue("SEC", "Audit")
    await flag(world, "oauth-v2 turned on")

    await hears(world, DANA, "canarydana: oauth is down", open_task("pool"), "canarydana")
    await hears(world, LI, "@Relay canarygroup", "canarygroup", channel="G0GROUP")
    await hears(world, NORA, "@Relay canaryprivate", "canaryprivate", channel="G0BOARD")
    await hears(world, NORA, "@Relay canaryvendor", "canaryvendor", channel="G0VENDOR")
    world.model.script = moves("canarylaw")
    await linear.create_issue(world.linear_users["nora"], "LAW", "canarylaw", assignee=linear.relay)
    await world.settled()
    root = await hears(world, SAM, "@Relay canarymarked", "canarymarked", **in_the_open)
    await hears(world, SAM, "confidential: canarymarked", thread_ts=root.ts, **in_the_open)

    # From the open: to where the team reads, to where it does not, and to where nothing arrives.
    for word, to in {"open": "#engineering", "li": "li", "sent": "#board", "issue": secret.key, "lost": "#no"}.items():
        sending = act("send_message", to=to, text=f"canary{word}", reason=f"canary{word}")
        await hears(world, SAM, "@Relay pass it on", sending, **in_the_open)

    # A turn in the open reads what Marcus answered in his DM.
    asking = [act("bind_surface", task="pool"), act("send_message", to="marcus", task="pool", text="News?")]
    root = await hears(world, SAM, "@Relay ask him", asking, **in_the_open)
    asked = slack.posts[-1]
    await hears(world, MARCUS, "canarymarcus", thread_ts=asked.ts)
    reading = use("read_surface", surface=f"slack:thread:{asked.channel}:{asked.ts}")
    await hears(world, SAM, "@Relay and?", reading, thread_ts=root.ts, **in_the_open)
    assert "canarymarcus" in world.log("tool")[-2]["result"]

    # From Dana's DM, an act that Nora must approve.
    await hears(world, DANA, "Tell them", act("send_message", to="#vendor", text="canaryapproval"))

    in_dms = {"dana", "li", "marcus", "approval"}
    for user, theirs in (
        (DANA, {"open", "dana"}),
        (LI, {"open", "li"}),
        (NORA, {"open", "approval"}),
        (GUEST, set()),
        (None, {"open", *in_dms, "vendor", "law", "sent", "issue", "lost"}),
    ):
        assert await crawl(world, user) == theirs, user
    async with signed_in(world, SAM) as sam:
        page = await get(sam, "/incidents/pool")
    assert "oauth-v2 turned on" in page and "said in a DM" in page and "speaks of oauth" not in page


async def test_a_private_incident_shows_only_to_those_in_it_now_even_if_a_task_borrows_its_name(world):
    await flag(world, "wombat-export turned on")
    world.model.script = moves(SILENT)
    await world.slack.command(LI, ENGINEERING, "declare private sev2 canarytitle")
    await world.settled()
    [(name, incident)] = world.relay.graph.private.all.items()
    await world.slack.join(MARCUS, channel := incident.home.split(":")[2])
    calls = [
        use("what_changed", report="The wombat export leaks"),
        act("create_page", kind="note", name="canaryname", title="Findings", body="canarynote [[li]]"),
        act("send_message", to="marcus", task=name, text="canaryowed", by="4h"),
        act("send_message", to="nora", text="canaryapproval"),
    ]
    await hears(world, LI, "@Relay canarytalk", calls, channel=channel)
    its = [f"{view}{name}" for view in ("/incidents/", "/pages/", "/graph?around=", "/timeline?task=")]
    its += ["/people/marcus", "/pages/li", "/pages/canary-name"]

    async def shown_to(user):
        async with signed_in(world, user) as reader, reader.get(its[0]) as answer:
            pages = await get(reader, "/") + await answer.text()
        return [sign for sign in ("wombat", "Waiting for approval", "A private channel") if sign in pages]

    assert await crawl(world, MARCUS, *its) == {"title", "name", "note", "owed"}
    assert len(await shown_to(MARCUS)) == 3
    async with signed_in(world, MARCUS) as marcus:  # As a page that he has left open asks.
        version = html.unescape(re.search(r'data-version="([^"]+)', await get(marcus, its[0]))[1])
        await world.slack.leave(MARCUS, channel)
        await world.settled()
        await get(marcus, its[0], 404, headers={"If-None-Match": version})
    await hears(world, DANA, "Open a task", open_task(name))
    for user in (MARCUS, None):
        assert not await crawl(world, user, *its) and not await shown_to(user), user
