import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from relay.core.messages import ApprovalRequest, Mention, Outgoing
from relay.platforms.linear.render import render

PROFILES = "https://linear.app/acme/profiles"
READER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def rendered(markdown, approval=None):
    people = {"li": Mention("Li", {"linear": "u1"}), "runbook": Mention("The runbook")}
    return render(Outgoing(markdown, people.get, approval), {"u1": f"{PROFILES}/li"})


@pytest.mark.parametrize(
    "markdown",
    [
        "## Cause\n\n**Two** *slow* ~~fast~~ lookups in `handle_event`, see [the code](https://example.com/a_b?x=1&y=2).",
        "- one\n  - nested\n- two\n\n3. three\n4. four",
        "> quoted\n> twice\n\n```python\n@app.route('/')\n```",
        "| a | b |\n| --- | --- |\n| `x\\|y` | 2 |",
        "Mail ops@example.com about snake_case, ~3% of 5 < 6 & more!\nhttps://example.com/@scope/a_b",
    ],
)
def test_ordinary_markdown_is_unchanged(markdown):
    assert rendered(markdown) == markdown


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("Ask [[li]].", f"Ask {PROFILES}/li."),
        ("[[li]]sa", f"{PROFILES}/li sa"),
        ("[[li]].smith", f"{PROFILES}/li .smith"),
        ("**[[li]]** owns it", f"{PROFILES}/li owns it"),
        ("[[runbook]], [[unknown|that]], `[[li]]`", "The runbook, that, `[[li]]`"),
        ("![graph](https://example.com/x.png)", "[graph](https://example.com/x.png)"),
        (f"[Dana]({PROFILES}/dana)", "Dana"),
        ('<img src="https://example.com/x">', '\\<img src="https://example.com/x">'),
    ],
)
def test_people_and_images(markdown, expected):
    assert rendered(markdown) == expected


FRAGMENTS = [
    *["@", "@dana", "dana", "&#64;", "&amp;#64;", "&#10;", "&#13;", "&#96;", "[[x|@]]", "[[profiles]]", "[[li]]"],
    *[f"{PROFILES}/dana", "https://linear.app/acme/", "/dana", "%70rofiles", "[](x)", "![a](https://e.com/i)"],
    *["[a](https://e.com)", "<img src=x>", "`@dana`", "`` `@dana ``", "```\n@dana\n```", "    @dana", "|-|-|", "[r]: "],
    *"!`[]()<>\\*_|#-\n\t ",
    *["\n\n", "> ", "- ", "1. ", "```", "~~", "**"],
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join))
def test_nothing_else_pings_or_loads(markdown):
    tokens = [inner for token in READER.parse(rendered(markdown)) for inner in (token, *(token.children or ()))]
    assert not {token.type for token in tokens} & {"image", "html_inline", "html_block"}
    for token in tokens:
        live = token.content if token.type == "text" else token.attrs.get("href", "")
        assert not re.search(r"(?<![A-Za-z0-9/])@\w|linear\.app/acme/profiles/(?!li\b)", live)


@given(st.lists(st.sampled_from(FRAGMENTS), min_size=1, max_size=8).map("".join))
def test_an_approval_is_shown_verbatim(text):
    body = rendered("May I?\n```\nunclosed", ApprovalRequest(id="3f2a", act=text, draft=text))
    assert [token.content for token in READER.parse(body) if token.type == "fence"][1:] == [f"{text}\n"] * 2
    assert body.endswith("Reply `approve 3f2a`, `deny 3f2a` or `edit 3f2a <new text>`.")
