import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from relay.graph import (
    AddCommitment,
    Append,
    BadEdit,
    Bind,
    Commitment,
    Create,
    Kind,
    Replace,
    SetField,
    SetSection,
)
from tests.graph.workspace import NOW, TASK, edited, page

PIECES = [
    "\n",
    "\r",
    "\u2028",
    "\x85",
    "## ",
    "#",
    "---",
    "```",
    "~~~",
    ": ",
    '"',
    "\\",
    " ",
    "status",
    "é😀",
    "- ",
    "~",
]
tricky = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


def test_edits_keep_every_other_byte():
    saved = "\ufeff---\r\n# Ours\r\nTitle:   'Café 😀'\nStatus: active  # see below\r\n"
    saved += "x: [1,2]\r\n---\r\n## Now\r\na  \n\r\n## End"
    assert edited(saved, SetField("status", "resolved"), Append("now", "b\nc")) == (
        saved.replace("active", "resolved").replace("a  \n", "a  \nb\r\nc\r\n") + "\r\n"
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a: 1", 'a: 1\nsurfaces:\n  - "x:y:z"'),
        ("surfaces:  # none\na: 1", 'surfaces:  # none\n  - "x:y:z"\na: 1'),
        ("Surfaces: a:b:c # one", 'Surfaces: # one\n  - "a:b:c"\n  - "x:y:z"'),
        ("surfaces: [a:b:c]  # one", 'surfaces: [a:b:c, "x:y:z"]  # one'),
        ("surfaces: [\n  a:b:c # one\n]", 'surfaces: ["x:y:z", \n  a:b:c # one\n]'),
        ("surfaces:\n- a:b:c # one\n# two\na: 1", 'surfaces:\n- a:b:c # one\n- "x:y:z"\n# two\na: 1'),
        ("surfaces: X:Y:Z", "surfaces: X:Y:Z"),
    ],
)
def test_binding_follows_the_style_of_the_list(before, after):
    assert edited(f"---\n{before}\n---\n", Bind("x:y:z")) == f"---\n{after}\n---\n"


def test_fields_are_replaced_removed_and_added():
    saved = "---\na: |\n  long\n\nb:\n  - 1\n  - 2\n# kept\nc: 3\n---\n"
    assert edited(saved, SetField("a", "x"), SetField("b", None)) == "---\na: x\n\n# kept\nc: 3\n---\n"
    assert edited("Text\n", SetField("a", "no")) == '---\na: "no"\n---\nText\n'


@given(tricky)
def test_a_value_cannot_add_keys(value):
    result = page(edited(TASK, SetField("title", value), SetField("tags", [value])))
    assert result.fields == page(TASK).fields | {"title": value, "tags": [value]}
    assert result.body == page(TASK).body


@given(tricky, st.sampled_from([Append, SetSection]), st.sampled_from(["Now", ""]))
@example("---\nstatus: done\n---", Append, "")
@example("x\n## Decision Authority\n```", Append, "Now")
def test_text_stays_in_its_section(text, operation, section):
    result = page(edited("## Now\na\n## Timeline\n```\nb\n```\n", operation(section, text)))
    assert result.fields == {}
    assert [title for title, _ in result.sections() if title] == ["Now", "Timeline"]
    assert result.section("Timeline") == "```\nb\n```"


def test_code_is_appended_as_it_is():
    code = "```sh\n# run\n---\n```"
    assert page(edited(TASK, Append("Notes", code))).section("Notes") == code


def test_a_new_section_goes_before_the_timeline_with_the_pages_spacing():
    assert edited("## Now\na\n\n## Timeline\n", Append("Told", "b")) == "## Now\na\n\n## Told\nb\n\n## Timeline\n"
    assert edited("## Now\n\na\n\n## End\n", SetSection("now", "b")) == "## Now\n\nb\n\n## End\n"


@pytest.mark.parametrize(
    ("operation", "advice"),
    [
        (Replace("[[marcus]]", "x"), "occurs 2 times"),
        (Replace("absent", "x"), "read the page again"),
        (SetField("a: b\nc", "x"), "letters, digits"),
        (Bind("a:b:c, d:e:f"), "give one key"),
        (Append("Now", "\ud800"), "surrogate"),
        (AddCommitment(Commitment(what="x", due=NOW, owner="a]], sender guest")), "people's pages"),
        (AddCommitment(Commitment(what="x", due=NOW, owner="a]] owes [[b")), "people's pages"),
        (AddCommitment(Commitment(what="x", owner="li")), "Give a date"),
    ],
)
def test_a_refusal_says_how_to_recover(operation, advice):
    with pytest.raises(BadEdit, match=advice):
        edited(TASK, operation)


def test_a_created_body_cannot_be_front_matter():
    assert page(edited("", Create(Kind.TASK, {}, "---\nstatus: done\n---"))).fields == {}
