"""A workspace that a person left in a bad state, through the whole server."""

from relay.core.limits import PAGE_BYTES
from tests.people import posted_to, results, say
from tests.scripts import DANA, NORA, act, moves, until

TASK = "---\ntitle: Outage\nstatus: active\n---\n## Timeline\n"
RESOLVE = moves(act("edit_page", name="outage", edits=[{"field": "status", "text": "resolved"}]), "Resolved.")


def save_task(world, text):
    (world.workspace.root / "graph/tasks/outage.md").write_text(text)


async def test_a_full_task_is_resolved(unstarted):
    save_task(unstarted, TASK.ljust(PAGE_BYTES - 2, "x") + "\n")
    async with unstarted.serving():
        unstarted.model.script = RESOLVE
        await say(unstarted, DANA, "It is over")
        assert results(unstarted)[0].startswith("Resolved [[outage]]. Its post-mortem is drafted")


async def test_the_admins_hear_of_a_detached_head_and_the_write_lands_once_it_is_mended(unstarted):
    world = unstarted
    save_task(world, TASK)
    async with world.serving():
        world.git("checkout", "--detach")
        world.model.script = RESOLVE
        await world.slack.say(DANA, "It is over")
        [warning] = await until(lambda: posted_to(world, NORA), 30)
        assert "HEAD is detached" in warning
        assert world.git("rev-parse", "HEAD") == world.git("rev-parse", "main")
        world.git("checkout", "main")
        await until(lambda: "status: resolved" in world.git("show", "main:graph/tasks/outage.md"), 30)
