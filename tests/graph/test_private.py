"""A private incident's pages: kept outside git, and seen only from inside it."""

import json

import pytest

from relay.core.viewpoint import EVERY, inside
from relay.graph import Append, BadEdit, Conflict, Create, Kind, NoSuchPage, SetField
from tests.graph.workspace import by

CHANNEL = "slack:channel:G1"


class Shelf:
    def __init__(self):
        self.values = {}

    def load(self):
        return json.loads(json.dumps(self.values))

    async def save(self, values):
        self.values = {key: value for key, value in (self.values | values).items() if value is not None}


def incident(title, channel=CHANNEL):
    fields = {"title": title, "status": "active", "severity": "sev1", "surfaces": [channel]}
    return Create(Kind.TASK, fields, "## Now\n[[marcus]] looks into the quokka leak.", private=True)


@pytest.fixture
async def opened(workspace):
    shelf, graphs = Shelf(), []

    async def reopen():
        graphs.append(await workspace.open(shelf=shelf))
        return graphs[-1]

    await (await reopen()).write("one", [incident("Quokka leak")], by())
    await graphs[0].write("two", [incident("Wombat breach", "slack:channel:G2")], by())
    yield graphs[0], reopen, shelf
    for graph in graphs:
        await graph.close()


@pytest.mark.parametrize("viewpoint", ["", "two"])
async def test_from_elsewhere_it_does_not_exist(opened, workspace, viewpoint):
    graph, commits = opened[0], workspace.subjects()
    with inside("one"):
        await graph.write("findings", [Create(Kind.NOTE, {"title": "Quokka findings"})], by())
    assert workspace.subjects() == commits and len(commits) == 1
    workspace.assert_clean()
    with inside(viewpoint):
        index = graph.index
        assert not (index.get("one") or index.get("findings") or index.task_for(CHANNEL))
        listed = [*index.incidents(), *index.entries(Kind.TASK), *(entry for entry, _ in index.backlinks("marcus"))]
        assert {entry.name for entry in listed} == {"webhooks", viewpoint} - {""}
        assert "one" not in [hit.entry.name for hit in await graph.search("quokka")]
        with pytest.raises(NoSuchPage, match="search for it, or create it"):
            await graph.write("one", [Append("Now", "More")], by())
        made = await graph.write("findings", [Create(Kind.NOTE, {"title": "Other findings"})], by())
        assert made.entry.private == bool(viewpoint)


async def test_inside_it_is_a_task_like_any_other_and_a_write_happens_once(opened):
    graph, reopen, _ = opened
    with inside("one"):
        first = await graph.write("one", [Append("Now", "Keys rotated.")], by(step="s", reason="Note the keys"))
        graph = await reopen()
        assert await graph.write("one", [Append("Now", "Keys rotated.")], by(step="s", repeat=True)) == first
        page = await graph.read("[[one]]")
        assert page.entry.private and page.text.count("Keys rotated.") == 1
        assert graph.index.task_for(CHANNEL) == graph.index.task("one") == page.entry
        assert [hit.entry.name for hit in await graph.search("quokka")] == ["one"]
        assert [commit.subject for commit in await graph.history("one", 9)] == ["Note the keys", "Record it"]
    with inside(EVERY):
        assert sorted(entry.name for entry in graph.index.incidents()) == ["one", "two"]


async def test_nothing_merges_into_it_or_out_of_it_or_takes_a_bound_surface(opened):
    graph = opened[0]
    with inside("one"):
        with pytest.raises(BadEdit, match="make it public first"):
            await graph.write("one", [SetField("merged_into", "webhooks")], by())
        with pytest.raises(Conflict, match="into a private one"):
            await graph.write("webhooks", [SetField("merged_into", "one")], by())
        with pytest.raises(Conflict, match="belongs to another task"):
            await graph.write("one", [SetField("surfaces", [CHANNEL, "linear:issue:BG-42"])], by())
        for surfaces in ([], [CHANNEL, "slack:channel:C1"]):
            with pytest.raises(BadEdit, match="has one channel"):
                await graph.write("one", [SetField("surfaces", surfaces)], by())
