"""Changing an issue's words and due date."""

from tests.people import results, say
from tests.scripts import DANA, SILENT, act, moves


async def write(world, *calls):
    """Each in a step of its own. Returns the last one's result."""
    world.model.script = moves(*(act("write_issue", **call) for call in calls), SILENT)
    await say(world, DANA, "Edit it")
    return results(world)[0]


async def test_words_and_due_date_change_and_what_a_person_wrote_is_not_lost(world):
    issue, li = world.linear.add_issue("BG", "Slow", "Li's steps.", world.linear_users["li"]), world.linear_users["li"]
    key = {"key": issue.key}

    result = await write(world, key | {"title": "Slow *exports*", "due": "2026-03-06"})
    assert (issue.title, issue.due_date) == ("Slow *exports*", "2026-03-06")
    assert result.endswith(f"due 2026-03-06).\nWas: {issue.key} Slow (Backlog, none).")

    assert (await write(world, key | {"description": "Mine."})).endswith("It now reads:\nLi's steps.")
    assert issue.description == "Li's steps."
    await write(world, key | {"description": "Li's steps.\n\nMine.", "due": "none"})
    assert (issue.description, issue.due_date) == ("Li's steps.\n\nMine.", None)
    await write(world, *[key | {"description": "Shorter."}] * 2)
    assert issue.description == "Shorter."

    await world.linear.update(li, issue.key, title="Hers", description="Hers.", due_date="2026-04-01")
    for field, value in (("title", "Mine"), ("description", "Hers. Mine."), ("due", "2026-03-06")):
        assert f"changed the {field} after you" in await write(world, key | {field: value})
    assert (issue.title, issue.description, issue.due_date) == ("Hers", "Hers.", "2026-04-01")

    assert "YYYY-MM-DD" in await write(world, {"title": "New", "due": "P2W"})
    assert "or a title" in await write(world, {"priority": "low"})
    await write(world, {"title": "New", "due": "2026-03-09T17:00Z"})
    assert [one.due_date for one in world.linear.issues.values() if one.title == "New"] == ["2026-03-09"]


async def test_only_an_urgent_issue_is_assigned_outside_working_hours(world):
    page = "---\nname: Owl\nemail: owl@example.com\ntimezone: UTC\nhours: 14:00-22:00\n---\n"
    (world.workspace.root / "graph/team/owl.md").write_text(page)
    await world.relay.graph.refresh()
    owl, issue = world.linear.add_user("Owl"), world.linear.add_issue("BG", "Slow")
    assert "outside working hours until 2026-03-02T14:00Z" in await write(world, {"key": issue.key, "assignee": "owl"})
    assert issue.assignee is None
    await write(world, {"key": issue.key, "assignee": "owl", "priority": "urgent"})
    assert issue.assignee is owl
