"""Folders that take turns on one journal. A dictionary with a fence stands in for it; tests/engine has the real one."""

import json
from dataclasses import dataclass, field

import pytest

from relay.core.errors import RelayError, Transient
from relay.core.viewpoint import EVERY, inside
from relay.graph import Append, Create, Kind, SetField, moving
from relay.graph.replicas import ledger
from relay.graph.replicas.graph import ReplicatedGraph
from tests.graph.workspace import PERSON, PERSON_PATH, TASK, TASK_PATH, StoppedClock, Workspace, by

SECRET = "hunter2-swordfish"


@dataclass
class Fenced:
    team: "Team"
    owner: Workspace
    rows: dict

    def load(self):
        return dict(self.rows)

    def get(self, key):
        return self.rows.get(key)

    async def save(self, values):
        fault, self.team.fault = self.team.fault, ""
        if self.team.leader is not self.owner or fault == "before":
            raise Transient("Not stored.")
        for key, value in json.loads(json.dumps(values)).items():
            self.rows.pop(key, None) if value is None else self.rows.update({key: value})
        if fault:
            raise Transient("Stored, but the answer was lost.")


class Replica(Workspace):
    async def start(self, team):
        shelves = Fenced(team, self, team.records), Fenced(team, self, team.private)
        self.graph = await ReplicatedGraph.join(self.root, StoppedClock(), str(team.remote.root), *shelves)
        team.graphs.append(self.graph)
        return self

    async def note(self, line, event="e1", **options):
        return await self.graph.write("webhooks", [Append("Timeline", f"- {line}")], by(event, **options))

    async def sync(self):
        await self.graph.sync(self.graph._remote)

    def push(self, path, text):
        self.save(path, text)
        self.git("add", "--all")
        self.git("commit", "-m", "Theirs")
        self.git("push")


@dataclass
class Team:
    remote: Workspace
    leader: Replica | None = None
    fault: str = ""
    records: dict = field(default_factory=dict)
    private: dict = field(default_factory=dict)
    graphs: list = field(default_factory=list)

    def clone(self, name):
        self.remote.git("clone", ".", root := self.remote.root.with_name(name), "--no-local")
        return Replica(root)

    async def elect(self, replica):
        self.leader = replica
        await replica.graph.lead()

    def remote_down(self):
        self.remote.root.rename(self.remote.root.with_name("away"))

    def remote_up(self):
        self.remote.root.with_name("away").rename(self.remote.root)


@pytest.fixture
async def team(workspace, tmp_path):
    workspace.git("clone", "--bare", "--no-local", ".", tmp_path / "remote.git")
    yield (team := Team(Workspace(tmp_path / "remote.git")))
    for graph in team.graphs:
        await graph.close()


@pytest.fixture
async def pair(team):
    first, second = [await team.clone(name).start(team) for name in "ab"]
    await team.elect(first)
    return first, second


def holds_secret(folder):
    files = (path.read_bytes() for path in folder.root.rglob("*") if path.is_file())
    return SECRET in folder.git("cat-file", "--batch-all-objects", "--batch") or SECRET.encode() in b"".join(files)


async def test_writes_outlive_leaders_while_the_remote_is_down(team, pair):
    (a, b), c, person = pair, await team.clone("c").start(team), team.clone("person")
    await a.note("Pushed")
    await a.sync()
    person.git("pull")
    person.push(PERSON_PATH, PERSON + "- Hiring\n")
    team.remote_down()
    first = await a.note("First", "e2", step="e2/0", reason="Because")
    await a.note("Mistake", "e3")
    a.save("graph/notes/acme.md", "By hand")
    await a.graph.refresh()
    assert a.graph.waiting == 3

    await team.elect(b)  # It has never followed, so it lacks even what was pushed.
    assert await b.note("First", "e2", step="e2/0", repeat=True) == first
    assert await b.graph.undo("e3", by("e4"))
    with pytest.raises(Transient):
        await a.note("From a deposed leader")
    await team.elect(c)
    await c.note("Last")
    team.remote_up()
    with pytest.raises(Transient):
        await a.sync()
    await c.sync()
    await team.elect(await a.start(team))
    await a.sync()

    assert team.remote.git("show", f"main:{TASK_PATH}") == a.text() == TASK + "- Pushed\n- First\n- Last\n"
    assert team.remote.git("log", "--format=%H %s", "--grep=Step: e2/0") == f"{first.commit} Because\n"
    assert team.remote.git("log", "--format=%an", "--", "graph/notes") == "Hand edit\n"
    assert "- Hiring" in a.text(PERSON_PATH)
    assert a.graph.waiting == 0
    assert a.graph.index == (await a.open(read_only=True)).index
    a.assert_clean()


@pytest.mark.parametrize("fault", ["before", "after", "moving"])
async def test_a_write_that_fails_half_way_is_made_once(team, pair, fault, monkeypatch):
    a, b = pair
    with monkeypatch.context() as patch:
        if fault == "moving":
            whole = moving._move_pages
            patch.setattr(moving, "_move_pages", lambda *given: (whole(*given), open(a.root)))  # noqa: PTH123, SIM115
        else:
            team.fault = fault
        with pytest.raises(Transient):
            await a.note("Once", step="s")
    if fault == "moving":
        await team.elect(await a.start(team))
    else:
        assert a.text() == TASK
    await a.note("Once", step="s", repeat=True)
    await b.graph.follow()
    assert a.text() == b.text() == TASK + "- Once\n"
    assert a.subjects() == b.subjects() == ["Record it", "Start the workspace"]


async def test_a_clone_that_is_too_far_behind_waits_for_the_remote(team, pair, monkeypatch):
    a, b = pair
    monkeypatch.setattr(ledger, "PARCELS_KEPT", 0)
    await a.note("One")
    await a.note("Two")
    await a.sync()
    team.remote_down()
    with pytest.raises(Transient, match="no longer carries"):
        await team.elect(b)
    with pytest.raises(Transient, match="standby"):
        await b.note("On stale pages")
    team.remote_up()
    await team.elect(b)
    assert b.text() == a.text()


async def test_a_standby_follows_and_hands_its_own_edits_on(team, pair):
    (a, b), person = pair, team.clone("person")
    await b.graph.follow()
    person.git("rm", "-q", PERSON_PATH)
    person.push("relay.toml", "# theirs\n")
    await a.sync()
    team.remote_down()
    b.save(TASK_PATH, TASK.replace("Suspected", "Known"))
    await a.note("Ours")
    await a.graph.write("leak", [Create(Kind.TASK, {"title": "Leak"}, private=True)], by())
    await b.graph.follow()
    assert b.text() == TASK.replace("Suspected", "Known") + "- Ours\n"
    assert (b.text("relay.toml"), b.graph.index.get("marcus")) == ("# theirs\n", None)
    with inside(EVERY):
        await a.graph.write("leak", [SetField("title", "Big leak")], by())
        await b.graph.follow()
        assert b.graph.index.get("leak").title == "Big leak"
    await a.graph.make_public(a.graph.private.all["leak"], by())
    await b.graph.follow()
    assert (b.graph.private.all, b.graph.index.get("leak").private) == ({}, False)

    team.remote_up()
    await b.graph.offer_own_work()
    await a.note("More")
    await b.graph.follow()
    await a.sync()
    await b.graph.follow()
    assert a.text() == TASK.replace("Suspected", "Known") + "- Ours\n- More\n"
    assert a.git("rev-parse", "HEAD") == b.git("rev-parse", "HEAD") == team.remote.git("rev-parse", "main")
    b.assert_clean()


@pytest.mark.parametrize("pushed", [True, False])
async def test_a_purge_reaches_the_remote_and_every_clone(team, pair, pushed, caplog):
    a, b = pair
    (a.root / ".relay").mkdir()  # For the cache of parsed pages, which holds what is owed.
    await a.graph.write("webhooks", [Append("Follow-ups", f"- [ ] 2026-03-05 10:00 UTC: {SECRET}")], by())
    await a.note(SECRET)
    if pushed:
        await a.sync()
    old_head = a.git("rev-parse", "HEAD").strip()
    await team.elect(b)
    a.save(PERSON_PATH, PERSON + f"- Knows {SECRET}\n")
    team.remote_down()
    b.save("graph/notes/dump.txt", f"In no commit: {SECRET}")
    assert await b.graph.purge(SECRET, "[purged]")
    await b.note("After")
    team.remote_up()
    await b.sync()

    with pytest.raises(AssertionError, match="rejected"):  # The push of a leader that froze just before it.
        a.git("push", "origin", f"{old_head}:main")
    team.remote_down()
    await (await a.start(team)).graph.follow()
    team.remote_up()
    await a.graph.offer_own_work()
    assert a.text() == b.text()
    assert a.text().endswith("[purged]\n## Timeline\n- Reported\n- [purged]\n- After\n")
    assert f"dropped hand edits to 1 file(s), which only this folder had. Make them again. {PERSON_PATH}" in caplog.text
    assert not any(map(holds_secret, (a, b, team.clone("new"))))
    assert not (a.root / ".relay/pages.cache").exists()
    assert sorted(filter(str.isdigit, team.records)) == ["4", "5"]
    a.assert_clean()


async def test_a_write_that_began_in_an_earlier_term_is_not_stored_in_a_later_one(team, pair):
    a, b = pair
    stale = a.graph._ledger.head()
    await team.elect(b)
    await b.note("Meanwhile")
    team.leader = a
    with pytest.raises(Transient, match="Another leader"):
        await a.graph._store_head(stale, a.graph._clone.draft(stale.commit, {TASK_PATH: b"Stale"}, "Stale\n"))


async def test_old_history_that_a_person_pushes_is_not_merged_until_it_is_purged_too(team, pair):
    a, _ = pair
    await a.note(SECRET)
    await a.sync()
    person = team.clone("person")
    await a.graph.purge(SECRET, "[purged]")
    person.push("graph/notes/acme.md", "A customer")
    with pytest.raises(RelayError, match="Run the same `relay purge` again"):
        await a.sync()
    late = await team.clone("late").start(team)
    await late.graph.follow()
    assert not any(map(holds_secret, (a, late)))

    await a.graph.purge(SECRET, "[purged]")
    await a.sync()
    fresh = team.clone("fresh")
    assert (fresh.text(), fresh.text("graph/notes/acme.md")) == (TASK + "- [purged]\n", "A customer")
    assert fresh.subjects().count("Record it") == 1
    assert not any(map(holds_secret, (a, fresh)))
