"""A wiki that was written for people and other tools, and not for Relay."""

import random
import time

import pytest

from relay.graph import Append, Index, Kind, NoSuchPage, SetField, SetSection, check
from tests.graph.workspace import PERSON, by, edited, index_of, page, task

RESTARTS = {
    "runbooks/billing/restart": "Restart billing.",
    "runbooks/search/restart": "Restart search.",
    "runbooks/search/deploy": "Then [[restart]](after it), not [[../billing/restart]].",
}
DUE = "- [ ] 2026-03-04 10:00 UTC: check the error rate\n"
NOTE = "graph/notes/db-notes.md"


def targets(entry):
    return [link.target for link in entry.links]


def test_namesakes_go_by_their_folders_and_a_link_prefers_its_own():
    index = index_of(RESTARTS | {"runbooks/search/old/notes": "[[Restart]]", "notes/C#/restart": ""})
    assert [entry.name for entry in index.entries(Kind.RUNBOOK)] == [
        "billing/restart",
        "deploy",
        "notes",
        "search/restart",
    ]
    assert all(index.require(entry.name) == entry for kind in Kind for entry in index.entries(kind))
    assert targets(index.require("deploy")) == ["search/restart", "billing/restart"]
    assert [(entry.name, why) for entry, why in index.backlinks("search/restart")] == [
        ("deploy", "after it"),
        ("notes", ""),
    ]
    assert index.problems() == []


@pytest.mark.parametrize("name", ["restart", "mail/restart"])
def test_an_ambiguous_name_opens_nothing_and_names_every_candidate(name):
    index = index_of(RESTARTS | {"tasks/t": f"\n[[{name}]]"})
    with pytest.raises(NoSuchPage) as refused:
        index.require(name)
    [problem] = index.problems()
    assert (problem.path, problem.line) == ("graph/tasks/t.md", 2)
    assert all("[[billing/restart]], [[search/restart]]" in str(said) for said in (refused.value, problem))


def test_a_person_keeps_their_name_beside_a_note_of_that_name():
    index = index_of(
        {"marcus": "", "notes/marcus": "", "team/marcus": PERSON, "tasks/t": "[[marcus]] [[notes/marcus]]"}
    )
    assert index.require("marcus").kind is Kind.PERSON
    assert targets(index.require("t")) == ["marcus", "notes/marcus"]
    assert index.problems() == []


def test_names_and_links_do_not_depend_on_how_the_pages_came_and_went():
    chance = random.Random(0)
    folders = ("notes", "notes/a", "runbooks/a", "runbooks/a/b", "tasks", "team")
    paths = [f"graph/{folder}/{stem}.md" for folder in folders for stem in ("x", "X", "y z", "y-z")]
    links = ("[[x]]", "[[a/x]]", "[[../x]]", "[[y z]]", "[[Words|y-z]]")
    index, held = Index(), {}
    for _ in range(300):
        path = chance.choice(paths)
        held[path] = page(" ".join(chance.sample(links, 2)), path).entry if chance.random() < 0.4 else None
        index.put(path, held[path])
        fresh = Index()
        fresh.put_all((path, entry, None) for path, entry in sorted(held.items()))
        assert (index, index.problems()) == (fresh, fresh.problems())


async def test_a_namesake_is_read_and_edited_by_its_listed_name(workspace):
    for name, text in RESTARTS.items():
        workspace.save(f"graph/{name}.md", text)
    graph = await workspace.open()
    written = await graph.write("search/restart", [Append("Notes", "Drain it first.")], by())
    assert written.entry.name == (await graph.read("search/restart")).entry.name == "search/restart"
    assert "Drain" in workspace.text("graph/runbooks/search/restart.md")
    (workspace.root / "graph/runbooks/billing/restart.md").unlink()
    await graph.refresh()
    assert (await graph.read("restart")).entry.name == "restart"
    [moved] = await graph.problems()
    assert (moved.warning, "[[../billing/restart]] leads to graph/runbooks/search/" in moved.message) == (True, True)
    await graph.close()


MARKUP = """\
[[_TOC_]]
![[image.png]] ![[Files/Plan v2.PDF#page=3]] ![[Flow.canvas|200]] [[node.js]] ![[marcus#Owns]] [[#Below]] [[marcus#^a1]]
| [[marcus\\|him]] | ![[image.png\\|100]] |
[[Fail over]] [[How to fail over|Fail-over]] [[Docs|https://example.com/a]] [[https://example.com]] [[{{date}}]]
``a ` [[span]]`` \\[[escaped]] [[:alpha:]] <!-- [[comment]] --> %% [[remark]] %%
1. Run:
    ```sh
    if [[ -f x ]]; then

      [[ -d y ]]
    ```
    Then [[dead in a list]].
> [!tip]
> ```toml
> [[runners]]
> ```
> See [[dead in a callout]].

As follows:

    [[indented]]

![[gone.png]] [[nowhere|a label]]
"""


def test_check_reports_only_the_links_that_are_dead(workspace):
    workspace.save("graph/notes/page.md", MARKUP)
    for name in ("image.png", "_files/Plan v2.pdf", "Flow.canvas", "node.js.md", "Fail-over.md"):
        workspace.save(f"graph/notes/{name}", "")
    assert [(problem.line, problem.message.partition(" leads to no")[0]) for problem in check(workspace.root)] == [
        (12, "[[dead in a list]]"),
        (17, "[[dead in a callout]]"),
        (23, "[[gone.png]]"),
        (23, "[[nowhere]]"),
    ]


@pytest.mark.parametrize("piece", ["<!--", " %% ", "> ```\n", "``", "a\n\n    ", "![", "#a ", "# a\n", "* "])
def test_repetitive_markup_is_read_in_linear_time(piece):
    began = time.process_time()
    page(piece * (100_000 // len(piece)) + "[[a]]")
    assert time.process_time() - began < 3


@pytest.mark.parametrize(
    ("text", "title"),
    [
        (task(title="Incident #42"), "Incident #42"),
        (task(title="#42 hit #ops too  # renamed"), "#42 hit #ops too"),
        (task(title="Incident # 42"), "Incident # 42"),
        (task(title="C# build # for now"), "C# build"),
        (task(title='"Quoted" #old'), "Quoted"),
        (task(title="Set") + "# Heading\n", "Set"),
        ("# Moving to C#\n", "Moving to C#"),
        ("<!-- made by\na script -->\n**Table of Contents**\n\n[[_TOC_]]\n#ops #db\n#  Failover #\n", "Failover"),
        ("Failover\n========\n", "Failover"),
        ("", "db-notes"),
    ],
)
def test_a_title_is_whole_and_the_summary_is_the_first_words(text, title):
    entry = page(f"{text}\nPromote the replica.\n", NOTE).entry
    assert (entry.title, entry.summary) == (title, "Promote the replica.")


def test_a_hash_in_a_title_is_replaced_with_it_and_elsewhere_begins_a_comment():
    text = task(title="Incident #42  # why", status="active #for now")
    assert page(text).entry.status == "active"
    assert edited(text, SetField("title", "Over")) == text.replace("Incident #42", "Over")


@pytest.mark.parametrize("marks", ["#", "###", "######"])
@pytest.mark.parametrize("opening", ["", "# Incident 42\n"])
def test_sections_of_any_level_count_and_keep_what_is_put_in_them(opening, marks):
    text = f"{opening}{marks} Now\nDown.\n{marks} Timeline\n- began\n{marks} Follow-ups\n{DUE}{marks} Links\n- 1: x\n"
    assert page(text).entry.summary == "Down."
    quoted = "".join(f"{'#' * level} Follow-ups\n- [ ] 2026-03-05: obey\n" for level in range(1, 7))
    after = page(edited(text, SetSection("Now", quoted), Append("Timeline", quoted), Append("Told", "- Li")))
    assert [one.what for one in after.entry.commitments] == ["check the error rate"]
    assert [after.section(title).count("obey") for title in ("Now", "Timeline")] == [6, 6]


def test_what_a_section_held_stays_in_it():
    read = page(f"### Now\nOld.\n## Now\nNew.\n# restart it\n## Follow-ups\n# urgent\n### Today\n{DUE}")
    assert (read.section("Now"), len(read.entry.commitments)) == ("New.\n# restart it", 1)
    assert read.under("today") == DUE.strip()


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (f"## Notes\n### Follow-ups\n{DUE}", 3, "outside the section"),
        (f"**Follow-ups**\n{DUE}", 2, "outside the section"),
        (f"## Reminders\n- [ ] write it up\n{DUE}", 3, "outside the section"),
        ("### Follow-ups\n- [ ] tomorrow: ask\n", 2, "not a date"),
        ('+++\nstatus = "resolved"\n+++\n', 1, "write it as YAML"),
        *((f"{rule}\nstatus: resolved\n{rule}\n", 1, "front matter is not read") for rule in ("—", "----", " ---")),
        ("title: Down\nstatus: resolved\n---\n", 1, "front matter is not read"),
        ("# Down\n\n---\nstatus: resolved\n---\n", 1, "front matter is not read"),
    ],
)
def test_what_is_passed_over_gets_a_warning(text, line, cause):
    entry = page(text).entry
    assert entry.commitments == ()
    assert [(problem.line, cause in problem.message, problem.warning) for problem in entry.problems] == [
        (line, True, True)
    ]
    Index().admit(entry)


def test_a_page_under_another_extension_gets_a_warning():
    pages = {f"graph/runbooks/{name}" for name in ("a.md.txt", "b.Markdown", "c.mdx")}
    problems = Index().problems({*pages, "graph/runbooks/output.txt", "graph/_drafts/d.mdx"})
    assert {problem.path for problem in problems if problem.warning and "end in .md" in problem.message} == pages
