"""`relay report` and its route, on pages as people write them."""

import asyncio
import csv
import io
import json
from dataclasses import replace
from datetime import UTC, datetime

import aiohttp
import pytest
from typer.testing import CliRunner

from relay.app.creating import create_workspace
from relay.cli import app
from relay.graph.pages import parse
from relay.incident.report import report
from tests.web.support import TOKEN, get

ACTIONS = """## Commitments
- [ ] C1 [[li]] owes, by 2020-03-09 10:00 UTC, action item, issue BG-7: alert on expiry
- [x] C2 [[li]] owes, by 2020-03-09 10:00 UTC, action item: renew it (kept)
- [ ] C3 [[li]] owes, by 2999-03-09 10:00 UTC, action item: automate it
"""
HOSTILE = '=HYPERLINK("x", "a,b") \x1b[2J\r\n[bold]next'
TASKS = {
    "certificate": "severity: SEV-1\nservices: [api, Web]\ncause: Expired certificate\nstarted: 2020-03-02 09:00\n"
    "detected: 2020-03-02 09:10\nmitigated: 2020-03-02T10:30:00+01:00\nresolved: 2 March 2020 11am",
    "again": "severity: sev1\nservices: web\ncause: expired-certificate.\ndetected: 2020-04-01 23:50\n"
    "resolved: 2020-04-02 00:50",
    "backwards": "severity: sev2\nstarted: 2020-05-01 12:00\nmitigated: 2020-05-01 11:00\nresolved: 2020-05-01 12:00",
    "vague": "severity: sev3\nstarted: 2020-06-01\nresolved: 2020-06-01 15:00",
    "untimed": f"severity: sev3\nresolved: yes\ncause: '-1+1'\nservices: '@x'\ntitle: {json.dumps(HOSTILE)}",
    "own-words": "severity: high",
    "twin": "severity: sev1\nmerged_into: certificate\nstarted: 2020-03-02 09:05",
    "stray": "severity: sev2\nmerged_into: chore",
    "chore": "title: Not an incident",
}


def write(root):
    for name, fields in TASKS.items():
        (root / f"graph/tasks/{name}.md").write_text(
            f"---\nstatus: resolved\n{fields}\n---\n{ACTIONS * (name == 'twin')}"
        )


@pytest.fixture
def run(tmp_path, clock):
    write(root := create_workspace(tmp_path / "workspace", [], clock).root)
    return lambda *options: CliRunner().invoke(app, ["report", "--workspace", str(root), *options])


def test_odd_records_are_counted_rightly_or_named(run):
    found = json.loads(run("--json").stdout)
    names = ("name", "severity", "minutes_to_mitigate", "minutes_to_resolve")
    assert [tuple(map(one.get, names)) for one in found["incidents"]] == [
        ("untimed", "sev3", None, None),
        ("vague", "sev3", None, None),
        ("backwards", "sev2", None, 0),
        ("again", "sev1", None, 60),
        ("certificate", "sev1", 30, 120),
    ]

    def groups(key):
        return [tuple(group.values())[:4] for group in found[key]]

    assert groups("by_severity") == [("sev1", 2, 30, 90), ("sev2", 1, None, 0), ("sev3", 2, None, None)]
    assert groups("by_service") == [("web", 2, 30, 90), ("@x", 1, None, None), ("api", 1, 30, 120), (None, 2, None, 0)]
    assert groups("repeat_causes") == [("expired-certificate.", 2, 30, 90)]
    [action] = found["overdue_actions"]
    assert [action[key] for key in ("task", "owner", "what", "issue")] == [
        "certificate",
        "li",
        "alert on expiry",
        "BG-7",
    ]
    assert {one["task"] for one in found["warnings"]} == {"own-words", "stray", "backwards", "vague", "untimed"}


def test_a_period_holds_what_began_in_it_and_every_overdue_action(run):
    days = (datetime.now(UTC) - datetime(2020, 4, 15, tzinfo=UTC)).days
    found = json.loads(run("--json", "--days", str(days)).stdout)
    assert [one["name"] for one in found["incidents"]] == ["vague", "backwards"]
    assert {"task": "untimed", "why": "Not counted: it has no times, so it is in no period."} in found["warnings"]
    assert len(found["overdue_actions"]) == 1
    assert run("--days", "1").stdout.startswith("No incidents since")
    assert run("--days", "0").exit_code == run("--json", "--csv").exit_code == 2


def test_text_stays_text(run, tmp_path):
    (tmp_path / "workspace/graph/tasks/torn.md").write_text("---\nseverity: sev1\n")
    table, exported = run(), run("--csv")
    assert "\x1b" not in table.output + exported.output + run("--json").output
    assert "torn.md" in table.stderr and "own-words: Not counted" in exported.stderr
    assert '=HYPERLINK("x", "a,b") \ufffd[2J [bold]next\n' in table.stdout
    rows = {row["name"]: row for row in csv.DictReader(io.StringIO(exported.stdout))}
    cells = [rows["untimed"][key] for key in ("title", "cause", "services", "minutes_to_resolve")]
    assert cells == ['\'=HYPERLINK("x", "a,b") \ufffd[2J [bold]next', "'-1+1", "'@x", ""]
    counts = ("minutes_to_mitigate", "incidents_with_this_cause", "overdue_actions", "services")
    assert [rows["certificate"][key] for key in counts] == ["30", "2", "1", "api, Web"]


def test_a_private_incident_and_its_actions_are_left_out():
    task = parse("graph/tasks/leak.md", f"---\nseverity: sev1\n---\n{ACTIONS}".encode()).entry
    now = datetime(2021, 1, 1, tzinfo=UTC)
    assert "alert on expiry" in report([task], task.commitments, now, None).model_dump_json()
    assert "leak" not in report([replace(task, private=True)], task.commitments, now, None).model_dump_json()


async def test_the_route_gives_what_the_command_does(unstarted):
    write(root := unstarted.workspace.root)
    (root / "graph/tasks/twin.md").unlink()
    async with (
        unstarted.serving(unstarted.environment() | {"RELAY_API_TOKEN": TOKEN}),
        aiohttp.ClientSession(unstarted.relay.url, headers={"Authorization": f"Bearer {TOKEN}"}) as client,
    ):
        found, exported = await get(client, "/v1/report"), await get(client, "/v1/report?format=csv")
        assert "days" in (await get(client, "/v1/report?days=0", 400))["error"]
        assert (await get(client, "/v1/report?days=1"))["incidents"] == []
    printed = [
        (await asyncio.to_thread(CliRunner().invoke, app, ["report", "--workspace", str(root), option])).stdout
        for option in ("--json", "--csv")
    ]
    assert len(found["incidents"]) == 5 and found | {"until": ""} == json.loads(printed[0]) | {"until": ""}
    assert exported == printed[1]
