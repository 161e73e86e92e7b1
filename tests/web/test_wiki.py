"""Finding and reading pages on the board, and the picture of them."""

import html
import re

from relay.core.viewpoint import inside
from relay.graph import Append, Create, Kind
from relay.web import warming
from tests.graph.workspace import by
from tests.policy.test_private_incident import Incident
from tests.scripts import LI, NORA, until
from tests.web.support import get, signed_in


async def save(world, files):
    """By hand. None deletes."""
    for name, text in files.items():
        path = world.workspace.root / "graph" / f"{name}.md"
        path.parent.mkdir(exist_ok=True)
        path.unlink() if text is None else path.write_text(text)
    await world.relay.graph.refresh()


def hits(page):
    return re.findall(r'class="title" href="/pages/([^"]*)"', page)


def words(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page.partition("<main")[2])).split())


async def test_search_ranks_counts_marks_and_names_what_it_cannot_read(world, client):
    await save(
        world,
        {f"tasks/t{n}": "---\nstatus: resolved\n---\n## Now\nA zeppelin deployment failed." for n in range(60)}
        | {"runbooks/z": "# Zeppelins\nMoor them.", "notes/bad": "---\ntitle: [\n---\n", "notes/good": "Fine walrus"}
        | {"notes/odd": f"{'filler ' * 99}<i>Zoë</i> saw [[li|数据库连接]] run, by zeppelin. {'filler ' * 99}"},
    )
    first, second = await get(client, "/pages?q=zeppel"), await get(client, "/pages?q=zeppel&skip=50")
    assert hits(first)[0] == "z" and len({*hits(first), *hits(second)}) == 62
    assert "62 pages match" in first and "All 62 Tasks 60 Team 0 Runbooks 1 Notes 1" in words(first)
    assert hits(await get(client, "/pages?q=zeppel&kind=note")) == ["odd"]
    for query, count in {
        "deploym+zeppelin": 60,
        "zeppelin+failing": 60,
        "zeppelin+running": 1,
        "zeppelin+yak": 0,
    }.items():
        assert f"All {count} " in words(await get(client, f"/pages?q={query}")), query
    assert not hits(await get(client, '/pages?q="deployment zeppelin"'))
    assert not hits(await get(client, '/pages?q=" AND (NEAR* -x:^ %00'))
    marked = await get(client, "/pages?q=zoe+连接")
    assert re.search(r"…filler .* &lt;i&gt;<mark>Zoë</mark>&lt;/i&gt; saw 数据库<mark>连接</mark> run.*filler…", marked)

    assert "graph/notes/bad.md , line" in words(first) and "not valid YAML" in await get(client, "/pages")
    for path in ("/pages/bad", "/pages/graph%2Fnotes%2Fbad.md", "/pages?kind=unreadable&q=walrus"):
        assert "not valid YAML" in await get(client, path)
    await save(world, {"notes/good": "---\nnever closed", "runbooks/z": None, "notes/bad": "A zeppelin"})
    assert "good unreadable Fine walrus" in words(await get(client, "/pages?q=walrus"))
    assert re.search("last readable version.*never ends.*Fine walrus", words(await get(client, "/pages/good")))
    assert hits(await get(client, "/pages?q=zeppel"))[0] == "bad"


async def test_pages_are_read_for_search_before_anyone_searches(unstarted, monkeypatch):
    monkeypatch.setattr(warming, "QUIET_START_SECONDS", 0.01)
    async with unstarted.serving(unstarted.environment() | {"RELAY_API_TOKEN": "a-long-enough-token"}) as relay:
        await until(lambda: relay.sources.finder.prepare(relay.sources.pages(), seconds=0))


async def test_a_page_has_the_readers_times_and_the_picture_keeps_what_matters(world, client):
    old = "---\nstatus: resolved\nseverity: sev1\nresolved: 2025-01-01 10:00 UTC\n---\n[[li]]"
    fire = "---\nstatus: active\nseverity: {}\ncommander: li\nstarted: 2026-03-01 20:00\nlunch: 2026-03-01 12:00\n---\n"
    await save(
        world,
        {f"tasks/a{n}": old for n in range(30)}
        | {"tasks/z-worst": fire.format("sev1"), "tasks/y-bad": fire.format("sev3"), "tasks/x-open": "[[li]]"}
        | {"tasks/w-owed": "## Commitments\n- [ ] [[li]], by 2027-01-01 10:00 UTC: logs"}
        | {"tasks/v-reason": f"{old}(found it)", "tasks/u-mutual": old, "tasks/t-recent": old.replace("2025", "2026")}
        | {"team/li": "---\nname: Li\n---\n[[u-mutual]]"},
    )
    page = await get(client, "/pages/z-worst", cookies={"relay_zone": "Asia/Calcutta"})
    assert "started Mon 02 Mar 2026 01:30 IST lunch 2026-03-01 12:00" in words(page)
    assert 'href="/incidents/z-worst"' in page and 'href="/people/li"' in await get(client, "/pages/li")

    def tasks(page):
        return list(dict.fromkeys(re.findall(r'data-name="(\w-\w+|a\d+)"', page)))

    around = await get(client, "/graph?around=li")
    assert tasks(around)[:7] == ["z-worst", "y-bad", "w-owed", "x-open", "u-mutual", "v-reason", "t-recent"]
    assert len(tasks(around)) == 24 and "13 of 37 tasks" in around
    assert "→ Li (commander)" in words(around) and "→ Li (owes: logs)" in words(around)
    assert tasks(await get(client, "/graph"))[:2] == ["z-worst", "y-bad"]


async def test_a_private_page_is_for_the_incidents_members_and_missing_for_everyone_else(world, client):
    paths = ["/pages", "/pages?q=quokka", "/pages/marcus", "/pages/public", "/graph", "/graph?around=marcus"]
    await save(world, {"notes/public": "![[findings]]"})

    async def seen(reader):
        found = [await get(reader, path) for path in paths]
        found += [await get(reader, path, 404) for path in ("/pages/findings", "/graph?around=findings")]
        return [re.sub(r'data-version="[^"]*"', "", page) for page in found]

    async with signed_in(world, LI) as li, signed_in(world, NORA) as nora:
        before = await seen(nora), await seen(client)
        name, graph = (await Incident(world).declare()).name, world.relay.graph
        with inside(name):
            await graph.write("findings", [Create(Kind.NOTE, {"title": "Quokka notes"}, "[[marcus]](saw it)")], by())
            await graph.write(name, [Append("Now", "![[findings]]")], by())
        assert (await seen(nora), await seen(client)) == before
        await get(nora, f"/pages/{name}", 404)

        for path in (*paths, "/pages/findings", f"/pages/{name}"):
            assert "Quokka notes" in await get(li, path), path
        await save(world, {"notes/findings": "The team's own"})
        assert "The team's own" in await get(li, "/pages/findings")
        assert "saw it" in await get(li, f"/pages/{name}") and "saw it" in await get(li, f"/pages/{name}%2Ffindings")
        assert "saw it" not in await get(nora, f"/pages/{name}%2Ffindings")
