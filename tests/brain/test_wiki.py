"""A team's own wiki, as the model and the board are shown it. The model is scripted."""

import aiohttp
import pytest

from relay.core.details import AlertFacts
from relay.incident.runbooks import runbook_for
from tests.graph.workspace import index_of
from tests.people import say
from tests.scripts import DANA, moves, use
from tests.web.support import TOKEN

LOOKALIKES = {f"runbooks/kubernetes/KubePod{letter}{n}": "Steps." for letter in "AB" for n in range(40)}


@pytest.mark.parametrize(
    ("name", "text"),
    [("kube-pod-crash-looping", ""), ("pods", "# Kube Pod Crash Looping\n"), ("KubePodCrashLooping", "")],
)
def test_an_alert_gets_the_runbook_named_after_it_among_many_alike(name, text):
    index = index_of(LOOKALIKES | {f"runbooks/kubernetes/{name}": text})
    assert runbook_for(index, "", [AlertFacts(name="KubePodCrashLooping")]).name == name.lower()


@pytest.mark.parametrize(
    ("facts", "name"),
    [
        ({"runbook_url": "https://git.example.com/ops/-/blob/main/docs/search/README.md#errors"}, "search/readme"),
        ({"runbook_url": "https://wiki.example.com/search/"}, "search/readme"),
        ({"name": "HighErrors", "service": "search"}, "search/high-errors"),
        ({"name": "HighErrors", "labels": {"team": "Billing"}}, "billing/high-errors"),
    ],
)
def test_of_runbooks_with_one_name_an_alert_gets_that_of_its_folder(facts, name):
    pages = [f"runbooks/{folder}/{stem}" for folder in ("billing", "search") for stem in ("README", "high-errors")]
    pages.append("runbooks/search/indexer/README")
    assert runbook_for(index_of(dict.fromkeys(pages, "")), "", [AlertFacts(**facts)]).name == name


async def test_namesakes_are_listed_read_and_linked_apart(unstarted):
    world = unstarted
    pages = {
        "billing/restart": "Restart billing.",
        "search/restart": "Restart search.\n### Verify\nRun a query.\n### Undo\nNo way.",
        "search/deploy": "Then [[restart]].",
    }
    for name, text in pages.items():
        (path := world.workspace.root / f"graph/runbooks/{name}.md").parent.mkdir(exist_ok=True)
        path.write_text(text)
    world.model.script = moves(
        use("read_pages", names=["restart", "mail/deploy"]),
        use("read_pages", names=["search/restart"], section="Verify"),
        "Follow [[search/restart]].",
    )
    headers = {"Authorization": f"Bearer {TOKEN}"}
    async with (
        world.serving(world.environment() | {"RELAY_API_TOKEN": TOKEN}) as relay,
        aiohttp.ClientSession(relay.url, headers=headers) as http,
    ):
        await say(world, DANA, "How do I restart it?")
        board = await (await http.get("/pages/deploy")).text()
        shown = await (await http.get("/v1/pages/search%2Frestart")).json()
    desk, both, verify = world.model.asked[0].desk, world.model.asked[1].text, world.model.asked[2].text
    assert "[[billing/restart]] restart: Restart billing." in desk and "[[search/restart]]" in desk
    assert "'restart' can mean [[billing/restart]], [[search/restart]]" in both
    assert "[[restart]] is [[search/restart]]" in both and "There is no mail/deploy." in both
    assert '<page name="search/restart">\nRun a query.\n</page>' in verify
    assert world.log("post")[-1]["text"] == "Follow [[search/restart]]."
    assert 'href="/pages/search%2Frestart"' in board
    assert (shown["name"], shown["backlinks"]) == ("search/restart", {"deploy": ""})
