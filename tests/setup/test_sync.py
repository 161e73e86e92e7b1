import itertools
import shutil

import pytest

from relay.cli import setting_up
from relay.graph import check
from relay.sandbox.standin import Fault

NORA, MARCUS = "Nora Hale <nora@example.com>", "Marcus Webb <marcus@example.com>"
NO_SLACK = {"SLACK_BOT_TOKEN": None, "SLACK_APP_TOKEN": None}


@pytest.fixture
def sync(relay, team):
    return lambda typed=None, **changes: relay(
        "sync", "--workspace", team.workspace.root, env=team.variables | changes, input=typed
    )


def pages(team):
    return {path.stem: path.read_text() for path in team.pages.glob("[!_]*.md")}


async def test_every_source_is_joined_in_one_commit_and_a_second_run_changes_nothing(team, commit, sync):
    team.slack.add_user("U0GUEST", "Gil Guest", guest=True)
    owners = "# Owners\r\n* @acme/all\r\n/api/ @old\r\n/api/ @MarcusWebb # now\r\n[[x]]/ @nh\r\n/web/ @stranger\r\n"
    commit(MARCUS, {".github/CODEOWNERS": owners, "api/v1/a.py": "1"})
    commit(MARCUS, {"api/v1/a.py": "2", ".mailmap": f"{NORA} <7+nh@users.noreply.github.com>"})
    commit("N <7+nh@users.noreply.github.com>", {"a": "1"})
    commit("Olga Outside <olga@elsewhere.example>", {"a": "2"})
    result = await sync()
    assert "@stranger" in result.stdout
    assert pages(team).keys() == {"nora-hale", "marcus-webb"}
    assert pages(team)["marcus-webb"].replace('"', "") == (
        "---\nname: Marcus Webb\nslack: U0MARCUS\nlinear: marcus-id\nemail: Marcus@Example.com\n"
        "github: marcuswebb\n---\n## Owns\n- Often changes api/v1 in shop (git history)\n"
        "- In shop: /api/ (CODEOWNERS)\n\n## Decision Authority\n"
    )
    for line in ("name: Nora Hale", "role: Founder", "github: nh", "timezone: Europe/Oslo"):
        assert line in pages(team)["nora-hale"]
    assert (await sync()).stdout.startswith("No page changed.")
    assert team.git("log", "--format=%s").splitlines() == ["Sync 2 team pages", "Start the workspace"]
    assert (team.git("status", "--porcelain"), check(team.workspace.root)) == ("", [])


async def test_a_refresh_keeps_what_people_wrote_changed_or_removed(team, commit, sync):
    team.slack.add_user("U0SAM", "Sam Rivera")
    (team.pages / "boss.md").write_bytes(b"---\r\nemail: NORA@example.com\r\nrole: CEO # mine\r\n---\r\nHello\r\n")
    commit(NORA, {"CODEOWNERS": "/a/ marcus@example.com nora@example.com"})
    await sync()
    boss = team.pages / "boss.md"
    boss.write_bytes(boss.read_bytes().replace(b"/a/ (", b"/a/, reluctantly (").replace(b"Europe/Oslo", b""))
    before = boss.read_bytes()
    assert b"role: CEO # mine\r\n" in before and b"slack: U0NORA\r\n" in before
    (team.pages / "sam-rivera.md").unlink()
    team.slack.workspace.users["U0MARCUS"].name = "Marcus Lee"
    commit(NORA, {"CODEOWNERS": "/b/ marcus@example.com nora@example.com"})
    await sync()
    assert boss.read_bytes() == before
    assert pages(team).keys() == {"boss", "marcus-webb"}
    marcus = pages(team)["marcus-webb"]
    assert "Marcus Lee" in marcus and "/b/" in marcus and "/a/" not in marcus


async def test_a_repository_that_fails_is_reported_and_keeps_its_lines(team, commit, sync, tmp_path):
    commit(NORA, {"CODEOWNERS": "/a/ nora@example.com"})
    await sync()
    shutil.rmtree(tmp_path / "shop")
    shutil.rmtree(team.workspace.mirrors)
    result = await sync()
    assert (result.exit_code, result.stderr[:13]) == (1, "relay: shop: ")
    assert "/a/" in pages(team)["nora-hale"]


async def test_git_alone_gives_pages_that_the_platforms_fill_in_later(team, commit, sync):
    commit("dependabot[bot] <bot@example.com>", {"a": "1"})
    await sync(**NO_SLACK, LINEAR_API_KEY=None)
    assert pages(team).keys() == {"nora-hale"}
    await sync(**NO_SLACK)
    assert "linear: nora-id" in pages(team)["nora-hale"]


async def test_a_refused_token_writes_nothing(team, sync):
    assert "SLACK_BOT_TOKEN" in str((await sync(SLACK_BOT_TOKEN="xoxb-wrong")).exception)
    assert pages(team) == {}


async def test_a_mere_likeness_is_listed_or_asked_about_once(team, commit, sync, monkeypatch):
    team.slack.add_user("U0JOSE", "José Díaz", "jose@example.com")
    team.linear.add_user("jose diaz", "jd@example.org", "jose-id")
    commit("Nora Hale <namesake@example.org>", {"CODEOWNERS": "/a/ @mwebb"})
    listed = (await sync()).stdout
    assert "`linear: jose-id`" in listed and "`github: mwebb`" in listed and ".mailmap" in listed
    assert len(pages(team)) == 3 and "jose-id" not in str(pages(team)) and "mwebb" not in str(pages(team))
    monkeypatch.setattr(setting_up, "_at_terminal", lambda: True)
    await sync(typed="7\n1\nN\n1\n")
    assert "linear: jose-id" in pages(team)["josé-díaz"] and "github: mwebb" in pages(team)["marcus-webb"]
    assert (await sync()).stdout == "No page changed.\n"


async def test_a_display_name_earns_no_admins_page_and_stays_text(team, sync):
    team.workspace.config.write_text('admins = ["root"]')
    team.slack.add_user("U0ONE", "Root")
    team.slack.add_user("U0TWO", "../x\n---\nslack: U0NORA", title="[[ghost]]: {")
    assert (await sync()).exit_code == 0
    assert pages(team).keys() == {"nora-hale", "marcus-webb", "root-2", "x-slack-u0nora"}
    assert check(team.workspace.root) == []


async def test_while_a_server_holds_the_workspace_only_files_are_written(team, sync):
    with team.workspace.held():
        assert "running Relay" in (await sync()).stdout
    assert team.git("status", "--porcelain").count("?? graph/team/") == 2


@pytest.mark.parametrize("cause", ["detached", "conflict markers"])
async def test_nothing_is_written_over_what_git_left_undone(team, sync, cause):
    if cause == "detached":
        team.git("checkout", "--detach")
    else:
        (team.pages / "nora.md").write_text("---\nemail: nora@example.com\n---\n>>>>>>> Stashed changes\n")
    before = pages(team), team.git("rev-parse", "HEAD")
    assert cause in str((await sync()).exception)
    assert (pages(team), team.git("rev-parse", "HEAD")) == before


async def test_a_large_workspace_is_read_through_many_rate_limits(team, sync):
    team.slack.api.page_size = 1
    for number in range(3):
        team.slack.add_user(f"U0N{number}", f"Number {number}")
    limited = itertools.cycle([Fault("rate_limit", seconds=0), None])
    team.slack.choose_fault = lambda call: next(limited) if call.operation == "users.list" else None
    await sync()
    assert "number-2" in pages(team)


async def test_one_commit_makes_no_teammate(team, commit, sync):
    commit("Pat Passing <pat@elsewhere.example>", {"README.md": "Shop."})
    commit("Ona Owner <ona@example.com>", {"CODEOWNERS": "* ona@example.com"})
    commit(NORA, {"a": "1"})
    await sync(**NO_SLACK, LINEAR_API_KEY=None)
    assert pages(team).keys() == {"nora-hale", "ona-owner"}
