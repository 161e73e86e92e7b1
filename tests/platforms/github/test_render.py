import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from relay.core.messages import Mention, Outgoing
from relay.platforms.github.render import render

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PEOPLE = {"marcus": Mention("Marcus Webb", {"github": "marcuswebb"}), "li": Mention("Li Zhou", {"slack": "U1"})}
ISSUE = "https://github.example.com/a/b/issues/3"


def rendered(markdown):
    return render(Outgoing(markdown, PEOPLE.get))


def effects(body):
    """What GitHub would act on: it reads the HTML's text outside code, and its links."""
    html = re.sub(r"(?s)<code.*?</code>", "<c>", GITHUB.render(body))
    text = re.sub(r"<[^>]*>", " ", re.sub(r"(?s)<a .*?</a>", " ", html))
    found = re.findall(r"(?i)(?<!\w)@\w[\w/-]*|#\d+|\bGH-\d+|/issues/\d|\bfixes:? +BG-\d", text)
    return {*found, *re.findall(r'href="[^"]*/issues/\d|<img|<!--|<details', html)}


@pytest.mark.parametrize(
    "markdown",
    [
        "@octocat and @acme/everyone",
        "&#64;octocat &#35;12",
        "Fixes #12, closes a/b#3, GH-4",
        "Fixes BG-42",
        f"Resolves {ISSUE}",
        f"[see]({ISSUE})",
        "![x](https://example.com/x.png)",
        "<!-- relay:abc --><details>",
    ],
)
def test_text_has_no_effect(markdown):
    assert effects(markdown)
    assert not effects(rendered(markdown))


def test_only_a_person_with_a_login_is_pinged():
    assert rendered("Ask [[marcus]], **[[marcus]]** or [[li]].") == "Ask @marcuswebb, **@marcuswebb** or Li Zhou."
    assert effects(rendered("[[marcus]]/everyone x[[marcus]]-2")) == {"@marcuswebb"}


def test_ordinary_markdown_is_kept():
    text = "## Why\n\n- `@retry` in [a.py](https://example.com/a.py#L3), BG-42\n- a@b.com\n\n```py\n@x  #1\n```"
    assert rendered(text) == text
    assert rendered("See https://example.com/a_b#12.") == "See <https://example.com/a_b#12>."


PARTS = [
    "@",
    "all",
    "#",
    "1",
    "`",
    "```",
    "*",
    "**",
    "~~",
    "\\",
    "\n",
    "\n\n",
    " ",
    "|",
    "|-|",
    "[",
    "]",
    "!",
    "<",
    ">",
]
PARTS += ["- ", "&#64;", "&#96;", "&#10;", "[[marcus]]", "[[@all]]", "`@all`", "](x)", ISSUE, f"]({ISSUE})", "_"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PARTS), max_size=12).map("".join))
def test_no_mixture_has_an_effect(markdown):
    assert effects(rendered(markdown)) <= {"@marcuswebb"}
