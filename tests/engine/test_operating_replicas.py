"""Commands, the move, purges and restores, among replicas on a real PostgreSQL server. The model is scripted."""

import json
import shutil
from datetime import timedelta

import pytest

from relay.app.creating import create_workspace
from relay.core.errors import RelayError, Transient
from relay.core.events import Audience
from relay.core.git import git
from relay.engine.log import read_log
from relay.engine.store.postgres.filling import fill
from relay.fixer.records import JournalRecords
from relay.policy.loss import is_paused_by_loss
from relay.policy.retention import expire_texts
from tests.engine.fleet import PATIENCE, becomes, fleet_of
from tests.people import command, posted_to, say
from tests.scripts import DANA, ENGINEERING, MARCUS, SILENT, by_event, moves, note, open_task, until
from tests.server.test_formats import restore

SECRET = "Ottoline Featherstonehaugh"


async def test_commands_work_whether_the_folders_replica_leads_stands_by_or_is_not_running(fleet):
    world = fleet.world
    world.model.script = moves([open_task()], "Opened.")
    assert "paused" in (await fleet.run("idle", "pause")).lower()  # No replica runs at all.
    leader, standby = await fleet.start("leader"), await fleet.start("standby")
    await fleet.led_by(leader)
    assert "Relay is paused." in await fleet.run("standby", "backlog")
    await fleet.run("leader", "resume")
    await becomes(standby, turns="ok")
    assert "nobody" in await fleet.run("idle", "ask", "Hello", "--as", "nobody", code=1)
    assert "Opened." in await fleet.run("idle", "ask", "It is down", "--as", "dana")
    [turn] = [line["turn"] for line in fleet.log("leader", "route") if line["intent"] == "dm"]

    assert "create_page" in await fleet.run("fresh", "why", turn)
    assert "outage" in await fleet.run("fresh", "board")
    usage = json.loads(await fleet.run("standby", "usage", "--json", "--days", "99999"))
    assert [(row["task"], row["calls"]) for row in usage["task"]] == [("outage", 2)]
    await fleet.run("standby", "undo", turn)
    await until(lambda: not standby.app.graph.index.get("outage"), PATIENCE)
    assert "undo" in await fleet.run("fresh", "log")
    assert "Nothing was changed" in await fleet.run("standby", "repair")
    assert "2 replica(s) serve it, and one leads" in await fleet.run("standby", "doctor", RELAY_ALERT_TOKEN="")
    assert "may be behind" in await fleet.run("idle", "log", RELAY_DATABASE_URL="")
    assert "Set RELAY_DATABASE_URL" in await fleet.run("idle", "pause", code=1, RELAY_DATABASE_URL="")

    # The leader's caches hear of what Slack told only the standby.
    slack = leader.app.connections.platforms.all["slack"]
    assert (await slack.place(f"slack:channel:{ENGINEERING}")).audience is Audience.TEAM
    world.deliver_to(standby.url)
    await world.slack.share(ENGINEERING)
    await world.slack.settled()
    await leader.app.journal.follow()
    assert (await slack.place(f"slack:channel:{ENGINEERING}")).audience is Audience.OUTSIDERS


async def test_a_workspace_of_format_1_moves_with_its_work_in_flight(unstarted, address, postgres, monkeypatch):
    world = restore(unstarted, "1")
    world.model.script = by_event(slow=[SILENT, "Noted."])
    world.workspace.fixes.mkdir()
    (world.workspace.fixes / "fix-1.json").write_text('{"kind": "failed"}')
    logged = world.log()
    async with fleet_of(world, address) as fleet:
        with pytest.raises(RelayError, match="Run `relay move`"):
            await fleet.start("workspace")

        await fleet.run("other", "backlog")
        assert "is in use" in await fleet.run("workspace", "move", code=1)
        assert not world.workspace.moved.exists()
        postgres.run(f'DROP SCHEMA "{address.schema}" CASCADE')

        def interrupted(*arguments):
            fill(*arguments)
            raise Transient("Interrupted just after the commit.")

        with monkeypatch.context() as patch:
            patch.setattr("relay.app.moving.fill", interrupted)
            assert "Interrupted" in await fleet.run("workspace", "move", code=1)
        assert "`relay move` again" in await fleet.run("workspace", "pause", code=1, RELAY_DATABASE_URL="")
        assert "Moved to" in await fleet.run("workspace", "move")
        assert "nothing to move" in await fleet.run("workspace", "move")
        with pytest.raises(RelayError, match="journal is in PostgreSQL"):
            async with world.serving():
                pass

        await fleet.led_by(replica := await fleet.start("fresh"))
        world.deliver_to(replica.url)
        await world.settled()
        assert (posted_to(world, MARCUS), world.model.asked[0].step) == (["Noted."], 1)
        [approval] = replica.app.approvals.pending()
        await command(world, f"approve {approval.id}", "nora")
        assert world.linear.issues["BG-41"].state.name == "Canceled"
        assert json.loads(JournalRecords(replica.app.journal).read("fix-1.json")) == {"kind": "failed"}
        assert (await replica.app.graph.read("outage")).text.count("It is slow too") == 1
        log, usage = fleet.log("fresh"), json.loads(await fleet.run("workspace", "usage", "--json", "--days", "99999"))
        assert log[: len(logged)] == logged
        assert [line["seq"] for line in log] == list(range(1, len(log) + 1))
        assert sum(row["calls"] for row in usage["day"]) == len(fleet.log("fresh", "model"))


async def test_a_folder_joins_by_its_remote_or_its_history_and_another_teams_is_refused(fleet):
    world = fleet.world
    await fleet.led_by(leader := await fleet.start("leader"))
    world.clock.move_to(world.clock.now() + timedelta(minutes=1))
    settings = world.workspace.config.read_text()
    elsewhere = settings.replace(str(fleet.remote), str(fleet.remote.with_name("other.git")))
    stranger = create_workspace(fleet.remote.with_name("stranger"), [], world.clock, settings=elsewhere)
    with pytest.raises(RelayError, match="holds another workspace"):
        await fleet.start("stranger")
    for words in (["pause"], ["log"], ["board"], ["usage"], ["doctor"], ["purge", SECRET, "--yes"]):
        assert "holds another workspace" in await fleet.run("stranger", *words, code=1)
    assert not list(stranger.log.glob("*.jsonl")) and not (stranger.root / "graph/team/marcus.md").exists()

    fleet.folder("moved").config.write_text(elsewhere)
    assert "Nothing" in await fleet.run("moved", "backlog")
    stranger.config.write_text(f"{settings}# Ours\n")  # As after a second `relay init`.
    twin = await fleet.start("stranger")
    await until(lambda: twin.app.graph.index.get("marcus"), PATIENCE)
    assert "Commit and push it" in twin.warnings()[-1] and "Commit and push it" not in str(leader.warnings())

    (stranger.root / "kernel.md").unlink()
    await fleet.stop(leader)
    await fleet.led_by(twin)


def holds(folder, text):
    files = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    return text.encode() in files + git(folder, "cat-file", "--batch-all-objects", "--batch")


async def test_a_purge_and_the_expiry_of_texts_reach_the_rows_and_every_folder(fleet, postgres):
    world, leader, standby = fleet.world, await fleet.start("leader"), await fleet.start("standby")
    await fleet.led_by(leader)
    world.deliver_to(leader.url)
    world.model.script = moves([open_task(), note("outage", f"- {SECRET} called")], "Noted.")
    await say(world, DANA, f"{SECRET} cannot pay")
    await leader.app.graph.sync(str(fleet.remote))
    for words in (["board"], ["why", "outage"]):
        await fleet.run("stopped", *words)
    folders = [fleet.remote, *(fleet.folder(name).root for name in ("leader", "standby", "stopped"))]
    await until(lambda: all(holds(folder, SECRET) for folder in folders), PATIENCE)

    terms = leader.app, standby.app
    assert "Nothing was removed" in await fleet.run("standby", "purge", SECRET, code=1)
    assert (leader.app, standby.app) == terms
    assert "Removed." in await fleet.run("standby", "purge", SECRET, "--yes")
    await until(lambda: all(one.app and one.app not in terms for one in (leader, standby)), PATIENCE)
    await until(lambda: leader.leads or standby.leads, PATIENCE)
    await fleet.run("stopped", "board")
    await until(lambda: not any(SECRET in git(f, "log", "--all", "-p").decode() for f in folders), PATIENCE)
    await until(lambda: all(f.joinpath(".git/relay-purged").exists() for f in folders[1:]), PATIENCE)
    assert not any(holds(folder, SECRET) for folder in folders[1:])
    assert "[purged] cannot pay" in await fleet.run("fresh", "why", "outage")
    assert "No page, commit" in await fleet.run("stopped", "purge", SECRET)

    await fleet.stop(standby)
    await fleet.stop(leader)
    await fleet.led_by(leader := await fleet.start("last"))
    world.clock.move_to(world.clock.now() + timedelta(days=9))
    await expire_texts(leader.app.journal, fleet.folder("last").log, 7)
    await fleet.run("stopped", "log")
    assert fleet.log("stopped", "route") == fleet.log("last", "route")
    assert [(line["expired"], "text" in line) for line in fleet.log("last", "route")] == [(True, False)]
    assert not postgres.run(f"""SELECT 1 FROM "{fleet.address.schema}".log WHERE position('cannot pay' IN line) > 0""")


async def test_after_a_restore_relay_pauses_and_takes_back_what_a_folders_log_knows(fleet, postgres):
    world, schema = fleet.world, fleet.address.schema
    await fleet.led_by(replica := await fleet.start("first"))
    await command(world, "backlog")
    backed_up = len(fleet.log("first"))
    await command(world, f"quiet slack:channel:{ENGINEERING}")
    await fleet.stop(replica)
    logged = fleet.log("first")
    postgres.run(f"""SET search_path = "{schema}"; DELETE FROM log WHERE seq > {backed_up};
                     UPDATE head SET seq = {backed_up}; DELETE FROM records WHERE kind = 'quiet'""")

    await fleet.led_by(replica := await fleet.start("first"))
    journal = replica.app.journal
    assert is_paused_by_loss(journal) and journal.records("quiet")
    assert fleet.log("first")[: len(logged)] == logged
    await command(world, "resume")

    # A folder whose log is another's says so too, and adds nothing of it.
    strange = fleet.folder("strange")
    shutil.copytree(fleet.folder("first").log, strange.log)
    for path in strange.log.glob("*.jsonl"):
        path.write_text(path.read_text().replace('"at":"2', '"at":"1'))
    await fleet.start("strange")
    await becomes(replica, turns="paused")  # Either may lead by then.
    assert all(line["at"] > "2" for line in (*fleet.log("first"), *read_log(strange.log)))
