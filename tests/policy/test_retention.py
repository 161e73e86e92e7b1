"""The decision log's texts expire, and all that reads the log goes on working."""

from datetime import timedelta

import aiohttp
import pytest

from relay.engine.log import log_files
from relay.policy.retention import expire_texts
from tests.people import command, say
from tests.scripts import DANA, LI, MARCUS, act, moves, open_task, until
from tests.web.support import TOKEN, get
from tests.web.test_figures import relay

FACTS = ("seq", "at", "kind", "event", "turn", "who", "surface", "cost", "commit", "mark", "drew_on")


@pytest.mark.settings("[log]\ntext_days = 3\n")
async def test_old_days_lose_their_texts_and_nothing_else(unstarted):
    world = unstarted
    variables = world.environment() | {"RELAY_API_TOKEN": TOKEN, "RELAY_ALERT_TOKEN": TOKEN}

    def client():
        return aiohttp.ClientSession(world.relay.url, headers={"Authorization": f"Bearer {TOKEN}"})

    async with world.serving(variables), client() as api:
        telling = act("send_message", to="marcus", text="A quokka got in.", reason="The quokka is his")
        world.model.script = moves([open_task(), telling], "The quokka is known.")
        await say(world, DANA, "A quokka is in the server room")
        world.model.script = moves("Noted.")
        await say(world, LI, "I saw the quokka too")
        await say(world, LI, "confidential: it was mine")
        deploy = {"kind": "deploy", "service": "api", "summary": "Fence off the quokka"}
        async with api.post("/changes/generic", json=deploy) as answer:
            assert answer.ok
        world.clock.move_to(world.clock.now() + timedelta(days=1))
        await say(world, MARCUS, "A wombat followed")
    event, confidential = (line["event"] for line in world.log("route")[:2])
    before, (old, young) = world.log(), log_files(world.workspace.log)
    kept = young.read_bytes()
    old.chmod(0o600)

    world.clock.move_to(world.clock.now() + timedelta(days=3))
    async with world.serving(variables), client() as api:
        await until(lambda: b"quokka" not in old.read_bytes())
        assert young.read_bytes() == kept and old.stat().st_mode & 0o777 == 0o600
        for was, now in zip(before, world.log()[: len(before)], strict=True):
            assert [*map(was.get, FACTS)] == [*map(now.get, FACTS)]
            assert now.get("expired", False) == (was != now)

        for arguments in (["log"], ["why", event], ["why", "outage", "--desk"]):
            shown = await relay(world, *arguments)
            assert "dana" in shown and "quokka" not in shown and "no longer kept" in shown
        assert "confidential" not in await relay(world, "why", event)
        for path in ("/", "/timeline", f"/turns/{event}", f"/v1/turns/{event}", "/v1/decisions", "/pages/marcus"):
            await get(api, path)
        lines = (await get(api, "/v1/decisions?kind=route"))["items"]
        hidden = {line["event"]: (line.get("expired"), line.get("confidential")) for line in lines}
        assert (hidden[event], hidden[confidential]) == ((True, None), (True, True))
        assert "A message on" in await command(world, f"undo {event}")
        assert not world.relay.graph.index.get("outage")

        # As when a backup is put back, with a line that a crash tore.
        clean = old.read_bytes()
        old.write_bytes(clean + b'{"kind":"post","text":"quokka"}\n{"kind":"post","text":"quok')
        await expire_texts(world.relay.journal, world.workspace.log, 3)
        assert old.read_bytes() == clean + b'{"kind":"post","expired":true}\n'
