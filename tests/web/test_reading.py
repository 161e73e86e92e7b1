"""Markdown made safe."""

from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from relay.graph import Entry, Index, Kind, Page
from relay.graph.pages import parse
from relay.web import markup
from relay.web.markup import render, render_page

PAGES = {"li": Entry("li", Kind.PERSON, "graph/team/li.md", '<b onclick="x">Li</b>')}


HERE = Entry("here", Kind.NOTE, "graph/notes/web/here.md", "Here")
PIECES = ["[", "]", "(", ")", "![", "[[", "]]", "[[li]]", "|", "<", ">", '"', "`", "\n", " ", "- [x] ", "&#x6a;"]
PIECES += ["javascript:x", "JaVaScRiPt:x", "data:image/png;base64,", "//a.example", "https://a.example", "<img src=x>"]
PIECES += ["![i](https://a.example)", "[a](", "\n|a|\n|:-:|\n", "<script>", " onclick=x", "\n[a]: ", "[a]"]
PIECES += ["\n> [!a]- ", "\n- [<] ", "==", "%%", "<!--", "-->", " #t", " ^b", "![[li]]", "\n# ", "^[", "[^a]", "*"]
ATTRIBUTES = {"href", "class", "title", "data-kind", "type", "disabled", "checked", "id", "data-callout", "open"}


@settings(max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_markdown_never_becomes_active_content(markdown):
    class Checked(HTMLParser):
        def handle_starttag(self, tag, attributes):
            assert tag not in ("script", "img", "b")
            assert dict(attributes).keys() <= ATTRIBUTES
            assert dict(attributes).get("href", "/pages").startswith(("https://", "/pages", "#fn"))
            assert dict(attributes).get("id", "fn").startswith(("h-", "b-", "fn"))

    Checked().feed(render(PAGES, markdown))
    Checked().feed(render_page(PAGES, Page(HERE, f"\n{markdown}"), lambda entry: Page(entry, f"\n{markdown}")))


def test_links_show_their_page_and_reason():
    html = render(PAGES, "[[Team/Li.md|her]](owns <it>) [[nobody]] `[[li]]` ![chart](https://a.example/c.png)")
    assert 'href="/pages/li">her</a> <span class="reason">(owns &lt;it&gt;)</span>' in html
    assert ">nobody</span> <code>[[li]]</code>" in html and '<a href="https://a.example/c.png">chart</a>' in html


def test_a_message_loses_nothing_to_obsidians_syntax():
    text = "50%% in #incidents, a==b==c 80%% deploy.sh [x](y.md)"
    assert render(PAGES, text) == f"<p>{text}</p>\n"


VAULT = {
    "graph/notes/db/pool.md": "# Pool\n## What's wrong?\nIt is full. ^why\n### Detail\nDeep\n## Fix\n- a\n- two ^two\n",
    "graph/notes/db/restart.md": "# Restart the database\n",
    "graph/notes/web/restart.md": "# Restart the web\n",
    "graph/notes/loop.md": "Round ![[loop]] ![[here]]\n",
}


def shown(text):
    index, texts = Index(), VAULT | {HERE.path: text}
    index.put_all((path, parse(path, saved.encode()).entry, None) for path, saved in texts.items())
    pages = {entry.name: entry for entry in index.entries(Kind.NOTE)}
    html = render_page(pages, Page(pages["here"], text), lambda entry: Page(entry, texts[entry.path]))
    return str(html).replace("\n", "").replace(' class="to"', "").replace(' data-kind="note"', "")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(https://a.example/x_(y)?z=1).", '(<a href="https://a.example/x_(y)?z=1">https://a.example/x_(y)?z=1</a>).'),
        ("main.py calls handlers[0](event)", "<p>main.py calls handlers[0](event)</p>"),
        ("[[pool#What's wrong?]]", '<a href="/pages/pool#h-whatswrong">Pool &gt; What&#39;s wrong?</a>'),
        ("## What's *wrong*?\n## What's wrong", '</h2><h2 id="h-whatswrong1">'),
        ("[[pool#^why|this]] [[#Top]]", '<a href="/pages/pool#b-why">this</a> <a href="/pages/here#h-top">Top</a>'),
        ("# Cafe\u0301", '<h1 id="h-caf\u00e9">'),
        ("Text ^a1\n\n> quote\n\n^a2", '<p id="b-a1">Text</p><blockquote id="b-a2">'),
        ("|a|\n|-:|\n|[[pool\\|it]]<br>b|", '<td class="right"><a href="/pages/pool">it</a><br />b</td>'),
        ("[a](restart.md) [b](../db/restart.md#x)", '"/pages/web%2Frestart">a</a> <a href="/pages/db%2Frestart#h-x">'),
        ("[a](gone.md)", '<span class="dead" title="No page has this name: gone.md">a</span>'),
        ("![[pool#What's wrong?]]", "<h2>What's wrong?</h2><p>It is full.</p><h3>Detail</h3><p>Deep</p></div></div>"),
        ("![[pool#^two]]", "</p><ul><li>two</li></ul></div>"),
        ("![[pool#None]]", '<p><a href="/pages/pool#h-none">'),
        ("![[loop]]", 'Round <a href="/pages/loop">loop</a> '),
        ("![[chart.png|300]]", 'title="The board does not show attached files">chart.png</span>'),
        ("==a **b**== if x == y == z", "<mark>a <strong>b</strong></mark> if x == y == z"),
        ("a %%b%%<!-- c -->d\n%%\ne\n\n# f\n%%\ng `%%h%%` %% i", "<p>a d<br />g <code>%%h%%</code> %% i</p>"),
        ("- a\n  ```\n  <!-- b -->\n  ```", "<code>&lt;!-- b --&gt;</code>"),
        ("> [!Tip]\n> b", '<div class="callout" data-callout="tip"><p class="callout-title">Tip</p><p>b</p></div>'),
        ("> [!bug]- *A*\n> > b", "<em>A</em></summary><blockquote><p>b</p></blockquote></details>"),
        ("#db/pool #42 a#b", '<a class="tag" href="/pages?q=%22%23db%2Fpool%22">#db/pool</a> #42 a#b'),
        ("a[^n]\n\n[^n]: b", '<li id="fn1" class="footnote-item"><p>b '),
        ("- [X] a\n- [/] b", 'disabled checked> a</li><li class="todo"><span class="ticked">/</span> b</li>'),
        ("[x] is no task", "<p>[x] is no task</p>"),
    ],
)
def test_a_page_reads_as_in_obsidian(text, expected):
    assert expected in shown(text)


def test_what_is_too_long_or_slow_to_format_is_still_shown_whole(monkeypatch):
    assert shown(f"{'x' * (markup.FORMATTED_CHARS - 10)} *one*\n*two* <b>").endswith(
        '<em>one</em></p><p class="more">The rest is too long to format, '
        "so it is shown as it was typed.</p><pre>*two* &lt;b&gt;</pre>"
    )
    monkeypatch.setattr(markup, "CPU_SECONDS", 0.01)
    assert shown("![" * 30_000).endswith(f"<pre>{'![' * 30_000}</pre>")
