import shutil
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from relay.core.events import Audience, Sender
from relay.core.limits import PAGE_BYTES
from relay.graph import Kind, check, page_name
from relay.graph.pages import parse
from relay.graph.problems import BrokenPage
from tests.graph.workspace import PERSON, PERSON_PATH, TASK, TASK_PATH, Workspace, page, task

PROJECT = Path(__file__).parents[2]


def meaning(entry):
    return entry.title, entry.status, entry.summary, entry.surfaces, entry.commitments, [to[:2] for to in entry.links]


def test_a_task_gives_its_entry():
    entry = page(TASK).entry
    assert (entry.name, entry.kind, entry.open) == ("webhooks", Kind.TASK, True)
    assert entry.summary == "Suspected: lookups before the enqueue."
    assert entry.surfaces == ("linear:issue:BG-42", "slack:thread:D0M:1700000000.000100")
    assert entry.links[0][:3] == ("marcus", "owns the fix (and the queue); ask him", 9)


def test_a_person_is_summed_up_by_role_and_what_they_own():
    entry = page(PERSON, PERSON_PATH).entry
    assert entry.summary == "Backend engineer. Owns: Webhook ingress; The queue"
    assert entry.ids == {"slack": "U0MARCUS", "email": "marcus@example.com"}


@pytest.mark.parametrize(
    "saved",
    [
        TASK.replace("\n", "\r\n"),
        TASK.replace("\n", "\r"),
        TASK.replace("\n", "  \n"),
        TASK.replace("\n", "\n\n"),
        "\ufeff" + TASK,
        "\n \n" + TASK,
        TASK.rstrip(),
        TASK.replace("status: active", "Status: Active  # for now\nextra: {a: [1, 2]}"),
        TASK.replace('"', ""),
        TASK.replace('"', "").replace("[linear", "linear").replace("100]", "100"),
        TASK.replace('["', '\n- "').replace(', "', '\n- "').replace('"]', '"'),
        TASK.replace("[[marcus]]", "[[Marcus|Marcus Webb]]"),
        TASK.replace("[[marcus]]", "[[team/marcus.md#Owns]]"),
        TASK.replace("## Now", "##  NOW:").replace("## Follow-ups", "## Follow ups"),
        TASK.replace("- [ ]", "* []"),
        TASK.replace("- [ ] ", ""),
        TASK.replace("- [ ] 2026-03-04 ", "-\xa0[\xa0]\xa02026-03-04\xa0"),
    ],
)
def test_a_page_as_people_save_it_reads_like_a_clean_one(saved):
    assert meaning(page(saved).entry) == meaning(page(TASK).entry)


def test_unquoted_ids_stay_text():
    assert page(task(linear="0123e4", github="no", slack="~"), PERSON_PATH).entry.ids == {
        "linear": "0123e4",
        "github": "no",
    }


def test_code_holds_no_headings_or_links():
    read = page("intro\n## Now\n```\n## not one [[a]]\n```\n`[[b]]` [[c]]\n## Next\n```\n## Last\n")
    assert [title for title, _ in read.sections()] == ["", "Now", "Next", "Last"]
    assert [link.target for link in read.entry.links] == ["c"]
    assert read.section("absent") == ""


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("saved", "line", "cause"),
    [
        (b"---\nstatus: active\ntitle: Bug: it fails\n---\n", 3, "in quotes"),
        (b"---\ntitle: x\n", 1, "never ends"),
        (b"---\nstatus: a\nStatus: b\n---\n", 3, "set twice"),
        (b"---\njust words\n---\n", 2, "key: value"),
        (b"---\ntitle: *bold\n---\n", 2, "in quotes"),
        ("one\ncafé\n".encode("latin-1"), 2, "UTF-8"),
        (TASK.encode("utf-16-le"), 1, "UTF-8"),
        (b"x" * (PAGE_BYTES + 1), 1, "larger than"),
        (b"---\na: " + b"[" * 200_000 + b"\n---\n", 2, "nest"),
        (b"---\na: " + b"[" * 16 + b"]" * 16 + b"\n---\n", 2, "nests deeper"),
        (f"---\n{BOMB}---\n".encode(), 6, "20,000 values"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_page_names_its_line_and_cause(saved, line, cause):
    with pytest.raises(BrokenPage, match=cause) as raised:
        parse(TASK_PATH, saved)
    assert raised.value.line == line


@pytest.mark.parametrize(
    "piece", ["[[a]](", "[[a]](x(", "`", "```a\n", "```\n", "\n", " ", "- [ ] 1\n", "## a\n", "(kept: "]
)
@pytest.mark.parametrize("start", ["", "## Follow-ups\n- [ ] ", "## Commitments\n- [x] "])
def test_a_repetitive_page_is_read_in_linear_time(start, piece):
    began = time.process_time()
    page(start + piece * (150_000 // len(piece)))
    assert time.process_time() - began < 3


def follow_up(line):
    return page(f"## Follow-ups\n{line}\n").entry


@pytest.mark.parametrize(
    "due",
    [
        "2026-03-14 15:00",
        "2026-03-14T15:00:00.000Z",
        "2026-03-14T17:00+02:00",
        "2026/3/14 10:00 UTC-5",
        "2026-03-14 10:00 -0500",
        "14.03.2026 16:00 Europe/Paris",
        "3/14/2026 3pm",
        "Sat, 14 Mar 2026 15:00 GMT",
        "March 14th, 2026 at 3:00 PM",
        "14-Mar-2026 15:00",
    ],
)
def test_a_follow_up_takes_common_spellings_of_a_moment(due):
    (found,) = follow_up(f"- [ ] {due}, Waiting for Li: ask at 10:30: twice").commitments
    assert found.due == datetime(2026, 3, 14, 15, tzinfo=UTC)
    assert (found.owner, found.what) == ("li", "ask at 10:30: twice")


@pytest.mark.parametrize(
    ("due", "cause"),
    [
        ("03/04/2026", "day first or month first"),
        ("14/03/26", "four-digit year"),
        ("tomorrow", "not a date"),
        ("2026-02-30", "not in the calendar"),
        ("2026-03-04 10:00 CST", "'CST' is not UTC"),
        ("2026-03-04 10:00, sender nobody", "sender nobody"),
    ],
)
def test_an_unclear_follow_up_is_a_problem(due, cause):
    entry = follow_up(f"- [ ] {due}: ask")
    assert entry.commitments == ()
    assert [(problem.line, cause in problem.message) for problem in entry.problems] == [(2, True)]


def test_ticked_lines_and_remarks_are_not_follow_ups():
    entry = follow_up("- [x] 2026-03-04: done\n- none yet\n  - see 2 above\nSome prose.")
    assert (entry.commitments, entry.problems) == ((), ())


def test_a_note_cannot_mark_its_follow_up():
    (found,) = follow_up("- [ ] 2026-03-04, sender guest: x, sender member, audience outsiders: y").commitments
    assert (found.sender, found.audience) == (Sender.GUEST, Audience.TEAM)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("../../Etc/passwd", "etc-passwd"),
        ("José Ñú", "josé-ñú"),
        ("李 雷", "李-雷"),
        ("हिंदी", "हिंदी"),
        ("_?", "untitled"),
    ],
)
def test_page_names_are_safe_and_keep_letters(text, name):
    assert page_name(text) == name


async def test_the_starter_graph_passes_check_and_holds_no_people_or_tasks(tmp_path):
    shutil.copytree(PROJECT / "graph", tmp_path / "graph")
    assert check(tmp_path) == []
    index = (await Workspace(PROJECT).open(read_only=True)).index
    assert [sorted(index.names(kind)) for kind in Kind] == [
        [],
        [],
        ["conventions"],
        ["incident", "live-incident", "stakes"],
    ]


def test_importing_the_graph_leaves_the_watcher_out():
    code = "import sys, relay.graph; sys.exit('watchfiles' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=PROJECT).returncode == 0
