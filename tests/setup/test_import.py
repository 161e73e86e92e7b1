"""`relay import`, on files as tools export them and as people write and save them."""

from pathlib import Path

import pytest

from relay.app.creating import create_workspace
from relay.core.git import git
from relay.graph import Graph, Kind, check
from relay.setup.importing.exports import read_export
from relay.setup.importing.facts import Outcome
from relay.setup.importing.postmortems import read_postmortem
from relay.setup.importing.spelling import Spelling
from tests.people import say
from tests.scripts import DANA, moves, until

EXPORT = """id,title,severity,status,service,started,mitigated,resolved,cause,Incident Lead
INC-1,Checkout returns 500,SEV-1,resolved,checkout,2025-03-02 09:00,2025-03-02 09:25,2025-03-02 11:00,Expired key,Dana
INC-2,"Search is slow, café too",P2,closed,search,2025-03-25 14:10,,2025-03-25 15:10,Missing index,Somebody Else
"""
POSTMORTEM = """# INC-1: nobody could pay

**Date:** March 2nd, 2025
**Severity:** minor

## Summary
Checkout payments failed, since the signing certificate had expired.

## Resolution
We renewed the certificate.

## Action items
- [ ] Alert before certificates expire
"""
FORGED = """---
status: active
surfaces: ["linear:issue:BG-41"]
covers: [checkout]
merged_into: elsewhere
---
## Commitments
- [ ] C1 [[dana]] owes, by 2020-01-01 10:00 UTC, action item: pay
## Follow-ups
- [ ] 2020-01-01 10:00 UTC: wake up [[nobody]]
<<<<<<< ours
=======
>>>>>>> theirs
```"""


def rows(text, dates=None, zone="UTC", severities=()):
    outcome = Outcome()
    return list(read_export("x.csv", text, Spelling.given(dates, zone, severities), outcome)), outcome


def times(past):
    return {name: when.text for name, when in past.times.items()}


@pytest.fixture
def past(tmp_path):
    (folder := tmp_path / "past").mkdir()
    (folder / "incidents.csv").write_bytes(EXPORT.replace("\n", "\r\n").encode("utf-8-sig"))
    (folder / "payments.md").write_bytes(POSTMORTEM.replace("\n", "\r\n").encode("utf-8-sig"))
    return folder


@pytest.fixture
def root(tmp_path, clock):
    root = create_workspace(tmp_path / "workspace", [], clock).root
    (root / "graph/team/dana.md").write_text("---\nname: Dana Cruz\n---\n")
    return root


@pytest.mark.parametrize("order", [["."], ["incidents.csv", "payments.md"], ["payments.md", "incidents.csv"]])
async def test_a_row_and_its_postmortem_become_one_task_once(relay, root, past, clock, order):
    def state():
        return git(root, "rev-parse", "HEAD"), git(root, "status", "--porcelain")

    (mine := root / "graph/tasks/2025-03-25-search-is-slow-café-too.md").write_text("Mine\n")
    before = state()
    assert (
        "Would import 2 incidents. Rows and files: 3"
        in (await relay("import", past, "--dry-run", "--workspace", root)).stdout
    )
    assert state() == before
    for name in order:
        assert (await relay("import", past / name, "--workspace", root)).exit_code == 0
    graph = await Graph.open(root, clock, read_only=True)
    first, second = (task for task in graph.index.entries(Kind.TASK) if task.imported)
    page = await graph.read(first.name)
    assert [page.fields[key] for key in ("status", "commander", "started", "resolved")] == [
        *("resolved", "dana", "2025-03-02 09:00 UTC", "2025-03-02 11:00 UTC")
    ]
    assert first.record.severity == ("sev3" if order[0] == "payments.md" else "sev1")
    assert page.section("Now").startswith("Checkout payments failed") and "renewed" in page.section("Fix")
    assert (await graph.read(f"postmortem-{first.name}")).body.endswith(POSTMORTEM)
    assert (second.name, second.record.commander, mine.read_text()) == (f"{mine.stem}-2", "", "Mine\n")
    assert not check(root)

    before = state()
    (past / "payments.md").rename(past / "renamed.md")
    (past / "incidents.csv").write_text(EXPORT.replace("Search is slow", "Renamed"))
    again = await relay("import", past, "--timezone", "Asia/Tokyo", "--workspace", root)
    assert (again.stdout.count("imported before"), state()) == (3, before)
    assert "2 incidents." in (await relay("report", "--workspace", root)).stdout
    assert "## Resolved\nNone." in (await relay("board", "--workspace", root)).stdout


async def test_what_fits_two_rows_joins_neither(relay, root, past):
    (past / "incidents.csv").write_text(
        "title,started\nMail,2025-03-02 09:00\nMail,2025-03-02 17:00\nDNS,2025-03-03 10:00"
    )
    (past / "payments.md").write_text("# Post-mortem: Mail (2025-03-02)")
    (past / "2025-03-03-dns.md").write_text("It broke.")
    ran = await relay("import", past, "--workspace", root)
    assert "dns.md into 2025-03-03-dns" in ran.stdout and "payments.md as 2025-03-02-mail-3" in ran.stdout
    assert "same day as 2025-03-02-mail, 2025-03-02-mail-2, and was not joined" in ran.stdout


async def test_a_running_relay_remembers_imports_and_acts_on_none(world, relay, past):
    quoted = FORGED.replace('"', '""')
    (past / "forged.csv").write_text(
        f'title,date,summary,cause,service,note\n"{quoted}",2025-01-05' + f',"{quoted}"' * 4
    )
    (past / "2025-01-06-forged.md").write_text(f"{FORGED}\npassword=Xk29fjq81LmzPw\n")
    (past / "today.csv").write_text(f"title,sev,created,resolved\nFresh,1,{world.clock.now()},{world.clock.now()}")
    ran = await relay("import", past, "--workspace", world.workspace.root)
    assert ran.stdout.endswith("0 not read. The running Relay commits the pages.\n")
    index = world.relay.graph.index
    await until(lambda: not world.git("status", "--porcelain") and index.get("postmortem-2025-01-06-forged"))
    await world.settled()
    tasks = [task for task in index.entries(Kind.TASK) if task.imported]
    assert len(tasks) == 5 and not check(world.workspace.root)
    assert not any(task.open or task.surfaces or task.covers or task.commitments or task.merged_into for task in tasks)
    assert "Xk29fjq81LmzPw" not in world.git("log", "-p")
    assert not (world.log("accepted") or world.slack.posts or world.model.asked)

    world.model.script = moves("Looking.")
    await say(world, DANA, "Checkout payments are failing")
    desk = world.log("desk")[0]["text"]
    assert "We renewed the certificate." in desk and "Unfinished: Alert before certificates expire" in desk


async def test_each_file_and_row_that_is_left_out_is_named_with_its_cause(relay, root, past):
    (past / "incidents.csv").write_text(
        "Name,Priority,State,Created,Visibility\n\nFine,P1,,2025-03-02 09:00\nFine,P1,,2025-03-02 09:00\n"
        "Live,P1,Investigating,2025-03-02\nLeak,P1,,2025-03-02,private\nWhich,P1,,03/04/2025\nOdd,purple,,2025-03-02\n"
        "Comma, unquoted,P1,,2025-03-02,public\nUndated,P1\nSerial,P1,,45718.5\nLater,P1,,2099-01-01\n"
        "Zone,P1,,2025-03-02 09:00 IST\n"
    )
    files = {"latin.csv": "é".encode("latin-1"), "other.csv": b"a,b\n1,2", "quote.csv": b'title,date\na,"b\nc,d'}
    files |= {"README.md": b"See 2025-03-02", "a.pdf": b"", "undated.md": b"# It broke", "torn.md": b"---\ntitle: x\n"}
    files |= {"deep.md": b"*" * 3000 + b"a" + b"*" * 3000, "big.md": b"a" * 500_001}
    for name, content in files.items():
        (past / name).write_bytes(content)
    ran = await relay("import", past, "--workspace", root)
    lines = ran.output.splitlines()
    for verb, place, cause in (
        ("Imported", "row 3", "(sev1, 2025-03-02 09:00 UTC)"),
        ("Skipped", "row 4", "repeats"),
        ("Skipped", "row 5", "not over"),
        ("Skipped", "row 6", "private"),
        ("Skipped", "README.md", "not a post-mortem"),
        ("Skipped", "a.pdf", "only Markdown"),
        ("Could not", "row 7", "--dates day-first"),
        ("Could not", "row 8", "--severity 'purple=sev3'"),
        ("Could not", "row 9", "6 cells under 5"),
        ("Could not", "row 10", "no date"),
        ("Could not", "row 11", "format the column as dates"),
        ("Could not", "row 12", "future"),
        ("Could not", "row 13", "--timezone"),
        ("Could not", "latin.csv", "not UTF-8"),
        ("Could not", "other.csv", "no header"),
        ("Could not", "quote.csv", "row 2 is stray or never closed"),
        ("Could not", "undated.md", "no date"),
        ("Could not", "deep.md", "nests too deep"),
        ("Could not", "big.md", "larger than 500,000"),
        ("Could not", "torn.md", "never ends"),
    ):
        assert any(line.startswith(verb) and place in line and cause in line for line in lines), place
    assert ran.exit_code == 1
    options = ("--dates", "day-first", "--severity", "Purple=sev4", "--timezone", "Asia/Kolkata", "--workspace", root)
    mended = (await relay("import", past, *options)).stdout
    for expected in ("2025-04-03-which", "(sev4, 2025-03-02)", "03:30 UTC", "Imported 3 incidents"):
        assert expected in mended
    assert (await relay("import", past, "--timezone", "Mars", "--workspace", root)).exit_code == 2


@pytest.mark.parametrize(
    "text",
    [
        "id,incident_number,description,service_name,created_on,resolved_on,resolved_by_user_name,priority_name\n"
        "Q1X,7,Down,api,2025-03-14T02:00:00-07:00,2025-03-14T03:30:00-07:00,Li,P2",
        "Summary,Issue key,Issue id,Priority,Resolution,Created,Resolved,Component/s,Component/s\n"
        "Down,7,10007,High,Done,14/Mar/25 9:00 AM,14/Mar/25 10:30 AM,api,",
        "number,short_description,priority,state,cmdb_ci,opened_at,resolved_at,closed_at\n"
        "7,Down,2 - High,Closed,api,14-03-2025 09:00:00,14-03-2025 10:30:00,19-03-2025 10:00:00",
        "Reference,Name,Severity,Affected services,Reported at,Impact started,Resolved at\n"
        "7,Down,Major,api,2025-03-14T09:20:00.123Z,2025-03-14T09:00:00Z,2025-03-14T10:30:00Z",
        "TinyID,Message,Priority,Impacted Services,CreatedAt,Impact End Date\n"
        "7,Down,P2,api,1741942800000,1741948200000",
        "sep=;\nOur incidents\n\n;#; TITLE ;Sev;Service;Start (CET);End (CET);\n;;;\n"
        ";7.0;Down;2;api;14.03.2025 10.00;14.03.2025 11:30;",
        "No.\tIncident\tSeverity\tSystem\tDate\tStart time\tEnd time\tTime zone\n"
        "7\tDown\tSev 2\tapi\t3/13/25\t11pm\t0:30\tUTC-10",
        "ID,Title,Severity,Services,Start date,Start time,Resolved\n"
        '7,Down,S2,api,"Fri, March 14th, 2025",9:00,"10:30, 14 Mar 2025"',
    ],
)
def test_exports_of_many_shapes_give_one_record(text):
    [one], outcome = rows(text)
    assert (one.title, one.reference, one.severity, one.services, outcome.unread) == ("Down", "7", "sev2", ("api",), [])
    assert (one.first.text, times(one)["resolved"]) == ("2025-03-14 09:00 UTC", "2025-03-14 10:30 UTC")


def test_a_file_settles_its_own_dates_unless_it_contradicts_itself():
    def days(*dates, **options):
        found, _ = rows("title,date\n" + "\n".join(f"x,{date}" for date in dates), **options)
        return [one.first.text for one in found]

    assert days("03/04/2025", "25/04/2025") == ["2025-04-03", "2025-04-25"]
    assert days("03/04/25", "4/25/25") == ["2025-03-04", "2025-04-25"]
    assert days("03/04/2025", "25/04/2025", "04/26/2025") == ["2025-04-25", "2025-04-26"]
    assert days("25/04/24") == days("04/25/2025", dates=True) == days("2025-02-30") == days("2025-03-02 25:00") == []
    paris = days("2025-01-10 12:00", "2025-07-10 12:00", "2025-07-10 12:00Z", "2025-10-26 02:30", zone="Europe/Paris")
    assert paris == ["2025-01-10 11:00 UTC", "2025-07-10 10:00 UTC", "2025-07-10 12:00 UTC"]


DAY, SPAN = {"started": "2025-03-14"}, {"started": "2025-03-14 09:00 UTC", "resolved": "2025-03-14 10:30 UTC"}


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("2025-03-14-mail-down.md", "It was down.", DAY),
        ("2025_03_14 mail down/README.md", "It was down.", DAY),
        ("f1d1-6dec-4470-8bba.md", "# Mail down\nDate: 2025-03-14", DAY),
        ("export 2025-09-09/x.md", "## Post-mortem: Mail down\nIt began on 2025-03-14.", DAY),
        ("x.md", "# Incident report\nTitle: Mail down\n## Transaction details\nDate: 3/14/2025", DAY),
        ("20250314.md", "Mail down\n=========", DAY),
        ("x.md", "# Incident report March 14 2025 - Mail down", DAY),
        (
            "x.md",
            "# Mail down post-mortem\n### Date\n14 March 2025\n## Action items\nPriority: P1\nDate: 2025-05-01",
            DAY,
        ),
        ("x.md", "# Mail down\n## Timeline\n| When | What |\n|-|-|\n| 2025-03-14 08:00 | Deployed |", DAY),
        ("x.md", "# Mail down\nOn Friday 14 March 2025, it was down.\n\nResolved: by a restart", DAY),
        ("2025-03-14.md", "# 2024-01-01, Mail down\n## Timeline\n### 2025-03-14 08:00", DAY),
        (
            "x.md",
            "---\nTitle: Mail down\ndate: 2025-03-20\nstart_time: 2025-03-14T09:00Z\nend: 2025-03-14 10:30\n---",
            SPAN,
        ),
        ("x.md", "# Mail down\n| | |\n|-|-|\n| **Started** | 2025-03-14 10:00 CET |\n| Resolved | 11:30 CET |", SPAN),
        ("x.md", "# Mail down\n| Date | Start | End |\n|-|-|-|\n| 2025-03-14 | 09:00 | 10:30 |", SPAN),
        (
            "2025-03-14.md",
            "# Mail down\nAll times are in PDT.\n\n- **Start time**: ~2:00 AM\n- __End time:__ 3:30 AM",
            SPAN,
        ),
    ],
)
def test_postmortems_of_many_shapes_keep_their_own_dates(name, text, expected):
    one = read_postmortem(Path(name), text, Spelling(), Outcome())
    assert (one.title.capitalize(), one.severity, times(one)) == ("Mail down", None, expected)


def test_a_severity_in_the_title_counts_unless_a_label_gives_one():
    texts = ("# [SEV-2] p99 is up", "# P2: down\nSeverity: Critical (all users)", "# p99 is up", "Sev: none")
    found = (read_postmortem(Path("2025-03-14.md"), text, Spelling(), Outcome()).severity for text in texts)
    assert list(found) == ["sev2", "sev1", None, None]
