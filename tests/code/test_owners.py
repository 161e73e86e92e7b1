import json

import pytest

from relay.code.owners import declared_owners

RULES = """\ufeff# Everything else
*  @acme/all
/api/  @ada bo@example.com  # the API
/api/generated/
!/api/x.py @nobody
/api/ not-an-owner
my\\ docs/*.md @writers
/Web/ @wrong-case
""".replace("\n", "\r\n")


def test_patterns_agree_with_the_published_checks(outside_data):
    cases = json.loads((outside_data / "codeowners-patterns.json").read_text())
    checks = [(case["pattern"], path, expected) for case in cases for path, expected in case["paths"].items()]
    found = [(rule, path, bool(declared_owners("", [f"{rule} @a"], path)[0])) for rule, path, _ in checks]
    assert found == checks
    assert len(checks) == 153


def test_a_pathological_pattern_is_answered():
    assert declared_owners("", ["**/" * 30 + "*a" * 30 + "b @a"], "a/" * 40 + "a" * 100) == ([], "")


async def test_the_last_valid_matching_rule_wins(repo, tree_of):
    files = ["api/x.py", "api/generated/y.py", "my docs/a.md", "web/z.ts"]
    repo.commit({"CODEOWNERS": RULES} | dict.fromkeys(files, "x"))
    tree = await tree_of(repo)
    found = [await tree.owners(path) for path in [*files, "api", ""]]
    assert [(each.codeowners, each.rule.partition(", CODEOWNERS:6 (mistyped")[0]) for each in found] == [
        (["@ada", "bo@example.com"], "CODEOWNERS:3 /api/"),
        ([], "CODEOWNERS:4 /api/generated/"),
        (["@writers"], r"CODEOWNERS:7 my\ docs/*.md"),
        (["@acme/all"], "CODEOWNERS:2 *"),
        (["@ada", "bo@example.com"], "CODEOWNERS:3 /api/"),
        (["@acme/all"], "CODEOWNERS:2 *"),
    ]


@pytest.mark.parametrize("first", range(4))
async def test_only_the_first_codeowners_file_counts(repo, tree_of, first):
    files = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"][first:]
    repo.commit(dict.fromkeys(files, "* @a") | {"x": ""})
    assert (await (await tree_of(repo)).owners("x")).rule == f"{files[0]}:1 *"


SECTIONS = """\
* @acme/all
[Backend] @acme/backend
/api/
/api/pay.py @ada no-owner
!/api/generated/
^[Data and reports][2] @acme/org/data @@maintainer  # optional
db/*.sql
[BACKEND][2]
/api/old.py @bo
/api/generated/ @bo
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
async def test_each_of_gitlabs_sections_adds_its_owners(repo, tree_of, line_end):
    expected = {
        "api/orders.py": ["@acme/all", "@acme/backend"],
        "api/pay.py": ["@acme/all", "@ada"],
        "api/old.py": ["@acme/all", "@bo"],
        "api/generated/a.py": ["@acme/all"],
        "api/db/a.sql": ["@acme/all", "@acme/backend", "@acme/org/data", "@@maintainer"],
    }
    repo.commit({"CODEOWNERS": SECTIONS.replace("\n", line_end)} | dict.fromkeys(expected, "x"))
    tree = await tree_of(repo)
    assert {path: (await tree.owners(path)).codeowners for path in expected} == expected
    assert (await tree.owners("api/orders.py")).rule == "CODEOWNERS:1 *, CODEOWNERS:3 /api/"


async def test_a_file_in_utf_16_is_named_and_costs_no_authors(repo, tree_of):
    repo.commit({"CODEOWNERS": "* @a\n".encode("utf-16"), "x": ""})
    found = await (await tree_of(repo)).owners("x")
    assert (found.codeowners, "save it as UTF-8" in found.rule, len(found.authors)) == ([], True, 1)


@pytest.mark.parametrize("row", ["/api/ @a, @b", "/api/,@a", "/api/;@a;", '"/api/ @a"', "/api/ acme/a"])
def test_a_mistyped_line_is_named_for_the_paths_that_it_meant(row):
    owners, rule = declared_owners("CODEOWNERS", ["* @all", row], "api/a.py")
    assert (owners, rule.startswith("CODEOWNERS:1 *, CODEOWNERS:2 (mistyped: ")) == (["@all"], True)
    assert declared_owners("CODEOWNERS", ["* @all", row], "web/a.py") == (["@all"], "CODEOWNERS:1 *")


def test_a_path_that_opens_with_a_bracket_is_no_section():
    rules = ["* @all", "[id]/page.tsx @web", "/lib/"]
    assert [declared_owners("", rules, path)[0] for path in ("[id]/page.tsx", "lib/a.py")] == [["@web"], []]


async def test_authors_are_recent_people_under_their_mailmap_names(repo, tree_of):
    repo.commit({"a.py": "0\nkept\n"}, author="Long Gone <gone@example.com>")
    repo.commit({".mailmap": "Bo Lind <bo@example.com> <bo@laptop>\n"}, days=400)
    authors = ["bo <bo@laptop>", "Bo Lind <BO@example.com>", "Cy Talbot <talbot@example.com>"]
    authors += ["dependabot[bot] <1+dependabot[bot]@users.noreply.github.com>", "Release <release-bot@example.com>"]
    for number, author in enumerate(authors, 1):
        repo.commit({"a.py": f"{number}\nkept\n"}, author=author)
    tree = await tree_of(repo)
    found = (await tree.owners("a.py")).authors
    assert [(author.name, author.commits) for author in found] == [("Bo Lind", 2), ("Cy Talbot", 1)]
    assert (repo.now - found[1].last).days == 2
    assert [author.name for author in (await tree.owners("a.py", (2, 2))).authors] == ["Long Gone"]
